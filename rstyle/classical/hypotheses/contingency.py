"""Tests on tables of counts."""

import functools
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import gammaln

from rstyle.classical.htest import HTest, htest, read_alternative, sided_p, tail_areas
from rstyle.classical.hypotheses.counted import (
    probabilities_for,
    read_counts,
    warn_if_few,
)
from rstyle.classical.hypotheses.samples import both_called, called
from rstyle.classical.tabulation import table as tabulated
from rstyle.core.arguments import confidence_level, count, number, public
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.labelled import matrix, vector
from rstyle.labelled.counts import CrossCounts, ExpectedCounts, counts_table
from rstyle.labelled.unlabelled import has_labels
from rstyle.numerics import fixed_margins
from rstyle.numerics.random.sampling import sample_positions
from rstyle.numerics.significance import chisq_p
from rstyle.printing.numbers import as_character

_MOST_SIMULATED_CASES = 10_000_000
_DRAWS_AT_ONCE = 1_000_000


class _Table(NamedTuple):
    counts: Floats
    name: str
    axes: list[pd.Index] | None
    is_table: bool = True  # not a plain vector or matrix, which R prints otherwise

    @staticmethod
    def of(x: Any, y: Any, drops_unused: bool = False) -> "_Table":
        """From counts, or from two vectors to cross."""
        if y is None:
            name, x = called(x, "x"), pd.Series(x) if isinstance(x, Mapping) else x
            axes = x.axes if isinstance(x, pd.Series | pd.DataFrame) and has_labels(x) else None
            is_table = hasattr(x, "cube") or any(axis.name for axis in axes or ())
            return _Table(read_counts(x, "x"), name, axes, is_table)
        crossed = tabulated(x, y, dnn=[called(x, "x"), called(y, "y")])
        counts, (rows, columns) = crossed.to_numpy(float), crossed.axes
        if drops_unused:
            i, j = counts.any(axis=1), counts.any(axis=0)
            counts, rows, columns = counts[i][:, j], rows[i], columns[j]
        if min(counts.shape) < 2:
            raise RStyleError(
                f"x and y need at least 2 levels each, and have {len(rows)} and {len(columns)}."
            )
        return _Table(counts, both_called(x, y), [rows, columns])

    def like(self, values: Any) -> Any:
        """Values for the cells, under the table's labels."""
        if self.axes is None:
            return values.copy()
        if not self.is_table:
            return (vector if values.ndim == 1 else matrix)(values.copy(), *self.axes)
        names: list[Any] = [axis.name for axis in self.axes]
        return counts_table(values.copy(), [list(axis) for axis in self.axes], names)

    def expecting(self, values: Any) -> Any:
        """As `like`, but R's expected counts are never a table."""
        found = self._replace(is_table=self.is_table and values.ndim == 2).like(values)
        return ExpectedCounts(found) if isinstance(found, CrossCounts) else found

    def require_two_ways(self, test: str) -> None:
        if self.counts.ndim != 2 or min(self.counts.shape) < 2:
            raise RStyleError(
                f"{test}() needs a table of at least 2 rows and 2 columns, or vectors x and y."
            )
        if not self.counts.any():
            raise RStyleError(f"{test}() needs a count above 0, or a row without a missing value.")


def _whole(counts: Floats) -> Ints:
    whole = np.rint(counts)
    if np.abs(whole - counts).max() > 1e-7 or whole.sum() > 2**53:
        raise RStyleError("An exact or simulated test needs whole counts, not shares or weights.")
    return whole.astype(np.int64)


def _same_margins(counts: Ints, replicates: int) -> Iterator[Ints]:
    from rstyle.numerics.random.tables import random_tables

    return random_tables(counts.sum(axis=1), counts.sum(axis=0), replicates)


