"""The bootstrap, whose refits may lose a level or choose other columns."""

import numpy as np
import pandas as pd
import pytest

import rstyle as r
from rstyle import RStyleError, RStyleWarning, coef, data, lm, model_matrix, setx, sim, sim_apply

mtcars = data("mtcars")


def refits(function, *arguments, num=30):
    r.set_seed(1)
    return function(*arguments, num=num, bootstrap=True)


def test_the_spread_of_a_mean():
    fit = lm("mpg ~ 1", mtcars, subset="cyl > 4", weights="1 - am")
    counted = mtcars.query("cyl > 4 and am == 0")["mpg"]
    ev = refits(sim, fit, num=1000).qi.ev[1]
    assert ev.mean() == pytest.approx(counted.mean(), abs=0.1)
    assert ev.std() == pytest.approx(counted.std(ddof=0) / 4, rel=0.08)


@pytest.mark.parametrize(
    "formula", ["mpg ~ poly(wt, 2)", "mpg ~ ns(wt, 3)", "scale(mpg) ~ scale(wt) + cut(wt, 2)"]
)
def test_refits_keep_the_basis(formula):
    """So the draws are those of the same columns, computed beforehand."""
    fit = lm(formula, mtcars.set_axis([0] * 32))
    columns = model_matrix(fit).to_numpy()[:, 1:]
    y = (r.fitted(fit) + r.resid(fit)).to_numpy()
    plain = lm("y ~ columns", {"y": y, "columns": columns})
    expected = refits(sim_apply, plain, lambda b: b).draws.to_numpy()
    np.testing.assert_allclose(refits(sim_apply, fit, lambda b: b).draws, expected)
    x = setx(fit, wt=[2, 4])
    for form in (x, model_matrix(x)):
        np.testing.assert_allclose(refits(sim, fit, form).qi.ev, expected @ x.x.T)


@pytest.mark.parametrize("contrasts", ["contr.treatment", "contr.sum"])
def test_a_lost_level(contrasts):
    d = pd.DataFrame({"g": ["a"] + ["b"] * 15 + ["c"] * 15, "y": [0] + [10] * 15 + [30] * 15})
    fit = lm("y ~ g", d, contrasts={"g": contrasts})
    np.testing.assert_allclose(refits(sim, fit, setx(fit, g="b")).qi.ev, 10)
    with pytest.warns(RStyleWarning, match="replaced"):
        np.testing.assert_allclose(refits(sim, fit, setx(fit, g="a")).qi.ev, 0, atol=1e-9)
    with pytest.warns(RStyleWarning, match="replaced"):
        np.testing.assert_allclose(
            refits(sim_apply, fit, lambda b: b).draws - coef(fit), 0, atol=1e-9
        )


def test_a_bootstrap_that_mostly_fails_is_refused():
    fit = lm("mpg ~ factor(qsec)", mtcars)
    with pytest.raises(RStyleError, match="most resamples"):
        refits(sim_apply, fit, lambda b: b)


def test_a_search_is_repeated():
    """Either twin may be chosen, so the chosen one's effect is sometimes nothing."""
    rng = np.random.default_rng(1)
    a = rng.normal(size=60)
    d = pd.DataFrame({"a": a, "b": a + rng.normal(size=60) / 50, "y": a + rng.normal(size=60)})
    fit = r.regsubsets("y ~ a + b", d).select(1)
    chosen = coef(fit).index[1]
    slopes = refits(sim_apply, fit, lambda b: b[chosen]).draws.to_numpy()
    assert 0 < np.mean(slopes == 0) < 1
    s = refits(sim, fit, setx(fit, {chosen: 0}), setx(fit, {chosen: 1}))
    np.testing.assert_allclose(s.qi.fd, slopes, atol=1e-12)
    np.testing.assert_allclose(refits(r.sim_ame, fit, chosen).draws, slopes, atol=1e-8)
    assert np.min(refits(sim, fit, {"a": 0, "b": 0}, {"a": 1, "b": 1}).qi.fd) > 0.3
    with pytest.raises(RStyleError, match="other columns"):
        refits(sim, fit, [1, 0])


def test_a_slight_penalty_gives_the_draws_of_least_squares():
    plain = lm("mpg ~ wt + qsec", mtcars)
    expected = refits(sim, plain, num=200).qi
    for fit in (
        r.ridge("mpg ~ wt + qsec", mtcars, lambda_=1e-6),
        r.glmnet(mtcars[["wt", "qsec"]], mtcars["mpg"]).select(1e-6),
    ):
        qi = refits(sim, fit, num=200).qi
        np.testing.assert_allclose(qi.ev, expected.ev, rtol=1e-4)
        assert (qi.pv - qi.ev)[1].std() == pytest.approx(r.sigma(plain), rel=0.15)


def test_a_negative_binomial_refits_theta():
    fit = r.glm_nb("Days ~ Sex", data("quine"))
    qi = refits(sim, fit, setx(fit, Sex=["F"] * 500)).qi
    assert np.mean(((qi.pv - qi.ev) ** 2 - qi.ev) / qi.ev**2) == pytest.approx(
        1 / fit.theta, rel=0.15
    )


@pytest.mark.parametrize(
    "errors",
    [
        lambda rows: r.cv_glmnet("mpg ~ wt + hp", mtcars, lambda_=[1, 0.1], subset=rows).cvm,
        lambda rows: r.regsubsets("mpg ~ wt + hp", mtcars, subset=rows).cv().error,
    ],
)
def test_copies_of_a_row_share_a_fold(errors):
    """So doubling every row teaches a fold nothing about the rows that it is tested on."""
    r.set_seed(1)
    once = errors(mtcars.index)
    r.set_seed(1)
    np.testing.assert_allclose(errors(mtcars.index.repeat(2)), once)


def test_a_table_of_frequencies_resamples_its_trials():
    d = pd.DataFrame({"g": list("aabb"), "y": [0, 1, 0, 1], "n": [300, 100, 50, 50]})
    fit = r.glm("y ~ g", r.binomial, d, weights="n")
    s = refits(sim, fit, setx(fit, g=["a", "b"]), num=300)
    np.testing.assert_allclose(s.qi.ev.std(), np.sqrt([3 / 16 / 400, 1 / 4 / 100]), rtol=0.12)
    assert "500 trials" in s.notes[0]
    with pytest.raises(RStyleError, match="each trial a row"):
        refits(sim, r.step(fit, trace=0))


def test_a_saturated_fit_has_no_rows_to_spare():
    d = pd.DataFrame({"g": list("ab"), "s": [100, 50], "f": [300, 50]})
    with pytest.raises(RStyleError, match="coefficient for each row"):
        refits(sim, r.glm("cbind(s, f) ~ g", r.binomial, d))
