"""The result of `regsubsets`, which hands out fits."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rstyle.core.arguments import choice, public
from rstyle.core.errors import RStyleError, listing
from rstyle.design.dataset import snapshot
from rstyle.design.frame import ModelFrame
from rstyle.fit import Fit
from rstyle.fitters.lm import least_squares_fit
from rstyle.fitters.subsets.chosen import chosen_call
from rstyle.fitters.subsets.folds import error_by_size
from rstyle.fitters.subsets.request import Request
from rstyle.formulas.formula import Formula
from rstyle.formulas.terms import terms_of
from rstyle.graphics.diagnostics import plot
from rstyle.model.call import Call
from rstyle.model.subsets import ChosenByCV, SubsetSearch
from rstyle.models.subsets.search.search import search_subsets
from rstyle.numerics.least_squares import TOLERANCE, solve
from rstyle.numerics.triangle import of_columns
from rstyle.results.subsets import ErrorBySize
from rstyle.verbs.extract import coef, vcov
from rstyle.verbs.predict import predict
from rstyle.verbs.subsets import criteria
from rstyle.verbs.summary import summary

_ROUNDING = 1e-14  # a response that varies by less than this share of its size is constant


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Subsets(SubsetSearch):
    """The best models of each size. `select` makes one of them a `Fit`."""

    request: Request

    @public
    def select(self, id: int | str, *, nfolds: int | None = None, foldid: Any = None) -> Fit:
        """The model in this row of the summary, or the best by "bic", "cp", "adjr2" or "cv".

        With "cv", the fit's attribute `cv` is the error by size; see `cv` for the folds.

        >>> regsubsets("mpg ~ .", data("mtcars")).select("bic").coef()
        (Intercept)          wt        qsec          am
           9.617781   -3.916504    1.225886    2.935837
        """
        by = choice("id", id, ("bic", "cp", "adjr2", "cv")) if isinstance(id, str) else None
        if by != "cv" and not (nfolds is None and foldid is None):
            raise RStyleError('nfolds= and foldid= go with select("cv").')
        cv = self.cv(nfolds, foldid) if by == "cv" else None
        if cv is not None:
            model = self.models[self.sizes.searchsorted(cv.size)]
        else:
            model = self.model(id if by is None else self._best_by(by))
        frame = self.frame.with_columns(model.columns)
        candidates = terms_of(self.call.formula, self.call.data.column_names).formula
        selection = {"id": id, "nfolds": nfolds, "foldid": snapshot(foldid)}
        again = functools.partial(_search_again, self.request, candidates, selection)
        call = chosen_call(self.call, again, candidates, frame.design.layout)
        triangle = of_columns(self.full.triangle, model.columns)
        fit = least_squares_fit(call, frame, call.arguments["tol"], triangle)
        return fit if cv is None else replace(fit, method=ChosenByCV(fit.method.deviance, cv))

    @public
    def cv(self, nfolds: int | None = None, foldid: Any = None) -> ErrorBySize:
        """The test error of each size, with the search repeated on each fold's training rows.

        There are ten folds by default, those of R's `sample(rep(1:nfolds, length = n))`.
        `foldid` names the fold of each row of the data instead.

        >>> set_seed(1)
        >>> regsubsets("Fertility ~ .", data("swiss")).cv().size
        4
        """
        return error_by_size(self, nfolds, foldid)

    def _best_by(self, criterion: str) -> int:
        values = criteria(self)[criterion] * (-1 if criterion == "adjr2" else 1)
        # A model with a coefficient for every row fits exactly, and says nothing.
        values[self.sizes + self.intercept >= self.frame.nobs] = np.nan
        if np.isnan(values).all():
            raise RStyleError(
                f'"{criterion}" needs an estimate of the error variance, but the columns fit these '
                'rows exactly. Choose by "cv", or by size.'
            )
        return int(np.nanargmin(values)) + 1

    coef = coef
    plot = plot
    predict = predict
    summary = summary
    vcov = vcov


def run_search(request: Request, call: Call) -> Subsets:
    frame = _without_backticks(call.model_frame()) if request.from_matrix else call.model_frame()
    layout = frame.design.layout
    if layout.terms.intercept and not request.intercept:
        frame = frame.with_columns(range(1, len(layout.names)))
        layout = frame.design.layout
    search = request.search_over(layout)
    full = solve(frame.triangle(), TOLERANCE, layout.terms.intercept)
    response = full.triangle[:, -1]
    if abs(response[layout.terms.intercept :]).max(initial=0) <= _ROUNDING * abs(response[0]):
        raise RStyleError("The response is constant, so no subset fits it better than another.")
    forced = solve(of_columns(full.triangle, search.force_in), TOLERANCE, layout.terms.intercept)
    if aliased := np.compress(np.isnan(forced.coefficients), search.force_in).tolist():
        raise RStyleError(
            f"force_in= has {listing(layout.names[j] for j in aliased)}, which is constant or "
            "depends on the other forced columns. Leave it out."
        )
    models = tuple(search_subsets(full, search))
    if not models:
        raise RStyleError(
            "There is nothing to choose: every free column is constant, or depends on those that "
            "are forced in."
        )
    return Subsets(call, frame, search, full, models, request=request)


def _without_backticks(frame: ModelFrame) -> ModelFrame:
    layout, terms = frame.design.layout, frame.design.terms
    bare = {terms.variable_labels[v]: terms.column_name(v) for v in terms.predictors}
    names = tuple(bare.get(name, name) for name in layout.names)
    return frame.with_layout(replace(layout, names=names))


def _search_again(request: Request, candidates: Formula, selection: Any, call: Call) -> Fit:
    return run_search(request, replace(call, formula=candidates)).select(**selection)
