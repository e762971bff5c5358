"""Results for rows that came without labels, such as those of arrays, Polars and Arrow.

pandas would pair a made-up 1..n with the user's own labels, so a vector is an array, and a table
gives its columns as arrays. Both then meet anything by position.
"""

import functools
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.errors import RStyleError
from rstyle.labelled import layouts
from rstyle.labelled.classes import Frame, Matrix
from rstyle.labelled.constructors import as_index, is_made_up, made_up_labels, vector
from rstyle.printing.text import for_console

# These take a frame apart with `table[name]` or `items()`, as users do, but need a Series. Only
# the caller's module tells the two apart.
_FRAME_LIBRARIES = frozenset(
    {"polars", "pyarrow", "narwhals", "dask", "formulaic", "patsy", "statsmodels", "sklearn"}
    | {"seaborn", "plotnine", "plotly", "altair"}
)


def has_labels(given: Any) -> bool:
    """Whether a vector or a table has row labels of the user's."""
    if isinstance(given, (pd.Series, pd.DataFrame)):
        return not (is_made_up(given.index) or isinstance(given, ByPosition))
    return isinstance(given, Mapping) and any(map(has_labels, given.values()))


def as_given(table: pd.DataFrame, source: Any) -> pd.DataFrame:
    """A frame that was made from `source`, with made-up labels if that had none."""
    if has_labels(source):
        return table
    plain = pd.DataFrame(table, copy=False)
    plain.index = made_up_labels(len(table))
    return plain


def row_result(values: Any, labels: pd.Index, columns: Sequence[str] | None = None) -> Any:
    """A value for each row, or with `columns` a matrix. It has labels only if the input had."""
    if columns is None:
        return unlabelled(values, labels) if is_made_up(labels) else vector(values, labels)
    kind = UnlabelledMatrix if is_made_up(labels) else Matrix
    return kind(values, as_index(labels), as_index(columns), copy=False)


def by_position(table: pd.DataFrame) -> pd.DataFrame:
    """A table of rows that had no labels, which prints as before but gives arrays."""
    result = (UnlabelledFrame if isinstance(table, Frame) else ByPosition)(table, copy=False)
    result.index = as_index(table.index)
    return result


class Unlabelled(np.ndarray):
    """An array that prints as R's vector. Arithmetic keeps the numbers that R shows as names."""

    row_numbers: pd.Index | None = None
    shown_as: Callable[[Any], Any] | None = None  # from a named vector to what is printed

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        if array.ndim != 1:
            return np.asarray(array)[()]
        result = array if isinstance(array, Unlabelled) else array.view(Unlabelled)
        if result.shape == self.shape:
            result.row_numbers = self.row_numbers
        return result

    def round(self, decimals: Any = 0, out: Any = None) -> Any:
        return self.__array_wrap__(np.asarray(self).round(decimals, out))

    def sort(self, *args: Any, **kwargs: Any) -> None:
        self.row_numbers = None
        super().sort(*args, **kwargs)

    def __reduce__(self) -> Any:
        return unlabelled, (np.asarray(self), self.row_numbers), vars(self)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.__reduce__()

    def __deepcopy__(self, memo: Any) -> Any:
        twin = self.copy()
        vars(twin).update(vars(self))
        return twin

    def __setstate__(self, state: Any) -> None:
        vars(self).update(state)

    def __repr__(self) -> str:
        values = np.asarray(self)
        if values.ndim != 1 or values.dtype.kind not in "biufOU":
            return repr(values)
        if self.row_numbers is None:
            return for_console(layouts.vector_lines(pd.Series(values), named=False))
        named = vector(values, self.row_numbers)
        return repr(self.shown_as(named) if self.shown_as else named)

    __str__ = __repr__
    _repr_pretty_ = layouts.display_ends


def unlabelled(values: Any, row_numbers: pd.Index | None = None) -> Unlabelled:
    result: Unlabelled = np.asarray(values).view(Unlabelled)
    result.row_numbers = row_numbers
    return result


def _is_for_a_library(*others: str) -> bool:
    """Whether the caller was called by code that works on the whole frame, as a sort, a grouping
    or a conversion does, and so needs each column to be a Series."""
    frame = sys._getframe(2)
    package, dot, _ = frame.f_globals.get("__name__", "").partition(".")
    if package == "pandas":  # in these two, it fetches a column on the user's behalf
        return frame.f_code.co_name not in ("_setitem_array", "__getattr__")
    return bool(dot) and (package in _FRAME_LIBRARIES or package in others)


def _as_array(result: Any, table: Any) -> Any:
    """A value for each row as an array. A row, or a value for each column or group, stays."""
    if not isinstance(result, pd.Series):
        return result
    rows = result.index
    if rows.dtype.kind != "i" or rows.name is not None or rows.equals(table.columns):
        return result
    if isinstance(result.dtype, pd.CategoricalDtype | pd.DatetimeTZDtype):
        return result.array.copy()
    return unlabelled(result.to_numpy(copy=True), rows)


def _giving_arrays(name: str) -> Any:
    @functools.wraps(getattr(pd.DataFrame, name))
    def converted(self: Any, *args: Any, **kwargs: Any) -> Any:
        result = getattr(super(ByPosition, self), name)(*args, **kwargs)
        return result if _is_for_a_library() else _as_array(result, self)

    return converted


class _Indexer:
    """`loc` or `iloc`, giving arrays."""

    def __init__(self, own: Any, table: pd.DataFrame) -> None:
        self._own, self._table = own, table

    def __getitem__(self, key: Any) -> Any:
        return _as_array(self._own[key], self._table)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._own[key] = value

    def __call__(self, axis: Any = None) -> "_Indexer":
        return _Indexer(self._own(axis), self._table)


class ByPosition(pd.DataFrame):
    """A frame whose columns, and whatever else it gives for each row, are arrays."""

    @property
    def _constructor(self) -> Any:
        return ByPosition

    @property
    def loc(self) -> Any:
        return super().loc if _is_for_a_library() else _Indexer(super().loc, self)

    @property
    def iloc(self) -> Any:
        return super().iloc if _is_for_a_library() else _Indexer(super().iloc, self)

    def items(self) -> Any:
        columns = super().items()
        if _is_for_a_library("rstyle"):
            return columns
        return ((name, _as_array(column, self)) for name, column in columns)

    def _sanitize_column(self, value: Any) -> Any:
        """A Series from elsewhere has labels that mean nothing here."""
        is_column = isinstance(value, pd.Series) and len(value) == len(self)
        if is_column and not value.index.equals(self.index):
            if value.index.isin(self.index).all():
                raise RStyleError(
                    "This table's rows have no labels, and the Series has their numbers in "
                    "another order. If it is in the order of the rows, assign its .to_numpy(). If "
                    "it was computed from this table, assign its .reindex(table.index)."
                )
            value = value.array
        return super()._sanitize_column(value)


for _name in (
    *("__getitem__", "get", "pop", "xs", "squeeze", "eval", "dot", "__matmul__", "apply"),
    *("sum", "prod", "mean", "median", "std", "var", "min", "max", "idxmin", "idxmax"),
    *("any", "all", "count", "nunique", "sem", "skew", "kurt", "quantile", "agg", "aggregate"),
):
    setattr(ByPosition, _name, _giving_arrays(_name))


class UnlabelledMatrix(ByPosition, Matrix):
    @property
    def _constructor(self) -> Any:
        return UnlabelledMatrix


class UnlabelledFrame(ByPosition, Frame):
    @property
    def _constructor(self) -> Any:
        return UnlabelledFrame
