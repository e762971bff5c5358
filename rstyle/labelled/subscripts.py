"""What to say when R's subscript, such as `x[2]` or `m[2, 4]`, meets a pandas object."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.errors import RStyleError, nearest_or_all

_ALL = slice(None)


class NoLabel(RStyleError, KeyError):
    """pandas' `KeyError`, with the Python spelling. pandas catches many, so it is worded late."""

    axes: Sequence[pd.Index] = ()

    def __str__(self) -> str:
        key, axes = self.args[0], self.axes
        if isinstance(key, str):
            if len(axes) == 2 and key in axes[0]:
                return f"{key!r} is a row, and [] takes a column. Write .loc[{key!r}]."
            return f"There is no {('label', 'column')[len(axes) - 1]} {key!r}." + nearest_or_all(
                key, axes[-1]
            )
        if len(axes) == 1:
            return f"[] takes labels here, not positions. {_one_way(key, axes[0])}"
        if isinstance(key, tuple):
            return f"[] takes a column's name here. {_two_ways(*(*key, _ALL)[:2], *axes)}"
        return f"[] takes a column's name here. By position: {_two_ways(_ALL, key, *axes)}"


def explained(error: Exception, key: Any, axes: Sequence[pd.Index]) -> Exception:
    """A `NoLabel` for the keys that it can speak of, and otherwise pandas' own error."""
    is_pair = isinstance(key, tuple) and len(axes) == 2 and len(key) in (1, 2)
    if axes[-1].nlevels > 1 or not (is_pair or isinstance(key, str) or _are_whole(key)):
        return error
    refusal = NoLabel(key)
    refusal.axes = axes
    return refusal


def _are_whole(key: Any) -> bool:
    is_numeric = isinstance(key, int | np.integer | list | range | np.ndarray)
    return is_numeric and all(
        np.issubdtype(type(k), np.integer) for k in np.array(key, object).flat
    )


def _from_zero(key: Any, axis: pd.Index) -> Any:
    """R's positions as Python's, or None if they are not some of this axis's."""
    if isinstance(key, slice):
        return _ALL if key == _ALL else None
    if not _are_whole(key) or np.size(key) > 20:
        return None
    positions = np.subtract(key, 1)
    return positions.tolist() if ((positions >= 0) & (positions < len(axis))).all() else None


def _spelt(key: Any) -> str:
    return ":" if isinstance(key, slice) else repr(key)


def _one_way(key: Any, labels: pd.Index) -> str:
    if (positions := _from_zero(key, labels)) is not None:
        return f"Write .iloc[{positions}], which counts from 0, for what R counts from 1."
    if np.ndim(key) == 0 and -len(labels) <= key < 0:
        return f"R's x[{key}] is x.drop(x.index[{-key - 1}]); to count from the end, x.iloc[{key}]."
    return f"Positions go in .iloc[], and there are {len(labels)}, counted from 0."


def _two_ways(row: Any, column: Any, rows: pd.Index, columns: pd.Index) -> str:
    keys, axes = (row, column), (rows, columns)
    positions = list(map(_from_zero, keys, axes))
    if None not in positions:
        spelt = ", ".join(map(_spelt, positions))
        return f"Write .iloc[{spelt}], which counts from 0, for what R counts from 1."
    labels = list(map(_by_label, keys, positions, axes))
    if None not in labels:
        return f"Write .loc[{', '.join(labels)}]."  # type: ignore[arg-type]
    return (
        "Write .loc[rows, columns] for labels or a condition, or .iloc[rows, columns] for "
        f"positions, counted from 0. There are {len(rows)} rows and {len(columns)} columns."
    )


def _by_label(key: Any, positions: Any, axis: pd.Index) -> str | None:
    if isinstance(positions, int):
        return repr(axis.tolist()[positions]) if axis.is_unique else None
    is_known = positions is _ALL or (isinstance(key, str) and key in axis)
    return _spelt(key) if is_known else None
