"""R's square brackets."""

import functools
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from rstyle.core.arrays import Ints
from rstyle.core.errors import RStyleError, listing
from rstyle.rlang.arguments import numbers, strings
from rstyle.rlang.library.registry import RowWise
from rstyle.rlang.values import Coded, Columns, Logical, Numeric, Text, Value

V = TypeVar("V", bound=Value)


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


def rows_of(target: V, index: Value | None) -> V:
    """Where a condition is missing, so is the value."""
    if isinstance(index, Coded):
        raise RStyleError("it can't look values up by name. Make a column with d[...].map(table).")
    if isinstance(index, Logical) and len(index) == len(target):
        return target.pick(np.where(index.missing(), -1, np.arange(len(index)))[index.values != 0])
    return target.take(positions_of(index, len(target)))


def _pick_columns(chosen: Ints, matrix: Columns) -> Value:
    if not len(chosen):
        raise RStyleError("its subscript picks no column.")
    if len(chosen) == 1:
        return Numeric(matrix.values[:, chosen[0]])
    return Columns(matrix.values[:, chosen], tuple(matrix.names[j] for j in chosen))


def subscript(target: Value, indices: Sequence[Value | None]) -> Value | RowWise:
    if len(indices) != (2 if isinstance(target, Columns) else 1):
        raise RStyleError("a vector takes one subscript, and a matrix two, as in m[, 1].")
    if not isinstance(target, Columns):
        return rows_of(target, indices[0])
    columns = positions_of(indices[1], len(target.names), target.names)
    pick = functools.partial(_pick_columns, columns)
    if indices[0] is None:
        return RowWise(pick, [target])
    return pick(rows_of(target, indices[0]))
