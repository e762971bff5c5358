"""A fit to a censored response. As in survival, the log scale is in `vcov` but not in `coef`."""

import math
from functools import partial
from typing import Any, Self, cast

import numpy as np

from rstyle.core.arguments import choice, confidence_level, positions_among
from rstyle.core.arrays import Floats, plus_offset
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb_method
from rstyle.design.block import Block
from rstyle.fit.base import component
from rstyle.fit.capabilities import Outcomes
from rstyle.fit.maximum_likelihood import NewtonFit
from rstyle.inference.coefficients.confint import Parm
from rstyle.inference.covariance.choice import covariance_for
from rstyle.inference.means.modes import HasModes, Mode
from rstyle.inference.means.scales import response_scale
from rstyle.inference.noted import noted
from rstyle.inference.prediction.new_rows import estimable_only, frame_for, refuse_errors
from rstyle.labelled import vector
from rstyle.labelled.components import Components
from rstyle.models.censored.anova import analyse_deviance
from rstyle.models.censored.likelihood import DISTS, FITS_EXACTLY, NO_ERROR, Censored
from rstyle.models.censored.printout import fit_lines, summarise
from rstyle.printing.numbers import as_character

_PREDICTIONS = ("response", "link", "lp", "linear", "quantile", "uquantile")


class CensoredFit(NewtonFit, Outcomes, HasModes):
    plural = "censored regression models"
    limit_argument = "maxiter"
    reported = ("response", "family", "nobs", "logLik", "AIC")

    summary = verb_method(summarise)
    anova = verb_method(analyse_deviance)
    lines = fit_lines

    @property
    def likelihood(self) -> Censored:
        return cast(Censored, self.problem.likelihood)

    @property
    def likelihood_name(self) -> tuple[object, ...]:
        return type(self), self.dist, self.likelihood.left, self.likelihood.right

    @property
    def refits_exactly(self) -> bool:
        return "init" not in self.call.shown

    def description(self) -> dict[str, Any]:
        return super().description() | {"family": f"censored {self.dist}", "scale": self.scale}

    def statistics(self, vcov: Any = None) -> dict[str, Any]:
        return super().statistics(vcov) | {"scale": self.scale, "deviance": self.deviance()}

    def warned(self) -> Self:
        is_doubtful = not self.likelihood.scale and (self.separation or not self.converged)
        if is_doubtful and self.scale <= NO_ERROR * self.frame.reduce(_largest_size, max):
            raise RStyleError(FITS_EXACTLY)
        return super().warned()

    def expected(self, x: Floats, offset: Floats | None, draws: Floats) -> Floats:
        """Of the latent variable: its location."""
        return plus_offset(draws[:, : x.shape[1]] @ x.T, offset)

    def modes(self) -> dict[str, Mode]:
        return {"latent": Mode(self.expected, scale=response_scale(self), df=self.df_residual)}

    def observed(self, block: Block) -> Floats:
        raise RStyleError(
            "A fit from tobit() predicts the latent variable, which a censored row does not show, "
            "so its errors can't be measured. Compare such fits by AIC()."
        )

    def outcome_laws(self, x: Floats, offset: Floats | None, draws: Floats) -> Floats:
        scale = self.likelihood.scale or np.exp(draws[:, -1:])
        return np.stack(np.broadcast_arrays(self.expected(x, offset, draws), scale), axis=-1)

    def means_of(self, laws: Floats) -> Floats:
        return laws[..., 0]

    def draw_outcomes(self, mu: Floats, nuisance: Floats, generator: np.random.Generator) -> Floats:
        errors = DISTS[self.dist].law.quantile(generator.random(mu.shape[:-1]))
        return (mu[..., 0] + mu[..., 1] * errors).clip(self.likelihood.left, self.likelihood.right)

    @verb_method
    def coef(self, complete: bool = True) -> Any:
        estimates = vector(self.estimates[: len(self.layout.names)].copy(), self.layout.names)
        return estimates if complete else estimates.dropna()

    def chosen(self, parm: Parm) -> list[int]:
        """The coefficients, unless `parm` asks for the log scale."""
        names = self.layout.names if parm is None else self.parameter_names
        return positions_among("parm", parm, names)

    @verb_method
    def predict(
        self,
        newdata: Any = None,
        type: str | None = None,
        se_fit: bool = False,
        *,
        p: Any = None,
        vcov: Any = None,
        interval: str = "none",
        level: float = 0.95,
    ) -> Any:
        refuse_errors(self, interval=interval, level=level)
        is_quantile = choice("type", type or "response", _PREDICTIONS).endswith("quantile")
        if p is not None and not is_quantile:
            raise RStyleError("p= goes with type='quantile'.")
        if vcov is not None and not se_fit:
            raise RStyleError("vcov= goes with se_fit=True.")
        shifts: Floats = np.zeros(1)
        columns = None
        if is_quantile:
            chances = [confidence_level(x, "p") for x in np.ravel((0.1, 0.9) if p is None else p)]
            shifts = self.scale * DISTS[self.dist].law.quantile(np.array(chances))
            columns = list(map(as_character, chances)) if len(chances) != 1 else None
        frame, covariance = frame_for(self, newdata, None, False), covariance_for(self, vcov)
        centres = estimable_only(self, frame, self.mu)

        def values(block: Block) -> Floats:
            found = centres(block)[:, None] + shifts
            return found if columns else found[:, 0]

        def errors(block: Block) -> Floats:
            gradient = np.zeros((block.size, len(self.estimates)))
            gradient[:, : len(self.layout.names)] = block.x()
            found = np.outer(centres(block), 0 * shifts)  # NaN where there is no prediction
            for k, shift in enumerate(shifts):
                gradient[:, len(self.layout.names) :] = shift
                found[:, k] += np.sqrt(covariance.variances_of(gradient))
            return found if columns else found[:, 0]

        predictions = frame.per_row(values, columns)
        if not se_fit:
            return predictions
        spread = noted(frame.per_row(errors, columns), covariance.note)
        return Components(fit=predictions, se_fit=spread)

    @np.errstate(all="ignore")
    def _residuals(self, type: str, block: Block) -> Floats:
        eta, likelihood = self.mu(block), self.likelihood
        if type == "response":
            return block.y - eta
        log_scale = np.log([self.scale])
        rows = likelihood.by_row(block.y, [eta, log_scale])
        if type == "working":
            return -rows.first[0] / rows.second[0, 0]
        best = likelihood.by_row(block.y, [block.y, log_scale]).value
        shortfall = np.where(likelihood.sides(block.y) == 0, best, 0) - rows.value
        return np.copysign(np.sqrt(2 * np.maximum(shortfall, 0)), rows.first[0])

    @verb_method
    def resid(self, type: str = "response") -> Any:
        type = choice("type", type, ("response", "deviance", "working"))
        return self.frame.per_row(partial(self._residuals, type))

    @verb_method
    def deviance(self) -> float:
        def of_block(block: Block) -> float:
            return float(block.or_ones(block.weights) @ self._residuals("deviance", block) ** 2)

        return self.frame.total(of_block)

    @verb_method
    def sigma(self) -> float:
        return self.scale

    @component
    def scale(self) -> float:
        return self.likelihood.scale or math.exp(self.estimates[-1])

    @component
    def dist(self) -> str:
        return self.likelihood.dist

    @component
    def linear_predictors(self) -> Any:
        return self.fitted_values


def _largest_size(block: Block) -> float:
    return float(abs(block.y).max(initial=0))
