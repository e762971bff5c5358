"""The summary of a linear model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.labelled import vector
from rstyle.labelled.cells import labels
from rstyle.labelled.classes import Printed
from rstyle.labelled.unlabelled import Unlabelled
from rstyle.printing.numbers import format_number, format_numbers, signif, zapsmall
from rstyle.printing.pvalues import format_pvalues
from rstyle.printing.vectors import named_vector
from rstyle.results.coefficients import (
    CoefficientTests,
    model_digits,
    omitted_note,
    statistic,
    undefined,
)

_MOST_RESIDUAL_DF_LISTED = 5


@dataclass(frozen=True, eq=False, repr=False)
class Summary(Printed):
    """What the summaries of linear and generalized linear models share."""

    call: Any
    terms: Any
    df: tuple[int, int, int]  # the rank, the residual degrees of freedom, and the columns
    _tests: CoefficientTests
    _unscaled_root: Floats
    _omitted: int
    _shows_correlation: bool
    _digits: int | None
    _signif_stars: bool | None

    @property
    def coefficients(self) -> pd.DataFrame:
        return self._tests.table()

    @property
    def aliased(self) -> pd.Series:
        return self._tests.flags()

    @property
    def cov_unscaled(self) -> pd.DataFrame:
        return self._tests.square(self._unscaled_root @ self._unscaled_root.T)

    @property
    def correlation(self) -> pd.DataFrame:
        return self._tests.square(self._correlated.correlation())

    @property
    def _correlated(self) -> CoefficientTests:
        """The tests whose covariance gives the correlations."""
        return self._tests


@dataclass(frozen=True, eq=False, repr=False)
class LinearSummary(Summary):
    sigma: float
    r_squared: float
    adj_r_squared: float
    _f_test: tuple[float, int, int, float] | None  # the statistic, its two df, and the p-value
    _unequal_weights: bool
    _residuals: Callable[[], pd.Series]
    _residual_quartiles: Callable[[], list[float] | None]

    @property
    def residuals(self) -> pd.Series:
        """The residuals, times the square roots of the weights."""
        return self._residuals()

    @property
    def fstatistic(self) -> pd.Series | None:
        return self._f_test and vector(self._f_test[:3], ("value", "numdf", "dendf"))

    def lines(self) -> list[str]:
        digits = model_digits(self._digits)
        sigma = undefined(signif(self.sigma, digits))
        return [
            *("", "Call:", *self.call.lines(), ""),
            *self._residual_lines(digits),
            *self._tests.lines(digits, self._signif_stars),
            *("", f"Residual standard error: {sigma} on {self.df[1]} degrees of freedom"),
            *omitted_note(self._omitted),
            *self._fit_lines(digits),
            *(self._tests.correlation_lines(digits) if self._shows_correlation else []),
            "",
        ]

    def _residual_lines(self, digits: int) -> list[str]:
        rank, df, _ = self.df
        quartiles = self._residual_quartiles()
        if quartiles is None:
            return []
        if df > _MOST_RESIDUAL_DF_LISTED:
            cells = format_numbers(zapsmall(quartiles, digits + 1), digits)
            body = named_vector(cells, ("Min", "1Q", "Median", "3Q", "Max"))
        elif df > 0:
            residuals = self.residuals
            rows = residuals.row_numbers if isinstance(residuals, Unlabelled) else residuals.index
            body = named_vector(format_numbers(np.asarray(residuals), digits), labels(rows))
        else:
            body = [f"ALL {rank} residuals are 0: no residual degrees of freedom!"]
        return ["Weighted Residuals:" if self._unequal_weights else "Residuals:", *body, ""]

    def _fit_lines(self, digits: int) -> list[str]:
        if self._f_test is None:
            return []
        value, numerator, denominator, p = self._f_test
        return [
            f"Multiple R-squared:  {statistic(self.r_squared, digits)},\t"
            f"Adjusted R-squared:  {statistic(self.adj_r_squared, digits)} ",
            f"F-statistic: {statistic(value, digits)} on {format_number(float(numerator))} and "
            f"{format_number(float(denominator))} DF,  p-value: {format_pvalues([p], digits)[0]}",
        ]
