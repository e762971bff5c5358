"""The three kinds of labelled values. Each is its pandas base in all but its printout."""

import functools
from collections.abc import Callable
from typing import Any, Self

import pandas as pd

from rstyle.core.errors import RStyleError
from rstyle.core.members import NamedList
from rstyle.labelled import layouts
from rstyle.labelled.subscripts import explained
from rstyle.printing.text import for_console


class _Shown:
    """Shows `lines()` at the console and in notebooks, in place of pandas' own layouts."""

    def lines(self) -> list[str]:
        """R's printout."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return for_console(self.lines())

    _repr_pretty_ = layouts.display_ends

    def _repr_html_(self) -> None:
        return None

    _repr_latex_ = _repr_data_resource_ = _repr_html_


class Printed(_Shown, NamedList):
    """A result that has R's printout, and R's components as attributes."""


class _Subscripted(_Shown):
    """Answers one of R's subscripts with the Python spelling."""

    def __getitem__(self: Any, key: Any) -> Any:
        try:
            return super().__getitem__(key)  # type: ignore[misc]
        except (KeyError, IndexError, TypeError, pd.errors.InvalidIndexError) as error:
            raise explained(error, key, self.axes) from None


def around(kind: Any, mgr: Any, axes: Any) -> Any:
    """For a subclass, pandas would make each result twice: as its own class, and then as ours."""
    result = kind._from_mgr(mgr, axes)
    if result.ndim == 1:
        object.__setattr__(result, "_name", None)
    return result


class Vector(_Subscripted, pd.Series):
    """A Series that prints as R's named vector."""

    @property
    def _constructor(self) -> type["Vector"]:
        return Vector

    @property
    def _constructor_expanddim(self) -> type["Frame"]:
        return Frame

    def _constructor_from_mgr(self, mgr: Any, axes: Any) -> Any:
        return around(self._constructor, mgr, axes)

    def lines(self) -> list[str]:
        return layouts.vector_lines(self)


class Slice(Vector):
    """A data frame's column, which R prints without names, or its row, which stays a frame.

    With any other labels, as after `value_counts()` or `mean()`, it prints as a named vector.
    """

    _metadata = [*pd.Series._metadata, "_frame_axes"]  # noqa: RUF012
    _frame_axes: list[pd.Index] | None = None

    @property
    def _constructor(self) -> type["Slice"]:
        return Slice

    def __finalize__(self, other: Any, method: str | None = None, **kwargs: Any) -> Self:
        if isinstance(other, Frame):
            object.__setattr__(self, "_frame_axes", other.axes)
        return super().__finalize__(other, method, **kwargs)

    def lines(self) -> list[str]:
        if self._frame_axes and self.name is not None:
            rows, columns = self._frame_axes
            # An index with a name, such as the groups of a groupby, is more than row names.
            if not any(self.index.names) and _is_part(self.index, rows):
                return layouts.vector_lines(self, named=False)
            if self.index.equals(columns) and self.name in rows:
                return layouts.frame_lines(self.to_frame().T)
        return super().lines()


def _is_part(labels: pd.Index, rows: pd.Index) -> bool:
    """Whether these are some of the rows, in their order."""
    return labels.nlevels == rows.nlevels == 1 and rows[rows.isin(labels)].equals(labels)


def _refuse_count_from_zero(rows: pd.Index, value: Any) -> None:
    """pandas numbers a new Series from 0, and would put each value in the row before its own."""
    if not isinstance(value, pd.Series | pd.DataFrame) or rows.empty or value.index.empty:
        return
    own, n = value.index, len(rows)
    if rows.dtype.kind not in "iu" or own.dtype.kind not in "iu" or own.min() != 0:
        return
    if len(own) == n and own.max() == n - 1 and 1 <= rows.min() <= n:
        way_out = "If they are in the order of the rows, assign their .to_numpy()."
    elif len(own) < n and own.max() < n and (rows.min(), rows.max()) == (1, n):
        # Such as the residuals of a fit that dropped rows, made after reset_index().
        way_out = "If their labels are the rows' positions, assign s.set_axis(d.index[s.index])."
    else:
        return
    raise RStyleError(
        f"The values are labelled 0..{own.max()}, but the frame's row labels start at "
        f"{rows.min()}, so they would land on the wrong rows. {way_out}"
    )


class _GuardedLoc(type(pd.DataFrame().loc)):  # type: ignore[misc]
    def __setitem__(self, key: Any, value: Any) -> None:
        is_one_row = isinstance(value, pd.Series) and not isinstance(key, tuple)
        if not is_one_row:
            _refuse_count_from_zero(self.obj.index, value)
        super().__setitem__(key, value)


class _Rectangle(_Subscripted, pd.DataFrame):
    """Refuses the one assignment that R's numbering from 1 would make go wrong."""

    # Every new column passes here. To override `__setitem__` would silence pandas' warning of a
    # chained assignment, which counts references.
    def _sanitize_column(self, value: Any) -> Any:
        _refuse_count_from_zero(self.index, value)
        return super()._sanitize_column(value)

    def _constructor_from_mgr(self, mgr: Any, axes: Any) -> Any:
        return around(self._constructor, mgr, axes)

    def _constructor_sliced_from_mgr(self, mgr: Any, axes: Any) -> Any:
        return around(self._constructor_sliced, mgr, axes)

    @property
    def loc(self) -> Any:
        return _GuardedLoc("loc", self)


class Matrix(_Rectangle):
    """A DataFrame that prints as R's matrix."""

    _constructor_sliced = Vector

    @property
    def _constructor(self) -> type["Matrix"]:
        return Matrix

    def lines(self) -> list[str]:
        return layouts.matrix_frame_lines(self)


def _giving_matrix(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def converted(*args: Any, **kwargs: Any) -> Any:
        result = method(*args, **kwargs)
        return Matrix(result) if isinstance(result, Frame) else result

    return converted


class Frame(_Rectangle):
    """A DataFrame that prints as R's data frame."""

    _constructor_sliced = Slice

    # R's counterparts give matrices too, and a matrix's column keeps its names when printed.
    agg = aggregate = _giving_matrix(pd.DataFrame.aggregate)
    corr = _giving_matrix(pd.DataFrame.corr)
    cov = _giving_matrix(pd.DataFrame.cov)
    describe = _giving_matrix(pd.DataFrame.describe)
    quantile = _giving_matrix(pd.DataFrame.quantile)
    transpose = _giving_matrix(pd.DataFrame.transpose)

    @property
    def _constructor(self) -> type["Frame"]:
        return Frame

    def lines(self) -> list[str]:
        return layouts.frame_lines(self)
