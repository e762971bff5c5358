"""`plot` of a simulation: the distribution of each quantity."""

import functools
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.graphics.canvas import Axes, drawn_on, new_axes, panels
from rstyle.graphics.colours import DISTINCT, colours
from rstyle.graphics.estimates import mark_no_effect
from rstyle.graphics.legends import add_legend
from rstyle.graphics.look import FRAME, Look, finish, name_ticks, read_look
from rstyle.inference.simulation.bands import plot_ci
from rstyle.inference.simulation.curves import (
    NO_EFFECT,
    axis_label,
    chosen_categories,
    legend_labels,
    sides_of,
)

if TYPE_CHECKING:
    from rstyle.inference.simulation.estimates import Estimates
    from rstyle.inference.simulation.sim import Simulation

_TITLES = {
    "ev": "Expected values",
    "pv": "Predicted values",
    "fd": "First differences",
    "rr": "Risk ratios",
}
_GRID_POINTS = 256
_MOST_BARS = 25
_MOST_OVERLAID = 2  # more distributions than this get a row each
_ROW_HEIGHT = 0.85


def plot_simulation(
    s: "Simulation", *, category: Any = None, ax: Any = None, **graphics: Any
) -> Any:
    if len(s.x) + len(s.x1 or ()) > len(DISTINCT):
        return plot_ci(s, category=category, ax=ax, **graphics)
    palette, axes, shown = colours(_look(graphics).col), [], chosen_categories(s, category)
    charts = [(name, shown[0]) for name in s.qi.names if name in _TITLES]
    if len(shown) > 1:  # a panel for each category's probability, and for its change
        charts = [(name, each) for name in ("ev", "fd") if name in s.qi.names for each in shown]
    for (name, of), panel in zip(charts, panels(len(charts), ax), strict=True):
        sides = sides_of(s, name, of)
        each = [side.take([j]) for side in sides for j in range(side.draws.shape[1])]
        values = np.hstack([rows.draws for rows in each])
        are_counts = name == "pv" and not (values % 1).any() and np.ptp(values) < _MOST_BARS
        # One contrast belongs to neither scenario, so it takes neither colour.
        paints = np.roll(palette, -2 * (name in NO_EFFECT and len(each) == 1), axis=0)
        rows = len(each) > _MOST_OVERLAID
        handles = (_shares if are_counts else _densities)(panel, values, paints, rows)
        if name in NO_EFFECT and values.min() < NO_EFFECT[name] < values.max():
            mark_no_effect(panel, NO_EFFECT[name], "x")
        if rows:
            _name_rows(panel, legend_labels(each))
        elif len(each) > 1:
            _legend_above(panel, handles, legend_labels(each))
        ylab = None if rows else "Share of draws" if are_counts else "Density"
        xlab = axis_label(name, of)
        axes.append(finish(panel, _look(graphics, main=_TITLES[name], xlab=xlab, ylab=ylab)))
    return drawn_on(axes, ax)


def plot_estimates(estimates: "Estimates", *, ax: Any = None, **graphics: Any) -> Any:
    known = estimates.draws.loc[:, np.isfinite(estimates.draws).any()]
    if known.empty:
        raise RStyleError("There is nothing to plot: no draw has a finite value.")
    looks = [_look(graphics, xlab=name, ylab="Density") for name in known]
    axes = []
    for draws, look, panel in zip(known.to_numpy().T, looks, panels(len(looks), ax), strict=True):
        _densities(panel, draws[:, None], colours(look.col))
        axes.append(finish(panel, look))
    return drawn_on(axes, ax)


