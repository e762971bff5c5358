"""The parts that the printouts of fits and of their summaries share."""

import math

from rstyle.core.settings import current
from rstyle.printing import numbers


def model_digits(digits: int | None = None) -> int:
    """The significant digits in a model's printout."""
    return digits or max(3, current().digits - 3)


def coefficients_heading(aliased: int) -> str:
    return "Coefficients:" + f" ({aliased} not defined because of singularities)" * bool(aliased)


def omitted_note(count: int) -> list[str]:
    noun = "observation" if count == 1 else "observations"
    return [f"  ({count} {noun} deleted due to missingness)"] if count else []


def statistic(x: float, digits: int) -> str:
    """A summary statistic, as C's %g writes it."""
    return (f"{x:.{digits}g}" if math.isfinite(x) else undefined(x, digits)).rjust(digits + 1)


def undefined(x: float, digits: int | None = None) -> str:
    """A number that is NaN, not NA, when it is missing: the result of 0/0."""
    return "NaN" if math.isnan(x) else numbers.format_number(x, digits)
