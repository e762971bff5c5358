"""The regressions within a fit with instruments, as fits to which any covariance applies."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.design.block import Block
from rstyle.design.layout import Layout
from rstyle.design.quadratic_forms import squared_norms
from rstyle.fit.base import component
from rstyle.fit.capabilities import HasCovariance, Leverages, snapped
from rstyle.numerics.covariance import Covariance
from rstyle.numerics.least_squares import Solution


class Stage(Leverages):
    """Least squares on mixtures of the instruments and the regressors."""

    wald_statistic = "F"

    solution: Solution
    sources: Layout  # of the columns that are mixed
    mixtures: Floats  # those columns x the parameters that are not aliased

    def errors(self, block: Block) -> Floats:
        """The residuals."""
        raise NotImplementedError

    @cached_property
    def covariance(self) -> Covariance:
        return Covariance.of(self.solution.kept, self.bread_root, self.dispersion, self.df_residual)

    @property
    def bread_root(self) -> Floats:
        return self.solution.r_inverse

    def score_columns(self, block: Block) -> Floats:
        return self.mixtures.T @ block.columns(self.sources)

    def scores(self, block: Block) -> Floats:
        scores, errors = self.score_columns(block), self.errors(block)
        scores *= errors if block.weights is None else errors * block.weights
        return scores

    def leverages(self) -> Callable[[Block], Floats]:
        every = np.arange(len(self.mixtures))
        norms = squared_norms(self.sources, every, self.mixtures @ self.bread_root)
        return lambda block: snapped(norms(block) * block.or_ones(block.weights))


class Auxiliary(Stage):
    """The regression behind a diagnostic test, which is an ordinary linear model."""

    cluster_type = "HC1"

    names: tuple[str, ...]
    target: Floats | None  # the response as a mixture, unless it is the model's own

    @property
    def parameter_names(self) -> tuple[str, ...]:
        return self.names

    def expected(self, x: Floats, offset: Floats | None, draws: Floats) -> Floats:
        return draws @ x.T

    def errors(self, block: Block) -> Floats:
        fitted = self.mixtures @ self.estimates[self.solution.kept]
        if self.target is not None:
            return self.sources.times(self.target - fitted, block.arrays, block.rows)
        return block.y_less_offset() - self.sources.times(fitted, block.arrays, block.rows)


class FirstStages(HasCovariance):
    """Every endogenous regressor on the instruments, as one multivariate regression."""

    wald_statistic = "F"

    names: tuple[str, ...]
    joint: Covariance

    @property
    def parameter_names(self) -> tuple[str, ...]:
        return self.names

    @property
    def covariance(self) -> Covariance:
        return self.joint

    def expected(self, x: Floats, offset: Floats | None, draws: Floats) -> Floats:
        return draws @ x.T

    @component
    def df_residual(self) -> float:
        return self.joint.df
