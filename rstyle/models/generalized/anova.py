"""Analysis of deviance: `anova` for generalized linear models."""

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, warn
from rstyle.fit.working_problem import WorkingProblem
from rstyle.inference.comparison.comparable import (
    deviance_tests,
    falls,
    model_list,
    require_same_outcome,
)
from rstyle.labelled import anova_table, numbered
from rstyle.models.generalized.submodels import score_statistic

if TYPE_CHECKING:
    from rstyle.models.generalized.fit import GeneralizedFit


def analyse_deviance(
    fit: "GeneralizedFit",
    *others: "GeneralizedFit",
    test: Any = None,
    scale: float | None = None,
    dispersion: float | None = None,
) -> pd.DataFrame:
    """Sequential deviances, or tests between nested fits. See `help(anova)`."""
    if scale is not None:
        raise RStyleError("scale= is for a linear model. A glm's known variance is dispersion=.")
    require_same_outcome("anova", fits := [fit, *others])
    if len(fits) > 1:
        deviance = np.array([each.residual_deviance for each in fits])
        columns = _columns(fits, deviance, falls(deviance), test, dispersion)
        return anova_table(
            columns, numbered(len(fits)), ["Analysis of Deviance Table\n", model_list(fits)]
        )

    terms = fit.layout.terms
    starts = [block.span.start for block in fit.layout.blocks]
    sequence = [*(fit.refitted(fit.frame.with_columns(range(stop))) for stop in starts), fit]
    deviance = np.array([fit.null_deviance, *(each.residual_deviance for each in sequence[1:])])
    columns = _columns(sequence, deviance, np.maximum(falls(deviance), 0), test, dispersion)
    ordered = {"Df": columns["Df"], "Deviance": columns["Deviance"]} | columns
    heading = (
        f"Analysis of Deviance Table\n\nModel: {fit.family.family}, link: {fit.family.link}\n\n"
        f"Response: {terms.column_name(0)}\n\nTerms added sequentially (first to last)\n\n"
    )
    return anova_table(ordered, ["NULL", *terms.term_labels], [heading])


def _columns(
    fits: Sequence[WorkingProblem],
    deviance: Floats,
    gains: Floats,
    test: Any,
    dispersion: float | None,
) -> dict[str, Any]:
    largest = min(reversed(fits), key=lambda fit: fit.df_residual).at_dispersion(dispersion)
    nobs = largest.frame.nobs
    df = np.array([fit.df_residual for fit in fits], dtype=float)
    columns = {
        "Resid. Df": df,
        "Resid. Dev": deviance,
        "Df": falls(df),
        "Deviance": gains,
    }
    # R has no default test for a family, such as the negative binomial, that is not its own.
    has_default = largest.dispersion_df and largest.family.likelihood_has_dispersion
    if test is False or (test is None and not has_default):
        return columns
    known = largest.dispersion_df == math.inf
    test = choice("test", test or ("Chisq" if known else "F"), ("Chisq", "LRT", "Rao", "F", "Cp"))
    if test == "F" and known:
        warn("An F test is for an estimated dispersion, and this one is fixed. Use test='Chisq'.")
    if test == "Rao":
        scores = itertools.starmap(_score, itertools.pairwise(fits))
        gains = columns["Rao"] = np.array([math.nan, *scores])
    return columns | deviance_tests(
        test, df, deviance, gains, largest.dispersion, largest.dispersion_df, nobs
    )


def _score(before: WorkingProblem, after: WorkingProblem) -> float:
    if after.rank >= before.rank:
        return score_statistic(before, after.frame)
    return -score_statistic(after, before.frame)
