"""`drop1`, `add1` and `extractAIC`: what one term more or fewer does to a fit."""

from typing import Any

import pandas as pd

from rstyle.core.arguments import choice
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.design.frame import ModelFrame
from rstyle.labelled import anova_table
from rstyle.model.model import Model
from rstyle.printing.numbers import format_number
from rstyle.results.unnamed import unnamed
from rstyle.rlang.syntax.deparse import deparse_lines
from rstyle.verbs.criteria import Comparison, Criterion, measure_of
from rstyle.verbs.neighbours import neighbours_of, require_whole_terms
from rstyle.verbs.scope import (
    Scope,
    addable,
    droppable,
    edited,
    read_formula,
    read_labels,
    require_within,
    scope_of,
    upper_scope,
    widened,
)
from rstyle.verbs.verb import verb

_TESTS = ("none", "Chisq", "LRT", "F", "Rao")


@verb
def extractAIC(fit: Model, scale: float = 0, k: float = 2) -> pd.Series:
    """The number of coefficients, then the criterion that `step` lowers, labelled 1 and 2.

    For a linear model that is n log(RSS/n) + k edf, which differs from `AIC` by a constant; or
    Mallows' Cp, if `scale` gives the residual variance.

    >>> extractAIC(lm("dist ~ speed", data("cars")))
    [1]   2.000 275.263
    """
    fit.inference_for("extractAIC")
    value = Criterion.read(scale, k).of(measure_of(fit), fit.frame.nobs)
    return unnamed([fit.rank, value])


@verb
def drop1(
    fit: Model, scope: Any = None, scale: float = 0, *, test: str = "none", k: float = 2
) -> pd.DataFrame:
    """The fit without each term in turn.

    scope: the terms, as a formula or a list of labels; by default those in no interaction.
    scale: the dispersion, if it is known.
    test: "none", "F", "Chisq" (or "LRT") or, for a glm, "Rao".
    k: the penalty for each coefficient in the AIC.

    >>> drop1(lm("mpg ~ wt + hp", data("mtcars")))
    Single term deletions
    <BLANKLINE>
    Model:
    mpg ~ wt + hp
           Df Sum of Sq    RSS    AIC
    <none>              195.05 63.840
    wt      1   252.627 447.67 88.427
    hp      1    83.274 278.32 73.217
    """
    fit.inference_for("drop1")
    criterion, test = Criterion.read(scale, k), _read_test(fit, test)
    model = scope_of(fit.layout.terms)
    chosen = droppable(model) if scope is None else read_labels(scope)
    if chosen is None:
        chosen = scope_of(edited(fit.layout.terms, read_formula("scope=", scope)))
    require_within(chosen, model, "scope= names {}, which the model does not have.")
    order = {key: position for position, key in enumerate(model)}
    others = neighbours_of(fit, fit.frame).without(
        fit.layout.blocks, [order[key] for key in chosen]
    )
    comparison = Comparison([measure_of(fit), *others], fit.frame.nobs, criterion)
    return _table("deletions", fit, {key: model[key] for key in chosen}, comparison, test)


@verb
def add1(
    fit: Model, scope: Any, scale: float = 0, *, test: str = "none", k: float = 2
) -> pd.DataFrame:
    """The fit with each further term in turn.

    scope: a larger model, as a formula in which `.` is this one, or as a fit; or a list of labels.
    The other arguments are those of `drop1`.

    >>> add1(lm("mpg ~ wt", data("mtcars")), "~ . + hp + qsec")
    Single term additions
    <BLANKLINE>
    Model:
    mpg ~ wt
           Df Sum of Sq    RSS    AIC
    <none>              278.32 73.217
    hp      1    83.274 195.05 63.840
    qsec    1    82.858 195.46 63.908
    """
    require_whole_terms("add1", fit)
    criterion, test = Criterion.read(scale, k), _read_test(fit, test)
    terms = fit.layout.terms
    model, chosen = scope_of(terms), read_labels(scope)
    if chosen is None:
        chosen = addable(model, upper_scope(terms, read_formula("scope=", scope)))
    if frozenset(terms.variable_labels[:1]) in chosen:
        raise RStyleError("scope= names the response as a term to add.")
    if not chosen:
        raise RStyleError('scope= has no term to add. Name some, as in "~ . + x" or "~ .^2".')
    frame = widened(fit.call, terms, chosen.values()).model_frame(fit.family.read_outcome)
    neighbours, own = neighbours_of(fit, frame), measure_of(fit)
    others = neighbours.adding(model, chosen)
    if frame.nobs != fit.frame.nobs:
        warn(
            f"Every model here, <none> included, uses {frame.nobs} of the fit's {fit.frame.nobs} "
            f"rows, because {more_incomplete(frame, fit.frame)} has missing values."
        )
    if len(frame) != len(fit.frame):
        own = neighbours.measure(neighbours.blocks(model))
    return _table("additions", fit, chosen, Comparison([own, *others], frame.nobs, criterion), test)


def more_incomplete(fewer: ModelFrame, more: ModelFrame) -> str:
    """The variables whose missing values leave one frame with fewer rows than the other."""
    return listing(v for v in fewer.rows.incomplete_in if v not in more.rows.incomplete_in)


def _read_test(fit: Model, test: Any) -> str:
    test = choice("test", test, _TESTS)
    if test == "Rao" and fit.is_linear:
        raise RStyleError("test='Rao' is for a glm. For a linear model, use 'F' or 'Chisq'.")
    if test == "F" and not fit.family.has_dispersion:
        warn(
            f"The F test estimates a dispersion, which the {fit.family.name} family fixes at 1. "
            "Use test='Chisq', or a quasi family."
        )
    return test


def warn_if_perfect(fit: Model) -> None:
    effects = fit.inference_for("drop1").solution.effects[int(fit.layout.terms.intercept) :]
    if fit.is_linear and fit.method.deviance <= 1e-10 * (effects @ effects):
        warn("The fit is essentially perfect, so comparing models reflects only rounding error.")


def _table(kind: str, fit: Model, terms: Scope, comparison: Comparison, test: str) -> pd.DataFrame:
    warn_if_perfect(fit)
    criterion = comparison.criterion
    columns = comparison.columns(criterion.of(comparison.measures[0], comparison.nobs))
    if not fit.family.has_likelihood:
        del columns["AIC"]
    if test != "none":
        columns |= comparison.test(test)
    heading = [f"Single term {kind}", "\nModel:", *deparse_lines(fit.layout.terms.formula.tree)]
    if criterion.scale:
        heading.append(f"\nscale:  {format_number(criterion.scale)} \n")
    return anova_table(columns, ["<none>", *(term.label for term in terms.values())], heading)
