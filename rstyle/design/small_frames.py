"""A small frame of plain numbers, read in one step.

Pandas takes longer to hand over one column of a small frame, or even its dtypes, than a small
model takes to solve.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.rlang.values import LONG, Numeric

_FEW_CELLS, _FEW_ROWS = 50_000, 500
_MOST_REMEMBERED = 256

# Column names under which only doubles were last seen. It is a hint of what is worth trying.
_held_doubles: set[tuple[Any, ...]] = set()


class SmallFrame(NamedTuple):
    columns: Floats  # a copy, one row for each column
    integers: frozenset[int]  # which of them were integers
    is_exact: bool  # whether all were doubles, so that nothing is lost
    axes: tuple[pd.Index, list[Any]]

    @staticmethod
    def of(table: pd.DataFrame, labels: pd.Index, keys: list[Any]) -> "SmallFrame | None":
        axes, names = (labels, keys), tuple(keys)
        if len(keys) * max(len(labels), _FEW_ROWS) > _FEW_CELLS:
            return None
        if len(keys) > 1 and names in _held_doubles:
            # Under copy-on-write, a read-only array of several columns is the frame's own.
            values = table.to_numpy()
            if values.dtype == np.float64 and not values.flags.writeable:
                return SmallFrame(values.T.copy(), frozenset(), True, axes)
            _held_doubles.discard(names)
        dtypes = table.dtypes.tolist()
        if not all(isinstance(dtype, np.dtype) and dtype.kind in "fi" for dtype in dtypes):
            return None
        if is_exact := set(dtypes) == {np.dtype(float)}:
            if len(_held_doubles) >= _MOST_REMEMBERED:
                _held_doubles.clear()
            _held_doubles.add(names)
        integers = frozenset(j for j, dtype in enumerate(dtypes) if dtype.kind == "i")
        return SmallFrame(table.to_numpy(float).T.copy(), integers, is_exact, axes)

    def column(self, position: int) -> Numeric | None:
        """None for integers that doubles may have rounded. A sum of squares tells quickest."""
        values, is_integer = self.columns[position], position in self.integers
        if is_integer and values.dot(values) >= float(LONG) ** 2:
            return None
        return Numeric(values, is_integer)

    def to_pandas(self) -> pd.DataFrame:
        return pd.DataFrame(self.columns.T, *self.axes, copy=True)
