"""A linear model of several responses: R's `mlm`."""

from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any, NoReturn, Self

import numpy as np
import pandas as pd

from rstyle.core.arguments import confidence_level, positions_among, share
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb_method
from rstyle.design.block import Block
from rstyle.design.frame import ModelFrame
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.outcome import MAX_CATEGORIES, Outcome, numeric_outcome
from rstyle.design.rank import solve_design
from rstyle.fit.base import Fit, component
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter
from rstyle.inference.coefficients.confint import interval_table
from rstyle.inference.comparison.comparable import falls, model_list
from rstyle.inference.prediction.new_rows import estimable_only, frame_for
from rstyle.labelled import anova_table, matrix, numbered, vector
from rstyle.labelled.tidy import plain, stacked
from rstyle.models.linear.fit import LinearFit
from rstyle.models.linear.multivariate_tests import (
    inverse,
    relative_roots,
    require_full_rank,
    tested_columns,
)
from rstyle.models.linear.scale import require_squarable
from rstyle.models.linear.sections import Sections, listed
from rstyle.models.linear.summary import summarise
from rstyle.numerics.least_squares import TOLERANCE, Solution
from rstyle.numerics.significance import critical_value
from rstyle.numerics.triangle import combine, of_columns, reduce_rows
from rstyle.printing.matrices import matrix_lines
from rstyle.printing.models import model_digits
from rstyle.printing.numbers import format_numbers
from rstyle.report.tidy import tidy
from rstyle.rlang.syntax.deparse import deparse
from rstyle.rlang.syntax.tree import Apply, Name
from rstyle.rlang.values import Columns, Value


class SeveralResponses(Fitter):
    """Takes a matrix response too. The design's `categories` then name its columns."""

    tol: Annotated[float, share] = TOLERANCE

    def read_outcome(self, response: Value, label: str, weights: Floats | None) -> Outcome:
        if isinstance(response, Columns) and len(response.names) > 1:
            if len(response.names) > MAX_CATEGORIES:
                raise RStyleError(
                    f"The response {label} is past the limit of {MAX_CATEGORIES:,} columns. "
                    "Fit some of them at a time."
                )
            return Outcome(response.values, weights, categories=response.names)
        return numeric_outcome(response, label, weights)


