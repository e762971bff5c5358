"""Analysis of variance in the strata that an `Error()` term defines."""

from collections.abc import Sequence
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError, warn
from rstyle.core.verbs import verb_method
from rstyle.design.block import Block
from rstyle.design.frame import ModelFrame
from rstyle.design.layout import too_many_columns
from rstyle.design.reduction import MAX_TRIANGLE
from rstyle.fit.base import Fit
from rstyle.fit.call import Call
from rstyle.labelled import vector
from rstyle.labelled.tidy import plain, table_columns
from rstyle.models.linear.sections import Sections, listed
from rstyle.models.variance.partition import INTERCEPT, Partition, grand_mean, terms_lines
from rstyle.numerics.least_squares import TOLERANCE, solve
from rstyle.numerics.triangle import combine, of_columns, reduce_rows
from rstyle.printing.numbers import format_number

Projection = tuple[str, Floats, int]  # a stratum, a root of the squares of [X y] in it, and its df


class StrataFit(Fit):
    """R's `aovlist`: the treatments are fitted afresh in each stratum."""

    reported = ("response", "nobs")

    strata: dict[str, Partition]
    columns: dict[str, Ints]  # those of the design that vary in each stratum

    @classmethod
    def of(cls, call: Call, frame: ModelFrame, tol: float) -> Self:
        _refuse_unsuitable(frame)
        layout, projections = frame.design.layout, _projections(frame)
        norms = np.array([np.hypot.reduce(rows[:, :-1], initial=0) for _, rows, _ in projections])
        spreads = np.hypot.reduce(norms[layout.terms.intercept :], initial=0)
        varies = norms > np.maximum(tol * spreads, 1e-12 * np.hypot.reduce(norms))
        strata, columns = {}, {}
        for (name, rows, df), present in zip(projections, varies, strict=True):
            columns[name] = own = present.nonzero()[0]
            solution = solve(of_columns(rows, own), tol, False)
            strata[name] = Partition(solution, layout.assign[own], layout.terms, df - solution.rank)
        estimates = np.concatenate([each.solution.coefficients for each in strata.values()])
        return cls(call=call, frame=frame, estimates=estimates, strata=strata, columns=columns)

    @property
    def parameter_names(self) -> tuple[str, ...]:
        names = self.layout.names
        return tuple(f"{name}: {names[j]}" for name, own in self.columns.items() for j in own)

    @property
    def parameter_columns(self) -> Ints:
        return np.concatenate(list(self.columns.values()))

    @property
    def tested(self) -> dict[str, Partition]:
        return {name: each for name, each in self.strata.items() if name != INTERCEPT}

    def expected(self, x: Floats, offset: Floats | None, draws: Floats) -> NoReturn:
        raise RStyleError(f"There are no fitted values. {self.why_not()}")

    def why_not(self) -> str:
        return (
            "A fit with Error() strata is a separate model in each of them. It has summary(), "
            "coef(), tidy() and model_tables()."
        )

    def lines(self) -> list[str]:
        lines = ["", "Call:", *self.call.lines()]
        if INTERCEPT in self.strata:
            lines += ["", f"Grand Mean: {format_number(grand_mean(self.frame))}"]
        for number, (name, stratum) in enumerate(self.tested.items(), 1):
            lines += ["", f"Stratum {number}: {name}", "", *terms_lines([stratum])]
        return lines

    @verb_method
    def summary(self, *, digits: int | None = None) -> Sections:
        tables = [
            (f"Error: {name}", each.table(digits=digits)) for name, each in self.tested.items()
        ]
        return Sections(tables, _headed)

    @verb_method
    def coef(self) -> Sections:
        names, parts = self.layout.names, []
        for name, stratum in self.strata.items():
            solution = stratum.solution
            own = [names[j] for j in self.columns[name][solution.kept]]
            parts.append((name, vector(solution.coefficients[solution.kept], own)))
        return Sections(parts, listed)

    @verb_method
    def tidy(self) -> pd.DataFrame:
        tables = [
            plain({"stratum": name, **table_columns(each.table())})
            for name, each in self.tested.items()
        ]
        joined = pd.concat(tables)
        return plain({str(name): joined[name].to_numpy() for name in joined})


def _headed(parts: Sequence[tuple[str, Any]]) -> list[str]:
    return [line for name, table in parts for line in ("", name, *table.lines())]


def _refuse_unsuitable(frame: ModelFrame) -> None:
    if frame.is_weighted:
        raise RStyleError("aov() takes no weights= with Error() strata.")
    if frame.design.categories:
        raise RStyleError(
            "Error() strata need one response. Fit each column of the matrix in turn."
        )
    error = frame.design.others[0].terms
    for term in error.members:
        if not any(frame.design.shapes[v].contrasts for v in term):
            name = error.variable_labels[term[0]]
            raise RStyleError(
                f"{name} in Error() is numeric, so its stratum would be one straight line and the "
                f"tests would be wrong. Write factor({name})."
            )


def _projections(frame: ModelFrame) -> list[Projection]:
    """The triangle of the error design Z beside [X y] has a run of rows for each stratum."""
    layout, error = frame.design.layout, frame.design.others[0]
    width, names = len(error.names), (INTERCEPT, *error.terms.term_labels)
    if width > MAX_TRIANGLE:
        raise too_many_columns("Error()", width, MAX_TRIANGLE)

    def of_block(block: Block) -> Floats:
        columns = np.vstack([block.columns(error), block.beside(block.y, layout)])
        return reduce_rows(columns, None, error.terms.intercept)

    triangle = frame.reduce(of_block, combine)
    kept = solve(triangle[: width + 1, : width + 1], TOLERANCE, error.terms.intercept).kept
    if len(kept) < width:
        warn("The Error() model is singular: some of its cells are empty, or repeat others.")
        triangle = of_columns(triangle, [*kept, *range(width, triangle.shape[1] - 1)])
    rank, owners = len(kept), error.assign[kept]
    runs = {term: triangle[:rank, rank:][owners == term] for term in np.unique(owners)}
    found = [(names[term], rows, len(rows)) for term, rows in runs.items()]
    if within := len(frame) - rank:
        found.append(("Within", triangle[rank:, rank:], within))
    return found
