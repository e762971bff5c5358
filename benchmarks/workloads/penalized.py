"""glmnet's paths and their cross-validation."""

import functools

import numpy as np

from benchmarks.workload import Workload
from rstyle import coef, cv_glmnet, data, glmnet, lasso, model_matrix

SETUP = "library(glmnet)"


@functools.cache
def simulated(n, p, family="gaussian"):
    """Correlated columns, of which ten matter."""

    def make(rng):
        x = rng.normal(size=(n, p)) + rng.normal(size=(n, 1)) / 2
        eta = x[:, :10] @ np.tile([1.0, -1.0], 5)
        y = {
            "gaussian": eta + 2 * rng.normal(size=n),
            "binomial": rng.logistic(size=n) < eta / 2,
            "poisson": rng.poisson(np.exp(eta / 5)),
        }[family]
        return {"x": x, "y": y.astype(float), "folds": rng.permutation(n) % 10 + 1.0}

    return make


def hitters(rng):
    players = data("Hitters").dropna()
    x = model_matrix("Salary ~ .", players).to_numpy()[:, 1:]
    folds = rng.permutation(len(x)) % 10 + 1.0
    return {"players": players, "x": x, "y": players["Salary"].to_numpy(), "folds": folds}


def cross_validation(name, make, target=2, family="gaussian", alpha=1):
    def ours(x, y, folds):
        cv = cv_glmnet(x, y, foldid=folds, family=family, alpha=alpha)
        return [cv.lambda_1se, cv.cvm.min()]

    return Workload(
        f"cv_glmnet, {name}",
        data=make,
        rstyle=ours,
        r=f'cv <- cv.glmnet(x, y, foldid = folds, family = "{family}", alpha = {alpha})\n'
        "c(cv$lambda.1se, min(cv$cvm))",
        r_setup=SETUP,
        target=target,
    )


def path(name, make, family="gaussian"):
    return Workload(
        f"glmnet, {name}",
        data=make,
        rstyle=lambda x, y: glmnet(x, y, family).dev_ratio.max(),
        r=f'max(glmnet(x, y, "{family}")$dev.ratio)',
        r_setup=SETUP,
        target=2,
    )


WORKLOADS = [
    cross_validation("1e5 x 200", simulated(100_000, 200), target=10),
    cross_validation("500 x 10,000", simulated(500, 10_000)),
    cross_validation("Hitters", hitters),
    cross_validation("ridge, 200 x 2,000", simulated(200, 2_000), alpha=0),
    cross_validation("binomial, 5,000 x 100", simulated(5_000, 100, "binomial"), family="binomial"),
    cross_validation("Poisson, 5,000 x 100", simulated(5_000, 100, "poisson"), family="poisson"),
    path("1e5 x 200", simulated(100_000, 200)),
    path("500 x 10,000", simulated(500, 10_000)),
    path("binomial, 5,000 x 100", simulated(5_000, 100, "binomial"), "binomial"),
    Workload(
        "lasso from a formula, Hitters",
        data=hitters,
        rstyle=lambda players, folds: coef(lasso("Salary ~ .", players, foldid=folds)).iloc[0],
        r="x <- model.matrix(Salary ~ ., players)[, -1]\n"
        "best <- cv.glmnet(x, y, foldid = folds)$lambda.1se\n"
        "glmnet(x, y, lambda = best, control = list(thresh = 1e-20))$a0",
        r_setup=SETUP,
        target=2,
    ),
]
