"""Analysis of variance in the strata that an `Error()` term defines."""

from collections.abc import Sequence
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb_method
from rstyle.design.frame import ModelFrame
from rstyle.fit.base import Fit
from rstyle.fit.call import Call
from rstyle.labelled import vector
from rstyle.labelled.tidy import plain, stacked, table_columns
from rstyle.models.linear.scale import require_squarable
from rstyle.models.linear.sections import Sections, listed
from rstyle.models.variance.partition import INTERCEPT, Partition, grand_mean, terms_lines
from rstyle.models.variance.projections import projections_of
from rstyle.models.variance.splits import read_splits
from rstyle.numerics.least_squares import solve
from rstyle.numerics.triangle import of_columns
from rstyle.printing.numbers import format_number


class StrataFit(Fit):
    """R's `aovlist`: the treatments are fitted afresh in each stratum."""

    reported = ("response", "nobs")

    strata: dict[str, Partition]

    @classmethod
    def of(cls, call: Call, frame: ModelFrame, tol: float) -> Self:
        _refuse_unsuitable(frame)
        layout, projections = frame.design.layout, projections_of(frame)
        require_squarable(frame, np.concatenate([rows[:, -1] for _, rows, _ in projections]))
        norms = np.array([np.hypot.reduce(rows[:, :-1], initial=0) for _, rows, _ in projections])
        spreads = np.hypot.reduce(norms[layout.terms.intercept :], initial=0)
        varies = norms > np.maximum(tol * spreads, 1e-12 * np.hypot.reduce(norms))
        strata = {}
        for (name, rows, df), present in zip(projections, varies, strict=True):
            own = present.nonzero()[0][: 1 if name == INTERCEPT else None]
            solution = solve(of_columns(rows, own), tol, False)
            strata[name] = Partition(solution, own, layout, df - solution.rank)
        estimates = np.concatenate([each.solution.coefficients for each in strata.values()])
        return cls(call=call, frame=frame, estimates=estimates, strata=strata)

    @property
    def parameter_names(self) -> tuple[str, ...]:
        names = self.layout.names
        return tuple(
            f"{name}: {names[j]}" for name, each in self.strata.items() for j in each.columns
        )

    @property
    def parameter_columns(self) -> Ints:
        return np.concatenate([each.columns for each in self.strata.values()])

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
    def summary(
        self, *, split: Any = None, expand_split: bool = True, digits: int | None = None
    ) -> Sections:
        splits = read_splits(self, split, expand_split)
        tables = [
            (f"Error: {name}", each.table(False, splits, digits))
            for name, each in self.tested.items()
        ]
        return Sections(tables, _headed)

    @verb_method
    def coef(self) -> Sections:
        names, parts = self.layout.names, []
        for name, stratum in self.strata.items():
            solution = stratum.solution
            own = [names[j] for j in stratum.columns[solution.kept]]
            parts.append((name, vector(solution.coefficients[solution.kept], own)))
        return Sections(parts, listed)

    @verb_method
    def tidy(self) -> pd.DataFrame:
        return stacked(
            plain({"stratum": name, **table_columns(each.table())})
            for name, each in self.tested.items()
        )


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
