"""R's graphical arguments, and the frame that they put around a plot: titles, limits and axes."""

import dataclasses
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from rstyle.core.arguments import choice, number, whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import ArgumentError, RStyleError, listing, suggestion
from rstyle.design.conversion import to_value
from rstyle.design.values import Logical, Numeric, Times, Value
from rstyle.plots.canvas import INK, Axes

# Keywords that keep a user's text from being read as mathematics or TeX.
AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}

TITLES = ("main", "sub", "xlab", "ylab", "cex_main", "cex_lab", "cex_axis", "las", "bty")
FRAME = (*TITLES, "xlim", "ylim", "log", "asp", "axes", "xaxt", "yaxt")
LINE = ("col", "lty", "lwd")
POINT = ("col", "bg", "pch", "cex", "lwd")
MARKS = ("type", "lty", *POINT)

_SIDES = {
    "l": ("left", "bottom"),
    "o": ("left", "bottom", "right", "top"),
    "7": ("right", "top"),
    "c": ("left", "bottom", "top"),
    "u": ("left", "bottom", "right"),
    "]": ("right", "bottom", "top"),
    "n": (),
}


@dataclasses.dataclass(frozen=True, eq=False)
class Look:
    """Each field is R's argument of that name."""

    type: str = "p"
    col: Any = INK
    bg: Any = "transparent"
    pch: Any = 1
    cex: Any = 1
    lty: Any = 1
    lwd: Any = 1
    main: Any = None
    sub: Any = None
    xlab: Any = None
    ylab: Any = None
    xlim: Any = None
    ylim: Any = None
    log: str = ""
    asp: float | None = None
    axes: bool = True
    xaxt: str = "s"
    yaxt: str = "s"
    las: int | None = None
    bty: str | None = None
    cex_main: float = 1
    cex_lab: float = 1
    cex_axis: float | None = None


def read_look(
    verb: str, given: Mapping[str, Any], allowed: Collection[str], **defaults: Any
) -> Look:
    """The user's `**graphics` over a plot's own defaults. Those not `allowed` are refused."""
    for name in given:
        if name not in allowed:
            hint = suggestion(name, allowed) or f" It has {listing(dict.fromkeys(allowed), 30)}."
            raise ArgumentError(f"{verb}() has no argument '{name}' for this kind of plot.{hint}")
    look = Look(**defaults | {name: value for name, value in given.items() if value is not None})
    choice("type", look.type, tuple("plbohsSn"))
    if look.log not in ("", "x", "y", "xy", "yx"):
        raise RStyleError(f'log= must be "x", "y" or "xy", not {look.log!r}.')
    return look


def finish(ax: Axes, look: Look) -> Axes:
    """Give a plot its titles, scales and limits. Call it once the data is drawn."""
    title_size, label_size = (
        size * number(name, getattr(look, name), 0)
        for name, size in (("cex_main", 11), ("cex_lab", 10))
    )
    if look.main is not None:
        ax.set_title(str(look.main), size=title_size, color=INK, **AS_TEXT)
    below = "\n".join(str(text) for text in (look.xlab, look.sub) if text is not None)
    for axis, label in ((ax.xaxis, below or look.xlab), (ax.yaxis, look.ylab)):
        if label is not None:
            axis.set_label_text(str(label), size=label_size, color=INK, **AS_TEXT)
    for name in "xy":
        _scale(ax, name, name in look.log, getattr(look, f"{name}lim"))
        if choice(f"{name}axt", getattr(look, f"{name}axt"), ("s", "n")) == "n" or not look.axes:
            getattr(ax, f"{name}axis").set_ticks([])
    if look.asp is not None:
        ax.set_aspect(number("asp", look.asp, 1e-12))
    if look.cex_axis is not None:
        ax.tick_params(labelsize=9 * number("cex_axis", look.cex_axis, 0))
    if look.las is not None:
        las = whole_number("las", look.las, 0, 3)
        ax.tick_params("x", labelrotation=90 * (las >= 2))
        ax.tick_params("y", labelrotation=90 * (las in (0, 3)))
    if box := look.bty if look.axes else "n":
        sides = _SIDES[choice("bty", str(box).lower(), tuple(_SIDES))]
        for side, spine in ax.spines.items():
            spine.set_visible(side in sides)
    return ax


def _scale(ax: Axes, name: str, logarithmic: bool, limits: Any) -> None:
    from matplotlib import ticker

    axis = getattr(ax, f"{name}axis")
    if logarithmic:
        ax.set(**{f"{name}scale": "log"})
        low, high = axis.get_view_interval()
        if high < 2000 * low:  # too few powers of ten to label the axis with
            few = ticker.AutoLocator() if high < 6 * low else ticker.LogLocator(subs=(1, 2, 5))
            axis.set(major_locator=few, minor_locator=ticker.NullLocator())
            axis.set_major_formatter("{x:g}")
    if limits is None:
        return
    ends = positions(to_value(limits), f"{name}lim=")
    if ends.shape != (2,) or not np.isfinite(ends).all() or (logarithmic and ends.min() <= 0):
        kind = "positive numbers" if logarithmic else "numbers"
        raise RStyleError(f"{name}lim= must be two {kind}, not {limits!r}.")
    # An end moves out a little where a symbol would be cut in half.
    scale = axis.get_transform()
    ends, extremes = scale.transform(ends), scale.transform(axis.get_data_interval())
    room = 0.03 * (ends - ends[::-1])
    touched = (np.abs(ends[:, None] - extremes) < np.abs(room[0]) / 2).any(axis=1)
    ax.set(**{f"{name}lim": scale.inverted().transform(ends + room * touched)})


def positions(value: Value, label: str) -> Floats:
    """Where numbers or dates lie along an axis."""
    if isinstance(value, Times):
        return value.values if value.span else value.counted_in("days")
    if not isinstance(value, Numeric | Logical):
        raise RStyleError(f"{label} must be numbers or dates, but it is {value.kind}.")
    return value.values


def name_ticks(ax: Axes, name: str, at: Sequence[float] | Floats, labels: Sequence[str]) -> None:
    """Put names along the "x" or the "y" axis, slanted or thinned where they would collide."""
    inches = ax.bbox.size["xy".index(name)] / ax.figure.dpi
    step = max(1, int(np.ceil(len(labels) / (6.5 * inches))))
    crowded = name == "x" and (max(map(len, labels), default=0) + 1) * len(labels) > 15 * inches
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    getattr(ax, f"{name}axis").set_ticks(at[::step], labels[::step], **slant, **AS_TEXT)


def recycled(given: Any, size: int, read: Callable[[Any], Any] = lambda item: item) -> list[Any]:
    """One entry for each of `size` things, repeated as R does. A missing entry is None."""
    items = np.ravel(np.array(given, dtype=object)).tolist() or [None]
    found = [None if item is None or item != item else read(item) for item in items]
    return [found[i % len(found)] for i in range(size)]
