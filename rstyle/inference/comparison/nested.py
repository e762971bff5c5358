"""lmtest's tests between each model of a sequence and the one before it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, positions_among
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.core.verbs import verb
from rstyle.design.block import Block
from rstyle.design.subset import Positions
from rstyle.fit.base import Fit
from rstyle.fit.capabilities import HasCovariance, Likelihood
from rstyle.fit.linear_predictor import LinearPredictor
from rstyle.formulas.formula import Formula
from rstyle.inference.coefficients.linear_hypothesis import UNTESTABLE
from rstyle.inference.comparison.comparable import (
    model_list,
    require_same_response,
    require_same_restriction,
    require_same_rows,
)
from rstyle.inference.comparison.criteria import logLik
from rstyle.inference.covariance.choice import covariance_for
from rstyle.labelled import anova_table, numbered
from rstyle.numerics.significance import chisq_p, f_p

_SHORTFALL = 0.01  # of a log-likelihood whose maximum is at infinity, as theta's may be


def _sequence(verb: str, fit: Fit, others: Sequence[Any], capability: Any) -> list[Any]:
    fits = [fit]
    for other in others or [". ~ 1"]:
        fits.append(other if isinstance(other, Fit) else _updated(verb, fits[-1], other))
    require_same_rows(verb, fits, capability)
    require_same_response(verb, fits)
    return fits


def _updated(verb: str, fit: Fit, change: Any) -> Fit:
    """By a formula, or without the terms of these names or positions; on the same rows."""
    if not isinstance(change, Formula) and "~" not in str(change):
        labels = fit.layout.terms.term_labels
        dropped = positions_among("terms", change, labels)
        if change is None or not dropped:
            raise RStyleError(f"{verb}() needs a fit, a formula or terms to drop, not {change!r}.")
        change = " - ".join([". ~ .", *(labels[j] for j in dropped)])
    call = fit.call.changed(change)
    if fit.frame.omitted:
        rows = Positions(fit.frame.in_memory(f"{verb}() with missing values").rows.positions)
        call = replace(call, arguments=call.arguments._replace(subset=rows))
    updated: Fit = call.run()
    return updated


def _table(title: str, columns: dict[str, Any], fits: list[Any], name: Any) -> pd.DataFrame:
    if name is not None and not callable(name):
        raise RStyleError("name= must be a function that describes a fit.")
    return anova_table(columns, numbered(len(fits)), [f"{title}\n", model_list(fits, name)])


@verb
def lrtest(fit: Likelihood, *others: Any, name: Callable[..., str] | None = None) -> pd.DataFrame:
    """Likelihood ratio tests between nested models, which may be of different families.

    Each of `others` is a fit, or a change to the model before it: a formula as `update` takes, or
    the names or positions of terms to drop. With none, the model is compared with a constant.
    `name` is a function that describes a fit in the heading.

    >>> lrtest(lm("mpg ~ wt + hp", data("mtcars")), "hp")["Chisq"].round(3)
    [1]     NA 11.377
    """
    fits = _sequence("lrtest", fit, others, Likelihood)
    require_same_restriction("lrtest", fits)
    found = [logLik(each) for each in fits]
    values, sizes = np.array(found, float), np.array([each.df for each in found])
    if np.isnan(values).any():
        raise RStyleError("A quasi family has no likelihood. Use anova(..., test='F').")
    with np.errstate(invalid="ignore"):  # perfect fits have infinite likelihoods
        df, gains = np.diff(sizes, prepend=np.nan), np.diff(values, prepend=np.nan)
    unnested = (df == 0) | (gains * np.sign(df) < -_SHORTFALL)
    if (unnested & (np.abs(gains) > _SHORTFALL)).any():
        warn(
            "Two of these models are not nested, so they get no p-value: neither has both more "
            "parameters and a higher likelihood. AIC() compares such models."
        )
    chisq = 2 * np.abs(gains)
    p = np.where(unnested, np.nan, chisq_p(chisq, np.abs(df)))
    columns = {"#Df": sizes, "LogLik": values, "Df": df, "Chisq": chisq, "Pr(>Chisq)": p}
    return _table("Likelihood ratio test", columns, fits, name)


@verb
def waldtest(
    fit: HasCovariance,
    *others: Any,
    vcov: Any = None,
    test: str | None = None,
    name: Callable[..., str] | None = None,
) -> pd.DataFrame:
    """Wald tests between nested models, which are given as to `lrtest`.

    vcov: the larger model's: a matrix, a function of a fit, a name such as "HC3", or "~ cluster".
    test: "F" (the default of a linear model or a glm) or "Chisq".

    >>> waldtest(lm("mpg ~ wt + hp", data("mtcars")), "hp", vcov="HC3")["F"].round(3)
    [1]     NA 11.461
    """
    default = "F" if isinstance(fit, LinearPredictor) else "Chisq"
    test = choice("test", test or default, ("F", "Chisq"))
    fits = _sequence("waldtest", fit, others, HasCovariance)
    if len(fits) > 2 and np.ndim(vcov) == 2:
        raise RStyleError("With more than two models, vcov= must be a function or a name.")
    tests = [(math.nan, math.nan)]
    for pair in pairwise(fits):
        smaller, larger = sorted(pair, key=lambda each: each.rank)
        chisq, q, df = _wald(smaller, larger, vcov)
        tests.append(
            (chisq / q, f_p(chisq / q, q, df)) if test == "F" else (chisq, chisq_p(chisq, q))
        )
    residual_df, (values, p) = np.array([each.df_residual for each in fits]), np.transpose(tests)
    columns = {"Res.Df": residual_df, "Df": -np.diff(residual_df, prepend=np.nan)}
    return _table("Wald test", columns | {test: values, f"Pr(>{test})": p}, fits, name)


def _wald(smaller: HasCovariance, larger: HasCovariance, vcov: Any) -> tuple[float, int, float]:
    """The statistic for the coefficients that only the larger has, their number, and the df."""
    covariance = covariance_for(larger, vcov)
    inner, outer = (
        dict(zip(np.array(fit.parameter_keys)[fit.covariance.kept], fit.kept_names, strict=True))
        for fit in (smaller, larger)
    )
    if strays := [name for key, name in inner.items() if key not in outer]:
        raise RStyleError(
            f"waldtest() needs nested models, but the larger lacks {listing(strays)}."
        )
    if len(inner) == len(outer) or not _share_link_and_offset(smaller, larger):
        raise RStyleError(
            "waldtest() needs nested models: one with more coefficients, and the same link and "
            "offset."
        )
    tested = np.array([key not in inner for key in outer])
    if math.isnan(chisq := covariance.wald(larger.estimates, tested)):
        raise RStyleError(f"waldtest() can't make this test: {UNTESTABLE}")
    return chisq, int(tested.sum()), covariance.error_df(larger.df_residual)


def _share_link_and_offset(*fits: Fit) -> bool:
    """An offset is known by its values, however it was written, and in whatever order of rows."""

    def moments(block: Block) -> Floats:
        offset = np.zeros(block.size) if block.offset is None else block.offset
        return np.array([np.maximum(offset, 0).sum(), np.abs(offset).sum(), offset @ offset])

    first, second = (
        fit.frame.total(moments) if fit.frame.design.offset_keys else 0 for fit in fits
    )
    links = {fit.description().get("link") for fit in fits}
    return len(links) == 1 and np.allclose(first, second, 1e-10, 0)
