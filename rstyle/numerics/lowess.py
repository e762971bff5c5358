"""Robust locally weighted regression (Cleveland 1979)."""

import functools

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.threads import in_parallel

_TILE_CELLS, _FEWEST_TILE_POINTS = 40_000, 64
_SHARE = 64  # tiles that a thread takes at a time
_MOST_KEPT_CELLS = 2_000_000  # so few weights are computed once, for all the passes


def smooth(x: Floats, y: Floats, span: float, iterations: int, delta: float) -> Floats:
    """The smooth at each x, which is sorted. Points within `delta` of a fit are interpolated."""
    size = len(x)
    if size < 2:
        return y.copy()
    width = max(2, min(size, int(span * size + 1e-7)))
    anchors = _anchors(x, delta)
    windows = _Windows(x, anchors, width)
    robustness: Floats = np.ones(size)
    for _ in range(iterations + 1):
        fitted = np.interp(x, x[anchors], windows.lines(y, robustness))
        errors = np.abs(y - fitted)
        cutoff = 6 * np.median(errors)
        if cutoff <= max(1e-7 * errors.mean(), 1e-13 * np.abs(y).max()):  # an exact fit
            break
        robustness = _kernel(errors, cutoff, 2)
    return fitted


def _anchors(x: Floats, delta: float) -> list[int]:
    """Where lines are fitted: each time, at the farthest point within `delta`, or the next."""
    anchors = [0]
    while (last := x[anchors[-1]]) < x[-1]:
        following, beyond = x.searchsorted([last, last + delta], "right").tolist()
        anchors.append(max(following, beyond - 1))
    return anchors


def _kernel(distances: Floats, radius: Floats | float, power: int) -> Floats:
    """The bisquare or the tricube, taken as exactly 1 or 0 within 0.1% of either end."""
    scaled = distances / np.where(radius, radius, 1)
    # Squares are several times quicker than NumPy's cubes.
    slack = 1 - scaled * scaled ** (power - 1)
    weights = slack * slack ** (power - 1)
    weights[distances > 0.999 * radius] = 0
    weights[distances <= 0.001 * radius] = 1
    return weights


class _Windows:
    """Each anchor's nearest points. They are weighed a tile at a time, for all its anchors."""

    def __init__(self, x: Floats, anchors: list[int], width: int) -> None:
        self.x, self.anchors, self.at = x, anchors, x[anchors]
        # A window moves on once x passes the middle of its two ends.
        self.starts = ((x[: len(x) - width] + x[width:]) / 2).searchsorted(self.at)
        self.stops = np.maximum(self.starts + width, x.searchsorted(self.at, "right"))
        self.radii = np.maximum(self.at - x[self.starts], x[self.starts + width - 1] - self.at)
        step = max(_TILE_CELLS // len(anchors), _FEWEST_TILE_POINTS)
        self.tiles = [(i, i + step) for i in range(0, len(x), step)]
        is_small = len(anchors) * len(x) <= _MOST_KEPT_CELLS
        self.weights = functools.cache(self._weights) if is_small else self._weights

    def _weights(self, start: int, stop: int) -> tuple[slice, Floats]:
        near = slice(self.stops.searchsorted(start, "right"), self.starts.searchsorted(stop))
        distances = np.abs(self.x[start:stop] - self.at[near, None])
        return near, _kernel(distances, self.radii[near, None], 3)

    def lines(self, y: Floats, robustness: Floats) -> Floats:
        """The height at each anchor of the line through its window."""
        centre = self.x[len(y) // 2]
        across = self.x - centre

        def moments(tiles: list[tuple[int, int]]) -> Floats:
            sums = np.zeros((len(self.at), 5))
            for start, stop in tiles:
                t, u, v = robustness[start:stop], across[start:stop], y[start:stop]
                near, weights = self.weights(start, stop)
                sums[near] += weights @ np.array([t, t * u, t * u * u, t * v, t * u * v]).T
            return sums

        shares = [self.tiles[i : i + _SHARE] for i in range(0, len(self.tiles), _SHARE)]
        total, *sums = np.sum(in_parallel(moments, shares), axis=0).T
        with np.errstate(all="ignore"):
            u, uu, v, uv = sums / total
            spread = uu - u * u
            is_sloped = np.sqrt(spread) > 0.001 * np.ptp(self.at)  # or a slope would be noise
            slope = np.where(is_sloped, (uv - u * v) / spread, 0)
        return np.where(total > 0, v + slope * (self.at - centre - u), y[self.anchors])
