"""The summary of a generalized linear model."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from rstyle.core.arguments import at_most_one
from rstyle.inference.coefficients.summary import WorkingSummary
from rstyle.inference.coefficients.table import CoefficientTable
from rstyle.inference.covariance.choice import covariance_for
from rstyle.inference.prediction.residuals import resid
from rstyle.printing.models import model_digits, omitted_note, undefined
from rstyle.printing.numbers import format_numbers

if TYPE_CHECKING:
    from rstyle.models.generalized.fit import GeneralizedFit


@dataclass(frozen=True, eq=False, repr=False)
class GeneralizedSummary(WorkingSummary):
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
        return self.coefficient_table.covariance_table()

    @property
    def _correlated(self) -> CoefficientTable:
        """Correlations need no dispersion, and R gives a glm's where it is 0 or unknown."""
        if self.dispersion > 0:
            return self.coefficient_table
        return replace(self.coefficient_table, covariance=self.cov_unscaled.to_numpy)

    def lines(self) -> list[str]:
        digits = model_digits(self._digits)
        deviances = format_numbers(
            [self.null_deviance, self.deviance], max(5, digits + 1), na="NaN"
        )
        dfs = format_numbers([self.df_null, self.df_residual])
        return [
            *("", "Call:", *self.call.lines(), ""),
            *self.coefficient_table.lines(digits, self._signif_stars),
            "",
            f"(Dispersion parameter for {self.family.family} family taken to be "
            f"{undefined(self.dispersion)})",
            "",
            f"    Null deviance: {deviances[0]}  on {dfs[0]}  degrees of freedom",
            f"Residual deviance: {deviances[1]}  on {dfs[1]}  degrees of freedom",
            *omitted_note(self._omitted),
            f"AIC: {aic_text(self.aic, self.family, max(4, digits + 1))}",
            *("", f"Number of Fisher Scoring iterations: {self.iter}"),
            *self._correlation_lines(digits),
            "",
        ]


def aic_text(aic: float, family: Any, digits: int | None = None) -> str:
    return undefined(aic, digits) if family.has_likelihood else "NA"


def summarise(
    fit: "GeneralizedFit",
    correlation: bool = False,
    *,
    vcov: Any = None,
    dispersion: float | None = None,
    digits: int | None = None,
    signif_stars: bool | None = None,
) -> GeneralizedSummary:
    """The Wald tests, the deviances and the AIC. `help(summary)` explains the arguments."""
    at_most_one("the standard errors", dispersion=dispersion, vcov=vcov)
    fit = fit.at_dispersion(dispersion)
    return GeneralizedSummary.of(
        *(fit, covariance_for(fit, vcov), correlation, digits, signif_stars),
        _solution=fit.solution,
        _df_residual=fit.df_residual,
        family=fit.family,
        dispersion=fit.dispersion,
        deviance=fit.residual_deviance,
        null_deviance=fit.null_deviance,
        df_null=fit.df_null,
        aic=fit.aic,
        iter=fit.iter,
        _deviance_residuals=functools.partial(resid, fit),
    )
