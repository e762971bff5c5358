"""Matrices, cut into blocks of columns that fit the console's width."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from rstyle.core.settings import current
from rstyle.rformat.numbers import format_numbers
from rstyle.rformat.text import display_width, justify


def matrix_lines(
    columns: Sequence[Sequence[str]],
    row_names: Sequence[str],
    column_names: Sequence[str],
    *,
    right: bool = True,
    gap: int = 1,
    corner: str = "",
) -> list[str]:
    """Lay out formatted cells, given column by column. `corner` heads the row names."""
    margin = justify([corner, *row_names])
    room = current().width - display_width(margin[0])
    blocks, used = [[margin]], 0
    for name, cells in zip(column_names, columns, strict=True):
        column = justify([name, *cells], right)
        width = display_width(column[0]) + gap
        if used and used + width > room:
            blocks.append([margin])
            used = 0
        blocks[-1].append(column)
        used += width
    space = " " * gap
    return [space.join(row) for block in blocks for row in zip(*block, strict=True)]


def numeric_matrix(
    values: ArrayLike,
    row_names: Sequence[str],
    column_names: Sequence[str],
    digits: int | None = None,
) -> list[str]:
    """R's `print()` of a numeric matrix, which formats each column by itself."""
    columns = [format_numbers(column, digits) for column in np.asarray(values).T.tolist()]
    return matrix_lines(columns, row_names, column_names)
