"""Spine plots: the shares of a factor's levels, in bars as wide as each group is common."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.graphics.bars import EDGE
from rstyle.graphics.canvas import CHARACTER_WIDTH, INK, Axes, new_axes
from rstyle.graphics.colours import colours, greys
from rstyle.graphics.histograms import histogram
from rstyle.graphics.look import FRAME, finish, name_ticks, number_ticks, read_look, span
from rstyle.graphics.variables import finite_values
from rstyle.labelled.cells import labels
from rstyle.numerics.plot_statistics import bin_counts
from rstyle.rlang.values import Factor


def draw_spinogram(x: Floats, y: Factor, ax: Any, graphics: Mapping[str, Any]) -> Axes:
    """The shares of a factor's levels within each cell of a histogram of x."""
    rest, x = dict(graphics), np.where(y.missing(), np.nan, x)
    cells = histogram(finite_values(x, "x"), rest.pop("breaks", "Sturges"))
    breaks, x = cells.breaks, np.where(np.isfinite(x), x, np.nan)
    counts = {
        level: bin_counts(x[(y.values == code) & (x == x)], breaks, True)
        for code, level in enumerate(y.levels)
    }
    return draw_spines(pd.DataFrame(counts), ax, rest, breaks)


def draw_spines(
    table: pd.DataFrame, ax: Any, graphics: Mapping[str, Any], breaks: Floats | None = None
) -> Axes:
    """The shares of the columns within each row, in bars as wide as that row is common."""
    counts = table.to_numpy().T
    shades = greys(np.linspace(0.88, 0.35, len(counts)))
    look, ax = read_look("plot", graphics, (*FRAME, "col"), col=shades), new_axes(ax)
    totals = counts.sum(axis=0)
    widths, shares = totals / (totals.sum() or 1), counts / np.where(totals, totals, 1)
    rights = (widths + 0.02 * (breaks is None)).cumsum()
    centres, bottoms = rights - widths / 2, 1 - shares.cumsum(axis=0)
    fills = np.resize(colours(look.col), (len(counts), 4))
    for share, bottom, fill in zip(shares, bottoms, fills, strict=True):
        ax.bar(centres, share, widths, bottom, color=fill, **EDGE)
    ax.set(xlim=(rights[0] - widths[0] - 0.01, rights[-1] + 0.01), ylim=(0, 1))
    if breaks is None:
        _name_spines(ax, centres, list(labels(table.index)))
    else:
        number_ticks(ax, np.append(0, rights), breaks)
    _name_shares(ax, shares[:, totals.astype(bool).argmax()], list(labels(table.columns)), fills)
    if look.axes and look.yaxt != "n":
        scale = ax.secondary_yaxis("right")
        scale.tick_params(labelsize=9 * (look.cex_axis or 1), length=3, width=0.7, colors=INK)
        scale.spines[:].set(color=INK, linewidth=0.7)
    return finish(ax, look)


def _name_spines(ax: Axes, centres: Floats, names: Sequence[str]) -> None:
    """Under narrow bars the names stand on end."""
    name_ticks(ax, "x", centres, names)
    longest = [max(map(len, name.split() or [""])) + 1 for name in names]
    halves = 9 * CHARACTER_WIDTH * np.array(longest) / 2
    gaps = np.diff(centres) / np.ptp(ax.get_xlim()) * span(ax, "x")
    if (gaps < halves[1:] + halves[:-1]).any():
        for label in ax.get_xticklabels():
            label.set(rotation=90, ha="right", va="center", rotation_mode="anchor")


def _name_shares(ax: Axes, first: Floats, names: Sequence[str], fills: Floats) -> None:
    """Each name has its colour, and lies beside its part of the first bar if all have room."""
    from matplotlib.transforms import offset_copy

    from rstyle.graphics.figures import figure_of

    if first.min() * span(ax, "y") < 12:
        first = np.full(len(first), 1 / len(first))
    at = 1 - first.cumsum() + first / 2
    name_ticks(ax, "y", at, names)
    ax.spines["left"].set_visible(False)
    ax.tick_params("y", length=0, pad=14)
    beside = offset_copy(ax.get_yaxis_transform(), figure_of(ax), x=-6, units="points")
    ax.scatter(0 * at, at, 40, fills, marker="s", transform=beside, clip_on=False, **EDGE)
