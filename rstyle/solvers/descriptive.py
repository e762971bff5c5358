"""Descriptive statistics of arrays that hold no missing value."""

import math
from collections.abc import Sequence

import numpy as np

from rstyle.core.arrays import Floats

QUARTILES = (0.0, 0.25, 0.5, 0.75, 1.0)


def mean(x: Floats) -> float:
    """The mean, corrected by a second pass so that the mean of a constant is that constant."""
    if not len(x):
        return math.nan
    with np.errstate(all="ignore"):
        rough = float(x.sum()) / len(x)
        return rough + float((x - rough).sum()) / len(x) if math.isfinite(rough) else rough


def variance(x: Floats) -> float:
    """The sample variance, with n - 1 below the line."""
    if len(x) < 2:
        return math.nan
    with np.errstate(all="ignore"):
        centred = x - mean(x)
        return float((centred * centred).sum()) / (len(x) - 1)


def quantiles(x: Floats, probs: Sequence[float] = QUARTILES) -> list[float]:
    """R's default sample quantiles: definition 7 of Hyndman and Fan (1996)."""
    if not len(x):
        return [math.nan] * len(probs)
    ordered = np.sort(x)
    found = []
    for prob in probs:
        rank = 1 + (len(x) - 1) * prob
        low, high = float(ordered[math.floor(rank) - 1]), float(ordered[math.ceil(rank) - 1])
        share = rank - math.floor(rank)
        found.append(low if low == high else (1 - share) * low + share * high)
    return found


def trimmed_mean(x: Floats, trim: float) -> float:
    """The mean without the share `trim` of the values at each end; from 0.5, the median."""
    if trim >= 0.5:
        return quantiles(x, [0.5])[0]
    cut = math.floor(len(x) * trim)
    return mean(np.sort(x)[cut : len(x) - cut] if cut > 0 else x)
