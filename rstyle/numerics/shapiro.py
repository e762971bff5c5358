"""Shapiro and Wilk's (1965) W, with Royston's (1992) coefficients and p-value."""

import math

import numpy as np
from scipy import special

from rstyle.core.arrays import Floats

# Polynomials, from the constant up. The first two amend the outermost coefficients.
_OUTER = (
    (0, 0.221157, -0.147981, -2.07119, 4.434685, -2.706056),
    (0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633),
)
_FEW = (0.544, -0.39978, 0.025054, -6.714e-4), (1.3822, -0.77857, 0.062767, -0.0020322)
_MANY = (-1.5861, -0.31082, -0.083751, 0.0038915), (-0.4803, -0.082676, 0.0030302)


def _at(x: float, polynomial: tuple[float, ...]) -> float:
    return sum(c * x**power for power, c in enumerate(polynomial))


def _coefficients(n: int) -> Floats:
    """Those of the larger half of the values, from the largest. Their squares add up to 1/2."""
    scores = -special.ndtri((np.arange(1, n // 2 + 1) - 0.375) / (n + 0.25))
    a = scores / math.sqrt(2 * scores @ scores)
    if n > 3:
        k = 1 if n <= 5 else 2
        a[:k] += [_at(n**-0.5, polynomial) for polynomial in _OUTER[:k]]
        a[k:] *= math.sqrt((0.5 - a[:k] @ a[:k]) / (a[k:] @ a[k:]))
    return a


def shapiro_wilk(x: Floats) -> tuple[float, float]:
    """W and its p-value, for 3 to 5000 values that are not all equal."""
    n, x = len(x), np.sort(x)
    x = (x - x[n // 2]) / (x[-1] - x[0])
    x -= x.sum() / n
    w = min(1.0, float((_coefficients(n) @ (x[::-1] - x)[: n // 2]) ** 2 / (x @ x)))
    if n == 3 or w == 1:
        return w, min(1.0, max(0.0, 6 / math.pi * math.asin(math.sqrt(w)) - 2))
    y = math.log1p(-w)
    if n <= 11:
        y = -math.log(0.459 * n - 2.273 - y)
        mean, log_sd = (_at(n, polynomial) for polynomial in _FEW)
    else:
        mean, log_sd = (_at(math.log(n), polynomial) for polynomial in _MANY)
    return w, float(special.ndtr((mean - y) / math.exp(log_sd)))
