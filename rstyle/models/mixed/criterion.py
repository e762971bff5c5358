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
from rstyle.models.mixed.cholesky import Cholesky, Pattern, traces
from rstyle.models.mixed.optimiser import Slope
from rstyle.models.mixed.random_design import RandomDesign
from rstyle.models.mixed.roots import Root, packed, spans_for, unpacked
from rstyle.models.mixed.terms import RandomTerm
from rstyle.numerics.least_squares import TOLERANCE

_FEW_EFFECTS = 1000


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
        self._log_weights = z.frame.log_weights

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
        """By moments: r'r and each term's squares of Z'r, equated to what is expected of them."""
        single, double = traces(self.z, self.products)
        squares = [packed(own.dot(own.T)) for own in self.z.by_term(self.sides[:, -1])]
        expected = np.block([[double, single[:, None]], [single, self.frame.nobs]])
        found = np.linalg.lstsq(expected, np.concatenate([*squares, [1]]), rcond=1e-12)[0]
        found /= max(found[-1], 0.02 / self.frame.nobs)
        spans = spans_for(term.width for term in self.z.terms)
        spectra = (np.linalg.eigh(unpacked(found[span])) for span in spans)
        return [Root.of(axes * np.sqrt(values.clip(0.1))) for values, axes in spectra]

    def restarts(self) -> list[list[Root]]:
        """With few groups, the criterion may have a minimum where their differences pass for noise,
        and another where they are all but fixed effects."""
        if self.z.size > _FEW_EFFECTS or self.pattern.dense > _FEW_EFFECTS // 5:
            return []
        axes = [np.eye(term.width) for term in self.z.terms]
        return [[Root.of(each * scale) for each in axes] for scale in (0, 30)]

    def absorbed_terms(self) -> list[RandomTerm]:
        """Those with effects in the span of X, of which the restricted likelihood says nothing."""
        terms = zip(self.z.terms, self.z.by_term(self.sides[:, :-1]), strict=True)
        flat = ((term, own.reshape(term.width, -1)) for term, own in terms)
        return [t for t, own in flat if np.linalg.eigvalsh(own.dot(own.T))[-1] > t.levels - 1e-6]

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
        of_determinant, information = self.factor.slope()
        whitened = self._spherical.dot(self._inverse * np.sqrt(self._counts))
        gradient = of_determinant - self.factor.outer_sums(whitened, whitened)
        # Estimating σ takes some of the information. Far from the minimum, to allow for that
        # would make a step overshoot.
        here = np.concatenate([packed(np.diag(root.scales**2)) for root in self.factor.roots])
        if abs(gradient.dot(here)) < 0.1 * of_determinant.dot(here):
            rows = max(self.criterion.frame.nobs, 1.1 * self.criterion.z.size)
            information -= np.multiply.outer(of_determinant, of_determinant / rows)
        return Slope(gradient, information)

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
