"""Stepwise selection."""

import functools

import pandas as pd

from benchmarks.workload import Workload
from rstyle import binomial, data, deviance, glm, lm, step


@functools.cache
def predictors(rows, columns):
    """Correlated predictors, a quarter of which matter; `y` is continuous and `event` binary."""

    def make(rng):
        x = rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1)) / 2
        signal = x[:, ::4] @ rng.normal(size=len(x.T[::4])) / 2
        table = pd.DataFrame(x, columns=[f"x{j}" for j in range(columns)])
        return {
            "d": table.assign(y=signal + rng.normal(size=rows)),
            "binary": table.assign(event=1 * (signal + rng.logistic(size=rows) > 0)),
        }

    return make


WORKLOADS = [
    Workload(
        "step backward, 5,000 x 40",
        data=predictors(5000, 40),
        rstyle=lambda d: deviance(step(lm("y ~ .", d), trace=0)),
        r="deviance(step(lm(y ~ ., d), trace = 0))",
        target=10,
    ),
    Workload(
        "step both ways, 5,000 x 40",
        data=predictors(5000, 40),
        rstyle=lambda d: deviance(step(lm("y ~ .", d), direction="both", trace=0)),
        r='deviance(step(lm(y ~ ., d), direction = "both", trace = 0))',
        target=10,
    ),
    Workload(
        "step forward, 5,000 x 40",
        data=predictors(5000, 40),
        rstyle=lambda d: deviance(step(lm("y ~ 1", d), lm("y ~ .", d), 0, "forward", trace=0)),
        r='deviance(step(lm(y ~ 1, d), formula(terms(y ~ ., data = d)), 0, "forward", trace = 0))',
        target=2,
    ),
    Workload(
        "step on mtcars",
        data=lambda rng: {"d": data("mtcars")},
        rstyle=lambda d: deviance(step(lm("mpg ~ .", d), trace=0)),
        r="deviance(step(lm(mpg ~ ., d), trace = 0))",
        target=2,
    ),
    *(
        Workload(
            f"step on a logit, {rows:,} x {columns}",
            data=predictors(rows, columns),
            rstyle=lambda binary: deviance(step(glm("event ~ .", binomial, binary), trace=0)),
            r="deviance(step(glm(event ~ ., binomial, binary), trace = 0))",
            target=2,
        )
        for rows, columns in [(2000, 15), (200, 8)]
    ),
]
