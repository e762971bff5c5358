"""`plot` of data, and `pairs`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import checked
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import generic
from rstyle.graphics.bars import draw_counts
from rstyle.graphics.boxes import draw_boxes, split
from rstyle.graphics.canvas import INK, MAX_PANELS, Axes, Par, drawn_on, new_axes, new_page, panels
from rstyle.graphics.curves import named_curves
from rstyle.graphics.look import (
    AS_TEXT,
    FRAME,
    MARKS,
    POINT,
    finish,
    read_look,
    wrapped,
)
from rstyle.graphics.marks import draw
from rstyle.graphics.spines import draw_spines, draw_spinogram
from rstyle.graphics.variables import Plotted, Variable, read_variables
from rstyle.labelled.counts import Counts, CrossCounts
from rstyle.rlang.values import Numeric


def plot_other(x: Any, *more: Any, **arguments: Any) -> Any:
    """`plot` of what is no fit. A table has no method for it, since pandas has that name."""
    if curves := named_curves(x, more):
        return curves[0][1].draw_together(curves, **arguments)
    draws = _plot_counts if isinstance(x, Counts | CrossCounts) else _plot_data
    return checked("plot", draws)(x, *more, **arguments)


def _plot_counts(x: Counts | CrossCounts, *, ax: Any = None, **graphics: Any) -> Axes:
    if isinstance(x, Counts) and x.index.nlevels == 1:
        return draw_counts(x.index.name, list(map(str, x.index)), x.to_numpy(), ax, graphics)
    if x.index.nlevels > 1 or x.empty:
        raise RStyleError("plot() draws a table of one or two ways that has some cells.")
    return draw_spines(x, ax, {"xlab": x.index.name, "ylab": x.columns.name} | graphics)


def _plot_data(
    x: Any, y: Any = None, *, data: Any = None, subset: Any = None, ax: Any = None, **graphics: Any
) -> Any:
    plotted = read_variables(x, y, data, subset, graphics)
    (first, *others), graphics = plotted.variables, plotted.graphics
    if not len(first.value):
        raise RStyleError("There is nothing to plot: the data has no rows.")
    if not others and first.factor is not None:
        return draw_counts(first.label, first.factor.levels, first.factor.counts(), ax, graphics)
    if len(others) > 1 and not plotted.has_response:
        return _scatter_matrix(plotted, None, ax)
    plots = [plotted.xy]
    if plotted.has_response and others:
        plots = [(other, first) for other in others]
    drawings = [drawing(across, up, graphics) for across, up in plots]
    if len(drawings) == 1 and np.ndim(ax) == 0:
        return drawings[0](ax)
    axes = zip(drawings, panels(len(plots), ax), strict=True)
    return drawn_on([draws(panel) for draws, panel in axes], ax)


def drawing(
    x: Variable, y: Variable, graphics: Mapping[str, Any]
) -> Callable[["Axes | None"], Axes]:
    """The function that draws y against x, in the way that suits their kinds."""
    labels = {"xlab": x.label, "ylab": y.label}
    groups, outcome = x.factor, y.factor
    if groups is not None and outcome is not None:
        counts = np.zeros((len(groups.levels), len(outcome.levels)))
        complete = ~(groups.missing() | outcome.missing())
        np.add.at(counts, (groups.values[complete], outcome.values[complete]), 1)
        shares = pd.DataFrame(counts, groups.levels, outcome.levels)
        return lambda ax: draw_spines(shares, ax, labels | dict(graphics))
    if groups is not None:
        return lambda ax: draw_boxes("plot", split(y, [x]), ax, labels | dict(graphics))
    if outcome is not None and isinstance(x.value, Numeric):
        return lambda ax: draw_spinogram(x.positions, outcome, ax, labels | dict(graphics))
    look = read_look("plot", graphics, FRAME + MARKS, **labels)
    across, up = x.positions, y.positions
    if not (np.isfinite(across) & np.isfinite(up)).any():
        raise RStyleError(f"There is nothing to plot: no row has both {x.label} and {y.label}.")

    def scatter(ax: "Axes | None") -> Axes:
        ax = new_axes(ax)
        draw(ax, across, up, look)
        x.mark_axis(ax, "x")
        y.mark_axis(ax, "y")
        return finish(ax, look)

    return scatter


@generic
def pairs(
    x: Any,
    data: Any = None,
    *,
    labels: Any = None,
    subset: Any = None,
    ax: Any = None,
    **graphics: Any,
) -> Any:
    """Plot each column of a table, or each variable of "~ a + b + c", against each other.

    It returns the figure. `ax` is a square array of axes.
    Of the result of `emmeans`, it gives all pairwise comparisons instead: see `contrast`.

    >>> iris = data("iris")
    >>> len(pairs(iris.iloc[:, :4], col=iris["Species"]).axes)
    16
    """
    return _scatter_matrix(read_variables(x, None, data, subset, graphics), labels, ax)


def _scatter_matrix(plotted: Plotted, labels: Any, ax: Any) -> Any:
    variables, count = plotted.variables, len(plotted.variables)
    look = read_look("pairs", plotted.graphics, (*POINT, "main"), cex=0.65, bty="o", cex_axis=0.85)
    own_labels = [variable.label for variable in variables]
    names = own_labels if labels is None else np.ravel(labels).tolist()
    if not 2 <= count <= MAX_PANELS**0.5 or len(names) != count:
        raise RStyleError(
            f"pairs() needs from 2 to {MAX_PANELS**0.5:.0f} variables and a label for each, "
            f"but there are {count} variables and {len(names)} labels."
        )
    values, side = [variable.positions for variable in variables], min(2.2, max(7.5 / count, 1.1))
    grid = list(new_page(Par((count, count)), (side, side))) if ax is None else ax
    for cell, panel in enumerate(axes := list(panels(count**2, grid))):
        row, column = divmod(cell, count)
        draw(panel, values[column], values[row], replace(look, type="n") if row == column else look)
        panel.margins(0.07)
        panel.locator_params(nbins=4)
        panel.tick_params(bottom=row == count - 1, labelbottom=row == count - 1)
        panel.tick_params(left=column == 0, labelleft=column == 0)
        finish(panel, replace(look, main=None))
        if row == column:
            name = wrapped(names[row], 60 * side, 11 if len(str(names[row])) < 24 else 7)
            size = min(11, 90 * side / max(1, *map(len, name.split("\n"))))
            centred: dict[str, Any] = {"ha": "center", "va": "center", "transform": panel.transAxes}
            panel.text(0.5, 0.5, name, size=size, color=INK, **centred, **AS_TEXT)
    if look.main is not None:
        axes[0].figure.suptitle(str(look.main), color=INK, **AS_TEXT)
    return drawn_on(axes, ax)
