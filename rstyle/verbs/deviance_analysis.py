"""Analysis of deviance: `anova` for generalized linear models."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice
from rstyle.core.errors import RStyleError, warn
from rstyle.labelled import anova_table, numbered, table
from rstyle.model.families import NegativeBinomial
from rstyle.model.model import Model
from rstyle.model.submodels import null_deviance, score_statistic, submodel
from rstyle.numerics.significance import chisq_p
from rstyle.results.likelihood_ratios import likelihood_ratio_lines
from rstyle.rlang.syntax.deparse import deparse
from rstyle.verbs.comparable import deviance_tests, falls, model_list
from rstyle.verbs.generalized import with_dispersion
from rstyle.verbs.likelihood import logLik


def analyse_deviance(fits: Sequence[Model], test: Any, dispersion: float | None) -> pd.DataFrame:
    fit = fits[0]
    if len(fits) > 1 and isinstance(fit.family, NegativeBinomial):
        if dispersion is not None or test not in (None, "Chisq", "LRT"):
            raise RStyleError("Negative binomial fits are compared by likelihood ratio only.")
        return _likelihood_ratios(fits)
    if len(fits) > 1:
        columns = _columns(fits, [each.method.deviance for each in fits], test, dispersion)
        return anova_table(
            columns, numbered(len(fits)), ["Analysis of Deviance Table\n", model_list(fits)]
        )

    terms = fit.layout.terms
    starts = [block.span.start for block in fit.layout.blocks]
    # The empty model's mean may lie outside the link's range, so it is fitted only if need be.
    skips_empty = bool(starts) and not terms.intercept and test != "Rao"
    sequence = [*(submodel(fit, range(stop)) for stop in starts[skips_empty:]), fit]
    deviances = [each.method.deviance for each in sequence]
    if skips_empty:
        deviances.insert(0, null_deviance(fit))
    columns = _columns(sequence, deviances, test, dispersion)
    ordered = {"Df": columns["Df"], "Deviance": np.maximum(columns["Deviance"], 0)}
    ordered |= {name: values for name, values in columns.items() if name not in ordered}
    heading = (
        f"Analysis of Deviance Table\n\nModel: {fit.family.family}, link: {fit.family.link}\n\n"
        f"Response: {terms.column_name(0)}\n\nTerms added sequentially (first to last)\n\n"
    )
    return anova_table(ordered, ["NULL", *terms.term_labels], [heading])


def _columns(
    fits: Sequence[Model],
    deviances: list[float],
    test: Any,
    dispersion: float | None,
) -> dict[str, Any]:
    """A first deviance with no fit is the empty model's."""
    largest = with_dispersion(min(reversed(fits), key=lambda fit: fit.df_residual), dispersion)
    inference, nobs = largest.inference_for("anova"), largest.frame.nobs
    of_empty = [nobs] * (len(deviances) - len(fits))
    df = np.array(of_empty + [fit.df_residual for fit in fits], dtype=float)
    deviance = np.array(deviances)
    columns = {
        "Resid. Df": df,
        "Resid. Dev": deviance,
        "Df": falls(df),
        "Deviance": falls(deviance),
    }
    if test is False or (test is None and not inference.df):
        return columns
    known = inference.df == math.inf
    test = choice("test", test or ("Chisq" if known else "F"), ("Chisq", "LRT", "Rao", "F", "Cp"))
    if test == "F" and known:
        warn("An F test is for an estimated dispersion, and this one is fixed. Use test='Chisq'.")
    gains = columns["Deviance"]
    if test == "Rao":
        scores = itertools.starmap(_score, itertools.pairwise(fits))
        gains = columns["Rao"] = np.array([math.nan, *scores])
    return columns | deviance_tests(
        test, df, deviance, gains, inference.dispersion, inference.df, nobs
    )


def _score(before: Model, after: Model) -> float:
    if after.rank >= before.rank:
        return score_statistic(before, after.frame)
    return -score_statistic(after, before.frame)


def _likelihood_ratios(fits: Sequence[Model]) -> pd.DataFrame:
    """Each fit has its own theta, so only their likelihoods can be compared, not deviances."""
    fits = sorted(fits, key=lambda fit: -fit.df_residual)
    df = np.array([fit.df_residual for fit in fits])
    twice = np.array([2 * logLik(fit) for fit in fits])
    columns = {
        "Model": [deparse(fit.layout.terms.formula.predictors) for fit in fits],
        "theta": [getattr(fit.family, "theta") for fit in fits],  # noqa: B009
        "Resid. df": df,
        "2 x log-lik.": twice,
        "Test": ["", *(f"{i} vs {i + 1}" for i in range(1, len(fits)))],
        "df": falls(df),
        "LR stat.": -falls(twice),
        "Pr(Chi)": chisq_p(-falls(twice), falls(df)),
    }
    heading = [
        "Likelihood ratio tests of Negative Binomial Models\n",
        f"Response: {fits[0].layout.terms.column_name(0)}",
    ]
    return table(columns, numbered(len(fits)), heading, likelihood_ratio_lines)
