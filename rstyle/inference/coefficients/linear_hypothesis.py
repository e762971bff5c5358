"""The Wald test of linear restrictions on the coefficients."""

import math
from typing import Any, TypeGuard

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb
from rstyle.fit.base import Fit
from rstyle.fit.capabilities import HasCovariance
from rstyle.fit.linear_predictor import AdditiveErrors
from rstyle.fit.working_problem import WorkingProblem
from rstyle.inference.coefficients.collinearity import refuse_aliased
from rstyle.inference.coefficients.estimate_tables import HypothesisTable, Restriction
from rstyle.inference.coefficients.restrictions import eliminated, equation_text, read_restrictions
from rstyle.inference.covariance.choice import covariance_for, white_adjusted
from rstyle.labelled import anova_table, numbered
from rstyle.numerics.significance import chisq_p, f_p

UNTESTABLE = (
    "the covariance of what is tested is undefined, singular or not positive definite. "
    "A clustered covariance can test fewer restrictions than there are clusters; "
    "if it is multi-way, cluster one way or use vcovCL(..., fix=True)."
)


def is_least_squares(fit: Fit) -> TypeGuard[WorkingProblem]:
    """Whether a Wald statistic is also a rise in the residual sum of squares."""
    return isinstance(fit, WorkingProblem) and isinstance(fit, AdditiveErrors)


@verb
def linearHypothesis(
    fit: HasCovariance,
    hypothesis_matrix: Any,
    rhs: Any = None,
    test: str | None = None,
    vcov: Any = None,
    *,
    white_adjust: bool | str = False,
    singular_ok: bool = False,
) -> pd.DataFrame:
    """Test linear restrictions on the coefficients, all at once.

    hypothesis_matrix: equations such as ["a = b", "2*c = 1"], or a matrix with a row for each.
    rhs: what the rows equal; 0 by default.
    test: "F" (a linear model's default) or "Chisq" (a glm's).
    vcov: a matrix, a function of the fit, a name such as "HC3", or "~ cluster".
    white_adjust: True for HC3, or "hc0" to "hc4".
    singular_ok: allow aliased coefficients, and leave them out.

    >>> fit = lm("prestige ~ income + education", data("Duncan"))
    >>> linearHypothesis(fit, "income = education")["Pr(>F)"].round(4)
    [1]     NA 0.7952
    """
    vcov = white_adjusted(vcov, white_adjust)
    covariance = covariance_for(fit, vcov)
    test = choice("test", test or fit.wald_statistic, ("F", "Chisq"))
    if not singular_ok:
        refuse_aliased("linearHypothesis", fit, ", or pass singular_ok=True")
    names = fit.kept_names
    combinations, constants = read_restrictions(hypothesis_matrix, rhs, names)
    q, df = len(constants), covariance.error_df(fit.df_residual)
    beta = fit.estimates[covariance.kept]
    rows, targets = eliminated(combinations, constants, np.abs(covariance.factor).sum(axis=1))
    shares = covariance.wald_shares(rows, rows @ beta - targets)
    if shares is None:
        raise RStyleError(f"linearHypothesis() can't make this test: {UNTESTABLE}")
    chisq = shares.sum()

    columns: dict[str, Any] = {"Res.Df": [df + q, df], "Df": [math.nan, q]}
    if is_least_squares(fit) and vcov is None:
        rss, rise = fit.residual_deviance, chisq * fit.residual_deviance / df
        columns = {"Res.Df": None, "RSS": [rss + rise, rss]} | columns
        columns["Sum of Sq"] = [math.nan, rise]
    value, p = (chisq / q, f_p(chisq / q, q, df)) if test == "F" else (chisq, chisq_p(chisq, q))
    columns |= {test: [math.nan, value], f"Pr(>{test})": [math.nan, p]}
    equations = [equation_text(*each, names) for each in zip(combinations, constants, strict=True)]
    heading = [
        "\nLinear hypothesis test:",
        *equations,
        f"\nModel 1: restricted model\nModel 2: {fit.layout.terms.formula!r}\n",
        *([] if vcov is None else ["Note: Coefficient covariance matrix supplied.\n"]),
    ]
    terms = [equation.rpartition(" = ")[0] for equation in equations]
    with_aliased = covariance.spread(combinations.T, len(fit.estimates)).T
    errors = np.sqrt(covariance.variances_of(with_aliased))
    distances = combinations @ beta - constants
    result = HypothesisTable(anova_table(columns, numbered(2), heading))
    result.heading = tuple(heading)
    result.restrictions = tuple(map(Restriction, terms, constants, distances, errors))
    return result
