"""Box plots."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rstyle.core.arguments import flag, number, public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, warn
from rstyle.formulas.formula import is_formula
from rstyle.graphics.canvas import INK, Axes, new_axes
from rstyle.graphics.colours import colours
from rstyle.graphics.look import FRAME, finish, name_ticks, positions, read_look
from rstyle.graphics.marks import draw, line_styles
from rstyle.graphics.variables import Variable, columns_of, is_table, read_variables
from rstyle.numerics.plot_statistics import box_statistics
from rstyle.rlang.arguments import paired
from rstyle.rlang.conversion import is_scalar
from rstyle.rlang.values import Factor

Groups = list[tuple[str, Floats]]

MAX_BOXES = 1000


@public
def boxplot(
    x: Any,
    *more: Any,
    data: Any = None,
    subset: Any = None,
    names: Sequence[str] | None = None,
    ax: Any = None,
    **graphics: Any,
) -> Axes:
    """Box plots of "y ~ group", of the columns of a frame, dict or matrix, or of several vectors.

    The boxes span Tukey's hinges, and whiskers reach the last value within `range` (1.5) box
    lengths. `horizontal`, `notch`, `varwidth`, `outline`, `boxwex` and `border` are R's.

    >>> boxplot("len ~ supp * dose", data("ToothGrowth"), col=["gold", "grey70"]).get_xlabel()
    'supp : dose'
    """
    groups, labels = read_groups("boxplot", x, more, data, subset)
    order = ("ylab", "xlab") if graphics.get("horizontal") else ("xlab", "ylab")
    graphics = dict(zip(order, labels, strict=False)) | graphics
    if names is not None:
        if np.shape(names) != (len(groups),):
            raise RStyleError(f"names= has {np.size(names)} entries for {len(groups)} boxes.")
        groups = [(str(name), values) for name, (_, values) in zip(names, groups, strict=True)]
    return draw_boxes("boxplot", groups, ax, graphics)


def read_groups(
    verb: str, x: Any, more: Sequence[Any], data: Any, subset: Any
) -> tuple[Groups, list[str]]:
    """The groups, and from a formula the names of the grouping and of the response."""
    if is_formula(x) and len(more) <= 1:
        plotted = read_variables(x, more[0] if more else None, data, subset, {})
        y, *factors = plotted.variables
        if not plotted.has_response:
            raise RStyleError(f'{verb}() needs a response in its formula, as in "y ~ group".')
        return split(y, factors), [" : ".join(factor.label for factor in factors), y.label]
    if data is not None or subset is not None:
        raise RStyleError('data= and subset= go with a formula, such as "y ~ group".')
    nested = isinstance(x, list | tuple) and len(x) > 0 and not is_scalar(x[0])
    vectors = [*(x if nested else [x]), *more]
    numbered = [(str(i) * (len(vectors) > 1), v) for i, v in enumerate(vectors, 1)]
    columns = columns_of(x) if is_table(x) and not more else numbered
    return [(name, _heights(name or "x", column)) for name, column in columns], []


def _heights(label: str, column: Any) -> Floats:
    """As in R, a factor among a frame's columns is drawn by the numbers of its levels."""
    (value,) = paired({label: column})[1]
    if isinstance(value, Factor):
        return Variable(label, value).positions
    return positions(value, label)


def split(y: Variable, by: Sequence[Variable]) -> Groups:
    """The values in each combination of levels. The first factor varies fastest."""
    values = positions(y.value, y.label)
    factors = [variable.groups for variable in reversed(by)]
    count = math.prod(len(factor.levels) for factor in factors)
    _require_few(count)
    cells = np.zeros(len(values), np.int16)
    for factor in factors:
        cells = (cells * len(factor.levels) + factor.values).astype(np.int16)
        values = np.where(factor.missing(), np.nan, values)
    order = cells.argsort(kind="stable")
    parts = np.split(values[order], cells[order].searchsorted(np.arange(1, count)))
    levels = itertools.product(*(factor.levels for factor in factors))
    return [(".".join(name[::-1]), part) for name, part in zip(levels, parts, strict=False)]


def _require_few(count: int) -> None:
    if count > MAX_BOXES:
        raise RStyleError(
            f"This would draw {count:,} boxes, past the limit of {MAX_BOXES:,}. "
            "Group the values with cut()."
        )


def draw_boxes(verb: str, groups: Groups, ax: Any, graphics: Mapping[str, Any]) -> Axes:
    own = {"range": 1.5, "boxwex": 0.65, "border": INK, "outline": True}
    own |= dict.fromkeys(("horizontal", "notch", "varwidth"), False)
    own |= {name: graphics[name] for name in own if graphics.get(name) is not None}
    shared = {name: value for name, value in graphics.items() if name not in own}
    look = read_look(verb, shared, (*FRAME, *own, "col", "pch", "cex", "lty", "lwd"), col="grey88")
    for name in ("horizontal", "notch", "varwidth", "outline"):
        flag(name, own[name])
    _require_few(len(groups))
    reach, width = number("range", own["range"], 0), number("boxwex", own["boxwex"], 0)
    boxes = {
        at: box_statistics(present, reach)
        for at, (_, values) in enumerate(groups, 1)
        if len(present := values[values == values])
    }
    if not any(np.isfinite(values).any() for _, values in groups):
        raise RStyleError("There is nothing to plot: every value is missing or infinite.")
    if any(np.isinf(values).any() for _, values in groups):
        warn("Infinite values count towards the hinges, but what is infinite is not drawn.")
    fills, borders = colours(look.col), colours(own["border"], "border")
    turn, largest = -1 if own["horizontal"] else 1, max(box.size for box in boxes.values())
    pens, ax = line_styles(replace(look, col=borders), len(groups)), new_axes(ax)
    for at, box in boxes.items():
        border, lwd = pens[at - 1]["color"], 0.8 * pens[at - 1]["linewidth"]
        low, lower, median, upper, high = box.five
        half = width / 2 * (math.sqrt(box.size / largest) if own["varwidth"] else 1)
        waist, cut = (half / 2, box.notch) if own["notch"] else (half, 0)
        side = np.array([half, half, waist, half, half])
        heights = [lower, median - cut, median, median + cut, upper]
        fill = tuple(fills[(at - 1) % len(fills)])
        outline = [at + np.append(side, -side), heights + heights[::-1]]
        if math.isfinite(upper - lower):
            ax.fill(*outline[::turn], facecolor=fill, edgecolor=border, linewidth=lwd)
        pen = {"color": border, "solid_capstyle": "butt"}
        ax.plot(*[[at - waist, at + waist], [median, median]][::turn], linewidth=2.4 * lwd, **pen)
        for hinge, end in ((lower, low), (upper, high)):
            whisker = [[at, at, at - half / 2, at + half / 2], [hinge, end, end, end]]
            ax.plot(*whisker[::turn], linewidth=lwd, linestyle=pens[at - 1]["linestyle"], **pen)
        if own["outline"]:
            x, y = [np.full(len(box.outliers), float(at)), box.outliers][::turn]
            draw(ax, x, y, replace(look, col=border))
    name = "xy"[::turn][0]
    ax.set(**{f"{name}lim": (0.4, len(groups) + 0.6)})
    name_ticks(ax, name, range(1, len(groups) + 1), [label for label, _ in groups])
    return finish(ax, look)
