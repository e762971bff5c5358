"""A small frame of plain numbers, read in one step.

Pandas takes longer to hand over one column of a small frame than a small model takes to solve.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.rlang.values import LONG, Numeric

_CELLS_A_COLUMN = 10_000  # are copied while pandas hands over one column
_FEW_ROWS = 500
_DOUBLE = np.dtype(float)


class SmallFrame(NamedTuple):
    columns: Floats  # a copy, one row for each column
    integers: frozenset[int]  # which of them were integers
    is_exact: bool  # whether all were doubles, so that nothing is lost
    axes: tuple[pd.Index, list[Any]]

    @staticmethod
    def of(
        table: pd.DataFrame, labels: pd.Index, keys: list[Any], expected: int = 5
    ) -> "SmallFrame | None":
        """None if that would not repay reading the columns that are `expected` to be used."""
        if len(keys) * max(len(labels), _FEW_ROWS) > _CELLS_A_COLUMN * expected:
            return None
        dtypes, axes = table.dtypes.values.tolist(), (labels, keys)
        if dtypes.count(_DOUBLE) == len(dtypes) > 0:
            return SmallFrame(table.to_numpy().T.copy(), frozenset(), True, axes)
        if not all(isinstance(dtype, np.dtype) and dtype.kind in "fi" for dtype in dtypes):
            return None
        integers = frozenset(j for j, dtype in enumerate(dtypes) if dtype.kind == "i")
        return SmallFrame(table.to_numpy(float).T.copy(), integers, False, axes)

    def column(self, position: int) -> Numeric | None:
        """None for integers that doubles may have rounded. A sum of squares tells quickest."""
        values, is_integer = self.columns[position], position in self.integers
        if is_integer and values.dot(values) >= float(LONG) ** 2:
            return None
        return Numeric(values, is_integer)

    def to_pandas(self) -> pd.DataFrame:
        return pd.DataFrame(self.columns.T, *self.axes, copy=True)
