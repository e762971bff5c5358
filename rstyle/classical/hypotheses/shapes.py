"""Tests of the shape of a distribution."""

import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from rstyle.classical.htest import HTest, htest, read_alternative
from rstyle.classical.hypotheses.refusals import constant, require_finite, too_large
from rstyle.classical.hypotheses.samples import FormulaArguments, one_or_two_samples
from rstyle.core.arguments import count, or_formula, public
from rstyle.core.arrays import Floats
from rstyle.core.caller import Caller
from rstyle.core.errors import ArgumentError, RStyleError, warn
from rstyle.numerics.rank_laws import kolmogorov_p, smirnov_p
from rstyle.numerics.shapiro import shapiro_wilk
from rstyle.rlang.arguments import as_numbers

_MOST_SHAPIRO = 5000
_MOST_EXACT = 20_000


@public
def shapiro_test(x: Any) -> HTest:
    """Shapiro and Wilk's test that 3 to 5,000 values come from a normal distribution.

    >>> shapiro_test(data("cars")["dist"]).statistic
            W
    0.9514385
    """
    if isinstance(x, str):
        raise RStyleError("shapiro_test() takes a vector of numbers, not text.")
    samples = one_or_two_samples("shapiro_test", x, None, FormulaArguments(None, None, None))
    samples.require("shapiro_test", 3)
    (values,) = samples.values
    if len(values) > _MOST_SHAPIRO:
        raise RStyleError(
            f"shapiro_test() has p-values for up to {_MOST_SHAPIRO:,} values, not {len(values):,}. "
            "Judge so many by qqnorm()."
        )
    require_finite("shapiro_test", values)
    if values.min() == values.max():
        raise constant("shapiro_test")
    w, p = shapiro_wilk(values)
    return htest("Shapiro-Wilk normality test", samples.name, p, {"W": w})


def _farthest(side: str, above: Any, below: Any) -> Any:
    return {"greater": above, "less": below}.get(side, np.maximum(above, below))


def _asymptotic_p(side: str, n: float, d: float) -> float:
    return special.kolmogorov(math.sqrt(n) * d) if side == "two.sided" else math.exp(-2 * n * d * d)


def _cdf_named(name: str) -> Callable[..., Any]:
    package = sys.modules["rstyle"]
    found = Caller().get(name)
    if not callable(found) and name.startswith("p") and hasattr(package, f"q{name[1:]}"):
        found = getattr(package, name, None)
    if not callable(found):
        raise RStyleError(f'y= must name a distribution function, such as "pnorm", not {name!r}.')
    return found


def _against_law(chances: Floats, side: str, exact: bool) -> tuple[float, float]:
    n = len(chances)
    excess = chances - np.arange(n) / n
    d = float(_farthest(side, 1 / n - excess.min(), excess.max()))
    if not exact:
        return d, _asymptotic_p(side, n, d)
    if n > _MOST_EXACT:
        raise too_large(f"{_MOST_EXACT:,} values")
    return d, kolmogorov_p(n, d) if side == "two.sided" else special.smirnov(n, d)


def _between(x: Floats, y: Floats, side: str, how: str, replicates: int) -> tuple[float, float]:
    m, n = len(x), len(y)
    pooled = np.concatenate([np.sort(x), np.sort(y)])
    order = pooled.argsort(kind="stable")  # which only has to merge two sorted runs
    pooled = pooled[order]
    is_step = np.append(pooled[1:] != pooled[:-1], True)
    gaps = np.where(order < m, n, -m).cumsum()[is_step]
    gap = int(_farthest(side, gaps.max(), -gaps.min()))
    d = gap / (m * n)
    if how == "Asymptotic":
        if not is_step.all():
            warn("With ties the asymptotic p-value is only approximate.")
        return d, _asymptotic_p(side, m * n / (m + n), d)
    if how == "Exact":
        if m + n > _MOST_EXACT:
            raise too_large(f"{_MOST_EXACT:,} values")
        sizes = (n, m) if side == "less" else (m, n)
        return d, smirnov_p(*sizes, gap, is_step, side == "two.sided")
    from rstyle.numerics.random.tables import random_tables

    runs, as_far = np.diff(is_step.nonzero()[0], prepend=-1), 0
    for tables in random_tables(runs, np.array([m, n]), replicates):
        gaps = (tables @ [n, -m]).cumsum(axis=1)
        as_far += (_farthest(side, gaps.max(axis=1), -gaps.min(axis=1)) >= gap).sum()
    return d, (1 + as_far) / (1 + replicates)


@or_formula
@public
def ks_test(
    x: Any,
    y: Any = None,
    *parameters: Any,
    alternative: str = "two.sided",
    exact: bool | None = None,
    simulate_p_value: bool = False,
    B: int = 2000,
    data: Any = None,
    subset: Any = None,
    na_action: str | None = None,
    **named: Any,
) -> HTest:
    """Kolmogorov and Smirnov's test of a sample against a distribution, or against another.

    y: a second sample; or a distribution function or its name, followed by its parameters.
    exact: by default, for under 100 values without ties, or sizes with a product under 10,000.

    >>> ks_test([0.3, 1.9, 2.4, 3.8, 5.1], "pnorm", mean=2, sd=2).statistic
            D
    0.2800612
    """
    side = read_alternative(alternative)
    cdf = _cdf_named(y) if isinstance(y, str) else y if callable(y) else None
    samples = one_or_two_samples(
        "ks_test", x, None if cdf else y, FormulaArguments(data, subset, na_action)
    )
    samples.require("ks_test", 1)
    if len(samples.values) + bool(cdf) != 2:
        raise RStyleError('ks_test() needs two samples, or one and a distribution, as "pnorm".')
    if cdf:
        if simulate_p_value:
            raise RStyleError("simulate_p_value= is for two samples.")
        ordered = np.sort(samples.values[0])
        chances = as_numbers(cdf(ordered, *parameters, **named), "What y returns")
        if chances.shape != ordered.shape or not 0 <= chances.min() <= chances.max() <= 1:
            raise RStyleError("y must give a probability for each value. Check its parameters.")
        if (np.diff(chances) < -1e-9).any():
            raise RStyleError('y must be a distribution function, as "pnorm" is, but it falls.')
        if has_ties := bool((ordered[1:] == ordered[:-1]).any()):
            warn("The data have ties, which a continuous distribution would not give.")
        exact = len(ordered) < 100 and not has_ties if exact is None else exact
        how, (d, p) = "Exact" if exact else "Asymptotic", _against_law(chances, side, exact)
    else:
        if parameters or named:
            extra = f"has no argument '{next(iter(named))}'" if named else "takes options by name"
            raise ArgumentError(f"ks_test() of two samples {extra}.")
        first, second = samples.values
        exact = len(first) * len(second) < 10_000 if exact is None else exact
        how = "Exact" if exact else "Monte-Carlo" if simulate_p_value else "Asymptotic"
        d, p = _between(first, second, side, how, count("B", B))
    one, other = samples.levels or "xy"
    other = "the null hypothesis" if cdf else f"that of {other}"
    symbol, words = {
        "two.sided": ("D", "two-sided"),
        "less": ("D^-", f"the CDF of {one} lies below {other}"),
        "greater": ("D^+", f"the CDF of {one} lies above {other}"),
    }[side]
    method = f"{how} {'one' if cdf else 'two'}-sample Kolmogorov-Smirnov test"
    p = min(1.0, max(0.0, p))
    return htest(method, samples.name, p, {symbol: d}, alternative=words, exact=exact)
