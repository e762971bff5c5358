"""R's rounding, and its choice of digits and notation for a set of numbers."""

import builtins
import functools
import math
from collections.abc import Iterable
from itertools import groupby
from math import isfinite
from typing import Any

from rstyle.core.settings import current

Numbers = Iterable[Any]

_RELIABLE_DIGITS = 15
_MOST_DECIMALS = 350
_LARGEST_EXPONENT = 308
_LARGEST_EXACT_POWER = 27  # of ten, in the extended precision that R uses
_DIGITS_PER_BIT = math.log10(2)


def as_list(values: Numbers) -> list[Any]:
    """Plain Python numbers, which format much faster than NumPy's."""
    return values.tolist() if hasattr(values, "tolist") else list(values)


def format_numbers(
    values: Numbers, digits: int | None = None, nsmall: int = 0, na: str = "NA"
) -> list[str]:
    """R's `format()`: one width and notation, in which every number shows `digits` digits.

    Fixed notation has at least `nsmall` decimals. NaN is written as `na`.
    """
    numbers = as_list(values)
    finite = list(filter(isfinite, numbers))
    width, style = _notation(finite, digits or current().digits, nsmall) if finite else (0, "f")
    if len(finite) < len(numbers):
        width = max(width, *(len(_word(x, na)) for x in numbers if not isfinite(x)))
    template = f"%{width}{style}"
    # Adding zero turns -0.0 into 0.0.
    return [template % (x + 0.0) if isfinite(x) else _word(x, na).rjust(width) for x in numbers]


def format_number(x: float, digits: int | None = None) -> str:
    """One number, as R's `format()`, `print()` and `cat()` write it."""
    return format_numbers((x,), digits)[0]


def as_character(x: float) -> str:
    """R's `as.character()` of a double, which labels a factor's levels."""
    return format_number(x, _RELIABLE_DIGITS)


def _word(x: float, na: str) -> str:
    return "Inf" if x > 0 else "-Inf" if x < 0 else na


def _notation(finite: list[float], digits: int, nsmall: int) -> tuple[int, str]:
    """The width and the `%` style that suit all these numbers: fixed, unless that is wider."""
    sizes = sorted(map(abs, finite))
    decimals, most_digits, farthest_power = 0, 1, 0
    for size, _ in groupby(sizes):
        needed, power = _significant(size, digits)
        if needed > most_digits:
            most_digits = needed
        if needed - power - 1 > decimals:
            decimals = needed - power - 1
        if -power > farthest_power:
            farthest_power = -power
        # From here up, no number can need more digits or more decimals.
        if most_digits == digits and digits - power - 1 <= decimals and size:
            break
    decimals = min(decimals, _MOST_DECIMALS)
    lowest, highest = min(finite), max(finite)
    left = max(_width_before_point(x, digits) for x in {lowest, highest})
    if sizes[-1] > 1e99:
        farthest_power = max(farthest_power, _significant(sizes[-1], digits)[1])
    exponent_width = len("e+100" if farthest_power >= 100 else "e+10")
    scientific = (lowest < 0) + most_digits + (most_digits > 1) + exponent_width
    if left + decimals + (decimals > 0) > scientific + current().scipen:
        return scientific, f".{most_digits - 1}e"
    decimals = max(decimals, nsmall)
    return left + decimals + (decimals > 0), f".{decimals}f"


def _significant(size: float, digits: int) -> tuple[int, int]:
    """Rounded to `digits`: how many are left without trailing zeros, and the power of ten."""
    mantissa, _, exponent = ("%.*e" % (digits - 1, size)).partition("e")  # noqa: UP031 (faster)
    return len(mantissa.rstrip("0")) - 1 or 1, int(exponent)


def _width_before_point(x: float, digits: int) -> int:
    """The sign and the whole part, in fixed notation."""
    size = abs(x)
    power = _significant(size, digits)[1] if size > 9 else 0
    # 9996 to three digits is 1e+04, but fixed notation does not round it up.
    if 0 < power <= _LARGEST_EXACT_POWER and digits <= _RELIABLE_DIGITS:
        power -= size < 10**power - 0.5 / 10 ** max(digits - power, 0)
    return (x < 0) + power + 1


@functools.cache
def _power_of_ten(exponent: int) -> float:
    """By repeated squaring, whose rounding errors are R's; `10.0**exponent` has other ones."""
    power, square = 1.0, 10.0
    for bit in reversed(f"{abs(exponent):b}"):
        if bit == "1":
            power *= square
        square *= square
    return power if exponent >= 0 else 1 / power


def round(x: float, digits: int = 0) -> float:
    """R's `round()`: the nearer of the two neighbouring doubles with `digits` decimals, or the
    even one. Python's goes by the exact binary value instead, so it differs at 0.15 and the like.
    """
    if not isfinite(x) or x == 0:
        return x
    if not 0 < abs(digits) <= _LARGEST_EXPONENT:
        return builtins.round(float(x), digits)
    size = abs(x)
    if digits + (math.frexp(size)[1] - 0.5) * _DIGITS_PER_BIT > _RELIABLE_DIGITS:
        return x
    scale = _power_of_ten(digits)
    scaled = size * scale
    below = math.floor(scaled)
    down, up = below / scale, math.ceil(scaled) / scale
    rounds_up = up - size < size - down or (up - size == size - down and below % 2)
    return math.copysign(up if rounds_up else down, x)


def signif(x: float, digits: int = 6) -> float:
    """R's `signif()`: round to significant digits."""
    if not isfinite(x) or x == 0 or digits > 22:
        return x
    digits = max(digits, 1)
    decimals = digits - 1 - math.floor(math.log10(abs(x)))
    if abs(decimals) > _LARGEST_EXPONENT:
        return float(f"{x:.{digits - 1}e}")
    scale = _power_of_ten(abs(decimals))
    if decimals > 0:
        return builtins.round(x * scale) / scale
    return builtins.round(x / scale) * scale


def zapsmall(values: Numbers, digits: int | None = None) -> list[float]:
    """R's `zapsmall()`: round away what is negligible beside the largest number."""
    numbers = as_list(values)
    decimals = current().digits if digits is None else digits
    largest = max((abs(x) for x in numbers if x == x), default=0)
    if largest > 0:
        decimals = math.floor(max(0, decimals - math.log10(largest)) + 0.5)
    return [round(x, decimals) for x in numbers]
