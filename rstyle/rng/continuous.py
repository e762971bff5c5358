"""Standard uniform, normal and exponential draws. The caller holds the stream's lock."""

import math

import numpy as np
from scipy.special import ndtri

from rstyle.core.arrays import Floats
from rstyle.rng.stream import BLOCK, STREAM, blocks, chain

# One uniform is too coarse for the normal's tails: it gives these leading steps, and a second
# uniform gives the rest.
_STEPS = 2.0**27

_LOG_2 = math.log(2)
# Ahrens and Dieter's q: the partial sums of log(2)^k / k!, far enough for any 32-bit uniform.
_Q = np.cumsum([_LOG_2**k / math.factorial(k) for k in range(1, 17)])
_WHOLE_PARTS = np.cumsum([0.0] + [_LOG_2] * 33)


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
        ndtri((np.floor(pairs[::2] * _STEPS) + pairs[1::2]) / _STEPS, out=draws[block])
    return draws


def exponentials(count: int) -> Floats:
    """Standard exponential draws, by algorithm SA of Ahrens and Dieter (1972)."""
    draws = np.empty(count)
    done = 0
    while done < count:
        # Read every uniform as if a draw began there, then keep the draws that really do.
        window = min(2 * (count - done), 2 * BLOCK)
        ahead = STREAM.peek(window + len(_Q))
        # Doubling a uniform until it passes 1 gives the whole part; the excess is a new uniform.
        mantissa, exponent = np.frexp(ahead[:window])
        is_power_of_two = mantissa == 0.5
        excess = 2 * mantissa - 1 + is_power_of_two
        long = np.flatnonzero(excess > _Q[0])
        lengths = np.ones(window, dtype=np.intp)
        lengths[long] = 2 + np.searchsorted(_Q, excess[long])
        starts = chain(lengths)[: count - done]
        fractions = excess[starts]
        # A long draw takes its fraction from the least of its further uniforms.
        long = np.flatnonzero(fractions > _Q[0])
        first, extra = starts[long] + 1, lengths[starts[long]] - 1
        least = ahead[first]
        for offset in range(1, extra.max(initial=0)):
            least = np.minimum(least, ahead[first + np.minimum(offset, extra - 1)])
        fractions[long] = least * _LOG_2
        wholes = _WHOLE_PARTS[is_power_of_two[starts] - exponent[starts]]
        draws[done : done + len(starts)] = wholes + fractions
        done += len(starts)
        STREAM.skip(int(starts[-1] + lengths[starts[-1]]))
    return draws
