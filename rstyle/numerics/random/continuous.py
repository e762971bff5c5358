"""Standard uniform, normal and exponential draws. The caller holds the stream's lock."""

import math

import numpy as np
from scipy.special import ndtri

from rstyle.core.arrays import Floats, Ints
from rstyle.numerics.random.attempts import Attempts, repeat
from rstyle.numerics.random.stream import STREAM, blocks

# One uniform is too coarse for the normal's tails: it gives these leading steps, and a second
# uniform gives the rest.
_STEPS = 2.0**27

_LOG_2 = math.log(2)
# Ahrens and Dieter's q: the partial sums of log(2)^k / k!, far enough for any 32-bit uniform.
_Q = np.cumsum([_LOG_2**k / math.factorial(k) for k in range(1, 17)])
_WHOLE_PARTS = np.cumsum([0.0] + [_LOG_2] * 33)
_DOUBLINGS = 2.0 ** np.arange(1, 35)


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
        draws[block] = normal_from(pairs[::2], pairs[1::2])
    return draws


def normal_from(first: Floats | float, second: Floats | float) -> Floats:
    """The normal draw that two uniforms make."""
    return ndtri((np.floor(first * _STEPS) + second) / _STEPS)


def exponentials(count: int) -> Floats:
    """Standard exponential draws."""
    return repeat(lambda places: exponentials_at(np.arange(places)), count)


def exponential() -> float:
    """One standard exponential draw: `exponentials_at` for the next place alone."""
    first = STREAM.uniform()
    whole = -math.frexp(first * (1 - 2.0**-53))[1]
    fraction = first * _DOUBLINGS[whole] - 1
    if extra := int(_Q.searchsorted(fraction)):
        fraction = min(STREAM.uniform() for _ in range(extra + 1)) * _LOG_2
    return float(_WHOLE_PARTS[whole] + fraction)


def exponentials_at(places: Ints) -> Attempts:
    """Algorithm SA of Ahrens and Dieter (1972), from each of these places ahead in the stream."""
    ahead = STREAM.peek(int(places.max()) + 1 + len(_Q))
    # Doubling a uniform until it passes 1 gives the whole part; the excess is a new uniform.
    first = ahead[places]
    wholes = -np.frexp(first * (1 - 2.0**-53))[1].astype(np.intp)
    fractions = first * _DOUBLINGS[wholes] - 1
    # If it is too large, the fraction comes from the least of several further uniforms.
    lengths = np.ones(len(places), dtype=np.intp)
    long = np.flatnonzero(fractions > _Q[0])
    excess, least = fractions[long], ahead[places[long] + 1]
    for extra, bound in enumerate(_Q[1:], start=2):
        if len(long) == 0:
            break
        least = np.minimum(least, ahead[places[long] + extra])
        fractions[long], lengths[long] = least * _LOG_2, 1 + extra
        more = np.flatnonzero(excess > bound)
        long, excess, least = long[more], excess[more], least[more]
    return Attempts(_WHOLE_PARTS[wholes] + fractions, lengths)
