"""Functions of a whole column. New rows get the training data's value."""

import functools
import math
from collections.abc import Callable

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.numerics import descriptive
from rstyle.rlang.digits import any_long, ranks
from rstyle.rlang.library.factors import Cells, group_means
from rstyle.rlang.library.registry import RowWise, builtin, flag, numbers, scalar
from rstyle.rlang.library.vectors import combine
from rstyle.rlang.values import Numeric, Times, Value, all_integers, number

Statistic = Callable[[Floats], float | list[float]]

_NORMAL_MAD = 1.4826


def _median(x: Floats) -> float:
    return descriptive.quantiles(x, [0.5])[0]


def _summarise(statistic: Statistic, x: Value, na_rm: Value | None, located: bool) -> Value:
    """`located` statistics lie on the scale of the data, so that of dates is a date."""
    values = numbers(x, matrix=True).ravel()
    missing = np.isnan(values)
    if missing.any() and not flag(na_rm, "na.rm", False):
        raise RStyleError(
            "a summary of a column with missing values is missing, and every row would be "
            "dropped. Add na.rm = TRUE to it."
        )
    result = np.array(statistic(values[~missing]), dtype=float, ndmin=1)
    return x.holding(result) if located and isinstance(x, Times) else Numeric(result)


def _of_one(statistic: Statistic, located: bool, x: Value, na_rm: Value | None = None) -> Value:
    return _summarise(statistic, x, na_rm, located)


def _of_all(statistic: Statistic, x: Value, *others: Value, na_rm: Value | None = None) -> Value:
    joined = combine(x, *others) if others else x
    result = _summarise(statistic, joined, na_rm, located=True)
    if any_long(joined) and statistic in _ENDS.values() and not joined.missing().all():
        (order,) = ranks(joined)  # the ends are picked, so that they keep all their digits
        ends = np.atleast_1d(statistic(order[~joined.missing()]))
        return joined.take(np.array([np.argmax(order == end) for end in ends]))
    return Numeric(result.values, integer=True) if all_integers(x, *others) else result


_SPREADS: dict[str, Statistic] = {
    "var": descriptive.variance,
    "sd": lambda x: math.sqrt(descriptive.variance(x)),
    "IQR": lambda x: float(np.diff(descriptive.quantiles(x, [0.25, 0.75]))[0]),
}
_TOTALS: dict[str, Statistic] = {
    "sum": lambda x: float(x.sum()),
    "prod": lambda x: float(x.prod()),
}
_ENDS: dict[str, Statistic] = {
    "min": lambda x: float(x.min(initial=math.inf)),
    "max": lambda x: float(x.max(initial=-math.inf)),
    "range": lambda x: [float(x.min(initial=math.inf)), float(x.max(initial=-math.inf))],
}
builtin("median", whole_column=True)(functools.partial(_of_one, _median, True))
for _name, _statistic in _SPREADS.items():
    builtin(_name, whole_column=True)(functools.partial(_of_one, _statistic, False))
for _name, _statistic in (_TOTALS | _ENDS).items():
    builtin(_name, whole_column=True)(functools.partial(_of_all, _statistic))


@builtin("mean", whole_column=True)
def _mean(x: Value, trim: Value | None = None, na_rm: Value | None = None) -> Value:
    share = 0.0 if trim is None else max(scalar(trim, "trim"), 0.0)
    return _summarise(lambda values: descriptive.trimmed_mean(values, share), x, na_rm, True)


@builtin("mad", whole_column=True)
def _mad(x: Value, *, na_rm: Value | None = None) -> Value:
    return _summarise(lambda v: _NORMAL_MAD * _median(np.abs(v - _median(v))), x, na_rm, False)


@builtin("quantile", whole_column=True)
def _quantile(
    x: Value, probs: Value | None = None, na_rm: Value | None = None, names: Value | None = None
) -> Value:
    flag(names, "names", True)  # a vector in a formula has no names either way
    wanted = descriptive.QUARTILES if probs is None else numbers(probs).tolist()
    if not all(0 <= prob <= 1 for prob in wanted):
        raise RStyleError("probs= must lie from 0 to 1.")
    return _summarise(lambda values: descriptive.quantiles(values, wanted), x, na_rm, True)


@builtin("weighted.mean", whole_column=True)
def _weighted_mean(x: Value, w: Value, *, na_rm: Value | None = None) -> Value:
    if len(x) != len(w):
        raise RStyleError("x and w differ in length.")
    weights = numbers(w)[~x.missing()]
    return _summarise(lambda values: float(values @ weights / weights.sum()), x, na_rm, True)


def _mean_of_group(means: Value, cells: Cells, *groups: Value) -> Value:
    return means.pick(cells.find(*groups))


@builtin("ave")
def _group_mean(x: Value, group: Value, *others: Value) -> RowWise:
    """New rows get the training mean of their group."""
    groups = [group, *others]
    cells, codes = Cells.of(groups, drop=True)
    means = Numeric(group_means(x, codes, len(cells.keys)))
    return RowWise(functools.partial(_mean_of_group, means, cells), groups, means.pick(codes))


@builtin("length", whole_column=True)
def _length(x: Value) -> Value:
    return number(x.values.size, integer=True)


@builtin("nrow", "NROW", whole_column=True)
def _row_count(x: Value) -> Value:
    return number(len(x), integer=True)
