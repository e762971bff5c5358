"""A model frame whose rows stay in their partitions, each of which is read as a `MemoryFrame`."""

import functools
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NoReturn, Self, TypeVar

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.design.block import Block
from rstyle.design.dataset import Dataset
from rstyle.design.design import Design
from rstyle.design.frame import ModelFrame
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.outcome import in_sorted_categories
from rstyle.design.partitioned.checksums import checksum, require_unchanged
from rstyle.design.partitioned.engine import Partitions
from rstyle.design.recipes import Input
from rstyle.design.source import DataSource, needs_all_rows

if TYPE_CHECKING:
    from rstyle.design.partitioned.data import PartitionedData

T = TypeVar("T")

Reader = Callable[[Design, Dataset], MemoryFrame]


@dataclass(frozen=True, eq=False, repr=False)
class PartitionedFrame(ModelFrame):
    is_in_memory = False
    data: "PartitionedData"
    partitions: Partitions  # of the columns that are read
    read: Reader

    # From the first pass, which new rows do without.
    size: int = 0
    nobs: int = 0
    omitted: int = 0
    incomplete_in: tuple[str, ...] = ()
    is_weighted: bool = False
    has_unequal_weights: bool = False
    checked: Sequence[Input] = ()  # the columns that must keep their checksum on every pass
    checksum: Sequence[float] = ()

    def __len__(self) -> int:
        return self.size

    def in_memory(self, needed_by: str) -> NoReturn:
        raise needs_all_rows(needed_by)

    def also_reading(self, data: "PartitionedData", names: Iterable[str]) -> Self:
        """With further columns of its data, or of a copy that has captured more."""
        own = map(str, self.partitions.table.columns)
        return replace(self, data=data, partitions=data.reading([*own, *names]))

    def reduce_parts(
        self,
        of_part: Callable[[MemoryFrame, Dataset], T],
        merge: Callable[[T, T], T],
        data: DataSource | None = None,
        names: Iterable[str] = (),
    ) -> T:
        """A partition brings its own rows of the data, and is skipped if none of them is used."""
        if names:
            return self.also_reading(self.data, names).reduce_parts(of_part, merge)
        read, design, checked = self.read, self.design, self.checked

        def of_table(table: pd.DataFrame) -> tuple[list[T], Floats]:
            part = read(design, rows := Dataset(table))
            return [of_part(part, rows)] if len(part) else [], checksum(checked, rows)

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

    def by_part(self, of_part: Callable[[MemoryFrame], Any]) -> Any:
        read, design = self.read, self.design
        return self.partitions.map(lambda table: of_part(read(design, Dataset(table))))

    def other(self, position: int) -> Self:
        return replace(self, design=self.design.other(position))

    def clusters(self, cluster: Any, data: DataSource) -> list[Any]:
        from rstyle.design.partitioned.clusters import read_clusters  # which reads this frame

        return read_clusters(self, cluster)

    def quartiles(self, of_block: Callable[[Block], Floats]) -> None:
        return None

    def has_rows_of(self, other: ModelFrame) -> bool:
        self._require_held_alike(other)
        assert isinstance(other, PartitionedFrame)
        (data, kept), (other_data, other_kept) = self._label_hashes, other._label_hashes
        return bool(kept == other_kept) if data == other_data else self.has_outcome_of(other)

    @functools.cached_property
    def _label_hashes(self) -> Any:
        """Of all the data's labels, and of those of the rows that count, in any order."""

        def of_part(part: MemoryFrame, _: Dataset) -> Any:
            labels = part.rows.data_labels, part.rows.labels[part.counted]
            return np.array([pd.util.hash_pandas_object(each).to_numpy().sum() for each in labels])

        return self.reduce_parts(of_part, operator.add)

    def _has_observations_of(self, other: ModelFrame) -> bool:
        mine, theirs = (
            each.total(functools.partial(_outcome_sums, each.design.categories))
            for each in (self, other)
        )
        return mine.shape == theirs.shape and np.allclose(mine, theirs, 1e-9, 0)


def _outcome_sums(categories: tuple[str, ...], block: Block) -> Floats:
    """Sums of terms that are never negative, so that they can be compared in proportion."""
    y, weights = in_sorted_categories(block.y, categories), block.or_ones(block.weights)
    terms = np.column_stack([np.maximum(y, 0), np.maximum(-y, 0), weights])[weights > 0]
    return np.array([terms.sum(axis=0), np.sqrt(terms).sum(axis=0)])
