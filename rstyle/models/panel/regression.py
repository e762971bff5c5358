"""Each panel estimator is least squares on transformed rows. Arrays are [X y], transposed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.numerics.absorption import Absorption
from rstyle.numerics.grouped import group_sums
from rstyle.numerics.least_squares import CONSTANT, TOLERANCE, Solution, solve
from rstyle.numerics.triangle import reduce_rows


class Way(NamedTuple):
    """The units, or the periods."""

    codes: Ints
    levels: tuple[str, ...]
    counts: Ints

    @classmethod
    def of(cls, codes: Ints, levels: tuple[str, ...]) -> Self:
        return cls(codes, levels, np.bincount(codes))

    def sums(self, columns: Floats) -> Floats:
        return group_sums(columns, self.codes, len(self.levels))

    def means(self, columns: Floats) -> Floats:
        return self.sums(columns) / self.counts

    def spread(self, by_level: Floats) -> Floats:
        return by_level.take(self.codes, axis=1)


def absorbing(ways: Sequence[Way]) -> Absorption:
    return Absorption([way.codes for way in ways], [len(way.levels) for way in ways])


@dataclass(frozen=True, eq=False)
class Regression:
    columns: Floats
    weights: Floats | None = None
    intercept: bool = False  # whether the first column is all ones
    absorbed: int = 0  # the degrees of freedom that the transformation took
    rows: Ints | None = None  # where they stand in the model frame, if they are only some of it

    def __len__(self) -> int:
        return int(self.columns.shape[1])

    @cached_property
    def solution(self) -> Solution:
        triangle = reduce_rows(self.columns.copy(), self.weights, self.intercept)
        return solve(triangle, TOLERANCE, self.intercept)

    @property
    def df(self) -> int:
        return len(self) - self.solution.rank - self.absorbed

    @property
    def x(self) -> Floats:
        """The columns that are not aliased."""
        kept = self.solution.kept
        return self.columns[:-1] if len(kept) == len(self.columns) - 1 else self.columns[kept]

    @cached_property
    def residuals(self) -> Floats:
        return self.residuals_of(self.columns)

    def residuals_of(self, columns: Floats) -> Floats:
        return np.append(-np.nan_to_num(self.solution.coefficients), 1) @ columns

    @property
    def vanished(self) -> Ints:
        """The columns of X of which the transformation left nothing."""
        return (~self.solution.triangle[:, :-1].any(axis=0)).nonzero()[0]


def within(columns: Floats, ways: Sequence[Way], weights: Floats | None = None) -> Regression:
    absorption = absorbing(ways)
    return Regression(absorption.demeaned(columns), weights, absorbed=absorption.rank())


def between(columns: Floats, way: Way, intercept: bool) -> Regression:
    return Regression(without_rounding(way.means(columns), columns), intercept=intercept)


def differences(columns: Floats, units: Way, order: Ints, intercept: bool) -> Regression:
    """Each row less its unit's row before it. An intercept stays, and so is a trend."""
    earlier = np.full(len(order), -1)
    earlier[order[1:]] = np.where(np.diff(units.codes[order]) == 0, order[:-1], -1)
    rows = (earlier >= 0).nonzero()[0]
    changes = columns.take(rows, axis=1)
    changes -= columns.take(earlier[rows], axis=1)
    changes = without_rounding(changes, columns)
    changes[: int(intercept)] = 1
    return Regression(changes, intercept=intercept, rows=rows)


def without_rounding(transformed: Floats, columns: Floats) -> Floats:
    """A column of which only rounding error is left becomes 0."""
    left, whole = (
        np.maximum(each.max(axis=1, initial=0), -each.min(axis=1, initial=0))
        for each in (transformed, columns)
    )
    transformed[left <= CONSTANT * whole] = 0
    return transformed
