"""survival's tables of likelihood ratios: for the terms of one fit, or between fits."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice
from rstyle.inference.comparison.comparable import deviance_tests, falls, require_same_outcome
from rstyle.labelled import Table, anova_table, numbered
from rstyle.models.censored.likelihood import DISTS
from rstyle.printing.numbers import format_number
from rstyle.rlang.syntax.deparse import deparse

if TYPE_CHECKING:
    from rstyle.models.censored.fit import CensoredFit


def analyse_deviance(
    fit: "CensoredFit", *others: "CensoredFit", test: str | None = None
) -> pd.DataFrame:
    """See `help(anova)`."""
    is_tested = choice("test", test or "Chisq", ("Chisq", "LRT", "none")) != "none"
    require_same_outcome("anova", fits := [fit, *others])
    if others:
        sizes, steps, tests = _columns(fits, is_tested)
        terms = [deparse(each.layout.terms.formula.predictors) for each in fits]
        changes = ["", *(_change(i, *pair) for i, pair in enumerate(pairwise(fits), 1))]
        columns = {"Terms": terms, **sizes, "Test": changes, **steps, **tests}
        return Table(columns, numbered(len(fits)), copy=False)

    earlier = (fit.frame.with_columns(range(block.span.start)) for block in fit.layout.blocks)
    sizes, steps, tests = _columns([*map(fit.refitted, earlier), fit], is_tested)
    scale = f"fixed at {format_number(fit.scale)} " if fit.likelihood.scale else "estimated"
    heading = (
        f"Analysis of Deviance Table\n\n{DISTS[fit.dist].title} distribution\n\n"
        f"Response: {fit.layout.terms.column_name(0)}\n\nScale {scale}\n\n"
        "Terms added sequentially (first to last)"
    )
    return anova_table(steps | sizes | tests, ["NULL", *fit.layout.terms.term_labels], [heading])


def _columns(fits: Sequence["CensoredFit"], is_tested: bool) -> list[dict[str, Any]]:
    """Those of each fit, of its step from the one before, and of that step's test."""
    df = np.array([fit.df_residual for fit in fits], dtype=float)
    deviances = np.array([fit.residual_deviance for fit in fits])
    gains = falls(deviances)
    tests = deviance_tests("Chisq", df, deviances, gains, 1, np.inf, fits[0].frame.nobs)
    sizes, steps = {"Resid. Df": df, "-2*LL": deviances}, {"Df": falls(df), "Deviance": gains}
    return [sizes, steps, tests if is_tested else {}]


def _change(number: int, before: "CensoredFit", after: "CensoredFit") -> str:
    """The terms that were added or dropped. As in survival, none if one fit has no terms."""
    old, new = (fit.layout.terms.term_labels for fit in (before, after))
    added = "".join(f"+{term}" for term in new if term not in old)
    dropped = "".join(f"-{term}" for term in old if term not in new)
    if added and dropped:
        return f"{number} vs. {number + 1}"
    return (added or dropped or "=") if old and new else ""
