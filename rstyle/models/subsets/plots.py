"""Plots of a subset search."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from rstyle.core.arguments import choice
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.graphics.canvas import Axes, new_axes
from rstyle.graphics.colours import GREY, RED, colours
from rstyle.graphics.look import FRAME, MARKS, TITLES, finish, name_ticks, read_look
from rstyle.graphics.marks import draw

if TYPE_CHECKING:
    from rstyle.models.subsets.result import Subsets
    from rstyle.models.subsets.summary import ErrorBySize, SubsetsSummary

# Each criterion's title, and the sign that makes less better.
_CRITERIA = {
    "bic": ("BIC", 1),
    "cp": ("Cp", 1),
    "adjr2": ("Adjusted R²", -1),
    "rsq": ("R²", -1),
    "rss": ("RSS", 1),
}


def _criterion(scale: Any) -> str:
    spelt = str(scale).lower()
    return choice("scale", "rsq" if spelt == "r2" else spelt, tuple(_CRITERIA))


def _finite(values: Floats, scale: str) -> Ints:
    if not len(found := np.flatnonzero(np.isfinite(values))):
        raise RStyleError(f'No model has a finite "{scale}". Plot scale="rss" instead.')
    return found


def plot_variables(
    x: "Subsets", scale: str = "bic", *, labels: Any = None, ax: Any = None, **graphics: Any
) -> Axes:
    """A row for each model, the best on top, with its columns filled in."""
    title, sign = _CRITERIA[scale := _criterion(scale)]
    values, greys = x._criteria()[scale], np.linspace(0.1, 0.8, 64)[:, None].repeat(3, axis=1)
    look = read_look("plot", graphics, (*TITLES, "col"), col=greys, ylab=title, bty="o")
    names = x.xnames if labels is None else list(map(str, labels))
    if len(names) != len(x.xnames):
        raise RStyleError(f"labels= has {len(names)} entries for {len(x.xnames)} columns.")
    rows = _finite(values, scale)
    rows = rows[(sign * values[rows]).argsort(kind="stable")]
    shades, spread = colours(look.col), np.ptp(values[rows]) or 1
    behind_best = np.abs(values[rows] - values[rows[0]]) / spread
    depth = (behind_best * (len(shades) - 1)).round().astype(int)
    chosen = np.array([np.isin(x.order, x.models[row].columns) for row in rows])
    ax = new_axes(ax, (max(5.6, 1.5 + 0.17 * min(len(names), 80)), 4.8))
    cells = np.where(chosen[..., None], shades[depth][:, None], 0.0)
    ax.imshow(cells, aspect="auto", interpolation="none")
    decimals = max(0, 2 - int(np.floor(np.log10(spread))))
    name_ticks(ax, "x", range(len(names)), names)
    name_ticks(ax, "y", range(len(rows)), [f"{value:.{decimals}f}" for value in values[rows]])
    return finish(ax, look)


def plot_criterion(
    x: "SubsetsSummary", scale: str = "bic", *, ax: Any = None, **graphics: Any
) -> Axes:
    """A line through the best model of each size, with the best of all marked."""
    title, sign = _CRITERIA[scale := _criterion(scale)]
    sizes, values = x.which.index.to_numpy(float), getattr(x, scale).to_numpy()
    rows = _finite(values, scale)
    first = np.isin(np.arange(len(sizes)), np.unique(sizes, return_index=True)[1])
    ax = _by_size(sizes[first], values[first], title, ax, graphics, (sizes[~first], values[~first]))
    best = rows[(sign * values[rows]).argmin()]
    ax.scatter(sizes[best], values[best], s=45, color=RED, zorder=3)
    return ax


def plot_error(x: "ErrorBySize", *, ax: Any = None, **graphics: Any) -> Axes:
    sizes, error, se = (each.to_numpy(float) for each in (x.errors.columns, x.error, x.se))
    ax = _by_size(sizes, error, "Cross-validated mean squared error", ax, graphics, None)
    ax.vlines(sizes, error - se, error + se, color="0.72", linewidth=0.9, zorder=1)
    ax.scatter(x.size, x.error[x.size], s=45, color=RED, zorder=3)
    return ax


def _by_size(sizes: Floats, values: Floats, ylab: str, ax: Any, graphics: Any, others: Any) -> Axes:
    defaults = {"xlab": "Number of variables", "ylab": ylab, "type": "o", "pch": 20}
    look, ax = read_look("plot", graphics, FRAME + MARKS, **defaults), new_axes(ax)
    draw(ax, sizes, values, look)
    if others is not None:
        draw(ax, others[0], others[1], replace(look, type="p", col=GREY))
    ax.locator_params("x", integer=True)
    return finish(ax, look)
