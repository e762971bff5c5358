"""A generalized linear model."""

import functools
import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from rstyle.core.arguments import number
from rstyle.core.arrays import Floats
from rstyle.core.errors import warn
from rstyle.core.verbs import verb_method
from rstyle.design.block import Block, Predictor
from rstyle.design.frame import ModelFrame
from rstyle.design.rank import rank_of
from rstyle.families.family import Family, mean_response, null_deviance
from rstyle.fit.base import component
from rstyle.fit.call import Call
from rstyle.fit.capabilities import Profiled
from rstyle.fit.separation import Separation
from rstyle.fit.submodels import Submodels
from rstyle.fit.working_problem import WorkingProblem
from rstyle.inference.comparison.criteria import AIC
from rstyle.models.generalized.anova import analyse_deviance
from rstyle.models.generalized.irls import Irls, Iteration, Step, working_response
from rstyle.models.generalized.separation import find_separation
from rstyle.models.generalized.submodels import GeneralizedSubmodels
from rstyle.models.generalized.summary import aic_text, summarise
from rstyle.numerics.least_squares import Solution
from rstyle.printing.models import model_digits, omitted_note, undefined
from rstyle.printing.numbers import signif

_ROUNDED_DEVIANCE = 1e-11  # what rounding leaves of a saturated fit's 0, of either sign


