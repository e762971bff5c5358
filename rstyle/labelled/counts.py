"""Tables of counts, as `table` makes them and as R saves them."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from rstyle.core.arguments import significant_digits
from rstyle.core.arrays import Ints
from rstyle.core.settings import current
from rstyle.core.verbs import verb_method
from rstyle.labelled import Matrix, Vector
from rstyle.labelled.cells import labels
from rstyle.labelled.classes import Printed
from rstyle.labelled.layouts import MAX_PRINT
from rstyle.printing import numbers
from rstyle.printing.matrices import matrix_lines
from rstyle.printing.numbers import format_number, format_numbers
from rstyle.printing.pvalues import format_pvalues


def _summary(object: "Counts | CrossCounts", digits: int | None = None) -> "TableSummary":
    counts = object.cube
    n, ways = counts.sum().item(), range(counts.ndim)
    if counts.ndim == 1:
        return TableSummary(1, n)
    margins = [counts.sum(tuple(other for other in ways if other != way)) for way in ways]
    with np.errstate(invalid="ignore"):  # a level that no row has leaves the test undefined
        expected = n * functools.reduce(np.multiply.outer, [margin / n for margin in margins])
        chisq = float(((counts - expected) ** 2 / expected).sum())
    df = counts.size - 1 - sum(len(margin) - 1 for margin in margins)
    p = float(chdtrc(df, chisq)) if df and counts.size else 1.0
    is_large = bool((expected >= 5).all())
    return TableSummary(counts.ndim, n, chisq, df, is_large, p, significant_digits(digits))


class Counts(Vector):
    """A one-way table, or one of four ways or more with a level of its index for each.

    What is computed from it is a plain named vector.
    """

    @property
    def cube(self) -> Ints:
        """The counts, with an axis for each way."""
        return self.to_numpy().reshape(getattr(self.index, "levshape", len(self)))

    def lines(self) -> list[str]:
        return [self.index.name or "", *super().lines()] if len(self) else ["< table of extent 0 >"]

    summary = verb_method(_summary)


class CrossCounts(Matrix):
    """A two-way table, or a three-way one with the first two ways as its rows."""

    def transpose(self, *args: Any, **kwargs: Any) -> Any:
        turned = super().transpose(*args, **kwargs)
        return CrossCounts(turned) if self.index.nlevels == 1 else turned

    @property
    def cube(self) -> Ints:
        """The counts, with an axis for each way."""
        rows = [len(self.index.unique(level)) for level in range(self.index.nlevels)]
        return self.to_numpy().reshape(*rows, self.shape[1])

    def lines(self) -> list[str]:
        if self.size > MAX_PRINT:
            return super().lines()
        if self.empty:
            return [f"< table of extent {len(self)} x {self.shape[1]} >"]
        cells = np.reshape(format_numbers(self.to_numpy().ravel()), self.shape)
        ways = [self.index.unique(level) for level in range(self.index.nlevels)] + [self.columns]
        rows, columns, *layers = ways

        def layer(part: np.ndarray) -> list[str]:
            titles = (rows.name or "", columns.name or "")
            return matrix_lines(part.T.tolist(), labels(rows), labels(columns), titles=titles)

        if not layers:
            return layer(cells)
        cube, lines = cells.reshape(len(rows), len(columns), -1), []
        for k, level in enumerate(labels(self.columns)):
            lines += [f", , {self.columns.name or ''} = {level}", "", *layer(cube[..., k]), ""]
        return lines

    summary = verb_method(_summary)


def counts_table(
    counts: Ints, levels: Sequence[Sequence[str]], names: Sequence[str]
) -> Counts | CrossCounts:
    *rows, last = (
        pd.Index(way, name=name or None) for way, name in zip(levels, names, strict=True)
    )
    if not rows:
        return Counts(counts.ravel(), last)
    if len(rows) > 2:
        return Counts(counts.ravel(), pd.MultiIndex.from_product([*rows, last]))
    index = rows[0] if len(rows) == 1 else pd.MultiIndex.from_product(rows)
    return CrossCounts(counts.reshape(len(index), len(last)), index, last)


@dataclass(frozen=True, repr=False)
class TableSummary(Printed):
    """The size of a table and, from two ways on, Pearson's test that they are independent."""

    n_vars: int
    n_cases: float  # not whole in a table of weights or shares
    statistic: float | None = None
    parameter: int | None = None
    approx_ok: bool | None = None
    p_value: float | None = None
    _digits: int | None = None

    def lines(self) -> list[str]:
        cases = self.n_cases if isinstance(self.n_cases, int) else format_number(self.n_cases)
        lines = [f"Number of cases in table: {cases} ", f"Number of factors: {self.n_vars} "]
        if self.statistic is None or self.p_value is None:
            return lines
        digits, chisq = self._digits or max(1, current().digits - 3), self.statistic
        if chisq > 0:
            chisq = numbers.round(chisq, max(0, math.floor(digits - math.log10(chisq) + 0.5)))
        (shown,) = format_numbers([chisq], na="NaN")
        (p,) = format_pvalues([self.p_value], digits, eps=0)
        return [
            *lines,
            "Test for independence of all factors:",
            f"\tChisq = {shown}, df = {format_number(float(self.parameter or 0))}, p-value = {p}",
            *["\tChi-squared approximation may be incorrect"] * (not self.approx_ok),
        ]
