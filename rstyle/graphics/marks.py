"""Drawing points and lines from arrays, as R's `type`, `pch`, `col` and `lty` ask."""

from typing import Any

import numpy as np

from rstyle.core.arguments import number
from rstyle.core.arrays import Floats
from rstyle.core.errors import warn
from rstyle.graphics.canvas import Axes
from rstyle.graphics.colours import colours
from rstyle.graphics.look import Look, recycled
from rstyle.graphics.symbols import line_style, magnitudes, symbol, symbol_codes

SYMBOL_POINTS = 4.8  # a symbol's width at cex=1
MOST_VECTOR_MARKS = 10_000  # more go into a PDF or an SVG as an image
_STEPS = {"s": "steps-post", "S": "steps-pre"}


def draw(ax: Axes, x: Floats, y: Floats, look: Look) -> None:
    """Draw the pairs. One with a missing or infinite value is left out, and breaks a line."""
    shown = np.isfinite(x) & np.isfinite(y)
    for name, values in (("x", x), ("y", y)):
        if name in look.log and (hidden := shown & (values <= 0)).any():
            warn(f"{hidden.sum()} {name} values are not positive, and are left off the log axis.")
            shown &= ~hidden
    if not shown.all():
        x, y = np.where(shown, x, np.nan), np.where(shown, y, np.nan)
    if look.type == "n":
        ax.update_datalim(np.column_stack([x, y]))
        ax.autoscale_view()
    if look.type == "h":
        style = line_styles(look, 1)[0] | {"color": _each(colours(look.col), np.arange(len(x)))}
        ax.vlines(x, 0, y, **style, rasterized=len(x) > MOST_VECTOR_MARKS)
    if look.type in "lbosS":
        ax.plot(x, y, drawstyle=_STEPS.get(look.type, "default"), **line_styles(look, 1)[0])
    if look.type in "pbo":
        _draw_points(ax, x, y, np.flatnonzero(shown), look)


def line_styles(look: Look, count: int) -> list[dict[str, Any]]:
    """Matplotlib's keywords for each of several lines."""
    palette = colours(look.col)
    styles = recycled(look.lty, count, line_style)
    widths = recycled(look.lwd, count, lambda lwd: number("lwd", lwd, 0))
    return [
        {
            "color": tuple(palette[i % len(palette)].tolist()),
            "linestyle": styles[i] or "None",
            "linewidth": widths[i] or 0,
        }
        for i in range(count)
    ]


def _draw_points(ax: Axes, x: Floats, y: Floats, rows: Any, look: Look) -> None:
    paints = {"col": colours(look.col), "bg": colours(look.bg, "bg"), "": np.zeros((1, 4))}
    sizes, widths = (magnitudes(name, getattr(look, name)) for name in ("cex", "lwd"))
    kinds, codes = symbol_codes(look.pch)
    codes = codes[rows % len(codes)]
    for code, kind in enumerate(kinds):
        if not len(own := rows[codes == code]):
            continue
        marker, fill, scale = symbol(kind)
        ax.scatter(
            x[own],
            y[own],
            s=(SYMBOL_POINTS * scale * _each(sizes, own)) ** 2,
            marker=marker,
            facecolors=_each(paints[fill], own),
            edgecolors=_each(paints["col"], own),
            linewidths=0 if fill == "col" else 0.75 * _each(widths, own),
            rasterized=len(rows) > MOST_VECTOR_MARKS,
            zorder=2,
        )


def _each(values: Any, rows: Any) -> Any:
    """The recycled values of these rows. One value stays one, which is much quicker to draw."""
    return values if len(values) == 1 else values[rows % len(values)]
