"""A sample of partitioned data: a few rows, chosen so that they give the answer that all would.

It is not random. With one row of each level, `factor` finds the levels; with the extremes, a check
finds the range. The sample of two partitions is a sample of their samples, so they merge in a tree.
"""

import functools
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Ints, Mask
from rstyle.core.errors import RStyleError, silenced
from rstyle.design.dataset import Dataset
from rstyle.design.partitioned.engine import Partitions
from rstyle.rlang.digits import ranks
from rstyle.rlang.values import Value

Choose = Callable[[Dataset], list[Ints]]  # the positions of the rows to keep

_NAMED = 4  # a message names three rows, and says whether there are more
_SPREAD = 256  # values that stand for a distribution
_MOST_LEVELS = 5_000_000  # they are all brought to one place


def sample_of(partitions: Partitions, choose: Choose) -> pd.DataFrame:
    """The chosen rows of the whole data, in its order."""
    return partitions.reduce(functools.partial(_sampled, choose), functools.partial(merged, choose))


def _sampled(choose: Choose, table: pd.DataFrame) -> pd.DataFrame:
    with silenced():
        return taken(table, choose(Dataset(table)) if len(table) else [])


def merged(choose: Choose, one: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    if not (len(one) and len(other)):
        return one if len(one) else other
    # Categories that differ become objects anyway, but pandas 2 would warn of it.
    unlike = dict.fromkeys(one.columns[one.dtypes != other.dtypes], object)
    return _sampled(choose, pd.concat([one.astype(unlike), other.astype(unlike)]))


def taken(table: pd.DataFrame, positions: list[Ints]) -> pd.DataFrame:
    return table.take(np.unique(np.concatenate([np.empty(0, np.intp), *positions])))


def first(chosen: Mask) -> Ints:
    """Enough of these rows for a message to name."""
    return chosen.nonzero()[0][:_NAMED]


def distinct(values: Sequence[Value], enough: int | None = None) -> list[Ints]:
    """The first row of each combination of values, or of `enough` of them."""
    table = pd.DataFrame(dict(enumerate(column for each in values for column in _ordered(each))))
    found = np.flatnonzero(~table.duplicated())[:enough]
    if len(found) > _MOST_LEVELS:
        raise RStyleError(
            f"it has more levels than the limit of {_MOST_LEVELS:,} for a Dask frame."
        )
    return [found]


def columns_of(value: Value) -> list[Floats]:
    return list(value.values.T) if value.values.ndim == 2 else [value.values]


def _ordered(value: Value) -> list[Floats]:
    """Columns that compare as the value's do, even where long integers share a double."""
    return ranks(value) if value.values.ndim == 1 else columns_of(value)


def ends(numbers: Floats) -> Ints:
    """Where the least and the greatest stand."""
    present = np.flatnonzero(numbers == numbers)
    return (
        present[[numbers[present].argmin(), numbers[present].argmax()]] if len(present) else present
    )


def extremes(values: Sequence[Value]) -> list[Ints]:
    """The least and the greatest of each, and some rows that have a value and that lack one."""
    found = [first(side) for value in values for side in (value.missing(), ~value.missing())]
    return found + [ends(column) for column in _numeric_columns(values, _ordered)]


def spread(values: Sequence[Value]) -> list[Ints]:
    """The extremes, and values that are evenly spaced in rank and in size."""
    found = extremes(values)
    for column in _numeric_columns(values):
        finite = np.flatnonzero(np.isfinite(column))
        ordered, positions = np.unique(column[finite], return_index=True)
        if len(ordered):
            by_size = ordered.searchsorted(np.linspace(ordered[0], ordered[-1], _SPREAD))
            by_rank = np.linspace(0, len(ordered) - 1, _SPREAD).astype(int)
            found.append(finite[positions[np.append(by_size, by_rank)]])
    return found


def _numeric_columns(
    values: Sequence[Value], columns: Callable[[Value], list[Floats]] = columns_of
) -> list[Floats]:
    return [c for value in values if value.values.dtype.kind == "f" for c in columns(value)]
