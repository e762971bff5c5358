"""Analysis of variance, for one linear model or between several."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, number
from rstyle.core.errors import RStyleError, warn
from rstyle.inference.comparison.comparable import (
    deviance_tests,
    falls,
    model_list,
    require_same_outcome,
)
from rstyle.labelled import anova_table, numbered
from rstyle.numerics.significance import f_p

if TYPE_CHECKING:
    from rstyle.models.linear.fit import LinearFit


def analyse_variance(
    fit: "LinearFit",
    *others: "LinearFit",
    test: Any = None,
    scale: float | None = None,
    dispersion: float | None = None,
) -> pd.DataFrame:
    """Sequential sums of squares, or tests between nested fits. See `help(anova)`."""
    if dispersion is not None:
        raise RStyleError("dispersion= is for a glm. A linear model's known variance is scale=.")
    require_same_outcome("anova", [fit, *others])
    if others:
        return _between([fit, *others], "F" if test is None else test, scale)
    if scale is not None or test not in (None, "F"):
        raise RStyleError("One linear model gets F tests; test= and scale= are for several.")
    return _sequential(fit)


def _sequential(fit: "LinearFit") -> pd.DataFrame:
    terms = fit.layout.terms
    owners = fit.layout.assign[fit.solution.kept]
    squares = fit.solution.effects**2
    df, explained = np.bincount(owners, minlength=1), np.bincount(owners, squares, minlength=1)
    shown = df[1:].nonzero()[0] + 1
    if fit.residual_deviance < 1e-10 * squares[owners > 0].sum():
        warn("The fit is essentially perfect, so its F tests reflect only rounding error.")
    means = explained[shown] / df[shown]
    with np.errstate(all="ignore"):
        f = means / fit.dispersion
    columns = {
        "Df": [*df[shown], fit.df_residual],
        "Sum Sq": [*explained[shown], fit.residual_deviance],
        "Mean Sq": [*means, fit.dispersion],
        "F value": [*f, math.nan],
        "Pr(>F)": [*f_p(f, df[shown], fit.df_residual), math.nan],
    }
    rows = [*(terms.term_labels[i - 1] for i in shown), "Residuals"]
    return anova_table(
        columns, rows, ["Analysis of Variance Table\n", f"Response: {terms.column_name(0)}"]
    )


def _between(fits: Sequence["LinearFit"], test: str, scale: float | None) -> pd.DataFrame:
    df = np.array([fit.df_residual for fit in fits], dtype=float)
    rss = np.array([fit.residual_deviance for fit in fits])
    largest = fits[int(df.argmin())]
    variance = largest.dispersion if scale is None else number("scale", scale, 0)
    columns = {"Res.Df": df, "RSS": rss, "Df": falls(df), "Sum of Sq": falls(rss)}
    test = choice("test", test, ("F", "Chisq", "LRT", "Cp"))
    columns |= deviance_tests(
        test, df, rss, falls(rss), variance, largest.df_residual, largest.frame.nobs
    )
    return anova_table(
        columns, numbered(len(fits)), ["Analysis of Variance Table\n", model_list(fits)]
    )
