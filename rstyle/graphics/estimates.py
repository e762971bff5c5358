"""Estimates with their intervals, and the guides that are drawn beside them."""

from typing import Any

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.graphics.canvas import INK, Axes
from rstyle.graphics.colours import GREY

_MOST_RUG_TICKS = 2000


def mark_no_effect(ax: Axes, value: float, axis: str = "y") -> None:
    line = ax.axhline if axis == "y" else ax.axvline
    line(value, color=GREY, linestyle="--", linewidth=0.8, zorder=0)


def draw_estimates(
    ax: Axes, at: Floats, values: Any, bounds: list[Floats], style: dict[str, Any], apart: bool
) -> Any:
    """A curve in its bands or, `apart`, points on their bars. The widest `bounds` come first."""
    for k, (low, high) in enumerate(map(np.transpose, bounds)):
        if apart:
            ax.vlines(at, low, high, color=style["color"], linewidth=1 + 1.8 * k)
        else:
            ax.fill_between(at, low, high, color=style["color"], alpha=0.18, linewidth=0)
    if apart:
        style = style | {"linestyle": "None", "marker": "o", "markerfacecolor": "white"}
    return ax.plot(at, values, **style)[0]


def draw_rug(ax: Axes, observed: Floats, low: float, high: float) -> None:
    shown = np.unique(observed[(low <= observed) & (observed <= high)])
    shown = shown[:: len(shown) // _MOST_RUG_TICKS + 1]
    ax.margins(y=0.06)
    ax.vlines(shown, 0, 0.022, INK, transform=ax.get_xaxis_transform(), linewidth=0.5, alpha=0.6)
