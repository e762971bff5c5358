"""What a generalized linear model prints, its summary, and the components that only it has."""

import functools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from rstyle.core.arguments import number
from rstyle.core.errors import RStyleError
from rstyle.model.families import NegativeBinomial
from rstyle.model.model import Model
from rstyle.model.reweighting import Reweighted
from rstyle.model.submodels import null_deviance
from rstyle.printing.numbers import signif
from rstyle.results.coefficients import estimate_lines, model_digits, omitted_note, undefined
from rstyle.results.generalized_summary import GeneralizedSummary, NegativeBinomialSummary, aic_text
from rstyle.verbs.components import own_components
from rstyle.verbs.covariance import covariance_for
from rstyle.verbs.likelihood import AIC, logLik
from rstyle.verbs.printout import printout
from rstyle.verbs.residual import resid
from rstyle.verbs.summary import Request, shared_fields, summarise


def df_null(fit: Model) -> int:
    return fit.frame.nobs - fit.layout.terms.intercept


def _theta_components(fit: Model) -> dict[str, Callable[[], Any]]:
    family = fit.family
    if not isinstance(family, NegativeBinomial):
        return {}

    def standard_error() -> float:
        _, information = fit.frame.total(lambda b: family.theta_derivatives(b, fit.mu(b)))
        return 1 / math.sqrt(information) if information > 0 else math.inf

    return {
        "theta": lambda: family.theta,
        "SE_theta": standard_error,
        "twologlik": lambda: 2 * logLik(fit),
    }


@own_components.register
def _components(method: Reweighted, fit: Model) -> dict[str, Callable[[], Any]]:
    per_row = functools.partial(fit.frame.per_row, padded=False)
    return {
        "aic": lambda: AIC(fit),
        "boundary": lambda: method.boundary,
        "control": method.control._asdict,
        "converged": lambda: method.converged,
        "df_null": lambda: df_null(fit),
        "iter": lambda: method.iterations,
        "linear_predictors": lambda: per_row(fit.eta),
        "null_deviance": lambda: null_deviance(fit),
        "prior_weights": lambda: per_row(lambda block: block.or_ones(block.weights)),
        "y": lambda: per_row(lambda block: block.y),
        **_theta_components(fit),
    }


@printout.register
def _printout(method: Reweighted, fit: Model) -> list[str]:
    digits = model_digits()
    first, *rest = fit.call.lines()
    estimates = ["No coefficients", ""]
    if len(fit.beta):
        estimates = ["Coefficients:", *estimate_lines(fit.beta, fit.layout.names, digits)]
    null, residual = (undefined(signif(x, digits)) for x in (null_deviance(fit), method.deviance))
    return [
        *("", f"Call:  {first}", *rest, "", *estimates, ""),
        f"Degrees of Freedom: {df_null(fit)} Total (i.e. Null);  {fit.df_residual} Residual",
        *omitted_note(fit.frame.rows.omitted),
        f"Null Deviance:\t    {null} ",
        f"Residual Deviance: {residual} \tAIC: {aic_text(signif(AIC(fit), digits), fit.family)}",
    ]


def with_dispersion(fit: Model, dispersion: float | None) -> Model:
    """The fit with its dispersion taken as known, if one is given."""
    if dispersion is None:
        return fit
    known = number("dispersion", dispersion, np.finfo(float).tiny)
    inference = replace(fit.inference_for("summary"), dispersion=known, df=math.inf)
    return replace(fit, inference=inference)


@summarise.register
def _summary(method: Reweighted, fit: Model, request: Request) -> GeneralizedSummary:
    if request.dispersion is not None and request.vcov is not None:
        raise RStyleError("dispersion= and vcov= both set the standard errors. Give one of them.")
    fit = with_dispersion(fit, request.dispersion)
    theta = {name: compute() for name, compute in _theta_components(fit).items()}
    return (NegativeBinomialSummary if theta else GeneralizedSummary)(
        **shared_fields(fit, covariance_for("summary", fit, request.vcov), request),
        family=fit.family,
        dispersion=fit.inference_for("summary").dispersion,
        deviance=method.deviance,
        null_deviance=null_deviance(fit),
        df_null=df_null(fit),
        aic=AIC(fit),
        iter=method.iterations,
        _deviance_residuals=functools.partial(resid, fit),
        **theta,
    )
