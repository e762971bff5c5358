"""Log densities, for parameters within their ranges.

Most are built from Loader's (2000) form of a Poisson probability, in which no large terms cancel,
so they keep their digits at any number of trials or degrees of freedom.
"""

from typing import Any

import numpy as np
from scipy import special

from rstyle.core.arrays import Floats

_LOG_TAU = np.log(2 * np.pi)


def _at_own_mean(k: Floats) -> Floats:
    """The log of the Poisson probability of k, when the mean is k."""
    r = 1 / (k * k)
    stirling_error = (1 / 12 - (1 / 360 - (1 / 1260 - (1 / 1680 - r / 1188) * r) * r) * r) / k
    direct = special.xlogy(k, k) - k - special.gammaln(k + 1)
    return np.where(k < 15, direct, -stirling_error - (_LOG_TAU + np.log(k)) / 2)


def half_deviance(k: Floats, mean: Floats) -> Floats:
    excess = k - mean
    log_ratio = np.copysign(np.log1p(np.abs(excess) / np.minimum(k, mean)), excess)
    if not np.isinf(log_ratio).any():
        return k * log_ratio - excess
    log_ratio = np.where(np.isinf(log_ratio), np.log(k) - np.log(mean), log_ratio)
    return np.where((k == 0) | (mean == np.inf), mean, k * log_ratio - excess)


def poisson(k: Floats, mean: Floats) -> Floats:
    """k need not be whole."""
    return np.where(k == 0, -mean, _at_own_mean(k) - half_deviance(k, mean))


def _split(a: Floats, b: Floats, p: Floats, q: Floats) -> Floats:
    """Of a successes and b failures, whose chances are p and q."""
    n = a + b
    return poisson(a, n * p) + poisson(b, n * q) - _at_own_mean(n)


def _within(x: Floats, high: Any, inside: Floats) -> Floats:
    return np.where((x < 0) | (x > high) | (x == np.inf), -np.inf, inside)


def _at_end(is_end: Any, power: Floats, if_flat: Any, elsewhere: Floats) -> Floats:
    """Near an end, the density goes as the distance to this power."""
    if not is_end.any():
        return elsewhere
    return np.where(is_end, np.where(power == 0, if_flat, -power * np.inf), elsewhere)


def binomial(k: Floats, size: Floats, prob: Floats) -> Floats:
    return _within(k, size, _split(k, size - k, prob, 1 - prob))


def negative_binomial(k: Floats, size: Floats, mean: Floats) -> Floats:
    found = _split(size, k, size / (size + mean), mean / (size + mean)) - np.log1p(k / size)
    if (size > 1e15).any():
        found = np.where(size > 1e15 * np.maximum(1, (k + mean) ** 2), poisson(k, mean), found)
    return np.where((size == 0) & (k == k), np.log(k == 0, dtype=float), found)


def gamma(x: Floats, shape: Floats, scale: Floats) -> Floats:
    found = poisson(shape, x / scale) + np.log(shape) - np.log(x)
    return _within(x, np.inf, _at_end(x == 0, shape - 1, -np.log(scale), found))


def chi_squared(x: Floats, df: Floats) -> Floats:
    return gamma(x, df / 2, np.array(2.0))


def beta(x: Floats, a: Floats, b: Floats) -> Floats:
    found = _split(a, b, x, 1 - x) + np.log(a * b / (a + b)) - np.log(x * (1 - x))
    return _within(
        x, 1, _at_end(x == 0, a - 1, np.log(b), _at_end(x == 1, b - 1, np.log(a), found))
    )


def fisher(x: Floats, df1: Floats, df2: Floats) -> Floats:
    a, b = df1 / 2, df2 / 2
    found = _split(a, b, a * x / (a * x + b), b / (a * x + b)) + np.log(a * b / (a + b)) - np.log(x)
    if np.isinf(a + b).any():
        limits = [np.where(x == 1, np.inf, x * 0 - np.inf), gamma(x, a, 1 / a)]
        limits.append(gamma(1 / x, b, 1 / b) - 2 * np.log(x))
        found = np.select([np.isinf(a) & np.isinf(b), np.isinf(b), np.isinf(a)], limits, found)
    return _within(x, np.inf, _at_end(x == 0, a - 1, 0, found))


def student(x: Floats, df: Floats) -> Floats:
    df = np.minimum(df, 1e100)
    at_zero = -special.betaln(df / 2, 0.5) - np.log(df) / 2
    log_base = np.log1p(x * x / df)
    if np.isinf(log_base).any():
        log_base = np.where(np.isinf(log_base), 2 * np.log(np.abs(x)) - np.log(df), log_base)
    return at_zero - (df + 1) / 2 * log_base


def normal(x: Floats, mean: Floats, sd: Floats) -> Floats:
    found = -0.5 * ((x - mean) / sd) ** 2 - (np.log(sd) + _LOG_TAU / 2)
    return found if sd.all() else np.where(sd == 0, spike(x, mean), found)


def spike(x: Floats, at: Floats) -> Floats:
    return np.select([x == at, np.abs(x - at) > 0], [np.inf, -np.inf], np.nan)


def log_normal(x: Floats, meanlog: Floats, sdlog: Floats) -> Floats:
    log_x = np.log(x)
    return np.where(x <= 0, -np.inf, normal(log_x, meanlog, sdlog) - log_x)


def logistic(x: Floats, location: Floats, scale: Floats) -> Floats:
    z = -np.abs((x - location) / scale)
    return z - 2 * np.log1p(np.exp(z)) - np.log(scale)


def uniform(x: Floats, low: Floats, width: Floats) -> Floats:
    return np.where((x == x) & (width > 0), _within(x - low, width, -np.log(width)), np.nan)


def exponential(x: Floats, rate: Floats) -> Floats:
    return _within(x, np.inf, np.log(rate) - rate * x)


def weibull(x: Floats, shape: Floats, scale: Floats) -> Floats:
    log_z = np.log(x / scale)
    found = np.log(shape / scale) + (shape - 1) * log_z - np.exp(shape * log_z)
    return _within(x, np.inf, _at_end(x == 0, shape - 1, -np.log(scale), found))
