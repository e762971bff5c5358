"""Standard uniform and normal draws. The caller holds the stream's lock."""

import numpy as np
from scipy.special import ndtri

from rstyle.core.arrays import Floats
from rstyle.numerics.random.stream import STREAM, blocks

# One uniform is too coarse for the normal's tails: it gives these leading steps, and a second
# uniform gives the rest.
_STEPS = 2.0**27


def uniforms(count: int) -> Floats:
    """Uniform draws on (0, 1)."""
    draws = np.empty(count)
    for block in blocks(count):
        draws[block] = STREAM.take(block.stop - block.start)
    return draws


def normals(count: int) -> Floats:
    """Standard normal draws, by inversion."""
    draws = np.empty(count)
    for block in blocks(count):
        pairs = STREAM.take(2 * (block.stop - block.start))
        draws[block] = ndtri((np.floor(pairs[::2] * _STEPS) + pairs[1::2]) / _STEPS)
    return draws
