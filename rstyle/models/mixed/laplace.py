"""The deviance of a generalized linear mixed model, by Laplace's approximation, and its gradient.

With the spherical effects u at their mode, it is the rows' deviance + |u|² + log det M, where
M = Λ'Z'WZΛ + I. As in lme4, W holds the expected information. Importing this module loads numba.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg

from rstyle.core.arrays import Floats, plus_offset
from rstyle.design.rank import rank_of
from rstyle.families.family import Family
from rstyle.models.mixed.cholesky import Cholesky, Pattern
from rstyle.models.mixed.optimiser import Slope
from rstyle.models.mixed.random_design import RandomDesign
from rstyle.models.mixed.roots import Root
from rstyle.models.mixed.rows import Responses, Rows
from rstyle.numerics.triangle import reduce_rows

_MOST_STEPS = 200
_MOST_HALVINGS = 30
# What a Newton step may still promise. The determinant's error is of the order of its root.
_AT_MODE = 1e-20
_NEAR_MODE = 1e-8  # from here a step that promises no less than the last one shows rounding


class Expansion(NamedTuple):
    """The rows' deviance about some η, to second order."""

    rows: Rows
    products: list[Floats]  # Z'WZ, with the observed information for W


class Mode(NamedTuple):
    spherical: Floats
    rows: Rows
    products: list[Floats]
    factor: Cholesky  # of those


Near = Expansion | Mode


class Laplace:
    """The free parameters are the coefficients of orthonormal combinations of X's columns."""

    def __init__(self, z: RandomDesign, family: Family) -> None:
        self.z, self.pattern, block = z, Pattern(z), z.frame.as_block()
        self.responses, self.offset = Responses(family, block), block.offset
        self.basis = basis = rank_of(z.frame)
        self.x = basis.r_inverse.T @ block.x().T[basis.kept]

    def times(self, effects: Floats) -> Floats:
        """Z times a vector, or columns."""
        return np.concatenate([self.z.times(block, effects) for block in self.z.frame.blocks])

    def sums(self, values: Floats) -> Floats:
        """Z' times a vector."""
        return self.z.transposed_times(lambda block: values[block.rows])[:, 0]

    def products(self, weights: Floats) -> list[Floats]:
        return self.z.products(lambda block: weights[block.rows])

    def about(self, eta: Floats) -> Expansion:
        rows = Rows(self.responses, eta)
        return Expansion(rows, self.products(rows.observed))

    def at(self, roots: Sequence[Root], free: Floats, near: Near | None = None) -> "Approximation":
        return Approximation(self, roots, free, near)

    def objective(self, near: Near | None = None) -> "Objective":
        """For one search. Each point's mode is sought from that of the best point so far."""
        lowest = math.inf

        def at(roots: Sequence[Root], free: Floats) -> Approximation:
            nonlocal near, lowest
            if (point := self.at(roots, free, near)).deviance < lowest:
                near, lowest = point.mode, point.deviance
            return point

        return at


Objective = Callable[[Sequence[Root], Floats], "Approximation"]


