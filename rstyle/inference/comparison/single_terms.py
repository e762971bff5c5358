"""`drop1`, `add1` and `extractAIC`: what one term more or fewer does to a fit."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from rstyle.core.arguments import choice
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.core.verbs import verb
from rstyle.design.frame import ModelFrame
from rstyle.fit.base import Fit
from rstyle.fit.capabilities import Likelihood
from rstyle.fit.submodels import Criterion, Submodel, Submodels
from rstyle.formulas.terms import Terms
from rstyle.inference.comparison.scope import (
    NamedTerm,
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
from rstyle.labelled import anova_table
from rstyle.labelled.unnamed import unnamed
from rstyle.printing.numbers import format_number
from rstyle.rlang.syntax.deparse import deparse_lines


@verb
def extractAIC(fit: Likelihood, scale: float = 0, k: float = 2) -> pd.Series:
    """The number of coefficients, then the criterion that `step` lowers, labelled 1 and 2.

    For a linear model that is n log(RSS/n) + k edf, which differs from `AIC` by a constant; or
    Mallows' Cp, if `scale` gives the residual variance.

    >>> extractAIC(lm("dist ~ speed", data("cars")))
    [1]   2.000 275.263
    """
    submodels = fit.submodels(fit.frame)
    value = submodels.aic(submodels.own, Criterion.read(scale, k))
    return unnamed([submodels.edf(submodels.own), value])


@verb
def drop1(
    fit: Likelihood, scope: Any = None, scale: float = 0, *, test: str = "none", k: float = 2
) -> pd.DataFrame:
    """Compare a fit with those that lack one of its terms, each in turn.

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
    criterion, submodels = Criterion.read(scale, k), fit.submodels(fit.frame)
    chosen = terms_to_drop(fit.layout.terms, scope)
    others = submodels.without(fit.layout.blocks, list(chosen))
    return _table("deletions", submodels, chosen, [submodels.own, *others], criterion, test)


def terms_to_drop(terms: Terms, scope: Any) -> dict[int, NamedTerm]:
    """Those that `scope=` names, by their positions in the model."""
    model = scope_of(terms)
    chosen = droppable(model) if scope is None else read_labels(scope)
    if chosen is None:
        chosen = scope_of(edited(terms, read_formula("scope=", scope)))
    require_within(chosen, model, "scope= names {}, which the model does not have.")
    order = {key: position for position, key in enumerate(model)}
    return {order[key]: model[key] for key in chosen}


@verb
def add1(
    fit: Likelihood, scope: Any, scale: float = 0, *, test: str = "none", k: float = 2
) -> pd.DataFrame:
    """Compare a fit with those that have one more term, each in turn.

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
    criterion, terms = Criterion.read(scale, k), fit.layout.terms
    model, chosen = scope_of(terms), read_labels(scope)
    if chosen is None:
        chosen = addable(model, upper_scope(terms, read_formula("scope=", scope)))
    if frozenset(terms.variable_labels[:1]) in chosen:
        raise RStyleError("scope= names the response as a term to add.")
    if not chosen:
        raise RStyleError('scope= has no term to add. Name some, as in "~ . + x" or "~ .^2".')
    frame = widened(fit.call, terms, chosen.values()).model_frame()
    submodels = fit.submodels(frame)
    own = submodels.own
    others = submodels.adding(model, chosen)
    if frame.nobs != fit.frame.nobs:
        warn(
            f"Every model here, <none> included, uses {frame.nobs} of the fit's {fit.frame.nobs} "
            f"rows, because {more_incomplete(frame, fit.frame)} has missing values."
        )
    if len(frame) != len(fit.frame):
        own = submodels.measure(submodels.blocks(model))
    return _table("additions", submodels, chosen, [own, *others], criterion, test)


def more_incomplete(fewer: ModelFrame, more: ModelFrame) -> str:
    """The variables whose missing values leave one frame with fewer rows than the other."""
    return listing(v for v in fewer.incomplete_in if v not in more.incomplete_in)


def require_whole_terms(verb: str, fit: Fit) -> None:
    """Other models are named by formulas, and no formula gives only some of a term's columns."""
    for block, label in zip(fit.layout.blocks, fit.layout.terms.term_labels, strict=True):
        if block.chosen is not None:
            raise RStyleError(
                f"{verb}() works with whole terms, but this fit has only some of the columns of "
                f"{label}. Fit formula(fit) anew, with the same data, weights and subset, and "
                "start from that."
            )


def read_test(test: str, submodels: Submodels) -> str:
    if test == "Rao" and test not in submodels.tests:
        raise RStyleError(f"test='Rao' is for a glm. This fit takes {listing(submodels.tests)}.")
    return choice("test", test, ("none", *submodels.tests))


def _table(
    kind: str,
    submodels: Submodels,
    terms: Mapping[Any, NamedTerm],
    models: list[Submodel],
    criterion: Criterion,
    test: str,
) -> pd.DataFrame:
    fit, test = submodels.fit, read_test(test, submodels)
    submodels.warn_if_perfect()
    columns = submodels.table(models, criterion, submodels.aic(models[0], criterion))
    if test != "none":
        columns |= submodels.test(models, criterion, test)
    heading = [f"Single term {kind}", "\nModel:", *deparse_lines(fit.layout.terms.formula.tree)]
    if criterion.scale:
        heading.append(f"\nscale:  {format_number(criterion.scale)} \n")
    return anova_table(columns, ["<none>", *(term.label for term in terms.values())], heading)
