"""Vectorising a method whose draws take a varying number of uniforms.

Where a draw begins depends on every draw before it. So an attempt is made from each place in the
stream at once, and only then are the attempts that follow on from each other picked out.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.numerics.random.stream import BLOCK, STREAM


class Attempts(NamedTuple):
    """For each place: the value drawn from there (NaN if rejected), and the uniforms used."""

    values: Floats
    lengths: Ints


def repeat(attempt: Callable[[int], Attempts], count: int) -> Floats:
    """`count` accepted values. `attempt(n)` peeks at the stream and tries its next n places."""
    draws = np.empty(count)
    done = 0
    while done < count:
        values, lengths = attempt(min(3 * (count - done), BLOCK))
        starts = _chain(lengths)
        kept = starts[~np.isnan(values[starts])][: count - done]
        draws[done : done + len(kept)] = values[kept]
        done += len(kept)
        last = kept[-1] if done == count else starts[-1]
        STREAM.skip(int(last + lengths[last]))
    return draws


def _chain(lengths: Ints) -> Ints:
    """The places reached from 0, moving on by the length of each."""
    end = len(lengths)
    # Python walks in strides of up to 16 attempts, and NumPy fills in between.
    jumps = [np.append(np.minimum(np.arange(end) + lengths, end), end)]
    for _ in range(min(4, end // 256)):
        jumps.append(jumps[-1].take(jumps[-1]))
    stride = jumps.pop().data
    visited, at = [], 0
    while at < end:
        visited.append(at)
        at = stride[at]
    starts = np.array(visited)
    for jump in reversed(jumps):
        starts = np.column_stack([starts, jump[starts]]).ravel()
    return starts[starts < end]
