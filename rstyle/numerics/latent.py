"""The distributions of a latent variable. Logarithms keep a far outlier's probability."""

import math
from abc import ABC, abstractmethod

import numpy as np
from scipy import special

from rstyle.core.arrays import Floats
from rstyle.numerics.row_derivatives import decayed

FAR = 1e150  # stands for infinity, whose differences would be NaN


class Latent(ABC):
    @abstractmethod
    def log_cdf(self, z: Floats) -> Floats: ...

    @abstractmethod
    def log_density(self, z: Floats) -> tuple[Floats, Floats]:
        """With its derivative."""

    @abstractmethod
    def quantile(self, p: Floats) -> Floats: ...

    def log_between(self, low: Floats, high: Floats) -> Floats:
        """The log of the probability of an interval. NaN if its ends are out of order."""
        low, high = self._in_the_precise_tail(low, high)
        below_high = self.log_cdf(high)
        return below_high + np.log(-np.expm1(self.log_cdf(low) - below_high))

    def log_tail(self, z: Floats, side: Floats | float) -> Floats:
        """The log of the probability below z where `side` is 1, and above it where that is -1."""
        return self.log_cdf(side * z)

    def tail_derivatives(self, z: Floats, side: Floats | float) -> tuple[Floats, Floats, Floats]:
        """`log_tail`, with its first and second derivatives."""
        value, (log_density, slope) = self.log_tail(z, side), self.log_density(z)
        first = side * np.exp(log_density - value)
        return value, first, first * (slope - first)

    def _in_the_precise_tail(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """An interval of the same probability under `log_cdf`. By default it is symmetric."""
        return np.minimum(low, -high), np.minimum(high, -low)


class Logistic(Latent):
    def log_cdf(self, z: Floats) -> Floats:
        return np.minimum(z, 0) - np.log1p(decayed(abs(z)))

    def log_density(self, z: Floats) -> tuple[Floats, Floats]:
        return -abs(z) - 2 * np.log1p(decayed(abs(z))), np.tanh(z / -2)

    def quantile(self, p: Floats) -> Floats:
        return special.logit(p)


class Normal(Latent):
    def log_cdf(self, z: Floats) -> Floats:
        return special.log_ndtr(z)

    def log_density(self, z: Floats) -> tuple[Floats, Floats]:
        return (z * z + math.log(2 * math.pi)) / -2, -z

    def quantile(self, p: Floats) -> Floats:
        return special.ndtri(p)


class Cauchy(Latent):
    def log_cdf(self, z: Floats) -> Floats:
        return np.log(np.arctan2(1, -z) / math.pi)

    def log_density(self, z: Floats) -> tuple[Floats, Floats]:
        return -np.log1p(z * z) - math.log(math.pi), -2 * z / (1 + z * z)

    def quantile(self, p: Floats) -> Floats:
        return np.tan(math.pi * (p - 0.5))


class LargestExtreme(Latent):
    """Gumbel's distribution of a maximum."""

    def log_cdf(self, z: Floats) -> Floats:
        return -np.exp(np.minimum(-z, 700))

    def log_density(self, z: Floats) -> tuple[Floats, Floats]:
        log_cdf = self.log_cdf(z)
        return log_cdf - z, -log_cdf - 1

    def quantile(self, p: Floats) -> Floats:
        return -np.log(-np.log(p))

    def log_tail(self, z: Floats, side: Floats | float) -> Floats:
        return self.log_between(np.where(side > 0, -FAR, z), np.where(side > 0, z, FAR))

    def _in_the_precise_tail(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        return low, high


class SmallestExtreme(LargestExtreme):
    """Its mirror image, which keeps its `log_cdf`."""

    def log_density(self, z: Floats) -> tuple[Floats, Floats]:
        value, slope = super().log_density(-z)
        return value, -slope

    def quantile(self, p: Floats) -> Floats:
        return -super().quantile(1 - p)

    def _in_the_precise_tail(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        return -high, -low


METHODS: dict[str, Latent] = {
    "logistic": Logistic(),
    "probit": Normal(),
    "loglog": LargestExtreme(),
    "cloglog": SmallestExtreme(),
    "cauchit": Cauchy(),
}
