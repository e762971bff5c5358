"""Penalized least squares on B-splines, at any smoothing parameter."""

import math
from typing import NamedTuple

import numpy as np

from rstyle.core.arrays import Floats, Ints

# R's penalty has this for the 1/3 of a squared line's integral. It is another penalty by 0.1% at
# most, and using it makes each spar and lambda mean what it means in R.
_THIRD = 0.333
_KNOTS_BY_VALUES = {50: 50, 200: 100, 800: 140, 3200: 200}


class Pooled(NamedTuple):
    """The rows at each distinct x, as one."""

    x: Floats
    y: Floats
    w: Floats
    group: Ints  # of each row
    within: float  # the sum of squares that pooling takes away


def pool(x: Floats, y: Floats, w: Floats, tol: float) -> Pooled:
    """Values in one bin of width `tol` count as the least of them."""
    order = x.argsort()
    ordered, group = x[order], np.empty(len(x), int)
    is_new = np.ones(len(x), bool)
    bins = np.rint((ordered - x.mean()) / tol)
    is_new[1:] = bins[1:] != bins[:-1]
    group[order] = is_new.cumsum() - 1
    totals = np.bincount(group, w)
    means = np.bincount(group, w * y) / np.where(totals > 0, totals, 1)
    return Pooled(ordered[is_new], means, totals, group, float(w @ (y - means[group]) ** 2))


def usual_knots(values: int) -> int:
    """How many R takes: log-linear between a few sizes, and then barely more."""
    if values < 50:
        return values
    if values >= 3200:
        return int(200 + (values - 3200) ** 0.2)
    sizes, knots = zip(*_KNOTS_BY_VALUES.items(), strict=True)
    return int(2 ** float(np.interp(values, sizes, [math.log2(each) for each in knots])))


class Solved(NamedTuple):
    lambda_: float
    coefficients: Floats
    inverse: Floats  # the band of that of X'WX + lambda * penalty
    df: float


class Problem:
    """x and the knots are scaled to run from 0 to 1, as R's lambda assumes."""

    def __init__(self, x: Floats, pooled: Pooled, knots: Floats) -> None:
        from rstyle.models.smooth.spline import kernels

        self.kernels, self.pooled = kernels, pooled
        self.knots = np.concatenate([knots[:1]] * 3 + [knots] + [knots[-1:]] * 3)
        self.design, size = kernels.design(self.knots, x), len(knots) + 2
        self.level = pooled.w @ pooled.y / pooled.w.sum()  # taken out, for the sake of rounding
        self.y = pooled.y - self.level
        self.gram, self.moments = kernels.products(*self.design, pooled.w, self.y, size)
        self._both_triangles = self.gram * [1, 2, 2, 2]

        # A second derivative is a line between knots: its mean and its rise give its integral.
        start, end = _second_derivatives(self.knots)
        each, widths = np.arange(len(knots) - 1), np.diff(knots)
        means, rises = (
            kernels.products(each, rows, widths, widths, size)[0]
            for rows in ((start + end) / 2, end - start)
        )
        self.penalty = means + (_THIRD - 1 / 4) * rises
        self.ratio = float(self.gram[2:-3, 0].sum() / self.penalty[2:-3, 0].sum())

    def lambda_at(self, spar: float) -> float:
        return self.ratio * 256 ** (3 * float(spar) - 1)

    def solve(self, lambda_: float) -> Solved:
        coefficients, inverse = self.kernels.solve(self.gram + lambda_ * self.penalty, self.moments)
        return Solved(lambda_, coefficients, inverse, float(np.vdot(inverse, self._both_triangles)))

    def residuals(self, solved: Solved) -> Floats:
        return self.y - self.kernels.values(*self.design, solved.coefficients)

    def variances(self, solved: Solved) -> Floats:
        """Times a weight, each is a leverage."""
        return self.kernels.variances(*self.design, solved.inverse)

    def is_accurate(self, solved: Solved) -> bool:
        """A line has no penalty, so it must come back from the smoother as it went in; and the
        leverages must be shares that add up to df."""
        line = self.kernels.values(*self.design, _greville(self.knots)) - 1 / 3
        moments = self.kernels.products(*self.design, self.pooled.w, line, len(self.moments))[1]
        back = self.kernels.solve(self.gram + solved.lambda_ * self.penalty, moments)[0]
        leverages = self.pooled.w * self.variances(solved)
        errors = [
            np.abs(self.kernels.values(*self.design, back) - line).max(),
            np.abs(leverages - 0.5).max() - 0.5,
            abs(leverages.sum() / solved.df - 1),
        ]
        return all(error < 1e-3 for error in errors)


def _greville(knots: Floats) -> Floats:
    """The coefficients of the line y = x."""
    return (knots[1:-3] + knots[2:-2] + knots[3:-1]) / 3


def _second_derivatives(knots: Floats) -> tuple[Floats, Floats]:
    """Of the four B-splines on each interval, at its start and at its end."""
    slopes, bends = 3 / (knots[4:-1] - knots[1:-4]), 2 / (knots[4:-2] - knots[2:-4])
    before, after = bends * slopes[:-1], bends * slopes[1:]
    at_knots = np.zeros((len(bends), 5))
    at_knots[:, 1], at_knots[:, 2], at_knots[:, 3] = before, -before - after, after
    return at_knots[:-1, 1:], at_knots[1:, :-1]
