"""A table of any number of ways, laid out in two."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from rstyle.labelled import Matrix
from rstyle.labelled.cells import labels
from rstyle.labelled.layouts import MAX_PRINT
from rstyle.labelled.ways import KeepsLayout, table_cells, ways_of
from rstyle.printing.text import escape, escape_all, justify


class FlatTable(KeepsLayout, Matrix):
    """A frame with a level of its rows or of its columns for each way."""

    _metadata = ["_sides"]  # noqa: RUF012
    _sides = (True, True)  # whether the rows, and the columns, have any way

    def lines(self) -> list[str]:
        rows, columns = (
            ways_of([axis]) * has for axis, has in zip(self.axes, self._sides, strict=True)
        )
        is_whole = self.shape == tuple(math.prod(map(len, side)) for side in (rows, columns))
        if not is_whole or not 0 < self.size <= MAX_PRINT or self.to_numpy().dtype == object:
            return super().lines()
        above = [""] * len(columns)
        left = [[*above, _name(way), *run] for way, run in zip(rows, _runs(rows), strict=True)]
        if columns:
            left.append([*map(_name, columns), *[""] * (1 + len(self))])
        cells = table_cells(self.to_numpy(), na="NaN").T.tolist()
        headings = np.array(_runs(columns), object).reshape(len(columns), len(cells)).T.tolist()
        right = [[*heading, "", *column] for heading, column in zip(headings, cells, strict=True)]
        if not columns:
            left.append([""] * (1 + len(self)))
        padded = [*map(justify, left), *(justify(column, right=True) for column in right)]
        return list(map(" ".join, zip(*padded, strict=True)))


def _name(way: pd.Index) -> str:
    return escape(str(way.name or ""))


def _runs(ways: Sequence[pd.Index]) -> list[list[str]]:
    """For each way, its levels where they change, and blanks between."""
    sizes, runs = list(map(len, ways)), []
    for k, way in enumerate(ways):
        blanks = [""] * (math.prod(sizes[k + 1 :]) - 1)
        run = [text for level in escape_all(labels(way)) for text in (level, *blanks)]
        runs.append(run * math.prod(sizes[:k]))
    return runs
