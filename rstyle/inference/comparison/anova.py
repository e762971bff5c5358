"""`anova`. Unless a kind of model has its own, it tests likelihood ratios."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb
from rstyle.fit.capabilities import Likelihood
from rstyle.inference.comparison.comparable import (
    falls,
    require_same_outcome,
)
from rstyle.labelled import Table, numbered
from rstyle.labelled.cells import labels
from rstyle.numerics.significance import chisq_p
from rstyle.printing.matrices import matrix_lines
from rstyle.printing.numbers import format_numbers
from rstyle.rlang.syntax.deparse import label, unquoted

_PADDED = ("2 x log-lik.", "df", "Df")


@verb
def anova(
    fit: Likelihood,
    *others: Likelihood,
    test: Any = None,
    scale: float | None = None,
    dispersion: float | None = None,
) -> pd.DataFrame:
    """The analysis of variance or of deviance: of one fit's terms in turn, or between nested fits.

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
    if not others:
        raise RStyleError(
            f"anova() compares two or more fits from {fit.call.function.__name__}(). For the "
            "terms of one, use Anova() or drop1()."
        )
    if scale is not None or dispersion is not None or test not in (None, "Chisq", "LRT", "none"):
        raise RStyleError("Such fits are compared by likelihood ratio only.")
    table = likelihood_ratios(
        [fit, *others],
        lambda each: {"Resid. df": each.df_residual, "Resid. Dev": each.residual_deviance},
    )
    if test == "none":
        del table["Pr(Chi)"]
    return table


def likelihood_ratios(
    fits: Sequence[Likelihood], measures: Callable[[Any], dict[str, Any]], df_name: str = "Df"
) -> pd.DataFrame:
    """MASS's table, from the smallest model up. `measures` gives the columns that describe one."""
    require_same_outcome("anova", fits)
    fits = sorted(fits, key=lambda fit: -fit.df_residual)
    described = list(map(measures, fits))
    df = falls(np.array([fit.df_residual for fit in fits]))
    ratios = falls(np.array([-2 * fit.log_likelihood() for fit in fits]))
    columns = {
        "Model": [unquoted(fit.layout.terms.formula.predictors, label) for fit in fits],
        **{name: [each[name] for each in described] for name in described[0]},
        "Test": ["", *(f"{i} vs {i + 1}" for i in range(1, len(fits)))],
        df_name: df,
        "LR stat.": ratios,
        "Pr(Chi)": chisq_p(ratios, df),
    }
    table = RatioTable(columns, numbered(len(fits)), copy=False)
    table.heading = (
        f"Likelihood ratio tests of {fits[0].plural}\n",
        f"Response: {fits[0].layout.terms.column_name(0)}",
    )
    return table


class RatioTable(Table):
    """Likelihood ratio tests, with a blank where the first model has none."""

    def body(self) -> list[str]:
        columns = [
            format_numbers(column, na="") if column.dtype.kind in "fi" else column.tolist()
            for _, column in self.items()
        ]
        names = ["   " * (name in _PADDED) + name for name in self]
        return matrix_lines(columns, labels(self.index), names)
