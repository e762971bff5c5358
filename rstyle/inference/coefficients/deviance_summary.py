"""What the printouts of `polr` and `multinom` share, as they do in MASS and nnet."""

from dataclasses import dataclass

from rstyle.fit.capabilities import Likelihood
from rstyle.inference.coefficients.summary import Summary
from rstyle.inference.comparison.criteria import AIC
from rstyle.printing import numbers


@dataclass(frozen=True, eq=False, repr=False)
class DevianceSummary(Summary):
    _fit: Likelihood

    @property
    def deviance(self) -> float:
        return self._fit.residual_deviance

    @property
    def edf(self) -> int:
        return self._fit.rank

    @property
    def lev(self) -> list[str]:
        return list(self._fit.frame.design.categories)

    def _correlation_lines(self, digits: int) -> list[str]:
        table = self.coefficient_table
        return table.rounded_correlation_lines(digits) if self._shows_correlation else []


def deviance_lines(fit: Likelihood, decimals: int = 0) -> list[str]:
    deviance, aic = (
        numbers.format_numbers([x], nsmall=decimals)[0] for x in (fit.residual_deviance, AIC(fit))
    )
    return ["", f"Residual Deviance: {deviance} ", f"AIC: {aic} "]
