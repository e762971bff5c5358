"""The kinds of table that `data=` accepts."""

import sys
from abc import ABC
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.errors import RStyleError, type_name
from rstyle.labelled import frame, numbered
from rstyle.rlang.arrow import arrow_column, from_arrow
from rstyle.rlang.values import LONG

_CHEAP_TO_COPY = 10_000  # rows


class Foreign(ABC):  # noqa: B024
    """A table or a column of Polars or Arrow, recognised without importing either."""

    @classmethod
    def __subclasshook__(cls, kind: type) -> bool:
        return hasattr(kind, "to_pandas") or hasattr(kind, "collect_schema")  # the second is lazy


def as_pandas(given: Any) -> Any:
    """A table or a column of Polars or Arrow as pandas' own, and anything else as it is."""
    if not issubclass(type(given), Foreign):
        return given
    if hasattr(type(given), "columns"):
        return as_table(given, "The table")
    if hasattr(given, "to_frame"):
        return as_table(given.to_frame(), "a column")[given.name]
    is_arrow = type(given).__module__.startswith("pyarrow")
    return _labelled(arrow_column(given) if is_arrow else given.to_pandas())


def is_polars(data: Any, kind: str = "DataFrame") -> bool:
    """Whether this is a Polars frame, or of another `kind`. Asking does not load Polars."""
    return isinstance(data, getattr(sys.modules.get("polars"), kind, ()))


def as_table(data: Any, argument: str) -> pd.DataFrame | Mapping[Any, Any]:
    """A pandas frame or a dict as it is, and a Polars frame or an Arrow table as a pandas frame."""
    if isinstance(data, pd.DataFrame):
        if isinstance(data.columns, pd.MultiIndex):
            raise RStyleError(
                f"{argument} has several levels of column names. Flatten them to one."
            )
        return data
    if isinstance(data, Mapping):
        return data
    if is_polars(data):
        return frame({column.name: polars_array(column) for column in data}, numbered(len(data)))
    import narwhals

    table = narwhals.from_native(data, eager_only=True, pass_through=True)
    if not isinstance(table, narwhals.DataFrame):
        raise RStyleError(
            f"{argument} must be a frame (pandas, Polars or Arrow) or a dict of columns, "
            f"not a {type_name(data)}.{_way_out(data)}"
        )
    if table.implementation.is_pyarrow():
        return _labelled(from_arrow(table.to_native()))
    if table.implementation.is_polars():
        return as_table(table.to_native(), argument)
    return _labelled(table.to_pandas())


def listed(labels: pd.Index) -> list[Any]:
    """`tolist`, for which pandas would fetch Arrow's strings one at a time."""
    array = labels.array
    if isinstance(array, pd.arrays.ArrowStringArray):
        strings = array.__arrow_array__()
        if not strings.null_count:
            return strings.to_pylist()
    return labels.tolist()


def stored_array(table: pd.DataFrame, position: int) -> Any:
    """A column as pandas holds it. NumPy's arrays are copied if that is cheap, or else locked.

    The public way goes through a Series, and takes longer than a small model takes to solve.
    """
    if not hasattr(pd.DataFrame, "_get_column_array"):
        return table.iloc[:, position].array
    array = table._get_column_array(position)
    if not isinstance(array, np.ndarray):
        return array
    if len(array) <= _CHEAP_TO_COPY:
        return array.copy()
    (locked := array.view()).setflags(write=False)
    return locked


def _labelled(converted: Any) -> Any:
    """Labelled 1..n, unless Arrow gave back a pandas index that it had stored."""
    unlabelled = isinstance(converted.index, pd.RangeIndex)
    return converted.set_axis(numbered(len(converted))) if unlabelled else converted


def polars_array(column: Any) -> Any:
    """A Polars column, by a route that does not need Arrow."""
    polars, dtype = sys.modules["polars"], column.dtype
    if isinstance(dtype, polars.Enum):
        return pd.Categorical(column.to_list(), dtype.categories.to_list())
    if isinstance(dtype, polars.Datetime) and dtype.time_zone:
        return pd.DatetimeIndex(column.to_list()).array
    if dtype.is_nested() or type(dtype).__name__ in ("Int128", "UInt128"):
        return np.fromiter(column.to_list(), dtype=object)
    has_gaps = dtype.is_integer() and 0 < column.null_count() < len(column)
    if has_gaps and max(column.max(), -column.min()) >= LONG:  # to_numpy() would round them
        return pd.arrays.IntegerArray(
            column.fill_null(0).to_numpy(), column.is_null().to_numpy(), copy=True
        )
    # Polars gives its categories no order of their own, so they are sorted like any text.
    array = column.to_numpy()
    # A view may be of the very array that the column was made from, which its owner can refill.
    return array if array.flags.writeable else array.copy()


def _way_out(data: Any) -> str:
    if isinstance(data, str):
        return f' Load it first, with data("{data}") or read_csv("{data}").'
    if isinstance(data, pd.Series):
        return " For one row of a frame, write d.loc[[label]], with two brackets."
    for method in ("collect", "compute"):
        if hasattr(data, method):
            return f" Call .{method}() on it first."
    if callable(data):
        return " Is it rstyle's data() function, where a frame of that name was meant?"
    return ""
