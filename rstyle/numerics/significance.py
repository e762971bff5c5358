"""Tail areas and quantiles for tests. Infinite degrees of freedom give the normal limit."""

import math
from typing import Any

import numpy as np
from scipy import special

from rstyle.numerics.tails import STUDENT


def two_sided_p(statistic: Any, df: Any) -> Any:
    return 2 * STUDENT.sf(np.abs(statistic), df)


def critical_value(level: float, df: Any) -> Any:
    """The half-width, in standard errors, of a two-sided interval."""
    value = STUDENT.isf((1 - level) / 2, df)
    return value if np.ndim(value) else float(value)


def f_p(statistic: Any, numerator: Any, denominator: float) -> Any:
    if denominator == math.inf:
        return chisq_p(statistic * numerator, numerator)
    return special.fdtrc(numerator, denominator, statistic)


def chisq_p(statistic: Any, df: Any) -> Any:
    return special.chdtrc(df, statistic)
