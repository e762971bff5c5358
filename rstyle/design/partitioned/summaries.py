"""Counts and means of a model's variables, merged over the partitions."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.errors import silenced
from rstyle.design.dataset import Dataset
from rstyle.design.frame import ModelFrame
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.partitioned.learning import add_each, column_moments
from rstyle.design.recipes import Input, Recipe, replay
from rstyle.design.source import DataSource
from rstyle.numerics.moments import Moments
from rstyle.rlang.digits import exact_of
from rstyle.rlang.levels import MAX_LEVELS
from rstyle.rlang.values import LONG, Coded, Numeric, Value, integers


def on_used_rows(recipe: Recipe, part: MemoryFrame, data: Dataset) -> Value:
    with silenced():
        value = replay(recipe, data)
    return value if part.rows.kept is None else value.take(part.rows.kept)


def labels_of(value: Value) -> Any:
    """Values that mean the same in every partition, as codes do not."""
    if isinstance(value, Coded):
        return value.lookup(np.array(value.levels, dtype=object), None)
    if (exact := exact_of(value)) is not None:  # as text, which pandas won't round to a double
        return np.where(
            np.abs(value.values) >= LONG, exact.astype(str).astype(object), value.values
        )
    return value.values


@dataclass(frozen=True)
class ColumnSummary:
    """What a typical value is found from. Those of two partitions add up."""

    counts: pd.Series | None  # of each value, if it may be a category and there are few enough
    moments: list[Moments]  # of each column of numbers

    @staticmethod
    def of(value: Value, is_counted: bool) -> "ColumnSummary":
        counts = pd.Series(labels_of(value)).value_counts(sort=False) if is_counted else None
        moments = column_moments(value) if value.values.dtype.kind == "f" else []
        return ColumnSummary(_if_few(counts), moments)

    def __add__(self, other: "ColumnSummary") -> "ColumnSummary":
        counts = None
        if self.counts is not None and other.counts is not None:
            counts = self.counts.add(other.counts, fill_value=0)
        return ColumnSummary(_if_few(counts), add_each(self.moments, other.moments))

    def values(self, like: Value) -> Value:
        """Each value that was counted, once, in the type of `like`."""
        if self.counts is None:
            return like
        if isinstance(like, Coded):
            levels = tuple(dict.fromkeys([*like.levels, *self.counts.index]))
            return replace(
                like, values=pd.Index(levels).get_indexer(self.counts.index), levels=levels
            )
        if isinstance(like, Numeric) and self.counts.index.dtype.kind != "f":
            return integers(np.array(list(map(int, self.counts.index)), dtype=object))
        return like.holding(self.counts.index.to_numpy())

    def means(self, like: Value) -> Value:
        return like.holding(
            np.reshape([each.mean for each in self.moments], (1, *like.values.shape[1:]))
        )


def _if_few(counts: pd.Series | None) -> pd.Series | None:
    return None if counts is None or len(counts) > MAX_LEVELS else counts


def column_summaries(
    frame: ModelFrame, data: DataSource, inputs: Mapping[str, Input], counted: Collection[str]
) -> dict[str, ColumnSummary]:
    """Of these columns, over the rows of positive weight, in one pass."""

    def of_part(part: MemoryFrame, rows: Dataset) -> list[ColumnSummary]:
        return [
            ColumnSummary.of(on_used_rows((step,), part, rows).take(part.counted), name in counted)
            for name, step in inputs.items()
        ]

    found = frame.reduce_parts(of_part, add_each, data, inputs)
    return dict(zip(inputs, found, strict=True))
