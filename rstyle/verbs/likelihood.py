"""The log-likelihood, and the criteria built on it."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rstyle.core.arguments import number
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError
from rstyle.labelled import frame
from rstyle.model.family import Scale, total_weight
from rstyle.model.model import Model
from rstyle.printing.names import make_unique
from rstyle.results.components import LogLikelihood
from rstyle.verbs.comparable import require_same_rows
from rstyle.verbs.verb import verb


@verb
def logLik(fit: Model, REML: bool = False) -> LogLikelihood:
    """The log-likelihood, a float with `df`. `REML` gives a linear model's restricted one.

    >>> logLik(lm("dist ~ speed", data("cars")))
    'log Lik.' -206.5784 (df=3)
    """
    solution, family, n = fit.inference_for("logLik").solution, fit.family, fit.frame.nobs
    if REML and not fit.is_linear:
        raise RStyleError("REML= is for linear models.")
    value = math.nan
    if family.has_likelihood:
        scale = Scale(fit.method.deviance, n, fit.frame.total(total_weight))
        with np.errstate(all="ignore"):
            value = fit.frame.total(lambda block: family.log_likelihood(block, fit.mu, scale))
    if REML and (fit.method.deviance or not fit.df_residual):  # a perfect fit's stays infinite
        with np.errstate(all="ignore"):
            rss = fit.method.deviance
            value += _normal_peak(rss, fit.df_residual) - _normal_peak(rss, n)
        value -= np.log(np.abs(solution.r.diagonal())).sum()
    return LogLikelihood(value, fit.rank + family.extra_parameters, n - fit.rank * REML)


def _normal_peak(rss: float, count: int) -> float:
    """The normal log-likelihood of so many residuals, at the variance that maximises it."""
    return -count * (np.log(2 * math.pi * rss) - np.log(count) + 1) / 2


@verb
def AIC(fit: Model, *others: Model, k: float = 2) -> Any:
    """Akaike's criterion, with a penalty of `k` a parameter. Several fits give a table.

    >>> round(AIC(lm("dist ~ speed", data("cars"))), 3)
    419.157
    """
    penalty = number("k", k, 0)
    return _criterion("AIC", [fit, *others], lambda _: penalty)


@verb
def BIC(fit: Model, *others: Model) -> Any:
    """Schwarz's criterion. Several fits give a table.

    >>> round(BIC(lm("dist ~ speed", data("cars"))), 3)
    424.893
    """
    return _criterion("BIC", [fit, *others], math.log)


def _criterion(name: str, fits: Sequence[Model], penalty: Callable[[int], float]) -> Any:
    require_same_rows(name, fits)
    found = [logLik(fit) for fit in fits]
    values = [-2 * each + penalty(each.nobs) * each.df for each in found]
    if len(fits) == 1:
        return values[0]
    caller = Caller()
    rows = make_unique(caller.name_of(fit) or f"<fit {i}>" for i, fit in enumerate(fits, 1))
    return frame({"df": np.array([each.df for each in found]), name: np.array(values)}, rows)
