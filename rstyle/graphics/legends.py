"""Legends."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rstyle.core.arguments import choice, number, public, whole_number
from rstyle.core.errors import RStyleError
from rstyle.graphics.canvas import INK, Axes, last_axes
from rstyle.graphics.colours import colours
from rstyle.graphics.look import AS_TEXT, Look, positions, recycled, span, wrapped
from rstyle.graphics.marks import SYMBOL_POINTS, line_styles
from rstyle.graphics.symbols import symbol
from rstyle.rlang.conversion import label_of, to_value

PLACES = {
    "topleft": "upper left",
    "top": "upper center",
    "topright": "upper right",
    "left": "center left",
    "center": "center",
    "right": "center right",
    "bottomleft": "lower left",
    "bottom": "lower center",
    "bottomright": "lower right",
}


@public
def legend(
    x: Any,
    y: Any = None,
    legend: Any = None,
    *,
    fill: Any = None,
    col: Any = INK,
    lty: Any = None,
    lwd: Any = None,
    pch: Any = None,
    pt_bg: Any = "transparent",
    pt_cex: Any = 1,
    text_col: Any = INK,
    cex: float = 1,
    bty: str = "o",
    title: str | None = None,
    ncol: int = 1,
    horiz: bool = False,
    inset: float = 0,
    ax: Any = None,
) -> Axes:
    """Add a legend at a place such as "topleft", or with its top left corner at (x, y).

    Each entry has a line if `lty` or `lwd` is given, a symbol if `pch` is, and a box if `fill` is.

    >>> ax = plot([1, 4, 9])
    >>> ax = legend("topleft", ["data", "fit"], pch=[1, None], lty=[None, 1], col=[1, 2])
    >>> [entry.get_text() for entry in ax.get_legend().get_texts()]
    ['data', 'fit']
    """
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    if isinstance(x, str) and legend is None:
        y, legend = None, y
    if legend is None or isinstance(x, str) != (y is None):
        raise RStyleError('legend() needs a place and labels, as in legend("topleft", ["a", "b"]).')
    count = len(to_value(legend))
    labels = [label or "" for label in recycled(legend, count, label_of)]
    has_line = lty is not None or lwd is not None
    pens = Look(col=col, lty=int(has_line) if lty is None else lty, lwd=1 if lwd is None else lwd)
    styles, backgrounds = line_styles(pens, count), colours(pt_bg, "pt_bg")
    sizes = recycled(pt_cex, count, lambda size: SYMBOL_POINTS * number("pt_cex", size, 0))
    handles: list[Any] = []
    for i, (style, mark) in enumerate(zip(styles, recycled(pch, count, symbol), strict=True)):
        if mark:
            inside = {"col": style["color"], "bg": backgrounds[i % len(backgrounds)], "": "none"}
            style |= {"marker": mark.marker, "ms": sizes[i] * mark.scale, "mfc": inside[mark.fill]}
            style["mew"] = 0 if mark.fill == "col" else 0.75
        handles.append(Line2D([], [], **style))
    if fill is not None:
        fills = colours(fill, "fill")
        boxes = [Patch(fc=fills[i % len(fills)], ec=INK, lw=0.6) for i in range(count)]
        handles = list(zip(boxes, handles, strict=True))
    options: dict[str, Any] = {
        "frameon": choice("bty", bty, ("o", "n")) == "o",
        "fontsize": 9 * number("cex", cex, 0),
        "ncols": count if horiz else whole_number("ncol", ncol, 1),
        "handlelength": 2.2 if has_line else 1,
        "labelcolor": colours(text_col, "text_col").tolist(),
    }
    ax, gap = last_axes("legend", ax), number("inset", inset)
    if isinstance(x, str):
        options["loc"] = PLACES[choice("x", x, tuple(PLACES))]
        options["bbox_to_anchor"] = (gap, gap, 1 - 2 * gap, 1 - 2 * gap)
    else:
        corner = [positions(to_value(at), name) for name, at in (("x", x), ("y", y))]
        if any(len(at) != 1 for at in corner):
            raise RStyleError("legend() needs one x and one y, for its top left corner.")
        options |= {"loc": "upper left", "bbox_to_anchor": np.ravel(corner), "borderaxespad": 0}
        options["bbox_transform"] = ax.transData
    if (earlier := ax.get_legend()) is not None:
        ax.add_artist(earlier)
    add_legend(ax, handles, labels, title, **options)
    return ax


def add_legend(
    ax: Axes, handles: Sequence[Any], labels: Sequence[str], title: Any = None, **options: Any
) -> None:
    """A legend whose labels are shown as they are. `options` are matplotlib's."""
    style: dict[str, Any] = {"fontsize": 9, "frameon": False, "fancybox": False, "edgecolor": "0.8"}
    style |= options
    # Matplotlib drops a label that starts with an underscore, so the words go in afterwards.
    box = ax.legend(handles, ["-"] * len(labels), **style)
    for entry, label in zip(box.get_texts(), labels, strict=True):
        entry.set(text=wrapped(label, 0.75 * span(ax, "x"), style["fontsize"]), **AS_TEXT)
    if title is not None:
        box.set_title(str(title))
        box.get_title().set(size=style["fontsize"], **AS_TEXT)
