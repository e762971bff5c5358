"""Identities that penalized fits obey. R's own answers are in cases/glmnet.toml."""

import pickle
import threading
import time

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from rstyle import (
    RStyleError,
    RStyleWarning,
    coef,
    cv_glmnet,
    data,
    fitted,
    glm,
    glmnet,
    lasso,
    lm,
    predict,
    ridge,
    set_seed,
    summary,
    update,
)
from rstyle.core import progress
from rstyle.models.penalized.elastic_net import problem, validation, workers

MEANS = {"gaussian": lambda eta: eta, "binomial": expit, "poisson": np.exp}
mtcars = data("mtcars")


def simulated(seed, n, p, family="gaussian"):
    """Correlated columns on different scales, and a response that depends on three."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    mean = MEANS[family](z[:, :3] @ [1.0, -0.5, 0.3])
    draw = {
        "gaussian": rng.normal,
        "binomial": lambda m: rng.binomial(1, m),
        "poisson": rng.poisson,
    }
    x = pd.DataFrame(z * rng.lognormal(size=p) + rng.normal(size=p)).add_prefix("x")
    return x, draw[family](mean), rng


def kkt_violation(x, y, family, beta, lam, alpha, weights, offset):
    """The largest breach of the optimum's conditions, on the standardized columns."""
    x, share, beta = x.to_numpy(), weights / weights.sum(), np.asarray(beta)

    def spread(values):
        return np.sqrt(share @ (values - share @ values) ** 2)

    residuals = share * (y - MEANS[family](beta[0] + x @ beta[1:] + offset))
    ridge_lambda = lam * (1 - alpha) / (spread(y - offset) if family == "gaussian" else 1)
    pull = residuals @ x / spread(x) - ridge_lambda * beta[1:] * spread(x)
    breaches = np.where(
        beta[1:] == 0, abs(pull) - lam * alpha, abs(pull - lam * alpha * np.sign(beta[1:]))
    )
    return max(abs(residuals.sum()), breaches.max())


@pytest.mark.parametrize("family", MEANS)
@pytest.mark.parametrize("shape", [(80, 6), (40, 70), (30, 520)])
@pytest.mark.parametrize("seed", range(3))
def test_tight_fits_satisfy_the_kkt_conditions(family, shape, seed):
    x, y, rng = simulated(seed, *shape, family)
    y[:16] = np.arange(16) % 2
    x["twin"], x["sum"] = x["x0"], x["x1"] + x["x2"]
    given = {"weights": rng.uniform(0.5, 2, len(y)), "offset": rng.normal(0, 0.2, len(y))}
    lam = 10 ** rng.uniform(-2.5, -1)
    for fitter, alpha in ((lasso, 1), (ridge, 0)):
        beta = coef(fitter("y ~ .", x.assign(y=y), lam, family=family, **given))
        assert kkt_violation(x, y, family, beta, lam, alpha, **given) < 1e-10
    path = glmnet(x, y, family, alpha=0.6, lambda_=[1, 0.3, 0.1], thresh=1e-20, **given)
    for s in (0.3, lam):  # on the path, and below it
        assert kkt_violation(x, y, family, coef(path, s=s), s, 0.6, **given) < 1e-8


