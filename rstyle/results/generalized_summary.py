"""The summary of a generalized linear model."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from rstyle.printing import numbers
from rstyle.printing.numbers import format_number, format_numbers
from rstyle.results.coefficients import CoefficientTests, model_digits, omitted_note, undefined
from rstyle.results.linear_summary import Summary


@dataclass(frozen=True, eq=False, repr=False)
class GeneralizedSummary(Summary):
    family: Any
    dispersion: float
    deviance: float
    null_deviance: float
    df_null: int
    aic: float
    iter: int
    _deviance_residuals: Callable[[], pd.Series]

    @property
    def df_residual(self) -> int:
        return self.df[1]

    @property
    def deviance_resid(self) -> pd.Series:
        return self._deviance_residuals()

    @property
    def cov_scaled(self) -> pd.DataFrame:
        return self._tests.square(self._tests.covariance())

    @property
    def _correlated(self) -> CoefficientTests:
        """Correlations need no dispersion, and R gives a glm's where it is 0 or unknown."""
        if self.dispersion > 0:
            return self._tests
        return replace(self._tests, covariance=self.cov_unscaled.to_numpy)

    def lines(self) -> list[str]:
        digits = model_digits(self._digits)
        deviances = format_numbers(
            [self.null_deviance, self.deviance], max(5, digits + 1), na="NaN"
        )
        dfs = format_numbers([self.df_null, self.df_residual])
        correlation = self._correlated.correlation_lines(digits) if self._shows_correlation else []
        return [
            *("", "Call:", *self.call.lines(), ""),
            *self._tests.lines(digits, self._signif_stars),
            "",
            f"(Dispersion parameter for {self.family.family} family taken to be "
            f"{undefined(self.dispersion)})",
            "",
            f"    Null deviance: {deviances[0]}  on {dfs[0]}  degrees of freedom",
            f"Residual deviance: {deviances[1]}  on {dfs[1]}  degrees of freedom",
            *omitted_note(self._omitted),
            f"AIC: {aic_text(self.aic, self.family, max(4, digits + 1))}",
            *("", f"Number of Fisher Scoring iterations: {self.iter}", *correlation, ""),
        ]


def aic_text(aic: float, family: Any, digits: int | None = None) -> str:
    return undefined(aic, digits) if family.has_likelihood else "NA"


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
