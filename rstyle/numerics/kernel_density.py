"""Kernel density estimates, and rules for their bandwidth."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, warn
from rstyle.numerics import descriptive

_PAIR_BINS = 1000
_OVERSMOOTHED = 1.144  # no density calls for more than this times sd / n^(1/5)


class Kernel(NamedTuple):
    """A density that is 0 outside (-1, 1), or the normal one."""

    shape: Callable[[Floats], Floats]
    variance: float
    roughness: float  # the integral of its square
    reach: float = 1

    def __call__(self, distance: Floats, sd: float) -> Floats:
        scale = sd / math.sqrt(self.variance)
        u = np.abs(distance) / scale
        return np.where(u < self.reach, self.shape(u), 0) / scale


def _normal(u: Floats) -> Floats:
    return np.exp(-u * u / 2) / math.sqrt(2 * math.pi)


KERNELS = {
    "gaussian": Kernel(_normal, 1, 1 / math.sqrt(4 * math.pi), math.inf),
    "epanechnikov": Kernel(lambda u: 3 / 4 * (1 - u * u), 1 / 5, 3 / 5),
    "rectangular": Kernel(lambda u: np.full_like(u, 1 / 2), 1 / 3, 1 / 2),
    "triangular": Kernel(lambda u: 1 - u, 1 / 6, 2 / 3),
    "biweight": Kernel(lambda u: 15 / 16 * (1 - u * u) ** 2, 1 / 7, 5 / 7),
    "cosine": Kernel(lambda u: (1 + np.cos(np.pi * u)) / 2, 1 / 3 - 2 / np.pi**2, 3 / 4),
    "optcosine": Kernel(
        lambda u: np.pi / 4 * np.cos(np.pi * u / 2), 1 - 8 / np.pi**2, np.pi**2 / 16
    ),
}


def on_grid(x: Floats, weights: Floats | None, kernel: Kernel, sd: float, grid: Floats) -> Floats:
    """The sum of a kernel around each value, whose weight is first shared by its two neighbours."""
    n, step = len(grid), (grid[-1] - grid[0]) / (len(grid) - 1)
    place = x - (grid[0] - step)  # with a bin at each end for what lies outside
    place /= step
    place.clip(0, n + 1, out=place)
    below = place.astype(np.intp)
    place -= below
    upper = np.bincount(below, place if weights is None else place * weights, n + 2)
    mass = (np.bincount(below, weights, n + 2) - upper)[1:-1] + upper[:-2]
    lags = np.arange(2 * n)
    heights = kernel(np.minimum(lags, 2 * n - lags) * step, sd)
    return np.fft.irfft(np.fft.rfft(mass, 2 * n) * np.fft.rfft(heights))[:n].clip(0)


def _spreads(x: Floats, normal_range: float) -> tuple[float, float]:
    """The standard deviation, and what the quartiles suggest for it."""
    lower, upper = descriptive.quantiles(x, (0.25, 0.75))
    return math.sqrt(descriptive.variance(x)), (upper - lower) / normal_range


def silverman(x: Floats) -> float:
    """Silverman (1986), equation 3.31. Like R's, it is positive even for constant values."""
    sd, robust = _spreads(x, 1.34)
    return float(0.9 * (min(sd, robust) or sd or abs(x[0]) or 1) * len(x) ** -0.2)


def scott(x: Floats) -> float:
    return float(1.06 * min(_spreads(x, 1.34)) * len(x) ** -0.2)


def _pair_distances(x: Floats) -> tuple[Floats, Floats]:
    """Binned distances, and how many ordered pairs lie at each, with each value and itself."""
    width = 1.01 * np.ptp(x) / _PAIR_BINS
    bins = np.trunc(x / width)
    counts = np.bincount((bins - bins.min()).astype(np.intp)).astype(float)
    pairs = np.correlate(counts, counts, "full")[len(counts) - 1 :]
    pairs[1:] *= 2
    return width * np.arange(len(pairs)), pairs


def cross_validated(x: Floats, biased: bool) -> float:
    """Scott and Terrell (1987): the least estimated error, to a tenth of the oversmoothed bound."""
    from scipy.optimize import minimize_scalar

    n, high = len(x), _OVERSMOOTHED * math.sqrt(descriptive.variance(x)) * len(x) ** -0.2
    if not high > 0:
        return 0
    distances, pairs = _pair_distances(x)
    pairs[0] -= n

    def error(h: float) -> float:
        u = (distances / h) ** 2
        if biased:
            terms = np.exp(-u / 4) * (u * u - 12 * u + 12) / 64
        else:
            terms = np.exp(-u / 4) - math.sqrt(8) * np.exp(-u / 2)
        return float((1 + pairs @ terms / n) / h)

    best = minimize_scalar(error, bounds=(high / 10, high), options={"xatol": 1e-9 * high}).x
    if not 0.101 * high < best < 0.999 * high:
        warn("The best bandwidth by cross-validation is at one end of the range that was searched.")
    return float(best)


def sheather_jones(x: Floats, solved: bool = True) -> float:
    """Sheather and Jones (1991): the root of their equation, or else the direct plug-in."""
    from scipy.optimize import brentq

    n, scale = len(x), min(_spreads(x, 1.349))
    if not scale > 0:
        raise RStyleError('Too many values are tied for bw="SJ". Use "nrd0", or give a number.')
    distances, pairs = _pair_distances(x)

    def roughness(order: int, h: float) -> float:
        """An estimate of the integral of the square of this derivative of the density."""
        u = distances / h
        hermite = np.polynomial.hermite_e.hermeval(u, [0] * 2 * order + [(-1) ** order])
        return float(pairs @ (hermite * _normal(u)) / (n * (n - 1) * h ** (2 * order + 1)))

    def best(pilot: float) -> float:
        return float((KERNELS["gaussian"].roughness / n / roughness(2, pilot)) ** 0.2)

    third = roughness(3, 1.23 * scale * n ** (-1 / 9))
    if not solved:
        return best((2.394 / (n * third)) ** (1 / 7))
    ratio = 1.357 * (roughness(2, 1.24 * scale * n ** (-1 / 7)) / third) ** (1 / 7)

    def excess(h: float) -> float:
        return best(ratio * h ** (5 / 7)) - h

    high = _OVERSMOOTHED * scale * n**-0.2
    low = high / 10
    while excess(high) > 0:
        high *= 1.2
    while excess(low) < 0:
        low /= 1.2
    return float(brentq(excess, low, high, xtol=1e-12 * low))
