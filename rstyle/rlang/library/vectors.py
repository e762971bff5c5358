"""Functions that make, reorder or pick from a vector. What they give can't reach new rows."""

import functools
from collections.abc import Callable

import numpy as np
import pandas as pd

from rstyle.core.arguments import whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.rlang.arguments import LARGEST_INTEGER, count, numbers, scalar, within_limit
from rstyle.rlang.conversion import text_of
from rstyle.rlang.digits import any_long, joined, ranks
from rstyle.rlang.levels import MAX_LEVELS, as_coded, as_factor
from rstyle.rlang.library.crossing import interaction
from rstyle.rlang.library.dates import times_like
from rstyle.rlang.library.exporting import column_like, exported
from rstyle.rlang.library.factors import factor
from rstyle.rlang.library.operators import arithmetic
from rstyle.rlang.library.registry import Registry, RowWise
from rstyle.rlang.library.sequences import up_to
from rstyle.rlang.values import Coded, Logical, Numeric, Times, Value, all_integers, number

builtin = Registry()


@builtin.whole_column("c", any_unit=True)
def combine(first: Value, *others: Value) -> Value:
    parts = [first, *others]
    within_limit(sum(map(len, parts)))
    return concatenate(parts)


def concatenate(parts: list[Value]) -> Value:
    for like in parts:
        if isinstance(like, Times) and (like is parts[0] or like.span):  # as in c(NA, diff(t))
            return like.holding(np.concatenate([times_like(like, part) for part in parts]))
    if any(isinstance(part, Coded) for part in parts):
        labels: list[str] = []
        codes = []
        for part in map(as_coded, parts):
            codes.append(np.where(part.missing(), -1, part.values + len(labels)))
            labels += part.levels
        return text_of(np.concatenate(codes), labels)
    values = np.concatenate([numbers(part, matrix=True).ravel("F") for part in parts])
    if all(isinstance(part, Logical) for part in parts):
        return Logical(values)
    return joined(parts, Numeric(values, all_integers(*parts)))


@builtin.whole_column(":")
def _colon(start: Value, stop: Value) -> Value | RowWise:
    if isinstance(start, Coded) and isinstance(stop, Coded):
        return interaction(start, stop, sep=":", lex_order=True)
    if any_long(start, stop):
        raise RStyleError("its ends have too many digits to count between. Compare with >= and <=.")
    first, last = scalar(start, "from"), scalar(stop, "to")
    within_limit(abs(last - first))  # which also refuses an infinite end
    return Numeric(up_to(first, last, None).astype(float, copy=False), first.is_integer())


@builtin.whole_column("seq_len")
def _counting(length_out: Value) -> Value:
    length = within_limit(count(length_out, "length.out", 0, 0, LARGEST_INTEGER))
    return Numeric(np.arange(1.0, length + 1), integer=True)


@builtin.whole_column("seq_along", any_unit=True)
def _along(x: Value) -> Value:
    return Numeric(np.arange(1.0, len(x) + 1), integer=True)


@exported(None)
@builtin.whole_column("rep", any_unit=True)
def rep(
    x: Value, times: Value | None = None, length_out: int | None = None, each: int | None = None
) -> Value:
    """The values repeated: `each` in turn, then all `times` over or up to `length_out`.

    `times` may also hold a count for each value. The result has no labels.

    >>> rep([1, 2, 3], length_out=7)
    array([1, 2, 3, 1, 2, 3, 1])
    >>> list(rep(["a", "b"], [2, 1]))
    ['a', 'a', 'b']
    """
    repeats = 1 if each is None else whole_number("each", each, 0)
    within_limit(max(len(x), 1) * repeats)
    positions = np.repeat(np.arange(len(x)), repeats)
    if length_out is not None and len(positions):
        return x.take(np.resize(positions, within_limit(whole_number("length_out", length_out, 0))))
    if times is None:
        return x.take(positions)
    counts = numbers(times)
    if len(counts) not in (1, len(positions)) or not (counts >= 0).all():
        raise RStyleError("times= must be one count, or one for each value.")
    within_limit(float(counts.sum()) * (max(len(positions), 1) if len(counts) == 1 else 1))
    whole = counts.astype(np.intp)
    return x.take(np.tile(positions, whole[0]) if len(whole) == 1 else np.repeat(positions, whole))


@builtin.whole_column("gl")
def _generated_levels(
    n: Value, k: int, length: int | None = None, labels: Value | None = None, ordered: bool = False
) -> Value:
    levels = _counting(number(count(n, "n", 0, 1, MAX_LEVELS)))
    return factor(rep(levels, None, length, k), levels, labels, ordered=ordered).result()


def _running(function: Callable[[Floats], Floats], x: Value) -> Value:
    return Numeric(function(numbers(x)), all_integers(x))


_RUNNING = {"cumsum": np.add, "cumprod": np.multiply, "cummax": np.maximum, "cummin": np.minimum}
for _name, _operation in _RUNNING.items():
    builtin.whole_column(_name)(functools.partial(_running, _operation.accumulate))


@exported(column_like)
@builtin.whole_column("diff", any_unit=True)
def diff(x: Value, lag: int = 1, differences: int = 1) -> Value:
    """Each value less the one `lag` rows before it, taken `differences` times over.

    A difference has the label of its later row, so `d["change"] = diff(d.x)` lines up.

    >>> diff([1, 4, 9, 16])
    [1] 3 5 7
    >>> diff([1, 4, 9, 16], differences=2)
    [1] 2 2
    """
    gap, order = whole_number("lag", lag, 1), whole_number("differences", differences, 1, 1000)
    for _ in range(order):
        x = arithmetic(np.subtract, x.take(slice(gap, None)), x.take(slice(-gap)))
    return x


@builtin.whole_column("rev", any_unit=True)
def _reversed(x: Value) -> Value:
    return x.take(slice(None, None, -1))


@builtin.whole_column("head", any_unit=True)
def _head(x: Value, n: Value | None = None) -> Value:
    return x.take(slice(count(n, "n", 6, -LARGEST_INTEGER, LARGEST_INTEGER)))


@builtin.whole_column("tail", any_unit=True)
def _tail(x: Value, n: Value | None = None) -> Value:
    return _reversed(_head(_reversed(x), n))


def _sort_keys(x: Value) -> Floats:
    if not isinstance(x, Coded):
        return ranks(x)[0] if any_long(x) else numbers(x)
    return np.where(x.missing(), np.nan, as_factor(x).values)


@builtin.whole_column("sort", any_unit=True)
def _sorted(x: Value, decreasing: bool = False) -> Value:
    keys = _sort_keys(x) * (-1 if decreasing else 1)
    return x.take(np.argsort(keys)[: np.count_nonzero(~x.missing())])


@builtin.whole_column("unique", any_unit=True)
def _unique(x: Value) -> Value:
    return x.take(~pd.Series(_sort_keys(x)).duplicated().to_numpy())


@builtin.whole_column("rank", any_unit=True)
def _rank(x: Value) -> Value:
    """A missing value stays missing, where R would rank it last."""
    return Numeric(pd.Series(_sort_keys(x)).rank().to_numpy())


@builtin.whole_column("which")
def _which(x: Value) -> Value:
    if not isinstance(x, Logical):
        raise RStyleError(f"it needs a condition, but was given {x.kind}.")
    return _along(x).take(x.values == 1)
