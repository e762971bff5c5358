"""nlme's printouts of a fit and of its summary."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from rstyle.inference.coefficients.summary import Summary
from rstyle.inference.coefficients.table import rounded_cells
from rstyle.inference.comparison.criteria import AIC, BIC
from rstyle.inference.covariance.choice import covariance_for
from rstyle.inference.extract import sigma
from rstyle.inference.noted import note_lines
from rstyle.labelled import matrix, vector
from rstyle.labelled.cells import labels
from rstyle.numerics.descriptive import quantiles
from rstyle.printing.matrices import matrix_lines, numeric_matrix
from rstyle.printing.models import triangle_lines
from rstyle.printing.names import abbreviate
from rstyle.printing.numbers import format_number, format_numbers, zapsmall
from rstyle.printing.vectors import named_vector
from rstyle.rlang.syntax.deparse import deparse, deparse_lines

if TYPE_CHECKING:
    from rstyle.models.gls.fit import GlsFit

_COLUMNS = ("Value", "Std.Error", "t-value", "p-value")
_MOST_RESIDUALS_LISTED = 5


def _heading(fit: "GlsFit") -> list[str]:
    data, subset = map(fit.call.shown.get, ("data", "subset"))
    return [
        f"Generalized least squares fit by {'REML' if fit.is_reml else 'maximum likelihood'}",
        f"  Model: {' '.join(deparse_lines(fit.call.formula.tree))} ",
        f"  Data: {deparse(data) if data else 'NULL'} ",
        *([f"  Subset: {deparse(subset)} "] if subset else []),
    ]


def _sizes(fit: "GlsFit") -> list[str]:
    return [
        f"Degrees of freedom: {len(fit.frame)} total; {fit.df_residual} residual",
        f"Residual standard error: {format_number(sigma(fit))} ",
    ]


def fit_lines(fit: "GlsFit") -> list[str]:
    name = "Log-restricted-likelihood" if fit.is_reml else "Log-likelihood"
    return [
        *(*_heading(fit), f"  {name}: {format_number(fit.log_likelihood())}", ""),
        *("Coefficients:", *named_vector(format_numbers(fit.estimates), fit.parameter_names), ""),
        *fit.errors.lines(fit.optimum.free),
        *_sizes(fit),
    ]


@dataclass(frozen=True, eq=False, repr=False)
class GlsSummary(Summary):
    sigma: float
    logLik: float
    AIC: float
    BIC: float
    _fit: "GlsFit"

    @property
    def tTable(self) -> pd.DataFrame:
        table = self.coefficient_table
        return matrix(table.values[~table.aliased], table.kept_names, _COLUMNS)

    coefficients = tTable
    corBeta = Summary.correlation

    @property
    def residuals(self) -> pd.Series:
        """The quartiles of the standardized residuals; or, of very few, each."""
        frame = self._fit.frame
        values = frame.collect(self._fit.pearson_residuals)
        if len(values) <= _MOST_RESIDUALS_LISTED:
            return vector(values, labels(frame.rows.labels))
        return vector(quantiles(values), ("Min", "Q1", "Med", "Q3", "Max"))

    def lines(self) -> list[str]:
        fit, table = self._fit, self.coefficient_table
        criteria = numeric_matrix(
            [[self.AIC, self.BIC, self.logLik]], [" "], ("AIC", "BIC", "logLik")
        )
        structures = fit.errors.lines(fit.optimum.free)
        *values, p = table.values[~table.aliased].T
        cells = [*(format_numbers(zapsmall(each)) for each in values), rounded_cells(p, 4).tolist()]
        return [
            *(*_heading(fit), *criteria, *[""] * bool(structures), *structures),
            *("", table.heading, *matrix_lines(cells, table.kept_names, _COLUMNS)),
            *note_lines(table.covariance_note),
            *self._correlations(),
            *("", "Standardized residuals:", *self.residuals.lines()),
            *("", *reversed(_sizes(fit))),
        ]

    def _correlations(self) -> list[str]:
        if len(names := self.coefficient_table.kept_names) < 2:
            return []
        cells = self.coefficient_table.rounded_correlations(3)
        return ["", " Correlation: ", *triangle_lines(cells, names, abbreviate(names, 6))]


def summarise(fit: "GlsFit", *, vcov: Any = None) -> GlsSummary:
    return GlsSummary.of(
        *(fit, covariance_for(fit, vcov), True, None, None),
        sigma=sigma(fit),
        logLik=fit.log_likelihood(),
        AIC=AIC(fit),
        BIC=BIC(fit),
        _fit=fit,
    )
