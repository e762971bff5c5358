"""Descriptive statistics of arrays that hold no missing value."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from rstyle.core.arrays import Floats, Ints

QUARTILES = (0.0, 0.25, 0.5, 0.75, 1.0)
_MANY = 20_000  # values, from which to select is quicker than to sort


@np.errstate(all="ignore")
def mean(x: Floats) -> float:
    """The mean, corrected by a second pass so that the mean of a constant is that constant."""
    if not len(x):
        return math.nan
    rough = float(np.add.reduce(x)) / len(x)
    return rough + float(np.add.reduce(x - rough)) / len(x) if math.isfinite(rough) else rough


def variance(x: Floats) -> float:
    """The sample variance, with n - 1 below the line."""
    if len(x) < 2:
        return math.nan
    with np.errstate(all="ignore"):
        centred = x - mean(x)
        return float((centred * centred).sum()) / (len(x) - 1)


def stable_order(x: Floats) -> Ints:
    """What sorts x, with ties in their own order. The unstable sort is several times quicker."""
    order = x.argsort()
    ordered = x.take(order)
    return x.argsort(kind="stable") if (ordered[1:] == ordered[:-1]).any() else order


def quantiles(x: Floats, probs: Sequence[float] = QUARTILES) -> list[float]:
    """R's default sample quantiles: definition 7 of Hyndman and Fan (1996)."""
    if not len(x):
        return [math.nan] * len(probs)
    ranks = [1 + (len(x) - 1) * prob for prob in probs]
    return [
        low if low == high else (1 - rank % 1) * low + rank % 1 * high
        for rank, (low, high) in zip(ranks, _neighbours(x, ranks), strict=True)
    ]


def _neighbours(x: Floats, ranks: Sequence[float]) -> list[tuple[float, float]]:
    """The order statistics on the two sides of each rank, which counts from 1."""
    is_whole = len(ranks) > 2 or len(x) < _MANY
    ordered, below, found = np.sort(x) if is_whole else x, 0, []
    for rank in ranks:
        if not is_whole:
            ordered, below = _sorted_near(x, rank)
        found.append(
            (
                float(ordered[math.floor(rank) - below - 1]),
                float(ordered[math.ceil(rank) - below - 1]),
            )
        )
    return found


def _sorted_near(x: Floats, rank: float) -> tuple[Floats, int]:
    """A run of the sorted values around a rank, and how many come before it.

    A sample brackets the rank (Floyd and Rivest 1975). NumPy's `partition` would do, but on a
    column that is mostly zeros it takes fifty times as long as a sort.
    """
    sample = np.sort(x[:: int(len(x) ** (1 / 3)) | 1])
    centre, reach = int(rank / len(x) * len(sample)), 2 * math.isqrt(len(sample))
    low, high = sample.take([centre - reach, centre + reach], mode="clip")
    is_below = x < low
    near, below = x.compress((x <= high) ^ is_below), int(np.count_nonzero(is_below))
    return (np.sort(near), below) if below + 1 <= rank <= below + len(near) else (np.sort(x), 0)


def at_ranks(x: Floats, ranks: Floats) -> Floats:
    """The order statistics, counted from 1 and interpolated at ranks that are not whole."""
    ordered = np.sort(x)
    ranks = ranks.clip(1, len(x))
    low, high = ordered[ranks.astype(int) - 1], ordered[np.ceil(ranks).astype(int) - 1]
    with np.errstate(invalid="ignore"):
        return np.where(low == high, low, (1 - ranks % 1) * low + ranks % 1 * high)


def five_numbers(x: Floats) -> Floats:
    """Tukey's: the extremes, the median, and the hinges, which are the medians of the halves."""
    n = len(x)
    hinge = (n + 3) // 2 / 2
    return at_ranks(x, np.array([1, hinge, (n + 1) / 2, n + 1 - hinge, n]))


def trimmed_mean(x: Floats, trim: float) -> float:
    """The mean without the share `trim` of the values at each end; from 0.5, the median."""
    n = len(x)
    cut = min(math.floor(n * min(trim, 0.5)), (n - 1) // 2)
    if 0 < n - 2 * cut <= 2:
        return mean(np.array(_neighbours(x, [(n + 1) / 2])[0][: n - 2 * cut]))
    return mean(np.sort(x)[cut : n - cut] if cut > 0 else x)


def normal_scale_quantiles(replicates: Floats, shares: Floats) -> Floats:
    """Quantiles, interpolated on the normal scale as R's `boot.ci` does."""
    scores = ndtri(np.arange(1, len(replicates) + 1) / (len(replicates) + 1))
    return np.interp(ndtri(shares), scores, np.sort(replicates))
