"""A mixed model's leverages, and its plots of residuals."""

from typing import TYPE_CHECKING, Any

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.formulas.formula import is_formula
from rstyle.inference.influence.formula_plots import plot_by_formula
from rstyle.inference.influence.plots import chosen_panels, draw_diagnostics
from rstyle.inference.influence.residual_panels import Diagnostics
from rstyle.models.mixed.prediction_errors import PredictionErrors

if TYPE_CHECKING:
    from rstyle.models.mixed.fit import MixedFit


def influence(fit: "MixedFit") -> tuple[Floats, Floats]:
    """Each row's leverage on its own fitted value, and Cook's distance, at known variances."""
    frame, errors = fit.z.frame, PredictionErrors(fit.at_known_variances())
    hat = frame.collect(lambda b: errors.of_fitted_rows(b) ** 2 * b.or_ones(fit.working_weights(b)))
    hat /= fit.dispersion
    with np.errstate(all="ignore"):
        return hat, (frame.collect(fit.scaled_residuals) / (1 - hat)) ** 2 * hat / fit.rank


def hatvalues_mixed(fit: "MixedFit") -> Any:
    return fit.z.frame.labelled(influence(fit)[0])


def cooks_distance_mixed(fit: "MixedFit") -> Any:
    return fit.z.frame.labelled(influence(fit)[1])


def rstudent_mixed(fit: "MixedFit") -> Any:
    """As in lme4, σ is that of all the rows."""
    frame, hat = fit.z.frame, influence(fit)[0]
    deviance, pearson = map(frame.collect, (fit.deviance_residuals, fit.pearson_residuals))
    squares = (deviance**2 + pearson**2 * hat / (1 - hat)) / fit.dispersion
    return frame.labelled(np.sign(deviance) * np.sqrt(squares))


def plot_mixed(
    fit: "MixedFit", which: Any = (1, 2), *, form: Any = None, qqline: bool = True, **how: Any
) -> Any:
    """The panels of a linear model, with the residuals that the groups' effects leave."""
    if form is not None or is_formula(which):
        return plot_by_formula(fit, which if form is None else form, **how)
    frame, (hat, cook), chosen = fit.z.frame, influence(fit), chosen_panels(which)
    if not fit.rank and max(chosen) > 3:
        raise RStyleError("Panels 4 to 6 show influence on the fixed effects, and there are none.")
    is_additive = fit.residual_deviation is not None
    plain = fit.response_residuals if is_additive else fit.pearson_residuals
    with np.errstate(all="ignore"):
        scale = np.sqrt(fit.dispersion * (1 - hat))
        scaled = [frame.collect(x) / scale for x in (fit.deviance_residuals, fit.pearson_residuals)]
    columns = frame.collect(fit.eta), frame.collect(plain), *scaled, hat, cook
    rows = np.arange(len(frame))[frame.counted]
    measures = Diagnostics(fit, is_additive, qqline, (0.5, 1), rows, *(x[rows] for x in columns))
    return draw_diagnostics(measures, chosen, **how)
