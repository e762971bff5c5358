"""A model frame whose rows stay in their partitions, each of which is read as a `ModelFrame`."""

import functools
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn, Self, TypeVar

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.design.block import Block
from rstyle.design.dataset import Dataset
from rstyle.design.design import Design
from rstyle.design.frame import ModelFrame
from rstyle.design.outcome import in_sorted_categories
from rstyle.design.partitioned.checksums import checksum, require_unchanged
from rstyle.design.partitioned.data import PartitionedData, needs_all_rows
from rstyle.design.partitioned.engine import Partitions
from rstyle.design.recipes import Input

T = TypeVar("T")

Reader = Callable[[Design, Dataset], ModelFrame]


@dataclass(frozen=True)
class RowCounts:
    """Stands in for `Rows`: how many there are, but not which."""

    used: int = 0
    counted: int = 0  # those of positive weight
    omitted: int = 0
    incomplete_in: tuple[str, ...] = ()
    weight_range: tuple[float, float] | None = None

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        needs_all_rows()


_ABSENT = property(needs_all_rows)


@dataclass(frozen=True, eq=False, repr=False)
class PartitionedFrame(ModelFrame):
    rows: Any  # `RowCounts`
    data: PartitionedData = field(kw_only=True)
    partitions: Partitions = field(kw_only=True)  # of the columns that are read
    read: Reader = field(kw_only=True)
    checked: Sequence[Input] = ()  # the columns that must keep their checksum on every pass
    checksum: Sequence[float] = ()
    variables: Any = field(init=False, default=_ABSENT)
    arrays: Any = field(init=False, default=_ABSENT)
    outcome: Any = field(init=False, default=_ABSENT)
    offset: Any = field(init=False, default=_ABSENT)
    extras: Any = field(init=False, default=_ABSENT)

    def collect(self, of_block: Callable[[Block], Floats]) -> NoReturn:
        needs_all_rows()

    def __len__(self) -> int:
        return self.rows.used

    @property
    def nobs(self) -> int:
        return self.rows.counted

    @property
    def is_weighted(self) -> bool:
        return self.rows.weight_range is not None

    @property
    def has_unequal_weights(self) -> bool:
        return self.is_weighted and operator.lt(*self.rows.weight_range)

    def also_reading(self, data: PartitionedData, names: Iterable[str]) -> Self:
        """With further columns of its data, or of a copy that has captured more."""
        own = map(str, self.partitions.table.columns)
        return replace(self, data=data, partitions=data.reading([*own, *names]))

    def reduce_parts(
        self, of_part: Callable[[ModelFrame, Dataset], T], merge: Callable[[T, T], T]
    ) -> T:
        """Merge a result for each partition that has rows, given as a frame and as its data."""
        read, design, checked = self.read, self.design, self.checked

        def of_table(table: pd.DataFrame) -> tuple[list[T], Floats]:
            part = read(design, data := Dataset(table))
            return [of_part(part, data)] if len(part) else [], checksum(checked, data)

        def merged(*both: tuple[list[T], Floats]) -> tuple[list[T], Floats]:
            (one, its_sums), (other, other_sums) = both
            return [merge(*one, *other)] if one and other else one or other, its_sums + other_sums

        found, sums = self.partitions.reduce(of_table, merged)
        require_unchanged(checked, sums, self.checksum)
        if found:
            return found[0]
        empty = Dataset(self.partitions.empty)
        return of_part(read(design, empty), empty)

    def reduce(self, of_block: Callable[[Block], T], merge: Callable[[T, T], T]) -> T:
        return self.reduce_parts(
            lambda part, _: functools.reduce(merge, map(of_block, part.blocks)), merge
        )

    def gather(self, of_part: Callable[[ModelFrame, Dataset], T], data: Dataset) -> list[T]:
        return self.reduce_parts(lambda part, rows: [of_part(part, rows)], operator.add)

    def by_part(self, of_part: Callable[[ModelFrame], Any]) -> Any:
        read, design = self.read, self.design
        return self.partitions.map(lambda table: of_part(read(design, Dataset(table))))

    def other(self, position: int) -> Self:
        return replace(self, design=self.design.other(position))

    def to_pandas(self) -> Any:
        return self.by_part(ModelFrame.to_pandas)

    def quartiles(self, of_block: Callable[[Block], Floats]) -> None:
        """They would be approximate."""

    def has_rows_of(self, other: ModelFrame) -> bool:
        if not isinstance(other, PartitionedFrame):
            needs_all_rows()
        (data, kept), (other_data, other_kept) = self._digests, other._digests
        return bool(kept == other_kept) if data == other_data else self.has_outcome_of(other)

    @functools.cached_property
    def _digests(self) -> Any:
        """Of the data's labels, and of those of the rows that count."""

        def of_part(part: ModelFrame, _: Dataset) -> Any:
            labels = part.rows.data_labels, part.rows.labels[part.counted]
            return np.array([pd.util.hash_pandas_object(each).to_numpy().sum() for each in labels])

        return self.reduce_parts(of_part, operator.add)

    def _observations(self, categories: tuple[str, ...]) -> list[Floats]:
        return list(self.total(functools.partial(_outcome_sums, categories)))

    def has_outcome_of(self, other: ModelFrame) -> bool:
        if not isinstance(other, PartitionedFrame):
            needs_all_rows()
        return super().has_outcome_of(other)


def _outcome_sums(categories: tuple[str, ...], block: Block) -> Floats:
    """Sums of terms that are never negative, so that they can be compared in proportion."""
    y, weights = in_sorted_categories(block.y, categories), block.or_ones(block.weights)
    terms = np.column_stack([np.maximum(y, 0), np.maximum(-y, 0), weights])[weights > 0]
    return np.array([terms.sum(axis=0), np.sqrt(terms).sum(axis=0)]).reshape(1, 1, -1)
