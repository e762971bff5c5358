"""The summary of a fit to ordered categories."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from rstyle.fit.capabilities import Likelihood
from rstyle.inference.coefficients.deviance_summary import DevianceSummary, deviance_lines
from rstyle.inference.coefficients.table import VALUE_COLUMNS, rounded_cells
from rstyle.inference.covariance.choice import covariance_for
from rstyle.inference.noted import note_lines
from rstyle.printing.matrices import matrix_lines, numeric_matrix
from rstyle.printing.models import model_digits, omitted_note

if TYPE_CHECKING:
    from rstyle.models.ordinal.fit import OrdinalFit


@dataclass(frozen=True, eq=False, repr=False)
class OrdinalSummary(DevianceSummary):
    zeta: pd.Series

    @property
    def coefficients(self) -> pd.DataFrame:
        return self.coefficient_table.value_table()

    def lines(self) -> list[str]:
        digits, table, count = model_digits(self._digits), self.coefficient_table, len(self.zeta)
        names, values = table.kept_names, table.values[~table.aliased, :3]
        slopes = values[:-count]
        slope_lines = [
            "Coefficients:",
            *numeric_matrix(slopes, names[:-count], VALUE_COLUMNS, digits),
        ]
        cells = rounded_cells(values, digits)[-count:].T.tolist()  # as wide as the slopes' would be
        return [
            *("Call:", *self.call.lines(), ""),
            *(slope_lines if len(slopes) else ["No coefficients"]),
            *("", "Intercepts:", *matrix_lines(cells, names[-count:], VALUE_COLUMNS, right=False)),
            *note_lines(table.covariance_note),
            *closing_lines(self._fit),
            *self._correlation_lines(digits),
        ]


def closing_lines(fit: Likelihood) -> list[str]:
    return [*deviance_lines(fit, 2), *map(str.strip, omitted_note(fit.frame.omitted))]


def summarise(
    fit: "OrdinalFit", digits: int | None = None, correlation: bool = False, *, vcov: Any = None
) -> OrdinalSummary:
    covariance = covariance_for(fit, vcov)
    return OrdinalSummary.of(fit, covariance, correlation, digits, None, _fit=fit, zeta=fit.zeta)
