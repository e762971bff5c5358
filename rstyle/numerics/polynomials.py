"""Polynomials that are orthonormal on given points, for `poly` and for polynomial contrasts.

Each is x times the one before, less its projections on all the earlier ones (Arnoldi's process).
The three-term recurrence alone loses orthogonality at high degree.
"""

import math
from dataclasses import dataclass

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.numerics import descriptive


@dataclass(frozen=True, eq=False)
class Orthonormal:
    centre: float
    constant: float  # the polynomial of degree 0
    recurrence: Floats  # for each degree, its projections on the earlier ones and then its norm

    def __call__(self, x: Floats) -> Floats:
        """The values at any points, one row a degree from 1."""
        centred = x - self.centre
        basis = np.full((len(self.recurrence) + 1, len(x)), self.constant)
        for k, weights in enumerate(self.recurrence, 1):
            basis[k] = (centred * basis[k - 1] - weights[:k] @ basis[:k]) / weights[k]
        return basis[1:]


def orthonormal(x: Floats, degree: int) -> tuple[Orthonormal, Floats]:
    """The polynomials, and their values at x. There must be more distinct points than `degree`."""
    found = Orthonormal(descriptive.mean(x), 1 / math.sqrt(len(x)), np.zeros((degree, degree + 1)))
    centred = x - found.centre
    basis = np.full((degree + 1, len(x)), found.constant)
    for k, weights in enumerate(found.recurrence, 1):
        new = np.multiply(centred, basis[k - 1], out=basis[k])
        weights[:k] = basis[:k] @ new
        new -= weights[:k] @ basis[:k]
        weights[k] = np.linalg.norm(new)
        new /= weights[k]
    return found, basis[1:]
