"""`rlm`: every verb is right or says why not, and the fit obeys the identities of M-estimation."""

import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose
from scipy import stats

import rstyle
from rstyle import RStyleError, RStyleWarning, data, psi_bisquare, psi_hampel, psi_huber, rlm

NAMES = ["(Intercept)", "x", "gb", "gc", "z"]
FORMULA = "y ~ x + g + z"


def spoilt(rows=120):
    """A tenth of the responses are outliers, and one level has no rows."""
    rng = np.random.default_rng(4)
    x, z, noise = rng.normal(size=(3, rows))
    g = pd.Categorical(rng.choice(list("abc"), rows), list("abcd"))
    y = 1 + 2 * x + (g == "b") - z + noise + (rng.random(rows) < 0.1) * rng.normal(5, 10, rows)
    counts, firm = rng.integers(1, 4, rows), rng.integers(0, 15, rows)
    return pd.DataFrame({"y": y, "x": x, "g": g, "z": z, "n": counts, "firm": firm})


class Textbook:
    """What follows from a fit's coefficients and scale, by dense algebra (Huber 1981)."""

    def __init__(self, psi, weights=None, **arguments):
        d = spoilt()
        d.loc[7, "x"] = np.nan
        self.fit = rlm(FORMULA, d, weights, psi=psi, acc=1e-12, maxit=200, **arguments)
        self.rows = rows = d.dropna()
        self.x = np.column_stack([rows.x**0, rows.x, rows.g == "b", rows.g == "c", rows.z])
        self.n, self.p = self.x.shape
        self.beta = self.fit.coefficients[NAMES].to_numpy()
        self.offset = rows.firm.to_numpy() if "offset" in arguments else 0
        self.mu = self.x @ self.beta + self.offset
        self.raw = rows.y.to_numpy() - self.mu
        roots = np.sqrt(rows.n.to_numpy()) if weights else np.ones(self.n)
        self.alike, self.design = self.raw * roots, self.x * roots[:, None]
        self.s = np.median(abs(self.alike)) / 0.6745
        u = self.alike / self.s
        self.w, slopes = np.asarray(psi(u)), np.asarray(psi(u, deriv=1))
        kappa = 1 + self.p / self.n * slopes.var(ddof=1) / slopes.mean() ** 2
        variance = ((self.alike * self.w) ** 2).sum() / (self.n - self.p) / slopes.mean() ** 2
        self.vcov = kappa**2 * variance * np.linalg.inv(self.design.T @ self.design)
        self.se = np.sqrt(self.vcov.diagonal())
        self.scores = self.design * (self.alike * self.w)[:, None]
        self.bread = np.linalg.inv(self.design.T * slopes @ self.design)

    def hat(self, weights=1.0):
        q = np.linalg.qr(self.design * np.sqrt(np.reshape(weights, (-1, 1))))[0]
        return (q**2).sum(axis=1)

    def sandwich(self, scores):
        return self.bread @ scores.T @ scores @ self.bread

    @property
    def table(self):
        z = self.beta / self.se
        return np.column_stack([self.beta, self.se, z, 2 * stats.norm.sf(abs(z))])

    @property
    def interval(self):
        return self.beta[:, None] + np.outer(self.se, stats.norm.ppf([0.025, 0.975]))

    def by_row(self, result):
        return result.loc[self.rows.index]


BOOKS = {
    "Huber": Textbook(psi_huber),
    "Hampel, with an offset": Textbook(psi_hampel, offset="firm", na_action="na.exclude"),
    "bisquare, weighted": Textbook(psi_bisquare, "n"),
}


def points_of(panel):
    drawn = [each.get_offsets() for each in panel.collections]
    drawn += [each.get_xydata() for each in panel.lines if each.get_linestyle() == "None"]
    pyplot.close(panel.figure)
    return np.asarray(max(drawn, key=len))


def scenario(fit):
    return fit.setx(x=2, g="b", z=0, **({} if fit.offset is None else {"firm": 0}))


def spread_of(draws, book, row):
    """Their mean and sd, in standard errors from the estimate, beside the 0 and 1 that are due."""
    found = (np.ravel(draws) - row @ book.beta) / np.sqrt(row @ book.vcov @ row)
    return np.round([found.mean(), found.std()], 1), [0, 1]


ROW, SLOPE = np.array([1, 2, 1, 0, 0]), np.eye(5)[1]

