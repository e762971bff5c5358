"""The printouts of penalized fits, of their paths and of their coefficients."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Ints
from rstyle.core.verbs import verb_method
from rstyle.labelled import Matrix, Vector, matrix
from rstyle.labelled.cells import labels
from rstyle.labelled.classes import Printed
from rstyle.labelled.constructors import Labels, as_index
from rstyle.labelled.layouts import MAX_PRINT
from rstyle.labelled.unlabelled import has_labels, unlabelled
from rstyle.printing import numbers
from rstyle.printing.coefficients import anova_lines
from rstyle.printing.matrices import matrix_lines
from rstyle.printing.models import model_digits, omitted_note, statistic
from rstyle.printing.numbers import format_number, format_numbers, signif

_PATH_COLUMNS = ("Df", "%Dev", "Lambda")
_VALIDATION_COLUMNS = ("Lambda", "Index", "Measure", "SE", "Nonzero")


class Tuning(NamedTuple):
    """A penalty that cross-validation chose."""

    rule: str
    lambda_: float
    step: int  # from 1
    nonzero: int
    nfolds: int
    measure: str
    cvm: float
    cvsd: float


class SparseMatrix(Matrix):
    """Prints as R's sparse matrix, with a dot for zero. What is computed from it does not."""

    def lines(self) -> list[str]:
        if self.size > MAX_PRINT:
            return super().lines()
        heading = f'{self.shape[0]} x {self.shape[1]} sparse Matrix of class "dgCMatrix"'
        columns = [_dotted(column) for column in self.to_numpy().T]
        return [heading, *matrix_lines(columns, labels(self.index), labels(self.columns))]


class Column(Vector):
    """A Series to compute with, where R has and prints a matrix of one column."""

    kind: type[Matrix] = Matrix

    def lines(self) -> list[str]:
        return self.kind({self.name: self}).lines()


class SparseColumn(Column):
    kind = SparseMatrix


def sparse_matrix(values: Floats, rows: Labels, columns: Labels) -> SparseMatrix:
    return SparseMatrix(values, as_index(rows), as_index(columns), copy=False)


def only_column(table: pd.DataFrame) -> Any:
    """The one column of a matrix, which prints as the matrix does."""
    if has_labels(table):
        return (SparseColumn if isinstance(table, SparseMatrix) else Column)(table.iloc[:, 0])
    column = unlabelled(table.to_numpy(copy=True)[:, 0], table.index)
    column.shown_as = functools.partial(Column, name=table.columns[0])
    return column


def _dotted(values: Floats, digits: int | None = None) -> list[str]:
    cells = format_numbers(values, digits)
    units = len(cells[0].partition("e")[0].partition(".")[0])
    dot = ".".rjust(units).ljust(len(cells[0]))
    return [cell if value else dot for cell, value in zip(cells, values.tolist(), strict=True)]


def _call_lines(call: Any) -> list[str]:
    return ["", f"Call:  {' '.join(call.lines())} ", ""]


def path_lines(call: Any, df: Ints, dev_ratio: Floats, lambdas: Floats) -> list[str]:
    """R's printout of a path, which rounds as an analysis of variance does."""
    explained = [numbers.round(100 * ratio, 2) for ratio in dev_ratio.tolist()]
    penalties = [signif(value, model_digits()) for value in lambdas.tolist()]
    steps = [str(step + 1) for step in range(len(df))]
    table = anova_lines(np.column_stack([df, explained, penalties]), steps, _PATH_COLUMNS)
    return [*_call_lines(call), *table]


def validation_lines(call: Any, choices: Sequence[Tuning]) -> list[str]:
    """R's printout of a cross-validated path."""
    rows = [(each.lambda_, each.step, each.cvm, each.cvsd, each.nonzero) for each in choices]
    table = anova_lines(rows, ("min", "1se"), _VALIDATION_COLUMNS, digits=model_digits())
    return [*_call_lines(call), f"Measure: {choices[0].measure} ", "", *table]


def penalty_line(alpha: float, lambda_: float, tuning: Tuning | None, digits: int) -> str:
    kind = {0.0: "ridge", 1.0: "lasso"}.get(alpha) or f"elastic net, alpha = {format_number(alpha)}"
    chosen = f" ({tuning.rule} of {tuning.nfolds}-fold cross-validation)" if tuning else ""
    return f"Penalty: {kind}, lambda = {format_number(lambda_, digits)}{chosen}"


@dataclass(frozen=True, eq=False, repr=False)
class PenalizedSummary(Printed):
    """The coefficients, the penalty and the fit. There are no tests."""

    call: Any
    family: str
    alpha: float
    lambda_: float
    tuning: Tuning | None
    deviance: float
    null_deviance: float
    nobs: int
    _estimates: pd.Series
    _has_intercept: bool
    _omitted: int
    _digits: int | None

    @property
    def coefficients(self) -> pd.DataFrame:
        return matrix(np.array(self._estimates)[:, None], self._estimates.index, ("Estimate",))

    @property
    def nonzero(self) -> int:
        """The number of nonzero coefficients, apart from the intercept."""
        return int(np.count_nonzero(self._estimates.to_numpy()[self._has_intercept :]))

    @property
    def dev_ratio(self) -> float:
        """The share of the null deviance that the fit explains."""
        return 1 - self.deviance / self.null_deviance

    r_squared = dev_ratio

    def lines(self) -> list[str]:
        digits, estimates = model_digits(self._digits), self._estimates
        cells, slopes = _dotted(estimates.to_numpy(), digits), len(estimates) - self._has_intercept
        explained = "R-squared"
        if self.family != "gaussian":
            explained = f"{self.family.title()} deviance explained"
        lines = [
            *("", "Call:", *self.call.lines(), ""),
            f"Coefficients: ({self.nonzero} of {slopes} slopes nonzero)",
            *matrix_lines([cells], labels(estimates.index), ("Estimate",)),
            "",
            penalty_line(self.alpha, self.lambda_, self.tuning, digits),
            f"{explained}: {statistic(self.dev_ratio, digits)} on {self.nobs} observations",
            *omitted_note(self._omitted),
        ]
        if self.tuning:
            error, spread = (format_number(x, digits) for x in (self.tuning.cvm, self.tuning.cvsd))
            lines.append(f"Cross-validated {self.tuning.measure}: {error} (SE {spread})")
        return [*lines, ""]

    @verb_method
    def coef(self) -> pd.DataFrame:
        return self.coefficients
