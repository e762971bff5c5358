"""Functions that make, reorder or pick from a vector. What they give can't reach new rows."""

import functools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from rstyle.core.arrays import Ints
from rstyle.core.errors import RStyleError, listing
from rstyle.design.conversion import text_of
from rstyle.design.functions.operators import times_like
from rstyle.design.functions.registry import RowWise, builtin, count, numbers, scalar, strings
from rstyle.design.levels import as_coded
from rstyle.design.values import Coded, Columns, Logical, Numeric, Text, Times, Value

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
    if isinstance(first, Times):
        return replace(first, values=np.concatenate([times_like(first, part) for part in parts]))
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
    return Numeric(values, all(getattr(part, "integer", True) for part in parts))


@builtin(":", whole_column=True)
def _colon(start: Value, stop: Value) -> Value:
    first, last = scalar(start, "from"), scalar(stop, "to")
    steps = np.arange(_within_limit(abs(last - first) + 1 + 1e-10))
    return Numeric(first + steps if last >= first else first - steps, first.is_integer())


@builtin("seq", whole_column=True)
def _sequence(
    from_: Value, to: Value | None = None, by: Value | None = None, length_out: Value | None = None
) -> Value:
    if to is None and by is None and length_out is None:
        return _along(from_) if len(from_) > 1 else _colon(Numeric(np.ones(1)), from_)
    first = scalar(from_, "from")
    if length_out is not None and (to is None or by is None):
        length = count(length_out, "length.out", 0, 0, MAX_GENERATED)
        if to is not None:
            return Numeric(np.linspace(first, scalar(to, "to"), length))
        return Numeric(first + np.arange(length) * (1 if by is None else scalar(by, "by")))
    if to is None or length_out is not None:
        raise RStyleError("it takes from= and at most two of to=, by= and length.out=.")
    if by is None:
        return _colon(from_, to)
    last, step = scalar(to, "to"), np.float64(scalar(by, "by"))
    values = first + np.arange(_within_limit(np.floor((last - first) / step + 1e-10) + 1)) * step
    return Numeric(np.clip(values, min(first, last), max(first, last)))


@builtin("seq_along", whole_column=True)
def _along(x: Value) -> Value:
    return Numeric(np.arange(1.0, len(x) + 1), integer=True)


@builtin("rep", whole_column=True)
def _repeat(x: Value, times: Value | None = None, *, each: Value | None = None) -> Value:
    repeats = count(each, "each", 1, 0, MAX_GENERATED)
    _within_limit(len(x) * repeats)
    positions = np.repeat(np.arange(len(x)), repeats)
    if times is None:
        return x.take(positions)
    counts = numbers(times)
    if len(counts) not in (1, len(positions)) or not (counts >= 0).all():
        raise RStyleError("times= must be one count, or one for each value.")
    _within_limit(counts.sum() * (max(len(positions), 1) if len(counts) == 1 else 1))
    whole = counts.astype(np.intp)
    return x.take(np.tile(positions, whole[0]) if len(whole) == 1 else np.repeat(positions, whole))


@builtin("cumsum", whole_column=True)
def _cumulative_sum(x: Value) -> Value:
    return Numeric(np.cumsum(numbers(x)))


@builtin("diff", whole_column=True)
def _differences(x: Value) -> Value:
    return Numeric(np.diff(numbers(x)))


@builtin("rev", whole_column=True)
def _reversed(x: Value) -> Value:
    return x.take(slice(None, None, -1))


@builtin("rank", whole_column=True)
def _rank(x: Value) -> Value:
    return Numeric(pd.Series(numbers(x)).rank().to_numpy())


def positions_of(index: Value | None, size: int, names: Sequence[str] = ()) -> Ints:
    """What an R subscript picks, counted from 0: by position, by exclusion, by mask or by name."""
    if index is None:
        return np.arange(size)
    if isinstance(index, Text):
        if unknown := [name for name in strings(index) if name not in names]:
            raise RStyleError(f"there is no column {listing(unknown)}.")
        return np.array([names.index(name) for name in strings(index)], dtype=np.intp)
    values = numbers(index)
    if isinstance(index, Logical):
        if len(index) != size or index.missing().any():
            raise RStyleError(f"a logical subscript needs {size} values, none of them missing.")
        return values.nonzero()[0]
    if ((values >= 1) & (values < size + 1)).all():
        return values.astype(np.intp) - 1
    if ((values <= -1) & (values > -size - 1)).all():
        return np.setdiff1d(np.arange(size), -values.astype(np.intp) - 1)
    raise RStyleError(
        f"R's positions run from 1 to {size}, or are all negative to leave those out."
    )


def _pick_columns(chosen: Ints, matrix: Columns) -> Value:
    if len(chosen) == 1:
        return Numeric(matrix.values[:, chosen[0]])
    return Columns(matrix.values[:, chosen], tuple(matrix.names[j] for j in chosen))


def subscript(target: Value, indices: Sequence[Value | None]) -> Value | RowWise:
    if len(indices) != (2 if isinstance(target, Columns) else 1):
        raise RStyleError("a vector takes one subscript, and a matrix two, as in m[, 1].")
    if not isinstance(target, Columns):
        return target.take(positions_of(indices[0], len(target)))
    pick = functools.partial(
        _pick_columns, positions_of(indices[1], len(target.names), target.names)
    )
    if indices[0] is None:
        return RowWise(pick, [target])
    return pick(target.take(positions_of(indices[0], len(target))))
