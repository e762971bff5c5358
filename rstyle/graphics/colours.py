"""R's colours: names, hexadecimal codes, palette numbers, and a colour for each group."""

import functools
import json
from importlib import resources
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, suggestion
from rstyle.rlang.conversion import to_value
from rstyle.rlang.levels import as_factor
from rstyle.rlang.values import Coded, Logical, Numeric, Text

PALETTE = ("#000000", "#DF536B", "#61D04F", "#2297E6", "#28E2E5", "#CD0BBC", "#F5C710", "#9E9E9E")
# Okabe and Ito's colours, which colour-blind readers tell apart, for curves that get no col=.
DISTINCT = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
RED = DISTINCT[1]
GREY = "#8C8C8C"


@functools.cache
def _named() -> dict[str, str]:
    text = resources.files("rstyle.graphics").joinpath("colours.json").read_text("ascii")
    return json.loads(text) | {"transparent": "none"}


def colours(given: Any, name: str = "col") -> Floats:
    """A row of red, green, blue and opacity for each entry. A missing one is transparent."""
    from matplotlib.colors import to_rgba_array

    if _is_rgb(given):
        return to_rgba_array(given)
    value = to_value(given)
    if not len(value) or not isinstance(value, Numeric | Logical | Coded):
        raise RStyleError(f"{name}= must be colour names, palette numbers or a factor.")
    if isinstance(value, Text):
        codes = [_code(level) for level in value.levels]
        if all(codes):
            return to_rgba_array([*codes, "none"])[value.values]
        if len(value) == 1 or any(map(_is_name, value.levels)):
            unknown = value.levels[codes.index("")]
            hint = suggestion(unknown, _named()) or ' Use a name such as "grey70", or "#RRGGBB".'
            raise RStyleError(f"{name}= has '{unknown}', which is not a colour.{hint}")
    if isinstance(value, Numeric):
        numbers = np.nan_to_num(value.values).astype(int)
        if numbers.min() < 0:
            raise RStyleError(f"{name}= has a negative number. The palette counts from 1.")
        if numbers.any() and (value.values < 1).any():  # R would leave the zeros undrawn
            numbers = np.nan_to_num(value.values + 1).astype(int)
    elif isinstance(value, Logical):
        numbers = np.nan_to_num(value.values + 1).astype(int)
    else:
        numbers = (as_factor(value) if isinstance(value, Text) else value).values + 1
    return to_rgba_array([*PALETTE, "none"])[np.where(numbers, (numbers - 1) % len(PALETTE), -1)]


def greys(lightness: Floats) -> Floats:
    return lightness[:, None].repeat(3, axis=1)


def _is_name(text: str) -> bool:
    return is_colour(text) and not text.isdecimal()


def is_colour(text: str) -> bool:
    return bool(_code(text))


def _code(text: str) -> str:
    """What matplotlib calls this colour, or nothing. R's names come first: its green differs."""
    from matplotlib.colors import is_color_like

    if text.isdecimal() and int(text):  # a palette number among names
        return PALETTE[(int(text) - 1) % len(PALETTE)]
    own = _named().get(text.replace(" ", "").lower())
    return own or (text if (text[:1] == "#" or ":" in text) and is_color_like(text) else "")


def _is_rgb(given: Any) -> bool:
    """Matplotlib's way: fractions, in a tuple or in the rows of a matrix."""
    if not isinstance(given, tuple | list | np.ndarray) or len(given) == 0:
        return False
    row = given if isinstance(given, tuple) and np.ndim(given[0]) == 0 else given[0]
    shaped = np.shape(row) in ((3,), (4,))
    return shaped and all(isinstance(part, int | float) and 0 <= part <= 1 for part in row)
