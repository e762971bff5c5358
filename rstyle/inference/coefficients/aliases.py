"""The exact dependencies among the columns of a design."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb_or_other
from rstyle.fit.base import Fit
from rstyle.fit.working_problem import WorkingProblem
from rstyle.formulas.formula import Formula
from rstyle.inference.specification.regression import solved
from rstyle.labelled import matrix
from rstyle.labelled.classes import Printed
from rstyle.printing.matrices import matrix_lines
from rstyle.printing.text import justify


@dataclass(frozen=True, eq=False, repr=False)
class Aliases(Printed):
    """`Complete` has a row for each aliased column, as a sum of the others; or is None."""

    Model: Formula
    Complete: pd.DataFrame | None

    def lines(self) -> list[str]:
        lines = ["Model :", *repr(self.Model).split("\n"), ""]
        if (table := self.Complete) is None:
            return lines
        cells = justify([_fraction(value) for value in table.to_numpy().ravel("F")], right=True)
        columns = np.reshape(cells, table.shape[::-1]).tolist()
        body = matrix_lines(columns, list(table.index), list(table.columns), right=False)
        return [*lines, "Complete :", *body, ""]


def _fraction(value: float) -> str:
    """Up to ten steps of the continued fraction, ended by one above 2000, as MASS shows it."""
    rest, (top, bottom), before = value % 1, (math.floor(value), 1), (1, 0)
    for _ in range(10):
        if not rest or (top and rest <= 1 / 2000):
            break
        term, rest = int(1 / rest), 1 / rest % 1
        before, top, bottom = (top, bottom), term * top + before[0], term * bottom + before[1]
    return f"{top}/{bottom}" if bottom > 1 else str(top)


@verb_or_other
def alias(fit: WorkingProblem, data: Any = None) -> Aliases:
    """Write each aliased column of a fit, or of a formula with `data`, in terms of the others.

    >>> alias(lm("mpg ~ wt + I(2 * wt - 1)", data("mtcars"))).Complete.round(9)
                  (Intercept) wt
    I(2 * wt - 1)          -1  2
    """
    if not isinstance(fit, Fit):
        _, frame, solution = solved("alias", fit, data)
        layout = frame.design.layout
    elif data is None:
        layout, solution = fit.layout, fit.solution
    else:
        raise RStyleError("data= goes with a formula.")
    aliased = np.isnan(solution.coefficients).nonzero()[0]
    if not len(aliased):
        return Aliases(layout.terms.formula, None)
    mixtures = (solution.r_inverse @ solution.reduced[:, aliased]).T
    shares = np.abs(mixtures) * np.linalg.norm(solution.r, axis=0)
    mixtures[shares <= 1e-9 * shares.max(axis=1, initial=0, keepdims=True)] = 0
    rows, columns = ([layout.names[j] for j in chosen] for chosen in (aliased, solution.kept))
    return Aliases(layout.terms.formula, matrix(mixtures, rows, columns))
