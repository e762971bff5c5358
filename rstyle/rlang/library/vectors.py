"""Functions that make, reorder or pick from a vector. What they give can't reach new rows."""

import functools
from collections.abc import Callable

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.rlang.conversion import text_of
from rstyle.rlang.digits import any_long, joined, ranks
from rstyle.rlang.levels import MAX_LEVELS, as_coded, as_factor
from rstyle.rlang.library.dates import times_like
from rstyle.rlang.library.factors import factor, interaction
from rstyle.rlang.library.operators import arithmetic
from rstyle.rlang.library.registry import RowWise, builtin, count, flag, numbers, scalar
from rstyle.rlang.values import (
    Coded,
    Logical,
    Numeric,
    Times,
    Value,
    all_integers,
    logical,
    number,
    string,
)

MAX_GENERATED = 20_000_000


def _within_limit(length: float) -> int:
    if not 0 <= length <= MAX_GENERATED:
        raise RStyleError(
            f"a vector made in a formula has a length from 0 to the limit of {MAX_GENERATED:,}, "
            f"not {length:,.0f}. Make it a column of the data."
        )
    return int(length)


@builtin("c", whole_column=True)
def combine(first: Value, *others: Value) -> Value:
    parts = [first, *others]
    _within_limit(sum(map(len, parts)))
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


@builtin(":", whole_column=True)
def _colon(start: Value, stop: Value) -> Value | RowWise:
    if isinstance(start, Coded) and isinstance(stop, Coded):
        return interaction(start, stop, sep=string(":"), lex_order=logical(True))
    return _steps(start, stop)


def _steps(start: Value, stop: Value) -> Value:
    if any_long(start, stop):
        raise RStyleError("its ends have too many digits to count between. Compare with >= and <=.")
    first, last = scalar(start, "from"), scalar(stop, "to")
    steps = np.arange(_within_limit(abs(last - first) + 1 + 1e-10))
    return Numeric(first + steps if last >= first else first - steps, first.is_integer())


@builtin("seq", whole_column=True)
def _sequence(
    from_: Value, to: Value | None = None, by: Value | None = None, length_out: Value | None = None
) -> Value:
    if to is None and by is None and length_out is None:
        return _along(from_) if len(from_) > 1 else _steps(number(1), from_)
    first = scalar(from_, "from")
    if length_out is not None and (to is None or by is None):
        length = count(length_out, "length.out", 0, 0, MAX_GENERATED)
        if to is not None:
            return Numeric(np.linspace(first, scalar(to, "to"), length))
        return Numeric(first + np.arange(length) * (1 if by is None else scalar(by, "by")))
    if to is None or length_out is not None:
        raise RStyleError("it takes from= and at most two of to=, by= and length.out=.")
    if by is None:
        return _steps(from_, to)
    last, step = scalar(to, "to"), np.float64(scalar(by, "by"))
    values = first + np.arange(_within_limit(np.floor((last - first) / step + 1e-10) + 1)) * step
    return Numeric(np.clip(values, min(first, last), max(first, last)), all_integers(from_, by))


@builtin("seq_len", whole_column=True)
def _counting(length_out: Value) -> Value:
    length = count(length_out, "length.out", 0, 0, MAX_GENERATED)
    return Numeric(np.arange(1.0, length + 1), integer=True)


@builtin("seq_along", whole_column=True)
def _along(x: Value) -> Value:
    return Numeric(np.arange(1.0, len(x) + 1), integer=True)


@builtin("rep", whole_column=True)
def _repeat(
    x: Value, times: Value | None = None, length_out: Value | None = None, each: Value | None = None
) -> Value:
    repeats = count(each, "each", 1, 0, MAX_GENERATED)
    _within_limit(len(x) * repeats)
    positions = np.repeat(np.arange(len(x)), repeats)
    if length_out is not None and len(positions):
        return x.take(np.resize(positions, count(length_out, "length.out", 0, 0, MAX_GENERATED)))
    if times is None:
        return x.take(positions)
    counts = numbers(times)
    if len(counts) not in (1, len(positions)) or not (counts >= 0).all():
        raise RStyleError("times= must be one count, or one for each value.")
    _within_limit(float(counts.sum()) * (max(len(positions), 1) if len(counts) == 1 else 1))
    whole = counts.astype(np.intp)
    return x.take(np.tile(positions, whole[0]) if len(whole) == 1 else np.repeat(positions, whole))


@builtin("gl", whole_column=True)
def _generated_levels(
    n: Value,
    k: Value,
    length: Value | None = None,
    labels: Value | None = None,
    ordered: Value | None = None,
) -> Value:
    levels = _counting(number(count(n, "n", 0, 1, MAX_LEVELS)))
    return factor(_repeat(levels, None, length, k), levels, labels, ordered=ordered).result()


def _running(function: Callable[[Floats], Floats], x: Value) -> Value:
    return Numeric(function(numbers(x)), all_integers(x))


_RUNNING = {"cumsum": np.add, "cumprod": np.multiply, "cummax": np.maximum, "cummin": np.minimum}
for _name, _operation in _RUNNING.items():
    builtin(_name, whole_column=True)(functools.partial(_running, _operation.accumulate))


@builtin("diff", whole_column=True)
def _differences(x: Value, lag: Value | None = None) -> Value:
    gap = count(lag, "lag", 1, 1, MAX_GENERATED)
    if isinstance(x, Times) or any_long(x):
        return arithmetic(np.subtract, x.take(slice(gap, None)), x.take(slice(-gap)))
    return _running(lambda values: values[gap:] - values[:-gap], x)


@builtin("rev", whole_column=True)
def _reversed(x: Value) -> Value:
    return x.take(slice(None, None, -1))


@builtin("head", whole_column=True)
def _head(x: Value, n: Value | None = None) -> Value:
    return x.take(slice(count(n, "n", 6, -MAX_GENERATED, MAX_GENERATED)))


@builtin("tail", whole_column=True)
def _tail(x: Value, n: Value | None = None) -> Value:
    return _reversed(_head(_reversed(x), n))


def _sort_keys(x: Value) -> Floats:
    if not isinstance(x, Coded):
        return ranks(x)[0] if any_long(x) else numbers(x)
    return np.where(x.missing(), np.nan, as_factor(x).values)


@builtin("sort", whole_column=True)
def _sorted(x: Value, decreasing: Value | None = None) -> Value:
    keys = _sort_keys(x) * (-1 if flag(decreasing, "decreasing", False) else 1)
    return x.take(np.argsort(keys)[: np.count_nonzero(~x.missing())])


@builtin("unique", whole_column=True)
def _unique(x: Value) -> Value:
    return x.take(~pd.Series(_sort_keys(x)).duplicated().to_numpy())


@builtin("rank", whole_column=True)
def _rank(x: Value) -> Value:
    """A missing value stays missing, where R would rank it last."""
    return Numeric(pd.Series(_sort_keys(x)).rank().to_numpy())


@builtin("which", whole_column=True)
def _which(x: Value) -> Value:
    if not isinstance(x, Logical):
        raise RStyleError(f"it needs a condition, but was given {x.kind}.")
    return _along(x).take(x.values == 1)
