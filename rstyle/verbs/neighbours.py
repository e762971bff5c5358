"""The models that lie one term from a given one, all fitted to the same rows."""

import itertools
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, warn
from rstyle.design.frame import ModelFrame
from rstyle.design.layout import Layout, TermColumns, layout_of
from rstyle.design.rank import solve_design
from rstyle.formulas.terms import Term
from rstyle.model.model import Model
from rstyle.model.reweighting import Reweighted
from rstyle.model.submodels import refitted
from rstyle.numerics.least_squares import TOLERANCE, Solution
from rstyle.numerics.updates import rss_with_each, rss_without
from rstyle.verbs.scope import Key

Blocks = Sequence[TermColumns]


class Measure(NamedTuple):
    """How well one model fits."""

    rank: int
    deviance: float
    fit: Model | None = None  # a linear model is measured without one


class Neighbours:
    """Measures models of the same kind as `fit`, made of the variables and rows of `frame`.

    A model is given by the columns of each of its terms.
    """

    def __init__(self, fit: Model, frame: ModelFrame) -> None:
        self.fit, self.frame = fit, frame
        self._terms, self._shapes = frame.design.terms, frame.design.shapes
        self._position = {label: v for v, label in enumerate(self._terms.variable_labels)}

    def measure(self, blocks: Blocks) -> Measure:
        fit = refitted(self.fit, self._frame_of(blocks))
        if isinstance(fit.method, Reweighted) and not fit.method.converged:
            warn("One of the models that are compared did not converge. Raise the fit's maxit=.")
        return Measure(fit.rank, fit.method.deviance, fit)

    def without(self, blocks: Blocks, positions: Sequence[int]) -> list[Measure]:
        """Without each of these terms. As in R, the other terms keep their columns."""
        return [self.measure([*blocks[:i], *blocks[i + 1 :]]) for i in positions]

    def adding(self, model: Collection[Key], candidates: Collection[Key]) -> list[Measure]:
        """With each of these terms, coded as its own formula would be."""
        old, new = self._members(model), self._members(candidates)
        if self._all_get_contrasts(old, new):
            coded = self._coded(dict.fromkeys([*old, *new]))
            return self._with_each([coded[term] for term in old], [coded[term] for term in new])
        models = [list(self._coded(dict.fromkeys([*old, term])).values()) for term in new]
        self._prepare([block for blocks in models for block in blocks])
        return [self.measure(blocks) for blocks in models]

    def blocks(self, model: Collection[Key]) -> Blocks:
        return list(self._coded(self._members(model)).values())

    def _with_each(self, blocks: Blocks, extras: Blocks) -> list[Measure]:
        return [self.measure([*blocks, extra]) for extra in extras]

    def _prepare(self, blocks: Blocks) -> None:
        """Notice that these columns are about to be needed."""

    def _members(self, keys: Collection[Key]) -> list[Term]:
        return [tuple(sorted([self._position[label] for label in key])) for key in keys]

    def _all_get_contrasts(self, old: list[Term], new: list[Term]) -> bool:
        """Whether the model has every margin that a factor needs, so no addition recodes it."""
        margins = {*old, *([()] if self._terms.intercept else [])}
        return all(
            term[:i] + term[i + 1 :] in margins
            for term in (*old, *new)
            for i, variable in enumerate(term)
            if self._shapes[variable].contrasts is not None
        )

    def _coded(self, members: Collection[Term]) -> dict[Term, TermColumns]:
        terms = replace(self._terms, members=tuple(sorted(members, key=len)))
        layout = layout_of(terms, tuple(self._shapes[v] for v in terms.predictors))
        return dict(zip(terms.members, layout.blocks, strict=True))

    def _spans(self, blocks: Blocks) -> list[slice]:
        """Where the blocks stand when they are set side by side."""
        widths = (block.width for block in blocks)
        edges = itertools.accumulate(widths, initial=int(self._terms.intercept))
        return list(itertools.starmap(slice, itertools.pairwise(edges)))

    def _frame_of(self, blocks: Blocks) -> ModelFrame:
        members = tuple(tuple(variable for variable, _ in block.parts) for block in blocks)
        placed = zip(blocks, self._spans(blocks), strict=True)
        layout = Layout(
            replace(self._terms, members=members),
            tuple(TermColumns(block.parts, span, block.chosen) for block, span in placed),
            ("",) * (self._terms.intercept + sum(block.width for block in blocks)),
        )
        return self.frame.with_layout(layout)


