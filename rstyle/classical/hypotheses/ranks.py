"""Tests of location that use only ranks."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from rstyle.classical.htest import HTest, htest, read_alternative, sided_p, tail_areas
from rstyle.classical.hypotheses.counted import array_of
from rstyle.classical.hypotheses.refusals import constant, require_finite, too_large
from rstyle.classical.hypotheses.samples import (
    FormulaArguments,
    called,
    one_or_two_samples,
    several_samples,
)
from rstyle.core.arguments import confidence_level, finite, number, or_formula, public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, warn
from rstyle.numerics import rank_laws
from rstyle.numerics.rank_laws import dot, midranks, ordered_sums, symmetric_tails, tie_loss
from rstyle.numerics.significance import chisq_p
from rstyle.printing.numbers import signif
from rstyle.rlang.arguments import numbers_in, paired
from rstyle.rlang.levels import as_factor
from rstyle.rlang.syntax.tree import Chain, joined
from rstyle.rlang.values import Value

_MOST_SIGNED_RANKS = 1000
_MOST_RANK_SUM_STEPS = 300**3


class _Wilcoxon(NamedTuple):
    """One sample, or two. The statistic counts the Walsh averages, or the differences, above 0."""

    x: Floats
    y: Floats | None

    @property
    def most(self) -> int:
        n = len(self.x)
        return n * (n + 1) // 2 if self.y is None else n * len(self.y)

    def statistic(self, mu: float, digits: float) -> tuple[float, Floats]:
        """Its value, and the sizes of the ties."""
        x = self.x - mu
        ranked = np.abs(x) if self.y is None else np.concatenate([x, self.y])
        if digits < math.inf:
            ranked = np.array([signif(each, round(digits)) for each in ranked.tolist()])
        ranks, ties = midranks(ranked)
        n = len(x)
        return float(
            dot(ranks, x > 0) if self.y is None else ranks[:n].sum() - n * (n + 1) / 2
        ), ties

    def sd(self, loss: float) -> float:
        n = len(self.x)
        if self.y is None:
            return math.sqrt(n * (n + 1) * (2 * n + 1) / 24 - loss / 48)
        n += len(self.y)
        return math.sqrt(self.most / 12 * (n + 1 - loss / (n * (n - 1))))

    def cdf(self) -> Floats:
        if self.y is None:
            if len(self.x) > _MOST_SIGNED_RANKS:
                raise too_large(f"{_MOST_SIGNED_RANKS:,} values")
            return rank_laws.signed_rank_cdf(len(self.x))
        if self.most * max(20, min(len(self.x), len(self.y))) > _MOST_RANK_SUM_STEPS:
            raise too_large("about 300 values in each sample")
        return rank_laws.rank_sum_cdf(len(self.x), len(self.y))

    def interval(
        self, side: str, level: float, exact: bool, half: float
    ) -> tuple[float, tuple[float, float], float]:
        """Hodges and Lehmann's estimate, Bauer's (1972) limits, and the level that they have."""
        samples = [each for each in self if each is not None]
        require_finite("wilcox_test", np.concatenate(samples))
        below, above = tail_areas(side, level)
        area, count = max(below, above), self.most
        if exact:
            place = max(1, int(self.cdf().searchsorted(area - 1e-14)))
            missed = float(self.cdf()[place - 1])
        else:
            # Between two differences, values can only tie with others of their own sample.
            sd = self.sd(sum(tie_loss(midranks(each)[1]) for each in samples))
            place = min(count, max(1, math.ceil(count / 2 + ndtri(area) * sd - half)))
            missed = float(ndtr((place - 1 + half - count / 2) / sd))
        if missed > 1.5 * area:
            missed *= (below + above) / area
            warn(f"There are too few values for conf_level={level:g}, so the level is lower.")
            level = 1 - (signif(missed, 2) if self.y is None else missed)
        places = [place, count + 1 - place, (count + 1) // 2, count // 2 + 1]
        x, y = (self.x / 2, None) if self.y is None else (self.x, -self.y)
        low, high, *middle = ordered_sums(x, y, places).tolist()
        return sum(middle) / 2, (low if below else -math.inf, high if above else math.inf), level


@or_formula
@public
def wilcox_test(
    x: Any,
    y: Any = None,
    alternative: str = "two.sided",
    mu: float = 0,
    paired: bool = False,
    exact: bool | None = None,
    correct: bool = True,
    conf_int: bool = False,
    conf_level: float = 0.95,
    tol_root: float = 1e-4,
    digits_rank: float = math.inf,
    *,
    data: Any = None,
    subset: Any = None,
    na_action: str | None = None,
) -> HTest:
    """Wilcoxon's signed rank test of one sample or pairs, or the rank sum (Mann-Whitney) test.

    x: a vector, or a formula: "y ~ g", "y ~ 1" or "Pair(a, b) ~ 1".
    exact: by default, if each sample has under 50 values. Ties and zeros rule it out.
    correct: correct the normal approximation for continuity.
    tol_root: R's tolerance for the interval, which is found here without error.
    digits_rank: round to so many significant digits before ranking.

    >>> round(wilcox_test([1.1, 2.3, 0.4, 3.3], [2.2, 4.1, 6.3, 7.7]).p_value, 4)
    0.1143
    """
    side, mu = read_alternative(alternative), finite("mu", mu)
    level, digits = (
        confidence_level(conf_level, "conf_level"),
        number("digits_rank", digits_rank, 1),
    )
    samples = one_or_two_samples(
        "wilcox_test", x, y, FormulaArguments(data, subset, na_action), paired
    )
    samples.require("wilcox_test", 1)
    first, *second = samples.values
    test = _Wilcoxon(first, second[0]) if second else _Wilcoxon(first[first != mu], None)
    if not len(test.x):
        raise constant("wilcox_test", "Every value equals mu: the data are")
    value, ties = test.statistic(mu, digits)
    if second and len(ties) and ties[0] == len(first) + len(second[0]):
        raise constant("wilcox_test")
    if exact is None:
        exact = all(len(each) < 50 for each in test if each is not None)
    if exact and (len(ties) or len(test.x) < len(first)):
        cause, exact = "ties" if len(ties) else "zeros", False
        warn(f"With {cause} the test can't be exact, so it uses the normal approximation.")
    method, half = f"Wilcoxon {'rank sum' if second else 'signed rank'}", 0.5 * correct
    if exact:
        method, tails = f"{method} exact test", symmetric_tails(test.cdf(), value)
    else:
        method += " test" + " with continuity correction" * correct
        excess, sd = value - test.most / 2, test.sd(tie_loss(ties))
        tails = ndtr((excess + half) / sd), ndtr((half - excess) / sd)
    found: dict[str, Any] = {}
    if conf_int:
        centre, limits, level = test.interval(side, level, exact, half)
        name = "difference in location" if second else "(pseudo)median"
        found = {"estimate": {name: centre}, "conf_int": limits, "conf_level": level}
    return htest(
        method,
        samples.name,
        sided_p(side, *tails),
        {"W" if second else "V": value},
        null_value={"location shift" if second or samples.are_pairs else "location": mu},
        alternative=side,
        **found,
    )


def _rank_sum_test(author: str, name: str, value: float, df: int) -> HTest:
    statistic = {f"{author} chi-squared": value}
    return htest(f"{author} rank sum test", name, chisq_p(value, df), statistic, {"df": df})


@or_formula
@public
def kruskal_test(
    x: Any, g: Any = None, *, data: Any = None, subset: Any = None, na_action: str | None = None
) -> HTest:
    """Kruskal and Wallis's (1952) test that groups have the same location.

    It takes "y ~ g", values and their groups, or a list of samples.

    >>> kruskal_test("mpg ~ cyl", data("mtcars")).statistic
    Kruskal-Wallis chi-squared
                      25.74616
    """
    samples = several_samples("kruskal_test", x, g, FormulaArguments(data, subset, na_action))
    ranks, ties = midranks(np.concatenate(samples.values))
    n, sizes = len(ranks), np.array([len(each) for each in samples.values])
    if n in ties:
        raise constant("kruskal_test")
    excess = np.add.reduceat(ranks, sizes.cumsum() - sizes) - sizes * (n + 1) / 2
    value = 12 * (n - 1) * float(excess @ (excess / sizes)) / (n**3 - n - tie_loss(ties))
    return _rank_sum_test("Kruskal-Wallis", samples.name, value, len(sizes) - 1)


def _blocks_by_groups(y: Value, *ways: Value) -> Floats:
    groups, blocks = map(as_factor, ways)
    if groups.missing().any() or blocks.missing().any():
        raise RStyleError("friedman_test() can't place a value whose group or block is missing.")
    shape = len(blocks.levels), len(groups.levels)
    cells = blocks.values * np.int64(shape[1]) + groups.values
    if len(y) != math.prod(shape) or not np.bincount(cells, minlength=len(y)).all():
        raise RStyleError(
            "friedman_test() needs exactly one value for each group in each block, but "
            f"{len(y)} values do not fill {shape[0]} blocks of {shape[1]} groups so."
        )
    table = np.empty(len(y))
    table[cells] = numbers_in(y, "y")
    return table.reshape(shape)


@or_formula
@public
def friedman_test(
    y: Any,
    groups: Any = None,
    blocks: Any = None,
    *,
    data: Any = None,
    subset: Any = None,
    na_action: str | None = None,
) -> HTest:
    """Friedman's (1937) test that groups have the same location, with one value in each block.

    It takes "y ~ group | block", three vectors, or a table with a row for each block.

    >>> friedman_test([[1, 2, 3], [2, 4, 5], [1, 3, 2]]).statistic
    Friedman chi-squared
                4.666667
    """
    usage = 'friedman_test() takes "y ~ group | block", three vectors, or a table of blocks.'
    if found := FormulaArguments(data, subset, na_action).formula_in(y, groups):
        formula, rows = found
        ways = formula.predictors
        if blocks is not None or not isinstance(ways, Chain) or ways.operators != ("|",):
            raise RStyleError(usage)
        variables = rows.read(replace(formula, predictors=joined("+", ways.operands)))
        if formula.response is None or len(variables) != 3:
            raise RStyleError(usage)
        table, name = _blocks_by_groups(*variables.values()), " and ".join(variables)
    elif groups is None and blocks is None:
        table, name = array_of(y, "y"), called(y, "y")
        if table.ndim != 2:
            raise RStyleError(usage)
    elif groups is None or blocks is None:
        raise RStyleError(usage)
    else:
        given = {"y": y, "groups": groups, "blocks": blocks}
        table = _blocks_by_groups(*paired(given)[1])
        name = "{}, {} and {}".format(*map(called, given.values(), given))
    if (gaps := np.isnan(table)).any():
        table = table[~gaps.any(axis=1)]
    n, k = table.shape
    if n < 2 or k < 2:
        raise RStyleError(
            f"There are too few observations: friedman_test() needs 2 complete blocks of 2 groups, "
            f"and has {n} of {k}."
        )
    ranks, ties = midranks(table)
    spread = n * (k**3 - k) - tie_loss(ties)
    if not spread:
        raise constant("friedman_test", "Within each block the data are")
    excess = np.einsum("ij->j", ranks) - n * (k + 1) / 2
    return _rank_sum_test("Friedman", name, 12 * (k - 1) * float(excess @ excess) / spread, k - 1)
