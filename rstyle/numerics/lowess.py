"""Robust locally weighted regression (Cleveland 1979)."""

import bisect
import functools
import math

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.core.threads import in_parallel, serial_blas
from rstyle.numerics.descriptive import quantiles

_TILE_CELLS = 40_000  # weights that stay in cache
_SHARE = 32  # tiles that a thread takes at a time
_MOST_KEPT_CELLS = 2_000_000  # so few weights are computed once, for all the passes
_NODES = np.cos(np.pi * np.arange(0.5, 10) / 10)  # Chebyshev's, for a polynomial of degree 9


@serial_blas()
@np.errstate(all="ignore")
def smooth(x: Floats, y: Floats, span: float, iterations: int, delta: float) -> Floats:
    """The smooth at each x, which is sorted. Points within `delta` of a fit are interpolated."""
    size = len(x)
    if size < 2:
        return y.copy()
    windows = _Windows(x, y, _anchors(x, delta), max(2, min(size, int(span * size + 1e-7))))
    fitted, rounding = windows.curve(np.ones(size)), 1e-13 * abs(y).max()
    for _ in range(iterations):
        errors = abs(y - fitted)
        cutoff = 6 * quantiles(errors, [0.5])[0]
        if cutoff <= max(1e-7 * errors.sum() / size, rounding):  # an exact fit
            break
        fitted = windows.curve(_kernel(errors, cutoff, 2))
    return fitted


def _anchors(x: Floats, delta: float) -> Ints:
    """Where lines are fitted: each time, at the farthest point within `delta`, or the next."""
    values, anchors, delta = x.data, [0], float(delta)
    while (last := values[anchors[-1]]) < values[-1]:
        beyond = bisect.bisect(values, last + delta, anchors[-1])
        anchors.append(beyond - (values[beyond - 1] > last))
    return np.array(anchors)


def _kernel(distances: Floats, radius: Floats | float, power: int) -> Floats:
    """The bisquare or the tricube, taken as exactly 1 or 0 within 0.1% of either end."""
    scaled = distances / radius
    # Squares are several times quicker than NumPy's cubes.
    slack = 1 - scaled * scaled ** (power - 1)
    weights = slack * slack ** (power - 1)
    weights[distances > 0.999 * radius] = 0
    weights[distances <= 0.001 * radius] = 1
    return weights


@functools.cache
def _interpolation() -> Floats:
    """From a polynomial's values at the nodes to its coefficients."""
    return np.linalg.inv(np.vander(_NODES, increasing=True)).T


class _Windows:
    """Each anchor's nearest points. They are weighed a tile at a time, for all its anchors."""

    def __init__(self, x: Floats, y: Floats, anchors: Ints, width: int) -> None:
        self.x, self.at, self.heights = x, x[anchors], y[anchors]
        # A window moves on once x passes the middle of its two ends.
        self.starts = ((x[: len(x) - width] + x[width:]) / 2).searchsorted(self.at)
        self.stops = np.maximum(self.starts + width, x.searchsorted(self.at, "right"))
        self.radii = np.maximum(self.at - x[self.starts], x[self.starts + width - 1] - self.at)
        across = x - x[len(x) // 2]
        self.across = across[anchors]
        self.terms = np.array([np.ones(len(x)), across, across * across, y, across * y])
        step = max(
            _TILE_CELLS // len(anchors), math.isqrt(_TILE_CELLS * len(x) // len(anchors) // 5)
        )
        tiles = [(i, i + step) for i in range(0, len(x), step)]
        self.shares = [tiles[i : i + _SHARE] for i in range(0, len(tiles), _SHARE)]
        is_small = len(anchors) * len(x) <= _MOST_KEPT_CELLS
        self.weights = functools.cache(self._weights) if is_small else self._weights

    def _weights(self, start: int, stop: int) -> list[tuple[Ints, list[Floats]]]:
        """Groups of anchors, with matrices whose product is their weights for the tile's points.

        Away from its middle and its ends the tricube is a polynomial, so for most anchors ten
        coefficients stand for all the points.
        """
        x = self.x[start:stop]
        near = np.arange(self.stops.searchsorted(start, "right"), self.starts.searchsorted(stop))
        at, radii = self.at[near, None], self.radii[near, None]
        half = (x[-1] - x[0]) / 2
        middles = x[0] - at + half
        is_plain = (abs(abs(middles) - radii / 2) + half < 0.498 * radii).ravel()
        if not is_plain.any():
            return [(near, [_kernel(abs(x - at), radii, 3)])]
        powers = np.ones((len(_NODES), len(x)))
        powers[1] = (x - x[0]) / (half or 1) - 1
        for k in range(2, len(_NODES)):
            np.multiply(powers[k - 1], powers[1], out=powers[k])
        at_nodes = _kernel(abs(middles[is_plain] + half * _NODES), radii[is_plain], 3)
        return [
            (near[is_plain], [at_nodes @ _interpolation(), powers]),
            (near[~is_plain], [_kernel(abs(x - at[~is_plain]), radii[~is_plain], 3)]),
        ]

    def curve(self, robustness: Floats) -> Floats:
        """At each x, between the heights at the anchors of the lines through their windows."""

        def moments(tiles: list[tuple[int, int]]) -> Floats:
            sums = np.zeros((len(self.at), 5))
            for start, stop in tiles:
                terms = (self.terms[:, start:stop] * robustness[start:stop]).T
                for near, factors in self.weights(start, stop):
                    sums[near] += functools.reduce(lambda b, a: a @ b, factors[::-1], terms)
            return sums

        found = (in_parallel if len(self.shares) > 1 else map)(moments, self.shares)
        sums = functools.reduce(np.add, found).T
        _, u, uu, v, uv = sums / sums[0]
        spread = uu - u * u
        is_sloped = np.sqrt(spread) > 0.001 * (self.x[-1] - self.x[0])  # or a slope would be noise
        heights = np.where(is_sloped, v + (uv - u * v) / spread * (self.across - u), v)
        return np.interp(self.x, self.at, np.where(sums[0] > 0, heights, self.heights))
