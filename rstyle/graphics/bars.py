"""Bars of heights and counts."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.formulas.formula import is_formula
from rstyle.graphics.canvas import INK, Axes, last_axes, new_axes
from rstyle.graphics.colours import colours, greys
from rstyle.graphics.legends import legend
from rstyle.graphics.look import FRAME, finish, name_ticks, read_look
from rstyle.graphics.marks import MOST_VECTOR_MARKS
from rstyle.graphics.symbols import magnitudes
from rstyle.graphics.variables import read_variables
from rstyle.labelled.cells import labels
from rstyle.labelled.constructors import is_count
from rstyle.labelled.counts import Counts, CrossCounts
from rstyle.rlang.arguments import as_numbers
from rstyle.rlang.tables import as_pandas

EDGE: dict[str, Any] = {"edgecolor": INK, "linewidth": 0.7}


@public
def barplot(
    height: Any,
    width: Any = 1,
    space: Any = None,
    names_arg: Any = None,
    legend_text: Any = None,
    beside: bool = False,
    horiz: bool = False,
    *,
    data: Any = None,
    subset: Any = None,
    border: Any = INK,
    axisnames: bool = True,
    cex_names: float = 1,
    plot: bool = True,
    add: bool = False,
    args_legend: Mapping[str, Any] | None = None,
    ax: Any = None,
    **graphics: Any,
) -> Any:
    """A bar chart of values, or of a table's columns, whose rows are stacked or `beside`.

    The bars lie where R's do. The axes' `mids` are their middles, which is all that `plot=False`
    gives. `legend_text=True` names the rows.

    >>> barplot(table(data("mtcars")["cyl"])).mids
    array([0.7, 1.9, 3.1])
    """
    titles: dict[str, Any] = {}
    if is_formula(height):
        if data is None and not np.isscalar(width):
            data, width = width, 1
        height, names = _from_formula(height, data, subset)
        titles = dict(zip(("ylab", "xlab") if horiz else ("xlab", "ylab"), names, strict=True))
    elif data is not None or subset is not None:
        raise RStyleError('data= and subset= go with a formula, such as "y ~ group".')
    values, rows, columns = _heights(height)
    is_vector, values = values.ndim == 1, np.atleast_2d(values)
    grouped, (parts, groups) = beside and not is_vector, values.shape
    widths, mids = _places(width, space, parts if grouped else 1, groups, grouped)
    middles = mids if grouped else mids[0]
    if not plot:
        return middles
    fills = "grey75" if is_vector else greys(np.linspace(0.3, 0.9, parts))
    look = read_look("barplot", graphics, (*FRAME, "col"), col=fills, **titles)
    names = columns if names_arg is None else labels(pd.Index(np.ravel(names_arg)))
    if names and len(names) not in (groups, mids.size):
        raise RStyleError(f"names_arg= has {len(names)} entries for {groups} bars or groups.")
    if legend_text is True and not (legend_text := columns if is_vector else rows):
        raise RStyleError("legend_text=True needs heights that have names. Give it the labels.")
    paint, edges = colours(look.col), colours(border, "border")
    size = 9 * magnitudes("cex_names", cex_names)[0]
    if not (grouped or is_vector):
        paint = np.resize(paint, (parts, 4))  # each stack starts again from the first colour
    bases = np.zeros_like(values) if grouped else np.nancumsum(values, 0) - np.nan_to_num(values)
    at, thick = (np.broadcast_to(each, values.shape).ravel("F") for each in (mids, widths))
    ax = last_axes("barplot", ax) if add else new_axes(ax)
    bars = ax.barh if horiz else ax.bar
    style = EDGE | {"color": paint, "edgecolor": edges}
    bars(at, values.ravel("F"), thick, bases.ravel("F"), **style)
    vars(ax)["mids"] = middles
    if not add:
        along = "y" if horiz else "x"
        places = mids.mean(axis=0) if len(names) == groups else mids.ravel("F")
        name_ticks(ax, along, places[: len(names) * axisnames], names * axisnames)
        ax.tick_params(along, length=0, labelsize=size)
        if legend_text is not None and legend_text is not False:
            ax.margins(**{"x" if horiz else "y": 0.3})  # room for the legend
    finish(ax, look)
    if legend_text is not None and legend_text is not False:
        entries = np.ravel(legend_text).tolist()
        order = -1 if not is_vector and grouped == horiz else 1  # as the bars lie, from the top
        keys = {"legend": entries[::order], "fill": np.resize(paint, (len(entries), 4))[::order]}
        legend(**{"x": "topright", **keys, "ax": ax, **(args_legend or {})})
    return ax


def _heights(height: Any) -> tuple[Floats, list[str], list[str]]:
    """The values, and the names of the rows and of the columns. A vector's are its columns'."""
    height = pd.Series(height) if isinstance(height, dict) else as_pandas(height)
    axes = height.axes if isinstance(height, pd.Series | pd.DataFrame) else []
    if isinstance(getattr(height, "dtype", None), pd.CategoricalDtype):
        raise RStyleError(
            "barplot() needs heights. For a factor's counts, write barplot(table(x))."
        )
    values = as_numbers(height, "height")
    values = values.reshape(values.shape or 1)
    if values.ndim > 2 or (isinstance(height, Counts | CrossCounts) and len(height.ways) > 2):
        raise RStyleError("barplot() draws a vector, a matrix or a table of one or two ways.")
    if not np.isfinite(values).any() or np.isinf(values).any():
        raise RStyleError("barplot() needs finite heights, of which some may be missing.")
    if values.size > MOST_VECTOR_MARKS:
        raise RStyleError(
            f"This would draw {values.size:,} bars, past the limit of {MOST_VECTOR_MARKS:,}."
        )
    names = [
        [] if isinstance(axis, pd.RangeIndex) and is_count(axis) else list(labels(axis))
        for axis in axes
    ]
    rows, columns = [[], [], *names][-2:]
    return values, rows, columns


def _from_formula(formula: Any, data: Any, subset: Any) -> tuple[Any, list[str]]:
    plotted = read_variables(formula, None, data, subset, {})
    y, *by = plotted.variables
    if not plotted.has_response or len(by) not in (1, 2):
        raise RStyleError('barplot() takes a formula such as "y ~ a" or "y ~ a + b".')
    factors = [variable.groups for variable in by]
    known = ~np.any([factor.missing() for factor in factors], axis=0)
    cells = tuple(factor.values[known] for factor in factors)
    if pd.MultiIndex.from_arrays(cells).has_duplicates:
        raise RStyleError("barplot() needs one row for each bar. Summarise them with tapply().")
    values = np.full([len(factor.levels) for factor in factors], np.nan)
    values[cells] = y.positions[known]
    kind: Any = pd.Series if len(by) == 1 else pd.DataFrame
    return kind(values, *(list(factor.levels) for factor in factors)), [by[-1].label, y.label]


def _places(width: Any, space: Any, parts: int, groups: int, grouped: bool) -> tuple[Any, Any]:
    """The bars' widths and middles, with a column for each group. Gaps are in mean widths."""
    widths = magnitudes("width", width)
    gaps = magnitudes("space", ([0, 1] if grouped else 0.2) if space is None else space)
    if grouped and len(gaps) == 2:  # within the groups, and between them
        gaps = np.append(gaps[1], np.full(parts - 1, gaps[0]))
    each = np.resize(np.resize(widths, parts) if grouped else widths, parts * groups)
    mids = (np.resize(gaps, len(each)) * widths.mean() + each).cumsum() - each / 2
    return each.reshape(groups, parts).T, mids.reshape(groups, parts).T


def draw_counts(
    label: str | None, levels: Sequence[str], counts: Any, ax: Any, graphics: Mapping[str, Any]
) -> Axes:
    look = read_look("plot", graphics, (*FRAME, "col"), col="grey80", xlab=label, ylab="Frequency")
    ax, at = new_axes(ax), np.arange(1.0, len(levels) + 1)
    ax.bar(at, counts, color=colours(look.col), **EDGE)
    name_ticks(ax, "x", at, levels)
    return finish(ax, look)