# For each verb, its answer and the textbook's.
ANSWERS = {
    "coef": lambda f, b: (f.coef() + b.bread @ b.scores.sum(axis=0), b.beta),
    "fitted": lambda f, b: (b.by_row(f.fitted()), b.mu),
    "resid": lambda f, b: ([b.by_row(f.resid(t)) for t in (None, "pearson")], [b.raw, b.alike]),
    "predict": lambda f, b: (
        f.predict(b.rows, interval="confidence")["upr"],
        b.mu + stats.norm.ppf(0.975) * np.sqrt((b.x @ b.vcov * b.x).sum(axis=1)),
    ),
    "nobs": lambda f, b: (f.nobs(), b.n),
    "sigma": lambda f, b: (f.sigma(), b.s),
    "formula": lambda f, b: (str(f.formula()) == FORMULA, True),
    "update": lambda f, b: (f.update(". ~ . - z").update(". ~ . + z").coef(), b.beta),
    "model_matrix": lambda f, b: (f.model_matrix(), b.x),
    "model_frame": lambda f, b: (f.model_frame()[["y", "x"]], b.rows[["y", "x"]]),
    "vcov": lambda f, b: (f.vcov(), b.vcov),
    "vcovHC": lambda f, b: (f.vcovHC(), b.sandwich(b.scores / (1 - b.hat(b.w))[:, None])),
    "vcovCL": lambda f, b: (
        f.vcovCL("~ firm"),
        b.sandwich(pd.DataFrame(b.scores).groupby(b.rows.firm.values).sum().values) * 15 / 14,
    ),
    "summary": lambda f, b: (f.summary().coefficients, b.table[:, :3]),
    "tidy": lambda f, b: (f.tidy(True).set_index("term"), np.c_[b.table, b.interval]),
    "glance": lambda f, b: (f.glance().iloc[0].astype(float), [b.s, 1, b.n - b.p, b.n]),
    "augment": lambda f, b: (f.augment().filter(regex=r"^\.(?!row)"), np.c_[b.mu, b.raw]),
    "coeftest": lambda f, b: (f.coeftest(), b.table),
    "coefci": lambda f, b: (f.coefci(), b.interval),
    "confint": lambda f, b: (f.confint(), b.interval),
    "confint_default": lambda f, b: (f.confint_default(), b.interval),
    "deltaMethod": lambda f, b: (f.deltaMethod("x^3")["SE"], [3 * b.beta[1] ** 2 * b.se[1]]),
    "linearHypothesis": lambda f, b: (
        f.linearHypothesis("x = 2").iloc[1, -1],
        stats.f.sf(((b.beta[1] - 2) / b.se[1]) ** 2, 1, b.n - b.p),
    ),
    "waldtest": lambda f, b: (f.waldtest("x").iloc[1, -2], (b.beta[1] / b.se[1]) ** 2),
    "Anova": lambda f, b: (
        f.Anova().loc["g", "F"],
        b.beta[2:4] @ np.linalg.solve(b.vcov[2:4, 2:4], b.beta[2:4]) / 2,
    ),
    "vif": lambda f, b: (
        f.vif().loc["x", "GVIF"],
        b.vcov[1, 1] * np.linalg.inv(b.vcov[1:, 1:])[0, 0],
    ),
    "plot": lambda f, b: (
        [points_of(f.plot(which)) for which in (1, 3, 5)],
        [
            np.c_[b.mu, b.raw],
            np.c_[b.mu, np.sqrt(abs(b.alike) / b.s)],
            np.c_[b.hat(), b.alike / b.s],
        ],
    ),
    "setx": lambda f, b: (np.ravel(scenario(f).x), ROW),
    "sim": lambda f, b: spread_of(f.sim(scenario(f), num=10_000).qi.ev, b, ROW),
    "sim_apply": lambda f, b: spread_of(f.sim_apply(lambda v: v["x"], num=5000).draws, b, SLOPE),
    "sim_ame": lambda f, b: spread_of(f.sim_ame("x", num=5000).draws, b, SLOPE),
}
OF_LIKELIHOOD = "deviance logLik AIC BIC extractAIC anova drop1 add1 step simulate"
OF_LIKELIHOOD += " stepAIC AICc lrtest"
OF_LEAST_SQUARES = (
    "termplot crPlots residualPlots influencePlot qqPlot "
    "hatvalues rstandard rstudent cooks_distance dffits covratio dfbeta dfbetas "
    "influence_measures avPlots bptest dwtest bgtest resettest gqtest durbinWatsonTest ncvTest "
    "outlierTest boxcox powerTransform lm_influence studres stdres alias"
)
REFUSALS = {
    **dict.fromkeys(OF_LIKELIHOOD.split(), r"needs a likelihood.* A fit from rlm\(\) has none"),
    **dict.fromkeys(OF_LEAST_SQUARES.split(), "needs a least-squares problem"),
    "stata": "layout of regress",
}


