"""The one least-squares solver: R's decision on rank, then the solution, from a triangle."""

import functools
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from rstyle.core.arrays import Floats, Ints, Mask

TOLERANCE = 1e-7  # lm's: a column is aliased if those before it leave less than this share of it
CONSTANT = 1e-12  # a column that varies by less than this share of its size is constant


@dataclass(frozen=True, eq=False)
class Solution:
    triangle: Floats  # of [X y], with the columns in the formula's order
    limits: Floats  # for each column, the norm under which it is aliased
    kept: Ints  # the columns that are not aliased
    reduced: Floats  # Q'[X y], in the rows of the kept columns
    coefficients: Floats  # NaN where aliased
    rss: float
    is_doubtful: bool = False  # whether an aliased column is only nearly, not exactly, dependent
    correction: Floats | None = None  # of the triangle's inverse, from `sharpened`

    @property
    def rank(self) -> int:
        return len(self.kept)

    @property
    def r(self) -> Floats:
        """The triangle of the kept columns."""
        every = self.rank == len(self.coefficients)
        return self.reduced[:, :-1] if every else self.reduced[:, self.kept]

    @property
    def effects(self) -> Floats:
        """Squared, each is the fall in RSS when its column joins those before it."""
        return self.reduced[:, -1]

    @functools.cached_property
    def r_inverse(self) -> Floats:
        """Inverted as a transpose, so that X times it stays orthonormal under collinearity."""
        inverse = lapack.dtrtri(self.r.T, lower=1)[0].T if self.rank else np.zeros((0, 0))
        return inverse if self.correction is None else inverse @ self.correction

    @property
    def unscaled_covariance(self) -> Floats:
        """The inverse of X'WX, over the kept columns."""
        return self.r_inverse @ self.r_inverse.T

    @np.errstate(all="ignore")
    def estimable(self, x: Floats, typical_weight: float = 1.0) -> Mask:
        """Which rows of a design obey the dependencies among the training columns."""
        aliased = np.isnan(self.coefficients).nonzero()[0]
        mixtures = self.r_inverse @ self.reduced[:, aliased]
        slack = self.limits[aliased] / typical_weight**0.5
        slack = slack + 1e-9 * np.abs(x[:, self.kept]) @ np.abs(mixtures)
        return np.asarray(~(np.abs(x[:, aliased] - x[:, self.kept] @ mixtures) > slack).any(axis=1))

    @property
    def magnifications(self) -> Floats:
        """For each kept column, by how much collinearity with earlier ones magnifies rounding."""
        return (np.abs(self.r_inverse) * column_norms(self.r)[:, None]).max(axis=0, initial=0)

    @property
    def without_digits(self) -> Ints:
        """Which of the kept columns differ from a mixture of earlier ones by only its rounding."""
        return np.flatnonzero(self.magnifications >= 10 / CONSTANT)

    def leaves_under(self, column_share: float, response_share: float) -> bool:
        """Whether a column's residual on those before it is under `column_share` of its norm, or
        y's is under `response_share`. The smaller they are, the more digits rounding costs."""
        r, effects = self.r, self.effects
        close_fit = self.rss < response_share**2 * np.vdot(effects, effects)
        limits = [column_share * norm for norm in column_norms(r).tolist()]
        return bool(close_fit or any(map(operator.lt, _pivots(r), limits)))

    def sharpened(self, weighted_x: Floats) -> "Solution":
        """With the covariance refined too, from the whole design in extended precision."""
        nearly_orthonormal = (weighted_x[:, self.kept] @ self.r_inverse).astype(float)
        rest, failed = lapack.dpotrf(nearly_orthonormal.T @ nearly_orthonormal)
        return self if failed else replace(self, correction=lapack.dtrtri(rest)[0])

    def refined(self, gradient_and_rss: Callable[[Floats], Floats]) -> "Solution":
        """Iterative refinement. The function gives X'Wr, then r'Wr, in extended precision."""
        coefficients = np.nan_to_num(self.coefficients).astype(np.longdouble)
        for _ in range(2):
            found = gradient_and_rss(coefficients).astype(float)
            step = found[self.kept] @ self.r_inverse
            coefficients[self.kept] += self.r_inverse @ step
        rounded = np.where(np.isnan(self.coefficients), np.nan, coefficients.astype(float))
        return replace(self, coefficients=rounded, rss=max(float(found[-1] - step @ step), 0.0))


