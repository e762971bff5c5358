"""A covariance gives the same answers however it is passed, and clusters set the tests' df."""

import numpy as np
import pytest
from scipy import stats

import rstyle as r


def in_years(first):
    r.set_seed(1)
    years = np.tile(np.arange(first, 2021.0), 10)
    return r.data_frame(yr=years, y=r.rnorm(len(years)), g=np.arange(len(years)) % 9)


def errors_of_every_verb(fit, vcov):
    at = r.data_frame(yr=[2000.0])
    mean = "Intercept + 2000 * b + 2000^2 * c + 2000^3 * d"
    r.set_seed(2)
    return [
        r.predict(fit, at, se_fit=True, vcov=vcov).se_fit.item(),
        r.deltaMethod(fit, mean, vcov, parameterNames=["Intercept", "b", "c", "d"])["SE"].item(),
        r.tidy(r.linearHypothesis(fit, 2000.0 ** np.arange(4), vcov=vcov)).std_error.item(),
        r.sim(fit, at, num=20_000, vcov=vcov).qi.ev.std().item(),
    ]


CUBIC = "y ~ yr + I(yr^2) + I(yr^3)"


@pytest.mark.parametrize("first", [1950, 1975])
@pytest.mark.parametrize("make", [r.vcov, r.vcovHC, lambda fit: r.vcovCL(fit, "~ g", fix=True)])
def test_a_cubic_in_years_keeps_its_errors(first, make):
    d = in_years(first)
    fit, centred = r.lm(CUBIC, d), r.lm("y ~ poly(yr, 3)", d)
    right = r.predict(centred, r.data_frame(yr=[2000.0]), se_fit=True, vcov=make).se_fit.item()
    for vcov in (make, make(fit)):
        *exact, simulated = errors_of_every_verb(fit, vcov)
        assert exact == pytest.approx([right] * 3, rel=1e-6)
        assert simulated == pytest.approx(right, rel=0.02)


def test_a_bare_matrix_gives_the_digits_that_it_has():
    fit = r.lm(CUBIC, in_years(1950))
    right = 2 * np.array(errors_of_every_verb(fit, "HC3"))
    assert errors_of_every_verb(fit, 4 * r.vcovHC(fit).to_numpy()) == pytest.approx(right, rel=3e-3)


def test_a_bare_matrix_with_too_few_digits_is_refused_only_where_they_are_needed():
    d = in_years(2000).assign(t=lambda d: d.yr + 1.7e9)
    fit = r.lm("y ~ t", d)
    bare = r.vcovHC(fit).to_numpy()
    assert r.summary(fit, vcov=bare).fstatistic.tolist() == pytest.approx(
        r.summary(r.lm("y ~ yr", d), vcov="HC3").fstatistic.tolist(), rel=1e-6
    )
    for verb in (
        lambda: r.predict(fit, se_fit=True, vcov=bare),
        lambda: r.sim(fit, vcov=bare),
        lambda: r.deltaMethod(fit, "Intercept + 1700002010 * t", bare),
    ):
        with pytest.raises(r.RStyleError, match="too few digits"):
            verb()


def test_an_edited_sandwich_counts_as_edited():
    fit = r.lm("mpg ~ wt", r.data("mtcars"))
    edited = r.vcovHC(fit)
    edited.iloc[1, 1] = 4.0
    assert r.coeftest(fit, edited).iloc[1, 1] == pytest.approx(2)


@pytest.mark.parametrize("units", [1e-9, 1, 1e11])
def test_fix_leaves_a_positive_definite_matrix_alone(units):
    d = r.data("mtcars").assign(disp=lambda d: d.disp * units)
    fit = r.lm("mpg ~ I(wt + 2000) + disp + qsec", d)
    assert r.vcovCL(fit, "~ hp", fix=True).equals(r.vcovCL(fit, "~ hp"))


@pytest.mark.parametrize("units", [1e-9, 1, 1e11])
def test_fix_only_raises_variances_whatever_their_scale(units):
    d = r.data("mtcars").assign(disp=lambda d: d.disp * units)
    fit = r.lm("mpg ~ wt + disp + qsec + drat", d)
    given, fixed = (r.vcovCL(fit, "~ gear + cyl", fix=fix).to_numpy() for fix in (False, True))
    scale = np.outer(*[np.sqrt(fixed.diagonal())] * 2)
    assert np.linalg.eigvalsh(given / scale).min() < -1e-4
    # The matrix is its positive part less its negative part, and the two are orthogonal.
    negative = fixed - given
    assert min(np.linalg.eigvalsh(part / scale).min() for part in (fixed, negative)) > -1e-9
    assert (abs(fixed @ negative) <= 1e-7 * abs(fixed) @ (abs(fixed) + abs(given))).all()


