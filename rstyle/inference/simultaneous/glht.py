"""Simultaneous tests of linear hypotheses (Hothorn, Bretz and Westfall 2008), as in multcomp."""

import math
from typing import Any

import numpy as np

from rstyle.classical.hypotheses import multiple
from rstyle.core.arguments import choice, number, public
from rstyle.core.errors import RStyleError, listing
from rstyle.core.verbs import verb
from rstyle.fit.capabilities import HasCovariance
from rstyle.inference.covariance.choice import covariance_for
from rstyle.inference.means.combinations import Combinations
from rstyle.inference.quantities.delta import Linearised
from rstyle.inference.simultaneous.hypotheses import (
    RELATIONS,
    Comparisons,
    Hypotheses,
    comparisons_of,
    linear_hypotheses,
)
from rstyle.inference.simultaneous.results import Adjustment, Glht
from rstyle.rlang.arguments import as_numbers


@public
def adjusted(type: str = "single-step") -> Adjustment:
    """How `summary` of a `glht` adjusts its p-values, as its `test=`.

    "single-step" refers each statistic to the distribution of the largest. "free" does so step by
    step, among those that are left. The methods of `p_adjust` work too.

    >>> tests = glht(lm("breaks ~ tension", data("warpbreaks")), mcp(tension="Tukey"))
    >>> summary(tests, test=adjusted("holm")).test.pvalues.round(4)
     M - L  H - L  H - M
    0.0294 0.0015 0.2386
    """
    return Adjustment(choice("type", type, ("single-step", "free", *multiple.METHODS)))


@verb
def glht(
    model: HasCovariance,
    linfct: Any = None,
    alternative: str | None = None,
    rhs: Any = None,
    *,
    vcov: Any = None,
    df: float | None = None,
) -> Glht:
    """General linear hypotheses, for `summary` and `confint` to test and to bound all at once.

    linfct: `mcp(...)`; equations such as ["a - b == 0", "c == 1"]; or a matrix with a column for
        each coefficient. By default, that each coefficient is 0.
    alternative: "two.sided", "less" or "greater".
    df: of the t distribution; 0 for the normal, as is the default unless the model is linear.

    >>> glht(lm("breaks ~ tension", data("warpbreaks")), mcp(tension="Dunnett")).coef()
        M - L     H - L
    -10.00000 -14.72222
    """
    covariance, names = covariance_for(model, vcov), model.parameter_names
    if isinstance(linfct, Comparisons):
        found = comparisons_of(model, linfct)
    elif linfct is None:
        kept = covariance.kept
        found = Hypotheses(model.kept_names, np.eye(len(names))[kept], np.zeros(len(kept)))
    else:
        found = linear_hypotheses(linfct, names)
    if rhs is not None:
        values = as_numbers(rhs, "rhs").ravel()
        fits = len(values) in (1, len(found.rhs)) and np.isfinite(values).all()
        if found.alternative or not fits:
            raise RStyleError(
                f"rhs= is one number, or one for each of the {len(found.rhs)} hypotheses. "
                "An equation has its own, on its right."
            )
        found = found._replace(rhs=found.rhs + values)
    asked = None if alternative is None else choice("alternative", alternative, tuple(RELATIONS))
    if asked and found.alternative not in (None, asked):
        raise RStyleError(
            f'For alternative="{asked}", write the equations with {RELATIONS[asked]}.'
        )
    _require_testable(model, found)
    if df is None:
        is_exact = model.wald_statistic == "F" and covariance.df_by_combination is None
        df = covariance.df if is_exact else math.inf
    linear = Linearised(found.rows @ np.nan_to_num(model.estimates), found.rows)
    return Glht(
        _values=Combinations(model, covariance, linear),
        _hypotheses=found,
        alternative=asked or found.alternative or "two.sided",
        df=number("df", df, 0) or math.inf,
    )


def _require_testable(model: HasCovariance, found: Hypotheses) -> None:
    if not len(found.rows) or not found.rows.any(axis=1).all():
        raise RStyleError("A hypothesis is empty: it has no coefficient in it. Leave it out.")
    is_open = found.rows[:, np.isnan(model.estimates)].any(axis=1)
    if model.parameter_names == model.regressor_names:
        is_open = ~model.estimable(found.rows) & (is_open | bool(found.terms))
    if is_open.any():
        raise RStyleError(
            f"The fit has aliased coefficients, so {listing(np.array(found.labels)[is_open], 3)} "
            "can't be estimated. alias(fit) shows which terms repeat others."
        )
