"""The numbers behind box plots, histograms and Q-Q plots."""

import math
from typing import NamedTuple

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.numerics.descriptive import five_numbers
from rstyle.printing.numbers import signif


class Box(NamedTuple):
    five: tuple[float, float, float, float, float]  # whisker, hinge, median, hinge, whisker
    outliers: Floats
    size: int

    @property
    def notch(self) -> float:
        """Half of a rough 95% interval for the median (McGill, Tukey and Larsen 1978)."""
        return 1.58 * (self.five[3] - self.five[1]) / math.sqrt(self.size)


def box_statistics(x: Floats, reach: float) -> Box:
    """Tukey's box. Whiskers stay within `reach` box lengths of it; 0 sets no limit."""
    x, size = np.sort(x), len(x)
    _, lower, median, upper, _ = five_numbers(x).tolist()
    fence = reach * (upper - lower) if reach else math.inf
    outside = (x < lower - fence) | (x > upper + fence)
    kept = x[~outside]
    return Box((float(kept[0]), lower, median, upper, float(kept[-1])), x[outside], size)


def sturges_cells(x: Floats) -> int:
    return math.ceil(math.log2(len(x)) + 1)


def scott_cells(x: Floats) -> int:
    return _cells_for(x, 3.5 * float(x.std(ddof=len(x) > 1)))


def freedman_diaconis_cells(x: Floats) -> int:
    """Where the quartiles agree to five digits, quantiles further out stand in for them."""
    ordered = np.sort(x)

    def quantile(p: float) -> float:
        rank = p * (len(x) - 1)
        low, high = (signif(float(ordered[i]), 5) for i in (math.floor(rank), math.ceil(rank)))
        return low + rank % 1 * (high - low)

    for tail in (0.5**k for k in range(2, 10)):
        if (width := quantile(1 - tail) - quantile(tail)) > 0:
            return _cells_for(x, width / (1 - 2 * tail))
    return scott_cells(x)


def _cells_for(x: Floats, spread: float) -> int:
    return max(math.ceil(np.ptp(x) / (spread * len(x) ** (-1 / 3))), 1) if spread > 0 else 1


def round_breaks(low: float, high: float, cells: int) -> Floats:
    """About `cells` equal steps of 1, 2 or 5 times a power of ten that cover the range."""
    wanted = (high - low) / cells or abs(low) or 1.0
    unit = base = 10.0 ** math.floor(math.log10(wanted))
    # R's documented biases towards the larger unit.
    for multiple, bias in ((2, 1.5), (5, 2.75), (10, 1.5)):
        if multiple * base - wanted < bias * (wanted - unit):
            unit = multiple * base
    first, last = math.floor(low / unit + 1e-10), math.ceil(high / unit - 1e-10)
    return np.arange(min(first, last - 1), last + 1) * unit


def bin_counts(x: Floats, breaks: Floats, right: bool) -> Ints:
    """How many values each cell holds. One within rounding of a break counts as on it."""
    fuzz = np.full(len(breaks), 1e-7 * np.median(np.diff(breaks)) * (1 if right else -1))
    fuzz[0 if right else -1] *= -1  # the outermost break is closed too
    return np.diff(np.sort(x).searchsorted(breaks + fuzz, "right" if right else "left"))


def plotting_positions(size: int) -> Floats:
    """R's `ppoints`."""
    offset = 3 / 8 if size <= 10 else 1 / 2
    return (np.arange(1, size + 1) - offset) / (size + 1 - 2 * offset)
