"""R's graphical arguments, and the frame that they put around a plot: titles, limits and axes."""

import dataclasses
import textwrap
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from rstyle.core.arguments import choice, flag, number, one_of, whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import ArgumentError, RStyleError, nearest_or_all
from rstyle.graphics.canvas import CHARACTER_WIDTH, INK, Axes
from rstyle.graphics.colours import colours
from rstyle.graphics.symbols import line_style, magnitudes, symbol, symbol_codes
from rstyle.rlang.conversion import to_value
from rstyle.rlang.values import Logical, Numeric, Times, Value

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


def _limits(name: str, given: Any) -> Floats:
    ends = positions(to_value(given), f"{name}=")
    if ends.shape != (2,) or not np.isfinite(ends).all() or ends[0] == ends[1]:
        raise RStyleError(f"{name}= must be two different numbers, not {given!r}.")
    return ends


# Each gives an argument in the form that drawing needs, from its name and what the user wrote.
_READERS: dict[str, Callable[[str, Any], Any]] = {
    "type": lambda name, given: choice(name, given, tuple("plbohsSn")),
    "bty": lambda name, given: choice(name, str(given).lower(), tuple(_SIDES)),
    "las": lambda name, given: whole_number(name, given, 0, 3),
    "asp": lambda name, given: number(name, given, 1e-12),
    "axes": flag,
    **dict.fromkeys(("col", "bg"), lambda name, given: colours(given, name)),
    **dict.fromkeys(("cex", "lwd"), magnitudes),
    **dict.fromkeys(("xlim", "ylim"), _limits),
    **dict.fromkeys(("xaxt", "yaxt"), one_of("s", "n")),
    **dict.fromkeys(
        ("cex_main", "cex_lab", "cex_axis"), lambda name, given: number(name, given, 0)
    ),
}


def read_look(
    verb: str, given: Mapping[str, Any], allowed: Collection[str], **defaults: Any
) -> Look:
    """The user's `**graphics` over a plot's own defaults. Those not `allowed` are refused.

    Call it before making the axes, so that a refusal leaves no figure open and uses up no panel.
    """
    for name in given:
        if name not in allowed:
            hint = nearest_or_all(name, dict.fromkeys(allowed), "Its graphical parameters are", 30)
            raise ArgumentError(f"{verb}() has no argument '{name}' for this kind of plot.{hint}")
    own = {
        name: _READERS[name](name, value) if name in _READERS else value
        for name, value in given.items()
        if value is not None
    }
    look = Look(**defaults | own)
    if "pch" in own:
        for kind in symbol_codes(look.pch)[0]:
            symbol(kind)
    recycled(look.lty, 0, line_style)
    if look.log not in ("", "x", "y", "xy", "yx"):
        raise RStyleError(f'log= must be "x", "y" or "xy", not {look.log!r}.')
    for name in look.log:
        if (ends := getattr(look, f"{name}lim")) is not None and min(ends) <= 0:
            raise RStyleError(f"{name}lim= must be two positive numbers on a log axis.")
    return look


def finish(ax: Axes, look: Look) -> Axes:
    """Give a plot its titles, scales and limits. Call it once the data is drawn."""
    if look.main is not None:
        size = 11 * look.cex_main
        ax.set_title(wrapped(look.main, span(ax, "x"), size), size=size, color=INK, **AS_TEXT)
    for name, texts in (("x", (look.xlab, look.sub)), ("y", (look.ylab,))):
        axis, size = getattr(ax, f"{name}axis"), 10 * look.cex_lab
        if lines := [wrapped(text, span(ax, name), size) for text in texts if text is not None]:
            axis.set_label_text("\n".join(lines), size=size, color=INK, **AS_TEXT)
        _scale(ax, name, name in look.log, getattr(look, f"{name}lim"))
        if getattr(look, f"{name}axt") == "n" or not look.axes:
            axis.set_ticks([])
    if look.asp is not None:
        ax.set_aspect(look.asp)
    if look.cex_axis is not None:
        ax.tick_params(labelsize=9 * look.cex_axis)
    if look.las is not None:
        ax.tick_params("x", labelrotation=90 * (look.las >= 2))
        ax.tick_params("y", labelrotation=90 * (look.las in (0, 3)))
    if box := look.bty if look.axes else "n":
        for side, spine in ax.spines.items():
            spine.set_visible(side in _SIDES[box])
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
    # An end moves out a little where a symbol would be cut in half.
    scale = axis.get_transform()
    ends, extremes = scale.transform(limits), scale.transform(axis.get_data_interval())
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


