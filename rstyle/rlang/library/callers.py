"""The caller's own functions, which see pandas objects and may do anything with them."""

from collections.abc import Callable, Sequence
from typing import Any, TypeGuard

import numpy as np
import pandas as pd

from rstyle.core.errors import RStyleError
from rstyle.labelled.matching import unshuffled
from rstyle.rlang.arguments import as_python
from rstyle.rlang.conversion import to_array, to_value
from rstyle.rlang.levels import as_coded
from rstyle.rlang.library.registry import Named, RowWise
from rstyle.rlang.values import Coded, Columns, Numeric, Opaque, Value

_SPREAD_ROWS = 4
_OTHER_NUMPY = {"clip", "round", "max", "mean", "median", "min", "quantile", "std", "sum", "var"}


def _as_column(value: Value, labels: pd.Index) -> Any:
    if isinstance(value, Columns):
        return pd.DataFrame(value.values, labels, value.names, copy=True)
    return pd.Series(to_array(value), labels)


class _CallerFunction:
    """A call with its settings fixed. Before it is trusted with new rows, it must give each of a
    few training rows the same value alone as it did among all the others."""

    def __init__(
        self, name: str, function: Callable[..., Any], arguments: Named, per_row: Sequence[bool]
    ) -> None:
        self.name, self.function = name, function
        self.arguments = [
            (keyword, is_column, None if is_column or value is None else as_python(value))
            for (keyword, value), is_column in zip(arguments, per_row, strict=True)
        ]
        self.sample: list[Value] = []

    def compute(self, *columns: Value, labels: pd.Index | None = None) -> Value:
        if labels is None:
            labels = pd.RangeIndex(len(columns[0]))
        remaining = (_as_column(column, labels) for column in columns)
        given = [(k, next(remaining) if row else fixed) for k, row, fixed in self.arguments]
        positional = [value for keyword, value in given if keyword is None]
        named = {keyword: value for keyword, value in given if keyword is not None}
        try:
            # A result that has the rows' labels goes by them, as after a sort or a groupby.
            return to_value(unshuffled(labels, self.function(*positional, **named)))
        except Exception as error:
            raise RStyleError(f"{self.name}() raised {type(error).__name__}: {error}") from error

    def remember(self, columns: Sequence[Value], result: Value) -> None:
        self.sample = _test_rows(columns, result)

    def __call__(self, *columns: Value) -> Value:
        self._require_row_by_row(self.sample)
        result = self.compute(*columns)
        if len(result) == len(columns[0]) > 1:
            self._require_row_by_row(_test_rows(columns, result))
        return result

    def _require_row_by_row(self, sample: Sequence[Value]) -> None:
        *inputs, expected = sample
        for rows in (slice(None), *(slice(i, i + 1) for i in range(len(expected)))):
            if not _same(self.compute(*(x.take(rows) for x in inputs)), expected.take(rows)):
                raise RStyleError(
                    f"{self.name}() gives a row another value when it sees fewer rows, so it "
                    "looks across rows, or has changed, and can't be applied to new ones. "
                    "Use scale(), mean() and the like in the formula, or compute a column."
                )


def _test_rows(columns: Sequence[Value], result: Value) -> list[Value]:
    """A few rows of the columns and the result. They include the extremes and a missing value,
    since a function that clips at quantiles or fills in a mean changes no others."""
    rows = np.linspace(0, len(result) - 1, min(_SPREAD_ROWS, len(result))).astype(int).tolist()
    for column in columns:
        if isinstance(column, Numeric) and not column.missing().all():
            rows += [np.nanargmin(column.values), np.nanargmax(column.values)]
        rows += column.missing().nonzero()[0][:1].tolist()
    return [value.take(np.unique(rows).astype(int)) for value in (*columns, result)]


def _same(found: Value, expected: Value) -> bool:
    if found.values.shape != expected.values.shape or isinstance(found, Opaque):
        return isinstance(expected, Opaque)
    if found.missing().all() and expected.missing().all():
        return True
    if isinstance(found, Coded) or isinstance(expected, Coded):
        first, second = (
            coded.lookup(coded.levels, "") for coded in map(as_coded, (found, expected))
        )
        return bool((first == second).all())
    return np.allclose(found.values, expected.values, rtol=1e-9, atol=0, equal_nan=True)


def call(
    name: str,
    function: Callable[..., Any],
    arguments: Named,
    per_row: Sequence[bool],
    labels: pd.Index,
) -> Value | RowWise:
    """Call a function on whole columns. A result of another length is a summary."""
    columns = [v for (_, v), row in zip(arguments, per_row, strict=True) if row and v is not None]
    transform = _CallerFunction(name, function, arguments, per_row)
    whole = not columns or len(columns[0]) == len(labels)
    result = transform.compute(*columns, labels=labels if whole else None)
    if not columns or len(result) != len(columns[0]):
        return result
    transform.remember(columns, result)
    return RowWise(transform, columns, result)


def require_harmless(name: str, arguments: Named, per_row: Sequence[bool]) -> None:
    """Formula text must not hand a file's name or a command to a function that is only imported."""
    takes_text = any(
        isinstance(v, Coded) and not row for (_, v), row in zip(arguments, per_row, strict=True)
    )
    if takes_text or not (arguments and per_row[0] and arguments[0][0] is None):
        raise RStyleError(
            f"{name}() is imported, so its first argument must be a column, and no other may be a "
            "string. Call it from a function of your own."
        )


def numpy_function(name: str) -> Callable[..., Any] | None:
    """What `np.log` and the like stand for: NumPy's ufuncs, and a few other functions."""
    package, _, member = name.partition(".")
    found = vars(np).get(member) if package in ("np", "numpy") else None
    return found if member in _OTHER_NUMPY or is_elementwise(found) else None


def is_elementwise(function: object) -> TypeGuard[np.ufunc]:
    """Whether this is a ufunc that takes doubles, and gives one double or truth value."""
    if not isinstance(function, np.ufunc) or function.signature:
        return False
    takes = "d" * function.nin
    return f"{takes}->d" in function.types or f"{takes}->?" in function.types
