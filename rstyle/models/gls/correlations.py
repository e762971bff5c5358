"""Correlation matrices R, applied without being formed. Arrays are columns x rows, and the rows
are sorted by group and then by time."""

import math
from abc import abstractmethod
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from rstyle.core.arrays import Floats, Ints
from rstyle.core.frozen import Frozen


class Correlation(Frozen):
    """Its one parameter, rho, lies between `lowest` and 1."""

    title: str
    parameter: str

    @property
    def lowest(self) -> float:
        return -1.0

    def natural(self, free: Floats) -> Floats:
        return self.lowest + (1 - self.lowest) * expit(free)

    def unconstrained(self, rho: float) -> float:
        return float(logit((rho - self.lowest) / (1 - self.lowest)))

    @abstractmethod
    def starts(self) -> list[float]:
        """Values from which to begin at the best."""

    @abstractmethod
    def whitened(self, rho: float, z: Floats) -> tuple[Floats, float]:
        """W z, with W'W the inverse of R; and the log of R's determinant."""

    @abstractmethod
    def solved(self, rho: float, z: Floats) -> tuple[Floats, float]:
        """R^-1 z; and the derivative by rho of log det R + tr z' R^-1 z."""

    def normalized(self, rho: float, residuals: Floats) -> Floats:
        return self.whitened(rho, residuals[None])[0][0]


class Autoregressive(Correlation):
    """Given the row before it, a row is independent of all earlier ones."""

    gaps: Floats  # the distinct numbers of steps between rows; 0 for the first of a group
    gap_of: Ints  # for each row

    @cached_property
    def hides_sign(self) -> bool:
        return not (self.gaps % 2).any()

    def starts(self) -> list[float]:
        """With gaps, the likelihood can be level at 0 and have a peak on each side."""
        gaps = self.gaps[self.gap_of]
        usual = float(np.median(gaps[gaps > 0]))
        sizes = [each ** (1 / usual) for each in (0.1, 0.5, 0.9)]
        return sizes if self.hides_sign else [*sizes, *(-each for each in sizes)]

    def _innovations(self, rho: float, z: Floats) -> tuple[Floats, Floats, Floats]:
        """Each row's slope on the last, the variance that it leaves, and what it leaves of z."""
        slopes = (rho**self.gaps * (self.gaps > 0))[self.gap_of]
        left = z.copy()
        left[:, 1:] -= slopes[1:] * z[:, :-1]
        return slopes, (1 - slopes) * (1 + slopes), left

    def whitened(self, rho: float, z: Floats) -> tuple[Floats, float]:
        _, variances, left = self._innovations(rho, z)
        left /= np.sqrt(variances)
        return left, float(np.log(variances).sum())

    def solved(self, rho: float, z: Floats) -> tuple[Floats, float]:
        slopes, variances, left = self._innovations(rho, z)
        left /= variances
        by_slope = slopes * (np.einsum("ji,ji->i", left, left) - 1 / variances)
        by_slope[1:] -= np.einsum("ji,ji->i", left[:, 1:], z[:, :-1])
        rates = self.gaps * rho ** np.maximum(self.gaps - 1, 0)
        left[:, :-1] -= slopes[1:] * left[:, 1:]
        return left, 2 * float(rates @ np.bincount(self.gap_of, by_slope))


class Exchangeable(Correlation):
    """A group of n has the eigenvalue 1 + (n - 1) rho for its mean, and 1 - rho for the rest."""

    sizes: Ints

    @cached_property
    def lowest(self) -> float:
        return -1 / (int(self.sizes.max()) - 1)

    @cached_property
    def _firsts(self) -> Ints:
        return self.sizes.cumsum() - self.sizes

    def starts(self) -> list[float]:
        return [0.0, self.lowest / 2, 0.3, 0.8]

    def _split(self, rho: float, z: Floats) -> tuple[Floats, Floats, Floats]:
        """The means, their eigenvalues, and z less the means."""
        means = np.add.reduceat(z, self._firsts, axis=1) / self.sizes
        return means, 1 + (self.sizes - 1) * rho, z - means.repeat(self.sizes, axis=1)

    def whitened(self, rho: float, z: Floats) -> tuple[Floats, float]:
        means, values, within = self._split(rho, z)
        within /= np.sqrt(1 - rho)
        within += (means / np.sqrt(values)).repeat(self.sizes, axis=1)
        return within, np.log(values).sum() + (z.shape[1] - len(values)) * np.log1p(-rho)

    def solved(self, rho: float, z: Floats) -> tuple[Floats, float]:
        means, values, within = self._split(rho, z)
        within /= 1 - rho
        means /= values
        of_means = (self.sizes - 1) @ (1 / values - self.sizes * np.square(means).sum(axis=0))
        of_rest = np.vdot(within, within) - (z.shape[1] - len(values)) / (1 - rho)
        return within + means.repeat(self.sizes, axis=1), float(of_means + of_rest)

    def normalized(self, rho: float, residuals: Floats) -> Floats:
        """As in nlme, a group's first holds its mean, and the others Helmert's contrasts."""
        means, values, (within,) = self._split(rho, residuals[None])
        before = np.arange(len(within)) - self._firsts.repeat(self.sizes)
        contrasts = (before + 1) * within - within.cumsum()  # each group sums to 0
        contrasts /= np.sqrt(np.maximum(before, 1) * (before + 1)) * math.sqrt(1 - rho)
        contrasts[self._firsts] = means[0] * np.sqrt(self.sizes / values)
        return contrasts
