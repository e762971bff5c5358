"""Summaries of a whole vector. Unlike pandas', they skip missing values only when asked to.

In a formula, new rows get the value that the training data had.
"""

import functools
import math
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from rstyle.core.arguments import number, public, whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.labelled import Matrix, Vector, vector
from rstyle.labelled.matching import on_shared_rows
from rstyle.numerics import descriptive
from rstyle.printing.numbers import format_numbers
from rstyle.rlang.arguments import Numbers, as_numbers, as_python, numbers
from rstyle.rlang.conversion import to_array, to_value
from rstyle.rlang.digits import any_long, ranks
from rstyle.rlang.library.correlation import variance_of_all_rows
from rstyle.rlang.library.exporting import like
from rstyle.rlang.library.reductions import FROM_EXTREMES, AllRows, Reduction, inexact
from rstyle.rlang.library.registry import Registry
from rstyle.rlang.library.vectors import combine
from rstyle.rlang.values import Numeric, Times, Value, all_integers

builtin = Registry()

# Hyndman and Fan's (1996) continuous types put the kth value at (k - a) / (n + 1 - a - b).
_PLOTTING_POSITIONS = {4: (0, 1), 5: (0.5, 0.5), 6: (0, 0), 8: (1 / 3, 1 / 3), 9: (3 / 8, 3 / 8)}
_ROUNDING = 4 * sys.float_info.epsilon
_NORMAL_MAD = 1.4826

F = TypeVar("F", bound=Callable[..., Any])


def _also_of_times(statistic: F) -> F:
    """For a statistic on the scale of its data: that of dates is a date."""

    @functools.wraps(statistic)
    def call(x: Any, *args: Any, **kwargs: Any) -> Any:
        kind = getattr(getattr(x, "dtype", None), "kind", None)
        if kind not in ("M", "m") and not isinstance(x, Times):
            return statistic(x, *args, **kwargs)
        times = x if isinstance(x, Times) else to_value(x)
        found = statistic(times.values, *args, **kwargs)
        result = times.holding(np.array(found, ndmin=1))
        if times is x:
            return result
        return like(found, to_array(result)) if np.ndim(found) else as_python(result)

    return cast(F, call)


def _paired_with_weights(statistic: F) -> F:
    @functools.wraps(statistic)
    def call(x: Any, w: Any = None, **kwargs: Any) -> Any:
        if isinstance(x, pd.Series) and isinstance(w, pd.Series):
            x, w = on_shared_rows({"x": x, "w": w})[1].values()
        return statistic(x, w, **kwargs)

    return cast(F, call)


def _sample(x: Any, na_rm: bool) -> Floats:
    if isinstance(x, pd.DataFrame) and not isinstance(x, Matrix) and x.shape[1] != 1:
        raise RStyleError(
            "x must be one vector, not a frame: pick a column, or summarise each with x.apply(...)."
        )
    values = as_numbers(x, "x").ravel(order="K")
    return values[~np.isnan(values)] if na_rm else values


def _is_unknown(values: Floats) -> bool:
    return not len(values) or bool(np.isnan(values).any())


def _mean_of_all_rows(rows: AllRows, found: Value, x: Value, trim: float = 0, **_: Any) -> Value:
    if trim > 0:
        raise inexact("a trimmed mean")
    if not np.isfinite(found.values).all():  # the extremes include any infinity
        return found
    return found.holding(rows.moments(x, pooled=True)[1])


@builtin.whole_column("mean", any_unit=True, reduction=Reduction("extremes", _mean_of_all_rows))
@public
@_also_of_times
def mean(x: Numbers, trim: float = 0, na_rm: bool = False) -> float:
    """The mean, after cutting the share `trim` of the values from each end.

    >>> mean([1, 2, None]), mean([1, 2, None], na_rm=True), mean([1, 2, 3, 100], trim=0.25)
    (nan, 1.5, 2.5)
    """
    values = _sample(x, na_rm)
    if number("trim", trim) > 0 and not _is_unknown(values):
        return descriptive.trimmed_mean(values, trim)
    if len(values) and getattr(x, "dtype", None) == np.bool_:
        return float(values.mean())  # a count is exact, so a second pass could only spoil it
    return descriptive.mean(values)


@builtin.whole_column("median", any_unit=True)
@public
@_also_of_times
def median(x: Numbers, na_rm: bool = False) -> float:
    """The middle value, or the mean of the middle two.

    >>> median([1, 2, 4, 100])
    3.0
    """
    return mean(x, 0.5, na_rm)


def _sd_of_all_rows(rows: AllRows, found: Value, x: Value, **_: Any) -> Value:
    return found.holding(np.sqrt(variance_of_all_rows(rows, found, x).values))


@builtin.whole_column("sd", reduction=Reduction("extremes", _sd_of_all_rows))
@public
def sd(x: Numbers, na_rm: bool = False) -> float:
    """The standard deviation. It divides by n - 1, where `np.std` divides by n.

    >>> sd([1, 2, 3])
    1.0
    """
    return math.sqrt(descriptive.variance(_sample(x, na_rm)))


@builtin.whole_column("fivenum", any_unit=True)
@public
@_also_of_times
def fivenum(x: Numbers, na_rm: bool = True) -> Floats:
    """Tukey's five numbers: the minimum, lower hinge, median, upper hinge and maximum.

    >>> fivenum([1, 2, 3, 4, 5, 6])
    array([1. , 2. , 3.5, 5. , 6. ])
    """
    values = _sample(x, na_rm)
    return np.full(5, np.nan) if _is_unknown(values) else descriptive.five_numbers(values)


