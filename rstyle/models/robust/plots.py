"""The diagnostic panels that need no deletion of rows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from rstyle.core.errors import RStyleError
from rstyle.inference.influence.plots import chosen_panels, draw_diagnostics
from rstyle.inference.influence.residual_panels import Diagnostics

if TYPE_CHECKING:
    from rstyle.models.robust.fit import RobustFit


def plot_robust(
    fit: "RobustFit", which: int | Sequence[int] = (1, 2, 3, 5), *, qqline: bool = True, **how: Any
) -> Any:
    """Residuals are in units of the robust scale. Leverage is that of the design alone, since
    the last weights would hide it in the very rows that are outliers."""
    chosen, frame = chosen_panels(which), fit.frame.in_memory("plot()")
    if {4, 6} & set(chosen) or "cook_levels" in how:
        raise RStyleError(
            "Cook's distance, in panels 4 and 6 and cook_levels=, is a measure of least squares, "
            "and a fit from rlm() has none. To see which rows it discounts, plot its weights, w."
        )
    if not fit.s:
        raise RStyleError("plot() needs a fit whose scale is above zero.")
    rows, u = np.arange(len(frame))[frame.counted], fit.standardized
    eta, residuals, hat = (
        frame.collect(each)[rows]
        for each in (fit.eta, fit.response_residuals, fit.least_squares.leverages())
    )
    pull = np.abs(u) * np.sqrt(hat)  # which picks the rows to name against leverage
    measures = Diagnostics(fit, True, qqline, (), rows, eta, residuals, u, u, hat, pull)
    return draw_diagnostics(measures, chosen, **how)
