"""Numbers and tables as fixest writes them."""

import math
import sys
import textwrap
from collections.abc import Sequence

from rstyle.core.arrays import Floats
from rstyle.core.settings import current
from rstyle.printing import numbers
from rstyle.printing.matrices import matrix_lines
from rstyle.printing.pvalues import stars
from rstyle.printing.text import justify


def plain_number(x: float) -> str:
    """Up to six decimals; one, with commas, from 10 on; and a bare exponent at the extremes."""
    size = abs(x)
    if not math.isfinite(x):
        return numbers.format_number(x)
    if x and not 1e-3 <= size < 1e9:
        power = math.floor(math.log10(size))
        return f"{x / 10.0**power:.4g}e{power:+d}"
    if size >= 10:
        return f"{x:,.{int(x % 1 != 0)}f}"
    return f"{x:.{5 if size >= 1 else 6}f}".rstrip("0").rstrip(".")


def aligned(labels: Sequence[str], cells: Sequence[str]) -> list[str]:
    return [f"{a}: {b}" for a, b in zip(justify(labels, True), cells, strict=True)]


def in_two_columns(measures: Sequence[tuple[str, float]], left: int) -> list[str]:
    """The first `left` measures, with the others to their right."""
    labels, cells = [label for label, _ in measures], [plain_number(x) for _, x in measures]
    signed = any(cell.startswith("-") for cell in cells[left:])
    second = [" " * (signed and not cell.startswith("-")) + cell for cell in cells[left:]]
    columns = aligned(labels[:left], justify(cells[:left], True)), aligned(labels[left:], second)
    height = max(map(len, columns))
    padded = (justify(column + [""] * (height - len(column))) for column in columns)
    return [f"{a}   {b}".rstrip() for a, b in zip(*padded, strict=True)]


def _rounded(column: list[float]) -> list[str]:
    """To the decimals that give the smallest six digits or, if it is tiny, three."""
    least = min((abs(x) for x in column if math.isfinite(x)), default=0)
    if least:
        power = math.floor(math.log10(least))
        decimals = 2 - power if power < -5 else min(max(5 - power, 1), 6)
        column = [numbers.round(x, decimals) for x in column]
    return numbers.format_numbers(column, na="NaN")


def coefficient_lines(values: Floats, names: Sequence[str], headings: Sequence[str]) -> list[str]:
    *columns, ps = values.T.tolist()
    is_negligible = [p < sys.float_info.epsilon for p in ps]
    shown = numbers.format_numbers(
        [0 if low else p for p, low in zip(ps, is_negligible, strict=True)], 5, na="NaN"
    )
    shown = ["< 2.2e-16" if low else p.strip() for p, low in zip(shown, is_negligible, strict=True)]
    marks = justify([stars(p).strip() for p in ps])
    return matrix_lines([*map(_rounded, columns), shown, marks], names, [*headings, ""])


def wrapped(text: str) -> list[str]:
    width = int(0.9 * current().width)
    return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
