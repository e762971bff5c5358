"""Stepwise selection by AIC."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, number, whole_number
from rstyle.core.arrays import Ints
from rstyle.core.errors import RStyleError, listing
from rstyle.core.generic import generic
from rstyle.core.progress import Progress
from rstyle.design.dataset import Dataset
from rstyle.fit import Fit
from rstyle.formulas.formula import Formula
from rstyle.formulas.terms import Terms
from rstyle.labelled import anova_table
from rstyle.model.call import Call
from rstyle.printing import numbers
from rstyle.results.step_path import path_table
from rstyle.rlang.syntax.tree import Chain
from rstyle.verbs.components import own_components
from rstyle.verbs.criteria import Comparison, Criterion, measure_of
from rstyle.verbs.neighbours import Measure, neighbours_of, require_whole_terms
from rstyle.verbs.scope import (
    NamedTerm,
    Scope,
    addable,
    droppable,
    edited,
    moved,
    read_formula,
    require_within,
    scope_of,
    upper_scope,
    widened,
)
from rstyle.verbs.single_terms import more_incomplete, warn_if_perfect

_ITSELF = read_formula("scope=", "~ .")
_TIE_DECIMALS = 9  # criteria that agree so far differ by rounding error, and the first one wins
_ROUNDING = 1e-28  # a sum of squares that is this share of the response's is zero


@generic(Fit, 'a fit, such as lm("y ~ .", data)')
def step(
    fit: Fit,
    scope: Any = None,
    scale: float = 0,
    direction: str | None = None,
    trace: float = 1,
    *,
    steps: int = 1000,
    k: float = 2,
) -> Fit:
    """Drop or add the term that lowers the AIC most, until none does.

    scope: the largest model, as a formula in which `.` is `fit`, or as a fit; or a dict of such
        models, "lower" and "upper".
    scale: a linear model's residual variance, if it is known; Cp then replaces the AIC.
    direction: "both", "backward" or "forward". The default is "both", or with no scope "backward".
    trace: whether to print each step.
    steps: the most steps to take.
    k: the penalty for each coefficient. log(n) gives the BIC.

    The result's `path` lists the steps, as R's `$anova` does.

    >>> chosen = step(lm("mpg ~ wt + qsec + disp + vs", data("mtcars")), trace=0)
    >>> formula(chosen)
    mpg ~ wt + qsec
    """
    if direction is None:
        direction = "backward" if scope is None else "both"
    search = _Search(
        *_read_scope(scope),
        choice("direction", direction, ("both", "backward", "forward")),
        Criterion.read(scale, k),
        whole_number("steps", steps, 0),
    )
    shown = bool(trace if isinstance(trace, bool | np.bool_) else number("trace", trace, 0))
    return _Walk(search, fit, fit.call.data, shown).finish()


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


class _Search(NamedTuple):
    """What the user asked for, which a refit asks for again."""

    lower: Formula | None
    upper: Formula | None
    direction: str
    criterion: Criterion
    steps: int


@dataclass(frozen=True, eq=False, repr=False)
class SteppedCall(Call):
    """Prints and updates as the chosen model's call, but runs the search again."""

    start: Call
    search: _Search
    widest: Formula  # it names every variable that the search may want
    path: Callable[[], pd.DataFrame]

    def run(self) -> Fit:
        return _Walk(self.search, self.start.run(), self.data, trace=False).finish()

    def on_rows(self, positions: Ints) -> Self:
        return replace(super().on_rows(positions), start=self.start.on_rows(positions))

    def resampled(self, positions: Ints) -> Self:
        start = self.start.resampled(positions)
        return replace(super().resampled(positions), start=start)

    def with_formula(self, formula: Formula) -> Call:
        return self.recast(Call).with_formula(formula)

    def __getstate__(self) -> dict[str, Any]:
        data = self.with_formula(self.widest).__getstate__()["data"]
        return {**vars(self), "data": data}


@own_components.register
def _components(call: SteppedCall, fit: Fit) -> dict[str, Callable[[], Any]]:
    return {"path": call.path}


class _Move(NamedTuple):
    sign: str
    term: NamedTerm

    @property
    def label(self) -> str:
        return f"{self.sign} {self.term.label}"


class _Visit(NamedTuple):
    label: str  # of the move that led here
    measure: Measure
    aic: float


