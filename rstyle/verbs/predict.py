"""`predict`."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rstyle.core.arguments import choice, confidence_level
from rstyle.core.arrays import Floats
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError, warn
from rstyle.design.dataset import Dataset
from rstyle.design.design import WEIGHTS, numbers_in
from rstyle.design.evaluate import evaluate
from rstyle.design.frame import Block, ModelFrame
from rstyle.design.values import Numeric, Value
from rstyle.formulas.parser import parse
from rstyle.formulas.tree import Name, functions_in, names_in
from rstyle.model.model import Model
from rstyle.results.components import Components
from rstyle.results.noted import noted
from rstyle.results.term_predictions import with_constant
from rstyle.solvers.significance import critical_value
from rstyle.verbs.covariance import Covariance, covariance_for, warn_of_negative_variances
from rstyle.verbs.terms import term_contributions
from rstyle.verbs.verb import verb

PerRow = Callable[[Block], Floats]


@verb
def predict(
    fit: Model,
    newdata: Any = None,
    se_fit: bool = False,
    *,
    interval: str = "none",
    level: float = 0.95,
    type: str | None = None,
    terms: str | int | Sequence[str | int] | None = None,
    weights: Any = None,
    vcov: Any = None,
) -> Any:
    """Predictions for `newdata`, or for the fitted rows.

    `interval` is "confidence" or "prediction". `type` is "link" (a glm's default), "response" or
    "terms". With `se_fit`, the result has `fit`, `se_fit`, `df` and `residual_scale`. `weights` are
    the new rows', for a prediction interval; by default the fit's own expression gives them.
    `vcov` is another covariance: a matrix, a name such as "HC3", or "~ cluster".

    >>> fit = lm("dist ~ speed", data("cars"))
    >>> predict(fit, data_frame(speed=[10, 20]), interval="confidence")
           fit      lwr      upr
    1 21.74499 15.46192 28.02807
    2 61.06908 55.24729 66.89088
    """
    interval = choice("interval", interval, ("none", "confidence", "prediction"))
    scale = choice("type", type or "link", ("link", "response", "terms"))
    level = confidence_level(level)
    _refuse_idle_arguments(fit, se_fit, interval, scale, terms, weights, vcov)
    frame = _frame_for(fit, newdata, weights, interval == "prediction")
    eta = fit.eta if newdata is None else estimable_only(fit, frame)
    link = fit.family.linking
    back = link.inverse if scale == "response" else None
    if not se_fit and interval == "none" and scale != "terms":
        with np.errstate(all="ignore"):
            return frame.per_row(eta if back is None else lambda block: back(eta(block)))

    covariance = covariance_for("predict", fit, vcov) if se_fit or interval != "none" else None
    if scale == "terms":
        return _by_term(fit, frame, eta, terms, covariance, interval, level)
    assert covariance is not None
    half_width = _half_width(fit, covariance, interval, level)
    error = _errors(frame, covariance, lambda b: covariance.variances_of(b.x()) + 0 * eta(b))

    def with_bounds(block: Block) -> Floats:
        centre, margin = eta(block), half_width(block, error(block))
        if back is None:
            return np.array([centre, centre - margin, centre + margin]).T
        return np.array([back(centre), *link.interval(centre, margin)]).T

    with np.errstate(all="ignore"):
        if interval == "none":
            values = frame.per_row(eta if back is None else lambda block: back(eta(block)))
        else:
            values = frame.per_row(with_bounds, ("fit", "lwr", "upr"))
        if not se_fit:
            return noted(values, covariance.note)
        errors = frame.per_row(
            error if back is None else lambda b: error(b) * np.abs(link.slope(eta(b)))
        )
    return _with_errors(fit, fit=values, se_fit=noted(errors, covariance.note))


def _refuse_idle_arguments(
    fit: Model, se_fit: bool, interval: str, scale: str, terms: Any, weights: Any, vcov: Any
) -> None:
    if interval == "prediction" and not fit.is_linear:
        fit.inference_for("predict")
        raise RStyleError(
            "interval='prediction' is for linear models. For a glm, use interval='confidence', "
            "or simulate outcomes with sim()."
        )
    if terms is not None and scale != "terms":
        raise RStyleError("terms= goes with type='terms'.")
    if weights is not None and interval != "prediction":
        raise RStyleError("weights= goes with interval='prediction'.")
    if vcov is not None and not se_fit and interval == "none":
        raise RStyleError("vcov= goes with se_fit=True or interval=.")


def _frame_for(fit: Model, newdata: Any, weights: Any, needs_weights: bool) -> ModelFrame:
    if newdata is None and weights is None:
        return fit.frame
    if newdata is None:
        data = fit.call.data.take(fit.frame.rows.positions)
        return fit.frame.with_weights(_new_weights(fit, data, weights).values)
    data = newdata if isinstance(newdata, Dataset) else Dataset(newdata, "newdata")
    if weights is None and not (needs_weights and fit.frame.is_weighted):
        return fit.frame.design.on(data)
    return fit.frame.design.on(data, _new_weights(fit, data, weights))


def _new_weights(fit: Model, data: Dataset, weights: Any) -> Value:
    if weights is None:
        try:
            value = fit.frame.design.value_on(WEIGHTS, data)
        except RStyleError:
            raise RStyleError(
                "A weighted fit's prediction interval needs the weights of the new rows, and the "
                "fit's own can't be evaluated on newdata. Pass weights= to predict."
            ) from None
    else:
        data = data.copy()
        if isinstance(weights, str):
            node = parse(weights.strip().removeprefix("~"))
            data.capture(Caller(), names_in(node), functions_in(node))
        else:
            node = Name(WEIGHTS)
            data.bind(WEIGHTS, weights)
        value = evaluate(node, data).value
    found = numbers_in(value, "weights")
    if len(found) not in (1, len(data)) or (found < 0).any():
        raise RStyleError(f"weights= must be one number or {len(data)}, none of them negative.")
    return Numeric(np.broadcast_to(found, len(data)))


def estimable_only(fit: Model, frame: ModelFrame) -> PerRow:
    """The linear predictor on new rows; NaN, with a warning, where aliasing leaves it open."""
    if fit.inference is None or fit.rank == len(fit.beta):
        return fit.eta

    def eta(block: Block) -> Floats:
        with np.errstate(all="ignore"):
            return np.where(fit.estimable(block.x()), fit.eta(block), np.nan)

    if lost := frame.total(lambda block: int(np.isnan(eta(block)).sum())):
        warn(
            f"{lost} of the predictions can't be estimated, and are NaN: the fit has aliased "
            "columns, and these rows break the dependency that the training rows obey."
        )
    return eta


def _errors(frame: ModelFrame, covariance: Covariance, variances: PerRow) -> PerRow:
    """Standard errors; NaN, with a warning, where the covariance gives a negative variance."""
    if covariance.deficit is not None and frame.total(lambda b: (variances(b) < 0).sum()):
        warn_of_negative_variances()

    def errors(block: Block) -> Floats:
        with np.errstate(invalid="ignore"):
            return np.sqrt(variances(block))

    return errors


def _half_width(
    fit: Model, covariance: Covariance, interval: str, level: float
) -> Callable[[Block, Floats], Floats]:
    critical, dispersion = (
        critical_value(level, covariance.df),
        fit.inference_for("predict").dispersion,
    )

    def half_width(block: Block, errors: Floats) -> Floats:
        if interval != "prediction":
            return critical * errors
        noise = dispersion if block.weights is None else dispersion / block.weights
        return critical * np.sqrt(errors.T**2 + noise).T

    return half_width


def _by_term(
    fit: Model,
    frame: ModelFrame,
    eta: PerRow,
    terms: Any,
    covariance: Covariance | None,
    interval: str,
    level: float,
) -> Any:
    parts = term_contributions(fit, terms)

    def table(of_block: PerRow) -> Any:
        return frame.per_row(lambda block: of_block(block) + 0 * eta(block)[:, None], parts.labels)

    values = with_constant(table(parts.of), parts.constant)
    if covariance is None:
        return values
    error = _errors(frame, covariance, lambda b: parts.variances(b, covariance.variances_of))
    results = {"fit": values, "se_fit": noted(table(error), covariance.note)}
    if interval != "none":
        half_width = _half_width(fit, covariance, interval, level)
        margins = table(lambda block: half_width(block, error(block)))
        results["lwr"] = with_constant(values - margins, parts.constant)
        results["upr"] = with_constant(values + margins, parts.constant)
    return _with_errors(fit, **results)


def _with_errors(model: Model, /, **results: Any) -> Components:
    if model.is_linear:
        results["df"] = model.df_residual
    return Components(
        **results, residual_scale=math.sqrt(model.inference_for("predict").dispersion)
    )
