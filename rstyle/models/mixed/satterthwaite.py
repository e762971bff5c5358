"""Satterthwaite's degrees of freedom, as in Kuznetsova, Brockhoff and Christensen (2017)."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.progress import progress
from rstyle.models.mixed.optimiser import Chart
from rstyle.models.mixed.roots import Root, packed_spans, unpacked
from rstyle.numerics.satterthwaite import Curvature

if TYPE_CHECKING:
    from rstyle.models.mixed.criterion import Criterion

_STEP = 1e-4  # of central differences, in a chart's units


class Satterthwaite:
    """A variance on the boundary is taken as known. The work is done at the first call."""

    def __init__(self, criterion: "Criterion", roots: Sequence[Root]) -> None:
        self.criterion, self.roots = criterion, roots

    def __call__(self, combinations: Floats) -> Floats:
        return self._curvature.df_of(combinations @ self.criterion.least_squares.r_inverse)

    @cached_property
    def _curvature(self) -> Curvature:
        """For the criterion's orthonormal columns, from differences of its analytic gradient
        along the entries of the covariances' roots."""
        point = self.criterion(self.roots)
        covariance = point.orthonormal_root @ point.orthonormal_root.T
        moves = list(_moves(Chart(self.roots, np.zeros(0), point.slope())))
        hessian, changes = np.empty((len(moves),) * 2), np.empty((len(moves), *covariance.shape))
        for i, move in enumerate(progress(moves, "Degrees of freedom")):
            ahead, behind = (self._moved(move, step, moves) for step in (_STEP, -_STEP))
            hessian[i], changes[i] = ((ahead[j] - behind[j]) / (2 * _STEP) for j in (0, 1))
        values, vectors = np.linalg.eigh((hessian + hessian.T) / 2)
        errors = vectors[:, values > 1e-6] * np.sqrt(2 / values[values > 1e-6])
        of_sigma = covariance * (2 / self.criterion.df) ** 0.5  # what profiling it out has hidden
        return Curvature(covariance, np.array([*np.tensordot(errors, changes, (0, 0)), of_sigma]))

    def _moved(
        self, move: tuple[int, Floats], step: float, moves: Sequence[tuple[int, Floats]]
    ) -> tuple[Floats, Floats]:
        """The gradient along each of the moves, and the covariance of the coefficients."""
        roots, matrices = list(self.roots), [root.matrix for root in self.roots]
        matrices[move[0]] += step * move[1]
        roots[move[0]] = Root.of(matrices[move[0]])
        point = self.criterion(roots)
        gradient = point.slope().gradient
        by_root = [
            2 * root.axes @ unpacked(gradient[span]) @ root.axes.T @ matrix
            for root, matrix, span in zip(roots, matrices, packed_spans(roots), strict=True)
        ]
        along = np.array([np.vdot(by_root[t], direction) for t, direction in moves])
        return along, point.orthonormal_root @ point.orthonormal_root.T


def _moves(chart: Chart) -> Iterator[tuple[int, Floats]]:
    """A term, and a change of its root that keeps its rank. Together they span all such changes."""
    for t, (root, lengths) in enumerate(zip(chart.roots, chart.lengths, strict=True)):
        for column in np.flatnonzero(root.scales):
            for row in range(column, len(lengths)):
                direction = np.zeros(root.axes.shape)
                direction[:, column] = root.axes[:, row] * lengths[row]
                yield t, direction


def denominator_df(df: Floats) -> float:
    """Of the mean of independent squared t statistics: that of the F with the same expectation."""
    if np.ptp(df) < 1e-6 * df[0]:
        return float(df.mean())
    if df.min() <= 2:
        return 2.0
    expectation = (df / (df - 2)).sum()
    return float(2 * expectation / (expectation - len(df)))
