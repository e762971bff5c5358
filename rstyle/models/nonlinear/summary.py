"""The summary of a nonlinear fit."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from rstyle.inference.coefficients.summary import Summary
from rstyle.labelled.components import Components
from rstyle.printing.models import model_digits, omitted_note
from rstyle.printing.numbers import format_number, signif


def convergence_lines(info: Any, algorithm: str, digits: int) -> list[str]:
    if algorithm == "port":
        message = "relative convergence (4)" if info.isConv else info.stopMessage
        return ["", f'Algorithm "port", convergence message: {message}']
    return [
        "",
        f"Number of iterations {'to convergence' if info.isConv else 'till stop'}: {info.finIter}",
        f"Achieved convergence tolerance: {format_number(info.finTol, digits)}",
        *([] if info.isConv else [f"Reason stopped: {info.stopMessage}"]),
    ]


@dataclass(frozen=True, eq=False, repr=False)
class NonlinearSummary(Summary):
    sigma: float
    df: tuple[int, int]  # the parameters, and the residual degrees of freedom
    residuals: Any  # weighted
    cov_unscaled: pd.DataFrame
    convInfo: Components
    _algorithm: str

    @property
    def parameters(self) -> pd.DataFrame:
        return self.coefficients

    @property
    def formula(self) -> Any:
        return self.terms.formula

    def lines(self) -> list[str]:
        digits = model_digits(self._digits)
        sigma = format_number(signif(self.sigma, digits))
        correlations = self._correlation_lines(digits)
        if correlations:
            correlations[1] = "Correlation of Parameter Estimates:"
        return [
            *("", *f"Formula: {self.formula!r}".split("\n"), "", "Parameters:"),
            *self.coefficient_table.lines(digits, self._signif_stars)[1:],
            *("", f"Residual standard error: {sigma} on {self.df[1]} degrees of freedom"),
            *correlations,
            *convergence_lines(self.convInfo, self._algorithm, digits),
            *(*omitted_note(self._omitted), ""),
        ]
