"""A block: consecutive rows of a model frame, few enough for their design to stay in cache."""

import math
import weakref

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.design.layout import Arrays, Layout
from rstyle.design.outcome import Outcome

_MOST_KEPT_CELLS = 20_000  # a design this small is built once and kept
_WIDE = 1000
_WORTH_KEEPING = 1000  # rows


class Block:
    """`y`, `weights`, `trials` and `offset` are these rows'. All but the first may be None."""

    def __init__(
        self, layout: Layout, arrays: Arrays, outcome: Outcome, offset: Floats | None, rows: slice
    ) -> None:
        self.layout, self.arrays = layout, arrays
        self.rows, self.size = rows, rows.stop - rows.start
        self.y: Floats = outcome.y[rows]
        self.weights = None if outcome.weights is None else outcome.weights[rows]
        self.trials = None if outcome.trials is None else outcome.trials[rows]
        self.offset = None if offset is None else offset[rows]
        self._kept: Floats | None = None
        if len(outcome.y) * len(layout.names) <= _MOST_KEPT_CELLS:
            self._kept = self.columns(layout)

    @property
    def is_middling(self) -> bool:
        """Whether BLAS would start threads for this block, though it is too small to gain."""
        return self._kept is None and len(self.layout.names) < _WIDE

    def y_less_offset(self) -> Floats:
        return self.y if self.offset is None else self.y - self.offset

    def x(self) -> Floats:
        """These rows of the design matrix, as a new array."""
        return self.columns(self.layout).T

    def columns(self, layout: Layout) -> Floats:
        """The same for any layout of the variables, transposed."""
        if self._kept is not None and layout is self.layout:
            return self._kept.copy()
        layout.require_room(self.size)
        out = np.empty((len(layout.names), self.size))
        layout.fill(out, self.arrays, self.rows)
        return out

    def beside(self, target: Floats, layout: Layout) -> Floats:
        """A layout's columns, then the target less the offset; transposed, as a new array."""
        out = np.empty((len(layout.names) + 1, self.size))
        if self._kept is not None and layout is self.layout:
            out[:-1] = self._kept
        else:
            layout.fill(out, self.arrays, self.rows)
        out[-1] = target if self.offset is None else target - self.offset
        return out

    def or_ones(self, weights: Floats | None) -> Floats:
        return np.ones(self.size) if weights is None else weights

    def times(self, beta: Floats) -> Floats:
        """X times beta."""
        if self._kept is not None:
            return beta.dot(self._kept)
        return self.layout.times(beta, self.arrays, self.rows)


class Predictor:
    """X times beta, plus the offset. An aliased (NaN) coefficient counts as 0.

    A large block's values are kept for as long as the block is, and must only be read.
    """

    def __init__(self, beta: Floats) -> None:
        self.beta = beta
        self.known = np.where(beta == beta, beta, 0.0) if math.isnan(np.vdot(beta, beta)) else beta
        self._values: weakref.WeakKeyDictionary[Block, Floats] | None = None

    def __call__(self, block: Block) -> Floats:
        if block.size < _WORTH_KEEPING:
            return self.computed(block)
        if self._values is None:
            self._values = weakref.WeakKeyDictionary()
        if (eta := self._values.get(block)) is None:
            eta = self._values[block] = self.computed(block)
        return eta

    def computed(self, block: Block) -> Floats:
        """The values as a new array, which is not kept."""
        eta = block.times(self.known)
        if block.offset is not None:
            eta += block.offset
        return eta

    def __reduce__(self) -> tuple[type["Predictor"], tuple[Floats]]:
        return Predictor, (self.beta,)
