"""What is added to the last plot: lines, points, segments, a rug, text and titles."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rstyle.core.arguments import number, public, whole_number
from rstyle.core.errors import RStyleError, warn
from rstyle.core.verbs import require
from rstyle.fit.base import Fit
from rstyle.fit.linear_predictor import LinearPredictor
from rstyle.graphics.canvas import Axes, last_axes
from rstyle.graphics.colours import colours
from rstyle.graphics.curves import Curve, named_curves
from rstyle.graphics.look import AS_TEXT, LINE, MARKS, finish, positions, read_look, recycled
from rstyle.graphics.marks import draw, line_styles
from rstyle.graphics.variables import Plotted, Variable, read_variables
from rstyle.rlang.arguments import as_numbers, paired
from rstyle.rlang.conversion import is_scalar, label_of, to_value
from rstyle.rlang.values import SECONDS_A_DAY, Times

# R's `pos`: the step from the point, and which edges of the text lie there.
_SIDES = {
    None: ((0, 0), "center", "center"),
    1: ((0, -5), "center", "top"),
    2: ((-5, 0), "right", "center"),
    3: ((0, 4), "center", "bottom"),
    4: ((5, 0), "left", "center"),
}


@public
def abline(
    a: Any = None,
    b: float | None = None,
    h: Any = None,
    v: Any = None,
    *,
    reg: Fit | None = None,
    coef: Any = None,
    ax: Any = None,
    **graphics: Any,
) -> Axes:
    """Add straight lines: a fit's, a + bx, horizontal ones at `h` and vertical ones at `v`.

    >>> cars = data("cars")
    >>> ax = plot("dist ~ speed", cars)
    >>> len(abline(lm("dist ~ speed", cars), v=[10, 20], col="red", lty=2).lines)
    3
    """
    look = read_look("abline", graphics, LINE)
    sloped = [given for given in (a, reg, coef) if given is not None]
    if len(sloped) > 1 or (not sloped and (b is not None or (h is None and v is None))):
        raise RStyleError("abline() needs one fit, or a= and b=, or h= or v=.")
    line = _intercept_and_slope(sloped[0], b) if sloped else None
    across, up = (
        positions(to_value([] if given is None else given), name)
        for name, given in (("h=", h), ("v=", v))
    )
    styles = iter(line_styles(look, len(sloped) + len(across) + len(up)))
    ax = last_axes("abline", ax)
    if line:
        draw_straight(ax, *line, **next(styles))
    for rule, places in ((ax.axhline, across), (ax.axvline, up)):
        for place in places:
            rule(place, **next(styles))
    return ax


def _intercept_and_slope(given: Any, b: float | None) -> tuple[float, float]:
    if isinstance(given, Fit) and b is None:
        require("abline", given, LinearPredictor)
        beta = [0.0] * (not given.layout.terms.intercept) + np.nan_to_num(given.estimates).tolist()
        if len(beta) > 2:
            raise RStyleError(
                f"A fit with {len(beta)} coefficients is not one straight line. Draw its "
                "predictions with lines(), or give abline() an intercept and a slope."
            )
        variables = given.frame.in_memory("abline() of a fit").variables
        x = next((variables[v] for v in given.layout.terms.predictors), None)
        in_seconds = isinstance(x, Times) and x.unit == "seconds" and not x.span  # axes count days
        return beta[0], [*beta, 0.0][1] * (SECONDS_A_DAY if in_seconds else 1)
    pair = np.append(as_numbers(given, "a"), [] if b is None else as_numbers(b, "b"))
    if len(pair) != 2 or not np.isfinite(pair).all():
        raise RStyleError("abline() needs an intercept and a slope: two finite numbers, or a fit.")
    return pair[0], pair[1]


def draw_straight(ax: Axes, intercept: float, slope: float, **style: Any) -> None:
    """A line from edge to edge. On a log axis it is a line in the logarithms, as in R."""
    x = np.array(ax.get_xlim())
    ax.set_xlim(*x)
    y = intercept + slope * ax.xaxis.get_transform().transform(x)
    ax.plot(x, ax.yaxis.get_transform().inverted().transform(y), scaley=False, **style)


@public
def lines(
    x: Any, y: Any = None, *, data: Any = None, subset: Any = None, ax: Any = None, **graphics: Any
) -> Axes:
    """Join points on the last plot, in the order given. It takes what `plot` takes.

    >>> cars = data("cars")
    >>> plot(cars) is lines(lowess(cars), col=2, lwd=2)
    True
    """
    if isinstance(x, Curve) and y is data is subset is None:
        return x.draw_together(named_curves(x), add=True, ax=ax, **graphics)
    return _add("lines", "l", read_variables(x, y, data, subset, graphics), ax)


@public
def points(
    x: Any, y: Any = None, *, data: Any = None, subset: Any = None, ax: Any = None, **graphics: Any
) -> Axes:
    """Add points to the last plot. It takes what `plot` takes.

    >>> plot([3, 1, 2]) is points(2, 1, col="red", cex=2, pch=20)
    True
    """
    return _add("points", "p", read_variables(x, y, data, subset, graphics), ax)


def _add(verb: str, type: str, plotted: Plotted, ax: Any) -> Axes:
    look, (x, y) = read_look(verb, plotted.graphics, MARKS, type=type), _one_pair(verb, plotted)
    ax = last_axes(verb, ax)
    draw(ax, x, y, look)
    return ax


def _one_pair(verb: str, plotted: Plotted) -> list[Any]:
    if len(plotted.variables) > 2:
        raise RStyleError(
            f"{verb}() takes one x and one y, not {len(plotted.variables)} variables."
        )
    return [variable.positions for variable in plotted.xy]


@public
def text(
    x: Any,
    y: Any = None,
    labels: Any = None,
    *,
    pos: Any = None,
    data: Any = None,
    ax: Any = None,
    **graphics: Any,
) -> Axes:
    """Write on the last plot: at each point or, by `pos`, below (1), left, above or right (4).

    >>> plot([3, 1, 2]) is text([1, 2], [3, 1], ["first", "second"], pos=4)
    True
    """
    plotted = read_variables(x, y, data, None, graphics | {"labels": labels})
    own: Mapping[str, Any] = plotted.graphics
    look = read_look("text", {name: own[name] for name in graphics}, ("col", "cex"))
    across, up = _one_pair("text", plotted)
    count, paints = len(across), colours(look.col)
    if not is_scalar(labels) and len(own["labels"]) > count:
        raise RStyleError(f"labels= has {len(labels)} entries for {count} points.")
    words = recycled(range(1, count + 1) if labels is None else own["labels"], count, label_of)
    sides = recycled(pos, count, lambda side: whole_number("pos", side, 1, 4))
    sizes = recycled(look.cex, count, lambda cex: 9 * number("cex", cex, 0))
    ax = last_axes("text", ax)
    for i, (step, ha, va) in enumerate(map(_SIDES.__getitem__, sides)):
        style = {"ha": ha, "va": va, "size": sizes[i], "color": paints[i % len(paints)], **AS_TEXT}
        ax.annotate(words[i] or "", (across[i], up[i]), step, textcoords="offset points", **style)
    return ax


@public
def segments(
    x0: Any, y0: Any, x1: Any = None, y1: Any = None, *, ax: Any = None, **graphics: Any
) -> Axes:
    """Add a line from each (x0, y0) to its (x1, y1). An end that is left out is the start's.

    >>> len(segments([1, 2], 1, y1=[3, 2], ax=plot([3, 2, 1])).collections[-1].get_segments())
    2
    """
    from matplotlib.collections import LineCollection

    if x1 is None and y1 is None:
        raise RStyleError("segments() needs x1= or y1=, for where the lines end.")
    look = read_look("segments", graphics, LINE)
    ends = {"x0": x0, "y0": y0, "x1": x0 if x1 is None else x1, "y1": y0 if y1 is None else y1}
    values = {name: to_value(given) for name, given in ends.items()}
    if vectors := {name: ends[name] for name, value in values.items() if len(value) != 1}:
        values |= zip(vectors, paired(vectors)[1], strict=True)
    columns = np.broadcast_arrays(*(Variable(*named).positions for named in values.items()))
    cycle = math.lcm(len(colours(look.col)), np.size(look.lty) or 1, np.size(look.lwd))
    pens = line_styles(look, min(len(columns[0]), cycle))  # a collection recycles them
    ax = last_axes("segments", ax)
    if pens:
        styles: dict[str, Any] = {key: [pen[key] for pen in pens] for key in pens[0]}
        corners = np.column_stack(columns).reshape(-1, 2)
        ax.add_collection(LineCollection(list(corners.reshape(-1, 2, 2)), **styles), autolim=False)
        ax.update_datalim(corners)
        ax.autoscale_view()
    return ax


@public
def rug(x: Any, ticksize: float = 0.03, side: int = 1, *, ax: Any = None, **graphics: Any) -> Axes:
    """Mark each value along a side of the last plot: below (1), left, above or right (4).

    >>> hist([1, 2, 2, 5]) is rug([1, 2, 2, 5])
    True
    """
    pen = line_styles(read_look("rug", graphics, LINE, lwd=0.5), 1)[0]
    at, length = np.unique(positions(to_value(x), "x")), number("ticksize", ticksize, -1, 1)
    side, ax = whole_number("side", side, 1, 4), last_axes("rug", ax)
    low, high = sorted(ax.get_xlim() if side % 2 else ax.get_ylim())
    if ((at < low) | (at > high)).any():
        warn("Some values lie outside the plot, and are left off the rug.")
    at = at[(low <= at) & (at <= high)]
    reach = [0, length, np.nan] if side < 3 else [1, 1 - length, np.nan]
    path = [at.repeat(3), np.tile(reach, len(at))][:: 1 if side % 2 else -1]
    along = ax.get_xaxis_transform() if side % 2 else ax.get_yaxis_transform()
    ax.plot(*path, transform=along, clip_on=False, scalex=False, scaley=False, **pen)
    return ax


@public
def title(
    main: Any = None,
    sub: Any = None,
    xlab: Any = None,
    ylab: Any = None,
    *,
    ax: Any = None,
    **graphics: Any,
) -> Axes:
    """Give the last plot a title or labels, in place of any that it has.

    >>> title("Squares", ax=plot([1, 4, 9])).get_title()
    'Squares'
    """
    look = read_look("title", graphics, ("cex_main", "cex_lab"), main=main, sub=sub, ylab=ylab)
    ax = last_axes("title", ax)
    if xlab is None and sub is not None:  # the two share a label
        xlab = ax.get_xlabel() or None
    return finish(ax, replace(look, xlab=xlab))
