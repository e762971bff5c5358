"""Tidy frames and tables, from a formula and data."""

import pandas as pd

from benchmarks.workload import Workload
from rstyle import augment, glance, lm, regression_table, tidy

_NAMES = [f"x{j}" for j in range(10)]
_FORMULA = "y ~ " + " + ".join(_NAMES)


def _data(rows):
    return lambda rng: {"d": pd.DataFrame(rng.normal(size=(rows, 11)), columns=["y", *_NAMES])}


def _tidying(verb, column, rows):
    return Workload(
        f"lm and {verb.__name__}, {rows:,} x 10",
        data=_data(rows),
        rstyle=lambda d: verb(lm(_FORMULA, d))[column].max(),
        r=f"max({verb.__name__}(lm({_FORMULA}, d))${column})",
        r_setup="library(broom)",
        target=2,
    )


def _table(d):
    fits = [lm(formula, d) for formula in ("y ~ x0", _FORMULA)]
    return regression_table(fits, format="latex").count("x9")


def _statsmodels_table(d):
    from statsmodels.formula.api import ols
    from statsmodels.iolib.summary2 import summary_col

    fits = [ols(formula, d).fit() for formula in ("y ~ x0", _FORMULA)]
    return summary_col(fits, stars=True).as_latex().count("x9")


WORKLOADS = [
    *(
        _tidying(verb, column, rows)
        for verb, column in [(tidy, "estimate"), (glance, "AIC"), (augment, ".cooksd")]
        for rows in (100, 1_000_000)
    ),
    Workload(
        "two fits as a LaTeX table",
        data=_data(100),
        rstyle=_table,
        peers={"statsmodels": _statsmodels_table},
        target=2,
    ),
]
