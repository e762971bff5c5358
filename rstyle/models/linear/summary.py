"""The summary of a linear model."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.core.errors import warn
from rstyle.core.verbs import verb_method
from rstyle.fit.capabilities import HasCovariance
from rstyle.inference.coefficients.summary import WorkingSummary
from rstyle.inference.covariance.choice import covariance_for
from rstyle.labelled import vector
from rstyle.labelled.cells import labels
from rstyle.labelled.tidy import plain
from rstyle.labelled.unlabelled import Unlabelled
from rstyle.numerics.covariance import Covariance
from rstyle.numerics.significance import f_p
from rstyle.printing.models import model_digits, omitted_note, quartile_lines, statistic, undefined
from rstyle.printing.numbers import format_number, format_numbers, signif
from rstyle.printing.pvalues import format_pvalues
from rstyle.printing.vectors import named_vector

if TYPE_CHECKING:
    from rstyle.models.linear.fit import LinearFit

_MOST_RESIDUAL_DF_LISTED = 5
_ROUNDING = 1e-11  # a residual under this share of the largest is listed as 0


@dataclass(frozen=True, eq=False, repr=False)
class LinearSummary(WorkingSummary):
    sigma: float
    r_squared: float
    adj_r_squared: float
    f_test: tuple[float, int, int, float] | None  # the statistic, its two df, and the p-value
    _unequal_weights: bool
    _residuals: Callable[[], pd.Series]
    _residual_quartiles: Callable[[], list[float] | None]

    _zaps_quartiles = True

    @property
    def residuals(self) -> pd.Series:
        """The residuals, times the square roots of the weights."""
        return self._residuals()

    @property
    def fstatistic(self) -> pd.Series | None:
        return self.f_test and vector(self.f_test[:3], ("value", "numdf", "dendf"))

    def lines(self) -> list[str]:
        digits = model_digits(self._digits)
        return [
            *("", "Call:", *self.call.lines(), ""),
            *self._residual_lines(digits),
            *self.coefficient_table.lines(digits, self._signif_stars),
            *self._sigma_lines(digits),
            *omitted_note(self._omitted),
            *self._fit_lines(digits),
            *self._correlation_lines(digits),
            "",
        ]

    def _residual_lines(self, digits: int) -> list[str]:
        rank, df, _ = self.df
        quartiles = self._residual_quartiles()
        if quartiles is None:
            return []
        if df > _MOST_RESIDUAL_DF_LISTED:
            body = quartile_lines(quartiles, digits, self._zaps_quartiles)
        elif df > 0:
            residuals = self.residuals
            rows = residuals.row_numbers if isinstance(residuals, Unlabelled) else residuals.index
            sizes = np.abs(np.asarray(residuals))
            shown = np.where(sizes < _ROUNDING * sizes.max(), 0.0, residuals)
            body = named_vector(format_numbers(shown, digits), labels(rows))
        else:
            body = [f"ALL {rank} residuals are 0: no residual degrees of freedom!"]
        return ["Weighted Residuals:" if self._unequal_weights else "Residuals:", *body, ""]

    def _sigma_lines(self, digits: int) -> list[str]:
        sigma = undefined(signif(self.sigma, digits))
        return ["", f"Residual standard error: {sigma} on {self.df[1]} degrees of freedom"]

    def _fit_lines(self, digits: int) -> list[str]:
        if self.f_test is None:
            return []
        value, numerator, denominator, p = self.f_test
        return [
            f"Multiple R-squared:  {statistic(self.r_squared, digits)},\t"
            f"Adjusted R-squared:  {statistic(self.adj_r_squared, digits)} ",
            f"F-statistic: {statistic(value, digits)} on {format_number(float(numerator))} and "
            f"{format_number(float(denominator))} DF,  p-value: {format_pvalues([p], digits)[0]}",
        ]

    def statistics(self) -> dict[str, Any]:
        statistic, df, _, p_value = self.f_test or (math.nan,) * 4
        explained = {"r_squared": self.r_squared, "adj_r_squared": self.adj_r_squared}
        return explained | {
            "sigma": self.sigma,
            "statistic": statistic,
            "p_value": p_value,
            "df": df,
        }

    @verb_method
    def glance(self) -> pd.DataFrame:
        rank, df, _ = self.df
        return plain(self.statistics() | {"df_residual": df, "nobs": rank + df})


def summarise(
    fit: "LinearFit",
    correlation: bool = False,
    *,
    vcov: Any = None,
    dispersion: float | None = None,
    digits: int | None = None,
    signif_stars: bool | None = None,
) -> LinearSummary:
    """The t tests, R-squared and the F test. `help(summary)` explains the arguments."""
    covariance = covariance_for(fit.at_dispersion(dispersion), vcov)
    effects, intercept = fit.solution.effects, int(fit.layout.terms.intercept)
    rss, explained = fit.residual_deviance, _sum_of_squares(effects[intercept:])
    warn_if_perfect(fit, effects)
    slopes, df = fit.rank - intercept, fit.df_residual
    r_squared, adjusted, f_test = 0.0, 0.0, None
    if slopes:
        r_squared = explained / (explained + rss) if explained + rss else math.nan
        adjusted = 1 - (1 - r_squared) * (fit.frame.nobs - intercept) / df if df else math.nan
        if vcov is not None:
            with np.errstate(all="ignore"):
                f = wald_f(fit, covariance, intercept)
        else:
            f = explained / slopes / fit.dispersion if fit.dispersion else explained * math.inf
        df = int(covariance.error_df(df))
        f_test = f, slopes, df, float(f_p(f, slopes, df))
    residuals = fit.pearson_residuals
    return LinearSummary.of(
        *(fit, covariance, correlation, digits, signif_stars),
        _solution=fit.solution,
        _df_residual=fit.df_residual,
        sigma=math.sqrt(fit.dispersion),
        r_squared=r_squared,
        adj_r_squared=adjusted,
        f_test=f_test,
        _unequal_weights=fit.frame.has_unequal_weights,
        _residuals=functools.partial(fit.frame.per_row, residuals, padded=False),
        _residual_quartiles=functools.partial(fit.frame.quartiles, residuals),
    )


def _sum_of_squares(effects: Floats) -> float:
    return float(effects.dot(effects))


def warn_if_perfect(fit: HasCovariance, effects: Floats) -> None:
    if fit.dispersion < 1e-30 * _sum_of_squares(effects) / fit.frame.nobs:
        warn("The fit is essentially perfect, so its summary reflects only rounding error.")


def wald_f(fit: HasCovariance, covariance: Covariance, first: int) -> float:
    """The test that all the slopes are zero; NaN if the covariance is too poor to make it."""
    return covariance.wald(fit.estimates, slice(first, None)) / (fit.rank - first)
