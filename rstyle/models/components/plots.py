"""The plots of components."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, flag, number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.graphics.bars import barplot
from rstyle.graphics.canvas import INK, Axes, new_axes
from rstyle.graphics.colours import DISTINCT, GREY, RED
from rstyle.graphics.legends import PLACES, add_legend
from rstyle.graphics.look import AS_TEXT, FRAME, MARKS, TITLES, each_look, finish, read_look
from rstyle.graphics.marks import draw

_MOST_LABELS = 500  # more rows are drawn as points, and of more columns only the longest are named


def _count_along(ax: Axes) -> Axes:
    ax.locator_params("x", integer=True)
    return ax


def scree(variances: Floats, is_bars: bool, ax: Any, graphics: Mapping[str, Any]) -> Axes:
    numbers, titles = np.arange(len(variances)) + 1.0, {"xlab": "Component", "ylab": "Variances"}
    if is_bars:
        return barplot(
            variances, names_arg=[f"{k:g}" for k in numbers], ax=ax, **{**titles, **graphics}
        )
    look, ax = read_look("screeplot", graphics, FRAME + MARKS, type="b", **titles), new_axes(ax)
    draw(ax, numbers, variances, look)
    return _count_along(finish(ax, look))


def error_curves(
    sizes: list[int],
    table: pd.DataFrame,
    legendpos: str | None,
    ax: Any,
    graphics: Mapping[str, Any],
    titles: Mapping[str, str],
) -> Axes:
    styles = {"type": "l", "col": [INK, RED, *DISTINCT[::2]], "lty": [1, 2, 3, 4], "lwd": 1.2}
    look = read_look(
        "plot", graphics, FRAME + MARKS, xlab="number of components", **styles, **titles
    )
    place = "best" if legendpos is None else PLACES[choice("legendpos", legendpos, list(PLACES))]
    ax, handles = new_axes(ax), []
    for values, own in zip(table.to_numpy(), each_look(look, len(table)), strict=True):
        draw(ax, np.array(sizes, float), values, own)
        handles += (ax.lines or ax.collections)[-1:]
    if handles and (len(table) > 1 or legendpos):
        add_legend(ax, handles, [*table.index], loc=place)
    return _count_along(finish(ax, look))


def against_measured(
    y: Floats, predicted: Floats, title: str, /, line: bool = False, ax: Any = None, **graphics: Any
) -> Axes:
    look = read_look("plot", graphics, FRAME + MARKS, main=title, xlab="measured", ylab="predicted")
    line, ax = flag("line", line), new_axes(ax)
    draw(ax, y, predicted, look)
    if line:
        ax.axline((y.mean(), y.mean()), slope=1, color=GREY, linewidth=0.9)
    return finish(ax, look)


def rows_and_arrows(
    rows: pd.DataFrame,
    columns: pd.DataFrame,
    /,
    xlabs: Any = None,
    ylabs: Any = None,
    var_axes: bool = True,
    expand: float = 1,
    ax: Any = None,
    **graphics: Any,
) -> Axes:
    """The arrows are stretched to the reach of the rows, and read on the top and right axes."""
    titles = {"xlab": rows.columns[0], "ylab": rows.columns[1]}
    allowed = (*TITLES, "xlim", "ylim", "col", "cex")
    look = read_look("biplot", graphics, allowed, col=[INK, RED], asp=1, bty="o", **titles)
    of_rows, of_columns = each_look(look, 2)
    row_names, names = _labels("xlabs", xlabs, rows), _labels("ylabs", ylabs, columns)
    is_complete = rows.notna().all(axis=1).to_numpy()
    points, tips = rows.to_numpy()[is_complete], columns.to_numpy()
    reach = np.abs(points).max() or 1
    ratio = np.abs(tips).max() / reach / number("expand", expand, 1e-6)
    tips, var_axes, ax = tips / ratio, flag("var_axes", var_axes), new_axes(ax)
    if len(points) > _MOST_LABELS:
        draw(ax, points[:, 0], points[:, 1], of_rows)
    else:
        _write(ax, points, row_names[is_complete], of_rows, 7)
    longest = np.argsort(-np.hypot(*tips.T))[:_MOST_LABELS]
    _write(ax, tips[longest], names[longest], of_columns, 9)
    colour = tuple(of_columns.col[0])
    if var_axes:
        origin, shape = np.zeros(len(tips)), {"width": 0.003, "headwidth": 6, "headlength": 7}
        ax.quiver(
            origin,
            origin,
            *0.85 * tips.T,
            color=colour,
            angles="xy",
            scale_units="xy",
            scale=1,
            **shape,
        )
    low, high = min(points.min(), tips.min(), 0), max(points.max(), tips.max(), 0)
    limits = low - 0.12 * (high - low), high + 0.12 * (high - low)
    ax.set(xlim=limits, ylim=limits)
    conversions: Any = (lambda at: at * ratio, lambda at: at / ratio)
    top = ax.secondary_xaxis("top", functions=conversions)
    for side in (top, ax.secondary_yaxis("right", functions=conversions)):
        side.tick_params(colors=colour, labelsize=9)
    return finish(ax, look)


def _labels(name: str, given: Any, table: pd.DataFrame) -> Any:
    labels = np.array([*map(str, table.index if given is None else np.ravel(given))])
    if len(labels) != len(table):
        raise RStyleError(f"{name}= needs {len(table)} labels, but has {len(labels)}.")
    return labels


def _write(ax: Axes, places: Floats, labels: Any, look: Any, size: float) -> None:
    style = {"color": tuple(look.col[0]), "size": size * look.cex[0], "clip_on": True, **AS_TEXT}
    for (x, y), label in zip(places, labels, strict=True):
        ax.text(x, y, label, ha="center", va="center", in_layout=False, **style)
