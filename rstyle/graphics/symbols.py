"""R's plotting symbols (`pch`) and line types (`lty`), in matplotlib's terms."""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from rstyle.core.arguments import whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing
from rstyle.rlang.conversion import to_value
from rstyle.rlang.levels import as_coded
from rstyle.rlang.values import Factor, Numeric, Text

# Each symbol is one or two of matplotlib's markers, laid over each other.
_SHAPES = "s o ^ + x D v sx +x D+ o+ ^v s+ ox s^ s o ^ D o o o s D ^ v".split()  # noqa: SIM905
_SCALES = {18: 0.75, 19: 1.1, 20: 0.7}
_LINES = {
    "blank": "None",
    "solid": "-",
    "dashed": "--",
    "dotted": ":",
    "dotdash": "-.",
    "longdash": (0, (7, 3)),
    "twodash": (0, (2, 2, 6, 2)),
}


class Symbol(NamedTuple):
    marker: Any
    fill: str  # the argument that colours its inside: "col", "bg" or ""
    scale: float = 1.0


def symbol(pch: Any) -> Symbol:
    """A number from 0 to 25, or one character."""
    from matplotlib.markers import MarkerStyle
    from matplotlib.path import Path
    from matplotlib.textpath import TextPath

    if pch == ".":
        return Symbol("s", "col", 0.2)
    if isinstance(pch, str):
        if len(pch) != 1 or pch.isspace():
            raise RStyleError(f"pch= must be a number from 0 to 25 or one character, not {pch!r}.")
        glyph = TextPath((0, 0), pch)
        box = glyph.get_extents()
        centred = Path(glyph.vertices - box.get_points().mean(axis=0), glyph.codes)
        return Symbol(centred, "col", max(box.size) / 5)  # matplotlib gives every path one size
    number = whole_number("pch", pch, 0, len(_SHAPES) - 1)
    marker: Any = _SHAPES[number]
    if len(marker) > 1 or marker in "+x":
        parts = (
            part.get_path().transformed(part.get_transform()) for part in map(MarkerStyle, marker)
        )
        marker = Path.make_compound_path(*parts)
    fill = "" if number < 15 else "col" if number < 21 else "bg"
    return Symbol(marker, fill, _SCALES.get(number, 1.0))


def line_style(lty: Any) -> Any:
    """A number, a name such as "dashed", or lengths on and off such as "44"."""
    styles = list(_LINES.values())
    if isinstance(lty, Real):
        number = whole_number("lty", lty, 0)
        return styles[number and (number - 1) % 6 + 1]
    if isinstance(lty, str):
        if lty in _LINES or lty in styles:
            return _LINES.get(lty, lty)
        if len(lty) in (2, 4, 6, 8) and set(lty.lower()) <= set("123456789abcdef"):
            return 0, tuple(int(digit, 16) for digit in lty)
    raise RStyleError(f"lty= must be a number or one of {listing(_LINES)}, not {lty!r}.")


def magnitudes(name: str, given: Any) -> Floats:
    value = to_value(given)
    if not isinstance(value, Numeric) or not len(value) or (value.values < 0).any():
        raise RStyleError(f"{name}= must be one or more numbers that are not negative.")
    return np.nan_to_num(value.values)


def symbol_codes(pch: Any) -> tuple[list[Any], Any]:
    """The distinct symbols, and each entry's position among them. Groups count from 1."""
    value = to_value(pch)
    if not len(value):
        raise RStyleError("pch= is empty.")
    coded = as_coded(value)
    if isinstance(value, Numeric):
        return [float(level) for level in coded.levels], coded.values
    if isinstance(value, Text):
        kinds = [int(level) if level[1:].isdigit() else level for level in value.levels]
        if len(value) > 1:  # of a word for each point, R draws the first letter
            kinds = [kind[:1] if isinstance(kind, str) else kind for kind in kinds]
        return kinds, value.values
    first = 1 if isinstance(value, Factor) else 0
    return list(range(first, first + len(coded.levels))), coded.values
