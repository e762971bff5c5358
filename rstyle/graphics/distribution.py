"""Histograms and normal Q-Q plots."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.special import ndtri

from rstyle.core.arguments import choice, confidence_level, public, whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.graphics.additions import draw_straight
from rstyle.graphics.canvas import INK, Axes, last_axes, new_axes
from rstyle.graphics.colours import colours
from rstyle.graphics.look import FRAME, LINE, MARKS, finish, positions, read_look
from rstyle.graphics.marks import MOST_VECTOR_MARKS, draw, line_styles
from rstyle.graphics.variables import Variable
from rstyle.numerics.descriptive import quantiles
from rstyle.numerics.summaries import bin_counts, plotting_positions, round_breaks
from rstyle.rlang.arguments import name_of, paired
from rstyle.rlang.conversion import is_scalar, to_value


@public
def hist(
    x: Any,
    breaks: Any = "Sturges",
    freq: bool | None = None,
    *,
    probability: bool | None = None,
    right: bool = True,
    border: Any = INK,
    add: bool = False,
    ax: Any = None,
    **graphics: Any,
) -> Axes:
    """A histogram with R's breaks.

    `breaks` is "Sturges", "Scott" or "FD", a rough number of cells, or the breaks themselves.
    Heights are counts if the cells are equal, and densities if not or if `freq=False`.

    >>> [int(bar.get_height()) for bar in hist(data("cars")["dist"]).patches]
    [10, 18, 11, 6, 4, 1]
    """
    variable = Variable(name_of(x, "x"), paired({"x": x})[1][0])
    values = _finite(x, "x")
    edges = _breaks(values, breaks)
    counts, widths = bin_counts(values, edges, right), np.diff(edges)
    if counts.sum() < len(values):
        raise RStyleError(f"breaks= must span x, from {values.min():g} to {values.max():g}.")
    if probability is not None and freq == probability:
        raise RStyleError("probability= is the opposite of freq=. Pass one of them.")
    if probability is not None:
        freq = not probability
    elif freq is None:
        freq = bool(np.ptp(widths) < 1e-7 * np.ptp(edges))
    titles = {"main": f"Histogram of {variable.label}", "xlab": variable.label}
    titles["ylab"] = "Frequency" if freq else "Density"
    look = read_look("hist", graphics, ("col",) if add else (*FRAME, "col"), col="grey85", **titles)
    paint = {"color": colours(look.col), "edgecolor": colours(border, "border"), "linewidth": 0.6}
    ax = last_axes("hist", ax) if add else new_axes(ax)
    heights = counts if freq else counts / len(values) / widths
    ax.bar(edges[:-1], heights, widths, align="edge", **paint)
    variable.mark_axis(ax, "x")
    return ax if add else finish(ax, look)


def _numbers(given: Any, name: str) -> Floats:
    values = positions(paired({name: given})[1][0], name)
    if not np.isfinite(values).any():
        raise RStyleError(f"There is nothing to plot: {name} has no finite value.")
    return values


def _finite(given: Any, name: str) -> Floats:
    values = _numbers(given, name)
    return values[np.isfinite(values)]


def _breaks(x: Floats, given: Any) -> Floats:
    if not is_scalar(given):
        edges = np.unique(positions(to_value(given), "breaks="))
        if len(edges) < 2 or not np.isfinite(edges).all():
            raise RStyleError("breaks= must hold at least two finite numbers.")
        return edges
    if isinstance(given, str):
        rule = choice("breaks", given.lower(), ("sturges", "scott", "fd", "freedman-diaconis"))
        if rule == "scott":
            spread = 3.5 * x.std(ddof=len(x) > 1)
        else:
            spread = 2 * np.ptp(quantiles(x, (0.25, 0.75)))
        by_width = rule != "sturges" and spread > 0
        cells = np.ptp(x) * len(x) ** (1 / 3) / spread if by_width else math.log2(len(x)) + 1
        given = min(math.ceil(cells), MOST_VECTOR_MARKS)
    cells = whole_number("breaks", given, 1, MOST_VECTOR_MARKS)
    return round_breaks(float(x.min()), float(x.max()), cells)


def expected_quantiles(y: Floats, quantile: Callable[[Floats], Floats] = ndtri) -> Floats:
    """For each value, the quantile that its rank leads one to expect."""
    expected, present = np.full(len(y), np.nan), np.count_nonzero(y == y)
    expected[y.argsort(kind="stable")[:present]] = quantile(plotting_positions(int(present)))
    return expected


def quartile_line(
    y: Floats, quantile: Callable[[Floats], Floats] = ndtri, probs: Sequence[float] = (0.25, 0.75)
) -> tuple[float, float]:
    """The intercept and the slope of the line through two pairs of quantiles."""
    (x1, x2), (y1, y2) = quantile(np.array(probs)), quantiles(y[y == y], probs)
    slope = (y2 - y1) / (x2 - x1)
    return y1 - slope * x1, slope


@public
def qqnorm(y: Any, *, ax: Any = None, **graphics: Any) -> Axes:
    """Plot a sample against the quantiles of the normal distribution.

    >>> qqnorm(resid(lm("dist ~ speed", data("cars")))).get_title()
    'Normal Q-Q Plot'
    """
    titles = {
        "main": "Normal Q-Q Plot",
        "xlab": "Theoretical Quantiles",
        "ylab": "Sample Quantiles",
    }
    look, values = read_look("qqnorm", graphics, FRAME + MARKS, **titles), _numbers(y, "y")
    ax = new_axes(ax)
    draw(ax, expected_quantiles(values), values, look)
    return finish(ax, look)


@public
def qqline(
    y: Any,
    *,
    distribution: Callable[[Floats], Any] = ndtri,
    probs: Sequence[float] = (0.25, 0.75),
    ax: Any = None,
    **graphics: Any,
) -> Axes:
    """Add the line through the quartiles to a Q-Q plot. `distribution` is a quantile function.

    >>> y = data("cars")["dist"]
    >>> qqnorm(y) is qqline(y, col="red")
    True
    """
    look = read_look("qqline", graphics, LINE)
    if not callable(distribution):
        raise RStyleError("distribution= must be a quantile function, such as qnorm.")
    if np.shape(probs) != (2,) or len({confidence_level(p, "probs") for p in probs}) < 2:
        raise RStyleError("probs= must be two different probabilities, such as (0.25, 0.75).")
    intercept, slope = quartile_line(_numbers(y, "y"), distribution, probs)
    ax = last_axes("qqline", ax)
    draw_straight(ax, intercept, slope, **line_styles(look, 1)[0])
    return ax
