"""Analysis of variance, for one fit or between several."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, number
from rstyle.core.errors import RStyleError, warn
from rstyle.labelled import anova_table, numbered
from rstyle.model.model import Model
from rstyle.numerics.significance import f_p
from rstyle.verbs.comparable import deviance_tests, falls, model_list, require_same_outcome
from rstyle.verbs.deviance_analysis import analyse_deviance
from rstyle.verbs.verb import verb


@verb
def anova(
    fit: Model,
    *others: Model,
    test: Any = None,
    scale: float | None = None,
    dispersion: float | None = None,
) -> pd.DataFrame:
    """Sequential sums of squares, or deviances, for one fit; or tests between nested fits.

    `test` is "F", "Chisq" or "Cp"; for a glm also "LRT", "Rao" or False. `scale` (for a linear
    model) or `dispersion` (for a glm) gives a known variance.

    >>> anova(lm("dist ~ speed", data("cars")))
    Analysis of Variance Table
    <BLANKLINE>
    Response: dist
              Df Sum Sq Mean Sq F value   Pr(>F)
    speed      1  21186 21185.5  89.567 1.49e-12 ***
    Residuals 48  11354   236.5
    ---
    Signif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1
    """
    require_same_outcome("anova", [fit, *others])
    if (dispersion if fit.is_linear else scale) is not None:
        raise RStyleError(
            "A known variance is scale= for a linear model, and dispersion= for a glm."
        )
    if not fit.is_linear:
        return analyse_deviance([fit, *others], test, dispersion)
    if others:
        return _between([fit, *others], "F" if test is None else test, scale)
    if scale is not None or test not in (None, "F"):
        raise RStyleError("One linear model gets F tests; test= and scale= are for several.")
    return _sequential(fit)


def _sequential(fit: Model) -> pd.DataFrame:
    inference, terms = fit.inference_for("anova"), fit.layout.terms
    owners = fit.layout.assign[inference.solution.kept]
    squares = inference.solution.effects**2
    df, explained = np.bincount(owners, minlength=1), np.bincount(owners, squares, minlength=1)
    shown = df[1:].nonzero()[0] + 1
    if fit.method.deviance < 1e-10 * squares[owners > 0].sum():
        warn("The fit is essentially perfect, so its F tests reflect only rounding error.")
    means = explained[shown] / df[shown]
    with np.errstate(all="ignore"):
        f = means / inference.dispersion
    columns = {
        "Df": [*df[shown], fit.df_residual],
        "Sum Sq": [*explained[shown], fit.method.deviance],
        "Mean Sq": [*means, inference.dispersion],
        "F value": [*f, math.nan],
        "Pr(>F)": [*f_p(f, df[shown], fit.df_residual), math.nan],
    }
    rows = [*(terms.term_labels[i - 1] for i in shown), "Residuals"]
    return anova_table(
        columns, rows, ["Analysis of Variance Table\n", f"Response: {terms.column_name(0)}"]
    )


def _between(fits: Sequence[Model], test: str, scale: float | None) -> pd.DataFrame:
    df = np.array([fit.df_residual for fit in fits], dtype=float)
    rss = np.array([fit.method.deviance for fit in fits])
    largest = fits[int(df.argmin())]
    if scale is None:
        variance = largest.inference_for("anova").dispersion
    else:
        variance = number("scale", scale, 0)
    columns = {"Res.Df": df, "RSS": rss, "Df": falls(df), "Sum of Sq": falls(rss)}
    test = choice("test", test, ("F", "Chisq", "LRT", "Cp"))
    columns |= deviance_tests(
        test, df, rss, falls(rss), variance, largest.df_residual, largest.frame.nobs
    )
    return anova_table(
        columns, numbered(len(fits)), ["Analysis of Variance Table\n", model_list(fits)]
    )
