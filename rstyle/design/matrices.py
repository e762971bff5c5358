"""Predictors that come as a ready matrix, not through a formula."""

from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing
from rstyle.core.room import require_dense_room
from rstyle.labelled import numbered
from rstyle.labelled.constructors import as_index
from rstyle.rlang.conversion import to_value
from rstyle.rlang.tables import as_table
from rstyle.rlang.values import Logical, Numeric

_FOR_FACTORS = "Use a formula and data=, or code factors with model_matrix()."
_SPARSE = "Sparse matrices are made dense, so use fewer columns or rows."


def has_names(given: Any) -> bool:
    """Whether this is a table, whose columns are known by name and not by position."""
    return hasattr(given, "columns") or isinstance(given, dict)


def as_matrix(given: Any, argument: str) -> pd.DataFrame:
    """A frame of any kind, or a copy of an array with R's names V1, V2, ..."""
    if has_names(given) or isinstance(given, pd.Series):
        table = given if isinstance(given, pd.Series) else as_table(given, argument)
        table = pd.DataFrame(table)
        if not pd.api.types.is_string_dtype(table.columns):
            table = table.rename(columns=str)
        sparse = sum(isinstance(kind, pd.SparseDtype) for kind in table.dtypes.tolist())
        require_dense_room(len(table), sparse, _SPARSE, copies=2)
        if not table.columns.is_unique:
            repeated = listing(table.columns[table.columns.duplicated()], 3)
            raise RStyleError(f"{argument} has a duplicate column name: {repeated}. Rename it.")
        return table
    if hasattr(given, "toarray"):
        require_dense_room(given.shape[0], given.shape[-1], _SPARSE, copies=2)
    try:
        values = np.array(given.toarray() if hasattr(given, "toarray") else given, dtype=float)
    except (TypeError, ValueError):
        values = np.empty(())
    if values.ndim not in (1, 2):
        raise RStyleError(
            f"{argument} must be a numeric matrix or frame. For factors, use a formula and data=."
        )
    if np.ma.is_masked(given):
        values[given.mask] = np.nan
    values = values[:, None] if values.ndim == 1 else values
    names = [f"V{j + 1}" for j in range(values.shape[1])]
    return pd.DataFrame(values, numbered(len(values)), as_index(names), copy=False)


def numbers_of(table: pd.DataFrame, argument: str, way_out: str = _FOR_FACTORS) -> Floats:
    """The table's values, which may be shared with it. A missing one is NaN."""
    if all(isinstance(kind, np.dtype) and kind.kind in "fiub" for kind in set(table.dtypes)):
        return table.to_numpy(float)
    columns = {name: to_value(column) for name, column in table.items()}
    if others := [name for name, c in columns.items() if not isinstance(c, Numeric | Logical)]:
        raise RStyleError(
            f"{argument} must be numeric, but its column {listing(others, 3)} is not. {way_out}"
        )
    return np.array([column.values for column in columns.values()]).T


def matching_columns(given: Any, names: pd.Index, by_name: bool, argument: str) -> pd.DataFrame:
    """New rows of a matrix whose columns were `names`. A vector is one row, if that fits."""
    if isinstance(given, pd.Series) and len(names) > 1:
        given = given.to_frame().T
    table = as_matrix(given, argument)
    if by_name and has_names(given):
        if len(lacking := names.difference(table.columns, sort=False)):
            # Where some names are shared, the others are other columns, as of other levels.
            is_renamed = len(lacking) == len(names) == table.shape[1]
            way_out = " If they are in the fit's order, pass .to_numpy()." if is_renamed else ""
            raise RStyleError(
                f"{argument} lacks the column {listing(lacking, 3)}. Columns are matched by "
                f"name.{way_out}"
            )
        return table[names]
    if table.shape == (len(names), 1) and np.ndim(given) == 1:
        return as_matrix(table.to_numpy().T, argument)
    if table.shape[1] != len(names):
        raise RStyleError(f"{argument} has {table.shape[1]} columns, but the fit has {len(names)}.")
    return table
