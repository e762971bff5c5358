"""A fit's predictions for its own rows, when it is fitted again to only some of them."""

from collections.abc import Callable

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError, listing, silenced, warn
from rstyle.design.block import Block, Predictor
from rstyle.design.rank import solve_design
from rstyle.families.standard import Binomial
from rstyle.fit.base import Fit
from rstyle.fit.capabilities import Likelihood
from rstyle.fit.linear_predictor import LinearPredictor
from rstyle.fit.working_problem import WorkingProblem
from rstyle.formulas.terms import Terms
from rstyle.inference.prediction.predict import predict
from rstyle.rlang.library.catalogue import ignores_other_rows, keeps_span
from rstyle.rlang.syntax.parser import parse
from rstyle.rlang.syntax.tree import Apply


class HeldOut:
    """Rows are counted from 0 among those that the fit used, without those of weight zero."""

    def __init__(self, fit: Fit) -> None:
        self.fit, self.data = fit, fit.call.data.in_memory("Cross-validation")
        self.frame = frame = fit.frame.in_memory("Cross-validation")
        weights = frame.outcome.weights
        self.weights = np.ones(len(frame)) if weights is None else weights
        self.rows = np.flatnonzero(self.weights)
        if np.bincount(frame.rows.positions[self.rows]).max() > 1:
            raise RStyleError(
                "The fit's subset= repeats rows, so a test row could also be a training row. "
                "Cross-validate a fit that uses each row once."
            )
        if frame.design.categories and np.ptp(self.weights[self.rows]):
            raise RStyleError(
                "The rows of this fit count different numbers of cases, and a fold takes whole "
                "rows. Give each case a row of its own, and fit without weights."
            )
        self.y = frame.collect(fit.observed)[self.rows]
        self.is_binary = isinstance(fit, LinearPredictor) and isinstance(fit.family, Binomial)
        self.has_fixed_design = _has_fixed_design(fit)

    def __len__(self) -> int:
        return len(self.rows)

    def fitted(self) -> Floats:
        return self.frame.collect(self.fit.mu)[self.rows]

    def predictions(self, train: Ints, wanted: Ints) -> Floats:
        """The means of the `wanted` rows, from a fit that sees only the `train` rows."""
        is_share = self.is_binary or self.y.ndim == 2
        if is_share and np.isin(self.y[train].mean(axis=0), (0, 1)).any():
            raise RStyleError(
                "One class of the response is missing from the training rows of a fold. "
                "It is too rare for these splits: use larger training sets, or more data."
            )
        means = self._by_weights(self.rows[train]) if self.has_fixed_design else None
        if means is None:
            return self._by_call(self.rows[train], self.rows[wanted])
        return means[self.rows[wanted]]

    def _by_weights(self, train: Ints) -> Floats | None:
        """Keep the design, and give the other rows no weight. None if that might not be exact."""
        fit, weights = self.fit, np.zeros(len(self.weights))
        weights[train] = self.weights[train]
        frame = self.frame.with_weights(weights)
        assert isinstance(fit, Likelihood)
        mu: Callable[[Block], Floats]
        if isinstance(fit, WorkingProblem) and fit.family.is_least_squares:  # one solve will do
            solution = solve_design(frame, frame.triangle(), fit.tol)
            mu, is_sound = Predictor(solution.coefficients), solution.rank == fit.rank
        else:
            refit = fit.refitted(frame)
            mu, is_sound = refit.mu, refit.rank == fit.rank and refit.has_converged
        if not is_sound:
            return None
        with np.errstate(all="ignore"):
            means = frame.collect(mu)
        return means if np.isfinite(means).all() else None

    def _by_call(self, train: Ints, wanted: Ints) -> Floats:
        """Everything is learned again: levels, knots, and any search or tuning."""
        call, rows = self.fit.call, self.frame.rows
        try:
            refit = call.on_rows(rows.positions[train]).run().extended()
            with silenced() as cautions:  # a prediction that is NaN is refused below
                new = self.data.take(rows.positions[wanted])
                found = predict(refit, new, type="response")
        except RStyleError as error:
            raise RStyleError(f"With one fold left out, the model fails. {error}") from error
        self._require_same_response(refit, train)
        means = np.asarray(found)
        if (lost := np.isnan(means).reshape(len(wanted), -1).any(axis=1)).any():
            raise RStyleError(
                f"Row {listing(rows.labels[wanted[lost]], 3)} can't be predicted from "
                "the training rows of a fold, which leave a coefficient undetermined or a variable "
                "out of range. Merge rare levels, drop the term, or use larger training sets."
            )
        for caution in cautions:
            warn(caution)
        return means

    def _require_same_response(self, refit: Fit, train: Ints) -> None:
        """One such as `scale(y)` would be predicted in other units than those it is scored in."""
        fitted = refit.frame.in_memory("Cross-validation")
        y = self.frame.outcome.y[train[fitted.rows.positions]]
        same = np.allclose(fitted.outcome.y, y, rtol=1e-9, atol=0)
        if not same and not self.is_binary:
            raise RStyleError(
                "The response is computed from all the rows together, so each fold would predict "
                "it on a different scale. Store it as a column of the data, and model that."
            )


def _has_fixed_design(fit: Fit) -> bool:
    """Whether the model would span the same columns, whichever rows it learned from."""
    call, terms = fit.call, fit.layout.terms
    if not isinstance(fit, Likelihood) or not fit.refits_exactly:
        return False
    if call.fitter.searches or call.data.own_functions:
        return False
    if any(block.chosen is not None for block in fit.layout.blocks):
        return False
    given = call.arguments.weights, call.arguments.offset
    others = [parse(expression) for expression in given if expression is not None]
    return all(map(ignores_other_rows, others)) and all(
        ignores_other_rows(node) or _only_rebases(terms, v)
        for v, node in enumerate(terms.variables)
    )


def _only_rebases(terms: Terms, variable: int) -> bool:
    """Centring shifts a term by its margin, so the model must have that too."""
    node = terms.variables[variable]
    if not isinstance(node, Apply) or not keeps_span(node.function) or variable == 0:
        return False
    present = {*terms.members, *([()] if terms.intercept else [])}
    return all(ignores_other_rows(value) for _, value in node.arguments if value) and all(
        tuple(v for v in term if v != variable) in present
        for term in terms.members
        if variable in term
    )