class _Walk:
    """One search. A linear model is fitted only at the end; a glm at every step."""

    def __init__(self, search: _Search, start: Fit, data: Dataset, trace: bool) -> None:
        require_whole_terms("step", start)
        self.search, self.start, self.trace = search, start, trace
        self.terms: Terms = start.layout.terms
        self.nobs = start.frame.nobs
        self.lower, self.upper = self._bounds()
        self.call = widened(replace(start.call, data=data), self.terms, self.upper.values())
        self.frame = start.frame
        if not set[str]().union(*self.upper) <= set[str]().union(*scope_of(self.terms)):
            self.frame = self.call.model_frame(start.family.read_outcome)
        self.neighbours = neighbours_of(start, self.frame)
        self.path: list[_Visit] = []
        self._refuse_the_incomparable()

    def _bounds(self) -> tuple[Scope, Scope]:
        search, model = self.search, scope_of(self.terms)
        lower = {} if search.lower is None else scope_of(edited(self.terms, search.lower))
        require_within(lower, model, "The lower scope has {}, which the starting model lacks.")
        upper = {} if search.upper is None else upper_scope(self.terms, search.upper)
        return lower, {} if search.direction == "backward" else upper

    def _refuse_the_incomparable(self) -> None:
        start = self.start
        if not start.family.has_likelihood:
            raise RStyleError(
                f"The {start.family.name} family has no AIC, so step() has nothing to lower. "
                "Compare its models with drop1(fit, test='F')."
            )
        if self.frame.nobs != self.nobs:
            raise self._other_rows(more_incomplete(self.frame, start.frame), self.frame.nobs)
        effects = start.inference_for("step").solution.effects
        exact = start.method.deviance <= _ROUNDING * (effects @ effects) or not start.df_residual
        if exact and start.family.has_dispersion and not self.search.criterion.scale:
            raise RStyleError(
                "The model fits perfectly, so its AIC is minus infinity: the response is constant "
                "or exactly determined, or there are too few rows. Start from a smaller model, "
                "and give this one as scope=."
            )

    def _other_rows(self, culprits: str, nobs: int) -> RStyleError:
        return RStyleError(
            f"step() can't compare models fitted to different rows ({self.nobs} and {nobs} of "
            f"them), because {culprits} has missing values. Start from a fit to the complete "
            "rows, as data.dropna(subset=[...]) gives."
        )

    def finish(self) -> Fit:
        fit = self.start
        self._arrive("", measure_of(fit))
        with Progress("step") as bar:
            while len(self.path) <= self.search.steps and (move := self._best_move()):
                self.terms = moved(self.terms, move.sign, move.term)
                if fit.is_linear:
                    blocks = self.neighbours.blocks(scope_of(self.terms))
                    self._arrive(move.label, self.neighbours.measure(blocks))
                else:
                    fit = self._refit()
                    self.neighbours = neighbours_of(fit, self.frame)
                    self._arrive(move.label, measure_of(fit))
                # A table only estimates a refit that recodes factors or finds a new dispersion.
                if self.path[-1].aic >= self.path[-2].aic + 1e-7:
                    break
                if not self.trace:
                    bar.update()
        if fit.is_linear and len(self.path) > 1:
            fit = self._refit()
        warn_if_perfect(fit)
        return self._result(fit)

    def _refit(self) -> Fit:
        fit: Fit = self.call.with_formula(self.terms.formula).run()
        if fit.frame.nobs != self.nobs:
            fit = self.call.with_formula(self._with_removed_variables()).run()
        if fit.frame.nobs != self.nobs:
            raise self._other_rows(more_incomplete(self.start.frame, fit.frame), fit.frame.nobs)
        return fit

    def _with_removed_variables(self) -> Formula:
        """With the start's `- u`, which is how people leave out the rows where u is missing."""
        start, formula = self.start.layout.terms, self.terms.formula
        used = {0, *start.predictors, *start.offsets}
        removed = [
            node
            for v, node in enumerate(start.variables)
            if v not in used and node not in self.terms.variables
        ]
        if not removed:
            return formula
        return replace(
            formula, predictors=Chain((formula.predictors, *removed), ("-",) * len(removed))
        )

    def _arrive(self, label: str, measure: Measure) -> None:
        aic = self.search.criterion.of(measure, self.nobs)
        if self.trace:
            heading = "\nStep" if self.path else "Start"
            shown = numbers.format_number(numbers.round(aic, 2))
            print(f"{heading}:  AIC={shown}\n{self.terms.formula!r}\n")
        self.path.append(_Visit(label, measure, aic))

    def _best_move(self) -> _Move | None:
        model, here = scope_of(self.terms), self.path[-1]
        leaving = {} if self.search.direction == "forward" else droppable(model, self.lower)
        moves, measures = [_Move("-", term) for term in leaving.values()], []
        if leaving:
            positions = [i for i, key in enumerate(model) if key in leaving]
            measures = self.neighbours.without(self.neighbours.blocks(model), positions)
        # A term that is wholly aliased goes at once, the last one first.
        for move, measure in zip(moves[::-1], measures[::-1], strict=True):
            if measure.rank == here.measure.rank:
                return move
        if joining := addable(model, self.upper):
            moves += [_Move("+", term) for term in joining.values()]
            measures += self.neighbours.adding(model, joining)
        return self._choose(moves, measures) if moves else None

    def _choose(self, moves: list[_Move], measures: list[Measure]) -> _Move | None:
        here = self.path[-1]
        comparison = Comparison([here.measure, *measures], self.nobs, self.search.criterion)
        columns = comparison.columns(here.aic)
        criterion = columns[self.search.criterion.name(self.start)]
        order = np.argsort(criterion.round(_TIE_DECIMALS), kind="stable")
        order = order[comparison.df[order] != 0]
        if self.trace:
            rows = [moves[i - 1].label if i else "<none>" for i in order]
            print(anova_table({name: values[order] for name, values in columns.items()}, rows, ()))
        return moves[order[0] - 1] if order[0] else None

    def _result(self, fit: Fit) -> Fit:
        path = functools.partial(
            path_table,
            [visit.label for visit in self.path],
            np.array([self.nobs - visit.measure.rank for visit in self.path]),
            np.array([visit.measure.deviance for visit in self.path]),
            {self.search.criterion.name(fit): [visit.aic for visit in self.path]},
        )
        call = fit.call.recast(
            SteppedCall,
            formula=fit.layout.terms.formula,
            data=self.call.data,
            start=self.start.call,
            search=self.search,
            widest=self.call.formula,
            path=path,
        )
        return replace(fit, call=call)
