"""The result of `regsubsets`, which hands out fits."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, number, public, whole_number
from rstyle.core.arrays import Ints
from rstyle.core.errors import RStyleError, listing
from rstyle.core.verbs import verb_method
from rstyle.design.frame import ModelFrame
from rstyle.design.source import snapshot
from rstyle.fit.base import Fit
from rstyle.fit.call import Call
from rstyle.formulas.formula import Formula
from rstyle.formulas.terms import terms_of
from rstyle.labelled import Matrix, matrix, numbered, vector
from rstyle.labelled.classes import Printed
from rstyle.labelled.constructors import as_index
from rstyle.labelled.tidy import plain
from rstyle.models.linear.lm import least_squares_fit
from rstyle.models.subsets.arguments import SearchArguments
from rstyle.models.subsets.chosen import ChosenColumns, chosen_call
from rstyle.models.subsets.folds import error_by_size
from rstyle.models.subsets.plots import plot_variables
from rstyle.models.subsets.search.columns import Subset
from rstyle.models.subsets.search.search import Search, search_subsets
from rstyle.models.subsets.summary import ErrorBySize, SubsetsSummary
from rstyle.numerics.least_squares import TOLERANCE, Solution, solve
from rstyle.numerics.triangle import of_columns
from rstyle.rlang.syntax.deparse import deparse_lines
from rstyle.rlang.syntax.tree import Apply, Argument

_ROUNDING = 1e-14  # a response that varies by less than this share of its size is constant


@dataclass(frozen=True, eq=False, repr=False)
class Subsets(Printed):
    """The best models of each size. `select` makes one of them a `Fit`."""

    request: SearchArguments
    call: Call
    frame: ModelFrame  # with every column
    search: Search
    full: Solution  # of every column
    models: tuple[Subset, ...]  # by size, then fit
    typed: tuple[Argument, ...] = ()  # R prints this call as it was typed

    @property
    def intercept(self) -> bool:
        return self.frame.design.terms.intercept

    @property
    def method(self) -> str:
        return self.search.method

    @property
    def nvmax(self) -> int:
        """The largest size that was asked for and that the columns allow."""
        return min(self.search.nvmax, self.full.rank) - self.intercept

    @property
    def sizes(self) -> Ints:
        """How many columns each model has, beside the intercept."""
        return np.array([len(model.columns) for model in self.models]) - self.intercept

    @functools.cached_property
    def order(self) -> list[int]:
        """The columns as R lists them: those forced in, the free ones, those forced out."""
        place = dict.fromkeys(self.search.force_in, -1) | dict.fromkeys(self.search.force_out, 1)
        return sorted(range(len(self.full.coefficients)), key=lambda j: place.get(j, 0))

    @property
    def xnames(self) -> list[str]:
        return [self.frame.design.layout.names[j] for j in self.order]

    def model(self, id: Any) -> Subset:
        """The model in this row of the summary, counted from 1."""
        return self.models[whole_number("id", id, 1, len(self.models)) - 1]

    @property
    def nullrss(self) -> float:
        """The residual sum of squares of the intercept alone, or of nothing."""
        return float(np.square(self.full.triangle[int(self.intercept) :, -1]).sum())

    def lines(self) -> list[str]:
        call = deparse_lines(Apply("regsubsets.formula", self.typed)) if self.typed else []
        flags = [np.isin(self.order, of) for of in (self.search.force_in, self.search.force_out)]
        forced = matrix(np.transpose(flags), self.xnames, ("Forced in", "Forced out"))
        variables = forced.iloc[int(self.intercept) :]
        return [
            "Subset selection object",
            *(f"Call: {line}" if at == 0 else line for at, line in enumerate(call)),
            f"{len(variables)} Variables " + " (and intercept)" * self.intercept,
            *variables.lines(),
            f"{self.search.nbest} subsets of each size up to {self.nvmax}",
            f"Selection Algorithm: {self.method}",
        ]

    @public
    def select(self, id: int | str, *, nfolds: int | None = None, foldid: Any = None) -> Fit:
        """The model in this row of the summary, or the best by "bic", "cp", "adjr2" or "cv".

        With "cv", the fit's attribute `cv` is the error by size; see `cv` for the folds.

        >>> regsubsets("mpg ~ .", data("mtcars")).select("bic").coef()
        (Intercept)          wt        qsec          am
           9.617781   -3.916504    1.225886    2.935837
        """
        candidates = terms_of(self.call.formula, self.call.data.column_names).formula
        given = (id, nfolds, snapshot(foldid))
        return self._chosen(
            _SelectionFitter(_arguments=self.request, _candidates=candidates, _choice=given)
        )

    def _chosen(self, selection: "_SelectionFitter") -> Fit:
        id, nfolds, foldid = selection._choice
        by = choice("id", id, ("bic", "cp", "adjr2", "cv")) if isinstance(id, str) else None
        if by != "cv" and not (nfolds is None and foldid is None):
            raise RStyleError('nfolds= and foldid= go with select("cv").')
        cv = self.cv(nfolds, foldid) if by == "cv" else None
        if cv is not None:
            model = self.models[self.sizes.searchsorted(cv.size)]
        else:
            model = self.model(id if by is None else self._best_by(by))
        frame = self.frame.with_columns(model.columns)
        call = chosen_call(self.call, selection, frame.design.layout)
        fit = least_squares_fit(
            call, frame, selection.tol, of_columns(self.full.triangle, model.columns)
        )
        return fit if cv is None else replace(fit, found={"cv": cv})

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
        values = self._criteria()[criterion] * (-1 if criterion == "adjr2" else 1)
        # A model with a coefficient for every row fits exactly, and says nothing.
        values[self.sizes + self.intercept >= self.frame.nobs] = np.nan
        if np.isnan(values).all():
            raise RStyleError(
                f'"{criterion}" needs an estimate of the error variance, but the columns fit these '
                'rows exactly. Choose by "cv", or by size.'
            )
        return int(np.nanargmin(values)) + 1

    plot = verb_method(plot_variables)

    @verb_method
    def summary(
        self,
        all_best: bool = True,
        matrix: bool = True,
        matrix_logical: bool = False,
        df: float | None = None,
    ) -> SubsetsSummary:
        shown = (
            np.arange(len(self.models)) if all_best else np.unique(self.sizes, return_index=True)[1]
        )
        which = np.zeros((len(shown), len(self.order)), dtype=bool)
        for row, at in zip(which, shown.tolist(), strict=True):
            row.put(self.models[at].columns, True)
        # Without `all_best`, a model keeps its number, so that `coef` and `select` still find it.
        ids = numbered(len(shown)) if all_best else pd.Index(shown + 1)
        return SubsetsSummary(
            which=Matrix(
                which[:, self.order], self.sizes[shown], as_index(self.xnames), copy=False
            ),
            **{name: vector(of[shown], ids) for name, of in self._criteria(df).items()},
            obj=self,
            _shows_matrix=matrix,
            _logical=matrix_logical,
        )

    def _criteria(self, df: float | None = None) -> dict[str, Any]:
        """Each model's measures of fit, as leaps defines them."""
        n = self.frame.nobs if df is None else number("df", df, 1) + self.intercept
        rss, p = np.array([model.rss for model in self.models]), self.sizes + self.intercept
        unexplained = rss / self.nullrss
        full = self.full
        variance = full.rss / (n - full.rank) if n > full.rank and full.rss else math.nan
        with np.errstate(all="ignore"):
            return {
                "rsq": 1 - unexplained,
                "rss": rss,
                "adjr2": np.where(n > p, 1 - unexplained * (n - self.intercept) / (n - p), np.nan),
                "cp": rss / variance - (n - 2 * p),
                "bic": n * np.log(unexplained) + p * math.log(n),
            }

    @verb_method
    def coef(self, id: Any) -> Any:
        return self._for_each(id, lambda solution, names: vector(solution.coefficients, names))

    @verb_method
    def vcov(self, id: Any) -> Any:
        def covariance(solution: Solution, names: list[str]) -> pd.DataFrame:
            df = self.frame.nobs - solution.rank
            variance = solution.rss / df if df else math.nan
            return matrix(variance * solution.unscaled_covariance, names, names)

        return self._for_each(id, covariance)

    def _for_each(self, id: Any, result: Callable[[Solution, list[str]], Any]) -> Any:
        """The result for one model, or a list for several."""
        if np.ndim(id):
            return [self._for_each(one, result) for one in id]
        members = set(self.model(id).columns)
        columns = [j for j in self.order if j in members]
        solution = solve(of_columns(self.full.triangle, columns), TOLERANCE, self.intercept)
        return result(solution, [self.frame.design.layout.names[j] for j in columns])

    @verb_method
    def predict(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise RStyleError(
            "A subset search holds many models. Choose one to predict from, as in "
            'predict(fit.select(3), newdata) or fit.select("bic").'
        )

    @verb_method
    def tidy(self) -> pd.DataFrame:
        found = self.summary()
        names = {"r_squared": "rsq", "adj_r_squared": "adjr2", "BIC": "bic", "mallows_cp": "cp"}
        criteria = plain({name: getattr(found, own).to_numpy() for name, own in names.items()})
        chosen = pd.DataFrame(found.which.to_numpy(), criteria.index, found.which.columns)
        return pd.concat([chosen, criteria], axis=1)


def run_search(request: SearchArguments, call: Call) -> Subsets:
    frame = call.model_frame().without_backticks() if request._from_matrix else call.model_frame()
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
    return Subsets(request, call, frame, search, full, models)


class SearchFitter(SearchArguments):
    def __call__(self, call: Call) -> Subsets:
        return run_search(self, call)


class _SelectionFitter(ChosenColumns):
    """With other rows or arguments, it searches again."""

    searches = True

    _arguments: SearchArguments
    _candidates: Formula
    _choice: tuple[int | str, int | None, Any]  # the arguments of `select`

    @property
    def candidates(self) -> Formula:
        return self._candidates

    def __call__(self, call: Call) -> Fit:
        return run_search(self._arguments, replace(call, formula=self._candidates))._chosen(self)
