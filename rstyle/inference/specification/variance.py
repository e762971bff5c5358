"""Tests of whether the errors' variance changes along the rows, or with the mean."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.classical.htest import HTest, htest, read_alternative, sided_p
from rstyle.core.arguments import number
from rstyle.core.errors import RStyleError
from rstyle.core.settings import current
from rstyle.core.verbs import verb, verb_method, verb_or_other
from rstyle.fit.working_problem import WorkingProblem
from rstyle.formulas.formula import as_formula
from rstyle.inference.specification.regression import Regression, regress
from rstyle.labelled.classes import Printed
from rstyle.labelled.tidy import plain
from rstyle.numerics.least_squares import TOLERANCE, solve
from rstyle.numerics.significance import chisq_p, f_p
from rstyle.numerics.triangle import reduce_rows
from rstyle.printing.numbers import format_number
from rstyle.printing.pvalues import format_pvalues
from rstyle.rlang.syntax.deparse import deparse

_CHANGES = {"greater": "increases", "two.sided": "changes", "less": "decreases"}


@verb_or_other
def gqtest(
    fit: WorkingProblem,
    point: float = 0.5,
    fraction: float = 0,
    alternative: str = "greater",
    order_by: Any = None,
    data: Any = None,
) -> HTest:
    """The Goldfeld-Quandt test: the residual variance after a point, over that before it.

    point: where to split, as a share of the rows or, above 1, as their number.
    fraction: how many rows around that point to leave out, as a share or, from 1, a number.
    order_by: what to sort the rows by, as a vector or a formula such as "~ income".

    >>> gqtest(lm("dist ~ speed", data("cars"))).statistic
          GQ
    1.551181
    """
    side, model = read_alternative(alternative), Regression.of("gqtest", fit, data, order_by)
    residuals, x = model.residuals(), model.columns()
    n = len(residuals)
    point, fraction = number("point", point, 0, n), number("fraction", fraction, 0, n)
    centre, gap = point if point > 1 else point * n, fraction if fraction >= 1 else fraction * n
    half = (math.floor(gap) if point > 1 else gap) / 2
    end, start = (max(math.floor(centre + sign * half + 1e-9), 0) for sign in (-1, 1))
    if min(end, n - start) <= len(x):
        raise RStyleError(
            f"gqtest() needs more rows than coefficients ({len(x)}) in each segment, but they "
            f"have {end} and {max(n - start, 0)}. Change point= or fraction=."
        )
    first, second = regress(residuals[:end], x[:, :end]), regress(residuals[start:], x[:, start:])
    df1, df2 = n - start - len(x), end - len(x)  # as lmtest does, even if a segment lacks a level
    with np.errstate(all="ignore"):
        value = np.divide(second.rss / df1, first.rss / df2)
        p_value = sided_p(side, f_p(1 / value, df2, df1), f_p(value, df1, df2))
    return htest(
        "Goldfeld-Quandt test",
        model.name,
        p_value,
        {"GQ": value},
        {"df1": df1, "df2": df2},
        alternative=f"variance {_CHANGES[side]} from segment 1 to 2",
    )


@dataclass(frozen=True, eq=False, repr=False)
class VarianceScoreTest(Printed):
    formula: str
    ChiSquare: float
    Df: int
    p: float

    test = "Non-constant Variance Score Test"

    def lines(self) -> list[str]:
        (p,) = format_pvalues([self.p], max(1, current().digits - 2))
        return [
            f"{self.test} ",
            f"Variance formula: {self.formula} ",
            f"Chisquare = {format_number(self.ChiSquare)}, Df = {self.Df}, p = {p}",
        ]

    @verb_method
    def tidy(self) -> pd.DataFrame:
        found = {"statistic": self.ChiSquare, "p_value": self.p, "parameter": self.Df}
        return plain({**found, "method": self.test})


@verb
def ncvTest(fit: WorkingProblem, var_formula: Any = None, data: Any = None) -> VarianceScoreTest:
    """The score test for heteroskedasticity: a variance that changes with the fitted values.

    var_formula: other variables on which it may depend, such as "~ x + z".

    >>> ncvTest(lm("dist ~ speed", data("cars")))
    Non-constant Variance Score Test
    Variance formula: ~ fitted.values
    Chisquare = 4.650233, Df = 1, p = 0.031049
    """
    model = Regression.of("ncvTest", fit, data)
    if var_formula is None:
        shown, z = "fitted.values", model.fitted()
    else:
        shown, z = deparse(as_formula(var_formula).predictors), model.variables(var_formula)
    squares = model.residuals() ** 2
    columns = np.vstack([np.ones(len(squares)), z, squares / squares.mean() - 1])
    found = solve(reduce_rows(columns, None, True), TOLERANCE, True)
    if found.rank < 2:
        raise RStyleError(f"ncvTest() needs something that varies, but ~ {shown} is constant.")
    value, df = float(found.effects @ found.effects / 2), found.rank - 1
    return VarianceScoreTest(f"~ {shown}", value, df, float(chisq_p(value, df)))
