"""`drop1`, `add1` and `extractAIC`: what one term more or fewer does to a fit."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from rstyle.core.arguments import choice, number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.design.frame import ModelFrame
from rstyle.formulas.deparse import deparse_lines
from rstyle.labelled import anova_table
from rstyle.model.model import Model
from rstyle.model.reweighting import score_statistic
from rstyle.results.unnamed import unnamed
from rstyle.rformat.numbers import format_number
from rstyle.solvers.significance import chisq_p
from rstyle.verbs.likelihood import logLik
from rstyle.verbs.neighbours import Measure, neighbours_of, require_whole_terms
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


class Criterion(NamedTuple):
    """A penalty of `k` a coefficient, and a known dispersion or else 0."""

    scale: float
    k: float

    @classmethod
    def read(cls, scale: Any, k: Any) -> "Criterion":
        return cls(number("scale", scale, 0, 1e300), number("k", k, 0, 1e300))

    def name(self, fit: Model) -> str:
        return "Cp" if fit.is_linear and self.scale else "AIC"

    def of(self, measure: Measure, nobs: int) -> float:
        """What `extractAIC` gives."""
        fit, penalty = measure.fit, self.k * measure.rank
        if fit is None and self.scale:
            return measure.deviance / self.scale - nobs + penalty
        if fit is None:
            return float(_profiled(measure.deviance, nobs)) + penalty
        # R counts a dispersion among the parameters here, but not the negative binomial's theta.
        return -2 * logLik(fit) + 2 * fit.family.has_dispersion + penalty


def _profiled(rss: Any, nobs: int) -> Any:
    """Minus twice the normal log-likelihood, less a constant."""
    with np.errstate(divide="ignore"):
        return nobs * np.log(rss / nobs)


def measure_of(fit: Model) -> Measure:
    return Measure(fit.rank, fit.method.deviance, None if fit.is_linear else fit)


class Comparison:
    """A model, which comes first, beside others that differ from it by one term."""

    def __init__(self, measures: Sequence[Measure], nobs: int, criterion: Criterion) -> None:
        self.measures, self.nobs, self.criterion = measures, nobs, criterion
        self.glm = measures[0].fit
        self.rank = np.array([measure.rank for measure in measures], dtype=float)
        self.deviance = np.array([measure.deviance for measure in measures])
        self.df = self._change(self.rank)
        self.dispersion = criterion.scale
        if not criterion.scale and self.glm is not None:
            self.dispersion = self.glm.inference_for("drop1").dispersion

    def _change(self, values: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            change = np.where(self.rank == self.rank[0], 0.0, np.abs(values - values[0]))
        change[0] = np.nan
        return change

    def _misfit(self) -> Floats:
        """Minus twice the log-likelihood, less a constant."""
        if not self.criterion.scale and (self.glm is None or self.glm.family.name == "gaussian"):
            return _profiled(self.deviance, self.nobs)
        return self.deviance / self.dispersion

    def columns(self, own_aic: float) -> dict[str, Floats]:
        """The table without a test, whose last column is the criterion."""
        aic = self._misfit() + self.criterion.k * self.rank
        if self.glm is not None:
            with np.errstate(invalid="ignore"):
                return {"Df": self.df, "Deviance": self.deviance, "AIC": aic - aic[0] + own_aic}
        sums = {"Df": self.df, "Sum of Sq": self._change(self.deviance), "RSS": self.deviance}
        return sums | ({"Cp": aic - self.nobs} if self.criterion.scale else {"AIC": aic})

    def test(self, test: str) -> dict[str, Floats]:
        df = np.where(self.df > 0, self.df, np.nan)
        with np.errstate(all="ignore"):
            if test == "F":
                residual_df = self.nobs - np.maximum(self.rank, self.rank[0])
                larger = np.where(self.rank > self.rank[0], self.deviance, self.deviance[0])
                f = self._change(self.deviance) / df / (larger / residual_df)
                return {"F value": f, "Pr(>F)": special.fdtrc(df, residual_df, f)}
            statistic = self._scores() if test == "Rao" else self._change(self._misfit())
        p = {"Pr(>Chi)": chisq_p(statistic, df)}
        if self.glm is None:
            return p
        names = ("Rao score", "scaled Rao sc.") if test == "Rao" else ("LRT", "scaled dev.")
        return {names[self.dispersion != 1]: statistic, **p}

    def _scores(self) -> Floats:
        scores = [np.nan]
        for other in self.measures[1:]:
            smaller, larger = sorted((self.measures[0], other), key=lambda measure: measure.rank)
            assert smaller.fit is not None and larger.fit is not None
            scores.append(score_statistic(smaller.fit, larger.fit.frame))
        return np.array(scores) / self.dispersion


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