@pytest.mark.parametrize("verb", [*ANSWERS, *REFUSALS])
@pytest.mark.parametrize("kind", BOOKS)
def test_a_verb_is_right_or_says_why_not(kind, verb):
    book = BOOKS[kind]
    rstyle.set_seed(1)
    if verb in REFUSALS:
        with pytest.raises(RStyleError, match=REFUSALS[verb]):
            getattr(book.fit, verb)()
    else:
        found, due = (np.asarray(each, float) for each in ANSWERS[verb](book.fit, book))
        assert found.shape == due.shape
        assert_allclose(found, due, 1e-7, 1e-10)


@pytest.mark.parametrize("kind", BOOKS)
def test_the_components_survive_a_pickle(kind):
    book = BOOKS[kind]
    fit = pickle.loads(pickle.dumps(book.fit))
    assert all(hasattr(fit, name) for name in dir(fit))
    assert repr(fit.summary()) == repr(book.fit.summary())
    assert_allclose([fit.w, fit.psi(fit.wresid / fit.s), fit.update().w], [book.w] * 3, atol=1e-9)


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda f: f.plot(4), "Cook's distance"),
        (lambda f: f.plot(cook_levels=[1]), "Cook's distance"),
        (lambda f: f.vcovCL("~ firm", "HC3"), "With HC3, vcovCL.. needs a least-squares problem"),
        (lambda f: f.summary("XtWX", vcov="HC1"), "both set the standard errors"),
        (lambda f: f.sim(num=5).qi.pv, "no distribution to draw outcomes from"),
        (lambda f: f.predict(interval="prediction"), "needs a distribution for the response"),
    ],
)
def test_what_would_need_least_squares_or_normal_errors_is_refused(ask, words):
    with pytest.raises(RStyleError, match=words):
        ask(BOOKS["Huber"].fit)


def test_predictions_report_the_degrees_of_freedom_that_their_intervals_use():
    found = (book := BOOKS["Huber"]).fit.predict(se_fit=True)
    assert (found.df, found.residual_scale) == (np.inf, pytest.approx(book.s))


def test_it_enters_a_table_of_fits():
    book = BOOKS["Huber"]
    table = rstyle.regression_table([book.fit], digits=5)
    assert all(f"{value:.5f}" in table for value in (book.beta[1], book.se[1], book.s))


def test_cross_validation_refits_robustly():
    d = spoilt(25)
    fit = rlm("y ~ x", d, maxit=100)
    left_out = [rlm("y ~ x", d.drop(i), maxit=100).predict(d.loc[[i]]).item() for i in d.index]
    assert rstyle.cv_glm(d, fit).delta.iloc[0] == pytest.approx(np.mean((d.y - left_out) ** 2))
    errors = rstyle.cross_validate(fit, k=25).to_numpy().ravel()
    assert_allclose(np.sort(errors), np.sort(abs(d.y - left_out)))


def table_of(fit, method="XtX"):
    return fit.summary(method).coefficients.to_numpy()


@pytest.mark.parametrize("scale_est", ["MAD", "Huber"])
def test_case_weights_repeat_rows(scale_est):
    d, exactly = spoilt(), {"scale_est": scale_est, "acc": 1e-12, "maxit": 200}
    counted = rlm(FORMULA, d, "n", wt_method="case", **exactly)
    repeated = rlm(FORMULA, d.iloc[d.index.repeat(d.n)].reset_index(drop=True), **exactly)
    for method in ("XtX", "XtWX"):
        assert_allclose(table_of(counted, method), table_of(repeated, method), 1e-8)
    assert_allclose(counted.Anova(), repeated.Anova(), 1e-6)
    assert_allclose(counted.vcovCL("~ firm"), repeated.vcovCL("~ firm"), 1e-7)
    assert f"{d.n.sum()} trials" in counted.sim(num=2, bootstrap=True).notes[0]


