"""The Wald test of linear restrictions on the coefficients."""

import math
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice
from rstyle.core.errors import RStyleError
from rstyle.labelled import anova_table, numbered
from rstyle.model.model import Model
from rstyle.numerics.significance import chisq_p, f_p
from rstyle.results.hypothesis_tests import HypothesisTable, Restriction
from rstyle.verbs.collinearity import refuse_aliased
from rstyle.verbs.covariance import covariance_for
from rstyle.verbs.restrictions import eliminated, equation_text, read_restrictions
from rstyle.verbs.verb import verb

UNTESTABLE = (
    "the covariance of what is tested is undefined, singular or not positive definite. "
    "A clustered covariance can test fewer restrictions than there are clusters; "
    "if it is multi-way, cluster one way or use vcovCL(..., fix=True)."
)


def white_adjusted(vcov: Any, white_adjust: bool | str) -> Any:
    """car's `white.adjust` is another way to name a covariance."""
    if not white_adjust:
        return vcov
    if vcov is not None:
        raise RStyleError("Give vcov= or white_adjust=, but not both.")
    if white_adjust is True:
        return "HC3"
    return choice("white_adjust", white_adjust, ("hc0", "hc1", "hc2", "hc3", "hc4"))


@verb
def linearHypothesis(
    fit: Model,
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
    covariance = covariance_for("linearHypothesis", fit, vcov)
    test = choice("test", test or ("F" if fit.is_linear else "Chisq"), ("F", "Chisq"))
    if not singular_ok:
        refuse_aliased("linearHypothesis", fit, ", or pass singular_ok=True")
    names = [fit.layout.names[j] for j in covariance.kept]
    combinations, constants = read_restrictions(hypothesis_matrix, rhs, names)
    q, df = len(constants), covariance.error_df(fit.df_residual)
    beta = fit.beta[covariance.kept]
    rows, targets = eliminated(combinations, constants, np.abs(covariance.factor).sum(axis=1))
    shares = covariance.wald_shares(rows, rows @ beta - targets)
    if shares is None:
        raise RStyleError(f"linearHypothesis() can't make this test: {UNTESTABLE}")
    chisq = shares.sum()

    columns: dict[str, Any] = {"Res.Df": [df + q, df], "Df": [math.nan, q]}
    if fit.is_linear and vcov is None:
        rss, rise = fit.method.deviance, chisq * fit.method.deviance / df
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
    errors = np.sqrt(covariance.variances_of(covariance.spread(combinations.T, len(fit.beta)).T))
    distances = combinations @ beta - constants
    result = HypothesisTable(anova_table(columns, numbered(2), heading))
    result.heading = tuple(heading)
    result.restrictions = tuple(map(Restriction, terms, constants, distances, errors))
    return result
