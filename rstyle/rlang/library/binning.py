"""`cut` and `findInterval`: numbers to intervals."""

import functools
import itertools

import numpy as np

from rstyle.core.arguments import whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.rlang.arguments import flag, numbers, scalar
from rstyle.rlang.levels import MAX_LEVELS
from rstyle.rlang.library.exporting import exported
from rstyle.rlang.library.factors import level_names
from rstyle.rlang.library.reductions import FROM_EXTREMES, LEARNS_NOTHING
from rstyle.rlang.library.registry import Registry, RowWise
from rstyle.rlang.values import Factor, Logical, Numeric, Times, Value

builtin = Registry()


def _bin(breaks: Floats, right: bool, closed: bool, bins: Factor | None, x: Value) -> Value:
    values = numbers(x)
    codes = breaks.searchsorted(values, "left" if right else "right") - 1
    if closed:
        codes[values == breaks[0 if right else -1]] = 0 if right else len(breaks) - 2
    codes[(codes >= len(breaks) - 1) | np.isnan(values)] = -1
    if bins is None:
        return Numeric(np.where(codes < 0, np.nan, codes + 1.0), integer=True)
    return bins.pick(codes)


@exported()
@builtin("cut", reduction=FROM_EXTREMES)
def cut(
    x: Value,
    breaks: Value,
    labels: Value | None = None,
    include_lowest: bool = False,
    right: bool = True,
    dig_lab: int = 3,
    ordered_result: bool = False,
) -> RowWise:
    """Numbers as a factor of intervals. `breaks` is their edges, or how many there are.

    >>> list(cut([1, 5, 9], [0, 5, 10]))
    ['(0,5]', '(0,5]', '(5,10]']
    """
    if isinstance(x, Times) and not x.span:
        raise RStyleError("it cuts numbers. Wrap the dates in as.numeric().")
    edges = _even_breaks(numbers(x), breaks) if len(breaks) == 1 else np.sort(numbers(breaks))
    if len(edges) - 1 > MAX_LEVELS:
        raise RStyleError(f"its {len(edges) - 1:,} intervals are past the limit of {MAX_LEVELS:,}.")
    if len(edges) < 2 or not (edges[1:] > edges[:-1]).all():
        raise RStyleError("its breaks must be distinct and not missing.")
    bins = None
    if not isinstance(labels, Logical) or flag(labels, "labels"):
        digits = whole_number("dig_lab", dig_lab, 1, 22)
        intervals = _interval_labels(edges, right, include_lowest, digits)
        if labels is not None and len(labels) != len(intervals):
            raise RStyleError(f"labels= has {len(labels)} values for {len(intervals)} intervals.")
        named = level_names(intervals, labels)
        bins = Factor(named.values, named.levels, bool(ordered_result))
    return RowWise(functools.partial(_bin, edges, right, include_lowest, bins), [x])


def _even_breaks(x: Floats, intervals: Value) -> Floats:
    """Equal intervals, with the outer edges moved out by 0.1% so that they hold the extremes."""
    if not 2 <= scalar(intervals, "breaks") <= MAX_LEVELS:
        raise RStyleError(
            f"breaks= is the edges, or a number of intervals from 2 to {MAX_LEVELS:,}."
        )
    size = int(scalar(intervals, "breaks")) + 1
    low, high = np.fmin.reduce(x, initial=np.inf), np.fmax.reduce(x, initial=-np.inf)
    margin = (high - low or abs(low) or 1) / 1000
    if low == high:
        return np.linspace(low - margin, high + margin, size)
    edges = np.linspace(low, high, size)
    edges[[0, -1]] = low - margin, high + margin
    return edges


def _interval_labels(edges: Floats, right: bool, closed: bool, digits: int) -> tuple[str, ...]:
    for precision in range(digits, max(digits, 12) + 1):
        texts = [f"{edge + 0:.{precision}g}".replace("inf", "Inf") for edge in edges.tolist()]
        if len(set(texts)) == len(texts):
            break
    else:
        return tuple(f"Range_{i}" for i in range(1, len(edges)))
    if texts[0] == "-Inf" and texts[-1] == "Inf":
        texts[-1] = " Inf"  # R pads the two to one width
    labels = [f"({a},{b}]" if right else f"[{a},{b})" for a, b in itertools.pairwise(texts)]
    if closed and right:
        labels[0] = "[" + labels[0][1:]
    elif closed:
        labels[-1] = labels[-1][:-1] + "]"
    return tuple(labels)


def _edges_passed(edges: Floats, x: Value) -> Value:
    passed = edges.searchsorted(numbers(x), "right")
    return Numeric(np.where(x.missing(), np.nan, passed), integer=True)


@builtin("findInterval", reduction=LEARNS_NOTHING)
def _find_interval(x: Value, vec: Value) -> RowWise:
    edges = numbers(vec)
    if vec.missing().any() or (edges[1:] < edges[:-1]).any():
        raise RStyleError("its edges must be in increasing order, and not missing.")
    return RowWise(functools.partial(_edges_passed, edges), [x])
