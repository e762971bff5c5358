"""A fit's predictions for its own rows, when it is fitted again to only some of them."""

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError, listing, silenced, warn
from rstyle.fitters.glm import glm
from rstyle.fitters.lm import lm
from rstyle.formulas.terms import Terms
from rstyle.model.call import Call
from rstyle.model.families import Binomial
from rstyle.model.model import Model
from rstyle.model.reweighting import control_of, reweight
from rstyle.numerics.least_squares import solve
from rstyle.rlang.library.callers import is_elementwise, numpy_function
from rstyle.rlang.library.registry import is_row_by_row
from rstyle.rlang.syntax.parser import parse
from rstyle.rlang.syntax.tree import Apply, Chain, Node, Subscript, walk
from rstyle.verbs.predict import predict

# Beside the elementwise ones. A fold that lacks a level loses rank, which is noticed.
_ALSO_BY_ROW = {"as.factor", "cbind", "factor", "pmax", "pmin", "relevel"}
_ACROSS_ROWS = {":", "%in%", "%*%"}
_REBASING = {"poly", "scale"}  # what they learn changes their columns, but not the span of them


class HeldOut:
    """Rows are counted from 0 among those that the fit used, without those of weight zero."""

    def __init__(self, fit: Model) -> None:
        self.fit, frame = fit, fit.frame
        weights = frame.outcome.weights
        self.weights = np.ones(len(frame)) if weights is None else weights
        self.rows = np.flatnonzero(self.weights)
        if np.bincount(frame.rows.positions[self.rows]).max() > 1:
            raise RStyleError(
                "The fit's subset= repeats rows, so a test row could also be a training row. "
                "Cross-validate a fit that uses each row once."
            )
        self.y = frame.outcome.y[self.rows]
        self.has_fixed_design = _has_fixed_design(fit)

    def __len__(self) -> int:
        return len(self.rows)

    def fitted(self) -> Floats:
        return self.fit.frame.collect(self.fit.mu)[self.rows]

    def predictions(self, train: Ints, wanted: Ints) -> Floats:
        """The means of the `wanted` rows, from a fit that sees only the `train` rows."""
        if isinstance(self.fit.family, Binomial) and self.y[train].mean() in (0, 1):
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
        frame = fit.frame.with_weights(weights)
        if fit.family.is_least_squares:
            tol = fit.call.arguments.get("tol", 1e-11)
            beta = solve(frame.triangle(), tol, fit.layout.terms.intercept).coefficients
        else:
            beta, method, _ = reweight(frame, fit.family, control_of(fit))
            if not method.converged:
                return None
        if np.count_nonzero(beta == beta) != fit.rank:
            return None
        with np.errstate(all="ignore"):
            means = frame.collect(lambda block: fit.family.linking.inverse(block.linear(beta)))
        return means if np.isfinite(means).all() else None

    def _by_call(self, train: Ints, wanted: Ints) -> Floats:
        """Everything is learned again: levels, knots, and any search or tuning."""
        call, rows = self.fit.call, self.fit.frame.rows
        try:
            refit = call.on_rows(rows.positions[train]).run()
            with silenced() as cautions:  # a prediction that is NaN is refused below
                found = predict(refit, call.data.take(rows.positions[wanted]), type="response")
        except RStyleError as error:
            raise RStyleError(
                f"The model fails on one fold, whose training rows may lack a level. {error}"
            ) from error
        self._require_same_response(refit, train)
        means = np.asarray(found)
        if np.isnan(means).any():
            raise RStyleError(
                f"Row {listing(rows.labels[wanted[np.isnan(means)]], 3)} can't be predicted from "
                "the training rows of a fold, which leave a coefficient undetermined or a variable "
                "out of range. Merge rare levels, drop the term, or use larger training sets."
            )
        for caution in cautions:
            warn(caution)
        return means

    def _require_same_response(self, refit: Model, train: Ints) -> None:
        """One such as `scale(y)` would be predicted in other units than those it is scored in."""
        y = self.fit.frame.outcome.y[train[refit.frame.rows.positions]]
        same = np.allclose(refit.frame.outcome.y, y, rtol=1e-9, atol=0)
        if not same and not isinstance(self.fit.family, Binomial):
            raise RStyleError(
                "The response is computed from all the rows together, so each fold would predict "
                "it on a different scale. Store it as a column of the data, and model that."
            )


def _has_fixed_design(fit: Model) -> bool:
    """Whether a plain lm or glm would span the same columns, whichever rows it learned from."""
    call, terms = fit.call, fit.layout.terms
    if type(call) is not Call or call.function not in (lm, glm):
        return False
    if call.arguments.get("start") is not None or call.data.own_functions:
        return False
    if any(block.chosen is not None for block in fit.layout.blocks):
        return False
    given = (call.arguments.get(name) for name in ("weights", "offset"))
    others = [parse(expression) for expression in given if expression is not None]
    return all(map(_ignores_other_rows, others)) and all(
        _ignores_other_rows(node) or _only_rebases(terms, v)
        for v, node in enumerate(terms.variables)
    )


def _ignores_other_rows(variable: Node) -> bool:
    for node in walk(variable):
        match node:
            case Apply(function) if not _works_by_row(function):
                return False
            case Chain(_, operators) if not _ACROSS_ROWS.isdisjoint(operators):
                return False
            case Subscript(_, bracket) if bracket != "$":
                return False
    return True


def _works_by_row(name: str) -> bool:
    return name in _ALSO_BY_ROW or is_row_by_row(name) or is_elementwise(numpy_function(name))


def _only_rebases(terms: Terms, variable: int) -> bool:
    """Centring shifts a term by its margin, so the model must have that too."""
    node = terms.variables[variable]
    if not isinstance(node, Apply) or node.function not in _REBASING or variable == 0:
        return False
    present = {*terms.members, *([()] if terms.intercept else [])}
    return all(_ignores_other_rows(value) for _, value in node.arguments if value) and all(
        tuple(v for v in term if v != variable) in present
        for term in terms.members
        if variable in term
    )
