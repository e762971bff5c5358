"""Ranks, and the laws of the statistics made from them when the null hypothesis holds."""

import functools
import math
from typing import Any

import numpy as np
from scipy import special

from rstyle.core.arrays import Floats, Mask

_MOST_SUMS_AT_ONCE = 250_000


def dot(x: Floats, y: Any) -> float:
    """Without BLAS, whose threads can take longer to wake than one long sum takes."""
    return float(np.einsum("i,i", x, y))


def midranks(x: Floats) -> tuple[Floats, Floats]:
    """Ranks along the last axis, shared among equals, and the size of each tie."""
    width = x.shape[-1]
    order = x.argsort()
    if x.ndim > 1:
        order = (order + width * np.arange(len(x))[:, None]).ravel()
    ordered, is_first = x.take(order), np.ones(x.size + 1, bool)
    is_first[1:-1] = ordered[1:] != ordered[:-1]
    is_first[::width] = True
    ranks, ties = np.tile(np.arange(1.0, width + 1), x.size // width), np.empty(0)
    if not is_first.all():
        starts = is_first.nonzero()[0]
        sizes = starts[1:] - starts[:-1]
        ranks = (ranks[starts[:-1]] + (sizes - 1) / 2).repeat(sizes)
        ties = sizes[sizes > 1].astype(float)
    found = np.empty(x.size)
    found[order] = ranks
    return found.reshape(x.shape), ties


def tie_loss(ties: Floats) -> float:
    """Twelve times what ties take from the ranks' sum of squares."""
    return dot(ties, ties * ties - 1)


def symmetric_tails(cdf: Floats, value: float) -> tuple[float, float]:
    """The chances of at most and of at least `value`, in a symmetric law on 0, 1, 2, ..."""
    return cdf[round(value)], cdf[-1 - round(value)]


@functools.lru_cache(maxsize=32)
def signed_rank_cdf(n: int) -> Floats:
    """Of the sum of a random subset of 1..n (Wilcoxon 1945)."""
    counts = np.zeros(n * (n + 1) // 2 + 1)
    counts[0] = 1
    for rank in range(1, n + 1):
        reached = rank * (rank - 1) // 2 + 1
        counts[rank : rank + reached] += counts[:reached]
    # A chance of 1/128 lies between two printed values, and this power rounds it as R's does.
    lower = (counts[: (len(counts) + 1) // 2] * math.exp(-n * math.log(2))).cumsum()
    return np.concatenate([lower, 1 - lower[: len(counts) - len(lower) - 1][::-1], [1]])


@functools.lru_cache(maxsize=32)
def rank_sum_cdf(m: int, n: int) -> Floats:
    """Of Mann and Whitney's U, whose generating function is a Gaussian binomial coefficient.

    Its recurrence subtracts, so it runs in Python's exact integers.
    """
    m, n = sorted((m, n))
    half = m * n // 2 + 1
    counts = np.zeros(half + m, object)
    counts[0] = 1
    for i in range(1, m + 1):
        counts[n + i :] = counts[n + i :] - counts[: -n - i]
        whole = len(counts) // i * i
        counts[:whole] = counts[:whole].reshape(-1, i).cumsum(0).ravel()
    chances = (counts[:half] / math.comb(m + n, m)).astype(float)
    return np.concatenate([chances, chances[: m * n + 1 - half][::-1]]).cumsum()


@functools.lru_cache(maxsize=32)
def concordant_pairs_cdf(n: int) -> Floats:
    """Of the number of pairs that a random permutation keeps in order (Kendall 1938)."""
    chances = np.ones(1)
    for i in range(2, n + 1):
        chances = np.convolve(chances, np.full(i, 1 / i))
    return chances.cumsum()


@functools.cache
def _spearman_cdf(n: int) -> Floats:
    """Of the sum of squared differences of ranks, built up over the sets of ranks in use."""
    counts = np.zeros((2**n, (n**3 - n) // 3 + 1))
    counts[0, 0] = 1
    for used in range(2**n):
        for rank in range(n):
            if not used >> rank & 1:
                step = (rank - used.bit_count()) ** 2
                counts[used | 1 << rank, step:] += counts[used, : counts.shape[1] - step]
    return counts[-1].cumsum() / math.factorial(n)


def spearman_tails(n: int, s: float) -> tuple[float, float]:
    """Counted below 10 pairs, and from then the Edgeworth series of Best and Roberts (1975)."""
    if n < 10:
        return symmetric_tails(_spearman_cdf(n), s)

    def at_least(s: float) -> float:
        x, b = (6 * (s - 1) / (n**3 - n) - 1) * math.sqrt(n - 1), 1 / n
        series = (
            0.2274 + b * (0.2531 + 0.1745 * b),
            -0.0758 + b * (0.1033 + 0.3932 * b),
            -b * (0.0879 + 0.0151 * b),
            b * (0.0072 - 0.0831 * b),
            0.0131 * b * b,
            -0.00046 * b * b,
        )
        correction = x * b * sum(c * x ** (2 * k) for k, c in enumerate(series))
        chance = special.ndtr(-x) + correction * math.exp(-x * x / 2)
        return min(1.0, max(0.0, chance)) if s > 0 else 1.0

    return at_least((n**3 - n) // 3 - round(s)), at_least(round(s))


def smirnov_p(m: int, n: int, gap: int, is_step: Mask, two_sided: bool) -> float:
    """The chance that i n - j m reaches `gap`, after i of m values and j of n in a random order.

    It is looked at only where `is_step`, at the last of each run of equal values (Schröer and
    Trenkler 1995). `reached[1 + i]` is the chance that it has done so on the way to (i, j).
    """
    if m > n:  # the same walk, backwards
        m, n, is_step = n, m, np.append(is_step[-2::-1], True)
    reached, i = np.zeros(m + 2), np.arange(m + 1.0)
    now, before = reached[1:], reached[:-1]
    for k, is_seen in enumerate(is_step.tolist(), 1):
        now += (before - now) * (i / k)
        if is_seen:
            now[-(-(k * m + gap) // (m + n)) :] = 1
            if two_sided:
                now[: max(0, (k * m - gap) // (m + n) + 1)] = 1
        now[k + 1 :] = 0
    return float(now[m])


def kolmogorov_p(n: int, d: float) -> float:
    """The chance of a two-sided distance of d or more (Marsaglia, Tsang and Wang 2003)."""
    either = 2 * float(special.smirnov(n, d))
    if either < 1e-4:  # the chance of straying both ways is then below rounding
        return either
    k = int(n * d) + 1
    size, h = 2 * k - 1, k - n * d
    steps = np.arange(1, size + 1)
    lag = steps[:, None] - steps + 1
    walk = (lag >= 0).astype(float)
    walk[:, 0] -= h**steps
    walk[-1] -= h ** steps[::-1]
    walk[-1, 0] += max(0, 2 * h - 1) ** size
    walk *= special.rgamma(lag + 1) / math.e
    within = np.linalg.matrix_power(walk, n)[k - 1, k - 1]
    return 1 - float(within) * math.exp(math.lgamma(n + 1) + n - n * math.log(n))


def ordered_sums(x: Floats, y: Floats | None, places: list[int]) -> Floats:
    """Order statistics, from 1, of all x[i] + y[j]; without y, of x[i] + x[j] for i <= j."""
    other = x if y is None else y
    if len(x) * len(other) <= _MOST_SUMS_AT_ONCE:
        sums = np.add.outer(x, other)
        sums = sums[np.tri(len(x), dtype=bool)] if y is None else sums.ravel()
        return np.sort(sums)[np.subtract(places, 1)]
    x, other = np.sort(x)[::-1], np.sort(other)

    def bisected(place: int) -> float:
        low, high = np.nextafter(x[-1] + other[0], -np.inf), x[0] + other[-1]
        while True:
            middle = low / 2 + high / 2
            ends = other.searchsorted(middle - x, "right")
            count = ends.sum() if y is not None else (ends.sum() + (2 * x <= middle).sum()) / 2
            if count == place:  # the largest of the sums that are counted
                return float((x + other[ends - 1])[ends > 0].max())
            if not low < middle < high or high - low < 1e-17 * (x[0] - x[-1]):
                return float(0 if low < 0 <= high else high)
            low, high = (low, middle) if count > place else (middle, high)

    return np.array([bisected(place) for place in places])
