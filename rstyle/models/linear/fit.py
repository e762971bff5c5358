"""A linear model."""

import math
from typing import Any, Self

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.verbs import verb_method
from rstyle.design.block import Block
from rstyle.design.frame import ModelFrame
from rstyle.design.rank import solve_design
from rstyle.fit.call import Call
from rstyle.fit.linear_predictor import AdditiveErrors
from rstyle.fit.submodels import Submodels
from rstyle.fit.working_problem import WorkingProblem
from rstyle.labelled.components import LogLikelihood
from rstyle.models.linear.anova import analyse_variance
from rstyle.models.linear.submodels import LinearSubmodels
from rstyle.models.linear.summary import summarise
from rstyle.numerics.least_squares import Solution


class LinearFit(AdditiveErrors, WorkingProblem):
    reported = ("response", "nobs", "r_squared", "adj_r_squared", "sigma")
    cluster_type = "HC1"

    summary = verb_method(summarise)
    anova = verb_method(analyse_variance)

    @classmethod
    def of(cls, call: Call, frame: ModelFrame, solution: Solution, tol: float) -> Self:
        df = frame.nobs - solution.rank
        return cls(
            call=call,
            frame=frame,
            estimates=solution.coefficients,
            solution=solution,
            tol=tol,
            residual_deviance=solution.rss if df else 0.0,
            dispersion=solution.rss / df if df else math.nan,
            dispersion_df=df,
        )

    def refitted(self, frame: ModelFrame) -> Self:
        return self.of(self.call, frame, solve_design(frame, frame.triangle(), self.tol), self.tol)

    def submodels(self, frame: ModelFrame) -> Submodels:
        return LinearSubmodels(self, frame)

    def response_residuals(self, block: Block) -> Floats:
        difference = block.y - self.eta(block)
        if self.dispersion_df:
            return difference
        return np.where(block.or_ones(block.weights) > 0, 0.0, difference)  # the rest is rounding

    def statistics(self, vcov: Any = None) -> dict[str, Any]:
        return summarise(self, vcov=vcov).statistics()

    @verb_method
    def logLik(self, REML: bool = False) -> LogLikelihood:
        """The normal log-likelihood or, with `REML`, the restricted one."""
        value, n, rss = self.log_likelihood(), self.frame.nobs, self.residual_deviance
        if REML and (rss or not self.df_residual):  # a perfect fit's stays infinite
            with np.errstate(all="ignore"):
                value += _normal_peak(rss, self.df_residual) - _normal_peak(rss, n)
            value -= np.log(np.abs(self.solution.r.diagonal())).sum()
        return LogLikelihood(value, self.rank + 1, n - self.rank * REML)


def _normal_peak(rss: float, count: int) -> float:
    """The normal log-likelihood of so many residuals, at the variance that maximises it."""
    return -count * (np.log(2 * math.pi * rss) - np.log(count) + 1) / 2
