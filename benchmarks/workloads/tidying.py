"""Tidy frames and tables, from a formula and data."""

import functools

import pandas as pd

from benchmarks.workload import Workload
from rstyle import (
    augment,
    format_table,
    glance,
    lm,
    raw_latex,
    regression_table,
    summary_table,
    tidy,
)

_NAMES = [f"x{j}" for j in range(10)]
_FORMULA = "y ~ " + " + ".join(_NAMES)


@functools.cache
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
    return regression_table(fits, format="latex", title=raw_latex("$y$")).count("x9")


def _statsmodels_table(d):
    from statsmodels.formula.api import ols
    from statsmodels.iolib.summary2 import summary_col

    fits = [ols(formula, d).fit() for formula in ("y ~ x0", _FORMULA)]
    return summary_col(fits, stars=True).as_latex().count("x9")


def _described(rows):
    return Workload(
        f"a descriptive table by two groups, {rows:,} x 11",
        data=_data(rows),
        rstyle=lambda d: summary_table(d, by="x0 > 0").count("x9"),
        peers={"pandas": lambda d: _pandas_description(d).to_string().count("x9")},
        target=2,
    )


def _pandas_description(d):
    return d.groupby(d.x0 > 0).agg(["count", "mean", "std"]).T.unstack().round(2)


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
    *map(_described, (100, 1_000_000)),
    Workload(
        "a frame as HTML, 100 x 11",
        data=_data(100),
        rstyle=lambda d: format_table(d, format="html").count("x9"),
        peers={"pandas": lambda d: d.round(3).to_html().count("x9")},
        target=2,
    ),
]
