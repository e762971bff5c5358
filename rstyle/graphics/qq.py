"""Q-Q plots: a sample against the quantiles of a distribution, or of another sample."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.special import ndtri

from rstyle.core.arguments import confidence_level, public, whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.graphics.additions import draw_straight
from rstyle.graphics.canvas import Axes, last_axes, new_axes
from rstyle.graphics.clouds import draw_cloud, largest, name_points
from rstyle.graphics.look import FRAME, LINE, MARKS, POINT, finish, read_look
from rstyle.graphics.marks import draw, line_styles
from rstyle.graphics.variables import sample_values
from rstyle.labelled.components import Components
from rstyle.labelled.unnamed import unnamed
from rstyle.numerics.descriptive import quantiles
from rstyle.numerics.plot_statistics import plotting_positions
from rstyle.rlang.arguments import name_of, paired
from rstyle.rlang.conversion import to_array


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
    look, values = read_look("qqnorm", graphics, FRAME + MARKS, **titles), sample_values(y, "y")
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
    intercept, slope = quartile_line(sample_values(y, "y"), distribution, probs)
    ax = last_axes("qqline", ax)
    draw_straight(ax, intercept, slope, **line_styles(look, 1)[0])
    return ax


@public
def qqplot(x: Any, y: Any, plot_it: bool = True, *, ax: Any = None, **graphics: Any) -> Any:
    """Plot the quantiles of two samples against each other. `plot_it=False` gives them.

    >>> qqplot([1, 2, 3, 4, 5], [30, 10, 20], plot_it=False).x
    [1] 1 3 5
    """
    titles = {"xlab": name_of(x, "x"), "ylab": name_of(y, "y")}
    look = read_look("qqplot", graphics, FRAME + MARKS, **titles)
    samples = [np.sort(v[v == v]) for v in (sample_values(x, "x"), sample_values(y, "y"))]
    count = min(map(len, samples))
    across, up = (
        np.interp(np.linspace(0, len(each) - 1, count), np.arange(len(each)), each)
        for each in samples
    )
    if not plot_it:
        return Components(x=unnamed(across.tolist()), y=unnamed(up.tolist()))
    ax = new_axes(ax)
    draw(ax, across, up, look)
    return finish(ax, look)


@public
def halfnorm(x: Any, nlab: int = 2, labs: Any = None, *, ax: Any = None, **graphics: Any) -> Axes:
    """Faraway's half-normal plot of absolute values, such as leverages. It names the largest.

    >>> halfnorm(hatvalues(lm("mpg ~ hp", data("mtcars"))), 1).texts[0].get_text()
    'Maserati Bora'
    """
    titles = {"xlab": "Half-normal quantiles", "ylab": "Sorted Data"}
    look = read_look("halfnorm", graphics, FRAME + POINT, **titles)
    sizes = np.abs(sample_values(x, "x"))
    if labs is None:
        names = list(paired({"x": x})[0])
    else:
        names = list(to_array(paired({"x": x, "labs": labs})[1][1]))
    present = np.count_nonzero(sizes == sizes)
    shares = (present + np.arange(1, present + 1)) / (2 * present + 1)
    expected = expected_quantiles(sizes, lambda _: ndtri(shares))
    extremes, ax = largest(sizes, whole_number("nlab", nlab, 0)), new_axes(ax)
    ax.update_datalim([(0, 0)])
    draw_cloud(ax, expected, sizes, look, extremes)
    name_points(finish(ax, look), (expected, sizes), extremes, [names[i] for i in extremes])
    return ax
