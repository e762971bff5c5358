"""Tables of estimates and tests, as R's `printCoefmat()` and `print.anova()` lay them out."""

import math
import re
import sys
from collections.abc import Collection, Sequence
from itertools import product
from math import isfinite

import numpy as np
from numpy.typing import ArrayLike

from rstyle.core.settings import current
from rstyle.printing.matrices import matrix_lines
from rstyle.printing.numbers import format_numbers, round, zapsmall
from rstyle.printing.pvalues import format_pvalues, legend, stars
from rstyle.printing.text import justify

Columns = list[list[float]]
Cells = list[list[str]]


def coefficient_table(
    values: ArrayLike,
    row_names: Sequence[str],
    column_names: Sequence[str],
    *,
    digits: int | None = None,
    signif_stars: bool | None = None,
    signif_legend: bool = True,
    estimate_columns: Sequence[int] = (0, 1),
    test_columns: Sequence[int] = (2,),
    zap_columns: Sequence[int] = (),
    has_pvalue: bool = True,
    na: str = "NA",
    nan_cells: Collection[tuple[int, int]] = (),
    least_p: float = sys.float_info.epsilon,
) -> list[str]:
    """R's `printCoefmat()`. Columns count from 0, and p-values are in the last.

    Estimates and their standard errors share their decimals, test statistics have their own, and
    `zap_columns` lose what is negligible. A NaN is written as `na`, unless its row has an
    estimate or its (row, column) is among `nan_cells`: there R has NaN, not NA.
    """
    digits = digits or max(3, current().digits - 2)
    test_digits = max(1, min(5, digits - 1))
    columns: Columns = np.asarray(values, dtype=float).T.tolist()
    for j in zap_columns:
        columns[j] = zapsmall(columns[j], digits)
    numbers = columns[:-1] if has_pvalue else columns
    estimate_decimals = _estimate_decimals([numbers[j] for j in estimate_columns], digits)
    groups = [(estimate_columns, estimate_decimals), (test_columns, test_digits)]
    cells = _format_in_groups(numbers, groups, digits)
    untested = {j: column for j, column in enumerate(numbers) if j not in test_columns}
    _reveal_rounded_away(cells, untested, max(1, digits - 1))
    if has_pvalue:
        cells.append(format_pvalues(columns[-1], test_digits, least_p))

    estimates = columns[estimate_columns[0]] if estimate_columns else [math.nan] * len(row_names)
    for j, column in enumerate(columns):
        for i, x in enumerate(column):
            if x != x:
                cells[j][i] = "NaN" if not math.isnan(estimates[i]) or (i, j) in nan_cells else na

    if signif_stars is None:
        signif_stars = current().show_signif_stars
    if not (signif_stars and has_pvalue and any(p < 0.1 for p in columns[-1])):
        return matrix_lines(cells, row_names, column_names)
    cells.append(justify([stars(p) for p in columns[-1]]))
    return matrix_lines(cells, row_names, [*column_names, ""]) + legend() * signif_legend


def _estimate_decimals(columns: Columns, digits: int) -> int:
    """Enough decimals to give the smallest estimate or standard error its digits."""
    smallest = min((abs(x) for column in columns for x in column if x and isfinite(x)), default=1)
    return max(1, digits - 1 - math.floor(math.log10(smallest)))


def _format_in_groups(
    columns: Columns, groups: list[tuple[Sequence[int], int]], digits: int
) -> Cells:
    """Round each group of columns to its decimals and format it as one; the rest one by one."""
    cells = {}
    for members, decimals in groups:
        joint = format_numbers([round(x, decimals) for j in members for x in columns[j]], digits)
        for place, j in enumerate(members):
            rows = len(columns[j])
            cells[j] = joint[place * rows : (place + 1) * rows]
    return [cells.get(j) or format_numbers(column, digits) for j, column in enumerate(columns)]


def _reveal_rounded_away(cells: Cells, columns: dict[int, list[float]], digits: int) -> None:
    """Rewrite the cells that read as zero though their number is not."""
    hidden = [
        (i, j)
        for j, column in columns.items()
        for i, x in enumerate(column)
        if 0 < abs(x) < 1 and float(cells[j][i]) == 0
    ]
    if not hidden:
        return
    revealed = format_numbers([columns[j][i] for i, j in hidden], digits)
    for (i, j), cell in zip(hidden, revealed, strict=True):
        cells[j][i] = cell


def anova_lines(
    values: ArrayLike,
    row_names: Sequence[str],
    column_names: Sequence[str],
    *,
    digits: int | None = None,
) -> list[str]:
    """An analysis of variance or deviance, whose column names say how each is rounded."""

    def named(pattern: str) -> list[int]:
        return [j for j, name in enumerate(column_names) if re.search(pattern, name)]

    tests = named(r"^. value|^(F|Cp|Chisq)$")
    has_pvalue = len(column_names) - 1 in named(r"^Pr?\(")
    unzapped = tests + named("Df$")
    nan_cells = set()
    # In a sequential table only the residuals' test is absent; any other NaN came from 0/0.
    if "Mean Sq" in column_names and list(row_names[-1:]) == ["Residuals"]:
        nan_cells = set(product(range(len(row_names) - 1), range(len(column_names))))
        nan_cells.add((len(row_names) - 1, column_names.index("Mean Sq")))
    return coefficient_table(
        values,
        row_names,
        column_names,
        digits=digits,
        estimate_columns=(),
        test_columns=tests,
        zap_columns=[j for j in range(len(column_names) - has_pvalue) if j not in unzapped],
        has_pvalue=has_pvalue,
        na="",
        nan_cells=nan_cells,
    )
