"""`ranova`: likelihood ratio tests of the random terms."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from rstyle.core.progress import progress
from rstyle.core.verbs import verb
from rstyle.fit.submodels import tail_p
from rstyle.formulas.formula import Formula
from rstyle.formulas.terms import terms_of
from rstyle.inference.comparison.single_terms import terms_to_drop
from rstyle.labelled import anova_table
from rstyle.models.mixed.fit import MixedFit
from rstyle.models.mixed.terms import Bar, bars_of
from rstyle.rlang.syntax.deparse import deparse
from rstyle.rlang.syntax.parser import parse
from rstyle.rlang.syntax.tree import Number, joined


@verb
def ranova(model: MixedFit, reduce_terms: bool = True) -> pd.DataFrame:
    """Test each random term of a mixed model by fitting again without it, by REML if the fit was.

    reduce_terms: take a term's slopes out one at a time, and its intercept only if it has none.

    A variance of 0 is on the boundary, so the p-values are too large: about twice, for one term.

    >>> ranova(lmer("Reaction ~ Days + (Days | Subject)", data("sleepstudy")))["LRT"].round(2)
    [1]    NA 42.84
    """
    bars = bars_of(model.layout.terms)
    smaller = {
        label: list(dict.fromkeys([*bars[:i], *left, *bars[i + 1 :]]))
        for i, bar in enumerate(bars)
        for label, left in _reductions(bar, reduce_terms)
    }
    found = [_size_and_deviance(model, each) for each in progress(smaller.values(), "ranova")]
    sizes, deviances = np.array([(model.parameter_count, model.residual_deviance), *found]).T
    df, ratios = sizes[0] - sizes, deviances - deviances[0]
    df[0] = ratios[0] = math.nan
    ratios = np.where(df > 0, np.maximum(ratios, 0), ratios)
    columns = {
        "npar": sizes,
        "logLik": -deviances / 2,
        "AIC": deviances + 2 * sizes,
        "LRT": ratios,
        "Df": df,
        "Pr(>Chisq)": tail_p(ratios, df),
    }
    heading = ["ANOVA-like table for random-effects: Single term deletions", "\nModel:"]
    return anova_table(columns, ["<none>", *smaller], [*heading, _formula(model, bars).text])


def _reductions(bar: Bar, by_slope: bool) -> Iterator[tuple[str, list[Bar]]]:
    """A label for each, and what is left of the term. As in lmerTest, a lone slope without an
    intercept gives way to one."""
    terms, written = terms_of(Formula(None, bar.effects)), f"({deparse(bar.tree)})"
    if not (by_slope and terms.members):
        yield written, []
        return
    for position, term in terms_to_drop(terms, None).items():
        rest = [terms.term_tree(each) for j, each in enumerate(terms.members) if j != position]
        effects = joined("+", [Number(int(terms.intercept or not rest)), *rest])
        yield f"{term.label} in {written}", [Bar(effects, bar.group)]


def _formula(fit: MixedFit, bars: list[Bar]) -> Formula:
    terms = fit.layout.terms
    fixed = replace(terms, specials=(), places=()).simplified().predictors
    random = [f"({deparse(bar.tree)})" for bar in bars]
    return Formula(terms.formula.response, parse(" + ".join([deparse(fixed), *random])))


def _size_and_deviance(fit: MixedFit, bars: list[Bar]) -> tuple[int, float]:
    """On the fit's own rows, though a smaller model may have more that are complete."""
    if not bars:
        return fit.rank + (fit.residual_deviation is not None), fit.deviance_without_groups()
    call = fit.call.changed(start=None).with_formula(_formula(fit, bars))
    frame = fit.z.frame
    refit = (call.resampled(frame.rows.positions) if frame.omitted else call).run()
    return refit.parameter_count, refit.residual_deviance
