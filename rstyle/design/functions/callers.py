"""The caller's own functions, which see pandas objects and may do anything with them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.errors import RStyleError
from rstyle.design.conversion import to_array, to_value
from rstyle.design.functions.registry import RowWise
from rstyle.design.levels import as_coded
from rstyle.design.values import Coded, Columns, Numeric, Opaque, Value

_SPREAD_ROWS = 4


def _as_column(value: Value) -> Any:
    if isinstance(value, Columns):
        return pd.DataFrame(value.values, columns=value.names, copy=True)
    return pd.Series(to_array(value))


def _as_parameter(value: Value | None) -> Any:
    if value is None:
        return None
    if len(value) != 1 or isinstance(value, Columns):
        return to_array(value)
    item = pd.Series(to_array(value)).tolist()[0]
    # R has one kind of number where Python has two, and `2` should arrive as it was typed.
    return int(item) if isinstance(item, float) and item.is_integer() else item


class _CallerFunction:
    """A call with its parameters fixed. It keeps a few training rows, to check itself on."""

    def __init__(
        self,
        name: str,
        function: Callable[..., Any],
        arguments: Sequence[tuple[str | None, Value | None]],
        per_row: Sequence[bool],
    ) -> None:
        self.name, self.function = name, function
        self.slots = [
            (keyword, is_column, None if is_column else _as_parameter(value))
            for (keyword, value), is_column in zip(arguments, per_row, strict=True)
        ]
        self.sample: list[Value] = []

    def compute(self, *columns: Value) -> Value:
        remaining = iter(columns)
        given = [(k, _as_column(next(remaining)) if row else fixed) for k, row, fixed in self.slots]
        positional = [value for keyword, value in given if keyword is None]
        try:
            return to_value(self.function(*positional, **{k: v for k, v in given if k is not None}))
        except Exception as error:
            raise RStyleError(f"{self.name}() raised {type(error).__name__}: {error}") from error

    def remember(self, columns: Sequence[Value], result: Value) -> None:
        rows = np.linspace(0, len(result) - 1, min(_SPREAD_ROWS, len(result))).astype(int).tolist()
        for column in columns:  # clipping and filling in show only at the extremes and the gaps
            if isinstance(column, Numeric) and not column.missing().all():
                rows += [np.nanargmin(column.values), np.nanargmax(column.values)]
            rows += column.missing().nonzero()[0][:1].tolist()
        self.sample = [value.take(np.unique(rows).astype(int)) for value in (*columns, result)]

    def __call__(self, *columns: Value) -> Value:
        *inputs, expected = self.sample
        for rows in (slice(None), *(slice(i, i + 1) for i in range(len(expected)))):
            if not _same(
                self.compute(*(value.take(rows) for value in inputs)), expected.take(rows)
            ):
                raise RStyleError(
                    f"{self.name}() gives a training row another value when it sees fewer rows, "
                    "so it looks across rows, or has changed, and can't be applied to new ones. "
                    "Use scale(), mean() and the like in the formula, or compute a column."
                )
        return self.compute(*columns)


def _same(found: Value, expected: Value) -> bool:
    if found.values.shape != expected.values.shape or isinstance(found, Opaque):
        return isinstance(expected, Opaque)
    if isinstance(found, Coded) or isinstance(expected, Coded):
        first, second = (
            coded.lookup(coded.levels, "") for coded in map(as_coded, (found, expected))
        )
        return bool((first == second).all())
    return np.allclose(found.values, expected.values, rtol=1e-9, atol=0, equal_nan=True)


def call(
    name: str,
    function: Callable[..., Any],
    arguments: Sequence[tuple[str | None, Value | None]],
    per_row: Sequence[bool],
) -> Value | RowWise:
    """Call a function on whole columns. A result of another length is a summary."""
    columns = [v for (_, v), row in zip(arguments, per_row, strict=True) if row and v is not None]
    transform = _CallerFunction(name, function, arguments, per_row)
    result = transform.compute(*columns)
    if not columns or len(result) != len(columns[0]):
        return result
    transform.remember(columns, result)
    return RowWise(transform, columns, result)
