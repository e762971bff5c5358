"""Weighted means and cross-products, which merge over blocks, folds and partitions of rows."""

import functools
import operator
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rstyle.core.arrays import Floats


@dataclass(frozen=True)
class Moments:
    """The moments of the columns of `[X y]`. Adding two gives those of both sets of rows.

    A constant column has a scatter of exactly zero, however the rows were split.
    """

    rows: int
    weight: float
    mean: Floats
    scatter: Floats  # the weighted cross-products about the mean

    @staticmethod
    def of(x: Floats, y: Floats, weights: Floats) -> "Moments":
        """The moments of one block of rows."""
        heaviest, weight = np.argmax(weights), float(weights.sum())
        origin = np.append(x[heaviest], y[heaviest])
        block = np.empty_like(x, shape=(len(y), len(origin)))
        np.subtract(x, origin[:-1], out=block[:, :-1])
        block[:, -1] = y - origin[-1]
        shift = weights @ block / (weight or 1.0)
        if (weights != 1).any():
            block *= np.sqrt(weights)[:, None]
        with np.errstate(over="ignore", invalid="ignore"):  # refused once it is standardized
            scatter = block.T @ block - np.outer(weight * shift, shift)
        return Moments(len(y), weight, origin + shift, scatter)

    def __add__(self, other: "Moments") -> "Moments":
        heavy, light = (self, other) if self.weight >= other.weight else (other, self)
        weight = heavy.weight + light.weight
        gap, share = light.mean - heavy.mean, light.weight / (weight or 1.0)
        scatter = heavy.scatter + light.scatter + np.outer(heavy.weight * share * gap, gap)
        return Moments(self.rows + other.rows, weight, heavy.mean + share * gap, scatter)

    def mean_square(self, intercepts: Floats, slopes: Floats) -> Floats:
        """The mean squared residual of each linear predictor, which is a row of `slopes`."""
        contrasts = np.column_stack([-slopes, np.ones(len(slopes))])
        spread = np.maximum(((contrasts @ self.scatter) * contrasts).sum(axis=1), 0)
        return spread / self.weight + (contrasts @ self.mean - intercepts) ** 2


def total(parts: Iterable[Moments]) -> Moments:
    """The moments of all the parts together."""
    return functools.reduce(operator.add, parts)
