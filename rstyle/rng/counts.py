"""Binomial and Poisson draws. The caller holds the stream's lock.

A small mean is drawn by inverting one uniform, for all such draws at once. A large one is drawn
by rejection, and how many uniforms that takes decides where the next draw begins.
"""

import functools
import math
from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from rstyle.core.arrays import Floats, Ints, Mask
from rstyle.rng.continuous import exponentials, uniforms
from rstyle.rng.stream import STREAM, blocks

_normal_quantile = NormalDist().inv_cdf


def binomials(size: Floats, prob: Floats) -> Ints:
    """One draw for each size (above 0) and probability (strictly between 0 and 1)."""
    p = np.minimum(prob, 1 - prob)
    small = size * p < 30
    draws, u = _reject_or_defer(small, _binomial_sampler, size, p)
    n, odds = size[small], p[small] / (1 - p[small])
    at_zero = np.exp(n * np.log1p(-p[small]))
    draws[small] = _invert(u, at_zero, odds * (n + 1), odds)
    return np.where(prob > 0.5, size.astype(np.int64) - draws, draws)


def poissons(mean: Floats) -> Ints:
    """One draw for each mean (above 0)."""
    small = mean < 10
    draws, u = _reject_or_defer(small, _poisson_sampler, mean)
    draws[small] = _invert(u, np.exp(-mean[small]), mean[small], np.zeros(len(u)))
    return draws


def _reject_or_defer(
    small: Mask, sampler: Callable[..., Callable[[], int]], *parameters: Floats
) -> tuple[Ints, Floats]:
    """The draws that need rejection, and the uniform that falls to each of the small ones."""
    draws = np.zeros(len(small), dtype=np.int64)
    if small.all():
        return draws, uniforms(len(small))
    deferred = []
    for block in blocks(len(small)):
        rows = zip(*(values[block].tolist() for values in parameters), strict=True)
        for at, (is_small, row) in enumerate(zip(small[block].tolist(), rows, strict=True)):
            if is_small:
                deferred.append(STREAM.uniform())
            else:
                draws[block.start + at] = sampler(*row)()
    return draws, np.array(deferred)


def _invert(u: Floats, at_zero: Floats, a: Floats, b: Floats) -> Ints:
    """The quantiles at u of the distributions in which P(k) = P(k - 1) (a / k - b)."""
    counts = np.zeros(len(u), dtype=np.int64)
    for block in blocks(len(u)):
        mass, left, k = at_zero[block], u[block] - at_zero[block], 0
        while (beyond := left >= 0).any():
            k += 1
            counts[block] += beyond
            mass = mass * np.maximum(a[block] / k - b[block], 0)
            left -= mass
    return counts


