"""Cheap ways to label an array. The result owns the array: it is not copied."""

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.core.internals.managers import SingleBlockManager

from rstyle.core.arrays import Floats
from rstyle.labelled.classes import Frame, Matrix, Vector, around

Labels: TypeAlias = "pd.Index | Sequence[str]"

_MADE_UP = "(position)"  # names an index that numbers rows which had no labels
_MOST_CACHED_LABELS = 1000


def numbered(n: int) -> pd.Index:
    """The labels 1..n."""
    return pd.RangeIndex(1, n + 1)


def made_up_labels(n: int) -> pd.Index:
    """1..n, for messages and printouts. Any part of it still says that it is not the user's."""
    return pd.RangeIndex(1, n + 1, name=_MADE_UP)


def is_made_up(labels: pd.Index) -> bool:
    return labels.name == _MADE_UP


@functools.lru_cache(maxsize=256)
def _cached_index(labels: tuple[str, ...]) -> pd.Index:
    return pd.Index(labels)


def as_index(labels: Labels) -> pd.Index:
    """An index that shares its labels with others, but can be renamed alone."""
    if isinstance(labels, pd.Index):
        return labels.rename(None) if is_made_up(labels) else labels.view()
    if len(labels) > _MOST_CACHED_LABELS:
        return pd.Index(labels)
    return _cached_index(tuple(labels)).view()


def vector(values: Any, index: Labels) -> Vector:
    """A named vector."""
    return Vector(values, as_index(index), copy=False)


def vectors(rows: Iterable[Floats], index: Labels) -> Iterator[Vector]:
    """A named vector for each array, in a third of the time that pandas' constructor takes."""
    labels = as_index(index)
    return (around(Vector, SingleBlockManager.from_array(row, labels), [labels]) for row in rows)


def matrix(values: Any, index: Labels, columns: Labels) -> Matrix:
    """A matrix, from a two-dimensional array or a list of rows."""
    return Matrix(np.asarray(values), as_index(index), as_index(columns), copy=False)


def frame(columns: Mapping[str, Any], index: Labels) -> Frame:
    """A data frame, from an array for each column."""
    return from_columns(Frame, columns, as_index(index), copy=False)


def from_columns(kind: Any, columns: Mapping[str, Any], index: pd.Index, copy: bool) -> Any:
    """The names are put on afterwards, since pandas takes longer over them than over the values."""
    result = kind(dict(enumerate(columns.values())), index, copy=copy)
    result.columns = as_index(list(columns))
    return result


def is_count(labels: pd.Index) -> bool:
    """Whether the labels only number the rows: 1..n, or 0..n-1."""
    return labels.equals(numbered(len(labels))) or labels.equals(pd.RangeIndex(len(labels)))


def is_shuffled_count(labels: pd.Index) -> bool:
    """The same, in whatever order."""
    return not len(labels) or (labels.dtype.kind in "iuf" and is_count(labels.sort_values()))
