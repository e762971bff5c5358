"""R's summaries of one vector. Unlike pandas', they skip missing values only when asked to."""

import math
import sys
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import number, public, whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.labelled import Matrix, Vector, vector
from rstyle.numerics import descriptive
from rstyle.printing.numbers import format_numbers
from rstyle.rlang.base.numeric import as_numbers

# Hyndman and Fan's (1996) continuous types put the kth value at (k - a) / (n + 1 - a - b).
_PLOTTING_POSITIONS = {4: (0, 1), 5: (0.5, 0.5), 6: (0, 0), 8: (1 / 3, 1 / 3), 9: (3 / 8, 3 / 8)}
_ROUNDING = 4 * sys.float_info.epsilon


def _sample(x: Any, na_rm: bool) -> Floats:
    if isinstance(x, pd.DataFrame) and not isinstance(x, Matrix) and x.shape[1] != 1:
        raise RStyleError(
            "x must be one vector, not a frame: pick a column, or summarise each with x.apply(...)."
        )
    values = as_numbers(x, "x").ravel(order="K")
    return values[~np.isnan(values)] if na_rm else values


def _is_unknown(values: Floats) -> bool:
    return not len(values) or bool(np.isnan(values).any())


@public
def mean(x: Any, trim: float = 0, na_rm: bool = False) -> float:
    """The mean, after cutting the share `trim` of the values from each end.

    >>> mean([1, 2, None]), mean([1, 2, None], na_rm=True), mean([1, 2, 3, 100], trim=0.25)
    (nan, 1.5, 2.5)
    """
    values = _sample(x, na_rm)
    if number("trim", trim, 0) > 0 and not _is_unknown(values):
        return descriptive.trimmed_mean(values, trim)
    if len(values) and getattr(x, "dtype", None) == np.bool_:
        return float(values.mean())  # a count is exact, so a second pass could only spoil it
    return descriptive.mean(values)


@public
def median(x: Any, na_rm: bool = False) -> float:
    """The middle value, or the mean of the middle two.

    >>> median([1, 2, 4, 100])
    3.0
    """
    return mean(x, 0.5, na_rm)


@public
def sd(x: Any, na_rm: bool = False) -> float:
    """The standard deviation. It divides by n - 1, where `np.std` divides by n.

    >>> sd([1, 2, 3])
    1.0
    """
    return math.sqrt(descriptive.variance(_sample(x, na_rm)))


@public
def fivenum(x: Any, na_rm: bool = True) -> Floats:
    """Tukey's five numbers: the minimum, lower hinge, median, upper hinge and maximum.

    >>> fivenum([1, 2, 3, 4, 5, 6])
    array([1. , 2. , 3.5, 5. , 6. ])
    """
    values = _sample(x, na_rm)
    return np.full(5, np.nan) if _is_unknown(values) else descriptive.five_numbers(values)


@public
def quantile(
    x: Any,
    probs: Any = descriptive.QUARTILES,
    na_rm: bool = False,
    names: bool = True,
    type: int = 7,
) -> Vector | Floats:
    """Sample quantiles, by any of the nine definitions of Hyndman and Fan (1996).

    >>> quantile([1, 2, 3, 4, 5], [0.1, 0.975])
      10% 97.5%
      1.4   4.9
    """
    definition = whole_number("type", type, 1, 9)
    values = _sample(x, na_rm)
    if np.isnan(values).any():
        raise RStyleError("x has missing values: pass na_rm=True to leave them out.")
    shares = as_numbers(probs, "probs").ravel()
    if (np.abs(shares - 0.5) > 0.5 + 25 * _ROUNDING).any():
        raise RStyleError("probs= must lie from 0 to 1, such as 0.95 for 95%.")
    shares = shares.clip(0, 1)
    found = np.full(len(shares), np.nan)
    known = ~np.isnan(shares)
    if len(values) and definition == 7:
        found[known] = descriptive.quantiles(values, shares[known].tolist())
    elif len(values):
        found[known] = descriptive.at_ranks(values, _ranks(len(values), shares[known], definition))
    return vector(found, _percentages(shares)) if names else found


def _ranks(n: int, shares: Floats, definition: int) -> Floats:
    """Where each quantile lies among the sorted values, counted from 1."""
    if definition in _PLOTTING_POSITIONS:
        a, b = _PLOTTING_POSITIONS[definition]
        ranks = a + shares * (n + 1 - a - b)
        return np.where(np.abs(ranks - ranks.round()) <= _ROUNDING, ranks.round(), ranks)
    position = n * shares - (0.5 if definition == 3 else 0)
    below = np.floor(position * (1 + _ROUNDING))
    # On a jump, type 1 takes the lower value, type 2 the mean of both, and type 3 the even rank.
    if definition == 3:
        return below + np.where(position == below, below % 2, 1)
    return below + np.where(position > below, 1, 0.5 if definition == 2 else 0)


def _percentages(shares: Floats) -> list[str]:
    percents = 100 * shares
    if len(shares) < 100:
        texts = [np.format_float_positional(p, 7, fractional=False, trim="-") for p in percents]
    else:  # R gives a long list a common number of decimals
        texts = format_numbers(percents, 7)
    return ["" if p != p else f"{text.strip()}%" for p, text in zip(percents, texts, strict=True)]
