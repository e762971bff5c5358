"""Tests of proportions."""

import bisect
import math
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betainc, betaincc, betaincinv, ndtr, ndtri

from rstyle.classical.htest import HTest, htest, read_alternative, sided_p, tail_areas
from rstyle.classical.hypotheses.counted import probabilities_for, read_counts, warn_if_few
from rstyle.classical.hypotheses.refusals import constant
from rstyle.classical.hypotheses.samples import called
from rstyle.core.arguments import confidence_level, public, share
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.labelled.counts import Counts
from rstyle.labelled.matching import on_shared_rows
from rstyle.numerics.fixed_margins import AS_LIKELY
from rstyle.numerics.significance import chisq_p


def _at_least(x: int, n: int, p: float) -> float:
    return 1.0 if x <= 0 else 0.0 if x > n else float(betainc(x, n - x + 1, p))


def _at_most(x: int, n: int, p: float) -> float:
    """Not by way of 1 - p, which would lose the digits of a small p."""
    return 1.0 if x >= n else 0.0 if x < 0 else float(betaincc(x + 1, n - x, p))


def _no_likelier(x: int, n: int, p: float) -> float:
    """The chance of all the counts that are no likelier than x."""
    if x == n * p or p in (0, 1):
        return float(x == n * p)

    def rarity(k: int) -> float:
        ways = math.lgamma(k + 1) + math.lgamma(n - k + 1)
        return ways - (k * math.log(p) + (n - k) * math.log1p(-p))

    beyond = range(math.ceil(n * p), n + 1) if x < n * p else range(math.floor(n * p), -1, -1)
    likelier = bisect.bisect_left(beyond, rarity(x) - AS_LIKELY, key=rarity)
    low, high = sorted((x, beyond.start + likelier * beyond.step))
    return min(1.0, _at_most(low, n, p) + _at_least(high, n, p))


def _require_trials(x: Any, n: Any) -> None:
    if np.any(x > n):
        raise RStyleError("There are more successes, x, than trials, n.")
    if not np.all(n):
        raise RStyleError("There are too few observations: each n must be above zero.")


@public
def binom_test(
    x: Any,
    n: Any = None,
    p: float = 0.5,
    alternative: str = "two.sided",
    conf_level: float = 0.95,
) -> HTest:
    """The exact test that the chance of success is `p`, with Clopper and Pearson's interval.

    x: the successes in `n` trials, or the two counts of successes and failures.

    >>> round(binom_test(7, 20, p=0.25).p_value, 4)
    0.3055
    """
    side, level = read_alternative(alternative), confidence_level(conf_level, "conf_level")
    p, counts, name = share("p", p), read_counts(x, "x").ravel().tolist(), called(x, "x")
    if len(counts) + (n is not None) != 2 or not counts:
        raise RStyleError("binom_test() takes one count and n=, or the successes and failures.")
    if n is not None:
        counts, name = counts + read_counts(n, "n").ravel().tolist(), f"{name} and {called(n, 'n')}"
    if len(counts) != 2 or any(abs(each - round(each)) > 1e-7 or each > 2**53 for each in counts):
        raise RStyleError("binom_test() needs one whole number for x, and one for n.")
    x, other = map(round, counts)
    n = x + other if n is None else other
    _require_trials(x, n)
    if side == "two.sided":
        p_value = _no_likelier(x, n, p)
    else:
        p_value = (_at_most if side == "less" else _at_least)(x, n, p)
    below, above = tail_areas(side, level)
    return htest(
        "Exact binomial test",
        name,
        p_value,
        {"number of successes": float(x)},
        {"number of trials": float(n)},
        estimate={"probability of success": x / n},
        null_value={"probability of success": p},
        conf_int=(
            betaincinv(x, n - x + 1, below) if x and below else 0,
            betaincinv(x + 1, n - x, 1 - above) if x < n and above else 1,
        ),
        conf_level=level,
        alternative=side,
    )


