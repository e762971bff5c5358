"""Best subsets, and forward and backward selection of columns."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, ParamSpec, cast

import numpy as np

from rstyle.core.arguments import public
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.fit.call import Call
from rstyle.fit.spelling import r_name
from rstyle.models.subsets.arguments import SearchArguments, as_formula_and_data
from rstyle.models.subsets.result import SearchFitter, Subsets
from rstyle.rlang.syntax.tree import Argument

P = ParamSpec("P")


def _is_matrix(x: Any) -> bool:
    return isinstance(x, list) or len(getattr(x, "shape", ())) == 2


def _printed_as_typed(function: Callable[P, Subsets]) -> Callable[P, Subsets]:
    """Unlike `lm`, leaps names only the arguments that the user named, and keeps their order."""
    names = list(inspect.signature(function).parameters)

    @functools.wraps(function)
    def recording(*args: P.args, **kwargs: P.kwargs) -> Subsets:
        found = function(*args, **kwargs)
        formula = found.call.formula.tree
        first: Any = args[0] if args else kwargs["x"]
        if _is_matrix(first):
            return found
        shown = {**found.call.shown, "formula": formula, "x": formula}
        given = dict.fromkeys(names[: len(args)]) | {k: r_name(k) for k in kwargs}
        typed = tuple(Argument(label, shown[k]) for k, label in given.items() if k in shown)
        return replace(found, typed=typed)

    return recording


@public
@_printed_as_typed
def regsubsets(
    x: Any,
    data: Any = None,
    weights: Any = None,
    nbest: int = 1,
    nvmax: int | None = 8,
    force_in: Any = None,
    force_out: Any = None,
    intercept: bool = True,
    method: str = "exhaustive",
    really_big: bool = False,
    nested: bool | None = None,
    *,
    y: Any = None,
    subset: Any = None,
    na_action: str | None = None,
    contrasts: Mapping[str, Any] | None = None,
    offset: Any = None,
) -> Subsets:
    """Find the best linear models of each size, as `regsubsets` in R's leaps does.

    x, data: a formula and its data; or a matrix of predictors and the response (also as `y`).
    nbest, nvmax: how many models of each size, and up to how many columns (None for all).
    force_in, force_out: names of columns or terms, column numbers from 1, or a mask.
    method: "exhaustive", "forward" or "backward".
    really_big: raises the limit on the size of an exhaustive search.
    nested: if False, a stepwise search also tries the first column, the first two, and so on.
    weights, subset, na_action, contrasts, offset: as in `lm`.

    `summary(fit)` compares the models, `coef(fit, k)` gives the coefficients of one, and
    `fit.select(k)` or `fit.select("bic")` makes it a `Fit`.

    >>> fit = regsubsets("mpg ~ .", data("mtcars"), nvmax=3)
    >>> summary(fit).bic
            1         2         3
    -37.79462 -46.34824 -46.77320
    >>> coef(fit, 2)
    (Intercept)         cyl          wt
      39.686261   -1.507795   -3.190972
    """
    arguments = {name: given for name, given in locals().items() if name not in ("x", "y")}
    if y is not None and (data is not None or not _is_matrix(x)):
        raise RStyleError("y= goes with a matrix of predictors, in place of a formula and data=.")
    if from_matrix := _is_matrix(x):
        x, data = as_formula_and_data(x, data if y is None else y)
    call = Call.record(regsubsets, SearchFitter, x, **(arguments | {"data": data}))
    found = replace(
        call, fitter=replace(cast(SearchArguments, call.fitter), _from_matrix=from_matrix)
    ).run()
    if from_matrix and na_action is None and found.frame.omitted:
        raise RStyleError(
            f"{listing(found.frame.incomplete_in)} has missing values. Drop those rows from "
            "x and y, or use a formula and data=, which omits incomplete rows."
        )
    _warn_of_dependencies(found)
    return found


def _warn_of_dependencies(found: Subsets) -> None:
    names = found.frame.design.layout.names
    if found.full.rank < min(len(names), found.frame.nobs):
        aliased = np.compress(np.isnan(found.full.coefficients), names)
        warn(
            f"{len(aliased)} linear dependencies found: {listing(aliased)} can be made from the "
            "earlier columns. No model holds a column together with all that it depends on."
        )