def _multinomials(n: int, p: Floats, replicates: int) -> Iterator[Ints]:
    step = max(1, _DRAWS_AT_ONCE // max(n, len(p)))
    for start in range(0, replicates, step):
        size = min(step, replicates - start)
        cells = sample_positions(len(p), n * size, True, p).reshape(size, n)
        cells = cells + len(p) * np.arange(size)[:, None]
        yield np.bincount(cells.ravel(), minlength=size * len(p)).reshape(size, -1)


def _simulated(
    counts: Ints, draws: Iterator[Ints], of_cells: Callable[[Any], Floats], replicates: int
) -> tuple[float, str]:
    """Hope's (1968) p-value for a sum over the cells, and what it adds to the test's title."""
    if counts.sum() > _MOST_SIMULATED_CASES:
        raise RStyleError(f"A simulation is limited to {_MOST_SIMULATED_CASES:,} cases.")
    observed = of_cells(counts).sum() * (1 - 64 * np.finfo(float).eps)
    as_large = sum(
        (of_cells(each).reshape(len(each), -1).sum(1) >= observed).sum() for each in draws
    )
    words = f" with simulated p-value\n\t (based on {as_character(float(replicates))} replicates)"
    return (1 + as_large) / (1 + replicates), words


def _null_shares(p: Any, table: _Table, rescale: bool) -> Floats:
    k = len(table.counts)
    if k < 2:
        raise RStyleError("chisq_test() needs at least 2 counts.")
    if p is None:
        return np.full(k, 1 / k)
    shares = probabilities_for(table.axes[0] if table.axes else None, p)
    if len(shares) != k:
        raise RStyleError(f"p= needs a probability for each of the {k} counts, not {len(shares)}.")
    if not (np.isfinite(shares) & (shares > 0)).all():
        raise RStyleError("p= must hold positive probabilities.")
    if not rescale and abs(shares.sum() - 1) > 1.5e-8:
        raise RStyleError(
            f"p= must sum to 1, not {shares.sum():.9g}. If it holds ratios, pass rescale_p=True."
        )
    return shares / shares.sum() if rescale else shares


@public
def chisq_test(
    x: Any,
    y: Any = None,
    correct: bool = True,
    p: Any = None,
    rescale_p: bool = False,
    simulate_p_value: bool = False,
    B: int = 2000,
) -> HTest:
    """Pearson's chi-squared test that a table's ways are independent, or that counts fit `p`.

    x: a table or a vector of counts; with `y`, two vectors to cross.
    correct: use Yates's correction in a 2 x 2 table.
    The result also has `observed`, `expected`, `residuals` and `stdres`.

    >>> chisq_test([18, 55, 27], p=[0.25, 0.5, 0.25]).statistic
    X-squared
         2.62
    """
    table, replicates = _Table.of(x, y, drops_unused=True), count("B", B)
    if table.counts.ndim != 2 or 1 in table.counts.shape:
        axes = table.axes and [max(table.axes, key=len)]
        table = table._replace(counts=table.counts.ravel(), axes=axes)
    counts, n, yates = table.counts, table.counts.sum(), 0.0
    if not n:
        raise RStyleError("chisq_test() needs a count above zero.")
    df: float
    if counts.ndim == 1:
        shares = _null_shares(p, table, rescale_p)
        method, df = "Chi-squared test for given probabilities", len(counts) - 1
        expected, variance = n * shares, n * shares * (1 - shares)
    else:
        if p is not None:
            raise RStyleError("p= is for a vector of counts. A table's margins give its own.")
        rows, columns = counts.sum(axis=1)[:, None], counts.sum(axis=0)
        if not (rows.all() and columns.all()):
            raise RStyleError(
                "A row or a column of the table has no counts, so nothing is expected there. "
                "Leave it out, or drop the unused level with droplevels()."
            )
        method, df = "Pearson's Chi-squared test", (len(rows) - 1) * (len(columns) - 1)
        expected = rows * columns / n
        variance = expected * (1 - rows / n) * (1 - columns / n)
        if correct and df == 1 and not simulate_p_value:
            yates = min(0.5, np.abs(counts - expected).min())
            method += " with Yates' continuity correction" * bool(yates)

    def of_cells(cells: Any) -> Floats:
        return (np.abs(cells - expected) - yates) ** 2 / expected

    value = float(of_cells(counts).sum())
    if simulate_p_value:
        whole = _whole(counts)
        if counts.ndim == 1:
            draws = _multinomials(int(whole.sum()), shares, replicates)
        else:
            draws = _same_margins(whole, replicates)
        p_value, words = _simulated(whole, draws, of_cells, replicates)
        method, df = method + words, math.nan
    else:
        p_value = chisq_p(value, df)
        warn_if_few(expected)
    cells = {
        "observed": counts.copy(),
        "residuals": (counts - expected) / np.sqrt(expected),
        "stdres": (counts - expected) / np.sqrt(variance),
    }
    lazily: dict[str, Any] = {k: functools.partial(table.like, v) for k, v in cells.items()}
    lazily["expected"] = functools.partial(table.expecting, expected)
    return htest(method, table.name, p_value, {"X-squared": value}, {"df": df}, **lazily)


def _two_by_two(counts: Ints, null: float, side: str, level: float | None) -> tuple[float, Any]:
    """The p-value, and what the result says of the odds ratio."""
    cell = fixed_margins.FirstCell.of(counts)
    chances, k = cell.chances(math.log(null) if null else -math.inf), cell.observed
    if side == "two.sided":
        p = chances[chances <= chances[k] * (1 + fixed_margins.AS_LIKELY)].sum()
    else:
        p = sided_p(side, chances[: k + 1].sum(), chances[k:].sum())
    estimate, *limits = fixed_margins.odds_ratio(
        counts, tail_areas(side, level) if level else (0, 0)
    )
    found = {"estimate": {"odds ratio": estimate}, "null_value": {"odds ratio": null}}
    return min(1.0, p), found | ({"conf_int": limits, "conf_level": level} if level else {})


@public
def fisher_test(
    x: Any,
    y: Any = None,
    workspace: float | None = None,
    *,
    or_: float = 1,
    alternative: str = "two.sided",
    conf_int: bool = True,
    conf_level: float = 0.95,
    simulate_p_value: bool = False,
    B: int = 2000,
) -> HTest:
    """Fisher's exact test that the ways of a table, or two vectors, are independent.

    A 2 x 2 table also gets its odds ratio, which is tested against `or_`, and is never simulated.
    `workspace` only sizes R's memory.

    >>> round(fisher_test([[3, 1], [1, 3]], alternative="greater").p_value, 4)
    0.2429
    """
    side, level = read_alternative(alternative), confidence_level(conf_level, "conf_level")
    table, null, replicates = _Table.of(x, y), number("or_", or_, 0), count("B", B)
    table.require_two_ways("fisher_test")
    counts, method = _whole(table.counts), "Fisher's Exact Test for Count Data"
    found: dict[str, Any] = {}
    try:
        if counts.shape == (2, 2):
            p, found = _two_by_two(counts, null, side, level if conf_int else None)
        elif side != "two.sided" or null != 1:
            raise RStyleError(
                "alternative= and or_= are for a 2 x 2 table, which has an odds ratio."
            )
        elif simulate_p_value:
            counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
            _Table(counts.astype(float), "", None).require_two_ways("fisher_test")
            draws = _same_margins(counts, replicates)
            p, words = _simulated(counts, draws, lambda cells: gammaln(cells + 1), replicates)
            method += words
        else:
            p = fixed_margins.chance_of_no_likelier(counts)
    except fixed_margins.TooManyTables:
        can_simulate = counts.size > 4 and counts.sum() <= _MOST_SIMULATED_CASES
        way_out = "Pass simulate_p_value=True." if can_simulate else "Use chisq_test()."
        raise RStyleError(
            f"The exact test of this table is too large to finish. {way_out}"
        ) from None
    return htest(method, table.name, p, alternative=side, **found)


@public
def mcnemar_test(x: Any, y: Any = None, correct: bool = True) -> HTest:
    """McNemar's test that a square table, or that of two paired vectors, is symmetric.

    >>> mcnemar_test([[794, 150], [86, 570]]).statistic
    McNemar's chi-squared
                  16.8178
    """
    table = _Table.of(x, y)
    table.require_two_ways("mcnemar_test")
    counts, (k, width) = table.counts, table.counts.shape
    if k != width:
        raise RStyleError(
            f"mcnemar_test() needs a square table, of the same levels each way, not {k} x {width}."
        )
    if table.axes and len(set(table.axes[0]) & set(table.axes[1])) == k:
        counts = counts[:, table.axes[1].get_indexer(table.axes[0])]
    above = ~np.tri(k, dtype=bool)
    changed, excess = (counts + counts.T)[above], np.abs(counts - counts.T)[above]
    if not changed.all():
        raise RStyleError(
            "No pair changed between two of the levels, so mcnemar_test() has nothing to compare "
            "there." + " Merge rare levels." * bool(k > 2 and changed.any())
        )
    corrects = bool(correct and k == 2 and excess.any())
    value, df = float(((excess - corrects) ** 2 / changed).sum()), len(changed)
    method = "McNemar's Chi-squared test" + " with continuity correction" * corrects
    statistic = {"McNemar's chi-squared": value}
    return htest(method, table.name, chisq_p(value, df), statistic, {"df": df})
