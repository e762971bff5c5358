"""A mixed model's leverages, and its plots of residuals."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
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


def plot_mixed(
    fit: "MixedFit", which: int | Sequence[int] = (1, 2), *, qqline: bool = True, **how: Any
) -> Any:
    """The panels of a linear model, with the residuals that the groups' effects leave."""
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
