"""The components, printout and summary of a penalized fit."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from rstyle.core.generic import extends
from rstyle.model.model import Model
from rstyle.model.penalized import Penalized
from rstyle.results.coefficients import estimate_lines, model_digits
from rstyle.results.penalized import PenalizedSummary, penalty_line
from rstyle.verbs.components import own_components
from rstyle.verbs.extract import coef
from rstyle.verbs.printout import printout
from rstyle.verbs.summary import Request, summarise


@extends(coef, PenalizedSummary)
def _coef_of_summary(summary: PenalizedSummary) -> pd.DataFrame:
    return summary.coefficients


@own_components.register
def _components(method: Penalized, fit: Model) -> dict[str, Callable[[], Any]]:
    return {
        "lambda_": lambda: method.lambda_,
        "alpha": lambda: method.alpha,
        "null_deviance": lambda: method.null_deviance,
    }


@printout.register
def _printout(method: Penalized, fit: Model) -> list[str]:
    digits = model_digits()
    return [
        *("", "Call:", *fit.call.lines(), ""),
        *("Coefficients:", *estimate_lines(fit.beta, fit.layout.names, digits), ""),
        *(penalty_line(method.alpha, method.lambda_, method.tuning, digits), ""),
    ]


@summarise.register
def _summary(method: Penalized, fit: Model, request: Request) -> PenalizedSummary:
    for name in ("correlation", "vcov", "dispersion", "signif_stars"):
        if (value := getattr(request, name)) is not None and value is not False:
            fit.inference_for(f"With {name}=, summary")
    return PenalizedSummary(
        call=fit.call,
        family=fit.family.name,
        alpha=method.alpha,
        lambda_=method.lambda_,
        tuning=method.tuning,
        deviance=method.deviance,
        null_deviance=method.null_deviance,
        nobs=fit.frame.nobs,
        _estimates=coef(fit),
        _has_intercept=fit.layout.terms.intercept,
        _omitted=fit.frame.rows.omitted,
        _digits=request.digits,
    )
