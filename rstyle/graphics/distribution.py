"""Histograms and Q-Q plots."""

import json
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
from rstyle.graphics.clouds import draw_cloud, largest, name_points
from rstyle.graphics.colours import colours
from rstyle.graphics.look import FRAME, LINE, MARKS, POINT, finish, positions, read_look
from rstyle.graphics.marks import MOST_VECTOR_MARKS, draw, line_styles
from rstyle.graphics.variables import Variable
from rstyle.labelled.components import Components
from rstyle.labelled.unnamed import Unnamed, unnamed
from rstyle.numerics.descriptive import quantiles
from rstyle.numerics.plot_statistics import bin_counts, plotting_positions, round_breaks
from rstyle.rlang.arguments import name_of, paired
from rstyle.rlang.conversion import is_scalar, to_array, to_value


@public
def hist(
    x: Any,
    breaks: Any = "Sturges",
    freq: bool | None = None,
    *,
    probability: bool | None = None,
    prob: bool | None = None,
    right: bool = True,
    border: Any = INK,
    plot: bool = True,
    add: bool = False,
    ax: Any = None,
    **graphics: Any,
) -> Any:
    """A histogram with R's breaks.

    `breaks` is "Sturges", "Scott" or "FD", a rough number of cells, or the breaks themselves.
    Heights are counts if the cells are equal, and densities if not or if `freq=False`.
    The result has `breaks`, `counts`, `density` and `mids`, which is all with `plot=False`.

    >>> [int(bar.get_height()) for bar in hist(data("cars")["dist"]).patches]
    [10, 18, 11, 6, 4, 1]
    """
    variable = Variable(name_of(x, "x"), paired({"x": x})[1][0])
    cells = histogram(finite_values(x, "x"), breaks, right, variable.label)
    if not plot:
        return cells
    probability = prob if probability is None else probability
    if probability is not None and freq == probability:
        raise RStyleError("probability= is the opposite of freq=. Pass one of them.")
    if probability is not None:
        freq = not probability
    elif freq is None:
        freq = cells.equidist
    titles = {"main": f"Histogram of {variable.label}", "xlab": variable.label}
    titles["ylab"] = "Frequency" if freq else "Density"
    look = read_look("hist", graphics, ("col",) if add else (*FRAME, "col"), col="grey85", **titles)
    paint = {"color": colours(look.col), "edgecolor": colours(border, "border"), "linewidth": 0.6}
    ax = last_axes("hist", ax) if add else new_axes(ax)
    heights = cells.counts if freq else cells.density
    ax.bar(cells.breaks[:-1], heights, np.diff(cells.breaks), align="edge", **paint)
    vars(ax).update(vars(cells))
    variable.mark_axis(ax, "x")
    return ax if add else finish(ax, look)


class Histogram(Components):
    def lines(self) -> list[str]:
        lines = []
        for name in ("breaks", "counts", "density", "mids"):
            lines += [f"${name}", *Unnamed(getattr(self, name)).lines(), ""]
        lines += ["$xname", f"[1] {json.dumps(self.xname, ensure_ascii=False)}", ""]
        lines += ["$equidist", f"[1] {str(self.equidist).upper()}", ""]
        return [*lines, 'attr(,"class")', '[1] "histogram"']


def histogram(x: Floats, breaks: Any, right: bool = True, name: str = "x") -> Histogram:
    edges = _breaks(x, breaks)
    counts, widths = bin_counts(x, edges, right), np.diff(edges)
    if counts.sum() < len(x):
        raise RStyleError(f"breaks= must span x, from {x.min():g} to {x.max():g}.")
    return Histogram(
        breaks=edges,
        counts=counts,
        density=counts / len(x) / widths,
        mids=edges[:-1] + widths / 2,
        xname=name,
        equidist=bool(np.ptp(widths) < 1e-7 * np.ptp(edges)),
    )


def sample_values(given: Any, name: str) -> Floats:
    values = positions(paired({name: given})[1][0], name)
    if not np.isfinite(values).any():
        raise RStyleError(f"There is nothing to plot: {name} has no finite value.")
    return values


def finite_values(given: Any, name: str) -> Floats:
    values = sample_values(given, name)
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
    samples = [np.sort(finite_values(x, "x")), np.sort(finite_values(y, "y"))]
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
