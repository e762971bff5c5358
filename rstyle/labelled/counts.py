"""Tables of counts, as `table` makes them and as R saves them."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from rstyle.core.arguments import significant_digits
from rstyle.core.settings import current
from rstyle.core.verbs import verb_method
from rstyle.labelled import Matrix, Vector
from rstyle.labelled.cells import labels
from rstyle.labelled.classes import Printed
from rstyle.labelled.layouts import MAX_PRINT
from rstyle.labelled.tidy import plain
from rstyle.labelled.ways import (
    KeepsLayout,
    array_lines,
    grid,
    layer_lines,
    on_ways,
    table_cells,
    ways_of,
)
from rstyle.printing import numbers
from rstyle.printing.names import make_unique
from rstyle.printing.numbers import format_number, format_numbers
from rstyle.printing.pvalues import format_pvalues
from rstyle.printing.vectors import named_vector


def _summary(object: "_Crossed", digits: int | None = None) -> "TableSummary":
    counts = object.cube
    n, ways = counts.sum().item(), range(counts.ndim)
    if counts.ndim == 1:
        return TableSummary(1, n, call=object.call)
    margins = [counts.sum(tuple(other for other in ways if other != way)) for way in ways]
    with np.errstate(invalid="ignore"):  # a level that no row has leaves the test undefined
        expected = n * functools.reduce(np.multiply.outer, [margin / n for margin in margins])
        chisq = float(((counts - expected) ** 2 / expected).sum())
    df = counts.size - 1 - sum(len(margin) - 1 for margin in margins)
    p = float(chdtrc(df, chisq)) if df and counts.size else 1.0
    is_large = bool((expected >= 5).all())
    digits = significant_digits(digits)
    return TableSummary(counts.ndim, n, chisq, df, is_large, p, digits, object.call)


class _Crossed(KeepsLayout):
    """What tables of all sizes share."""

    call: str | None = None  # of xtabs(), which its summary shows

    @property
    def ways(self) -> list[pd.Index]:
        """The levels of each way, under its name."""
        return ways_of(self.axes)

    @property
    def cube(self) -> Any:
        """The counts, with an axis for each way."""
        return cast(Any, self).to_numpy().reshape([len(way) for way in self.ways])

    def lines(self) -> list[str]:
        cube, ways = self.cube, self.ways
        if cube.size > MAX_PRINT or cube.dtype.kind not in "iuf":
            return cast(list[str], cast(Any, super()).lines())
        if not cube.size:
            return [f"< table of extent {' x '.join(map(str, cube.shape))} >"]
        cells = table_cells(cube, na="")
        if len(ways) == 1:
            return [ways[0].name or "", *named_vector(cells.tolist(), labels(ways[0]))]
        return layer_lines(cells, ways, lambda layer: layer.T.tolist(), titled=True)

    summary = verb_method(_summary)

    @verb_method
    def tidy(self) -> pd.DataFrame:
        names = [way.name or f"Var{k}" for k, way in enumerate(self.ways, 1)]
        columns = [way.take(k) for way, k in zip(self.ways, grid(self.cube.shape), strict=True)]
        cells = zip(make_unique([*names, "n"]), [*columns, self.cube.ravel("F")], strict=True)
        return plain(dict(cells))


class Counts(_Crossed, Vector):
    """A one-way table, or one of four ways or more with a level of its index for each."""

    _metadata = [*Vector._metadata, "call"]  # noqa: RUF012


class CrossCounts(_Crossed, Matrix):
    """A two-way table, or a three-way one with the first two ways as its rows."""

    _metadata = ["call"]  # noqa: RUF012

    def transpose(self, *args: Any, **kwargs: Any) -> Any:
        turned = super().transpose(*args, **kwargs)
        return CrossCounts(turned).__finalize__(self) if self.index.nlevels == 1 else turned


class ExpectedCounts(CrossCounts):
    """To R these are a plain matrix under a table's titles, so each column has its own format."""

    def lines(self) -> list[str]:
        return array_lines(self, titled=True) if self.size <= MAX_PRINT else super().lines()


def counts_table(
    counts: Any, levels: Sequence[Sequence[str]], names: Sequence[str | None]
) -> Counts | CrossCounts:
    """A table, from an array with an axis for each way."""
    return on_ways(counts, levels, names, Counts, CrossCounts)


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
    call: str | None = None

    def lines(self) -> list[str]:
        cases = self.n_cases if isinstance(self.n_cases, int) else format_number(self.n_cases)
        lines = [f"Number of cases in table: {cases} ", f"Number of factors: {self.n_vars} "]
        if self.call:
            lines[:0] = f"Call: {self.call}".split("\n")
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
