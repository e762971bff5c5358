"""Matrices, cut into blocks of columns that fit the console's width."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from rstyle.core.settings import current
from rstyle.printing.numbers import format_numbers
from rstyle.printing.text import display_width, escape_all, justify, widest


def matrix_lines(
    columns: Sequence[Sequence[str]],
    row_names: Sequence[str],
    column_names: Sequence[str],
    *,
    right: bool = True,
    titles: tuple[str, str] | None = None,
) -> list[str]:
    """Lay out formatted cells, given column by column. `titles` name the rows and the columns."""
    margin = _margin(escape_all(row_names), titles[0] if titles else None)
    margin_width = display_width(margin[0])
    room = current().width - margin_width
    blocks, used = [[margin]], 0
    for name, cells in zip(escape_all(column_names), columns, strict=True):
        column = justify([name, *cells], right)
        width = display_width(column[0]) + 1
        if used and used + width >= room:
            blocks.append([margin])
            used = 0
        blocks[-1].append(column)
        used += width
    lines = []
    for block in blocks:
        if titles:
            lines.append(" " * margin_width + titles[1])
        lines += map(" ".join, zip(*block, strict=True))
    return lines


def _margin(row_names: Sequence[str], title: str | None) -> list[str]:
    """The row names under their title, which indents them."""
    if title is None:
        return justify(["", *row_names], width=0 if row_names else len("[1,]"))
    indent = " " * max(2, display_width(title) - widest(row_names))
    return justify([title, *(indent + name for name in row_names)])


def numeric_matrix(
    values: ArrayLike,
    row_names: Sequence[str],
    column_names: Sequence[str],
    digits: int | None = None,
) -> list[str]:
    """R's `print()` of a numeric matrix, which formats each column by itself."""
    columns = [format_numbers(column, digits) for column in np.asarray(values).T.tolist()]
    return matrix_lines(columns, row_names, column_names)
