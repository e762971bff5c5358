"""Robust locally weighted regression (Cleveland 1979)."""

import numpy as np

from rstyle.core.arrays import Floats


def smooth(x: Floats, y: Floats, span: float, iterations: int, delta: float) -> Floats:
    """The smooth at each x, which is sorted. Points within `delta` of a fit are interpolated."""
    size = len(x)
    if size < 2:
        return y.copy()
    width = max(2, min(size, int(span * size + 1e-7)))
    anchors = _anchors(x, delta)
    # The nearest points are a window, which moves on once x passes the middle of its two ends.
    starts = ((x[: size - width] + x[width:]) / 2).searchsorted(x[anchors])
    trust: Floats = np.ones(size)
    for _ in range(iterations + 1):
        local = [_fit_at(i, j, width, x, y, trust) for i, j in zip(anchors, starts, strict=True)]
        fitted = np.interp(x, x[anchors], local)
        errors = np.abs(y - fitted)
        cutoff = 6 * np.median(errors)
        if cutoff <= 1e-7 * errors.mean():
            break
        trust = _kernel(errors, cutoff, 2)
    return fitted


def _anchors(x: Floats, delta: float) -> list[int]:
    """Where lines are fitted: each time, at the farthest point within `delta`, or the next."""
    anchors = [0]
    while (last := x[anchors[-1]]) < x[-1]:
        following, beyond = x.searchsorted([last, last + delta], "right")
        anchors.append(int(max(following, beyond - 1)))
    return anchors


def _kernel(distances: Floats, radius: float, power: int) -> Floats:
    """The bisquare or the tricube, taken as exactly 1 or 0 within 0.1% of either end."""
    scaled = distances / (radius or 1)
    # Squares are several times quicker than NumPy's cubes.
    slack = 1 - scaled * scaled ** (power - 1)
    weights = slack * slack ** (power - 1)
    weights[distances > 0.999 * radius] = 0
    weights[distances <= 0.001 * radius] = 1
    return weights


def _fit_at(i: int, start: int, width: int, x: Floats, y: Floats, trust: Floats) -> float:
    radius = max(x[i] - x[start], x[start + width - 1] - x[i])
    near = slice(start, max(start + width, int(x.searchsorted(x[i], "right"))))
    offsets = x[near] - x[i]
    weights = _kernel(np.abs(offsets), radius, 3) * trust[near]
    if (total := weights.sum()) <= 0:
        return y[i]
    weights /= total
    centre = (weights * offsets).sum()  # BLAS would wake its threads for each short product
    offsets -= centre
    spread = (weights * offsets**2).sum()
    if np.sqrt(spread) > 0.001 * (x[-1] - x[0]):  # otherwise a slope would be noise
        weights *= 1 - centre * offsets / spread
    return float((weights * y[near]).sum())