class MultivariateFit(Fit):
    """The responses share one design. The estimates run through one response, then the next."""

    reported = ("response", "nobs")

    frame: MemoryFrame
    triangle: Floats  # of [X Y]
    solution: Solution  # of the first response; which columns are aliased holds for all
    effects: Floats  # kept columns x responses
    error: Floats  # the triangle of the weighted residuals
    tol: float

    @classmethod
    def of(cls, call: Call, frame: ModelFrame, tol: float) -> Self:
        frame, layout = frame.in_memory("A matrix response"), frame.design.layout
        width, count = len(layout.names), frame.outcome.y.shape[1]
        layout.require_room(min(len(frame), width + count), width + count)

        def of_block(block: Block) -> Floats:
            columns = np.empty((width + count, block.size))
            layout.fill(columns, block.arrays, block.rows)
            columns[width:] = block.y.T if block.offset is None else block.y.T - block.offset
            return reduce_rows(columns, block.weights, layout.terms.intercept)

        triangle = frame.reduce(of_block, combine)
        for reduced in triangle.T[width:]:
            require_squarable(frame, reduced)
        solution = solve_design(frame, triangle[: width + 1, : width + 1], tol)
        rank, kept = solution.rank, solution.kept
        joint = of_columns(triangle, [*kept, *range(width, width + count - 1)])
        estimates = np.full((count, width), np.nan)
        if rank:
            estimates[:, kept] = (inverse(joint[:rank, :rank]) @ joint[:rank, rank:]).T
        return cls(
            call=call,
            frame=frame,
            estimates=estimates.ravel(),
            triangle=triangle,
            solution=solution,
            effects=joint[:rank, rank:],
            error=joint[rank : frame.nobs, rank:],
            tol=tol,
        )

    @cached_property
    def response_names(self) -> tuple[str, ...]:
        """Empty for a column that has no name."""
        names = self.frame.design.categories
        is_numbered = all(name == str(j) for j, name in enumerate(names, 1))
        return ("",) * len(names) if is_numbered else names

    @property
    def _headings(self) -> list[str]:
        names = self.response_names
        return list(names) if any(names) else [f"[,{j + 1}]" for j in range(len(names))]

    @property
    def _by_response(self) -> Floats:
        return self.estimates.reshape(len(self.response_names), -1)

    @cached_property
    def marginals(self) -> list[tuple[str, LinearFit]]:
        """The model of each response by itself, which is good only for its tables."""
        frame, width, fits = self.frame, len(self.layout.names), []
        names, response = self.response_names, self.call.formula.response
        match response:
            case Apply("cbind", parts) if len(parts) == len(names) and not any(names):
                names = tuple(deparse(part.value) if part.value else "" for part in parts)
        for j, given in enumerate(names):
            name = given or f"Y{j + 1}"
            own = replace(frame, outcome=replace(frame.outcome, y=frame.outcome.y[:, j]))
            triangle = of_columns(self.triangle[:, : width + j + 1], range(width))
            call = replace(self.call, formula=replace(self.call.formula, response=Name(name)))
            solution = solve_design(own, triangle, self.tol)
            fits.append((name, LinearFit.of(call, own, solution, self.tol)))
        return fits

    @property
    def parameter_names(self) -> tuple[str, ...]:
        return tuple(f"{y}:{x}" for y in self.response_names for x in self.layout.names)

    @property
    def parameter_columns(self) -> Ints:
        return np.tile(np.arange(len(self.layout.names)), len(self.response_names))

    def expected(self, x: Floats, offset: Floats | None, draws: Floats) -> NoReturn:
        raise RStyleError(f"This needs the mean of one response. {self.why_not()}")

    def mu(self, block: Block) -> Floats:
        means = np.nan_to_num(self._by_response) @ block.x().T
        return (means if block.offset is None else means + block.offset).T

    def why_not(self) -> str:
        return "This fit has a matrix response. Fit each of its columns in turn."

    def estimate_lines(self) -> list[str]:
        if not len(self.estimates):
            return ["No coefficients"]
        cells, width = format_numbers(self.estimates, model_digits()), len(self.layout.names)
        columns = [[f" {c}" for c in cells[j : j + width]] for j in range(0, len(cells), width)]
        headings = [f" {name}" for name in self._headings]
        return ["Coefficients:", *matrix_lines(columns, self.layout.names, headings, right=False)]

    @component
    def rank(self) -> int:
        return self.solution.rank

    @component
    def df_residual(self) -> int:
        return self.frame.nobs - self.rank

    @component
    def fitted_values(self) -> Any:
        return self.frame.per_row(self.mu, self._headings, padded=False)

    @component
    def residuals(self) -> Any:
        return self.frame.per_row(self.response_residuals, self._headings, padded=False)

    @verb_method
    def coef(self, complete: bool = True) -> pd.DataFrame:
        table = matrix(self._by_response.T.copy(), self.layout.names, self._headings)
        return table if complete else table.dropna()

    @verb_method
    def fitted(self) -> Any:
        return self.frame.per_row(self.mu, self._headings)

    @verb_method
    def resid(self) -> Any:
        return self.frame.per_row(self.response_residuals, self._headings)

    @verb_method
    def predict(self, newdata: Any = None, **others: Any) -> Any:
        for name in others:
            raise RStyleError(f"predict() takes {name}= only for one response. {self.why_not()}")
        frame = frame_for(self, newdata, None, False)
        return frame.per_row(estimable_only(self, frame, self.mu), self._headings)

    @verb_method
    def deviance(self) -> pd.Series:
        return vector((self.error**2).sum(axis=0), self._headings)

    @verb_method
    def sigma(self) -> pd.Series:
        return vector(np.sqrt(self._spread().diagonal()), self._headings)

    def _spread(self) -> Floats:
        """The covariance of the errors."""
        return self.error.T @ self.error / (self.df_residual or np.nan)

    def _unscaled(self) -> Floats:
        width, kept = len(self.layout.names), self.solution.kept
        unscaled = np.full((width, width), np.nan)
        unscaled[np.ix_(kept, kept)] = self.solution.unscaled_covariance
        return unscaled

    @verb_method
    def vcov(self, complete: bool = True) -> pd.DataFrame:
        names = self.parameter_names
        self.layout.require_room(len(names), len(names))
        table = matrix(np.kron(self._spread(), self._unscaled()), names, names)
        shown = np.flatnonzero(complete | ~np.isnan(self.estimates))
        return table.iloc[shown, shown]

    @verb_method
    def confint(self, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
        names = self.parameter_names
        chosen = positions_among("parm", parm, names)
        errors = np.sqrt(np.kron(self._spread().diagonal(), self._unscaled().diagonal()))
        margins = critical_value(confidence_level(level), self.df_residual) * errors
        bounds = self.estimates[:, None] + np.outer(margins, [-1, 1])
        return interval_table(bounds[chosen], [names[j] for j in chosen], level)

    @verb_method
    def summary(
        self,
        correlation: bool = False,
        *,
        digits: int | None = None,
        signif_stars: bool | None = None,
    ) -> Any:
        parts = [
            (
                f"Response {name}",
                summarise(fit, correlation, digits=digits, signif_stars=signif_stars),
            )
            for name, fit in self.marginals
        ]
        return Sections(parts, listed)

    @verb_method
    def tidy(self, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        return stacked(
            plain({"response": name, **tidy(fit, conf_int, conf_level)})
            for name, fit in self.marginals
        )

    @verb_method
    def augment(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise RStyleError(f"augment() needs one response. {self.why_not()}")

    @verb_method
    def anova(self, *others: Any, test: str = "Pillai", tol: float = 1e-7) -> pd.DataFrame:
        title = "Analysis of Variance Table\n"
        if not others:
            return anova_table(*self.term_tests(test, True, tol), [title])
        fits: list[Any] = [self, *others]
        for other in others:
            if not isinstance(other, MultivariateFit) or not (
                self.response_names == other.response_names
                and self.frame.has_rows_of(other.frame)
                and self.frame.has_outcome_of(other.frame)
            ):
                raise RStyleError(
                    "anova() compares fits to the same rows, with the same responses and weights."
                )
        return anova_table(
            _between(fits, test, tol), numbered(len(fits)), [title, model_list(fits)]
        )

    def testable_error(self, tol: float) -> Floats:
        sizes = np.hypot.reduce(self.triangle[:, len(self.layout.names) :])
        require_full_rank(self.error, self.df_residual, sizes, tol)
        return self.error

    def term_tests(
        self, test: Any, intercept: bool, tol: float
    ) -> tuple[dict[str, Any], list[str]]:
        """The columns and the rows of the table that tests each term after those before it."""
        error, owners = self.testable_error(tol), self.layout.assign[self.solution.kept]
        terms, df = np.unique(owners if intercept else owners[owners > 0], return_counts=True)
        roots = [relative_roots(self.effects[owners == term], error) for term in terms]
        tests = [*zip(roots, df.tolist(), strict=True), None]
        columns = tested_columns(test, tests, len(error), self.df_residual)
        labels = ("(Intercept)", *self.layout.terms.term_labels)
        return {"Df": [*df, self.df_residual], **columns}, [
            *(labels[t] for t in terms),
            "Residuals",
        ]


def _between(fits: list[MultivariateFit], test: Any, tol: float) -> dict[str, Any]:
    """Each fit against the one before it, on the error of the largest."""
    df = np.array([fit.df_residual for fit in fits], dtype=float)
    largest = fits[int(df.argmin())]
    error = largest.testable_error(tol)
    whitened = [(fit.error @ inverse(error)).T for fit in fits]
    squares, steps = np.array([each @ each.T for each in whitened]), -falls(df)
    tests = [
        (np.linalg.eigvalsh(gain * np.sign(step))[::-1], int(abs(step))) if step else None
        for gain, step in zip(np.diff(squares, axis=0), steps[1:], strict=True)
    ]
    spreads = np.array([np.exp(2 * np.log(abs(fit.error.diagonal())).mean()) for fit in fits])
    columns = tested_columns(test, [None, *tests], len(error), largest.df_residual)
    return {"Res.Df": df, "Df": steps, "Gen.var.": spreads / df, **columns}