def _successes_and_trials(x: Any, n: Any) -> tuple[Floats, Floats, str]:
    if n is not None:
        name = f"{called(x, 'x')} out of {called(n, 'n')}"
        x, n = on_shared_rows({"x": x, "n": n})[1].values()
        x, n = np.atleast_1d(read_counts(x, "x"), read_counts(n, "n"))
        if x.ndim > 1 or x.shape != n.shape or not len(x):
            raise RStyleError("x and n must be vectors of one length. A table needs no n=.")
        return x, n, name
    counts = read_counts(x, "x")
    counts = counts[None] if isinstance(x, Counts) else counts
    if counts.ndim != 2 or counts.shape[1] != 2:
        raise RStyleError(
            "prop_test() needs n=, or a table with 2 columns: successes and failures."
        )
    return counts[:, 0], counts.sum(axis=1), called(x, "x")


def _wilson(x: float, n: float, z: float, sign: int) -> float:
    """A limit of Wilson's (1927) interval: the upper if `sign` is 1."""
    if not 0 < x < n and (x > 0) == (sign > 0):
        return float(sign > 0)
    return (x + z * z / 2 + sign * z * math.sqrt(x * (1 - x / n) + z * z / 4)) / (n + z * z)


@public
def prop_test(
    x: Any,
    n: Any = None,
    p: Any = None,
    alternative: str = "two.sided",
    conf_level: float = 0.95,
    correct: bool = True,
) -> HTest:
    """The chi-squared test that proportions are equal, or that they are `p`; for one, 0.5.

    x: the successes in `n` trials, or a table whose columns are the successes and the failures.
    correct: correct one or two proportions for continuity.

    >>> prop_test([15, 25], [50, 50]).estimate
    prop 1 prop 2
       0.3    0.5
    """
    side, level = read_alternative(alternative), confidence_level(conf_level, "conf_level")
    given, (x, n, name) = x, _successes_and_trials(x, n)
    _require_trials(x, n)
    k, shares = len(x), x / n
    names = ["p"] if k == 1 else [f"prop {i + 1}" for i in range(k)]
    found: dict[str, Any] = {"estimate": dict(zip(names, shares.tolist(), strict=True))}
    p = 0.5 if p is None and k == 1 else p
    if p is None:
        null, subject = x.sum() / n.sum(), "test for equality of proportions"
        if null in (0, 1):
            raise constant("prop_test", "All the trials ended alike: the data are")
    else:
        null = probabilities_for(given.index if isinstance(given, pd.Series) else None, p)
        if len(null) != k or not ((null > 0) & (null < 1)).all():
            raise RStyleError(
                f"p= needs a probability between 0 and 1 for each sample; there are {k}."
            )
        subject = "proportions test" if k == 1 else "test for given proportions"
        name += f", null probabilit{'y' if k == 1 else 'ies'} {called(p, 'p')}"
        found["null_value"] = dict(zip(names, null.tolist(), strict=True))
    yates, df, excess = 0.5 * (correct and k <= 2), k - (p is None), x - n * null
    if df == 1:
        yates, areas = min(yates, abs(excess[0])), tail_areas(side, level)
        z, limits = -float(ndtri(max(areas))), []
        for sign, area in zip((-1, 1), areas, strict=True):
            if k == 1:
                limits.append(_wilson(x[0] + sign * yates, n[0], z, sign) if area else sign > 0)
            else:
                margin = z * math.sqrt(shares @ ((1 - shares) / n)) + yates * (1 / n).sum()
                limits.append(
                    min(1, max(-1, shares[0] - shares[1] + sign * margin)) if area else sign
                )
        found |= {"conf_int": limits, "conf_level": level}
    elif side != "two.sided":
        raise RStyleError("alternative= is for one proportion, or for the difference of two.")
    warn_if_few(n * np.minimum(null, 1 - null))
    value = float(((np.abs(excess) - yates) ** 2 / (n * null * (1 - null))).sum())
    if yates and df == 1 and abs(excess[0]) <= 0.5:  # the correction leaves only rounding error
        value = 0.0
    root = math.copysign(math.sqrt(value), excess[0])
    p_value = chisq_p(value, df) if side == "two.sided" else sided_p(side, ndtr(root), ndtr(-root))
    method = f"{k}-sample {subject} with{'' if yates else 'out'} continuity correction"
    return htest(method, name, p_value, {"X-squared": value}, {"df": df}, alternative=side, **found)
