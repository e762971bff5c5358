"""Noise that parts equal values in a plot."""

import math
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import number, public
from rstyle.labelled import vector
from rstyle.rlang.arguments import Numbers, as_numbers
from rstyle.rlang.library.distributions import runif
from rstyle.rlang.library.registry import Registry

builtin = Registry()


@builtin("jitter", is_random=True)
@public
def jitter(x: Numbers, factor: float = 1, amount: float | None = None) -> Any:
    """Add uniform noise, from R's stream, of at most `amount`.

    By default that is `factor` fifths of the smallest gap between values. `amount=0` makes it
    `factor` fiftieths of their range.

    >>> set_seed(1)
    >>> jitter([1, 2, 2, 5]).round(3)
    array([0.906, 1.949, 2.029, 5.163])
    """
    values, factor = as_numbers(x, "x"), number("factor", factor, 0)
    finite = values[np.isfinite(values)]
    if not finite.size:
        finite = np.zeros(1)
    extent = np.ptp(finite) or abs(finite[0]) or 1
    if amount is None:
        distinct = np.unique(finite.round(3 - math.floor(math.log10(extent))))
        gap = np.diff(distinct).min() if len(distinct) > 1 else abs(distinct[0] or extent) / 10
        reach = factor * gap / 5
    else:
        reach = number("amount", amount, 0) or factor * extent / 50
    moved = values + runif(values.size, -reach, reach).reshape(values.shape, order="F")
    return vector(moved, x.index).rename(x.name) if isinstance(x, pd.Series) else moved
