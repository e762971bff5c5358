"""A negative binomial model: a glm whose family has a parameter of its own, theta."""

import functools
import math
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb_method
from rstyle.design.frame import ModelFrame
from rstyle.fit.base import component
from rstyle.fit.submodels import Submodels
from rstyle.inference.comparison.anova import likelihood_ratios
from rstyle.models.generalized.anova import analyse_deviance
from rstyle.models.generalized.fit import GeneralizedFit
from rstyle.models.generalized.summary import GeneralizedSummary, summarise
from rstyle.models.negative_binomial.family import NegativeBinomial
from rstyle.models.negative_binomial.theta import alternate
from rstyle.printing import numbers
from rstyle.printing.numbers import format_number, format_numbers


class NegativeBinomialFit(GeneralizedFit):
    lists_aliased = False
    plural = "Negative Binomial Models"

    family: NegativeBinomial

    @property
    def nuisance(self) -> dict[str, float]:
        return {"theta": self.theta}

    @property
    def refits_exactly(self) -> bool:
        return False  # as in MASS, submodels hold theta fixed

    def reestimating_submodels(self, frame: ModelFrame) -> Submodels:
        return _EachWithItsTheta(self, frame)

    def draw_nuisance(self, inflation: Floats, generator: np.random.Generator) -> Floats:
        """1/theta is a gamma with its own mean and standard error. It is 0, the Poisson, where
        theta is unbounded; draws of log theta would then be wild."""
        shape, size = (self.theta / self.SE_theta) ** 2, (len(inflation), 1)
        inverse = generator.gamma(shape, 1 / (shape * self.theta) if shape else 0, size)
        return 1 / np.maximum(inverse, sys.float_info.min)

    @component
    def theta(self) -> float:
        return self.family.theta

    @component
    def SE_theta(self) -> float:
        _, information = self.frame.total(lambda b: self.family.theta_derivatives(b, self.mu(b)))
        return 1 / math.sqrt(information) if information > 0 else math.inf

    @component
    def twologlik(self) -> float:
        return 2 * self.log_likelihood()

    @verb_method
    @functools.wraps(summarise)
    def summary(self, *args: Any, **kwargs: Any) -> "NegativeBinomialSummary":
        shared = vars(summarise(self, *args, **kwargs))
        return NegativeBinomialSummary(
            **shared, theta=self.theta, SE_theta=self.SE_theta, twologlik=self.twologlik
        )

    @verb_method
    def anova(
        self,
        *others: GeneralizedFit,
        test: Any = None,
        scale: float | None = None,
        dispersion: float | None = None,
    ) -> pd.DataFrame:
        """Each fit has its own theta, so only their likelihoods can be compared, not deviances."""
        if not others:
            return analyse_deviance(self, test=test, scale=scale, dispersion=dispersion)
        if scale is not None or dispersion is not None or test not in (None, "Chisq", "LRT"):
            raise RStyleError("Negative binomial fits are compared by likelihood ratio only.")
        return likelihood_ratios([self, *others], _measures, "df")


class _EachWithItsTheta(Submodels):
    fit: NegativeBinomialFit

    def refitted(self, frame: ModelFrame) -> NegativeBinomialFit:
        start = self.fit.refitted(frame)
        irls, found, _ = alternate(start.irls, start.iteration, start.family)
        return start.of(start.call, irls, found)


def _measures(fit: NegativeBinomialFit) -> dict[str, float]:
    return {"theta": fit.theta, "Resid. df": fit.df_residual, "2 x log-lik.": fit.twologlik}


@dataclass(frozen=True, eq=False, repr=False)
class NegativeBinomialSummary(GeneralizedSummary):
    theta: float
    SE_theta: float
    twologlik: float

    def lines(self) -> list[str]:
        sized = 0 < self.SE_theta < math.inf
        decimals = max(2 - math.floor(math.log10(self.SE_theta)), 0) if sized else 0
        rounded = [numbers.round(x, decimals) for x in (self.theta, self.SE_theta)]
        theta, error = (
            format_number(x) if not decimals else format_numbers([x], nsmall=min(decimals, 20))[0]
            for x in rounded
        )
        twice = format_numbers([numbers.round(self.twologlik, 3)], nsmall=min(decimals, 20))[0]
        return [
            *super().lines(),
            *("", f"              Theta:  {theta} ", f"          Std. Err.:  {error} "),
            *("", f" 2 x log-likelihood:  {twice} "),
        ]
