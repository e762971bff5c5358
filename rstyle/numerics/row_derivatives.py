"""A number for each row, with its derivatives by that row's predictors, and the chain rule."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats, Mask


@dataclass(frozen=True, eq=False)
class RowDerivatives:
    """Predictors go by number, and pairs of them in order. A derivative that is absent is 0."""

    value: Floats
    first: dict[int, Floats]
    second: dict[tuple[int, int], Floats]

    @classmethod
    def by(cls, predictor: int, value: Floats, first: Floats, second: Floats) -> "RowDerivatives":
        return cls(value, {predictor: first}, {(predictor, predictor): second})

    def __add__(self, other: "RowDerivatives") -> "RowDerivatives":
        first, second = _added(self.first, other.first), _added(self.second, other.second)
        return RowDerivatives(self.value + other.value, first, second)

    def __mul__(self, factor: Floats | float) -> "RowDerivatives":
        first, second = _scaled(self.first, factor), _scaled(self.second, factor)
        return RowDerivatives(self.value * factor, first, second)

    def only(self, rows: Mask) -> "RowDerivatives":
        """0 in the other rows, even where it was not finite."""
        first, second = _masked(self.first, rows), _masked(self.second, rows)
        return RowDerivatives(np.where(rows, self.value, 0.0), first, second)

    def complement(self) -> "RowDerivatives":
        """From log(p), log(1 - p)."""
        odds = 1 / np.expm1(-self.value)
        second = _added(_scaled(self.second, -odds), dict(_outer(self.first, -odds * (1 + odds))))
        return RowDerivatives(-np.log1p(odds), _scaled(self.first, -odds), second)

    def mixed_with(self, other: "RowDerivatives", rows: Mask) -> "RowDerivatives":
        """From log(p) and log(q), log(p + q) in these rows, and log(p) in the rest."""
        theirs = np.where(rows, other.value, self.value - 1000)
        value = np.maximum(self.value, theirs) + np.log1p(decayed(abs(self.value - theirs)))
        share, rest = decayed(value - self.value), decayed(value - theirs) * rows
        mean = self * share + other * rest
        gaps = _added(self.first, _scaled(other.first, -1.0))
        return RowDerivatives(
            value, mean.first, _added(mean.second, dict(_outer(gaps, share * rest)))
        )


def decayed(x: Floats) -> Floats:
    """exp(-x), stopped short of underflow, which is slow."""
    return np.exp(-np.minimum(x, 600))


def _added(one: dict[Any, Floats], other: dict[Any, Floats]) -> dict[Any, Floats]:
    return one | {key: one[key] + each if key in one else each for key, each in other.items()}


def _scaled(parts: dict[Any, Floats], factor: Floats | float) -> dict[Any, Floats]:
    return {key: each * factor for key, each in parts.items()}


def _masked(parts: dict[Any, Floats], rows: Mask) -> dict[Any, Floats]:
    return {key: np.where(rows, each, 0.0) for key, each in parts.items()}


def _outer(first: dict[int, Floats], factor: Floats) -> Iterator[tuple[tuple[int, int], Floats]]:
    for i, j in combinations_with_replacement(sorted(first), 2):
        yield (i, j), first[i] * factor * first[j]
