"""The coefficients against tau."""

from typing import Any

import numpy as np

from rstyle.core.arguments import positions_among
from rstyle.core.arrays import Floats
from rstyle.graphics.canvas import drawn_on, panels
from rstyle.graphics.colours import RED
from rstyle.graphics.look import FRAME, MARKS, finish, read_look
from rstyle.graphics.marks import draw
from rstyle.models.linear.lm import least_squares_fit
from rstyle.numerics.least_squares import TOLERANCE
from rstyle.numerics.significance import critical_value


def plot_coefficients(
    fit: Any,
    bands: tuple[Floats, float] | None,
    parm: Any,
    ols: bool,
    /,
    *,
    ax: Any = None,
    **graphics: Any,
) -> Any:
    """`bands` are quantiles x 2 x coefficients, with their level. Least squares is in red."""
    names, taus = fit.layout.names, fit.tau
    chosen = fit.parts[0].kept if parm is None else positions_among("parm", parm, names)
    defaults = {"xlab": "τ", "ylab": "", "type": "o", "pch": 20}
    looks = [read_look("plot", graphics, FRAME + MARKS, main=names[j], **defaults) for j in chosen]
    plain, axes = least_squares_fit(fit.call, fit.frame, TOLERANCE), list(panels(len(chosen), ax))
    for j, look, panel in zip(chosen, looks, axes, strict=True):
        draw(panel, taus, fit.by_quantile[:, j], look)
        if ols:
            panel.axhline(plain.estimates[j], color=RED, linewidth=1, zorder=1.5)
        if ols and bands:
            error = plain.covariance.standard_errors(len(names))[j]
            for margin in critical_value(bands[1], plain.df_residual) * np.array([-error, error]):
                panel.axhline(plain.estimates[j] + margin, color=RED, lw=0.8, ls="--", zorder=1.5)
        if bands:
            _shade(panel, taus, bands[0][:, :, j])
        finish(panel, look)
    return drawn_on(axes, ax)


def _shade(ax: Any, taus: Floats, bounds: Floats) -> None:
    """An infinite bound runs off the panel."""
    finite = bounds[np.isfinite(bounds)]
    ax.update_datalim(np.column_stack([np.full(len(finite), taus[0]), finite]))
    ax.autoscale_view()
    low, high = ax.set_ylim(ax.get_ylim())
    beyond = 20 * (high - low)
    bounds = bounds.clip(low - beyond, high + beyond)
    ax.fill_between(taus, *bounds.T, color="0.85", linewidth=0, zorder=0.5)
