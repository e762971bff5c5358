"""Plots of marginal means: their intervals, and traces along a variable."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.graphics.canvas import Axes, drawn_on, new_axes, panels
from rstyle.graphics.colours import DISTINCT, GREY, colours
from rstyle.graphics.legends import add_legend
from rstyle.graphics.look import FRAME, LINE, TITLES, Look, finish, name_ticks, read_look
from rstyle.graphics.marks import line_styles
from rstyle.inference.means.cells import Cells
from rstyle.inference.means.combinations import ABSORBED
from rstyle.inference.means.printout import MeansTable
from rstyle.inference.means.summary import Inferences
from rstyle.rlang.values import Numeric

_OF_INTERVALS = (*TITLES, "xlim", "col")
_MOST_MARKED = 8  # values of a covariate; more make a curve, with a band


def _looks(verb: str, cells: Cells, by: list[str], *look: Any, **defaults: Any) -> list[Look]:
    """One for each group, under a title that names it."""
    levels = {name: cells.labels([name], 4) for name in by}
    titles = (", ".join(f"{n} = {levels[n][rows[0]]}" for n in by) for rows in cells.groups(by))
    return [read_look(verb, *look, main=title or None, **defaults) for title in titles]


def _places(cells: Cells, names: list[str]) -> tuple[Ints, list[str]]:
    """Each row's place among the combinations of these variables, and their labels."""
    _, firsts, places = np.unique(cells.ids(names), return_index=True, return_inverse=True)
    return places, cells.take(firsts).labels(names, 4)


def _drawn(found: Inferences) -> Floats:
    estimate = found.estimates[found.heading]
    if np.isnan(estimate).all():
        cause = "" if found.grid.values.absorbed is None else f" {ABSORBED}"
        raise RStyleError(f"There is nothing to plot: these values can't be estimated.{cause}")
    return estimate


def _limits(*values: Floats) -> tuple[float, float]:
    """Shared by all the panels, so that they can be compared."""
    finite = np.concatenate([each[np.isfinite(each)] for each in values])
    room = 0.05 * (np.ptp(finite) or abs(finite[0]) or 1)
    return float(finite.min() - room), float(finite.max() + room)


def plot_intervals(found: Inferences, ax: Any, graphics: Mapping[str, Any]) -> Any:
    cells, by = found.grid.cells, list(found.grid.options.by)
    names = [name for name in cells.columns if name not in by]
    ends = np.array([_drawn(found), *found.intervals()[:2]])
    places, labels = _places(cells, names)
    defaults = {"xlab": found.heading, "ylab": ":".join(names), "col": DISTINCT[0]}
    looks, drawn = _looks("plot", cells, by, graphics, _OF_INTERVALS, **defaults), []
    for rows, look, panel in zip(found.groups, looks, panels(len(looks), ax), strict=True):
        _draw_intervals(panel, ends[:, rows], places[rows], labels, _limits(*ends), look)
        drawn.append(finish(panel, look))
    return drawn_on(drawn, ax)


def _draw_intervals(
    ax: Axes, ends: Floats, places: Ints, labels: list[str], limits: tuple[float, float], look: Look
) -> None:
    """`ends` has the estimates, and then their lower and upper bounds."""
    colour = colours(look.col)[0]
    ax.hlines(places, *ends[1:].clip(*limits), color=colour, linewidth=5, alpha=0.35)
    ax.plot(ends[0], places, "o", color=colour, markersize=5)
    ax.set(xlim=limits, ylim=(-0.6, len(labels) - 0.4))
    name_ticks(ax, "y", range(len(labels)), labels)


def plot_hypotheses(
    ends: Floats, labels: list[str], nulls: Floats, title: str, ax: Any, graphics: Mapping[str, Any]
) -> Axes:
    """From the top down, with a line at each value that is tested."""
    look = read_look(
        "plot", graphics, _OF_INTERVALS, main=title, xlab="Linear Function", col=DISTINCT[0]
    )
    ax, places = new_axes(ax), np.arange(len(labels))[::-1]
    _draw_intervals(ax, ends, places, labels[::-1], _limits(*ends, nulls), look)
    ax.vlines(nulls, places - 0.5, places + 0.5, color=GREY, linewidth=0.8, zorder=0)
    return finish(ax, look)


def trace_table(
    found: Inferences, traces: list[str], across: list[str], with_intervals: bool
) -> MeansTable:
    columns: dict[str, Any] = dict(zip(("yvar", "SE", "df"), found.estimates.values(), strict=True))
    notes = found.opening_notes()
    if with_intervals:
        columns["LCL"], columns["UCL"], own = found.intervals()
        notes += own
    cells = found.grid.cells
    columns |= {
        "tvar": cells.labels(traces) if traces else ["1"] * len(cells),
        "xvar": cells.labels(across),
    }
    return MeansTable.of(found.beside_labels(columns), "yvar", (), notes)


def plot_traces(
    found: Inferences,
    traces: list[str],
    across: list[str],
    by: list[str],
    with_intervals: bool,
    ax: Any,
    graphics: Mapping[str, Any],
) -> Any:
    cells, estimate = found.grid.cells, _drawn(found)
    low, high = found.intervals()[:2] if with_intervals else (estimate, estimate)
    (trace, trace_labels), (places, labels) = _places(cells, traces), _places(cells, across)
    first = cells.columns[across[0]].value
    is_numeric = len(across) == 1 and isinstance(first, Numeric)
    is_curve = is_numeric and len(labels) > _MOST_MARKED
    at = first.values if is_numeric else places.astype(float)
    if with_intervals and not is_curve:  # side by side, so that no interval hides another
        gap = np.diff(np.unique(at)).min(initial=np.ptp(at) or 1)
        at = at + 0.15 * gap * ((trace + 0.5) / len(trace_labels) - 0.5)
    ylab = "Linear prediction" if found.heading == "emmean" else found.heading
    defaults = {"xlab": ("" if is_numeric else "Levels of ") + ":".join(across), "ylab": ylab}
    groups, drawn = cells.groups(by), list[Any]()
    looks = _looks("emmip", cells, by, graphics, FRAME + LINE, col=DISTINCT, lwd=1.6, **defaults)
    styles = line_styles(looks[0], len(trace_labels))
    if len(styles) > len(DISTINCT) and "lty" not in graphics:
        for k, style in enumerate(styles):
            style["linestyle"] = ("-", "--", ":", "-.")[k // len(DISTINCT) % 4]
    for rows, look, panel in zip(groups, looks, panels(len(groups), ax), strict=True):
        handles = []
        for k, style in enumerate(styles):
            own = rows[trace[rows] == k]
            own = own[at[own].argsort()]
            handles += panel.plot(at[own], estimate[own], marker="" if is_curve else "o", **style)
            bars, colour = (at[own], low[own], high[own]), style["color"]
            if with_intervals and is_curve:
                panel.fill_between(*bars, color=colour, alpha=0.18, linewidth=0)
            elif with_intervals:
                panel.vlines(*bars, color=colour, alpha=0.5, linewidth=2)
        panel.set(ylim=_limits(estimate, low, high))
        if not is_numeric:
            panel.set(xlim=(-0.4, len(labels) - 0.6))
            name_ticks(panel, "x", range(len(labels)), labels)
        if traces and not drawn:
            add_legend(panel, handles, trace_labels, title=":".join(traces))
        drawn.append(finish(panel, look))
    return drawn_on(drawn, ax)