class LinearNeighbours(Neighbours):
    """Works on one triangle, and returns to the rows only for columns that it lacks."""

    def __init__(self, fit: Model, frame: ModelFrame) -> None:
        super().__init__(fit, frame)
        self._tol = fit.call.arguments.get("tol", TOLERANCE)
        self._pool: Floats | None = None
        self._columns: dict[Hashable, range] = {}
        if frame is fit.frame and fit.inference is not None:
            self._keep(frame, fit.inference.solution.triangle)

    def measure(self, blocks: Blocks) -> Measure:
        solution = self._solve(blocks)
        return self._measured(solution.rank, solution.rss)

    def without(self, blocks: Blocks, positions: Sequence[int]) -> list[Measure]:
        solution = self._solve(blocks)
        if solution.rank < len(solution.coefficients):
            return super().without(blocks, positions)
        spans = self._spans(blocks)
        found = rss_without(solution, [spans[i] for i in positions])
        return [
            Measure(solution.rank - blocks[i].width, rss)
            for i, rss in zip(positions, found, strict=True)
        ]

    def _with_each(self, blocks: Blocks, extras: Blocks) -> list[Measure]:
        self._prepare([*blocks, *extras])
        solution = self._solve(blocks)
        kept = np.array(self._places(blocks), dtype=np.intp)[solution.kept].tolist()
        firsts = [self._columns[_identity(extra)].start for extra in extras]
        assert self._pool is not None
        found = rss_with_each(self._pool, kept, firsts, self._tol)
        return [
            self._measured(len(kept) + 1, rss)
            if extra.width == 1 and rss == rss
            else self.measure([*blocks, extra])
            for extra, rss in zip(extras, found.tolist(), strict=True)
        ]

    def _measured(self, rank: int, rss: float) -> Measure:
        return Measure(rank, rss if rank < self.frame.nobs else 0.0)

    def _solve(self, blocks: Blocks) -> Solution:
        self._prepare(blocks)
        assert self._pool is not None
        return solve_design(self._pooled, self._pool, self._tol, self._places(blocks))

    def _prepare(self, blocks: Blocks) -> None:
        wanted = {_identity(block): block for block in blocks}
        if self._pool is None or not wanted.keys() <= self._columns.keys():
            frame = self._frame_of(list(wanted.values()))
            self._keep(frame, frame.triangle())

    def _keep(self, frame: ModelFrame, triangle: Floats) -> None:
        blocks = frame.design.layout.blocks
        self._columns = {_identity(b): range(b.span.start, b.span.stop) for b in blocks}
        self._pooled, self._pool = frame, triangle

    def _places(self, blocks: Blocks) -> list[int]:
        own = [j for block in blocks for j in self._columns[_identity(block)]]
        return [0, *own] if self._terms.intercept else own


def neighbours_of(fit: Model, frame: ModelFrame) -> Neighbours:
    return (LinearNeighbours if fit.is_linear else Neighbours)(fit, frame)


def require_whole_terms(verb: str, fit: Model) -> None:
    """Other models are named by formulas, and no formula gives only some of a term's columns."""
    fit.inference_for(verb)
    for block, label in zip(fit.layout.blocks, fit.layout.terms.term_labels, strict=True):
        if block.chosen is not None:
            raise RStyleError(
                f"{verb}() works with whole terms, but this fit has only some of the columns of "
                f"{label}. Fit formula(fit) anew, with the same data, weights and subset, and "
                "start from that."
            )


def _identity(block: TermColumns) -> Hashable:
    """Equal for the same columns, in whichever model they stand."""
    return tuple([(variable, coding and coding.suffixes) for variable, coding in block.parts])
