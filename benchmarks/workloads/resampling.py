"""Cross-validation and the bootstrap. Each side sets the same seed, so the answers agree."""

import numpy as np

from benchmarks.workload import Workload
from benchmarks.workloads.linear import ORDINARY, ordinary
from benchmarks.workloads.stepwise import predictors
from rstyle import binomial, boot, coef, cross_validate, cv_glm, data, glm, lm, set_seed


def _seeded(name, make, rstyle, r):
    """`rstyle` takes the frame `d`."""

    def run(d):
        set_seed(1)
        return np.ravel(rstyle(d))

    return Workload(
        name, data=make, rstyle=run, r=f"set.seed(1); {r}", r_setup="library(boot)", target=2
    )


def _auto(rng):
    return {"d": data("Auto")[["mpg", "horsepower", "weight"]]}


def _binary(rows, columns):
    return lambda rng: {"d": predictors(rows, columns)(rng)["binary"]}


def _slopes(d, rows):
    return coef(lm("mpg ~ horsepower", d.loc[rows]))


WORKLOADS = [
    _seeded(
        "cv_glm, leave one out, polynomial on Auto",
        _auto,
        lambda d: cv_glm(d, glm("mpg ~ poly(horsepower, 2)", data=d)).delta,
        "cv.glm(d, glm(mpg ~ poly(horsepower, 2), data = d))$delta",
    ),
    _seeded(
        "cv_glm, 10 folds, spline on Auto",
        _auto,
        lambda d: cv_glm(d, glm("mpg ~ ns(horsepower, 4)", data=d), K=10).delta,
        "cv.glm(d, glm(mpg ~ splines::ns(horsepower, 4), data = d), K = 10)$delta",
    ),
    _seeded(
        "cv_glm, leave one out, logit 200 x 4",
        _binary(200, 4),
        lambda d: cv_glm(d, glm("event ~ .", binomial, d)).delta,
        "cv.glm(d, glm(event ~ ., binomial, d))$delta",
    ),
    _seeded(
        "cross_validate, 100 splits of Auto",
        _auto,
        lambda d: cross_validate(lm("mpg ~ .", d), train=0.75, repeats=100),
        """replicate(100, {
          i <- sample(392, 294)
          sqrt(mean((d$mpg[-i] - predict(lm(mpg ~ ., d[i, ]), d[-i, ]))^2))
        })""",
    ),
    _seeded(
        "boot, 500 linear fits to Auto",
        _auto,
        lambda d: boot(d, _slopes, 500).t.mean(),
        "colMeans(boot(d, function(d, i) coef(lm(mpg ~ horsepower, d[i, ])), 500)$t)",
    ),
    _seeded(
        "boot, 200 linear fits to 70 rows with a factor, text and a log",
        ordinary,
        lambda d: boot(d, lambda d, rows: coef(lm(f"y ~ {ORDINARY}", d.loc[rows])), 200).t.mean(),
        f"colMeans(boot(d, function(d, i) coef(lm(y ~ {ORDINARY}, d[i, ])), 200)$t)",
    ),
    _seeded(
        "boot, 2,000 means of 1,000 values",
        lambda rng: {"d": rng.exponential(size=1000)},
        lambda d: boot(d, lambda x, rows: x[rows].mean(), 2000).t.mean(),
        "mean(boot(d, function(x, i) mean(x[i]), 2000)$t)",
    ),
]
