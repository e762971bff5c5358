"""Binomial and Poisson draws. The caller holds the stream's lock.

A small mean is drawn by inverting one uniform, and a large one by rejection. A parameter is an
array with one value for each draw, or with just one for them all.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats, Ints, Mask
from rstyle.numerics.random.attempts import repeat
from rstyle.numerics.random.continuous import uniforms
from rstyle.numerics.random.rejection import Binomial, Poisson
from rstyle.numerics.random.stream import STREAM, blocks

# Up to this many draws by rejection, a Python loop is quicker than setting up arrays.
_FEW = 200


def binomials(count: int, size: Floats, prob: Floats) -> Ints:
    """Draws for sizes above 0 and probabilities strictly between 0 and 1."""
    p = np.minimum(prob, 1 - prob)

    def invert(u: Floats, n: Floats, p: Floats) -> Ints:
        odds = p / (1 - p)
        return _invert(u, np.exp(n * np.log1p(-p)), odds * (n + 1), odds)

    draws = _draw(count, size * p < 30, invert, Binomial, *np.broadcast_arrays(size, p))
    return np.where(prob > 0.5, size.astype(np.int64) - draws, draws)


def poissons(count: int, mean: Floats) -> Ints:
    """Draws for means above 0."""

    def invert(u: Floats, mean: Floats) -> Ints:
        return _invert(u, np.exp(-mean), mean, np.zeros(1))

    return _draw(count, mean < 10, invert, Poisson, mean)


def _draw(
    count: int,
    small: Mask,
    invert: Callable[..., Ints],
    method: type[Binomial | Poisson],
    *parameters: Floats,
) -> Ints:
    if small.all():
        return invert(uniforms(count), *parameters)
    if count > _FEW and all(np.ptp(values) == 0 for values in parameters):
        sampler = method(*(values.item(0) for values in parameters))
        return repeat(sampler.attempt, count).astype(np.int64)
    # Each draw has its own method, and where it ends decides where the next begins.
    small, *columns = (np.broadcast_to(values, count) for values in (small, *parameters))
    draws = np.empty(count)
    cached: Callable[..., Any] = functools.lru_cache(maxsize=256)(method)
    for block in blocks(count):
        rows = zip(*(values[block].tolist() for values in (small, *columns)), strict=True)
        draws[block] = [STREAM.uniform() if row[0] else cached(*row[1:]).draw() for row in rows]
    draws[small] = invert(draws[small], *(values[small] for values in columns))
    return draws.astype(np.int64)


def _invert(u: Floats, at_zero: Floats, a: Floats, b: Floats) -> Ints:
    """The quantiles at u of the distributions in which P(k) = P(k - 1) (a / k - b)."""
    counts = np.zeros(len(u), dtype=np.int64)
    for block in blocks(len(u)):
        mass, a_here, b_here = (v if len(v) == 1 else v[block] for v in (at_zero, a, b))
        # Small means keep the counts within a byte, which adds quickest.
        passed, left, k = np.zeros(len(u[block]), dtype=np.uint8), u[block] - mass, 0
        while (beyond := left >= 0).any():
            k += 1
            passed += beyond.view(np.uint8)
            mass = mass * np.maximum(a_here / k - b_here, 0)
            left -= mass
        counts[block] = passed
    return counts
