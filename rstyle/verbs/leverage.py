"""The design in coordinates where X'WX is the identity, so that H = QQ' is never formed."""

import functools
import sys
from collections.abc import Callable

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.design.block import Block
from rstyle.design.quadratic_forms import squared_norms
from rstyle.model.model import Model


class Basis:
    """Q, of the QR factorisation of a fit's weighted design, a block at a time."""

    def __init__(self, verb: str, fit: Model) -> None:
        self.fit = fit
        self.inference = fit.inference_for(verb)
        solution = self.inference.solution
        self.r_inverse = solution.r_inverse
        self.names = [fit.layout.names[j] for j in solution.kept]
        # A leverage within rounding error of 1 is 1. The error grows with the collinearity.
        scaled = self.r_inverse * np.hypot.reduce(solution.r, axis=0, initial=0.0)[:, None]
        error = 1000 * sys.float_info.epsilon * np.abs(scaled).max(initial=1)
        self.nearly_one = 1 - min(error, 1e-6)

    def columns(self, block: Block) -> Floats:
        """The columns of X that are not aliased, transposed."""
        columns, kept = block.x().T, self.inference.solution.kept
        return columns if len(kept) == len(columns) else columns[kept]

    def q(self, block: Block) -> Floats:
        """These rows of Q, transposed."""
        q, weights = self.r_inverse.T @ self.columns(block), self.fit.working_weights(block)
        if weights is not None:
            q *= np.sqrt(weights)
        return q

    @functools.cached_property
    def _squared_norms(self) -> Callable[[Block], Floats]:
        return squared_norms(self.fit.layout, self.inference.solution.kept, self.r_inverse)

    def leverage(self, block: Block) -> Floats:
        """The diagonal of the hat matrix."""
        hat, weights = self._squared_norms(block), self.fit.working_weights(block)
        if weights is not None:
            hat *= weights
        hat[hat > self.nearly_one] = 1.0
        return hat
