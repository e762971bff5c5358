"""The studentized range: the range of some normal values, over an independent estimate of their sd.

On the log scale it is a difference of two variables, so either tail is a convolution of the plain
range's with the density of log s. Both integrands are smooth and die away, and on such the
trapezoid rule converges geometrically. Its nodes lie on one lattice, which all values of q share.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
from scipy import special

from rstyle.core.arrays import Floats

_RUN = 16  # nodes of the lattice that are computed together
_AT_ONCE = 2048  # values of q
_NEGLIGIBLE = 36  # a fall in the log of an integrand
_AS_IF_KNOWN = 1e14  # degrees of freedom
_NEAR = 1e-7  # in log q: the error that Newton's method leaves is about its square


class StudentizedRange(NamedTuple):
    means: float
    df: float
    ranges: float  # of which it is the largest

    @property
    def is_valid(self) -> bool:
        return 2 <= self.means < math.inf and self.df >= 1 and 1 <= self.ranges < math.inf

    def tail(self, q: Floats, lower: bool) -> Floats:
        result = np.where(np.isnan(q), np.nan, (q > 0) == lower)
        inside = np.flatnonzero((q > 0) & (q < np.inf))
        for start in range(0, len(inside), _AT_ONCE):
            some = inside[start : start + _AT_ONCE]
            result[some] = np.minimum(self._tail_and_slope(np.log(q[some]), lower)[0], 1)
        return result

    def quantile(self, p: Floats, lower: bool) -> Floats:
        """For 0 < p <= 1/2, by Newton's method on the logs of q and p, kept within a bracket."""
        if len(p) > _AT_ONCE:
            return np.concatenate([self.quantile(half, lower) for half in np.array_split(p, 2)])
        # The difference of one pair is a bound on one side, and Bonferroni's on the other.
        pairs, upper = self.ranges * self.means * (self.means - 1) / 2, 1 - p if lower else p
        df = min(self.df, _AS_IF_KNOWN)
        high = np.log(-math.sqrt(2) * special.stdtrit(df, upper / pairs / 2) + 1e-9) + 0.1
        low = np.log(p) if lower else np.log(-special.stdtrit(df, p / 2))
        at = high - 0.1
        for _ in range(100):
            found, slope = self._tail_and_slope(at, lower)
            is_past = (found > p) == lower
            low, high = np.where(is_past, low, at), np.where(is_past, at, high)
            step = np.log(p / found) * found / slope
            is_near = np.abs(step) < _NEAR
            is_inside = (low < at + step) & (at + step < high)
            at = np.where(is_near | is_inside, at + step, (low + high) / 2)
            if is_near.all():
                break
        return np.exp(at)

    def _tail_and_slope(self, log_q: Floats, lower: bool) -> tuple[Floats, Floats]:
        """The slope is with respect to log q."""
        means, df, ranges = self
        if df >= _AS_IF_KNOWN:
            at, beyond = (_range_tail(np.exp(log_q + d), means, ranges, lower) for d in (0, 1e-8))
            return at, (beyond - at) / 1e-8
        power = ranges * (means - 1) * lower  # of q, as which the lower tail starts
        step = 0.45 / math.sqrt(2 * df + power + 12 + 6 * math.log(means * ranges) ** 2)
        right = math.sqrt(_NEGLIGIBLE / df)
        left = right + _NEGLIGIBLE / df
        if lower:
            centre, right = np.zeros_like(log_q), right + math.log1p(power / df) / 2
        else:  # a large q is reached by a small s
            usual = math.log(2 * math.sqrt(2 * math.log(means * ranges)))
            far = -np.logaddexp(0, 2 * log_q - math.log(2 * df)) / 2
            centre = np.maximum(far, np.minimum(usual - log_q, 0))
        first = np.floor((log_q + centre - left) / step).astype(np.int64)
        span = np.arange(math.ceil((left + right) / step) + 1)
        runs = np.unique(np.unique(first // _RUN)[:, None] + np.arange(len(span) // _RUN + 2))
        known = np.concatenate([_run(means, ranges, lower, step, run) for run in runs.tolist()])
        places = runs.searchsorted(first // _RUN) * _RUN + first % _RUN
        log_s = (first * step - log_q)[:, None] + span * step
        excess = np.expm1(2 * log_s)
        density = np.exp(df * (log_s - excess / 2))
        terms, total = density * known[places[:, None] + span], density.sum(axis=1)
        if not lower:  # the window has moved, and may not hold all the density
            around = np.arange(-math.ceil(left / step), math.ceil(right / step) + 1) * step
            total = np.exp(df * (around - np.expm1(2 * around) / 2)).sum()
        return terms.sum(axis=1) / total, df * np.einsum("ij,ij->i", terms, excess) / total


@functools.lru_cache(maxsize=1024)
def _run(means: float, ranges: float, lower: bool, step: float, run: int) -> Floats:
    return _range_tail(np.exp((run * _RUN + np.arange(_RUN)) * step), means, ranges, lower)


def _range_tail(width: Floats, means: float, ranges: float, lower: bool) -> Floats:
    """Of the range of standard normal values: an integral over the largest of them, z."""
    step = max(0.6 / math.sqrt(means + 1), 0.02)
    width = np.minimum(width, 60)[:, None]
    z = np.arange(-8.5, 9, step) + (0 if lower else width / 2)
    below = special.ndtr(z)
    largest = means * step / math.sqrt(2 * math.pi) * np.exp(-z * z / 2) * below ** (means - 1)
    within = np.log1p(-np.minimum(special.ndtr(z - width) / below, 1))
    if not lower:
        one = np.minimum(-(largest * np.expm1((means - 1) * within)).sum(axis=1), 1)
        return -np.expm1(ranges * np.log1p(-one))
    narrow = np.log(width / below / math.sqrt(2 * math.pi)) - (z - width / 2) ** 2 / 2
    within = np.where(width < 1e-5, narrow, within)  # where the difference has lost its digits
    return (largest * np.exp((means - 1) * within)).sum(axis=1) ** ranges