@pytest.mark.parametrize("clusters, df", [("~ carb", 5), ("~ hp + carb", 5)])
def test_clusters_give_one_degree_of_freedom_fewer(clusters, df):
    fit = r.lm("mpg ~ qsec", r.data("mtcars"))
    estimate, error, t, _ = r.coeftest(fit, r.vcovCL(fit, clusters)).iloc[1]
    p, high = 2 * stats.t.sf(abs(t), df), estimate + stats.t.ppf(0.975, df) * error
    found = r.summary(fit, vcov=clusters)
    p_values = [
        found.coefficients.iloc[1, 3],
        r.coeftest(fit, clusters).iloc[1, 3],
        r.tidy(fit, vcov=clusters).p_value[2],
        r.glance(fit, vcov=clusters).p_value.item(),
        r.linearHypothesis(fit, "qsec", vcov=clusters).iloc[1, -1],
        r.Anova(fit, vcov=clusters).iloc[0, -1],
    ]
    assert p_values == pytest.approx([p] * 6)
    bounds = [
        r.confint(fit, vcov=clusters).iloc[1, 1],
        r.coefci(fit, vcov=clusters).iloc[1, 1],
        r.tidy(found, conf_int=True).conf_high[2],
    ]
    assert bounds == pytest.approx([high] * 3)
    band = r.predict(fit, se_fit=True, interval="confidence", vcov=clusters)
    margins = (band.fit["upr"] - band.fit["fit"]) / band.se_fit
    assert margins.tolist() == pytest.approx([stats.t.ppf(0.975, df)] * 32)
    assert band.df == found.fstatistic["dendf"] == df
    assert f"F(1, {df})" in r.stata(fit, vcov=clusters)
    assert f"{high:.3f}]" in r.regression_table(fit, vcov=clusters, conf_int=True)


def test_a_matrix_keeps_the_fits_degrees_of_freedom_and_a_z_stays_a_z():
    mtcars = r.data("mtcars")
    fit, counts = r.lm("mpg ~ qsec", mtcars), r.glm("gear ~ qsec", r.poisson, mtcars)
    assert r.coeftest(fit, r.vcovCL(fit, "~ carb")).df == 30
    assert r.coeftest(fit, r.vcovCL, cluster="~ carb").df == 30
    assert r.summary(counts, vcov="~ carb").coefficients.columns[2] == "z value"
    assert r.linearHypothesis(counts, "qsec", test="F", vcov="~ carb")["Res.Df"][2] == 5
    quasi = r.summary(r.update(counts, family=r.quasipoisson), vcov="~ carb").coefficients
    assert quasi.iloc[1, 3] == pytest.approx(2 * stats.t.sf(abs(quasi.iloc[1, 2]), 5))


@pytest.mark.parametrize(
    "text, row, rhs",
    [
        ("x = 1e-2", [0, 0, 0, 1], 0.01),
        ("1e-2 e + 2E+1 E = 1e1", [0, 0.01, 20, 0], 10),
        ("2e - 2 x = 1", [0, 2, 0, -2], 1),
        ("e-2 = 0", [0, 1, 0, 0], 2),
    ],
)
def test_an_exponent_is_no_coefficient(text, row, rhs):
    d = r.data("mtcars").rename(columns={"wt": "e", "hp": "E", "qsec": "x"})
    fit = r.lm("mpg ~ e + E + x", d)
    assert r.linearHypothesis(fit, text)["F"][2] == pytest.approx(
        r.linearHypothesis(fit, row, rhs)["F"][2]
    )


def test_clusters_of_unlabelled_rows_go_by_position():
    d = r.data("cars").sample(frac=1, random_state=0)
    loose = r.lm("dist ~ speed", {name: column.to_numpy() for name, column in d.items()})
    assert np.allclose(r.vcovCL(loose, d.speed), r.vcovCL(r.lm("dist ~ speed", d), "~ speed"))


@pytest.mark.parametrize("fitter", [r.zeroinfl, r.hurdle])
@pytest.mark.parametrize("counts", ["fem + ment", "fem + ment + I(2 * ment)"])
def test_a_matrix_may_lack_the_log_theta_that_vcov_lacks(fitter, counts):
    fit = fitter(f"art ~ {counts} | ment", r.data("bioChemists"), dist="negbin")
    errors = r.coeftest(fit)["Std. Error"].dropna().to_numpy()
    assert r.coeftest(fit, 4 * r.vcov(fit))["Std. Error"].to_numpy() == pytest.approx(2 * errors)
    own, given = (r.avg_predictions(fit, vcov=v).std_error.item() for v in (True, r.vcov))
    assert given == pytest.approx(own, rel=1e-9)
    with pytest.raises(r.RStyleError, match="no row and column for 'zero_ment'"):
        r.coeftest(fit, r.vcov(fit).iloc[:-1, :-1])