def span(ax: Axes, name: str) -> float:
    """The points that text has along the "x" or the "y" axis."""
    return float(ax.bbox.size["xy".index(name)] * 72 / ax.figure.dpi)


def wrapped(text: object, points: float, size: float) -> str:
    """Text of this font size, broken at spaces into lines that are about so many points long."""
    width = max(int(points / (CHARACTER_WIDTH * max(size, 1))), 1)
    return "\n".join(
        line
        if len(line) <= width
        else textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False)
        for line in str(text).split("\n")
    )


def name_ticks(ax: Axes, name: str, at: Sequence[float] | Floats, labels: Sequence[str]) -> None:
    """Put names along the "x" or the "y" axis: wrapped, slanted or thinned where they collide."""
    size, slant = 9, {}
    room = span(ax, name) / max(len(labels), 1)
    step = int(np.ceil(1.2 * size / room))
    shown = [wrapped(label, 0.9 * room, size) for label in labels[::step]]
    longest = max((len(line) for label in shown for line in label.split("\n")), default=0)
    if name == "y" or (longest + 1) * CHARACTER_WIDTH * size > room * step:
        lines = max(room // (2.4 * size), 1)  # that fit beside the next name
        needed = (max(map(len, labels), default=0) + 6) * CHARACTER_WIDTH * size / lines
        reach = max(0.35 * span(ax, "y" if name == "x" else "x"), needed)
        shown = [wrapped(label, reach, size) for label in labels[::step]]
        slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if name == "x" else {}
    getattr(ax, f"{name}axis").set_ticks(at[::step], shown, **slant, **AS_TEXT)


def number_ticks(ax: Axes, at: Floats, values: Floats) -> None:
    """Put numbers at uneven places along the x axis, without those that would overprint."""
    low, high = ax.get_xlim()
    shown, free = {}, -np.inf
    for place, label in zip(at, map("{:g}".format, values), strict=True):
        centre = (place - low) / (high - low) * span(ax, "x")
        half = 9 * CHARACTER_WIDTH * (len(label) + 1) / 2
        if centre - half >= free:
            shown[place], free = label, centre + half
    ax.set_xticks(list(shown), list(shown.values()))


def recycled(given: Any, size: int, read: Callable[[Any], Any] = lambda item: item) -> list[Any]:
    """One entry for each of `size` things, repeated as R does. A missing entry is None."""
    items = np.ravel(np.array(given, dtype=object)).tolist() or [None]
    found = [None if item is None or item != item else read(item) for item in items]
    return [found[i % len(found)] for i in range(size)]


def each_look(look: Look, count: int) -> list[Look]:
    """A look for each of several series, among which the colours and the styles are recycled."""
    kinds, codes = symbol_codes(look.pch)
    shared: dict[str, Any] = {
        name: recycled(getattr(look, name), count) for name in ("lty", "lwd", "cex")
    }
    shared["pch"] = [kinds[code] if code >= 0 else None for code in np.resize(codes, count)]
    shared |= {name: np.resize(colours(getattr(look, name)), (count, 4)) for name in ("col", "bg")}
    return [
        dataclasses.replace(look, **{name: each[i : i + 1] for name, each in shared.items()})
        for i in range(count)
    ]
