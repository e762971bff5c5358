"""P-values, their stars, and the legend that explains the stars."""

import functools
import math
import sys
import textwrap

from rstyle.core.settings import Settings, current
from rstyle.printing.numbers import Numbers, as_list, format_number, format_numbers

_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."), (1, " "))


def format_pvalues(p: Numbers, digits: int, eps: float = sys.float_info.epsilon) -> list[str]:
    """R's `format.pval()`: large and small values formatted apart, and a bound below `eps`."""
    values = as_list(p)
    cells = ["NA"] * len(values)
    large: list[int] = []
    small: list[int] = []
    negligible = []
    for i, x in enumerate(values):
        if x < eps:
            negligible.append(i)
        elif x == x:
            power = math.floor(math.log10(x)) if x > 0 else -50
            (large if power >= -3 or (power == -4 and digits > 1) else small).append(i)
    width = 0
    for group in (large, small):
        if group:
            formatted = format_numbers([values[i] for i in group], digits)
            for i, cell in zip(group, formatted, strict=True):
                cells[i] = cell
                width = max(width, len(cell))
    if negligible:
        bound = _bound(eps, max(1, digits - 2), width)
        for i in negligible:
            cells[i] = bound
    return cells


def _bound(eps: float, digits: int, width: int) -> str:
    """`< eps`, shortened to sit among other cells of this width (0 if there are none)."""
    if width and digits + 6 > width:
        digits = max(1, width - 7)
    return ("<" if digits == 1 and width <= 6 else "< ") + format_number(eps, digits)


def stars(p: float) -> str:
    """The mark of a p-value's significance; nothing for a missing one."""
    for limit, mark in _STARS:
        if p <= limit:
            return mark
    return ""


def legend() -> list[str]:
    """The lines that follow a table with stars."""
    return list(_legend(current()))


@functools.lru_cache(maxsize=8)
def _legend(settings: Settings) -> list[str]:
    opening, closing = "‘’" if settings.useFancyQuotes else "''"
    steps = (f"{opening}{mark}{closing} {format_number(limit)}" for limit, mark in _STARS)
    codes = " ".join([format_number(0), *steps])
    rule, pieces = "---\n", [codes]
    if len(codes) > settings.width:
        wrapped = textwrap.wrap(
            codes, settings.width - 5, break_long_words=False, break_on_hyphens=False
        )
        pieces = ["  " + line for line in wrapped]
    # R fills the lines by bytes, with an allowance for the rule and for the quotes.
    room = settings.width + len(rule) + max(len(piece.encode()) - len(piece) for piece in pieces)
    lines = [rule + "Signif. codes:  "]
    for piece in pieces:
        if len((lines[-1] + piece).encode()) > room:
            lines.append("")
        lines[-1] += piece
    return "\n".join(lines).split("\n")


# As fixest and pscl write it, whatever the options.
PLAIN_LEGEND = "Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1"
