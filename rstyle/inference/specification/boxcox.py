"""`boxcox`: the profile likelihood of a response's power, and its plot."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb_or_other
from rstyle.fit.working_problem import WorkingProblem
from rstyle.graphics.canvas import INK, new_axes
from rstyle.graphics.colours import GREY
from rstyle.graphics.look import FRAME, LINE, finish, read_look
from rstyle.graphics.marks import line_styles
from rstyle.inference.specification.powers import likelihood_of
from rstyle.labelled.components import Components
from rstyle.labelled.unnamed import unnamed
from rstyle.rlang.arguments import as_numbers

_DRAWN_POINTS = 100


@verb_or_other
def boxcox(
    fit: WorkingProblem,
    lambda_: Any = None,
    plotit: bool = True,
    interp: bool | None = None,
    eps: float = 0.02,
    xlab: str = "λ",
    ylab: str = "log-Likelihood",
    *,
    data: Any = None,
    ax: Any = None,
    **graphics: Any,
) -> Components:
    """The Box-Cox profile log-likelihood `y` of each power `x` of the response, and its plot.

    fit: a linear model, or a formula with `data`.
    lambda_: the powers; by default from -2 to 2, in tenths.
    interp: give 100 points of a spline through them; by default if fewer are plotted.
    `eps` steers R's arithmetic near 0, and changes nothing here.

    >>> profile = boxcox(lm("Volume ~ Girth + Height", data("trees")), plotit=False)
    >>> round(float(profile.x[profile.y.idxmax()]), 1)
    0.3
    """
    if isinstance(lambda_, pd.DataFrame):
        raise RStyleError("boxcox()'s second argument is lambda_. Name the data: data=d.")
    x = -2 + 0.1 * np.arange(41) if lambda_ is None else as_numbers(lambda_, "lambda_").ravel()
    if not len(x) or not np.isfinite(x).all():
        raise RStyleError("lambda_= must be one or more finite numbers.")
    look = read_look("boxcox", graphics, (*FRAME, *LINE), xlab=xlab, ylab=ylab)
    likelihood = likelihood_of("boxcox", fit, data)
    with np.errstate(all="ignore"):
        y = likelihood.along(x)
    if not np.isfinite(y).all():
        raise RStyleError(f"The likelihood is not finite at a power of {x[~np.isfinite(y)][0]:g}.")
    if plotit and len(x) < _DRAWN_POINTS if interp is None else interp:
        x, y = _interpolated(x, y)
    if plotit:
        ax, order = new_axes(ax), x.argsort()
        ax.plot(x[order], y[order], **line_styles(look, 1)[0])
        _mark_interval(ax, x[order], y[order])
        finish(ax, look)
    return Components(x=unnamed(x.tolist()), y=unnamed(y.tolist()))


def _interpolated(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """R's default spline, whose ends have the third derivative of the cubic through four points."""
    from scipy.interpolate import make_interp_spline

    x, first = np.unique(x, return_index=True)
    if len(x) < 2:
        raise RStyleError("A curve needs several powers. For one, pass plotit=False.")
    y, grid = y[first], np.linspace(x[0], x[-1], _DRAWN_POINTS)
    if len(x) <= 4:
        return grid, make_interp_spline(x, y, len(x) - 1)(grid)
    ends = (slice(4), slice(-4, None))
    thirds = [[(3, 6 * np.polyfit(x[end] - x[end].mean(), y[end], 3)[0])] for end in ends]
    return grid, make_interp_spline(x, y, 3, bc_type=thirds)(grid)


def _mark_interval(ax: Any, x: Floats, y: Floats) -> None:
    """The best power, and the ends of its 95% interval that lie within the curve."""
    peak, level = int(y.argmax()), y.max() - special.chdtri(1, 0.05) / 2
    style = {"color": GREY, "linestyle": "--", "linewidth": 0.9}
    ax.axhline(level, **style)
    ax.annotate(
        "95%", (0.01, level), xycoords=ax.get_yaxis_transform(), va="bottom", color=INK, size=9
    )
    marks = [(x[peak], y[peak])] if 0 < peak < len(x) - 1 else []
    for i in np.flatnonzero(np.diff(y > level)):
        marks.append((x[i] + (level - y[i]) / (y[i + 1] - y[i]) * (x[i + 1] - x[i]), level))
    bottom, _ = ax.set_ylim(y.min() - 0.04 * np.ptp(y), y.max() + 0.06 * np.ptp(y) + 1e-9)
    for at, height in marks:
        ax.plot([at, at], [bottom, height], **style)
