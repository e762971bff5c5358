"""The cubic spline of Forsythe, Malcolm and Moler (1977), which is R's default."""

import numpy as np

from rstyle.core.arrays import Floats


def cubic_spline(x: Floats, y: Floats, at: Floats) -> Floats:
    """Interpolate. At each end, the third derivative is that of the cubic through four points."""
    size, widths = len(x), np.diff(x)
    differences = [y]
    for order in range(1, min(size, 4)):
        differences.append(np.diff(differences[-1]) / (x[order:] - x[:-order]))
    curvature: Floats = np.zeros(size)
    if size > 2:
        system, right = np.zeros((size, size)), np.zeros(size)
        for i in range(1, size - 1):
            system[i, i - 1 : i + 2] = widths[i - 1], 2 * (widths[i - 1] + widths[i]), widths[i]
        right[1:-1] = 6 * np.diff(differences[1])
        system[0, :2] = system[-1, -2:] = -1, 1
        if size > 3:
            right[[0, -1]] = 6 * differences[3][[0, -1]] * widths[[0, -1]]
        curvature = np.linalg.solve(system, right)
    piece = np.clip(x.searchsorted(at) - 1, 0, size - 2)
    t = (at - x[piece]) / widths[piece]
    bend = (2 - t) * curvature[piece] + (1 + t) * curvature[piece + 1]
    return (1 - t) * y[piece] + t * y[piece + 1] - t * (1 - t) * widths[piece] ** 2 * bend / 6
