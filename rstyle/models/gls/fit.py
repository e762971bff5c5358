"""A linear model whose errors are correlated, or differ in variance."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.linalg import lapack

from rstyle.core.arguments import choice
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.core.threads import serial_blas
from rstyle.core.verbs import verb_method
from rstyle.design.block import Block, Predictor
from rstyle.design.frame import ModelFrame
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.rank import solve_design
from rstyle.families.family import Family
from rstyle.families.standard import GAUSSIAN
from rstyle.fit.base import component
from rstyle.fit.call import Call
from rstyle.fit.capabilities import Dispersed, Likelihood
from rstyle.fit.linear_predictor import LinearPredictor
from rstyle.inference.coefficients.confint import confint_default
from rstyle.inference.extract import sigma, vcov
from rstyle.inference.influence.formula_plots import plot_by_formula
from rstyle.inference.means.modes import HasModes
from rstyle.labelled.components import LogLikelihood
from rstyle.models.gls import means
from rstyle.models.gls.anova import analyse
from rstyle.models.gls.errors import Errors
from rstyle.models.gls.likelihood import Optimum, ProfiledLikelihood
from rstyle.models.gls.summary import fit_lines, summarise
from rstyle.numerics.covariance import Covariance
from rstyle.numerics.least_squares import TOLERANCE, Solution

_MOST_ROUNDS = 200  # of the mean and the variance that follows it


class GlsFit(LinearPredictor, Likelihood, HasModes, Dispersed):
    role = "a structure for the errors, as in gls(); confint() serves any fit"
    reported = ("response", "estimator", "nobs", "sigma", "logLik", "AIC")
    wald_term_tests = ("Chisq",)
    counts_nuisance = True
    lists_aliased = False

    frame: MemoryFrame
    family: Family = GAUSSIAN
    least_squares: Solution
    errors: Errors
    optimum: Optimum
    is_reml: bool

    summary = verb_method(summarise)
    anova = verb_method(analyse)
    confint = verb_method(confint_default.__wrapped__)  # type: ignore[attr-defined]
    lines = fit_lines
    modes = means.modes
    curvature = cached_property(means.curvature)

    @classmethod
    def of(cls, call: Call, frame: MemoryFrame, errors: Errors, is_reml: bool) -> Self:
        plain = solve_design(frame, frame.triangle(), TOLERANCE)
        if (
            not plain.rss > 1e-28 * np.vdot(plain.effects, plain.effects)
            or len(frame) <= plain.rank
        ):
            raise RStyleError(
                "The model fits every row exactly, so there are no errors for gls() to describe."
            )
        columns = _standardized(frame, plain, errors)
        estimates, optimum = plain.coefficients, None
        for _ in range(_MOST_ROUNDS):
            if errors.follows_mean:
                errors = errors.at_mean(frame, frame.collect(Predictor(estimates)))
            likelihood = ProfiledLikelihood(columns=columns, errors=errors, is_restricted=is_reml)
            with serial_blas(), np.errstate(all="ignore"):
                found = likelihood.maximum(optimum.free) if optimum else likelihood.highest()
            optimum = _checked(found)
            r, last, estimates = optimum.triangle, estimates, plain.coefficients.copy()
            if plain.rank:
                shift = lapack.dtrtrs(r[:-1, :-1], r[:-1, -1])[0]
                estimates[plain.kept] += plain.r_inverse @ shift * math.sqrt(plain.rss)
            moved = plain.r @ (estimates - last)[plain.kept]
            if not errors.follows_mean or moved @ moved < 1e-18 * plain.rss:
                break
        else:
            raise RStyleError(
                "The fitted values and the variances that follow them do not settle, as happens "
                "when some are near 0. Give varPower() a covariate from the data."
            )
        log_det = np.log(abs(plain.r.diagonal())).sum()
        log_likelihood = optimum.value - likelihood.size * math.log(plain.rss) / 2
        log_sigma = math.log(abs(r[-1, -1]) * math.sqrt(plain.rss / likelihood.size))
        with np.errstate(over="ignore"):
            dispersion = float(np.exp(2 * (log_sigma - optimum.log_scale)))
        return cls(
            call=call,
            frame=frame,
            estimates=estimates,
            dispersion=dispersion,
            residual_deviance=-2 * float(log_likelihood - is_reml * log_det),
            least_squares=plain,
            errors=errors,
            optimum=optimum,
            is_reml=is_reml,
        )

    def warned(self) -> Self:
        if names := self.optimum.unsettled:
            warn(
                f"The likelihood has no peak in {listing(names)}: the estimate lies at the edge of "
                "its range, or the data say nothing of it. Fit a simpler structure."
            )
        return self

    def refitted(self, frame: ModelFrame) -> Self:
        return self.of(self.call, frame.in_memory("gls()"), self.errors, self.is_reml)

    @property
    def refits_exactly(self) -> bool:
        return False  # a weight of 0 can't take a row out of its series

    def description(self) -> dict[str, Any]:
        return super().description() | {"estimator": "GLS, REML" if self.is_reml else "GLS, ML"}

    @property
    def is_restricted(self) -> bool:
        return self.is_reml

    @property
    def likelihood(self) -> ProfiledLikelihood:
        columns = _standardized(self.frame, self.least_squares, self.errors)
        return ProfiledLikelihood(columns=columns, errors=self.errors, is_restricted=self.is_reml)

    @cached_property
    def covariance(self) -> Covariance:
        """As in nlme, the variance here is over n - p, by ML too."""
        plain, r = self.least_squares, self.optimum.triangle
        root = plain.r_inverse @ np.linalg.inv(r[:-1, :-1])
        scale = abs(r[-1, -1]) * math.sqrt(plain.rss / self.df_residual)
        return Covariance(plain.kept, root * scale, self.df_residual)

    def _aliasing(self) -> tuple[Solution, Callable[[Block], Floats | None]]:
        return self.least_squares, lambda block: None

    @property
    def nuisance(self) -> dict[str, float]:
        names, count = self.errors.names, self.errors.rho_count
        if self.errors.spread and (structure := self.errors.spread.structure).groups:
            kind = {"varIdent": "ratio", "varPower": "power", "varExp": "expon"}[structure.kind]
            names = names[:count] + [f"{kind} {name}" for name in names[count:]]
        values = self.errors.natural(self.optimum.free).tolist()
        return {"dispersion": self.dispersion, **dict(zip(names, values, strict=True))}

    def statistics(self, vcov: Any = None) -> dict[str, Any]:
        return {"sigma": sigma(self)}

    def why_not(self) -> str:
        return "A fit from gls() has none, since its errors need not be independent and alike."

    @cached_property
    def _deviations(self) -> Floats:
        """Each error's standard deviation. σ is that at a covariate which may be far from all the
        rows', and so may overflow."""
        optimum, size = self.optimum, len(self.frame) - self.is_reml * self.rank
        logs = np.empty(len(self.frame))
        logs[self.errors.order] = self.errors.log_deviations(optimum.free) - optimum.log_scale
        typical = abs(optimum.triangle[-1, -1]) * math.sqrt(self.least_squares.rss / size)
        return np.exp(logs) * typical

    def pearson_residuals(self, block: Block) -> Floats:
        return self.response_residuals(block) / self._deviations[block.rows]

    scaled_residuals = pearson_residuals

    @verb_method
    def resid(self, type: str | None = None) -> Any:
        """ "pearson" divides by the standard deviations, and "normalized" also decorrelates."""
        chosen = choice("type", type or "response", ("response", "pearson", "normalized"))
        if chosen == "response":
            return self.frame.per_row(self.response_residuals)
        values, errors = self.frame.collect(self.pearson_residuals), self.errors
        if chosen == "normalized" and errors.correlation is not None:
            rho = errors.rho(self.optimum.free)
            values[errors.order] = errors.correlation.normalized(rho, values[errors.order])
        return self.frame.labelled(values)

    @verb_method
    def logLik(self, REML: bool | None = None) -> LogLikelihood:
        if REML is not None and self.is_reml != REML:
            raise RStyleError(
                f"This fit is by {self.method}. For the other likelihood, fit again with "
                f'method="{"REML" if REML else "ML"}".'
            )
        size = len(self.frame) - self.is_reml * self.rank
        return LogLikelihood(self.log_likelihood(), self.rank + len(self.nuisance), size)

    @verb_method
    def plot(self, form: Any = None, abline: Any = None, **how: Any) -> Any:
        """By default, standardized residuals against fitted values."""
        if form is None:
            form, abline = "resid(., 'pearson') ~ fitted(.)", 0 if abline is None else abline
            how = {"xlab": "Fitted values", "ylab": "Standardized residuals"} | how
        return plot_by_formula(self, form, abline, **how)

    @component
    def method(self) -> str:
        return "REML" if self.is_reml else "ML"

    @component
    def varBeta(self) -> pd.DataFrame:
        return vcov(self)

    @component
    def weights(self) -> Any:
        """Each row's variance is the dispersion over its weight."""
        return self.frame.labelled(self.dispersion / self._deviations**2, padded=False)


def _standardized(frame: MemoryFrame, plain: Solution, errors: Errors) -> Floats:
    """Orthonormal columns, then the residuals of least squares at length 1. Whitening these
    loses no digits to collinearity or to a large mean."""
    eta = Predictor(plain.coefficients)

    def of_block(block: Block) -> Floats:
        residuals = (block.y - eta(block)) / math.sqrt(plain.rss)
        return np.vstack([plain.r_inverse.T @ block.x().T[plain.kept], residuals]).T

    return frame.collect(of_block).T.take(errors.order, axis=1)


def _checked(optimum: Optimum | None) -> Optimum:
    if optimum is None:
        raise RStyleError(
            "At value= or fixed=, the standard deviations are too far apart for the rows to be "
            "fitted together. Give values nearer the data."
        )
    if not optimum.is_bounded:
        raise RStyleError(
            f"The likelihood rises without limit in {listing(optimum.unsettled)}, as it does when "
            "the model can fit a stratum or the contrasts within groups exactly. Fit a simpler "
            "structure."
        )
    return optimum
