"""The summary of a fit to categories that have no order."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rstyle.core.settings import current
from rstyle.inference.coefficients.deviance_summary import DevianceSummary, deviance_lines
from rstyle.inference.comparison.criteria import AIC
from rstyle.inference.covariance.choice import covariance_for
from rstyle.inference.noted import note_lines
from rstyle.printing.matrices import numeric_matrix

if TYPE_CHECKING:
    from rstyle.models.multinomial.fit import MultinomialFit

_HEADINGS = ("Coefficients:", "Std. Errors:", "Value/SE (Wald statistics):")
_BINOMIAL_COLUMNS = ("Values", "Std. Err.", "Value/SE")


@dataclass(frozen=True, eq=False, repr=False)
class MultinomialSummary(DevianceSummary):
    _fit: "MultinomialFit"
    _shows_ratios: bool

    @property
    def coefficients(self) -> Any:
        return self._fit.by_category(self.coefficient_table.values[:, 0])

    @property
    def standard_errors(self) -> Any:
        return self._fit.by_category(self.coefficient_table.values[:, 1])

    @property
    def Wald_ratios(self) -> Any:
        return self._fit.by_category(self.coefficient_table.values[:, 2])

    @property
    def AIC(self) -> float:
        return AIC(self._fit)

    def lines(self) -> list[str]:
        digits = self._digits or current().digits
        return [
            *("Call:", *self.call.lines(), *self._coefficient_lines(digits)),
            *note_lines(self.coefficient_table.covariance_note),
            *deviance_lines(self._fit),
            *self._correlation_lines(digits),
        ]

    def _coefficient_lines(self, digits: int) -> list[str]:
        fit, count, lines = self._fit, 2 + self._shows_ratios, []
        values, names = self.coefficient_table.values[:, :count], fit.layout.names
        if fit.is_binomial:
            body = numeric_matrix(values, names, _BINOMIAL_COLUMNS[:count], digits)
            return ["", _HEADINGS[0], *body]
        for heading, column in zip(_HEADINGS, values.T, strict=False):
            rows = column.reshape(-1, len(names))
            lines += ["", heading, *numeric_matrix(rows, fit.compared, names, digits)]
        return lines


def summarise(
    fit: "MultinomialFit",
    correlation: bool = False,
    digits: int | None = None,
    Wald_ratios: bool = False,
    *,
    vcov: Any = None,
) -> MultinomialSummary:
    shared = fit, covariance_for(fit, vcov), correlation, digits, None
    return MultinomialSummary.of(*shared, _fit=fit, _shows_ratios=Wald_ratios)
