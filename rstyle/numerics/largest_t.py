"""The largest of several correlated t statistics (Genz and Bretz 2009, the spherical-radial form).

The statistics are a radius times the cosines between a uniform direction and fixed unit vectors.
The squared radius over the rank has an F distribution, so only the direction is left to average
over, and one fixed lattice of directions serves every value and every quantile.
"""

import functools
import math

import numpy as np
from scipy import special

from rstyle.core.arrays import Floats
from rstyle.core.threads import serial_blas
from rstyle.numerics.significance import f_p
from rstyle.numerics.tails import STUDENT

_MOST_DIRECTIONS, _AT_ONCE = 2**17, 2**11
_BINS = 256  # of the cosines, on each side of 0
_RARE = 0.5  # a Bonferroni bound under which the statistics seldom exceed together


class LargestT:
    """Of the statistics, or of their sizes. `root` times its transpose is their covariance."""

    @serial_blas()
    def __init__(self, root: Floats, two_sided: bool) -> None:
        vectors = _in_own_basis(root / np.hypot.reduce(root, axis=1, keepdims=True))
        (self.count, self.rank), self.two_sided = vectors.shape, two_sided
        largest, each = np.zeros((2, 2, 2 * _BINS + 1))
        for start in range(0, min(_AT_ONCE * 2 ** (self.rank + 1), _MOST_DIRECTIONS), _AT_ONCE):
            cosines = vectors @ _directions(self.rank, start)
            high, low = cosines.max(axis=0), cosines.min(axis=0)  # of each and of its opposite
            largest += _binned(np.maximum(high, -low) if two_sided else np.append(high, -low))
            each += _binned(np.abs(cosines).ravel())
        self._largest, self._each = largest, each

    def tail(self, t: Floats, df: float) -> Floats:
        """The chance that the largest exceeds each t."""
        single = (1 + self.two_sided) * STUDENT.sf(t, df)
        found = self._mean_tail(self._largest, t, df)
        # The same average for one statistic has a known answer, and errs alike in the far tail.
        alike = self._mean_tail(self._each, t, df) / (2 - self.two_sided)
        is_rare = (self.count * single < _RARE) & (alike > 0)
        found = np.where(is_rare, found * single / np.where(is_rare, alike, 1), found)
        return np.clip(np.where(alike > 0, found, 1), single, np.minimum(self.count * single, 1))

    def quantile(self, tail: float, df: float) -> float:
        """By repeated interpolation, between the quantile of one statistic and Bonferroni's."""
        low, high = STUDENT.isf(tail / (1 + self.two_sided) / np.array([1, self.count]), df)
        for _ in range(2):
            at = np.linspace(low, high, 7)
            found = np.interp(-math.log(tail), -np.log(self.tail(at, df)), at)
            low, high = found + (high - low) / 100 * np.array([-1, 1])
        return float(found)

    def _mean_tail(self, bins: Floats, t: Floats, df: float) -> Floats:
        counts, sums = bins[:, bins[0] > 0]
        cosines = sums / counts
        with np.errstate(all="ignore"):
            radius = t[:, None] / cosines
            beyond = f_p(np.maximum(radius, 0) ** 2 / self.rank, self.rank, df)
        return np.where(cosines > 0, beyond, 1 - beyond) @ counts / counts.sum()


def _binned(cosines: Floats) -> Floats:
    """The count and the sum in each bin."""
    bins, size = ((cosines + 1) * _BINS).astype(np.intp), 2 * _BINS + 1
    return np.array([np.bincount(bins, None, size), np.bincount(bins, cosines, size)])


def _in_own_basis(unit: Floats) -> Floats:
    """By Gram-Schmidt in the rows' order, so that how the covariance was factored has no effect."""
    basis = np.empty((0, unit.shape[1]))
    for row in unit:
        left = row - basis @ row @ basis
        left -= basis @ left @ basis
        if (length := np.linalg.norm(left)) > 1e-7:
            basis = np.vstack([basis, left / length])
    return unit @ basis.T


@functools.lru_cache(maxsize=8)
def _directions(rank: int, start: int) -> Floats:
    """A block of unit columns, from the lattice whose steps are the square roots of the primes."""
    numbers = np.arange(2, 10 * rank + 2)
    divisors = numbers[: math.isqrt(len(numbers)) + 1, None]
    primes = numbers[((numbers % divisors > 0) | (numbers == divisors)).all(axis=0)][:rank]
    normal = special.ndtri(np.outer(np.sqrt(primes), start + np.arange(0.5, _AT_ONCE)) % 1)
    return normal / np.sqrt(np.square(normal).sum(axis=0))
