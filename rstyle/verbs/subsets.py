"""The verbs of a subset search."""

import math
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from rstyle.core.arguments import number
from rstyle.core.errors import RStyleError
from rstyle.core.generic import extends
from rstyle.labelled import constructors as labelled
from rstyle.model.model import Model
from rstyle.model.subsets import ChosenByCV, SubsetSearch
from rstyle.numerics.least_squares import Solution
from rstyle.results.subsets import SubsetsSummary
from rstyle.verbs.components import own_components
from rstyle.verbs.extract import coef, vcov
from rstyle.verbs.predict import predict
from rstyle.verbs.summary import summary


@extends(summary, SubsetSearch)
def _summary(
    fit: SubsetSearch,
    all_best: bool = True,
    matrix: bool = True,
    matrix_logical: bool = False,
    df: float | None = None,
) -> SubsetsSummary:
    shown = np.arange(len(fit.models)) if all_best else np.unique(fit.sizes, return_index=True)[1]
    which = np.zeros((len(shown), len(fit.order)), dtype=bool)
    for row, at in enumerate(shown):
        which[row, list(fit.models[at].columns)] = True
    # Without `all_best`, a model keeps its number, so that `coef` and `select` still find it.
    ids = labelled.numbered(len(fit.models))[shown]
    return SubsetsSummary(
        which=labelled.matrix(which[:, fit.order], pd.Index(fit.sizes[shown]), fit.xnames),
        **{name: labelled.vector(of[shown], ids) for name, of in criteria(fit, df).items()},
        obj=fit,
        _shows_matrix=matrix,
        _logical=matrix_logical,
    )


def criteria(fit: SubsetSearch, df: float | None = None) -> dict[str, Any]:
    """Each model's measures of fit, as leaps defines them."""
    n = fit.frame.nobs if df is None else number("df", df, 1) + fit.intercept
    rss, p = np.array([model.rss for model in fit.models]), fit.sizes + fit.intercept
    unexplained = rss / fit.nullrss
    full = fit.full
    variance = full.rss / (n - full.rank) if n > full.rank and full.rss else math.nan
    with np.errstate(all="ignore"):
        return {
            "rsq": 1 - unexplained,
            "rss": rss,
            "adjr2": np.where(n > p, 1 - unexplained * (n - fit.intercept) / (n - p), np.nan),
            "cp": rss / variance - (n - 2 * p),
            "bic": n * np.log(unexplained) + p * math.log(n),
        }


@extends(coef, SubsetSearch)
def _coef(fit: SubsetSearch, id: Any) -> Any:
    return _for_each(fit, id, lambda solution, names: labelled.vector(solution.coefficients, names))


@extends(vcov, SubsetSearch)
def _vcov(fit: SubsetSearch, id: Any) -> Any:
    def covariance(solution: Solution, names: list[str]) -> pd.DataFrame:
        df = fit.frame.nobs - solution.rank
        variance = solution.rss / df if df else math.nan
        return labelled.matrix(variance * solution.unscaled_covariance, names, names)

    return _for_each(fit, id, covariance)


def _for_each(fit: SubsetSearch, id: Any, result: Callable[[Solution, list[str]], Any]) -> Any:
    """The result for one model, or a list for several."""
    if np.ndim(id):
        return [_for_each(fit, one, result) for one in id]
    members = set(fit.model(id).columns)
    columns = [j for j in fit.order if j in members]
    return result(fit.solution_of(columns), [fit.frame.design.layout.names[j] for j in columns])


@extends(predict, SubsetSearch)
def _predict(fit: SubsetSearch, *args: Any, **kwargs: Any) -> NoReturn:
    raise RStyleError(
        "A subset search holds many models. Choose one to predict from, as in "
        'predict(fit.select(3), newdata) or fit.select("bic").'
    )


@own_components.register
def _chosen_by_cv(method: ChosenByCV, fit: Model) -> dict[str, Callable[[], Any]]:
    return {"cv": lambda: method.cv}
