"""The banded algebra of a cubic spline. A symmetric band holds A[j, j + k] at [j, k].

A row of the design is its four `basis` values, in the columns from `first` on.
"""

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.numerics.compiled import kernel


@kernel
def design(knots: Floats, x: Floats) -> tuple[Ints, Floats]:
    """B-splines at increasing x, by de Boor's recurrence."""
    first, basis, j = np.empty(len(x), np.int64), np.zeros((len(x), 4)), 3
    for i in range(len(x)):
        while j < len(knots) - 5 and x[i] >= knots[j + 1]:
            j += 1
        first[i], basis[i, 0] = j - 3, 1.0
        for degree in range(1, 4):
            carried = 0.0
            for k in range(degree):
                left, right = knots[j + 1 + k - degree], knots[j + 1 + k]
                part = basis[i, k] / (right - left)
                basis[i, k], carried = carried + (right - x[i]) * part, (x[i] - left) * part
            basis[i, degree] = carried
    return first, basis


@kernel
def products(first: Ints, basis: Floats, w: Floats, y: Floats, size: int) -> tuple[Floats, Floats]:
    """X'WX and X'Wy."""
    band, moments = np.zeros((size, 4)), np.zeros(size)
    for i in range(len(first)):
        for a in range(4):
            moments[first[i] + a] += w[i] * basis[i, a] * y[i]
            for b in range(a, 4):
                band[first[i] + a, b - a] += w[i] * basis[i, a] * basis[i, b]
    return band, moments


@kernel
def solve(band: Floats, moments: Floats) -> tuple[Floats, Floats]:
    """The solution, and the band of the inverse (Hutchinson and de Hoog, 1985), by U'DU.

    Both are NaN if the matrix is not positive definite.
    """
    size = len(moments)
    u, solution, inverse = np.zeros((size + 3, 4)), np.zeros(size + 3), np.zeros((size + 3, 4))
    for j in range(size):
        solution[j] += moments[j]
        for a in range(4):
            u[j, a] += band[j, a]
        if not u[j, 0] > 0:
            u[j, 0] = np.nan
        for a in range(1, 4):
            ratio = u[j, a] / u[j, 0]
            solution[j + a] -= ratio * solution[j]
            for b in range(a, 4):
                u[j + a, b - a] -= ratio * u[j, b]
            u[j, a] = ratio
    for j in range(size - 1, -1, -1):
        solution[j], inverse[j, 0] = solution[j] / u[j, 0], 1 / u[j, 0]
        for a in range(1, 4):
            solution[j] -= u[j, a] * solution[j + a]
            for b in range(1, 4):
                inverse[j, a] -= u[j, b] * inverse[j + min(a, b), abs(a - b)]
            inverse[j, 0] -= u[j, a] * inverse[j, a]
    return solution[:size], inverse[:size]


@kernel
def values(first: Ints, basis: Floats, coefficients: Floats) -> Floats:
    found = np.zeros(len(first))
    for i in range(len(first)):
        for a in range(4):
            found[i] += basis[i, a] * coefficients[first[i] + a]
    return found


@kernel
def variances(first: Ints, basis: Floats, inverse: Floats) -> Floats:
    found = np.zeros(len(first))
    for i in range(len(first)):
        for a in range(4):
            across = inverse[first[i] + a, 0] * basis[i, a]
            for b in range(a + 1, 4):
                across += 2 * inverse[first[i] + a, b - a] * basis[i, b]
            found[i] += basis[i, a] * across
    return found
