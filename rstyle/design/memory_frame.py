"""A model frame whose rows are in memory."""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Ints, Mask
from rstyle.core.threads import in_parallel, serial_blas
from rstyle.design.block import Block
from rstyle.design.clusters import Clusters, read_clusters
from rstyle.design.dataset import Dataset
from rstyle.design.frame import ModelFrame
from rstyle.design.layout import Arrays
from rstyle.design.outcome import Outcome, in_sorted_categories
from rstyle.design.rows import UsedRows
from rstyle.design.source import DataSource
from rstyle.labelled import frame
from rstyle.labelled.unlabelled import by_position, row_result
from rstyle.numerics.descriptive import quantiles
from rstyle.printing.names import make_unique
from rstyle.rlang.conversion import to_array
from rstyle.rlang.values import Columns, Value

T = TypeVar("T")

_SHARES = 8  # runs of blocks to share among threads; fixed, so that sums round alike everywhere
# Small blocks stay in the cache. With much data they grow, so that threads wait less on Python.
_BLOCK_CELLS = 200_000, 800_000
_FEWEST_BLOCK_ROWS = 2048
_MOST_BLOCK_CELLS = 2**24  # of a very wide design, which still gets the fewest rows


@dataclass(frozen=True, eq=False)
class MemoryFrame(ModelFrame):
    is_in_memory = True
    rows: UsedRows
    variables: dict[int, Value]  # by position among the terms' variables
    arrays: Arrays
    outcome: Outcome
    offset: Floats | None = None
    extras: dict[str, Value] | None = None  # "(weights)" and "(offset)", as they were given

    def __len__(self) -> int:
        return len(self.rows)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "blocks"}

    @functools.cached_property
    def blocks(self) -> list[Block]:
        size, design = len(self), self.design
        if size <= _FEWEST_BLOCK_ROWS:
            return [self.as_block()]
        width = 1 + sum([len(layout.names) for layout in (design.layout, *design.others)])
        cells = min(max(size * width // (2 * _SHARES), _BLOCK_CELLS[0]), _BLOCK_CELLS[1])
        step = max(cells // width, _FEWEST_BLOCK_ROWS, min(2 * width, _MOST_BLOCK_CELLS // width))
        parts = design.layout, self.arrays, self.outcome, self.offset
        return [Block(*parts, slice(i, min(i + step, size))) for i in range(0, size or 1, step)]

    def as_block(self) -> Block:
        """All the rows in one block, for what needs their design whole."""
        parts = self.design.layout, self.arrays, self.outcome, self.offset
        return Block(*parts, slice(0, len(self)))

    def reduce(self, of_block: Callable[[Block], T], merge: Callable[[T, T], T]) -> T:
        blocks = self.blocks
        if len(blocks) == 1 and not blocks[0].is_middling:
            return of_block(blocks[0])
        step = max(-(-len(blocks) // _SHARES), 2)
        shares = [blocks[i : i + step] for i in range(0, len(blocks), step)]
        with serial_blas():
            results = in_parallel(lambda part: functools.reduce(merge, map(of_block, part)), shares)
            return functools.reduce(merge, results)

    def collect(self, of_block: Callable[[Block], Floats]) -> Floats:
        """A value, or a row of values, for each row that is used, as a new array."""
        leading = self.blocks[0]
        if leading.size == len(self):
            return self.total(of_block).copy(order="K")
        with serial_blas():
            first = of_block(leading)
        if first.ndim == 2:
            self.design.layout.require_room(len(self), first.shape[1])
        out = np.empty((len(self), *first.shape[1:]), first.dtype, order="F")

        def write(block: Block) -> int:
            out[block.rows] = first if block is leading else of_block(block)
            return 0

        self.total(write)
        return out

    def in_memory(self, needed_by: str) -> Self:
        return self

    def reduce_parts(
        self,
        of_part: Callable[["MemoryFrame", Dataset], T],
        merge: Callable[[T, T], T],
        data: DataSource,
        names: Iterable[str] = (),
    ) -> T:
        assert isinstance(data, Dataset)
        return of_part(self, data)

    def by_part(self, of_part: Callable[["MemoryFrame"], Any]) -> Any:
        return of_part(self)

    def labelled(
        self, values: Floats, columns: Sequence[str] | None = None, padded: bool = True
    ) -> Any:
        """Label an array that has a row for each row used. `na.exclude` pads it with NaN."""
        values, labels = self.rows.padding(values) if padded else (values, self.rows.labels)
        return row_result(values, labels, columns)

    @property
    def omitted(self) -> int:
        return self.rows.omitted

    @property
    def incomplete_in(self) -> tuple[str, ...]:
        return self.rows.incomplete_in

    @functools.cached_property
    def nobs(self) -> int:
        weights = self.outcome.weights
        return len(self) if weights is None else int(np.count_nonzero(weights))

    @property
    def is_weighted(self) -> bool:
        return self.outcome.weights is not None

    @property
    def has_unequal_weights(self) -> bool:
        weights = self.outcome.weights
        return weights is not None and bool(weights.min() < weights.max())

    def clusters(self, cluster: Any, data: DataSource) -> list[Clusters]:
        return read_clusters(self, cluster, data)

    def quartiles(self, of_block: Callable[[Block], Floats]) -> list[float]:
        return quantiles(self.collect(of_block))

    def has_rows_of(self, other: ModelFrame) -> bool:
        self._require_held_alike(other)
        assert isinstance(other, MemoryFrame)
        mine, theirs = self.rows, other.rows
        if mine.data_labels.equals(theirs.data_labels):
            if mine.kept is theirs.kept is None:
                return True
            first, second = (np.sort(each.counted_positions) for each in (self, other))
            return np.array_equal(first, second)
        first, second = (each.rows.labels[each.counted] for each in (self, other))
        return bool(np.all(pd.Index(first).isin(second))) or self.has_outcome_of(other)

    def _has_observations_of(self, other: "MemoryFrame") -> bool:
        return all(
            a.shape == b.shape
            and (np.array_equal(a, b) or np.allclose(np.sort(a, 0), np.sort(b, 0), 1e-9, 0))
            for a, b in zip(self._observed(), other._observed(), strict=True)
        )

    def _observed(self) -> list[Floats]:
        """The response and the weights of the rows that count."""
        y = in_sorted_categories(self.outcome.y[self.counted], self.design.categories)
        weights = self.outcome.weights
        return [y, np.ones(len(y)) if weights is None else weights[self.counted]]

    @property
    def counted(self) -> Mask | slice:
        """Picks the rows of positive weight."""
        return slice(None) if self.outcome.weights is None else self.outcome.weights > 0

    @property
    def counted_positions(self) -> Ints:
        """Where the rows of positive weight stand in the data."""
        return self.rows.positions[self.counted]

    def with_weights(self, weights: Floats) -> Self:
        return replace(self, outcome=replace(self.outcome, weights=weights))

    @property
    def log_weights(self) -> float:
        """Their sum over the rows that count, which a likelihood of weighted errors holds."""
        weights = self.outcome.weights
        return 0.0 if weights is None else float(np.log(weights[self.counted]).sum())

    def other(self, position: int) -> "MemoryFrame":
        values: dict[Any, Value] = {**self.variables, **(self.extras or {})}
        return self.design.other(position).frame(self.rows, values, self.outcome)

    def table(self) -> pd.DataFrame:
        """The variables. A matrix, such as `poly(x, 2)`, is spread over several columns."""
        terms = self.design.terms
        named: dict[str, Value] = {}
        for v, value in sorted(self.variables.items()):
            named.setdefault(terms.column_name(v), value)  # a predictor may also group the rows
        columns = {}
        for name, value in (named | (self.extras or {})).items():
            if not isinstance(value, Columns):
                columns[name] = to_array(value)
            elif len(value.names) == 1:
                columns[name] = value.values[:, 0].copy()
            else:
                names = (f"{name}.{suffix or j}" for j, suffix in enumerate(value.names, 1))
                columns |= zip(make_unique(names), value.values.T.copy(), strict=True)
        table = frame(columns, self.rows.labels)
        return table if self.rows.is_labelled else by_position(table)
