"""A mixed model's deviance in all its parameters, with none profiled out."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import linalg

from rstyle.core.arrays import Floats
from rstyle.models.mixed.optimiser import Point, Slope
from rstyle.models.mixed.roots import Root

if TYPE_CHECKING:
    from rstyle.models.mixed.criterion import Criterion

Objective = Callable[[Sequence[Root], Floats], Point]


class Surface(NamedTuple):
    """The free parameters are combinations of β and then, if the model has a σ, log(σ² / σ̂²)."""

    objective: Callable[[], Objective]  # a fresh one for each search
    free: Floats  # at the estimates
    to_beta: Floats  # takes a change in the combinations to one in the β that are not aliased


def linear_surface(criterion: "Criterion", roots: Sequence[Root]) -> Surface:
    """About the maximum of the full likelihood, which is at `roots`."""
    best = criterion(roots)
    estimates, root, variance = best.beta, best.covariance_root, best.variance

    def objective(roots: Sequence[Root], free: Floats) -> Point:
        beta = estimates[criterion.least_squares.kept] + root.dot(free[:-1])
        return _Unprofiled(criterion, roots, beta, root, variance * float(np.exp(free[-1])))

    return Surface(lambda: objective, np.zeros(len(root) + 1), root)


class _Unprofiled:
    """The profiled deviance, plus what it costs to have β and σ² elsewhere."""

    def __init__(
        self,
        criterion: "Criterion",
        roots: Sequence[Root],
        beta: Floats,
        axes: Floats,
        variance: float,
    ) -> None:
        self.criterion, self.beta, self.variance = criterion, beta, variance
        self.best, self.deviance = criterion(roots), math.inf
        if self.best.deviance == math.inf or not 0 < variance < math.inf:
            return
        solution, ratio = criterion.least_squares, self.best.variance / variance
        whiten = np.linalg.inv(self.best.orthonormal_root).dot(solution.r) * math.sqrt(ratio)
        self.errors = whiten.dot(beta - self.best.beta[solution.kept])
        self.rates = whiten.dot(axes)
        self.squares = criterion.df * ratio + self.errors.dot(self.errors)
        self.deviance = self.best.deviance + self.squares - criterion.df * (1 + math.log(ratio))

    def slope(self) -> Slope:
        criterion, factor = self.criterion, self.best.factor
        solution = criterion.least_squares
        moved = solution.r.dot(solution.coefficients[solution.kept] - self.beta)
        residual = np.append(moved, math.sqrt(solution.rss)) / math.sqrt(self.variance)
        u = factor.solve(factor.to_spherical(criterion.sides.dot(residual)))
        of_determinant, information = factor.slope()
        gradient = [
            of_determinant - factor.outer_sums(u, u),
            2 * self.errors.dot(self.rates),
            [criterion.df - self.squares],
        ]
        rows = max(criterion.df, 1.1 * criterion.z.size)
        joint = linalg.block_diag(information, 2 * self.rates.T.dot(self.rates), rows)
        joint[-1, : len(information)] = joint[: len(information), -1] = of_determinant
        return Slope(np.concatenate(gradient), joint)
