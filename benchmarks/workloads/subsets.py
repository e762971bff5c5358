"""Subset searches beside leaps. The answer is the residual sum of squares of each size."""

import functools

import numpy as np
import pandas as pd

from benchmarks.workload import Workload
from rstyle import data, regsubsets, summary


@functools.cache
def _correlated(rows, columns, effects):
    """Any two predictors correlate at 0.5, and the first `effects` of them matter equally."""

    def make(rng):
        x = rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1))
        y = x @ (np.arange(columns) < effects) + 2 * rng.normal(size=rows)
        return {"d": pd.DataFrame(x).add_prefix("x").assign(y=y)}

    return make


def _hitters(rng):
    return {"d": data("Hitters").dropna().rename(columns={"Salary": "y"})}


def _search(name, make, nvmax, method="exhaustive", target=2):
    return Workload(
        f"regsubsets, {method}: {name}",
        data=make,
        rstyle=lambda d: summary(regsubsets("y ~ .", d, nvmax=nvmax, method=method)).rss,
        r_setup="library(leaps)",
        r=f"""summary(regsubsets(y ~ ., d, nvmax = {nvmax}, method = "{method}",
            really.big = TRUE))$rss""",
        target=target,
    )


WORKLOADS = [
    _search("40 predictors, all sizes", _correlated(500, 40, 5), 40, target=50),
    _search("45 predictors, all sizes", _correlated(500, 45, 5), 45, target=100),
    _search("26 predictors that all matter equally", _correlated(500, 26, 26), 26),
    _search("up to 4 of 120 predictors", _correlated(500, 120, 5), 4),
    _search("Hitters", _hitters, 19),
    _search("Hitters", _hitters, 19, "forward"),
    _search("Hitters", _hitters, 19, "backward"),
    _search("2,000 x 300", _correlated(2000, 300, 10), 100, "forward"),
    _search("2,000 x 300", _correlated(2000, 300, 10), 100, "backward"),
]