def plot_effects(effects: "Estimates", *, ax: Any = None, **graphics: Any) -> Axes:
    """These have the same units, and so share one scale."""
    names = list(effects.draws)
    rows, xlab = len(names) > 1, "Average marginal effect"
    titles = {"xlab": xlab} if rows else {"xlab": f"{xlab} of {names[0]}", "ylab": "Density"}
    look = _look(graphics, **{"col": DISTINCT[0]} | titles)
    ax = new_axes(ax, (5.6, min(max(4.2, 0.3 * len(names)), 30)))
    _densities(ax, effects.draws.to_numpy(), colours(look.col), rows)
    mark_no_effect(ax, 0, "x")
    if rows:
        _name_rows(ax, names)
    return finish(ax, look)


def _name_rows(ax: Axes, labels: list[str]) -> None:
    name_ticks(ax, "y", -np.arange(len(labels), dtype=float), labels)
    ax.set_ylim(0.9 - len(labels), 1)


def _look(graphics: dict[str, Any], **titles: Any) -> Look:
    return read_look("plot", graphics, (*FRAME, "col"), **{"col": DISTINCT} | titles)


def _legend_above(ax: Axes, handles: list[Any], labels: list[str]) -> None:
    """Raise the top of the panel, so that the legend covers no curve."""
    ax.set_ylim(top=ax.get_ylim()[1] / (1 - 0.08 * len(labels)))
    add_legend(ax, handles, labels, loc="upper left", fontsize=8, borderaxespad=0)


def _shares(ax: Axes, values: Floats, palette: Floats, rows: bool) -> list[Any]:
    outcomes, count = np.arange(values.min(), values.max() + 1), values.shape[1]
    handles = []
    for j, draws in enumerate(values.T):
        times = np.bincount((draws - outcomes[0]).astype(int), minlength=len(outcomes))
        shares, colour = times / len(draws), palette[j % len(palette)]
        bars: Any = outcomes + 0.8 * ((j + 0.5) / count - 0.5), shares, 0.8 / count
        if rows:
            bars = outcomes, _ROW_HEIGHT * shares, 0.8, -j
        handles.append(ax.bar(*bars, color=colour, alpha=0.7))
    ax.set_xticks(outcomes[:: math.ceil(len(outcomes) / 10)])
    return handles


def _densities(ax: Axes, values: Floats, palette: Floats, rows: bool = False) -> list[Any]:
    """Over each other or, as `rows`, from the top down and equally high."""
    handles = []
    for j, draws in enumerate(values.T):
        colour, finite = tuple(palette[j % len(palette)]), draws[np.isfinite(draws)]
        low, high = np.quantile(finite, [0.001, 0.999])
        if high - low <= 1e-9 * abs(high):
            spike = functools.partial(ax.vlines, ymin=-j, ymax=_ROW_HEIGHT - j)
            handles.append((spike if rows else ax.axvline)(low, color=colour, linewidth=1.2))
            continue
        x, height = _density(finite, low, high)
        base, height = (-j, _ROW_HEIGHT * height / height.max() - j) if rows else (0, height)
        ax.fill_between(x, height, base, color=colour, alpha=0.25, linewidth=0)
        handles += ax.plot(x, height, color=colour, linewidth=1.2)
    ax.set_ylim(bottom=0)
    return handles


def _density(draws: Floats, low: float, high: float) -> tuple[Floats, Floats]:
    """A Gaussian kernel of Silverman's width. Reflecting it at the ends keeps it within the draws,
    and so a probability within 0 and 1."""
    quartiles = np.ptp(np.quantile(draws, [0.25, 0.75])) / 1.34
    width = 0.9 * min(draws.std(), quartiles or math.inf) * len(draws) ** -0.2
    counts, edges = np.histogram(draws, _GRID_POINTS, (low, high))
    x, step = (edges[1:] + edges[:-1]) / 2, edges[1] - edges[0]
    kernel = np.exp(-0.5 * (np.arange(-_GRID_POINTS, _GRID_POINTS + 1) * step / width) ** 2)
    smooth = np.convolve(np.pad(counts, _GRID_POINTS, "symmetric"), kernel / kernel.sum(), "valid")
    return x, smooth / (len(draws) * step)
