"""The model frame: the rows of a model, handed out in blocks, wherever they are held.

Fitters and verbs work block by block, so the whole design matrix never has to exist.
"""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from rstyle.core.arrays import Floats, Ints
from rstyle.design.block import Block
from rstyle.design.dataset import Dataset
from rstyle.design.layout import Layout
from rstyle.design.reduction import Working, observed, triangle_of
from rstyle.design.source import DataSource, needs_all_rows

if TYPE_CHECKING:
    from rstyle.design.design import Design
    from rstyle.design.memory_frame import MemoryFrame

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class ModelFrame(ABC):
    """What rows in memory and on Dask both offer. All else is behind `in_memory`."""

    is_in_memory: ClassVar[bool]
    design: "Design"

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def nobs(self) -> int:
        """The number of rows that count: one of weight zero does not."""

    @property
    @abstractmethod
    def omitted(self) -> int:
        """The number of rows that were dropped for a missing value."""

    @property
    @abstractmethod
    def incomplete_in(self) -> tuple[str, ...]:
        """The variables in which those were missing."""

    @property
    @abstractmethod
    def is_weighted(self) -> bool: ...

    @property
    @abstractmethod
    def has_unequal_weights(self) -> bool: ...

    @abstractmethod
    def in_memory(self, needed_by: str) -> "MemoryFrame":
        """All the rows at once. A Dask frame is refused, in the name of what needs them."""

    @abstractmethod
    def reduce(self, of_block: Callable[[Block], T], merge: Callable[[T, T], T]) -> T:
        """One result for all the rows, merged from the result of each block.

        Blocks may run on other threads. They are merged in the same order on every machine.
        """

    @abstractmethod
    def reduce_parts(
        self,
        of_part: Callable[["MemoryFrame", Dataset], T],
        merge: Callable[[T, T], T],
        data: DataSource,
        names: Iterable[str] = (),
    ) -> T:
        """Like `reduce`, over the partitions, each as a frame and as its rows of the call's `data`.

        Rows in memory are one partition. `names` are the columns needed beyond the model's own.
        """

    @abstractmethod
    def by_part(self, of_part: Callable[["MemoryFrame"], Any]) -> Any:
        """A series or a table, joined from one for each partition. On Dask it is lazy."""

    @abstractmethod
    def clusters(self, cluster: Any, data: DataSource) -> list[Any]:
        """For each way of clustering in a `cluster=` argument, which cluster each row is in."""

    @abstractmethod
    def quartiles(self, of_block: Callable[[Block], Floats]) -> list[float] | None:
        """None on Dask, where they would be approximate."""

    @abstractmethod
    def other(self, position: int) -> "ModelFrame":
        """The same rows and outcome, with one of the design's others in place of the first."""

    @abstractmethod
    def has_rows_of(self, other: "ModelFrame") -> bool:
        """Whether the rows are the same: by label, or by response if the data was relabelled."""

    @abstractmethod
    def _has_observations_of(self, other: Any) -> bool: ...

    def has_outcome_of(self, other: "ModelFrame") -> bool:
        """Whether the responses and the weights are the same, in whatever order."""
        self._require_held_alike(other)
        mine, theirs = (sorted(each.design.categories) for each in (self, other))
        return mine == theirs and self._has_observations_of(other)

    def _require_held_alike(self, other: "ModelFrame") -> None:
        if self.is_in_memory != other.is_in_memory:
            raise needs_all_rows("A comparison with a fit to rows in memory")

    def total(self, of_block: Callable[[Block], Any]) -> Any:
        """The sum over the blocks of a number or an array."""
        return self.reduce(of_block, operator.add)

    def per_row(
        self,
        of_block: Callable[[Block], Floats],
        columns: Sequence[str] | None = None,
        padded: bool = True,
    ) -> Any:
        """A value for each row or, with `columns`, several. They have the data's labels."""
        return self.by_part(lambda part: part.labelled(part.collect(of_block), columns, padded))

    def triangle(self, working: Working = observed) -> Floats:
        """The triangle of [X y]; or of the target and the weights that `working` gives a block."""
        return triangle_of(self.design.layout, len(self), self.reduce, working)

    def with_columns(self, columns: Sequence[int] | Ints) -> Self:
        """The same rows, with only these columns of the design matrix."""
        return self.with_layout(self.design.layout.with_columns(columns))

    def with_layout(self, layout: Layout) -> Self:
        return replace(self, design=replace(self.design, layout=layout))

    def without_backticks(self) -> Self:
        """For predictors that came as a matrix, whose columns keep their names as they are."""
        layout, terms = self.design.layout, self.design.terms
        bare = {terms.variable_labels[v]: terms.column_name(v) for v in terms.predictors}
        names = tuple(bare.get(name, name) for name in layout.names)
        return self.with_layout(replace(layout, names=names))

    def to_pandas(self) -> Any:
        """R's `model.frame`."""
        return self.by_part(lambda part: part.table())
