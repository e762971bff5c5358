"""The walk of a stepwise search, from one model to its best neighbour."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.progress import Progress
from rstyle.design.frame import ModelFrame
from rstyle.design.outcome import Outcome
from rstyle.design.source import DataSource
from rstyle.fit.base import Fit
from rstyle.fit.call import Call
from rstyle.fit.capabilities import Likelihood
from rstyle.fit.fitter import Fitter
from rstyle.fit.submodels import Criterion, Submodel, Submodels
from rstyle.formulas.formula import Formula
from rstyle.formulas.parts import Syntax
from rstyle.formulas.terms import Terms
from rstyle.inference.comparison.scope import (
    NamedTerm,
    Scope,
    addable,
    droppable,
    edited,
    moved,
    require_within,
    scope_of,
    upper_scope,
    widened,
)
from rstyle.inference.comparison.single_terms import more_incomplete, read_test, require_whole_terms
from rstyle.labelled import anova_table, frame, numbered
from rstyle.printing import numbers
from rstyle.rlang.syntax.tree import Chain, Group, joined
from rstyle.rlang.values import Value

_TIE_DECIMALS = 9  # criteria that agree so far differ by rounding error, and the first one wins


class Search(NamedTuple):
    """What the user asked for, which a refit asks for again."""

    lower: Formula | None
    upper: Formula | None
    direction: str
    criterion: Criterion
    steps: int
    reestimates: bool

    def submodels(self, fit: Likelihood, frame: ModelFrame) -> Submodels:
        return fit.reestimating_submodels(frame) if self.reestimates else fit.submodels(frame)


class _Stepwise(Fitter):
    """Searches again on other rows. `update` edits the chosen model, and does not."""

    searches = True

    chosen: Fitter
    start: Call
    search: Search
    widest: Formula

    def __call__(self, call: Call) -> Fit:
        arguments = self.start.arguments._replace(subset=call.arguments.subset)
        start = replace(self.start, data=call.data, arguments=arguments).run()
        return Walk(self.search, start, call.data, trace=False).finish()

    @property
    def syntax(self) -> Syntax:  # type: ignore[override]
        return self.chosen.syntax

    def designs(self, terms: Terms) -> Terms:
        return self.chosen.designs(terms)

    def read_outcome(self, response: Value, label: str, weights: Floats | None) -> Outcome:
        return self.chosen.read_outcome(response, label, weights)

    def changed(self, function: str, changes: Mapping[str, Any]) -> Fitter:
        return self.chosen.changed(function, changes)

    def for_another_formula(self) -> Fitter:
        return self.chosen.for_another_formula()

    @property
    def candidates(self) -> Formula:
        formulas = self.widest, self.start.fitter.candidates or self.widest
        parts = [
            part for f in formulas for side in self.syntax.split(f.predictors) for part in side
        ]
        return replace(self.widest, predictors=joined("+", list(map(Group, parts))))


class _Move(NamedTuple):
    sign: str
    term: NamedTerm

    @property
    def label(self) -> str:
        return f"{self.sign} {self.term.label}"


class _Visit(NamedTuple):
    label: str  # of the move that led here
    measure: Submodel
    aic: float


class Walk:
    """One search. A linear model is fitted only at the end, and any other at every step."""

    def __init__(
        self, search: Search, start: Likelihood, data: DataSource, trace: bool, test: str = "none"
    ) -> None:
        require_whole_terms("step", start)
        self.search, self.start, self.trace = search, start, trace
        self.terms: Terms = start.layout.terms
        self.nobs = start.frame.nobs
        self.lower, self.upper = self._bounds()
        self.call = widened(replace(start.call, data=data), self.terms, self.upper.values())
        self.frame = start.frame
        if not set[str]().union(*self.upper) <= set[str]().union(*scope_of(self.terms)):
            self.frame = self.call.model_frame()
        self.submodels = search.submodels(start, self.frame)
        self.test = read_test(test, self.submodels)
        self.criterion_name = self.submodels.criterion_name(search.criterion)
        self.path: list[_Visit] = []
        self.submodels.require_steps(search.criterion)
        if self.frame.nobs != self.nobs:
            raise self._other_rows(more_incomplete(self.frame, start.frame), self.frame.nobs)

    def _bounds(self) -> tuple[Scope, Scope]:
        search, model = self.search, scope_of(self.terms)
        lower = {} if search.lower is None else scope_of(edited(self.terms, search.lower))
        require_within(lower, model, "The lower scope has {}, which the starting model lacks.")
        upper = {} if search.upper is None else upper_scope(self.terms, search.upper)
        return lower, {} if search.direction == "backward" else upper

    def _other_rows(self, culprits: str, nobs: int) -> RStyleError:
        return RStyleError(
            f"step() can't compare models fitted to different rows ({self.nobs} and {nobs} of "
            f"them), because {culprits} has missing values. Start from a fit to the complete "
            "rows, as data.dropna(subset=[...]) gives."
        )

    def finish(self) -> Fit:
        fit = self.start
        self._arrive("", self.submodels.own)
        with Progress("step") as bar:
            while len(self.path) <= self.search.steps and (move := self._best_move()):
                self.terms = moved(self.terms, move.sign, move.term)
                if not self.submodels.needs_refits:
                    blocks = self.submodels.blocks(scope_of(self.terms))
                    self._arrive(move.label, self.submodels.measure(blocks))
                else:
                    fit = self._refit()
                    self.submodels = self.search.submodels(fit, self.frame)
                    self._arrive(move.label, self.submodels.own)
                # A table only estimates a refit that recodes factors or finds a new dispersion.
                if self.path[-1].aic >= self.path[-2].aic + 1e-7:
                    break
                if not self.trace:
                    bar.update()
        if not self.submodels.needs_refits and len(self.path) > 1:
            fit = self._refit()
        fit.submodels(fit.frame).warn_if_perfect()
        return self._result(fit)

    def _refit(self) -> Likelihood:
        fit: Likelihood = self.call.with_formula(self.terms.formula).run()
        if fit.frame.nobs != self.nobs:
            fit = self.call.with_formula(self._with_removed_variables()).run()
        if fit.frame.nobs != self.nobs:
            raise self._other_rows(more_incomplete(self.start.frame, fit.frame), fit.frame.nobs)
        return fit

    def _with_removed_variables(self) -> Formula:
        """With the start's `- u`, which is how people leave out the rows where u is missing."""
        start, formula = self.start.layout.terms, self.terms.first_part
        used = {0, *start.explanatory}
        removed = [
            node
            for v, node in enumerate(start.variables)
            if v not in used and node not in self.terms.variables
        ]
        if not removed:
            return self.terms.formula
        return self.terms.with_first_part(
            Chain((formula.predictors, *removed), ("-",) * len(removed))
        )

    def _arrive(self, label: str, measure: Submodel) -> None:
        aic = self.submodels.aic(measure, self.search.criterion)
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
            measures = self.submodels.without(self.submodels.blocks(model), positions)
        # A term that is wholly aliased goes at once, the last one first.
        for move, measure in zip(moves[::-1], measures[::-1], strict=True):
            if measure.rank == here.measure.rank:
                return move
        if joining := addable(model, self.upper):
            moves += [_Move("+", term) for term in joining.values()]
            measures += self.submodels.adding(model, joining)
        return self._choose(moves, measures) if moves else None

    def _choose(self, moves: list[_Move], measures: list[Submodel]) -> _Move | None:
        here = self.path[-1]
        columns = self.submodels.table([here.measure, *measures], self.search.criterion, here.aic)
        criterion = columns[self.criterion_name]
        order = np.argsort(criterion.round(_TIE_DECIMALS), kind="stable")
        order = order[columns["Df"][order] != 0]
        if self.trace:
            if self.test != "none":
                columns |= self._tests(moves, measures)
            rows = [moves[i - 1].label if i else "<none>" for i in order]
            print(anova_table({name: values[order] for name, values in columns.items()}, rows, ()))
        return moves[order[0] - 1] if order[0] else None

    def _tests(self, moves: list[_Move], measures: list[Submodel]) -> dict[str, Floats]:
        """Those of `drop1`, and after them those of `add1`."""
        leaving = sum(move.sign == "-" for move in moves)
        parts = [
            self.submodels.test([self.path[-1].measure, *part], self.search.criterion, self.test)
            for part in (measures[:leaving], measures[leaving:])
            if part
        ]
        return {
            name: np.concatenate([[np.nan], *(part[name][1:] for part in parts)])
            for name in parts[0]
        }

    def _result(self, fit: Fit) -> Fit:
        path = _path_table(self.path, fit.observations, self.criterion_name)
        fitter = _Stepwise(
            chosen=fit.call.fitter,
            start=self.start.call,
            search=self.search,
            widest=self.call.formula,
        )
        call = replace(
            fit.call, fitter=fitter, formula=fit.layout.terms.formula, data=self.call.data
        )
        return replace(fit, call=call, found={**fit.found, "path": path})


def _path_table(path: Sequence[_Visit], nobs: float, criterion_name: str) -> pd.DataFrame:
    """A row for each model on the way."""
    df = np.array([nobs - visit.measure.rank for visit in path])
    deviance = np.array([visit.measure.deviance for visit in path])
    df_change = np.diff(df, prepend=np.nan)
    change = np.abs(np.diff(deviance, prepend=np.nan))
    change[(df_change == 0) & (change < 1e-10 * deviance)] = 0.0  # an aliased term left
    columns = {
        "Step": [visit.label for visit in path],
        "Df": df_change,
        "Deviance": change,
        "Resid. Df": df,
        "Resid. Dev": deviance,
        criterion_name: [visit.aic for visit in path],
    }
    return frame(columns, numbered(len(path)))