@pytest.mark.parametrize("shape", [(50, 5), (20, 600)])
def test_ridge_is_the_textbook_estimate_at_the_documented_lambda(shape):
    x, y, _ = simulated(1, *shape)
    z = ((x - x.mean()) / x.std(ddof=0)).to_numpy()
    textbook = len(y) * 0.7 / y.std()
    expected = np.linalg.solve(z.T @ z + textbook * np.eye(shape[1]), z.T @ y)
    slopes = coef(ridge("y ~ .", x.assign(y=y), 0.7)).iloc[1:] * x.std(ddof=0)
    np.testing.assert_allclose(slopes, expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("formula", ["mpg ~ wt * factor(cyl)", "mpg ~ 0 + wt + hp"])
def test_no_penalty_gives_least_squares(formula):
    np.testing.assert_allclose(coef(lasso(formula, mtcars, 0)), coef(lm(formula, mtcars)), 1e-9)


@pytest.mark.parametrize("lam", [1e-3, 1e-6])
def test_nearly_dependent_columns_reach_the_optimum(lam):
    cars = data("cars")
    fit = lasso("dist ~ poly(speed, 10, raw = TRUE)", cars, lam)
    x, y = fit.model_matrix().iloc[:, 1:], cars["dist"].to_numpy()
    assert kkt_violation(x, y, "gaussian", coef(fit), lam, 1, np.ones(50), 0) < 1e-8


def test_no_penalty_gives_maximum_likelihood():
    fit, expected = (
        ridge("am ~ wt", mtcars, 0, family="binomial"),
        glm("am ~ wt", "binomial", mtcars),
    )
    np.testing.assert_allclose(fit.resid(), expected.resid(), 1e-6)
    assert summary(fit).dev_ratio == pytest.approx(1 - expected.deviance() / expected.null_deviance)


@pytest.mark.parametrize("family", MEANS)
def test_whole_weights_repeat_rows_and_zero_removes_them(family):
    x, y, rng = simulated(2, 90, 5, family)
    counts = rng.integers(0, 3, 90)
    repeated = glmnet(x.to_numpy().repeat(counts, axis=0), y.repeat(counts), family)
    np.testing.assert_allclose(coef(glmnet(x, y, family, counts)), coef(repeated), atol=1e-10)


def test_every_route_through_the_folds_agrees(monkeypatch):
    x, y, _ = simulated(3, 60, 8)
    x["rare"] = np.eye(60)[0] * 1e9  # an outlier in one fold, and constant without it

    def curve(**options):
        return cv_glmnet(x + 1e4, y, foldid=np.arange(60) % 12, **options).cvm

    expected = curve()
    np.testing.assert_allclose(curve(keep=True), expected, 1e-8)
    for module, limit, value in (
        (problem, "BLOCK_ROWS", 2),
        (workers, "BRIEF_WORK", 0),
        (validation, "MOST_MOMENTS", 0),
        (problem.Observations, "suits_moments", lambda *_: False),
    ):
        monkeypatch.setattr(module, limit, value)
        np.testing.assert_allclose(curve(), expected, 1e-8)


@pytest.mark.parametrize("from_matrix", [False, True])
def test_a_selected_fit_is_the_path_at_that_penalty(from_matrix):
    x = mtcars.iloc[:, 1:].rename(columns={"wt": "log(wt)", "hp": "y"})
    path = glmnet(x, mtcars["mpg"]) if from_matrix else glmnet("mpg ~ .", x.join(mtcars["mpg"]))
    fit = path.select(0.4)
    assert coef(fit).to_dict() == coef(path, s=0.4).to_dict()
    np.testing.assert_allclose(predict(fit, x.iloc[:5, ::-1]), predict(path, x.iloc[:5], s=0.4))
    np.testing.assert_allclose(fitted(fit), predict(path, s=0.4))


@pytest.mark.parametrize(
    "tuned",
    [
        lambda d, folds: lasso("mpg ~ .", d, foldid=folds),
        lambda d, folds: cv_glmnet("mpg ~ .", d, foldid=folds).select("lambda.min"),
        lambda d, folds: cv_glmnet(d.iloc[:, 1:], d["mpg"], foldid=folds, alpha=0.5).select(),
    ],
)
def test_a_refit_on_other_rows_tunes_again(tuned):
    folds, rows = np.arange(32) % 4, np.arange(10, 32)
    fit = pickle.loads(pickle.dumps(tuned(mtcars, folds)))
    refit, direct = fit.call.on_rows(rows).run(), tuned(mtcars.iloc[rows], folds[rows])
    assert refit.lambda_ == pytest.approx(direct.lambda_) != fit.lambda_
    assert coef(refit).to_dict() == pytest.approx(coef(direct).to_dict())


def test_update_changes_the_formula_or_an_option():
    fit = glmnet(mtcars[["wt", "hp", "qsec"]], mtcars["mpg"]).select(1)
    smaller = update(fit, ". ~ . - hp", alpha=0)
    expected = coef(glmnet("mpg ~ wt + qsec", mtcars, alpha=0), s=1)
    assert coef(smaller).to_dict() == pytest.approx(expected.to_dict())
    with pytest.raises(RStyleError, match="'alpha'"):
        update(cv_glmnet("mpg ~ .", mtcars), alhpa=0)


def test_later_changes_to_the_data_change_no_result():
    x, y, _ = simulated(4, 30, 4)
    for given in (x.to_numpy().copy(), x.copy()):
        path = glmnet(given, y)
        before = coef(path, s=0).tolist()
        getattr(given, "iloc", given)[:, 0] = 0.0
        assert coef(path, s=0).tolist() == before


def test_incomplete_rows_are_omitted_with_their_folds():
    air, folds = data("airquality"), np.arange(153) % 5
    complete = air.notna().all(axis=1).to_numpy()
    cv = cv_glmnet("Ozone ~ .", air, foldid=folds)
    assert cv.cvm.equals(cv_glmnet("Ozone ~ .", air[complete], foldid=folds[complete]).cvm)
    assert predict(cv, air).isna().tolist() == air["Solar.R"].isna().tolist()


def test_a_constant_column_is_no_intercept():
    with pytest.warns(RStyleWarning, match="'one' is constant"):
        path = glmnet(mtcars[["wt", "hp"]].assign(one=1), mtcars["mpg"], intercept=False)
    assert coef(path, s=1)["one"] == 0


def test_the_summary_has_the_penalty_and_no_tests():
    set_seed(1)
    assert (
        repr(summary(lasso("mpg ~ cyl + disp + wt + gear", mtcars))).replace(".    \n", ".\n")
        == """
Call:
lasso(formula = mpg ~ cyl + disp + wt + gear, data = mtcars)

Coefficients: (2 of 4 slopes nonzero)
            Estimate
(Intercept)   34.779
cyl           -1.101
disp           .
wt            -2.448
gear           .

Penalty: lasso, lambda = 1.275 (lambda.1se of 10-fold cross-validation)
R-squared: 0.7784 on 32 observations
Cross-validated Mean-Squared Error: 9.392 (SE 3.126)
"""
    )


def test_progress_shows_and_ctrl_c_stops_the_descent(monkeypatch, capsys):
    x, y, _ = simulated(5, 30, 520)
    show = progress.Progress.update

    def show_then_interrupt(bar, amount):
        show(bar, amount)
        raise KeyboardInterrupt  # not by a signal, which a job in the background ignores

    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(progress.Progress, "update", show_then_interrupt)
    with pytest.raises(KeyboardInterrupt):
        # No sweep can meet this threshold, so only the interrupt ends the work.
        glmnet(x, y, alpha=0.01, lambda_=1e-9, thresh=1e-300, maxit=10**15)
    assert "glmnet" in capsys.readouterr().err
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("glmnet")]


def test_progress_shows_when_the_folds_are_many_and_each_is_brief(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)

    def job(monitor):
        time.sleep(0.02)
        monitor.track()[0] = 1

    workers.run_jobs([job] * 30, "folds", np.inf)
    assert "folds" in capsys.readouterr().err


def test_a_bar_is_drawn_only_for_news_and_never_for_finished_work(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    list(progress.progress([1], "finished"))
    with progress.Progress("waiting", 1) as bar:
        for _ in range(3):
            bar.update(0)
            time.sleep(0.11)
    shown = capsys.readouterr().err
    assert (shown.count("finished"), shown.count("waiting")) == (0, 1)


@pytest.mark.parametrize("family", MEANS)
def test_a_column_or_a_response_that_is_constant_up_to_rounding_is_constant(family):
    x, y, _ = simulated(2, 60, 3, family)
    total = (x.iloc[:, 0] + 0.1) - x.iloc[:, 0]
    assert total.nunique() > 1
    found = coef(glmnet(x.assign(total=total), y, family), s=0.01)
    np.testing.assert_allclose(found, [*coef(glmnet(x, y, family), s=0.01), 0], atol=1e-9)
    with pytest.raises(RStyleError, match="constant"):
        glmnet(x, total)
