"""`data_frame` and `names`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import public, whole_number
from rstyle.core.arrays import Ints
from rstyle.core.errors import ArgumentError, RStyleError, nearest_or_all
from rstyle.core.members import NamedList, component_names
from rstyle.labelled import frame, numbered
from rstyle.labelled.cells import r_class
from rstyle.labelled.matching import pairing
from rstyle.labelled.unlabelled import Unlabelled, has_labels
from rstyle.printing.names import make_names
from rstyle.rlang.conversion import is_scalar, to_array, to_value
from rstyle.rlang.digits import any_long
from rstyle.rlang.levels import as_factor
from rstyle.rlang.tables import as_pandas
from rstyle.rlang.values import LONG, Opaque

_MISSPELT = {
    "row.names": "row_names",
    "check.rows": "check_rows",
    "check.names": "check_names",
    "fix.empty.names": "fix_empty_names",
    **dict.fromkeys(
        ["strings_as_factors", "stringsasfactors", "stringsAsFactor", "stringAsFactors"],
        "stringsAsFactors",
    ),
}


@public
def data_frame(
    columns: Any = None,
    /,
    *,
    row_names: Any = None,
    check_rows: bool = False,
    check_names: bool = False,
    fix_empty_names: bool = True,
    stringsAsFactors: bool = False,
    **named: Any,
) -> pd.DataFrame:
    """A frame from columns given by keyword, or in a dict or another frame.

    The rows have the labels of the longest Series, or else 1..n. A shorter Series goes by label,
    and leaves the other rows missing. Any other shorter column repeats to fit, as in R.

    row_names: the labels, or the name or number (from 1) of the column that holds them.
    check_rows: refuse Series that have other labels.
    check_names: repair the names as R's `make.names` does, so that `a b` becomes `a.b`.
    fix_empty_names: changes nothing, since every column here is given a name.
    stringsAsFactors: make text a factor.

    >>> data_frame(x=[1, 2.5], g="a")
        x g
    1 1.0 a
    2 2.5 a
    """
    for name in named.keys() & _MISSPELT.keys():
        raise ArgumentError(
            f"data_frame() has no argument '{name}'. Did you mean '{_MISSPELT[name]}'?"
        )
    if columns is not None and not hasattr(as_pandas(columns), "items"):
        raise RStyleError(
            "data_frame() takes named columns, as in data_frame(x=x, y=y), or a dict."
        )
    given: dict[Any, Any] = {}
    for name, column in {**_columns_of(columns), **named}.items():
        given |= _parts(name, column)
    labels, places = pairing(given)
    size = max((1 if is_scalar(column) else len(column) for column in given.values()), default=0)
    labels = numbered(size) if labels is None else labels
    arrays = {}
    for name, column in given.items():
        if check_rows and has_labels(column) and not column.index.equals(labels):
            raise RStyleError(f"check_rows is true, and the row labels of {name} are not the same.")
        if has_labels(column) and len(labels) < size:
            raise _other_length(name, column, size, "A Series is never repeated to fit.")
        own = _spread(column, places[name], size) if name in places else _filled(name, column, size)
        is_text = stringsAsFactors and r_class(pd.Series(own)) == "character"
        arrays[name] = to_array(as_factor(to_value(own))) if is_text else own
    if row_names is not None:
        labels = _row_names(row_names, arrays, size if given else None)
    if check_names:
        arrays = dict(zip(make_names(map(str, arrays)), arrays.values(), strict=True))
    return frame(arrays, labels)


def _columns_of(table: Any) -> dict[Any, Any]:
    if table is None or isinstance(table, Mapping):
        return dict(table or {})
    own = as_pandas(table)
    if not own.keys().is_unique:
        raise RStyleError("data_frame() was given a duplicate column name. Rename or drop one.")
    is_bare = own.ndim == 2 and not has_labels(table)
    return {name: column.array if is_bare else column for name, column in own.items()}


def _parts(name: str, column: Any) -> dict[str, Any]:
    """A matrix or a frame gives a column for each of its own."""
    own = as_pandas(column)
    if getattr(own, "ndim", 1) != 2:
        return {name: column if own is column else own.array}
    parts = _columns_of(column).items() if isinstance(own, pd.DataFrame) else enumerate(own.T, 1)
    return {f"{name}.{key}": part for key, part in parts}


def _filled(name: str, column: Any, size: int) -> Any:
    """A copy of the column, repeated to fit."""
    if isinstance(column, pd.Series) and len(column) == size:
        return column.array.copy()
    if getattr(column, "row_numbers", None) is not None and len(column) not in (1, size):
        why = "It is a result for some rows only, and has no labels to be matched by."
        raise _other_length(name, column, size, why)
    if isinstance(column, list | tuple) and set(map(type, column)) & {type(None), float}:
        exact = to_value(column)  # beside a gap, pandas would round long integers
        column = to_array(exact) if any_long(exact) else column
    own = pd.Series([column] if is_scalar(column) else column).infer_objects()
    if own.dtype == object and not isinstance(value := to_value(own), Opaque):
        own = pd.Series(to_array(value))
    if len(own) != size and (not len(own) or size % len(own)):
        raise _other_length(name, own, size)
    return own.array.take(np.tile(np.arange(len(own)), size // max(len(own), 1)))


def _spread(column: pd.Series, places: Ints, size: int) -> Any:
    """The values in their rows, and the other rows missing."""
    is_long = column.dtype.kind in "iu" and np.abs(column.dropna()).max() >= LONG
    if column.dtype == bool or is_long:  # NumPy would make objects of these, or round them
        column = column.convert_dtypes()
    return column.set_axis(places).reindex(range(size)).array


def _other_length(name: str, column: Any, size: int, why: str = "") -> RStyleError:
    told = f"The columns differ in length: {name} has {len(column)} values, not {size}. {why}"
    return RStyleError(told.strip())


def _row_names(given: Any, arrays: dict[Any, Any], size: int | None) -> pd.Index:
    """A column that gives the labels leaves `arrays`. In a frame of one row, text is its label."""
    if is_scalar(given) and size == 1 and given not in arrays:
        given = [given]
    elif is_scalar(given):
        if isinstance(given, str) and given not in arrays:
            hint = nearest_or_all(given, list(map(str, arrays)), "The columns are")
            raise RStyleError(f"row_names= names '{given}', which is not a column.{hint}")
        if not isinstance(given, str):
            given = list(arrays)[whole_number("row_names", given, 1, len(arrays)) - 1]
        given = arrays.pop(given)
    labels = pd.Index(given)
    if size is not None and len(labels) != size:
        raise RStyleError(f"row_names has {len(labels)} values for {size} rows.")
    return labels


@public
def names(x: Any) -> list[Any]:
    """The components of a fit or another result, a frame's columns, or a vector's labels.

    >>> "r_squared" in names(summary(lm("dist ~ speed", data("cars"))))
    True
    >>> names(data("cars"))
    ['speed', 'dist']
    """
    if isinstance(x, Unlabelled) and x.row_numbers is not None:
        return list(x.row_numbers)
    x = as_pandas(x)
    if isinstance(x, pd.DataFrame | pd.Series | Mapping):
        return list(x.keys())
    if not isinstance(x, NamedList):
        raise RStyleError(f"names() needs a result, a frame or a Series, not a {type(x).__name__}.")
    return component_names(x)
