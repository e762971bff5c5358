"""The cumulative link model: P(Y <= k) = F(zeta_k - x'beta) (McCullagh 1980).

The parameters are the slopes, then the thresholds zeta, which stand in for the intercept.
"""

import itertools
from typing import NamedTuple

import numpy as np
from scipy import linalg

from rstyle.core.arrays import Floats, Ints
from rstyle.design.block import Block
from rstyle.design.categories import category_totals
from rstyle.design.design import Design
from rstyle.design.frame import ModelFrame
from rstyle.fit.row_likelihood import RowLikelihood, mean_offset
from rstyle.numerics.latent import FAR, METHODS
from rstyle.numerics.newton import Derivatives


class _Intervals(NamedTuple):
    """For each row, the interval in which its latent variable fell."""

    category: Ints
    size: int  # the number of categories
    log_probability: Floats
    gradient: Floats  # of that, by the lower end and by the upper
    density_slopes: Floats  # of the log density, at each end

    def by_threshold(self, at_ends: Floats) -> Floats:
        """Thresholds x rows, with each row's two values at the thresholds of its ends."""
        rows, spread = np.arange(len(self.category)), np.zeros((self.size + 1, len(self.category)))
        spread[self.category, rows], spread[self.category + 1, rows] = at_ends
        return spread[1:-1]

    def totals(self, values: Floats) -> Floats:
        return np.bincount(self.category, values, self.size)


class CumulativeLink(RowLikelihood):
    method: str

    def names(self, design: Design) -> tuple[str, ...]:
        return *design.layout.names[1:], *map("|".join, itertools.pairwise(design.categories))

    def columns(self, design: Design) -> Ints:
        return np.r_[1 : len(design.layout.names), np.full(len(design.categories) - 1, -1)]

    def basis(self, design: Design, mixing: Floats) -> Floats:
        """What centring the columns takes from the linear predictor, the thresholds take too."""
        slopes = len(mixing) - 1
        basis = linalg.block_diag(mixing[1:, 1:], np.eye(len(design.categories) - 1))
        basis[slopes:, :slopes] = -mixing[0, 1:]
        return basis

    def start(self, frame: ModelFrame) -> Floats:
        """No slopes, and the thresholds that give each category its share."""
        below = category_totals(frame).cumsum()
        zeta = METHODS[self.method].quantile(below[:-1] / below[-1]) + mean_offset(frame)
        return np.append(np.zeros(len(frame.design.layout.names) - 1), zeta)

    def derivatives(self, block: Block, x: Floats, parameters: Floats) -> Derivatives:
        rows, x = self._intervals(block, x, parameters), x[1:]
        weights, gradient = block.or_ones(block.weights), rows.gradient
        first = gradient * weights
        own = first * (rows.density_slopes - gradient)  # second derivatives, by one end twice
        joint = -first[0] * gradient[1]
        either = own + joint  # by one end, and by a shift of both
        cross = -rows.by_threshold(either) @ x.T
        thresholds = np.diag(rows.totals(own[0])[1:] + rows.totals(own[1])[:-1])
        neighbours = np.diag(rows.totals(joint)[1:-1], 1)
        slopes = (x * (either[0] + either[1])) @ x.T
        by_zeta = rows.totals(first[0])[1:] + rows.totals(first[1])[:-1]
        return (
            float(weights @ rows.log_probability),
            np.append(-(x @ (first[0] + first[1])), by_zeta),
            np.block([[slopes, cross.T], [cross, thresholds + neighbours + neighbours.T]]),
        )

    def scores(self, block: Block, x: Floats, parameters: Floats) -> Floats:
        rows = self._intervals(block, x, parameters)
        first = rows.gradient * block.or_ones(block.weights)
        return np.vstack([x[1:] * -first.sum(axis=0), rows.by_threshold(first)])

    def _intervals(self, block: Block, x: Floats, parameters: Floats) -> _Intervals:
        beta, zeta = np.split(parameters, [len(x) - 1])
        eta = beta @ x[1:]
        if block.offset is not None:
            eta += block.offset * (block.or_ones(block.weights) > 0)
        category, latent = np.maximum(block.y, 0).astype(np.intp), METHODS[self.method]
        ends = np.array([[-FAR, *zeta], [*zeta, FAR]]).take(category, axis=1) - eta
        log_probability = latent.log_between(*ends)
        log_density, density_slopes = latent.log_density(ends)
        gradient = np.exp(log_density - log_probability)
        gradient[0] *= -1
        return _Intervals(category, len(zeta) + 1, log_probability, gradient, density_slopes)