@builtin.whole_column("quantile", any_unit=True)
@public
@_also_of_times
def quantile(
    x: Numbers,
    probs: Numbers = descriptive.QUARTILES,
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
        found[known] = descriptive.at_ranks(values, _places(len(values), shares[known], definition))
    return vector(found, _percentages(shares)) if names else found


def _places(n: int, shares: Floats, definition: int) -> Floats:
    """Where each quantile lies among the sorted values, counted from 1."""
    if definition in _PLOTTING_POSITIONS:
        a, b = _PLOTTING_POSITIONS[definition]
        place = a + shares * (n + 1 - a - b)
        return np.where(np.abs(place - place.round()) <= _ROUNDING, place.round(), place)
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


@builtin.whole_column("IQR")
@public
def IQR(x: Numbers, na_rm: bool = False, type: int = 7) -> float:
    """The interquartile range, by `quantile`'s definition `type`.

    >>> IQR([1, 2, 4, 8, 16])
    6.0
    """
    return float(np.ptp(quantile(_sample(x, na_rm), [0.25, 0.75], names=False, type=type)))


@builtin.whole_column("mad")
@public
def mad(
    x: Numbers,
    center: Numbers = None,
    constant: float = _NORMAL_MAD,
    na_rm: bool = False,
    low: bool = False,
    high: bool = False,
) -> float:
    """The median absolute deviation from `center` (the median), scaled to estimate a normal's sd.

    Of an even number of distances, `low` or `high` takes one of the middle two for their mean.

    >>> mad([1, 2, 4, 8, 16], constant=1)
    3.0
    """
    if low and high:
        raise RStyleError("low= and high= can't both be true.")
    values = _sample(x, na_rm)
    middle = median(values) if center is None else _sample(center, False)
    if np.size(middle) not in (1, len(values)):
        raise RStyleError("center= must be one number, or one for each value.")
    with np.errstate(invalid="ignore"):
        distances = np.abs(values - middle)
    if (low or high) and not _is_unknown(distances):
        distances = np.sort(distances)[[(len(values) - low) // 2]]
    return number("constant", constant) * median(distances)


@builtin.whole_column("weighted.mean", any_unit=True)
@public
@_paired_with_weights
@_also_of_times
def weighted_mean(x: Numbers, w: Numbers = None, *, na_rm: bool = False) -> float:
    """The mean under the weights `w`. A value of weight 0 is left out, even a missing one.

    >>> weighted_mean([1, 2, 10], [3, 1, 0])
    1.25
    """
    if w is None:
        return mean(x, na_rm=na_rm)
    values, weights = as_numbers(x, "x").ravel("F"), as_numbers(w, "w").ravel("F")
    if len(values) != len(weights):
        raise RStyleError(f"x and w differ in length: {len(values)} and {len(weights)}.")
    with np.errstate(all="ignore"):
        if math.isnan(total := np.einsum("i,i", values, weights)):
            kept = ~((np.isnan(values) & na_rm) | (weights == 0))
            total, weights = values[kept] @ weights[kept], weights[kept]
        return float(total / weights.sum())


def _of_all(
    statistic: Callable[[Floats], Any], x: Value, *others: Value, na_rm: bool = False
) -> Value:
    """A statistic of several vectors together, which keeps their type."""
    joined = combine(x, *others) if others else x
    if any_long(joined) and statistic in _ENDS.values() and not joined.missing().all():
        (order,) = ranks(joined)  # the ends are picked, so that they keep all their digits
        ends = np.atleast_1d(statistic(order[~joined.missing()]))
        return joined.take(np.array([np.argmax(order == end) for end in ends]))
    found = np.array(statistic(_sample(numbers(joined, matrix=True), na_rm)), ndmin=1)
    if isinstance(joined, Times):
        return joined.holding(found)
    return Numeric(found, all_integers(x, *others))


def _added_up(function: Callable[..., Value]) -> Reduction:
    """For a sum or a count, which is the sum of those of the partitions."""

    def total(rows: AllRows, found: Value, x: Value, *others: Value, **named: Any) -> Value:
        if others:
            raise inexact("sum() of several arguments", "Add their sums.")
        return found.holding(rows.reduce(x, lambda part: function(part, **named).values, np.add))

    return Reduction("extremes", total)


def _size(measure: Callable[[Any], int], x: Value) -> Value:
    return to_value(measure(x.values))


_ENDS: dict[str, Callable[[Floats], Any]] = {
    "min": lambda x: x.min(initial=math.inf),
    "max": lambda x: x.max(initial=-math.inf),
    "range": lambda x: [x.min(initial=math.inf), x.max(initial=-math.inf)],
}
_TOTALS: dict[str, Callable[..., Value]] = {
    "sum": functools.partial(_of_all, np.sum),
    "length": functools.partial(_size, np.size),
    **dict.fromkeys(["nrow", "NROW"], functools.partial(_size, len)),
}
for _name, _end in _ENDS.items():
    _function = functools.partial(_of_all, _end)
    builtin.whole_column(_name, reduction=FROM_EXTREMES, any_unit=True)(_function)
for _name, _total in _TOTALS.items():
    builtin.whole_column(_name, reduction=_added_up(_total), any_unit=True)(_total)
builtin.whole_column("prod")(functools.partial(_of_all, np.prod))
