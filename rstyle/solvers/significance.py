"""Tail areas and quantiles for tests. Infinite degrees of freedom give the normal limit."""

import math
from typing import Any

import numpy as np
from scipy import special


def two_sided_p(statistic: Any, df: float) -> Any:
    return 2 * (
        special.ndtr(-np.abs(statistic))
        if df == math.inf
        else special.stdtr(df, -np.abs(statistic))
    )


def critical_value(level: float, df: float) -> float:
    """The half-width, in standard errors, of a two-sided interval."""
    tail = (1 - level) / 2
    return -float(special.ndtri(tail) if df == math.inf else special.stdtrit(df, tail))


def f_p(statistic: Any, numerator: Any, denominator: float) -> Any:
    if denominator == math.inf:
        return chisq_p(statistic * numerator, numerator)
    return special.fdtrc(numerator, denominator, statistic)


def chisq_p(statistic: Any, df: Any) -> Any:
    return special.chdtrc(df, statistic)
