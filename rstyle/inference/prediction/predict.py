"""`predict`."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rstyle.core.arguments import at_most_one, choice, confidence_level
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import require, verb
from rstyle.design.block import Block
from rstyle.design.frame import ModelFrame
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.quadratic_forms import squared_norms
from rstyle.fit.base import Fit
from rstyle.fit.capabilities import HasCovariance, Outcomes
from rstyle.fit.categorical import Categorical
from rstyle.fit.linear_predictor import AdditiveErrors, LinearPredictor
from rstyle.inference.covariance.choice import covariance_for
from rstyle.inference.noted import noted
from rstyle.inference.prediction.new_rows import PerRow, estimable_only, frame_for, refuse_errors
from rstyle.inference.prediction.terms import TermContributions, term_contributions, with_constant
from rstyle.labelled.components import Components
from rstyle.labelled.unlabelled import unlabelled
from rstyle.labelled.unnamed import Unnamed
from rstyle.numerics.covariance import Covariance, warn_of_negative_variances
from rstyle.numerics.significance import critical_value


@verb
def predict(
    fit: Fit,
    newdata: Any = None,
    se_fit: bool = False,
    *,
    interval: str = "none",
    level: float = 0.95,
    type: str | None = None,
    terms: str | int | Sequence[str | int] | None = None,
    weights: Any = None,
    vcov: Any = None,
    dispersion: float | None = None,
) -> Any:
    """Predictions for `newdata`, or for the fitted rows.

    `interval` is "confidence" or "prediction". `type` is "link" (a glm's default), "response" or
    "terms". With `se_fit`, the result has `fit`, `se_fit`, `df` and `residual_scale`. `weights` are
    the new rows', for a prediction interval; by default the fit's own expression gives them.
    `vcov` is another covariance: a matrix, a name such as "HC3", or "~ cluster".
    `dispersion` fixes that of a glm. For categories, `type` is "class" or "probs".

    A mixed model also takes `re_form` and `allow_new_levels`, and a penalized path takes `s`. Each
    model's page in the manual has its own arguments and types.

    >>> fit = lm("dist ~ speed", data("cars"))
    >>> predict(fit, data_frame(speed=[10, 20]), interval="confidence")
           fit      lwr      upr
    1 21.74499 15.46192 28.02807
    2 61.06908 55.24729 66.89088
    """
    interval = choice("interval", interval, ("none", "confidence", "prediction"))
    scale = choice("type", _types(fit)[0] if type is None else type, _types(fit))
    level = confidence_level(level)
    if not isinstance(fit, LinearPredictor):
        refuse_errors(fit, se_fit, interval)
    _refuse_idle_arguments(fit, se_fit, interval, level, scale, terms, weights, vcov)
    if dispersion is not None:
        at_most_one("the standard errors", dispersion=dispersion, vcov=vcov)
        fit = require("predict", fit, HasCovariance).at_dispersion(dispersion)
    frame = frame_for(fit, newdata, weights, interval == "prediction")
    all_fitted = newdata is None and fit.frame.nobs == len(fit.frame)
    if not isinstance(fit, LinearPredictor):
        means = fit.mu if all_fitted else estimable_only(fit, frame, fit.mu)
        if isinstance(fit, Categorical) and scale == "class":
            return frame.by_part(partial(_likeliest, means, fit.class_values))
        return frame.per_row(means, frame.design.categories or None)
    eta = fit.eta if all_fitted else estimable_only(fit, frame, fit.eta)
    link = fit.family.link_functions
    on_response = scale == "response"

    def prediction(block: Block) -> Floats:
        return link.linkinv(eta(block)) if on_response else eta(block)

    uncertainty = None
    if se_fit or interval != "none":
        model = require("predict", fit, HasCovariance)
        uncertainty = _Uncertainty(model, covariance_for(model, vcov), interval, level)
    if scale == "terms":
        return _by_term(term_contributions(fit, terms), frame, eta, uncertainty)
    if uncertainty is None:
        with np.errstate(all="ignore"):
            return frame.per_row(prediction)

    covariance, half_width = uncertainty.covariance, uncertainty.half_widths()
    variances = covariance.variances(partial(squared_norms, fit.layout, covariance.kept))
    error = uncertainty.errors(frame, lambda block: _blanked(variances(block), eta(block)))

    def with_bounds(block: Block) -> Floats:
        centre, margin = eta(block), half_width(block, error(block))
        if on_response:
            return np.array([link.linkinv(centre), *link.interval(centre, margin)]).T
        return np.array([centre, centre - margin, centre + margin]).T

    def error_of_mean(block: Block) -> Floats:
        """By the delta method."""
        return error(block) * np.abs(link.mu_eta(eta(block)))

    with np.errstate(all="ignore"):
        if interval == "none":
            values = frame.per_row(prediction)
        else:
            values = frame.per_row(with_bounds, ("fit", "lwr", "upr"))
        if not se_fit:
            return noted(values, covariance.note)
        errors = frame.per_row(error_of_mean if on_response else error)
    return uncertainty.beside(fit=values, se_fit=noted(errors, covariance.note))


def _types(fit: Fit) -> tuple[str, ...]:
    if isinstance(fit, LinearPredictor):
        return "link", "response", "terms"
    return ("class", "probs", "response") if isinstance(fit, Categorical) else ("response",)


def _likeliest(probabilities: PerRow, values: pd.Categorical, frame: MemoryFrame) -> Any:
    """A factor. A tie, which R breaks at random, goes to the first category."""
    shares, labels = frame.rows.padding(frame.collect(probabilities))
    codes = np.where(np.isnan(shares[:, 0]), -1, shares.argmax(axis=1))
    classes = values.take(codes, allow_fill=True)
    if frame.rows.is_labelled:
        return Unnamed(classes, labels)
    return unlabelled(classes)


def _refuse_idle_arguments(
    fit: Fit,
    se_fit: bool,
    interval: str,
    level: float,
    scale: str,
    terms: Any,
    weights: Any,
    vcov: Any,
) -> None:
    if interval == "prediction" and not isinstance(fit, AdditiveErrors):
        require("predict", fit, HasCovariance)
        raise RStyleError(
            "interval='prediction' is for linear models. For others, use interval='confidence'"
            + (", or simulate outcomes with sim()." if isinstance(fit, Outcomes) else ".")
        )
    if interval == "prediction":
        require("With interval='prediction', predict", fit, Outcomes)
    if level != 0.95 and interval == "none":
        raise RStyleError("level= goes with interval=.")
    if terms is not None and scale != "terms":
        raise RStyleError("terms= goes with type='terms'.")
    if weights is not None and interval != "prediction":
        raise RStyleError("weights= goes with interval='prediction'.")
    if vcov is not None and not se_fit and interval == "none":
        raise RStyleError("vcov= goes with se_fit=True or interval=.")


def _blanked(values: Floats, eta: Floats) -> Floats:
    """NaN in the rows that have no prediction."""
    values[np.isnan(eta)] = np.nan
    return values


class _Uncertainty(NamedTuple):
    """What `se_fit=` and `interval=` ask for."""

    fit: HasCovariance
    covariance: Covariance
    interval: str
    level: float

    def errors(self, frame: ModelFrame, variances: PerRow) -> PerRow:
        """Standard errors; NaN, with a warning, where the covariance gives a negative variance."""
        if self.covariance.negative is not None and frame.total(lambda b: (variances(b) < 0).sum()):
            warn_of_negative_variances()

        def errors(block: Block) -> Floats:
            with np.errstate(invalid="ignore"):
                return np.sqrt(variances(block))

        return errors

    def half_widths(self) -> Callable[[Block, Floats], Floats]:
        """Of the intervals of some rows, from their standard errors."""
        fit, covariance, interval, level = self
        critical, dispersion = critical_value(level, covariance.df), fit.dispersion
        if has_own_df := interval != "none" and covariance.df_by_combination is not None:
            covariance.coefficient_df(len(fit.estimates))  # the first call may go through the rows

        def half_width(block: Block, errors: Floats) -> Floats:
            if has_own_df:
                df = covariance.df_of(block.x()[:, covariance.kept])
                return critical_value(level, np.where(errors > 0, df, np.inf)) * errors
            if interval != "prediction":
                return critical * errors
            noise = dispersion if block.weights is None else dispersion / block.weights
            return critical * np.sqrt(errors.T**2 + noise).T

        return half_width

    def beside(self, **results: Any) -> Components:
        if isinstance(self.fit, AdditiveErrors):
            results["df"] = self.covariance.df
        return Components(**results, residual_scale=math.sqrt(self.fit.dispersion))


def _by_term(
    parts: TermContributions, frame: ModelFrame, eta: PerRow, uncertainty: _Uncertainty | None
) -> Any:
    def table(of_block: PerRow) -> Any:
        return frame.per_row(lambda block: _blanked(of_block(block), eta(block)), parts.labels)

    values = with_constant(table(parts.of), parts.constant)
    if uncertainty is None:
        return values
    covariance = uncertainty.covariance
    error = uncertainty.errors(frame, lambda b: parts.variances(b, covariance.variances_of))
    results = {"fit": values, "se_fit": noted(table(error), covariance.note)}
    if uncertainty.interval != "none":
        half_width = uncertainty.half_widths()
        margins = table(lambda block: half_width(block, error(block)))
        results["lwr"] = with_constant(values - margins, parts.constant)
        results["upr"] = with_constant(values + margins, parts.constant)
    return uncertainty.beside(**results)
