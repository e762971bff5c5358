"""Stepwise selection by AIC."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rstyle.core.arguments import choice, number, whole_number
from rstyle.core.errors import RStyleError, listing
from rstyle.core.verbs import verb
from rstyle.fit.base import Fit
from rstyle.fit.capabilities import Likelihood
from rstyle.fit.submodels import Criterion
from rstyle.formulas.formula import Formula
from rstyle.inference.comparison.scope import (
    read_formula,
)
from rstyle.selection.walk import Search, Walk

_ITSELF = read_formula("scope=", "~ .")


@verb
def step(
    fit: Likelihood,
    scope: Any = None,
    scale: float = 0,
    direction: str | None = None,
    trace: float = 1,
    *,
    steps: int = 1000,
    k: float = 2,
    test: str = "none",
) -> Fit:
    """Stepwise selection: drop or add the term that lowers the AIC most, until none does.

    scope: the largest model, as a formula in which `.` is `fit`, or as a fit; or a dict of such
        models, "lower" and "upper".
    scale: a linear model's residual variance, if it is known; Cp then replaces the AIC.
    direction: "both", "backward" or "forward". The default is "both", or with no scope "backward".
    trace: whether to print each step.
    steps: the most steps to take.
    k: the penalty for each coefficient. log(n) gives the BIC.
    test: one of `drop1`'s, to show beside each move. The AIC still chooses.

    The result's `path` lists the steps, as R's `$anova` does.

    >>> chosen = step(lm("mpg ~ wt + qsec + disp + vs", data("mtcars")), trace=0)
    >>> formula(chosen)
    mpg ~ wt + qsec
    """
    return stepwise(fit, scope, scale, direction, trace, steps, k, test)


def stepwise(
    fit: Likelihood,
    scope: Any,
    scale: float,
    direction: str | None,
    trace: float,
    steps: int,
    k: float,
    test: str = "none",
    reestimates: bool = False,
) -> Fit:
    if direction is None:
        direction = "backward" if scope is None else "both"
    search = Search(
        *_read_scope(scope),
        choice("direction", direction, ("both", "backward", "forward")),
        Criterion.read(scale, k),
        whole_number("steps", steps, 0),
        reestimates,
    )
    shown = bool(trace if isinstance(trace, bool | np.bool_) else number("trace", trace, 0))
    return Walk(search, fit, fit.call.data, shown, test).finish()


def _read_scope(scope: Any) -> tuple[Formula | None, Formula | None]:
    if not isinstance(scope, Mapping):
        return None, _ITSELF if scope is None else read_formula("scope=", scope)
    if unknown := [name for name in scope if name not in ("lower", "upper")]:
        raise RStyleError(f"scope= may have 'lower' and 'upper', but not {listing(unknown)}.")
    lower, upper = (
        None if scope.get(end) is None else read_formula(f"The {end} scope", scope[end])
        for end in ("lower", "upper")
    )
    return lower, upper
