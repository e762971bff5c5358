"""Samples of positions, counted from 0: what R's `sample.int` draws, less one."""

import numpy as np
from scipy.linalg.lapack import dlaswp

from rstyle.core.arrays import Floats, Ints
from rstyle.numerics.random.integers import below, below_shrinking
from rstyle.numerics.random.stream import STREAM
from rstyle.numerics.random.weighted import weighted_positions

# Past this population, R draws a sample of up to half of it by discarding repeats.
_LARGE_POPULATION = 10**7


def sample_positions(
    n: int, size: int | None = None, replace: bool = False, prob: Floats | None = None
) -> Ints:
    """`sample(n, size, replace, prob) - 1`; by default a permutation. Arguments are trusted."""
    size = n if size is None else size
    with STREAM.lock:
        if size == 0:
            return np.empty(0, dtype=np.int64)
        if prob is not None:
            return weighted_positions(prob, size, replace)
        if replace:
            return below(n, size)
        if n > _LARGE_POPULATION and size <= n / 2:
            return _without_repeats(n, size)
        return _shuffled(n, below_shrinking(n, size))


def _shuffled(n: int, slots: Ints) -> Ints:
    """What each slot yields in turn, when the last item left moves into the slot just drawn."""
    if len(slots) * 100 < n:
        moved: dict[int, int] = {}
        drawn = []
        for last, slot in zip(range(n - 1, -1, -1), slots.tolist(), strict=False):
            drawn.append(moved.get(slot, slot))
            moved[slot] = moved.get(last, last)
        return np.array(drawn, dtype=np.int64)
    # Seen from the far end, these are the row interchanges of a pivoted factorisation.
    items = np.arange(n - 1.0, -1.0, -1.0)[:, None]
    return dlaswp(items, n - 1 - slots, overwrite_a=True)[: len(slots), 0].astype(np.int64)


def _without_repeats(n: int, size: int) -> Ints:
    """Independent positions below n, skipping any that have come up before."""
    positions = np.empty(0, dtype=np.int64)
    # n is never drawn, and keeps each search inside the array.
    seen = np.array([n])
    while len(positions) < size:
        draws = below(n, size - len(positions))
        distinct, first = _first_of_each(draws, n)
        places = np.searchsorted(seen, distinct)
        new = seen[places] != distinct
        seen = np.insert(seen, places[new], distinct[new])
        keep = np.zeros(len(draws), dtype=bool)
        keep[first[new]] = True
        positions = np.concatenate([positions, draws[keep]])
    return positions


def _first_of_each(draws: Ints, n: int) -> tuple[Ints, Ints]:
    """The distinct draws below n in ascending order, and where each first appears."""
    bits = len(draws).bit_length()
    if n << bits >= 2**63:
        return np.unique(draws, return_index=True)
    # Sorting each draw packed with its place is several times quicker than a stable argsort.
    packed = np.sort(draws << bits | np.arange(len(draws)))
    packed = packed[np.diff(packed >> bits, prepend=-1) > 0]
    return packed >> bits, packed & (1 << bits) - 1
