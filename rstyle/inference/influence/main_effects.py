"""The terms of one variable, and the panels in which residuals are drawn against them."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rstyle.core.arguments import positions_among
from rstyle.core.arrays import Floats
from rstyle.design.layout import Layout
from rstyle.design.memory_frame import MemoryFrame
from rstyle.fit.working_problem import WorkingProblem
from rstyle.formulas.formula import as_formula
from rstyle.formulas.terms import terms_of
from rstyle.graphics.boxes import draw_boxes, split
from rstyle.graphics.canvas import Axes
from rstyle.graphics.clouds import draw_cloud, largest, name_points
from rstyle.graphics.colours import DISTINCT
from rstyle.graphics.look import TITLES, Look, finish
from rstyle.graphics.variables import Variable
from rstyle.rlang.levels import as_factor
from rstyle.rlang.syntax.tree import names_in
from rstyle.rlang.values import Columns, Logical, Numeric, Times

FITTED_LINE: dict[str, Any] = {"color": DISTINCT[0], "linewidth": 1.3}


class MainEffect(NamedTuple):
    """A term of one variable, on the fitted rows."""

    label: str
    variable: Variable  # as the model has it
    carrier: Variable  # the column of the data that it is a function of, if it is of only one
    share: Floats  # of the linear predictor, centred if there is an intercept
    errors: Floats  # the standard errors of that

    @property
    def is_matrix(self) -> bool:
        return isinstance(self.variable.value, Columns)


def main_effects(fit: WorkingProblem, frame: MemoryFrame, terms: Any) -> list[MainEffect]:
    layout, found = fit.layout, []
    for term in chosen_terms(layout, terms):
        if len(members := layout.terms.members[term]) > 1:
            continue
        block = layout.blocks[term]
        kept = np.flatnonzero(layout.assign[fit.solution.kept] == term + 1)
        columns = fit.solution.kept[kept]
        x = np.atleast_2d(block.compute(frame.arrays, slice(None)))[columns - block.span.start]
        x = x - layout.terms.intercept * x.mean(axis=1, keepdims=True)
        root = np.linalg.qr(fit.covariance.factor[kept].T, mode="r")
        variable = _variable(frame, members[0])
        carrier = _carrier(fit, frame, members[0]) if variable.factor is None else None
        label, errors = layout.terms.term_labels[term], np.linalg.norm(root @ x, axis=0)
        share = fit.estimates[columns] @ x
        found.append(MainEffect(label, variable, carrier or variable, share, errors))
    return found


def _variable(frame: MemoryFrame, position: int) -> Variable:
    value = frame.variables[position]
    if isinstance(value, Columns) and len(value.names) == 1:
        value = Numeric(value.values[:, 0])
    name = frame.design.terms.column_name(position)
    return Variable(name, as_factor(value) if isinstance(value, Logical) else value)


def _carrier(fit: WorkingProblem, frame: MemoryFrame, position: int) -> Variable | None:
    data: Any = fit.call.data
    names = {
        name for name in names_in(frame.design.terms.variables[position]) if data.is_column(name)
    }
    if len(names) == 1 and isinstance(column := data.column(name := names.pop()), Numeric | Times):
        return Variable(name, column.take(frame.rows.positions))
    return None


def titled(look: Look, xlab: str, ylab: str) -> Look:
    own: dict[str, Any] = {"xlab": xlab, "ylab": ylab}
    return replace(
        look, **{name: text for name, text in own.items() if getattr(look, name) is None}
    )


def draw_residuals(
    ax: Axes, across: Variable, y: Floats, look: Look, frame: MemoryFrame, named: int
) -> bool:
    """Boxes against a factor, and otherwise points. It says whether they were points."""
    if across.factor is not None:
        titles = {name: getattr(look, name) for name in TITLES}
        draw_boxes("plot", split(Variable("y", Numeric(y)), [across]), ax, titles)
        return False
    extremes = largest(y - np.nanmean(y), named)
    draw_cloud(ax, across.positions, y, look, extremes)
    across.mark_axis(ax, "x")
    name_points(finish(ax, look), (across.positions, y), extremes, frame.rows.labels[extremes])
    return True


def chosen_terms(layout: Layout, terms: Any) -> list[int]:
    """The positions of the terms that are given by label, by number from 1, or as "~ a + b"."""
    if isinstance(terms, str) and terms.lstrip().startswith("~"):
        terms = terms_of(layout.terms.formula.edited(as_formula(terms))).term_labels
    return positions_among("terms", terms, layout.terms.term_labels)