class GeneralizedFit(WorkingProblem, Profiled):
    reported = ("response", "family", "link", "nobs", "pseudo_r_squared", "logLik", "AIC", "theta")

    irls: Irls
    iteration: Iteration

    summary = verb_method(summarise)
    anova = verb_method(analyse_deviance)

    @classmethod
    def of(cls, call: Call, irls: Irls, iteration: Iteration) -> Self:
        last, frame, family = iteration.last, irls.frame, irls.family
        solution, dispersion, df = irls.solution(last), 1.0, math.inf
        if family.has_dispersion:
            df = frame.nobs - solution.rank
            with np.errstate(all="ignore"):
                pearson = frame.total(functools.partial(_pearson, family, last))
            dispersion = pearson / df if df else math.nan
        is_exact = solution.rank == frame.nobs and abs(last.deviance) < _ROUNDED_DEVIANCE
        return cls(
            call=call,
            frame=frame,
            family=family,
            estimates=last.eta.beta,
            residual_deviance=0.0 if is_exact else last.deviance,
            solution=solution,
            tol=irls.control.tol,
            dispersion=dispersion,
            dispersion_df=df,
            irls=irls,
            iteration=iteration,
        )

    @cached_property
    def eta(self) -> Predictor:
        return self.iteration.last.eta

    def working_weights(self, block: Block) -> Floats:
        with np.errstate(all="ignore"):
            return working_response(self.family, self.iteration.last.origin.eta, block)[1]

    def _aliasing(self) -> tuple[Solution, Callable[[Block], Floats | None]]:
        """Under separation, the working weights all but hide rows that the fit has seen."""
        return rank_of(self.frame, self.tol), lambda block: block.weights

    @cached_property
    def score_scale(self) -> float:
        """sandwich's own estimate of the dispersion."""
        if not self.family.has_dispersion:
            return 1.0
        squares = self.frame.total(lambda block: np.square(self.weighted_residuals(block)).sum())
        total = self.frame.total(lambda block: self.working_weights(block).sum())
        return float(squares / total) or 1.0

    @property
    def residual_type(self) -> str:
        return "deviance"

    def deviance_residuals(self, block: Block) -> Floats:
        return super().deviance_residuals(block) if self.df_residual else np.zeros(block.size)

    def at_dispersion(self, dispersion: float | None) -> Self:
        if dispersion is None:
            return self
        known = number("dispersion", dispersion, np.finfo(float).tiny)
        return replace(self, dispersion=known, dispersion_df=math.inf)

    def refitted(self, frame: ModelFrame) -> Self:
        irls = replace(self.irls, frame=frame)
        return self.of(self.call, irls, irls.maximise_unaided())

    @property
    def refits_exactly(self) -> bool:
        return "start" not in self.call.shown

    @property
    def has_converged(self) -> bool:
        return self.iteration.converged

    def submodels(self, frame: ModelFrame) -> Submodels:
        return GeneralizedSubmodels(self, frame)

    @cached_property
    def _kept_frame(self) -> ModelFrame:
        """An aliased column would make up for one that is held."""
        is_whole = self.rank == len(self.estimates)
        return self.frame if is_whole else self.frame.with_columns(self.solution.kept)

    def holding(
        self, index: int, value: float, last: Floats, ahead: Floats
    ) -> tuple[Floats, float]:
        kept, estimates = self.solution.kept, self.estimates.copy()
        # `last` is R's start, and in range. Only Newton's steps, which a canonical link gives, end
        # where they would have from any other.
        link = self.family.link
        is_newton = link == self.family.canonical_link and link in self.family.safe_links
        start = ahead if is_newton else last
        held = int(kept.searchsorted(index)), value
        irls = Irls(self._kept_frame, self.irls.family, self.irls.control, held)
        step = irls.maximise(start[kept]).last
        estimates[kept] = step.eta.beta
        return estimates, step.deviance

    @cached_property
    def separation(self) -> Separation | None:
        return find_separation(self)

    def warned(self) -> Self:
        """The fit, after any warning that its iteration calls for."""
        if self.separation:
            # ridge() is Gaussian unless it is told, and has only the canonical links.
            name = self.family.name
            has_ridge = (name, self.family.link) in (("binomial", "logit"), ("poisson", "log"))
            self.separation.warn(f' For finite ones, use ridge(..., family="{name}").' * has_ridge)
        if not self.converged:
            way_out = "" if self.separation else " Raise maxit=, or give start=."
            warn(f"The fit did not converge in {self.iter} iterations.{way_out}")
        elif self.boundary:
            warn(
                "A step left the range of the mean and was halved, so the fit may lie on its edge."
            )
        return self

    @property
    def weights_are_counts(self) -> bool:
        """So they are in a table of frequencies: a 0/1 outcome with whole weights."""
        if self.family.name != "binomial":
            return False
        outcome = self.frame.in_memory("A resample, or an average effect,").outcome
        if outcome.weights is None or outcome.trials is not None:
            return False
        weights, y = outcome.weights, outcome.y[outcome.weights > 0]
        return bool(weights.max() > 1 and not (weights % 1).any() and not (y % 1).any())

    def statistics(self, vcov: Any = None) -> dict[str, Any]:
        return {"null_deviance": self.null_deviance, "df_null": self.df_null}

    def lines(self) -> list[str]:
        digits, (first, *rest) = model_digits(), self.call.lines()
        deviances = self.null_deviance, self.residual_deviance
        null, residual = (undefined(signif(each, digits)) for each in deviances)
        aic = aic_text(signif(self.aic, digits), self.family)
        return [
            *("", f"Call:  {first}", *rest, "", *self.estimate_lines()),
            *[""] * (1 if len(self.estimates) else 2),
            f"Degrees of Freedom: {self.df_null} Total (i.e. Null);  {self.df_residual} Residual",
            *omitted_note(self.frame.omitted),
            f"Null Deviance:\t    {null} ",
            f"Residual Deviance: {residual} \tAIC: {aic}",
        ]

    @component
    def null_deviance(self) -> float:
        """That of the intercept alone, or of nothing, beside the offset."""
        frame, intercept = self.frame, self.layout.terms.intercept
        if intercept and frame.design.offset_keys:
            return self.refitted(frame.with_columns([0])).residual_deviance
        mean = mean_response(frame) if intercept else None
        with np.errstate(all="ignore"):
            return frame.total(functools.partial(null_deviance, self.family, mean))

    @component
    def df_null(self) -> int:
        return self.frame.nobs - self.layout.terms.intercept

    @component
    def aic(self) -> float:
        return AIC(self)

    @component
    def iter(self) -> int:
        return self.iteration.steps

    @component
    def converged(self) -> bool:
        return self.iteration.converged

    @component
    def boundary(self) -> bool:
        return self.iteration.last.left_range

    @component
    def control(self) -> dict[str, Any]:
        return self.irls.control._asdict()

    @component
    def linear_predictors(self) -> Any:
        return self.frame.per_row(self.eta, padded=False)

    @component
    def prior_weights(self) -> Any:
        return self.frame.per_row(lambda block: block.or_ones(block.weights), padded=False)


def _pearson(family: Family, step: Step, block: Block) -> float:
    weights = working_response(family, step.origin.eta, block)[1]
    residuals = working_response(family, step.eta, block)[0] - step.eta(block)
    return float(weights @ np.where(weights > 0, residuals, 0.0) ** 2)
