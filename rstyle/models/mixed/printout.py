"""lme4's printouts of a fit and of its summary."""

import math
import textwrap
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.core.settings import current
from rstyle.inference.coefficients.summary import Summary
from rstyle.inference.noted import note_lines
from rstyle.labelled import matrix, vector
from rstyle.models.mixed.variances import (
    COLUMNS,
    VarianceComponents,
    rounded_square,
    variance_lines,
)
from rstyle.numerics.descriptive import quantiles
from rstyle.printing import numbers
from rstyle.printing.coefficients import coefficient_table
from rstyle.printing.models import model_digits, quartile_lines, triangle_lines
from rstyle.printing.names import abbreviate
from rstyle.printing.vectors import named_vector
from rstyle.rlang.syntax.deparse import deparse_lines

if TYPE_CHECKING:
    from rstyle.models.mixed.fit import MixedFit

MOST_CORRELATED = 12  # coefficients whose correlations a summary shows unasked


def title_lines(title: str, r_class: str) -> list[str]:
    width = current().width
    if len(title) + 5 + len(r_class) <= width:
        return [f"{title} ['{r_class}']"]
    lines = textwrap.wrap(title, width - 3, subsequent_indent="  ", break_on_hyphens=False)
    for piece in (" [", r_class, "]"):
        if len(lines[-1]) + len(piece) > width:
            lines.append("")
        lines[-1] += piece
    return lines


def fit_lines(fit: "MixedFit") -> list[str]:
    digits, kept = model_digits(), fit.covariance.kept
    estimates = numbers.format_numbers(fit.estimates[kept], digits)
    fixed = ["Fixed Effects:", *named_vector(estimates, fit.kept_names, gap=2)] if len(kept) else []
    return [
        *fit.heading(),
        *_call_lines(fit),
        *_criterion_lines(fit, 4),
        *_random_lines(fit, COLUMNS[1:], digits),
        *(fixed or ["No fixed effect coefficients"]),
        *_closing_lines(fit),
    ]


def _call_lines(fit: "MixedFit", *more: str) -> list[str]:
    names = "data", "weights", "offset", *more, "subset"
    shown = {name.title().rjust(7): fit.call.shown.get(name) for name in names}
    trees = {"Formula": fit.call.formula.tree, **shown}
    filled = (_filled(f"{label}:", *deparse_lines(x)) for label, x in trees.items() if x)
    return [line for lines in filled for line in lines]


def _filled(first: str, *pieces: str) -> list[str]:
    """As R's `cat(fill = TRUE)`: a piece that would reach the margin starts a new line."""
    lines = [first]
    for piece in pieces:
        lines[-1] += " "
        if len(lines[-1]) + len(piece) >= current().width:
            lines.append("")
        lines[-1] += piece
    return lines


def criteria(fit: "MixedFit") -> dict[str, float]:
    deviance, size = -2 * fit.log_likelihood(), fit.parameter_count
    if fit.is_restricted:
        return {"REML": deviance}
    return {
        "AIC": deviance + 2 * size,
        "BIC": deviance + math.log(fit.observations) * size,
        "logLik": -deviance / 2,
        "-2*log(L)": deviance,
        "df.resid": fit.df_residual,
    }


def _criterion_lines(fit: "MixedFit", decimals: int) -> list[str]:
    found = criteria(fit)
    rounded = [numbers.round(float(value), decimals) for value in found.values()]
    if fit.is_restricted:
        return [f"REML criterion at convergence: {numbers.format_number(rounded[0])}"]
    return named_vector([*numbers.format_numbers(rounded)[:-1], str(fit.df_residual)], list(found))


def _random_lines(fit: "MixedFit", comp: tuple[str, ...], digits: int) -> list[str]:
    groups = "; ".join(f"{label}, {count}" for label, count in fit.group_counts.items())
    return [
        "Random effects:",
        *variance_lines(fit.components, fit.residual_deviation, comp, digits),
        *_filled(f"Number of obs: {fit.observations}, groups: ", groups),
    ]


def _closing_lines(fit: "MixedFit") -> list[str]:
    lines = []
    if dropped := len(fit.estimates) - fit.rank:
        what = "column / coefficient" if dropped == 1 else "columns / coefficients"
        lines += [
            "fit warnings:",
            f"fixed-effect model matrix is rank deficient so dropping {dropped} {what}",
        ]
    if not fit.has_converged:
        lines.append("Model failed to converge: the gradient is not zero")
    return lines + ["boundary (singular) fit: see help('isSingular')"] * fit.is_singular()


@dataclass(frozen=True, eq=False, repr=False)
class MixedSummary(Summary):
    """`Summary.of(..., _fit=, _heading=)` gives lme4's summary of a fit with p-values."""

    _fit: "MixedFit"
    _heading: list[str]

    def _columns(self) -> dict[str, Floats]:
        table = self.coefficient_table
        return dict(zip(table.columns, table.values[~table.aliased].T, strict=True))

    @property
    def coefficients(self) -> pd.DataFrame:
        columns = self._columns()
        values = np.array(list(columns.values())).T
        return matrix(values, self.coefficient_table.kept_names, list(columns))

    @property
    def sigma(self) -> float:
        return math.sqrt(self._fit.dispersion)

    @property
    def varcor(self) -> VarianceComponents:
        return VarianceComponents(self._fit.components, self._fit.residual_deviation)

    @property
    def vcov(self) -> pd.DataFrame:
        return self.coefficient_table.covariance_table()

    @property
    def ngrps(self) -> pd.Series:
        return vector(list(self._fit.group_counts.values()), list(self._fit.group_counts))

    @property
    def AICtab(self) -> pd.Series:
        found = criteria(self._fit)
        return vector(np.array(list(found.values())), list(found))

    @property
    def residuals(self) -> Any:
        """Pearson's, over σ."""
        return self._fit.frame.per_row(self._fit.scaled_residuals)

    def lines(self) -> list[str]:
        fit, digits = self._fit, model_digits(self._digits)
        frame = fit.z.frame
        quartiles = quantiles(frame.collect(fit.scaled_residuals)[frame.counted])
        return [
            *(*self._heading, *_call_lines(fit, "control"), ""),
            *(*_criterion_lines(fit, 1), ""),
            *("Scaled residuals: ", *quartile_lines(quartiles, digits, zapped=True), ""),
            *_random_lines(fit, COLUMNS, digits),
            *self._fixed_lines(digits),
            *self._correlation_lines(digits),
            *_closing_lines(fit),
        ]

    def _fixed_lines(self, digits: int) -> list[str]:
        table, columns = self.coefficient_table, self._columns()
        if not table.kept_names:
            return []
        names = list(columns)
        statistic = names.index(f"{table.letter} value")
        body = coefficient_table(
            np.array(list(columns.values())).T,
            table.kept_names,
            names,
            digits=digits,
            signif_stars=self._signif_stars,
            estimate_columns=range(statistic),
            test_columns=[statistic],
            has_pvalue=statistic < len(names) - 1,
        )
        return ["", "Fixed effects:", *body, *note_lines(table.covariance_note)]

    def _correlation_lines(self, digits: int) -> list[str]:
        names = self.coefficient_table.kept_names
        if len(names) < 2 or not self._shows_correlation:
            return []
        cells = rounded_square(self.coefficient_table.correlation(), 3)
        body = triangle_lines(cells, abbreviate(names, 11), abbreviate(names, 6))
        return ["", "Correlation of Fixed Effects:", *body]
