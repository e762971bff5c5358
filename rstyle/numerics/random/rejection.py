"""Binomial and Poisson draws with a large mean, by the rejection methods that R cites.

Each has `draw`, for one value when the parameters vary from draw to draw, and `attempt`, for a
block of places in the stream when they don't.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.numerics.random.attempts import Attempts
from rstyle.numerics.random.continuous import exponential, exponentials_at, normal_from
from rstyle.numerics.random.stream import STREAM


class Binomial:
    """Algorithm BTPE of Kachitvichyanukul and Schmeiser (1988), for p up to a half.

    The hat is a triangle, two parallelograms and two exponential tails; p1..p4 add their areas.
    """

    def __init__(self, n: float, p: float) -> None:
        self.n, self.p = n, p
        q, peak = 1 - p, n * p + p
        self.mode = int(peak)
        self.middle = self.mode + 0.5
        self.p1 = int(2.195 * math.sqrt(n * p * q) - 4.6 * q) + 0.5
        self.left, self.right = self.middle - self.p1, self.middle + self.p1
        self.c = 0.134 + 20.5 / (15.3 + self.mode)
        a_left = (peak - self.left) / (peak - self.left * p)
        a_right = (self.right - peak) / (self.right * q)
        self.rate_left, self.rate_right = a_left * (1 + a_left / 2), a_right * (1 + a_right / 2)
        self.p2 = self.p1 * (1 + 2 * self.c)
        self.p3 = self.p2 + self.c / self.rate_left
        self.p4 = self.p3 + self.c / self.rate_right

    def draw(self) -> int:
        while True:
            u, v = STREAM.uniform() * self.p4, STREAM.uniform()
            if u <= self.p1:
                return int(self._triangle(u, v))
            region = self._sides if u <= self.p2 else self._left if u <= self.p3 else self._right
            x, v = region(u, v)
            if 0 < v <= self._height(int(x)):
                return int(x)

    def attempt(self, places: int) -> Attempts:
        ahead = STREAM.peek(places + 1)
        # Every attempt takes two uniforms, so none begins at an odd place.
        u, v = ahead[:-1:2] * self.p4, ahead[1::2]
        values = np.trunc(self._triangle(u, v))
        edges = (self.p1, self.p2, self.p3, self.p4)
        for at, region in enumerate((self._sides, self._left, self._right)):
            inside = np.flatnonzero((u > edges[at]) & (u <= edges[at + 1]))
            x, height = region(u[inside], v[inside])
            x = np.trunc(x)
            values[inside] = np.where((height > 0) & (height <= _each(self._height, x)), x, np.nan)
        return Attempts(np.repeat(values, 2)[:places], np.full(places, 2))

    def _triangle(self, u: Any, v: Any) -> Any:
        return self.middle - self.p1 * v + u

    # The other regions give a point and its height, for one pair of uniforms or for arrays.
    def _sides(self, u: Any, v: Any) -> tuple[Any, Any]:
        x = self.left + (u - self.p1) / self.c
        return x, v * self.c + 1 - abs(self.middle - x) / self.p1

    def _left(self, u: Any, v: Any) -> tuple[Any, Any]:
        return self.left + np.log(v) / self.rate_left, v * (u - self.p2) * self.rate_left

    def _right(self, u: Any, v: Any) -> tuple[Any, Any]:
        return self.right - np.log(v) / self.rate_right, v * (u - self.p3) * self.rate_right

    def _height(self, y: float) -> float:
        """P(y) / P(mode), as the paper works it out."""
        n, p, mode = self.n, self.p, self.mode
        if not 0 <= y <= n:
            return 0.0
        f1, x1, z, w = mode + 1, y + 1, n + 1 - mode, n + 1 - y
        log_height = (
            self.middle * math.log(f1 / x1)
            + (n - mode + 0.5) * math.log(z / w)
            + (y - mode) * math.log(w * p / (x1 * (1 - p)))
            + (_stirling_error(f1) + _stirling_error(z))
        )
        errors = _stirling_error(x1) + _stirling_error(w)
        k, variance = abs(y - mode), n * p * (1 - p)
        if not 20 < k < variance / 2 - 1:
            return math.exp(log_height - errors)
        # Out here the paper adds those two errors, and first tries bounds round a normal curve.
        normal = -k * k / (2 * variance)
        margin = k / variance * ((k * (k / 3 + 0.625) + 1 / 6) / variance + 0.5)
        return math.exp(min(max(log_height + errors, normal - margin), normal + margin))


class Poisson:
    """Algorithm PD of Ahrens and Dieter (1982).

    A normal draw is rounded down, and thinned where that is too probable. What it lacks elsewhere
    is made up from under a double exponential hat.
    """

    def __init__(self, mean: float) -> None:
        self.mean, self.sd = mean, math.sqrt(mean)
        self.surely_from = math.floor(mean - 1.1484)

    def draw(self) -> int:
        k = math.floor(self.mean + self.sd * normal_from(STREAM.uniform(), STREAM.uniform()))
        if k >= self.surely_from:
            return k
        if k >= 0 and ((u := STREAM.uniform()) >= self._squeeze(k) or u >= self._excess(k)):
            return k
        while True:
            k, height = self._under_hat(exponential(), STREAM.uniform())
            if height <= self._lack(int(k)):
                return int(k)

    def attempt(self, places: int) -> Attempts:
        ahead = STREAM.peek(places + 2)
        values = np.floor(self.mean + self.sd * normal_from(ahead[:-2], ahead[1:-1]))
        lengths = np.full(places, 2)
        low = np.flatnonzero(values < self.surely_from)
        lengths[low] += values[low] >= 0
        low = low[ahead[low + 2] < self._squeeze(values[low]) + (values[low] < 0)]
        pending = low[ahead[low + 2] < _each(self._excess, values[low])]
        while len(pending):
            e, used = exponentials_at(pending + lengths[pending])
            lengths[pending] += used + 1
            ends = pending + lengths[pending]
            values[pending], height = self._under_hat(e, STREAM.peek(int(ends.max()))[ends - 1])
            pending = pending[height > _each(self._lack, values[pending])]
        return Attempts(values, lengths)

    def _squeeze(self, k: Any) -> Any:
        """A cheap bound on `_excess`."""
        return (self.mean - k) ** 3 / (6 * self.mean**2)

    def _excess(self, k: float) -> float:
        """The chance that a rounded normal draw of k is rejected."""
        if k < 0:
            return 1.0
        poisson, normal = self._masses(k)
        return 1 - poisson / normal

    def _lack(self, k: float) -> float:
        """How far the rounded normal falls short of the Poisson probability of k."""
        poisson, normal = self._masses(k)
        return poisson - normal

    def _under_hat(self, e: Any, u: Any) -> tuple[Any, Any]:
        """The value that an exponential and a uniform propose, and the `_lack` that it needs."""
        t = 1.8 + np.copysign(e, u - 0.5)
        height = np.where(t > -0.6744, 0.1069 / self.mean * abs(2 * u - 1) * np.exp(-e), np.inf)
        return np.floor(self.mean + self.sd * np.maximum(t, -0.6744)), height

    def _masses(self, k: float) -> tuple[float, float]:
        """The Poisson probability of k, and that of a rounded normal."""
        mean = self.mean
        log_poisson = -mean
        if k > 0:
            log_poisson = k * math.log1p((mean - k) / k) - (mean - k) - _stirling_error(k)
            log_poisson -= math.log(math.tau * k) / 2
        b1 = 1 / (24 * mean)
        b2 = 0.3 * b1 * b1
        c3 = b1 * b2 / 7
        c2, c1, c0 = b2 - 15 * c3, b1 - 6 * b2 + 45 * c3, 1 - b1 + 3 * b2 - 15 * c3
        x = (k + 0.5 - mean) ** 2 / mean
        normal = math.exp(-x / 2) / math.sqrt(math.tau * mean) * (((c3 * x + c2) * x + c1) * x + c0)
        return math.exp(log_poisson), normal


def _stirling_error(x: float) -> float:
    """log(gamma(x)) less Stirling's approximation to it."""
    if x < 30:
        return math.lgamma(x) - ((x - 0.5) * math.log(x) - x + math.log(math.tau) / 2)
    return (1 / 12 - (1 / 360 - 1 / (1260 * x * x)) / (x * x)) / x


def _each(function: Callable[[float], float], wholes: Floats) -> Floats:
    """A function of whole numbers that mostly repeat, worked out once for each."""
    if len(wholes) == 0 or np.ptp(wholes) >= len(wholes):
        return np.array([function(whole) for whole in wholes.tolist()])
    least = wholes.min()
    table = np.array([function(whole) for whole in range(int(least), int(wholes.max()) + 1)])
    return table[(wholes - least).astype(np.intp)]
