"""The log-likelihood, and the criteria built on it."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rstyle.core.arguments import number
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb
from rstyle.fit.capabilities import HasLikelihood
from rstyle.inference.comparison.comparable import require_same_restriction, require_same_rows
from rstyle.labelled import frame
from rstyle.labelled.components import LogLikelihood
from rstyle.printing.names import make_unique


@verb
def logLik(fit: HasLikelihood, REML: bool = False) -> LogLikelihood:
    """The log-likelihood, a float with `df`. `REML` gives a linear model's restricted one.

    >>> logLik(lm("dist ~ speed", data("cars")))
    'log Lik.' -206.5784 (df=3)
    """
    if REML:
        raise RStyleError("REML= is for linear models.")
    return LogLikelihood(fit.log_likelihood(), fit.rank + len(fit.nuisance), fit.observations)


@verb
def AIC(fit: HasLikelihood, *others: HasLikelihood, k: float = 2) -> Any:
    """Akaike's information criterion, with a penalty of `k` a parameter. Several fits give a table.

    >>> round(AIC(lm("dist ~ speed", data("cars"))), 3)
    419.157
    """
    penalty = number("k", k, 0)
    return _criterion("AIC", [fit, *others], lambda _: penalty)


@verb
def BIC(fit: HasLikelihood, *others: HasLikelihood) -> Any:
    """Schwarz's Bayesian information criterion. Several fits give a table.

    >>> round(BIC(lm("dist ~ speed", data("cars"))), 3)
    424.893
    """
    return _criterion("BIC", [fit, *others], lambda found: math.log(found.nobs))


@verb
def AICc(fit: HasLikelihood, *others: HasLikelihood, k: float = 2) -> Any:
    """AIC with the small-sample correction of Hurvich and Tsai. Several fits give a table.

    >>> round(AICc(lm("dist ~ speed", data("cars"))), 3)
    419.679
    """

    def penalty(found: LogLikelihood) -> float:
        if found.nobs <= found.df + 1:
            raise RStyleError(
                f"AICc() needs at least two more rows than parameters, but has {found.nobs:g} "
                f"rows for {found.df:g}."
            )
        return number("k", k, 0) * found.nobs / (found.nobs - found.df - 1)

    return _criterion("AICc", [fit, *others], penalty)


def _criterion(
    name: str, fits: Sequence[HasLikelihood], penalty: Callable[[LogLikelihood], float]
) -> Any:
    require_same_rows(name, fits, HasLikelihood)
    require_same_restriction(name, fits)
    found = [logLik(fit) for fit in fits]
    values = [-2 * each + penalty(each) * each.df for each in found]
    if len(fits) == 1:
        return values[0]
    columns = {"df": np.array([each.df for each in found]), name: np.array(values)}
    return frame(columns, fit_names(fits))


def fit_names(fits: Sequence[object]) -> list[str]:
    """The caller's, to label the rows of a comparison."""
    caller = Caller()
    return make_unique(caller.name_of(fit) or f"<fit {i}>" for i, fit in enumerate(fits, 1))
