"""A fit that ends in a weighted least-squares problem, whose rows have leverage and influence."""

import math
import sys
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg

from rstyle.core.arrays import Floats
from rstyle.design.block import Block
from rstyle.design.quadratic_forms import squared_norms
from rstyle.families.family import Scale, total_weight
from rstyle.fit.base import component
from rstyle.fit.capabilities import Dispersed, Leverages, Likelihood
from rstyle.fit.linear_predictor import Distribution
from rstyle.labelled import matrix, vector
from rstyle.labelled.components import Components
from rstyle.numerics.covariance import Covariance
from rstyle.numerics.least_squares import Solution


class WorkingProblem(Distribution, Likelihood, Leverages, Dispersed):
    role = "a least-squares problem of the kind that lm() and glm() solve"

    solution: Solution
    tol: float  # by which the solution's rank was decided
    dispersion_df: float  # infinite where the dispersion is known

    @cached_property
    def covariance(self) -> Covariance:
        solution = self.solution
        return Covariance.of(solution.kept, solution.r_inverse, self.dispersion, self.dispersion_df)

    @component
    def rank(self) -> int:
        return self.solution.rank

    @property
    def nuisance(self) -> dict[str, float]:
        return {"dispersion": self.dispersion} if self.family.counts_dispersion else {}

    @property
    def likelihood_name(self) -> tuple[object, ...]:
        return type(self), *self.family.likelihood_name

    def log_likelihood(self) -> float:
        if not self.family.has_likelihood:
            return math.nan
        frame = self.frame
        scale = Scale(self.residual_deviance, frame.nobs, frame.total(total_weight))
        with np.errstate(all="ignore"):
            return frame.total(lambda block: self.family.log_likelihood(block, self.mu, scale))

    def _aliasing(self) -> tuple[Solution, Callable[[Block], Floats | None]]:
        return self.solution, self.working_weights

    def kept_columns(self, block: Block) -> Floats:
        """The columns of X that are not aliased, transposed."""
        columns, kept = block.x().T, self.solution.kept
        return columns if len(kept) == len(columns) else columns[kept]

    def weighted_residuals(self, block: Block, power: float = 1) -> Floats:
        """The working residuals, times a power of their weights."""
        residuals, weights = self.working_residuals(block), self.working_weights(block)
        return (
            residuals if weights is None else np.where(weights > 0, residuals, 0) * weights**power
        )

    def score_columns(self, block: Block) -> Floats:
        return self.kept_columns(block)

    def scores(self, block: Block) -> Floats:
        scores = self.kept_columns(block)
        scores *= self.weighted_residuals(block)
        return scores

    @property
    def bread_root(self) -> Floats:
        return self.solution.r_inverse

    def meat(self, inflation: Callable[[Block], Floats] | None = None) -> Floats:
        """Through a triangle, so that a large factor needs no dummies."""

        def working(block: Block) -> tuple[Floats, Floats]:
            squares = self.weighted_residuals(block) ** 2
            return block.y, squares if inflation is None else squares * inflation(block)

        root = self.frame.triangle(working)[:, self.solution.kept] @ self.bread_root
        return root.T @ root

    def q(self, block: Block) -> Floats:
        """These rows of the Q factor of the weighted design, transposed."""
        q, weights = self.bread_root.T @ self.kept_columns(block), self.working_weights(block)
        if weights is not None:
            q *= np.sqrt(weights)
        return q

    @cached_property
    def nearly_one(self) -> float:
        """A leverage within rounding error of 1 is 1. The error grows with the collinearity."""
        magnification = float(self.solution.magnifications.max(initial=1))
        return 1 - min(1000 * sys.float_info.epsilon * magnification, 1e-6)

    def leverages(self) -> Callable[[Block], Floats]:
        """The diagonal of the hat matrix, which is never formed."""
        norms, nearly_one = (
            squared_norms(self.layout, self.solution.kept, self.bread_root),
            self.nearly_one,
        )

        def of_block(block: Block) -> Floats:
            hat, weights = norms(block), self.working_weights(block)
            if weights is not None:
                hat *= weights
            hat[hat > nearly_one] = 1.0
            return hat

        return of_block

    @component
    def x(self) -> Any:
        return self.frame.per_row(Block.x, self.layout.names, padded=False)

    @component
    def y(self) -> Any:
        return self.frame.per_row(lambda block: block.y, padded=False)

    @component
    def qr(self) -> Components:
        kept, names = self.solution.kept, self.kept_names
        pivot = np.append(kept, np.isnan(self.estimates).nonzero()[0]) + 1
        return Components(R=matrix(self.solution.r, names, names), rank=self.rank, pivot=pivot)

    @component
    def effects(self) -> pd.Series:
        """Q'y, which needs the whole of Q: the fit itself keeps only the first `rank` values."""

        def weighted(block: Block) -> Floats:
            """The rows of [X y] in the last solve, then their weights."""
            target = self.eta(block) + self.working_residuals(block)
            if block.offset is not None:
                target -= block.offset
            weights = block.or_ones(self.working_weights(block))
            return np.column_stack([self.kept_columns(block).T, target, weights])

        rows = self.frame.in_memory("effects").collect(weighted)
        rows = rows[rows[:, -1] > 0]
        rows = rows[:, :-1] * np.sqrt(rows[:, -1:])
        x, effects = rows[:, :-1], rows[:, -1:]
        if self.rank:
            (reflectors, tau), _ = linalg.qr(x, mode="raw")
            effects = linalg.lapack.dormqr("L", "T", reflectors, tau, effects, 64)[0]
        return vector(effects[:, 0], self.kept_names + [""] * (len(rows) - self.rank))