def test_a_median_may_fall_between_two_counted_rows():
    d = {"y": [-9, -1, 1, 9], "n": [2, 2, 2, 2]}
    assert rlm("y ~ 1", d, "n", wt_method="case").s == pytest.approx(5 / 0.6745)


@pytest.mark.parametrize("wt_method", ["inv.var", "case"])
def test_a_row_of_weight_zero_is_absent(wt_method):
    d = spoilt().assign(n=lambda d: d.n - 1)
    d.loc[d.n == 0, "y"] = 1e6
    weighted, without = (
        rlm(FORMULA, d, "n", wt_method=wt_method, subset=s) for s in (None, "n > 0")
    )
    assert (
        repr(weighted.summary()).split("Residuals")[1]
        == repr(without.summary()).split("Residuals")[1]
    )
    assert_allclose(weighted.conv, without.conv)
    assert_allclose(weighted.vcovHC(), without.vcovHC())
    assert_allclose(weighted.w, without.w.reindex(d.index, fill_value=0))
    assert_allclose(points_of(weighted.plot(5)), points_of(without.plot(5)))


def test_an_aliased_column_changes_nothing_else():
    d = spoilt()
    plain = rlm("y ~ x + z", d, psi=psi_bisquare, init=[1, 2, -1])
    fit = rlm("y ~ x + I(2 * x) + z", d, psi=psi_bisquare, init=[1, 0, 1, -1])
    assert fit.coef().isna().tolist() == [False, False, True, False]
    assert_allclose(fit.conv, plain.conv)
    assert_allclose(table_of(fit, "XtWX"), table_of(plain, "XtWX"))
    assert_allclose(fit.vcovHC(), plain.vcovHC())
    assert_allclose(fit.predict(d, True).se_fit, plain.predict(d, True).se_fit)
    assert "(1 not defined because of singularities)" in repr(fit.summary())


@pytest.mark.parametrize("arguments", [{}, {"scale_est": "Huber"}, {"psi": psi_bisquare}])
@pytest.mark.parametrize(("of_y", "of_x"), [(1e-30, 1), (1e30, 1e-20), (1, 1e20)])
def test_units_do_not_matter(of_y, of_x, arguments):
    d = spoilt()
    other = d.assign(y=d.y * of_y, x=d.x * of_x, z=d.z + 1e6)
    fit, rescaled = (rlm(FORMULA, each, **arguments) for each in (d, other))
    assert_allclose(rescaled.conv, fit.conv, 1e-4)
    assert_allclose(rescaled.s, fit.s * of_y)
    for vcov in (None, "HC3", "~ firm"):
        assert_allclose(*(each.coeftest(vcov).iloc[1:, 2] for each in (rescaled, fit)), 1e-6)


@pytest.mark.parametrize("psi", [psi_huber, psi_bisquare])
@pytest.mark.parametrize("wild", [1e6, 1e9, 1e20])
def test_how_wild_an_outlier_is_does_not_matter(wild, psi):
    d = spoilt()
    mild = rlm(FORMULA, d.assign(y=d.y.mask(d.index == 3, 50)), psi=psi, acc=1e-9, maxit=99)
    fit = rlm(FORMULA, d.assign(y=d.y.mask(d.index == 3, wild)), psi=psi)
    assert fit.converged
    assert_allclose(fit.coef(), mild.coef(), atol=1e-3)


def test_many_blocks_and_many_levels_solve_the_same_equations():
    rng = np.random.default_rng(2)
    d = pd.DataFrame({"x": rng.normal(size=30_000), "g": rng.integers(0, 40, 30_000)})
    d["y"] = d.x + d.g + rng.standard_t(2, len(d))
    fit = rlm("y ~ x + factor(g)", d, acc=1e-10, maxit=99)
    x, u = fit.model_matrix().to_numpy(), fit.resid().to_numpy() / fit.s
    scores, bread = x * u.clip(-1.345, 1.345)[:, None], np.linalg.inv(x.T * (abs(u) < 1.345) @ x)
    assert abs(scores.sum(axis=0)).max() < 1e-5
    assert_allclose(fit.vcovHC("HC0"), fit.s**2 * bread @ scores.T @ scores @ bread, 1e-6, 1e-12)