@functools.lru_cache(maxsize=64)
def _binomial_sampler(n: float, p: float) -> Callable[[], int]:
    """Algorithm BTPE of Kachitvichyanukul and Schmeiser (1988), in the paper's notation."""
    q = 1 - p
    variance, peak = n * p * q, n * p + p
    mode = int(peak)
    # The hat is a triangle, two parallelograms and two exponential tails; p1..p4 add their areas.
    p1 = int(2.195 * math.sqrt(variance) - 4.6 * q) + 0.5
    middle = mode + 0.5
    left, right = middle - p1, middle + p1
    c = 0.134 + 20.5 / (15.3 + mode)
    a_left, a_right = (peak - left) / (peak - left * p), (right - peak) / (right * q)
    rate_left, rate_right = a_left * (1 + a_left / 2), a_right * (1 + a_right / 2)
    p2 = p1 * (1 + 2 * c)
    p3 = p2 + c / rate_left
    p4 = p3 + c / rate_right

    def log_height(y: int) -> float:
        """log(P(y) / P(mode))."""
        f1, x1, z, w = mode + 1, y + 1, n + 1 - mode, n + 1 - y
        error_f1, error_z, error_x1, error_w = map(_stirling_error, (f1, z, x1, w))
        # Far from the mode the paper adds the last two errors, which should be subtracted.
        sign = 1 if 20 < abs(y - mode) < variance / 2 - 1 else -1
        return (
            middle * math.log(f1 / x1)
            + (n - mode + 0.5) * math.log(z / w)
            + (y - mode) * math.log(w * p / (x1 * q))
            + (error_f1 + error_z + sign * (error_x1 + error_w))
        )

    def accepts(y: int, v: float) -> bool:
        k, log_v = abs(y - mode), math.log(v)
        if 20 < k < variance / 2 - 1:
            normal = -k * k / (2 * variance)
            margin = k / variance * ((k * (k / 3 + 0.625) + 1 / 6) / variance + 0.5)
            if abs(log_v - normal) > margin:
                return log_v < normal
        return log_v <= log_height(y)

    def draw() -> int:
        while True:
            u, v = STREAM.uniform() * p4, STREAM.uniform()
            if u <= p1:
                return int(middle - p1 * v + u)
            if u <= p2:
                x = left + (u - p1) / c
                y, v = int(x), v * c + 1 - abs(middle - x) / p1
            elif u <= p3:
                y, v = int(left + math.log(v) / rate_left), v * (u - p2) * rate_left
            else:
                y, v = int(right - math.log(v) / rate_right), v * (u - p3) * rate_right
            if 0 <= y <= n and 0 < v <= 1 and accepts(y, v):
                return y

    return draw


def _stirling_error(x: float) -> float:
    """log(gamma(x)) less Stirling's approximation to it."""
    if x < 30:
        return math.lgamma(x) - ((x - 0.5) * math.log(x) - x + math.log(math.tau) / 2)
    return (1 / 12 - (1 / 360 - 1 / (1260 * x * x)) / (x * x)) / x


@functools.lru_cache(maxsize=64)
def _poisson_sampler(mean: float) -> Callable[[], int]:
    """Algorithm PD of Ahrens and Dieter (1982): a normal draw, rounded down and corrected."""
    sd, surely_from = math.sqrt(mean), math.floor(mean - 1.1484)

    def masses(k: int) -> tuple[float, float]:
        """The Poisson probability of k, and that of a rounded normal."""
        log_poisson = -mean
        if k > 0:
            gap = mean - k
            log_poisson = k * math.log1p(gap / k) - gap - _stirling_error(k)
            log_poisson -= math.log(math.tau * k) / 2
        b1 = 1 / (24 * mean)
        b2 = 0.3 * b1 * b1
        c3 = b1 * b2 / 7
        c2, c1, c0 = b2 - 15 * c3, b1 - 6 * b2 + 45 * c3, 1 - b1 + 3 * b2 - 15 * c3
        x = (k + 0.5 - mean) ** 2 / mean
        normal = math.exp(-x / 2) / math.sqrt(math.tau * mean) * (((c3 * x + c2) * x + c1) * x + c0)
        return math.exp(log_poisson), normal

    def draw() -> int:
        z = _normal_quantile((int(STREAM.uniform() * 2**27) + STREAM.uniform()) / 2**27)
        k = math.floor(mean + sd * z)
        if k >= surely_from:
            return k
        if k >= 0:
            u = STREAM.uniform()
            if 6 * mean * mean * u >= (mean - k) ** 3:
                return k
            poisson, normal = masses(k)
            if normal * (1 - u) <= poisson:
                return k
        # What the normal lacks is made up from under a double exponential hat.
        while True:
            e, u = exponentials(1).item(), 2 * STREAM.uniform() - 1
            t = 1.8 + math.copysign(e, u)
            if t > -0.6744:
                k = math.floor(mean + sd * t)
                poisson, normal = masses(k)
                if 0.1069 / mean * abs(u) <= (poisson - normal) * math.exp(e):
                    return k

    return draw