class Approximation:
    """The deviance is infinite if the effects have no mode within the link's range."""

    def __init__(
        self, model: Laplace, roots: Sequence[Root], free: Floats, near: Near | None
    ) -> None:
        self.model, self.roots, self.free, self.deviance = model, roots, free, math.inf
        self.fixed = plus_offset(free.dot(model.x), model.offset)
        if (
            mode := (near and self._mode(self._guess(near))) or self._mode(self._typical())
        ) is None:
            return
        self.mode, self.factor = mode, mode.factor
        if not model.responses.is_canonical:
            self.factor = self._factor(model.products(mode.rows.expected))
        self.penalized = _penalized(mode.spherical, mode.rows)
        self.deviance = self.penalized + self.factor.log_determinant

    def _factor(self, products: Sequence[Floats]) -> Cholesky:
        return Cholesky(self.model.pattern, products, self.roots)

    def rows_at(self, spherical: Floats) -> Rows:
        effects = self.model.z.mixed([root.matrix for root in self.roots], spherical)
        return Rows(self.model.responses, self.fixed + self.model.times(effects))

    def _typical(self) -> Floats:
        return np.zeros(self.model.z.size)

    def _guess(self, near: Near) -> Floats:
        """The mode, were the rows' deviance the quadratic that it is about another one."""
        rows, factor = near.rows, self._factor(near.products)
        pulls = rows.scores + rows.observed * (rows.eta - self.fixed)
        return factor.solve(factor.to_spherical(self.model.sums(pulls)))

    def _mode(self, spherical: Floats) -> Mode | None:
        """By Newton's method; by Fisher's scoring where the deviance is not convex."""
        model, rows, before = self.model, self.rows_at(spherical), math.inf
        if not (value := _penalized(spherical, rows)) < math.inf:
            return None
        for _ in range(_MOST_STEPS):
            factor = self._factor(products := model.products(rows.observed))
            if not (is_convex := factor.log_determinant < math.inf):
                factor = self._factor(model.products(rows.expected))
            pull = factor.to_spherical(model.sums(rows.scores)) - spherical
            promise = pull.dot(step := factor.solve(pull))
            if promise < _AT_MODE or before / 2 < promise < _NEAR_MODE:
                return Mode(spherical + step, rows, products, factor) if is_convex else None
            ceiling, before = value + _NEAR_MODE * (1 + value), promise
            for _ in range(_MOST_HALVINGS):
                rows = self.rows_at(spherical + step)
                if (value := _penalized(spherical + step, rows)) <= ceiling:
                    break
                step /= 2
            else:
                return None
            spherical = spherical + step
        return None

    @property
    def effects(self) -> Floats:
        return self.factor.to_effects(self.mode.spherical)

    @cached_property
    def triangle(self) -> Floats:
        """R'R is the free parameters' information, once the effects have made up for them."""
        model, factor, weights = self.model, self.factor, self.mode.rows.expected
        if not len(x := model.x):
            return np.zeros((0, 0))
        sides = model.z.transposed_times(lambda b: x[:, b.rows] * weights[b.rows], len(x))
        made_up = factor.solve(factor.to_spherical(sides))
        left = (x - model.times(factor.to_effects(made_up)).T) * np.sqrt(weights)
        return reduce_rows(np.hstack([left, made_up.T]))

    def through_mode(self, by_row: Floats, by_effect: Floats | float = 0) -> tuple[Floats, Floats]:
        """Of a function with these partial derivatives in η and in u: those in η once the mode
        has followed a change, and the solution v by which it follows."""
        model, (_, rows, _, factor) = self.model, self.mode
        v = factor.solve(factor.to_spherical(model.sums(by_row)) + by_effect)
        return by_row - rows.observed * model.times(factor.to_effects(v)), v

    def leverages(self) -> Floats:
        """Each row's z'ΛM⁻¹Λ'z, the derivative of log det M in its weight."""
        z, covariances = self.model.z, self.factor.conditional_covariances()
        return np.concatenate([z.quadratic_forms(block, covariances) for block in z.frame.blocks])

    def nears_edge(self) -> bool:
        """Whether a row's η is within its conditional standard deviation of leaving the range."""
        eta, spreads = self.mode.rows.eta, np.sqrt(abs(self.leverages()))
        moved = (Rows(self.model.responses, eta + side * spreads) for side in (-1, 1))
        return any(np.isnan(rows.deviances).any() for rows in moved)

    def gradient(self) -> Floats:
        u, rows, factor = self.mode.spherical, self.mode.rows, self.factor
        by_row, v = self.through_mode(self.leverages() * rows.expected_slopes)
        of_covariances = self.of_determinant.gradient + factor.outer_sums(v - u, u)
        return np.append(of_covariances, self.model.x.dot(by_row - 2 * rows.scores))

    @cached_property
    def of_determinant(self) -> Slope:
        return self.factor.slope()

    def slope(self) -> Slope:
        of_free = 2 * self.triangle.T.dot(self.triangle)
        return Slope(self.gradient(), linalg.block_diag(self.of_determinant.information, of_free))


def _penalized(spherical: Floats, rows: Rows) -> float:
    return float(rows.deviances.sum() + spherical.dot(spherical))
