"""A fit by nonlinear least squares. Its covariance is that of the tangent plane."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd
from scipy.linalg import lapack

from rstyle.core.arguments import choice
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import shared, verb_method
from rstyle.design.block import Block
from rstyle.design.frame import ModelFrame
from rstyle.design.memory_frame import MemoryFrame
from rstyle.families.standard import GAUSSIAN
from rstyle.fit.base import component
from rstyle.fit.call import Call
from rstyle.fit.capabilities import Dispersed, Leverages, Outcomes, Profiled, snapped
from rstyle.inference.coefficients.confint import Parm, confint
from rstyle.inference.comparison.comparable import falls, require_same_outcome
from rstyle.inference.covariance.choice import covariance_for
from rstyle.labelled import anova_table, matrix, numbered
from rstyle.labelled.components import Components
from rstyle.models.nonlinear import profile
from rstyle.models.nonlinear.curve import Curve, CurveOnRows
from rstyle.models.nonlinear.solver import Result, SumOfSquares
from rstyle.models.nonlinear.summary import NonlinearSummary, convergence_lines
from rstyle.numerics.covariance import Covariance, column_squares
from rstyle.numerics.significance import f_p
from rstyle.printing.models import model_digits
from rstyle.printing.numbers import format_number, format_numbers
from rstyle.printing.vectors import named_vector
from rstyle.rlang.syntax.deparse import deparse, deparse_lines

_NO_TERMS = (
    "A nonlinear formula has parameters, and no terms or design matrix. Compare fits with anova() "
    "or AIC(), and test parameters with linearHypothesis()."
)


def _refusal() -> Any:
    """A new method each time, since each takes the name of its verb."""

    def refuse(self: Any, *args: Any, **kwargs: Any) -> NoReturn:
        raise RStyleError(_NO_TERMS)

    return verb_method(refuse)


class NonlinearFit(Profiled, Leverages, Outcomes, Dispersed):
    reported = ("response", "nobs", "sigma", "logLik", "AIC")
    wald_statistic = "F"

    curve: Curve
    result: Result
    bounds: tuple[Floats, Floats]
    algorithm: str

    @classmethod
    def of(
        cls, call: Call, frame: MemoryFrame, curve: Curve, result: Result, bounds: Any, how: str
    ) -> Self:
        estimates, _, rss = result.point
        return cls(
            call=call,
            frame=frame,
            estimates=estimates,
            dispersion=rss / (frame.nobs - len(estimates)),
            residual_deviance=rss,
            curve=curve,
            result=result,
            bounds=bounds,
            algorithm=how,
        )

    @property
    def parameter_names(self) -> tuple[str, ...]:
        return self.curve.names

    @property
    def parameter_columns(self) -> Ints:
        return np.full(len(self.estimates), -1)

    @property
    def regressor_names(self) -> tuple[str, ...]:
        return self.layout.terms.term_labels

    def regressors(self, block: Block) -> tuple[Floats, None]:
        """The formula's columns; for a factor, its level codes."""
        columns = [block.arrays[v][block.rows] for v in self.layout.terms.predictors]
        return np.array(columns, float).reshape(len(columns), block.size).T, None

    @np.errstate(all="ignore")
    def expected(self, x: Floats, offset: Floats | None, draws: Floats) -> Floats:
        return CurveOnRows(self.curve, x.T, len(x)).mean(draws)

    @property
    def out_of_range(self) -> str:
        return "a curve that is undefined"

    def perturbed(self, errors: Floats) -> Floats:
        return super().perturbed(errors).clip(*self.bounds)

    @cached_property
    def bread_root(self) -> Floats:
        inverse: Floats = lapack.dtrtri(self.result.point.triangle[:-1, :-1])[0]
        return inverse

    @cached_property
    def covariance(self) -> Covariance:
        kept = np.arange(self.rank)
        return Covariance.of(kept, self.bread_root, self.dispersion, self.df_residual)

    def _weighted_residuals(self, block: Block) -> Floats:
        weights = block.or_ones(block.weights)
        return np.sqrt(weights) * np.where(weights > 0, self.response_residuals(block), 0)

    @np.errstate(all="ignore")
    def score_columns(self, block: Block) -> Floats:
        """The weighted gradient. A row of weight 0 may lie where the curve is undefined."""
        on_rows = CurveOnRows(self.curve, self.regressors(block)[0].T, block.size)
        gradient, weights = (
            on_rows.mended_tangent(self.estimates)[:-1],
            block.or_ones(block.weights),
        )
        return np.where(weights > 0, gradient, 0) * np.sqrt(weights)

    def scores(self, block: Block) -> Floats:
        return self.score_columns(block) * self._weighted_residuals(block)

    def leverages(self) -> Callable[[Block], Floats]:
        return lambda block: snapped(column_squares(self.bread_root.T @ self.score_columns(block)))

    @property
    def weights_scale_noise(self) -> bool:
        return self.frame.is_weighted

    def draw_outcomes(self, mu: Floats, nuisance: Floats, generator: np.random.Generator) -> Floats:
        return GAUSSIAN.draw(mu, nuisance, generator)

    def log_likelihood(self) -> float:
        log_weights, rows = self.frame.in_memory("nls()").log_weights, self.frame.nobs
        with np.errstate(divide="ignore"):
            log_variance = np.log(2 * math.pi * self.residual_deviance / rows)
        return float(log_weights - rows * (log_variance + 1)) / 2

    @property
    def has_converged(self) -> bool:
        return self.result.failure is None

    @property
    def refits_exactly(self) -> bool:
        return False

    def refitted(self, frame: ModelFrame) -> Self:
        raise RStyleError(_NO_TERMS)

    def submodels(self, frame: ModelFrame) -> NoReturn:
        raise RStyleError(_NO_TERMS)

    Anova, add1, drop1, step, stepAIC, vif, model_matrix = (_refusal() for _ in range(7))

    @cached_property
    def squares(self) -> SumOfSquares:
        return SumOfSquares(self.curve, self.frame.in_memory("nls()"))

    holding, profile_limits = profile.holding, profile.limits

    @verb_method
    def confint(self, parm: Parm = None, level: float = 0.95, *, vcov: Any = None) -> pd.DataFrame:
        table = shared(confint)(self, parm, level, vcov=vcov)
        if vcov is None:
            table.columns = table.columns.str.replace(" ", "")
        return table

    @verb_method
    def summary(
        self,
        correlation: bool = False,
        *,
        vcov: Any = None,
        digits: int | None = None,
        signif_stars: bool | None = None,
    ) -> NonlinearSummary:
        names = self.parameter_names
        return NonlinearSummary.of(
            *(self, covariance_for(self, vcov), correlation, digits, signif_stars),
            sigma=math.sqrt(self.dispersion),
            df=(self.rank, self.df_residual),
            residuals=self.frame.per_row(self._weighted_residuals, padded=False),
            cov_unscaled=matrix(self.bread_root @ self.bread_root.T, names, names),
            convInfo=self.convInfo,
            _algorithm=self.algorithm,
        )

    @verb_method
    def resid(self, type: str = "response") -> Any:
        """As in R, "pearson" residuals are weighted, and in units of sigma."""
        if choice("type", type, ("response", "pearson")) == "response":
            return self.frame.per_row(self.response_residuals)
        return self.frame.per_row(lambda b: self._weighted_residuals(b) / self.dispersion**0.5)

    @verb_method
    def anova(self, *others: Any, test: str = "F") -> pd.DataFrame:
        """As in R, each F test has the variance of the larger of its own two models."""
        choice("test", test, ("F",))
        if not others:
            raise RStyleError("anova() compares two or more fits from nls(), one within another.")
        require_same_outcome("anova", fits := [self, *others])
        df, rss = np.array([(each.df_residual, each.residual_deviance) for each in fits]).T
        steps, gains = falls(df), falls(rss)
        larger = np.arange(len(fits)) - (steps < 0)
        with np.errstate(all="ignore"):
            f = np.where(steps == 0, np.nan, gains / steps / (rss / df)[larger])
        columns = {"Res.Df": df, "Res.Sum Sq": rss, "Df": steps, "Sum Sq": gains, "F value": f}
        columns["Pr(>F)"] = list(map(f_p, np.maximum(f, 0), np.abs(steps), df[larger]))
        models = (f"Model {k}: {each.terms.formula.text}" for k, each in enumerate(fits, 1))
        heading = ["Analysis of Variance Table\n", "\n".join(models)]
        return anova_table(columns, numbered(len(fits)), heading)

    def statistics(self, vcov: Any = None) -> dict[str, Any]:
        sigma = math.sqrt(self.dispersion)
        return {"sigma": sigma, "isConv": self.has_converged, "finTol": self.result.offset}

    def lines(self) -> list[str]:
        digits, data = model_digits(), self.call.shown.get("data")
        weighted = "weighted " * self.frame.has_unequal_weights
        return [
            "Nonlinear regression model",
            f"  model: {''.join(deparse_lines(self.terms.formula.tree))}",
            f"   data: {deparse(data) if data else 'parent.frame()'}",
            *named_vector(format_numbers(self.estimates, digits), self.parameter_names),
            f" {weighted}residual sum-of-squares: {format_number(self.residual_deviance, digits)}",
            *convergence_lines(self.convInfo, self.algorithm, digits),
        ]

    @component
    def residuals(self) -> Any:
        return self.frame.per_row(self.response_residuals, padded=False)

    @component
    def convInfo(self) -> Components:
        _, iterations, offset, failure = self.result
        return Components(
            isConv=not failure,
            finIter=iterations,
            finTol=offset,
            stopMessage=failure or "converged",
        )
