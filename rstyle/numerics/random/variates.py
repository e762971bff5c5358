"""`n` draws from each distribution. The caller holds the stream's lock.

A parameter is one number or has one for each draw, and is within its range. As in R, a value that
is certain uses no random numbers.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.numerics.random.continuous import normals, uniforms
from rstyle.numerics.random.stream import blocks

_FEW = 2000  # picking among fewer counts costs more than it saves
_FEW_TRIALS = 100


def _sequential(method: str, n: int, a: Any = 0.0, b: Any = 0.0) -> Floats:
    from rstyle.numerics.random.sequential import draws

    return draws(method, n, a, b)


def _everywhere(condition: Any) -> bool:
    return condition if isinstance(condition, bool) else bool(condition.all())


def _scaled(standard: Callable[[int], Floats], n: int, location: Any, scale: Any) -> Floats:
    if _everywhere(scale > 0):
        draws = standard(n)
    else:
        draws, random = np.zeros(n), np.broadcast_to(scale > 0, n)
        draws[random] = standard(int(random.sum()))
    draws *= scale
    draws += location
    return draws


def uniform(n: int, low: Any, width: Any) -> Floats:
    return _scaled(uniforms, n, low, width)


def normal(n: int, mean: Any, sd: Any) -> Floats:
    return _scaled(normals, n, mean, sd)


def log_normal(n: int, meanlog: Any, sdlog: Any) -> Floats:
    return np.exp(normal(n, meanlog, sdlog))


def logistic(n: int, location: Any, scale: Any) -> Floats:
    return _scaled(lambda m: np.log((u := uniforms(m)) / (1 - u)), n, location, scale)


def weibull(n: int, shape: Any, scale: Any) -> Floats:
    return scale * (-np.log(uniforms(n))) ** (1 / shape)


def exponential(n: int, rate: Any) -> Floats:
    draws = _sequential("EXPONENTIAL", n)
    draws *= 1 / rate
    return draws


def gamma(n: int, shape: Any, scale: Any) -> Floats:
    return _sequential("GAMMA", n, shape, scale)


def chi_squared(n: int, df: Any, ncp: Any = None) -> Floats:
    if ncp is None:
        return gamma(n, df / 2, 2.0)
    return _sequential("NONCENTRAL_CHI_SQUARED", n, df, ncp)


def _mean_square(n: int, df: Any, ncp: Any = None) -> Floats:
    is_finite = np.isfinite(df)
    return np.where(is_finite, chi_squared(n, np.where(is_finite, df, 0), ncp) / df, 1)


def student(n: int, df: Any, ncp: Any = None) -> Floats:
    if ncp is None:
        return _sequential("STUDENT", n, df)
    return normal(n, ncp, 1.0) / np.sqrt(_mean_square(n, df))


def fisher(n: int, df1: Any, df2: Any, ncp: Any = None) -> Floats:
    if ncp is None:
        return _sequential("FISHER", n, df1, df2)
    return _mean_square(n, df1, ncp) / _mean_square(n, df2)


def beta(n: int, shape1: Any, shape2: Any, ncp: Any = None) -> Floats:
    if ncp is None:
        return _sequential("BETA", n, shape1, shape2)
    part = chi_squared(n, 2 * shape1, ncp)
    return part / (part + chi_squared(n, 2 * shape2))


def negative_binomial(n: int, size: Any, mean: Any) -> Floats:
    return _sequential("NEGATIVE_BINOMIAL", n, size, mean)


def _by_block(draw: Callable[..., Any]) -> Callable[..., Any]:
    """Counts are drawn a block at a time, so that what is derived from the parameters stays in
    the cache."""

    def whole(n: int, *parameters: Any) -> Any:
        counts = np.empty(n, dtype=np.int64)
        for block in blocks(n):
            counts[block] = draw(block.stop - block.start, *_picked(block, *parameters))
        return counts

    return whole


def _picked(rows: Any, *parameters: Any) -> list[Any]:
    return [v[rows] if isinstance(v, np.ndarray) and v.ndim else v for v in parameters]


@_by_block
def binomial(n: int, size: Any, prob: Any) -> Any:
    p = np.minimum(prob, 1 - prob)
    mean = size * p
    if not _everywhere((mean > 0) & (mean < 30)):
        return _sequential("BINOMIAL", n, size, prob)
    odds = p / (1 - p)
    # A power is quicker, but it multiplies the rounding error of 1 - p by the number of trials.
    at_zero = (1 - p) ** size if _everywhere(size <= _FEW_TRIALS) else np.exp(size * np.log1p(-p))
    counts = _inverted(uniforms(n), at_zero, odds * (size + 1), odds)
    return counts if _everywhere(prob <= 0.5) else abs(size * (prob > 0.5) - counts.astype(float))


@_by_block
def poisson(n: int, mean: Any) -> Any:
    if not _everywhere((mean > 0) & (mean < 10)):
        return _sequential("POISSON", n, mean)
    return _inverted(uniforms(n), np.exp(-mean), mean, 0.0)


def _inverted(left: Floats, mass: Any, a: Any, b: Any, k: int = 0) -> Any:
    """How many more masses fit in what is `left` of each uniform, from P(k) = `mass`, where
    P(k) = P(k - 1) (a / k - b). Each count takes one uniform, so all can go at once."""
    # Small means keep the counts within a byte, which adds quickest.
    passed = np.zeros(len(left), dtype=np.uint8)
    left -= mass
    while count := np.count_nonzero(beyond := left >= 0):
        k += 1
        passed += beyond.view(np.uint8)
        mass = mass * (a * (1 / k) - b)
        if 8 * count < len(left) > _FEW:  # the long tail goes on alone
            rows = np.flatnonzero(beyond)
            left, mass, a, b = _picked(rows, left, mass, a, b)
            passed[rows] += _inverted(left, mass, a, b, k)
            break
        left -= mass
    return passed
