"""A linear model as its checks see it: rows scaled so that their errors have one variance."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError, listing
from rstyle.core.verbs import require
from rstyle.design.block import Block, Predictor
from rstyle.design.dataset import Dataset
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.rank import solve_design
from rstyle.design.source import DataSource
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter
from rstyle.fit.working_problem import WorkingProblem
from rstyle.formulas.formula import Formula, as_formula
from rstyle.formulas.terms import terms_of
from rstyle.labelled.unlabelled import has_labels
from rstyle.numerics.least_squares import TOLERANCE, Solution, solve
from rstyle.numerics.triangle import reduce_rows
from rstyle.rlang.arguments import as_numbers

ROUNDING = 1e-28  # a sum of squares under this share of the response's is rounding error


def solved(
    verb: str, given: Any, data: Any, weights: Any = None
) -> tuple[Call, MemoryFrame, Solution]:
    """The least-squares problem of a linear fit, or of a formula and its data."""
    if isinstance(given, str | Formula):
        call = Call.record(solved, Fitter, given, data=data, weights=weights)
        frame = call.model_frame().in_memory(f"{verb}()")
        return call, frame, solve_design(frame, frame.triangle(), TOLERANCE)
    fit = require(verb, given, WorkingProblem)
    if weights is not None:
        raise RStyleError("weights= goes with a formula. A fit has its own.")
    if not fit.family.is_least_squares:
        raise RStyleError(f"{verb}() is for linear models, not the {fit.family.name} family.")
    return fit.call, fit.frame.in_memory(f"{verb}()"), fit.solution


@dataclass(frozen=True, eq=False)
class Regression:
    """Only rows of positive weight are here, and each is multiplied by its weight's root."""

    verb: str
    name: str
    frame: MemoryFrame
    source: DataSource
    solution: Solution
    rows: Ints | slice  # of the frame, in the order that is tested

    @classmethod
    def of(
        cls, verb: str, given: Any, data: Any = None, order_by: Any = None, weights: Any = None
    ) -> Self:
        call, frame, solution = solved(verb, given, data, weights)
        if isinstance(given, str | Formula):
            name, source = call.formula.text, call.data
        else:
            name = Caller().name_of(given) or " ".join(call.lines())
            source = call.data if data is None else call.data.around(Dataset(data))
        exact = solution.rss <= ROUNDING * (solution.effects @ solution.effects)
        if exact or frame.nobs <= solution.rank:
            raise RStyleError(f"The fit is perfect, so {verb}() has no residuals to work on.")
        rows = slice(None) if frame.nobs == len(frame) else np.arange(len(frame))[frame.counted]
        self = cls(verb, name, frame, source, solution, rows)
        return self if order_by is None else self._sorted_by(order_by)

    def _sorted_by(self, given: Any) -> Self:
        if isinstance(given, str | Formula):
            keys = self.variables(given if "~" in str(given) else f"~ {given}")[-1]
        elif not has_labels(given) and np.size(given) == len(self.frame):
            keys = as_numbers(given, "order_by").ravel()[self.rows]
        else:
            source = self.source.copy()
            source.bind("(order_by)", given)
            keys = replace(self, source=source).variables("~ `(order_by)`")[-1]
        if np.isnan(keys).any():
            raise RStyleError("order_by= has missing values in rows that were fitted.")
        positions = np.arange(len(self.frame))[self.rows]
        return replace(self, rows=positions[keys.argsort(kind="stable")])

    def frame_of(self, formula: Any) -> MemoryFrame:
        """The design of another formula, on the rows of the fit."""
        frame, data = self.frame, self.source.copy().in_memory(f"{self.verb}()")
        formula, positions = as_formula(formula), frame.rows.positions
        data.capture(Caller(), formula.names, formula.functions)
        if not data.labels.equals(frame.rows.data_labels):
            if not data.labels.is_unique or not frame.rows.labels.isin(data.labels).all():
                raise RStyleError(
                    "data= must have each row that was fitted, once, under its label."
                )
            positions = data.labels.get_indexer(frame.rows.labels)
        terms = terms_of(formula, data.column_names)
        other = data.take(positions).model_frame(terms, read_outcome=None)
        if other.omitted:
            raise RStyleError(
                f"{listing(other.incomplete_in)} has missing values in rows that were "
                "fitted. Fit the model without those rows."
            )
        if len(other) != len(frame) or other.offset is not None:
            raise RStyleError(
                f"{formula.text} needs a value for each row of the data, and no offset."
            )
        return other

    def variables(self, formula: Any) -> Floats:
        """That design on the tested rows, unscaled and transposed."""
        return self.frame_of(formula).collect(Block.x)[self.rows].T

    def scaled(self, values: Floats) -> Floats:
        weights = self.frame.outcome.weights
        return values if weights is None else values * np.sqrt(weights[self.rows])

    def fitted(self) -> Floats:
        """Unscaled, with any offset."""
        return self.frame.collect(Predictor(self.solution.coefficients))[self.rows]

    def residuals(self) -> Floats:
        return self.scaled(self.frame.outcome.y[self.rows] - self.fitted())

    def columns(self) -> Floats:
        """Those of the design that are not aliased, transposed."""
        x, kept = self.frame.collect(Block.x)[self.rows].T, self.solution.kept
        return self.scaled(x if len(kept) == len(x) else x[kept])

    def basis(self) -> Floats:
        """Orthonormal rows that span the columns."""
        return self.solution.r_inverse.T @ self.columns()


def regress(target: Floats, *columns: Floats) -> Solution:
    """Least squares on some blocks of transposed columns."""
    return solve(reduce_rows(np.vstack([*columns, target])), TOLERANCE, False)


def left_by(basis: Floats, values: Floats) -> Floats:
    """The residuals of each row of `values`."""
    return values - (values @ basis.T) @ basis
