"""The model frame: the rows of a model, handed out in blocks.

Fitters and verbs work block by block, so the whole design matrix never has to exist.
"""

import functools
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Ints, Mask
from rstyle.core.threads import in_parallel, serial_blas
from rstyle.design.block import Block
from rstyle.design.dataset import Dataset
from rstyle.design.layout import Arrays, Layout
from rstyle.design.outcome import Outcome, in_sorted_categories
from rstyle.design.reduction import Working, observed, triangle_of
from rstyle.design.rows import Rows
from rstyle.labelled import frame
from rstyle.labelled.unlabelled import by_position, row_result
from rstyle.numerics.descriptive import quantiles
from rstyle.printing.names import make_unique
from rstyle.rlang.conversion import to_array
from rstyle.rlang.values import Columns, Value

if TYPE_CHECKING:
    from rstyle.design.design import Design

T = TypeVar("T")

_SHARES = 8
_BLOCK_CELLS = 200_000, 800_000  # small enough for the cache; larger, threads wait less on Python
_FEWEST_BLOCK_ROWS = 2048
_MOST_BLOCK_CELLS = 2**24  # however wide the design, unless that is under the fewest rows


@dataclass(frozen=True, eq=False)
class ModelFrame:
    design: "Design"
    rows: Rows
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
        size, width = len(self), len(self.design.layout.names) + 1
        for other in self.design.others:
            width += len(other.names)
        cells = min(max(size * width // (2 * _SHARES), _BLOCK_CELLS[0]), _BLOCK_CELLS[1])
        step = max(cells // width, _FEWEST_BLOCK_ROWS, min(2 * width, _MOST_BLOCK_CELLS // width))
        parts = self.design.layout, self.arrays, self.outcome, self.offset
        return [Block(*parts, slice(i, min(i + step, size))) for i in range(0, size or 1, step)]

    def reduce(self, of_block: Callable[[Block], T], merge: Callable[[T, T], T]) -> T:
        """One result for all the rows, merged from the result of each block.

        Blocks may run on other threads. They are merged in the same order on every machine.
        """
        blocks = self.blocks
        if len(blocks) == 1 and not blocks[0].is_middling:
            return of_block(blocks[0])
        step = max(-(-len(blocks) // _SHARES), 2)
        shares = [blocks[i : i + step] for i in range(0, len(blocks), step)]
        with serial_blas():
            results = in_parallel(lambda part: functools.reduce(merge, map(of_block, part)), shares)
            return functools.reduce(merge, results)

    def total(self, of_block: Callable[[Block], Any]) -> Any:
        """The sum over the blocks of a number or an array."""
        return self.reduce(of_block, operator.add)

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

    def per_row(
        self,
        of_block: Callable[[Block], Floats],
        columns: Sequence[str] | None = None,
        padded: bool = True,
    ) -> Any:
        """The same as a result: a vector, or with `columns` a matrix, labelled if the data is."""
        return self.by_part(lambda part: part.labelled(part.collect(of_block), columns, padded))

    def by_part(self, of_part: Callable[["ModelFrame"], Any]) -> Any:
        """A labelled result that is put together from those of frames that are in memory."""
        return of_part(self)

    def gather(self, of_part: Callable[["ModelFrame", Dataset], T], data: Dataset) -> list[T]:
        """A result for each such frame and the data that it came from, which here is `data`."""
        return [of_part(self, data)]

    def labelled(
        self, values: Floats, columns: Sequence[str] | None = None, padded: bool = True
    ) -> Any:
        """Label an array that has a row for each row used. `na.exclude` pads it with NaN."""
        values, labels = self.rows.padding(values) if padded else (values, self.rows.labels)
        return row_result(values, labels, columns)

    def triangle(self, working: Working = observed) -> Floats:
        """The triangle of [X y]; or of the target and the weights that `working` gives a block."""
        return triangle_of(self.design.layout, len(self), self.reduce, working)

    @functools.cached_property
    def nobs(self) -> int:
        """The number of rows that count: one of weight zero does not."""
        weights = self.outcome.weights
        return len(self) if weights is None else int(np.count_nonzero(weights))

    @property
    def is_weighted(self) -> bool:
        return self.outcome.weights is not None

    @property
    def has_unequal_weights(self) -> bool:
        weights = self.outcome.weights
        return weights is not None and bool(weights.min() < weights.max())

    def quartiles(self, of_block: Callable[[Block], Floats]) -> list[float] | None:
        return quantiles(self.collect(of_block))

    def has_rows_of(self, other: "ModelFrame") -> bool:
        """Whether the rows are the same: by label, or by response if the data was relabelled."""
        mine, theirs = self.rows, other.rows
        if mine.data_labels.equals(theirs.data_labels):
            if mine.kept is theirs.kept is None:
                return True
            first, second = (np.sort(each.rows.positions[each.counted]) for each in (self, other))
            return np.array_equal(first, second)
        first, second = (each.rows.labels[each.counted] for each in (self, other))
        return bool(np.all(pd.Index(first).isin(second))) or self.has_outcome_of(other)

    def has_outcome_of(self, other: "ModelFrame") -> bool:
        """Whether the responses and the weights are the same, in whatever order."""
        mine, theirs = self.design.categories, other.design.categories
        if not (mine and theirs):  # a binomial response is the position among two categories
            mine = theirs = ()
        return sorted(mine) == sorted(theirs) and all(
            a.shape == b.shape
            and (np.array_equal(a, b) or np.allclose(np.sort(a, 0), np.sort(b, 0), 1e-9, 0))
            for a, b in zip(self._observations(mine), other._observations(theirs), strict=True)
        )

    def _observations(self, categories: tuple[str, ...]) -> list[Floats]:
        """The response and the weights of the rows that count."""
        y, weights = in_sorted_categories(self.outcome.y, categories), self.outcome.weights
        return [y[self.counted], np.ones(len(y)) if weights is None else weights[self.counted]]

    @property
    def counted(self) -> Mask | slice:
        """Picks the rows of positive weight."""
        return slice(None) if self.outcome.weights is None else self.outcome.weights > 0

    def with_weights(self, weights: Floats) -> "ModelFrame":
        return replace(self, outcome=replace(self.outcome, weights=weights))

    def with_columns(self, columns: Sequence[int] | Ints) -> "ModelFrame":
        """The same rows, with only these columns of the design matrix."""
        return self.with_layout(self.design.layout.with_columns(columns))

    def with_layout(self, layout: Layout) -> "ModelFrame":
        return replace(self, design=replace(self.design, layout=layout))

    def other(self, position: int) -> "ModelFrame":
        """The same rows and outcome, with one of the design's others in place of the first."""
        values: dict[Any, Value] = {**self.variables, **(self.extras or {})}
        return self.design.other(position).frame(self.rows, values, self.outcome)

    def without_backticks(self) -> "ModelFrame":
        """For predictors that came as a matrix, whose columns keep their names as they are."""
        layout, terms = self.design.layout, self.design.terms
        bare = {terms.variable_labels[v]: terms.column_name(v) for v in terms.predictors}
        names = tuple(bare.get(name, name) for name in layout.names)
        return self.with_layout(replace(layout, names=names))

    def to_pandas(self) -> pd.DataFrame:
        """R's `model.frame`. A matrix, such as `poly(x, 2)`, is spread over several columns."""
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
