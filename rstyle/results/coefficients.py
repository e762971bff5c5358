"""The parts that the printouts of fits and summaries share."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Mask
from rstyle.core.settings import current
from rstyle.labelled import matrix, vector
from rstyle.printing import numbers
from rstyle.printing.coefficients import coefficient_table
from rstyle.printing.matrices import matrix_lines
from rstyle.printing.vectors import named_vector
from rstyle.results.noted import note_lines


def model_digits(digits: int | None = None) -> int:
    """The significant digits in a model's printout."""
    return digits or max(3, current().digits - 3)


def estimate_lines(beta: Floats, names: tuple[str, ...], digits: int) -> list[str]:
    return named_vector(numbers.format_numbers(beta, digits), names, gap=2)


def omitted_note(count: int) -> list[str]:
    noun = "observation" if count == 1 else "observations"
    return [f"  ({count} {noun} deleted due to missingness)"] if count else []


def statistic(x: float, digits: int) -> str:
    """A summary statistic, as C's %g writes it."""
    return (f"{x:.{digits}g}" if math.isfinite(x) else undefined(x, digits)).rjust(digits + 1)


def undefined(x: float, digits: int | None = None) -> str:
    """A number that is NaN, not NA, when it is missing: the result of 0/0."""
    return "NaN" if math.isnan(x) else numbers.format_number(x, digits)


@dataclass(frozen=True, eq=False)
class CoefficientTests:
    """Estimates, standard errors, statistics and p-values. Aliased rows are NaN."""

    names: tuple[str, ...]
    values: Floats
    df: float  # of the t tests; infinite for z tests
    covariance: Callable[[], Floats]  # of those that are not aliased
    covariance_note: str | None = None

    @property
    def letter(self) -> str:
        return "z" if self.df == math.inf else "t"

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

    def correlation(self) -> Floats:
        with np.errstate(all="ignore"):
            errors = np.sqrt((covariance := self.covariance()).diagonal())
            return covariance / errors / errors[:, None]

    def lines(self, digits: int, signif_stars: bool | None) -> list[str]:
        if not self.names:
            return ["No Coefficients"]
        count = int(self.aliased.sum())
        note = f" ({count} not defined because of singularities)" if count else ""
        body = coefficient_table(
            self.values, self.names, self.columns, digits=digits, signif_stars=signif_stars
        )
        return [f"Coefficients:{note}", *body, *note_lines(self.covariance_note)]

    def correlation_lines(self, digits: int) -> list[str]:
        names, size = self.kept_names, len(self.kept_names)
        if size < 2:
            return []
        rounded = [numbers.round(x, 2) for x in self.correlation().ravel().tolist()]
        cells = numbers.format_numbers(rounded, digits, nsmall=2, na="NaN")
        columns = [[cells[i * size + j] * (i > j) for i in range(1, size)] for j in range(size - 1)]
        return [
            "",
            "Correlation of Coefficients:",
            *matrix_lines(columns, names[1:], names[:-1], right=False),
        ]
