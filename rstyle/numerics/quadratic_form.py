"""The distribution of a weighted sum of squared normal variables."""

import numpy as np

from rstyle.core.arrays import Floats

_STEP = 1 / 16
_NODES = np.arange(_STEP / 2, 40, _STEP)
_SHARES = 1 / (1 + np.exp(-np.linspace(-8, 8, 65)))


def chance_below_zero(weights: Floats) -> float:
    """P(sum of weight x chi-squared(1) < 0), to full relative precision in the lower tail.

    The moment generating function is inverted along the line through its saddle point, where the
    integrand hardly oscillates, by the trapezoid rule after a sinh substitution.
    """
    if weights.min() >= 0 or weights.max() <= 0:
        return float(weights.min() < 0)
    weights = weights / -weights.min()  # which puts the pole of E exp(-s Q / 2) at s = 1
    heights = -np.log1p(np.outer(_SHARES, weights)).sum(axis=1) / 2 - np.log(_SHARES)
    saddle = _SHARES[heights.argmin()]
    tilted = weights / (1 + saddle * weights)
    width = (tilted @ tilted / 2 + saddle**-2) ** -0.5
    t = width * np.sinh(_NODES[: 96 + 1200 // len(weights)])
    turned = np.outer(t, tilted)
    size = np.exp(-np.log1p(turned**2).sum(axis=1) / 4) * np.hypot(t, width) / np.hypot(t, saddle)
    angle = np.arctan(turned).sum(axis=1) / 2 + np.arctan(t / saddle)
    return min(float(np.exp(heights.min()) * saddle * _STEP / np.pi * (size @ np.cos(angle))), 1.0)
