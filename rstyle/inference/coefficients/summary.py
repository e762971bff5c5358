"""`summary` of a fit."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from rstyle.classical.describe import describe
from rstyle.core.arguments import significant_digits
from rstyle.core.verbs import verb_method, verb_or
from rstyle.fit.call import Call
from rstyle.fit.capabilities import HasCovariance
from rstyle.formulas.terms import Terms
from rstyle.inference.coefficients.table import CoefficientTable
from rstyle.inference.covariance.choice import covariance_for
from rstyle.labelled.classes import Printed
from rstyle.labelled.tidy import exponentiated, plain, wanted_level
from rstyle.numerics.covariance import Covariance
from rstyle.numerics.least_squares import Solution
from rstyle.printing.models import model_digits, omitted_note


@dataclass(frozen=True, eq=False, repr=False)
class Summary(Printed):
    """A kind of model adds its own statistics and layout."""

    call: Call
    terms: Terms
    coefficient_table: CoefficientTable
    _omitted: int
    _shows_correlation: bool
    _digits: int | None
    _signif_stars: bool | None

    @classmethod
    def of(
        cls,
        fit: HasCovariance,
        covariance: Covariance,
        correlation: bool,
        digits: int | None,
        signif_stars: bool | None,
        /,
        **own: Any,
    ) -> Self:
        table, omitted = CoefficientTable.of(fit, covariance), fit.frame.omitted
        layout = correlation, significant_digits(digits), signif_stars
        return cls(fit.call, fit.layout.terms, table, omitted, *layout, **own)

    @property
    def coefficients(self) -> pd.DataFrame:
        return self.coefficient_table.table()

    @property
    def aliased(self) -> pd.Series:
        return self.coefficient_table.flags()

    @property
    def correlation(self) -> pd.DataFrame:
        return self.coefficient_table.square(self._correlated.correlation())

    @property
    def _correlated(self) -> CoefficientTable:
        """The table whose covariance gives the correlations."""
        return self.coefficient_table

    def _correlation_lines(self, digits: int) -> list[str]:
        return self._correlated.correlation_lines(digits) if self._shows_correlation else []

    def lines(self) -> list[str]:
        digits = model_digits(self._digits)
        return [
            *("", "Call:", *self.call.lines(), ""),
            *self.coefficient_table.lines(digits, self._signif_stars),
            *omitted_note(self._omitted),
            *(*self._correlation_lines(digits), ""),
        ]

    @verb_method
    def coef(self) -> pd.DataFrame:
        return self.coefficients

    @verb_method
    def tidy(
        self, conf_int: bool = False, conf_level: float = 0.95, exponentiate: bool = False
    ) -> pd.DataFrame:
        table = self.coefficient_table
        columns = table.tidy_columns(wanted_level(conf_int, conf_level))
        columns = exponentiated(columns) if exponentiate else columns
        return plain({name: np.asarray(values)[~table.aliased] for name, values in columns.items()})


@dataclass(frozen=True, eq=False, repr=False)
class WorkingSummary(Summary):
    """Of a fit that ends in a least-squares problem."""

    _solution: Solution
    _df_residual: int

    @property
    def df(self) -> tuple[int, int, int]:
        """The rank, the residual degrees of freedom, and the number of columns."""
        return self._solution.rank, self._df_residual, len(self._solution.coefficients)

    @property
    def cov_unscaled(self) -> pd.DataFrame:
        return self.coefficient_table.square(self._solution.unscaled_covariance)


@verb_or(describe)
def summary(
    fit: HasCovariance,
    correlation: bool = False,
    *,
    vcov: Any = None,
    dispersion: float | None = None,
    digits: int | None = None,
    signif_stars: bool | None = None,
) -> Any:
    """R's summary of a fit, a frame or a column. Its values are attributes, such as `r_squared`.

    `vcov` is another covariance for the tests: a matrix, a name such as "HC3", or "~ cluster".
    `dispersion` fixes that of a glm. `digits` and `signif_stars` change the printout.

    Some models take more, such as `ddf` for `lmer` and `se` for `rq`: see each one's page.

    >>> summary(lm("dist ~ speed", data("cars"))).coefficients
                  Estimate Std. Error   t value     Pr(>|t|)
    (Intercept) -17.579095  6.7584402 -2.601058 1.231882e-02
    speed         3.932409  0.4155128  9.463990 1.489836e-12
    """
    fit = fit.at_dispersion(dispersion)
    return Summary.of(fit, covariance_for(fit, vcov), correlation, digits, signif_stars)