@pytest.mark.parametrize("psi", [psi_huber, psi_hampel, psi_bisquare])
@pytest.mark.parametrize("slope", [0, 0.1])
def test_a_scale_of_zero_is_reported(slope, psi):
    x = np.arange(20.0)
    with pytest.warns(RStyleWarning, match="scale is zero"):
        fit = rlm("y ~ x", {"x": x, "y": slope * x + 30 * (x % 7 == 3)}, psi=psi)
    assert_allclose(fit.coef(), [0, slope], atol=1e-12)
    assert (fit.s, fit.w.tolist()) == (0, (x % 7 != 3).tolist())
    assert np.isnan(table_of(fit)[:, 1:]).all()
    for ask in (fit.vcovHC, fit.plot):
        with pytest.raises(RStyleError, match="scale is"):
            ask()


def test_a_level_of_only_outliers_is_reported():
    d = {"g": ["a"] * 10 + ["b"] * 2, "y": [*np.sin(np.arange(10)), -50, 90]}
    with pytest.warns(RStyleWarning, match="determine 'gb' all have weight zero"):
        rlm("y ~ g", d, psi=psi_bisquare)
    with pytest.raises(RStyleError, match="rests only on rows that lie where psi is flat"):
        rlm("y ~ g", d).vcovHC()


def test_a_psi_of_ones_own():
    def cauchy(u, k=1, deriv=0):
        ratio = (u / k) ** 2
        return (1 - ratio) / (1 + ratio) ** 2 if deriv else 1 / (1 + ratio)

    book = Textbook(lambda u, deriv=0: cauchy(u, 2.4, deriv))
    fit = book.fit.update(psi=cauchy, k=2.4)
    assert abs(book.scores.sum(axis=0)).max() < 1e-8
    assert_allclose(fit.vcov(), book.vcov)


@pytest.mark.parametrize(
    "as_start", [lambda f: f, lambda f: f.coef()[::-1], lambda f: {"coef": f.coef()}]
)
def test_a_start_at_the_solution_stays_there(as_start):
    fit = BOOKS["bisquare, weighted"].fit
    assert len(fit.update(init=as_start(fit), acc=1e-8).conv) == 1


def test_polars_gives_the_same_fit():
    polars, d = pytest.importorskip("polars"), spoilt()
    fit = rlm(FORMULA, polars.DataFrame(d.astype({"g": str}).to_dict("list")), "n")
    assert isinstance(fit.w, np.ndarray)
    assert_allclose(fit.w, rlm(FORMULA, d, "n").w)


def test_dask_is_refused_but_can_be_predicted():
    parts = pytest.importorskip("dask.dataframe").from_pandas(d := spoilt(), 3)
    with pytest.raises(RStyleError, match=r"rlm\(\).* Dask frame"):
        rlm(FORMULA, parts)
    fit = rlm(FORMULA, d)
    assert_allclose(fit.predict(parts).compute(), fit.fitted())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"method": "MM"}, 'no method="MM"'),
        ({"init": "lts"}, 'no init="lts"'),
        ({"test_vec": "coef"}, "columns' units"),
        ({"w": np.ones(50)}, "w= is not supported"),
        ({"lqs_control": {}}, "lqs_control= is not supported"),
        ({"init": [1, 2, 3]}, "init= needs 2 values"),
        ({"init": [1, np.inf]}, "init= must be finite"),
        ({"c": 3}, "c= is no constant of psi_huber"),
        ({"k": 0}, "k= must be a finite number above 0"),
        ({"psi": psi_hampel, "b": 9}, "a <= b < c"),
        ({"psi": "cauchy"}, "psi= must be one of"),
        ({"psi": np.tanh}, "like psi_huber"),
        ({"psi": lambda u, deriv: u}, "negative"),
        ({"psi": lambda u, deriv: 1}, "for each residual"),
        ({"maxit": 0}, "maxit= must be"),
        ({"scale": "Huber"}, "Did you mean 'scale_est'"),
        ({"weights": "speed / sum(speed)", "wt_method": "case"}, "sum to 1,"),
        ({"formula": "dist ~ 0"}, "a coefficient to estimate"),
    ],
)
def test_a_bad_argument_is_refused_by_name(arguments, words):
    with pytest.raises(RStyleError, match=words):
        rlm(**{"formula": "dist ~ speed", "data": data("cars"), **arguments})