def column_norms(columns: Floats) -> Floats:
    return np.hypot.reduce(columns, axis=0, initial=0.0)


def _pivots(triangle: Floats) -> list[float]:
    """So few numbers are compared sooner in a list than in an array."""
    return list(map(abs, triangle.diagonal().tolist()))


def solve(triangle: Floats, tol: float | Floats, intercept: bool) -> Solution:
    """Take the columns in order. One is aliased if those before it leave under `tol` of it."""
    width = triangle.shape[1] - 1
    norms = column_norms(triangle[:, :width])
    limits = tol * norms
    if 0 < width <= len(triangle) and all(map(operator.gt, _pivots(triangle), limits.tolist())):
        coefficients = lapack.dtrtrs(triangle[:width, :width], triangle[:width, width])[0]
        return _solution(triangle, limits, np.arange(width), triangle, coefficients)
    if not intercept:
        return _within(limits, triangle, norms)
    # A column such as a clock time is far from constant, though within `tol` of it.
    spreads, shares = column_norms(triangle[1:, 1:width]), np.broadcast_to(tol, width)[1:]
    floor = np.maximum(shares * spreads, np.minimum(CONSTANT, shares) * norms[1:])
    is_far = np.append(False, spreads <= limits[1:])
    limits[is_far] = floor[is_far[1:]]
    found = _within(limits, triangle, norms)
    # Its rounding error may be all that it leaves of a later column.
    while is_far[found.kept].any() and len(lost := found.without_digits):
        limits[found.kept[lost[0]]] = 2 * abs(found.r[lost[0], lost[0]])
        found = _within(limits, triangle, norms)
    return found


def _within(limits: Floats, triangle: Floats, norms: Floats) -> Solution:
    left, reduced = _skip_aliased(triangle, limits)
    kept, coefficients = np.flatnonzero(left > limits), np.full(len(limits), np.nan)
    if rank := len(kept):
        coefficients[kept] = lapack.dtrtrs(reduced[:rank, kept], reduced[:rank, -1])[0]
    is_doubtful = bool(((left <= limits) & (left > CONSTANT * norms)).any())
    return _solution(triangle, limits, kept, reduced, coefficients, is_doubtful)


def _solution(
    triangle: Floats, limits: Floats, kept: Ints, reduced: Floats, beta: Floats, doubt: bool = False
) -> Solution:
    left_over = reduced[len(kept) :, -1]
    rss = float(np.vdot(left_over, left_over))
    return Solution(triangle, limits, kept, reduced[: len(kept)], beta, rss, doubt)


def coefficients_of(triangle: Floats, tol: float, intercept: bool) -> Floats:
    """Those of `solve`, for a step of an iteration, which needs nothing else."""
    if 0 < (width := triangle.shape[1] - 1) <= len(triangle):
        cells = triangle.ravel("K")  # no column's norm is above that of them all
        if min(_pivots(triangle)[:width]) > tol * math.sqrt(cells.dot(cells) + 1e-300):
            return lapack.dtrtrs(triangle[:width, :width], triangle[:width, width])[0]
    return solve(triangle, tol, intercept).coefficients


def _skip_aliased(triangle: Floats, limits: Floats) -> tuple[Floats, Floats]:
    """Reflect each kept column's entries up into the next free row. Also gives the norm that the
    kept columns before it leave of each."""
    work, left, rank = triangle.copy(order="C"), np.empty(len(limits)), 0
    for j, limit in enumerate(limits):
        rest = work[rank : j + 1, j:]
        left[j] = column_norms(rest[:, 0])
        if not left[j] > limit:
            continue
        if len(rest) > 1:
            head, tail, tau = lapack.dlarfg(len(rest), rest[0, 0], rest[1:, 0].copy())
            reflector = np.append(1.0, tail)
            rest[:, 1:] -= np.outer(tau * reflector, reflector @ rest[:, 1:])
            rest[0, 0], rest[1:, 0] = head, 0.0
        rank += 1
    return left, work
