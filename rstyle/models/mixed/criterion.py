"""The deviance or the REML criterion of a linear mixed model, with β and σ profiled out.

After one pass for the cross-products of [Z X y], its cost does not depend on the number of rows.
Importing this module loads numba.
"""

import copy
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import lapack

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.design.block import Block
from rstyle.design.rank import solve_design
from rstyle.models.linear.scale import require_squarable
from rstyle.models.mixed.cholesky import Cholesky, Pattern
from rstyle.models.mixed.optimiser import Slope
from rstyle.models.mixed.random_design import RandomDesign
from rstyle.models.mixed.roots import Root
from rstyle.numerics.least_squares import TOLERANCE


class Criterion:
    """X is taken as orthonormal combinations, and y as its residual from them, of length 1."""

    def __init__(self, z: RandomDesign, is_restricted: bool) -> None:
        self.frame, self.z, self.pattern = z.frame, z, Pattern(z)
        triangle = z.frame.triangle()
        require_squarable(z.frame, triangle[:, -1])
        self.least_squares = solution = solve_design(z.frame, triangle, TOLERANCE)
        if solution.leaves_under(0, 1e-14) or not solution.rss or solution.rank >= z.frame.nobs:
            raise self._exact_fit("fixed effects")
        self.is_restricted = is_restricted and solution.rank > 0
        self._mixture = np.zeros((solution.rank + 1, len(solution.coefficients) + 1))
        self._mixture[:-1, solution.kept] = solution.r_inverse.T
        self._mixture[-1] = np.append(-np.nan_to_num(solution.coefficients), 1) / solution.rss**0.5
        self.gram = np.zeros((solution.rank + 1,) * 2)
        self.sides = z.transposed_times(self._weighted_and_counted, solution.rank + 1)
        self.products = z.products(lambda block: block.weights)
        weights = z.frame.outcome.weights
        self._log_weights = 0.0 if weights is None else np.log(weights[z.frame.counted]).sum()

    def with_restriction(self, is_restricted: bool) -> Self:
        other = copy.copy(self)
        other.is_restricted = is_restricted
        return other

    @property
    def df(self) -> int:
        return self.frame.nobs - self.least_squares.rank * self.is_restricted

    @property
    def constant(self) -> float:
        """The part that the units of X and y, and the weights, bring."""
        solution = self.least_squares
        of_y = self.df * (1 + math.log(2 * math.pi * solution.rss / self.df))
        of_x = 2 * np.log(abs(solution.r.diagonal())).sum() if self.is_restricted else 0
        return of_y + of_x - self._log_weights

    def start(self) -> list[Root]:
        return [Root.of(np.eye(term.width)) for term in self.z.terms]

    def require_residual_variance(self, unexplained: float) -> None:
        if unexplained < 1e-14:
            raise self._exact_fit("fixed and random effects")

    def _exact_fit(self, by: str) -> RStyleError:
        return RStyleError(
            f"The {by} fit {self.frame.design.label(0)} exactly, which leaves no residual variance "
            "to estimate."
        )

    def _columns(self, block: Block) -> Floats:
        return self._mixture.dot(block.beside(block.y, self.frame.design.layout))

    def _weighted_and_counted(self, block: Block) -> Floats:
        columns = self._columns(block)
        weighted = columns if block.weights is None else columns * block.weights
        self.gram += weighted.dot(columns.T)
        return weighted

    def residual_gram(self, effects: Floats) -> Floats:
        """The cross-products of what Z times these effects leaves of each column."""

        def of_block(block: Block) -> Floats:
            left = self._columns(block).T - self.z.times(block, effects)
            return (left.T * block.or_ones(block.weights)).dot(left)

        return self.frame.total(of_block)

    def __call__(self, roots: Sequence[Root], free: Floats | None = None) -> "Profiled":
        return Profiled(self, roots)


class Profiled:
    """The penalized least-squares solution at some covariances."""

    def __init__(self, criterion: Criterion, roots: Sequence[Root]) -> None:
        self.criterion, self.deviance = criterion, math.inf
        self.factor = factor = Cholesky(criterion.pattern, criterion.products, roots)
        if factor.log_determinant == math.inf:
            return
        sides = factor.to_spherical(criterion.sides)
        self._spherical = spherical = factor.solve(sides)
        self._triangle, failed = lapack.dpotrf(criterion.gram - sides.T.dot(spherical))
        if failed or self._triangle.diagonal().min() < 1e-2:  # the difference lost its digits
            gram = criterion.residual_gram(factor.to_effects(spherical))
            self._triangle, failed = lapack.dpotrf(gram + spherical.T.dot(spherical))
        if not failed:
            self._counts = np.full(len(self._triangle), float(criterion.is_restricted))
            self._counts[-1] = criterion.df
            logs = 2 * self._counts.dot(np.log(self._triangle.diagonal()))
            self.deviance = float(factor.log_determinant + logs + criterion.constant)

    @cached_property
    def _inverse(self) -> Floats:
        return lapack.dtrtri(self._triangle)[0]

    def slope(self) -> Slope:
        gradient, information = self.factor.slope()
        whitened = self._spherical.dot(self._inverse * np.sqrt(self._counts))
        return Slope(gradient - self.factor.outer_sums(whitened, whitened), information)

    @property
    def unexplained(self) -> float:
        """The penalized sum of squares, as a share of what X alone leaves."""
        return float(self._triangle[-1, -1] ** 2)

    @property
    def variance(self) -> float:
        """σ²."""
        return self.unexplained * self.criterion.least_squares.rss / self.criterion.df

    @property
    def _residual_mixture(self) -> Floats:
        """The combination of the criterion's columns that is y - Xβ."""
        length = math.sqrt(self.criterion.least_squares.rss)
        return self._inverse[:, -1] * self._triangle[-1, -1] * length

    @property
    def beta(self) -> Floats:
        """NaN where aliased."""
        least_squares = self.criterion.least_squares
        beta = least_squares.coefficients.copy()
        beta[least_squares.kept] -= least_squares.r_inverse.dot(self._residual_mixture[:-1])
        return beta

    @property
    def effects(self) -> Floats:
        return self.factor.to_effects(self._spherical.dot(self._residual_mixture))

    @property
    def orthonormal_root(self) -> Floats:
        """An upper triangular root of the covariance of the combinations' coefficients."""
        return self._inverse[:-1, :-1] * math.sqrt(self.variance)

    @property
    def covariance_root(self) -> Floats:
        """The same of β."""
        return self.criterion.least_squares.r_inverse.dot(self.orthonormal_root)
