"""The summary of a robust linear model."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.inference.coefficients.summary import Summary
from rstyle.inference.coefficients.table import VALUE_COLUMNS, rounded_cells
from rstyle.inference.covariance.choice import covariance_for
from rstyle.inference.noted import note_lines
from rstyle.labelled.cells import labels
from rstyle.numerics.descriptive import quantiles
from rstyle.printing import numbers
from rstyle.printing.matrices import matrix_lines
from rstyle.printing.models import model_digits, omitted_note, quartile_lines
from rstyle.printing.vectors import named_vector

if TYPE_CHECKING:
    from rstyle.models.robust.fit import RobustFit

_MOST_RESIDUAL_DF_LISTED = 5


@dataclass(frozen=True, eq=False, repr=False)
class RobustSummary(Summary):
    sigma: float
    stddev: float
    df: tuple[int, float, int]  # the rank, the residual degrees of freedom, and the columns
    _fit: "RobustFit"
    _root: Floats

    @property
    def coefficients(self) -> pd.DataFrame:
        return self.coefficient_table.value_table()

    @property
    def cov_unscaled(self) -> pd.DataFrame:
        return self.coefficient_table.square(self._root @ self._root.T)

    @property
    def residuals(self) -> Any:
        return self._fit.wresid

    def lines(self) -> list[str]:
        digits, (first, *rest) = model_digits(self._digits), self.call.lines(typed=False)
        sigma, df = map(numbers.format_number, (numbers.signif(self.sigma, digits), self.df[1]))
        return [
            *("", f"Call: {first}", *rest, "Residuals:", *self._residual_lines(digits), ""),
            *self._coefficient_lines(digits),
            *("", f"Residual standard error: {sigma} on {df} degrees of freedom"),
            *omitted_note(self._omitted),
            *self._correlation_lines(digits),
        ]

    def _residual_lines(self, digits: int) -> list[str]:
        frame = self._fit.sample.frame
        residuals = np.asarray(self.residuals)[frame.counted]
        residuals = residuals * (abs(residuals) > 1e-10 * self.sigma)  # or rounding sets the format
        if self.df[1] > _MOST_RESIDUAL_DF_LISTED:
            return quartile_lines(quantiles(residuals), digits)
        if not self.df[1]:
            return []
        names = labels(frame.rows.labels[frame.counted])
        return named_vector(numbers.format_numbers(residuals, digits), names)

    def _coefficient_lines(self, digits: int) -> list[str]:
        table = self.coefficient_table
        cells = rounded_cells(table.values[:, :3], digits)
        cells[table.aliased] = "NA".rjust(len(cells[0, 0]))
        body = matrix_lines(cells.T.tolist(), table.names, VALUE_COLUMNS, right=False)
        return [table.heading, *body, *note_lines(table.covariance_note)]

    def _correlation_lines(self, digits: int) -> list[str]:
        table = self.coefficient_table
        return table.rounded_correlation_lines(digits) if self._shows_correlation else []


def summarise(
    fit: "RobustFit",
    method: str = "XtX",
    correlation: bool = False,
    *,
    vcov: Any = None,
    digits: int | None = None,
) -> RobustSummary:
    if choice("method", method, ("XtX", "XtWX")) == "XtX":
        root, covariance = fit.least_squares.solution.r_inverse, covariance_for(fit, vcov)
    elif vcov is None:
        weights = fit.influence.weights(fit.standardized) if fit.s else fit.iteration.weights
        root = fit.root_under(weights) * math.sqrt(np.average(weights, weights=fit.sample.prior))
        covariance = fit.covariance_from(root)
    else:
        raise RStyleError("method= and vcov= both set the standard errors. Give one of them.")
    return RobustSummary.of(
        *(fit, covariance, correlation, digits, None),
        sigma=fit.s,
        stddev=fit.stddev,
        df=(fit.rank, fit.df_residual, len(fit.estimates)),
        _fit=fit,
        _root=root,
    )
