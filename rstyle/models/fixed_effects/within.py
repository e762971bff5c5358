"""The columns of a frame, less what the absorbed effects explain of them.

They are never stored. Their effects are, and a block's rows are swept when they are wanted.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.design.block import Block
from rstyle.design.memory_frame import MemoryFrame
from rstyle.models.fixed_effects.frames import absorbed
from rstyle.numerics.absorption import PRECISION, Absorption, Effects
from rstyle.numerics.least_squares import TOLERANCE, Solution, column_norms, solve
from rstyle.numerics.triangle import combine, reduce_rows


class Within(NamedTuple):
    triangle: Floats  # of the weighted, swept columns; a regressor that is absorbed is 0 in it
    effects: Effects
    intercept: bool

    @classmethod
    def of(
        cls,
        frame: MemoryFrame,
        absorption: Absorption,
        columns: Callable[[Block], Floats],
        start: Sequence[Floats] | None = None,
        precision: float = PRECISION,
    ) -> "Within":
        """`columns` gives a block's regressors and then its response, as a new array."""
        groups, weights = absorbed(frame), absorption.weights
        intercept = frame.design.terms.intercept
        effects = absorption.effects(
            ((each.rows, columns(each)) for each in frame.blocks), start, precision
        )

        def of_block(block: Block) -> Floats:
            swept = effects.remove(columns(block), [each.codes(block) for each in groups])
            return reduce_rows(swept, None if weights is None else weights[block.rows], intercept)

        triangle = frame.reduce(of_block, combine)
        triangle[:, :-1] *= (column_norms(triangle) > effects.limits())[:-1]
        return cls(triangle, effects, intercept)

    def solved(self, triangle: Floats | None = None) -> Solution:
        """Of the response on the leading columns. `triangle` is theirs, if they are not all."""
        triangle = self.triangle if triangle is None else triangle
        norms = column_norms(triangle[:, :-1])
        limits = self.effects.limits()[: len(norms)]
        shares = np.divide(limits, norms, np.zeros(len(norms)), where=norms > 0)
        solution = solve(triangle, np.maximum(shares, TOLERANCE), self.intercept)
        return replace(solution, limits=np.maximum(solution.limits, limits))

    def fixed_effects(self, coefficients: Floats) -> list[Floats]:
        """Those of the response, less those of the leading columns times their coefficients."""
        beta = np.nan_to_num(coefficients)
        return [each[:, -1] - each[:, : len(beta)] @ beta for each in self.effects.by_factor]
