"""Regular sequences."""

import math
import sys
from collections.abc import Sized
from typing import Any

import numpy as np

from rstyle.core.arguments import finite, number, public
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.rlang.arguments import LARGEST_INTEGER, within_limit
from rstyle.rlang.library.registry import Registry
from rstyle.rlang.values import LONG, Value, all_integers

builtin = Registry()


def _is_integer(from_: Value | None = None, by: Value | None = None, **others: Value) -> bool:
    """In R, seq(1e5, 3e5, by = 1e5) holds doubles, whose levels are spelt 1e+05."""
    if by is not None:
        return all_integers(by, from_ or others.get("to") or by)
    return from_ is None or not others.keys() & {"length_out", "along_with"}


@builtin.whole_column("seq", is_integer=_is_integer)
@public
def seq(
    from_: Any = None,
    to: float | None = None,
    by: float | None = None,
    length_out: float | None = None,
    along_with: Sized | None = None,
) -> Ints | Floats:
    """A regular sequence that includes both its ends.

    Whole steps give integers, unless one is negative: NumPy would refuse `10 ** seq(2, -2)`.

    >>> seq(2, 10, by=4)
    array([ 2,  6, 10])
    >>> seq(0, 1, length_out=3)
    array([0. , 0.5, 1. ])
    >>> seq(3)
    array([1, 2, 3])
    """
    if from_ is not None and all(other is None for other in (to, by, length_out, along_with)):
        from_, to, along_with = (None, None, from_) if np.ndim(from_) else (1, from_, None)
    if along_with is not None:
        length_out = np.size(along_with)  # type: ignore[arg-type]
    start, end, step = _finite("from_", from_), _finite("to", to), _finite("by", by)
    if length_out is None:
        values = up_to(1 if start is None else start, 1 if end is None else end, step)
    else:
        length = within_limit(math.ceil(number("length_out", length_out, 0, LARGEST_INTEGER)))
        values = _of_length(start, end, step, length)
    return values.astype(float) if len(values) and min(values[0], values[-1]) < 0 else values


def _of_length(
    start: float | None, end: float | None, step: float | None, length: int
) -> Ints | Floats:
    if start is not None and end is not None:
        if step is not None:
            raise RStyleError("seq() has too many arguments: leave out to=, by= or length_out=.")
        return np.linspace(start, end, length)
    step = 1 if step is None else step
    if end is not None:
        return end - np.arange(length - 1, -1, -1) * step
    return (1 if start is None else start) + np.arange(length) * step


def _finite(name: str, value: Any) -> float | None:
    """The number, as an int where it is whole and a double counts that far."""
    if value is None:
        return None
    value = finite(name, value)
    return int(value) if value.is_integer() and abs(value) < LONG else value


def up_to(start: float, end: float, step: float | None) -> Ints | Floats:
    if abs(end - start) <= 100 * sys.float_info.epsilon * max(abs(start), abs(end)):
        return np.array([start])
    if step == 0 or (step is not None and (end - start) / step < 0):
        raise RStyleError(f"by={step} never leads from {start} to {end}: it has the wrong sign.")
    # R lets the last value pass the end by a rounding error, more so in `from:to`.
    steps = abs(end - start) + 2**-23 if step is None else (end - start) / step + 1e-10
    counted = np.arange(within_limit(np.floor(steps) + 1))
    if step is None:
        return start + counted * (1 if end > start else -1)
    values = start + counted * step
    if values.dtype.kind == "f" and (values[-1] - end) * step > 0:
        values[-1] = end
    return values
