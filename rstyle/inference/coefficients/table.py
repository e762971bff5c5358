"""The table of coefficients, which summaries print and exporters read."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Mask
from rstyle.fit.capabilities import HasCovariance
from rstyle.inference.noted import note_lines
from rstyle.labelled import matrix, vector
from rstyle.labelled.tidy import TidyColumns, wald_bounds
from rstyle.numerics.covariance import Covariance
from rstyle.numerics.significance import two_sided_p
from rstyle.printing import numbers
from rstyle.printing.coefficients import coefficient_table
from rstyle.printing.models import coefficients_heading, triangle_lines

VALUE_COLUMNS = ("Value", "Std. Error", "t value")


@dataclass(frozen=True, eq=False)
class CoefficientTable:
    """Estimates, standard errors, statistics and p-values. Aliased rows are NaN."""

    names: tuple[str, ...]
    values: Floats
    df: float | Floats  # of the t tests; infinite for z tests
    covariance: Callable[[], Floats]  # of those that are not aliased
    covariance_note: str | None = None

    @classmethod
    def of(cls, fit: HasCovariance, covariance: Covariance) -> "CoefficientTable":
        values = np.empty((4, len(fit.estimates)))
        values[0], values[1] = fit.estimates, covariance.standard_errors(len(fit.estimates))
        with np.errstate(all="ignore"):
            values[2] = values[0] / values[1]
        df = covariance.coefficient_df(len(fit.estimates))
        values[3] = two_sided_p(values[2], df)
        matrix = functools.partial(getattr, covariance, "matrix")
        return cls(fit.parameter_names, values.T, df, matrix, covariance.note)

    def tidy_columns(self, level: float | None = None) -> TidyColumns:
        """With Wald intervals, if there is a `level`."""
        names = "estimate", "std_error", "statistic", "p_value"
        columns = {"term": list(self.names), **dict(zip(names, self.values.T, strict=True))}
        return columns | (wald_bounds(columns, level, self.df) if level else {})

    @property
    def letter(self) -> str:
        return "z" if isinstance(self.df, float) and self.df == math.inf else "t"

    @property
    def columns(self) -> tuple[str, ...]:
        return "Estimate", "Std. Error", f"{self.letter} value", f"Pr(>|{self.letter}|)"

    @functools.cached_property
    def aliased(self) -> Mask:
        return np.isnan(self.values[:, 0])

    @property
    def kept_names(self) -> list[str]:
        return [name for name, gone in zip(self.names, self.aliased, strict=True) if not gone]

    def table(self) -> pd.DataFrame:
        return matrix(self.values[~self.aliased], self.kept_names, self.columns)

    def flags(self) -> pd.Series:
        return vector(self.aliased.copy(), self.names)

    def square(self, values: Floats) -> pd.DataFrame:
        return matrix(values, self.kept_names, self.kept_names)

    def covariance_table(self) -> pd.DataFrame:
        return self.square(self.covariance())

    def correlation(self) -> Floats:
        with np.errstate(all="ignore"):
            errors = np.sqrt((covariance := self.covariance()).diagonal())
            return covariance / errors / errors[:, None]

    @property
    def heading(self) -> str:
        return coefficients_heading(int(self.aliased.sum()))

    def lines(self, digits: int, signif_stars: bool | None) -> list[str]:
        if not self.names:
            return ["No Coefficients"]
        body = coefficient_table(
            self.values, self.names, self.columns, digits=digits, signif_stars=signif_stars
        )
        return [self.heading, *body, *note_lines(self.covariance_note)]

    def correlation_lines(self, digits: int) -> list[str]:
        rounded = [numbers.round(x, 2) for x in self.correlation().ravel().tolist()]
        cells = numbers.format_numbers(rounded, digits, nsmall=2, na="NaN")
        return self._triangle_lines(np.array(cells, object).reshape(-1, len(self.kept_names) or 1))

    def value_table(self) -> pd.DataFrame:
        """As MASS has it, with no p-values."""
        return matrix(self.values[~self.aliased, :3], self.kept_names, VALUE_COLUMNS)

    def rounded_correlation_lines(self, decimals: int) -> list[str]:
        """As MASS and nnet print them."""
        return self._triangle_lines(self.rounded_correlations(decimals))

    def rounded_correlations(self, decimals: int) -> Any:
        """A square of cells. Only those below the diagonal are filled, and set the format."""
        correlation = self.correlation()
        below, cells = np.tril_indices(len(correlation), -1), np.empty(correlation.shape, object)
        cells[below] = rounded_cells(correlation[below], decimals)
        return cells

    def _triangle_lines(self, cells: Any) -> list[str]:
        if len(names := self.kept_names) < 2:
            return []
        return ["", "Correlation of Coefficients:", *triangle_lines(cells, names, names)]


def rounded_cells(values: Floats, decimals: int) -> Any:
    """R's `format(round(values, decimals))`."""
    rounded = [numbers.round(x, decimals) for x in values.ravel().tolist()]
    return np.array(numbers.format_numbers(rounded, na="NaN"), object).reshape(values.shape)
