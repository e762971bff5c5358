"""The parts that the printouts of fits and of their summaries share."""

import math
from collections.abc import Sequence
from typing import Any

from rstyle.core.settings import current
from rstyle.printing import numbers
from rstyle.printing.matrices import matrix_lines
from rstyle.printing.vectors import named_vector


def model_digits(digits: int | None = None) -> int:
    """The significant digits in a model's printout."""
    return digits or max(3, current().digits - 3)


def coefficients_heading(aliased: int) -> str:
    return "Coefficients:" + f" ({aliased} not defined because of singularities)" * bool(aliased)


def quartile_lines(quartiles: Sequence[float], digits: int, zapped: bool = False) -> list[str]:
    """Of residuals. With `zapped`, one that is tiny beside the others shows as 0."""
    shown = numbers.zapsmall(quartiles, digits + 1) if zapped else quartiles
    return named_vector(numbers.format_numbers(shown, digits), ("Min", "1Q", "Median", "3Q", "Max"))


def triangle_lines(cells: Any, rows: Sequence[str], columns: Sequence[str]) -> list[str]:
    """The cells below the diagonal of a square, as correlations are shown."""
    size = len(rows)
    below = [[cells[i][j] if i > j else "" for i in range(1, size)] for j in range(size - 1)]
    return matrix_lines(below, rows[1:], columns[:-1], right=False)


def omitted_note(count: int) -> list[str]:
    noun = "observation" if count == 1 else "observations"
    return [f"  ({count} {noun} deleted due to missingness)"] if count else []


def statistic(x: float, digits: int) -> str:
    """A summary statistic, as C's %g writes it."""
    return (f"{x:.{digits}g}" if math.isfinite(x) else undefined(x, digits)).rjust(digits + 1)


def undefined(x: float, digits: int | None = None) -> str:
    """A number that is NaN, not NA, when it is missing: the result of 0/0."""
    return "NaN" if math.isnan(x) else numbers.format_number(x, digits)
