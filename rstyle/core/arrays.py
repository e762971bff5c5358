"""Names for the array types that the layers pass to each other, and places within arrays."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise, starmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def consecutive_spans(widths: Iterable[int], start: int = 0) -> list[slice]:
    """Where pieces of these widths stand, one after another."""
    return list(starmap(slice, pairwise(accumulate(widths, initial=start))))


def plus_offset(eta: Floats, offset: Floats | None) -> Floats:
    return eta if offset is None else eta + offset


def pieces_of(stop: int, step: int, start: int = 0) -> Iterator[slice]:
    """Runs of `step` positions, and of at least one."""
    step = max(step, 1)
    return (slice(first, min(first + step, stop)) for first in range(start, stop, step))
