"""Random tables with given margins, cell by cell (Patefield 1981). This module loads numba."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import gammaln

from rstyle.core.arrays import Floats, Ints
from rstyle.numerics.compiled import kernel
from rstyle.numerics.random.stream import STREAM

_CELLS_AT_ONCE = 100_000


def random_tables(rows: Ints, columns: Ints, count: int) -> Iterator[Ints]:
    """Stacks of tables, `count` in all, as R's `r2dtable` draws them."""
    logs, cells = gammaln(np.arange(1.0, rows.sum() + 2)), len(rows) * len(columns)
    step = max(1, _CELLS_AT_ONCE // cells)
    for start in range(0, count, step):
        tables = np.zeros((min(step, count - start), len(rows), len(columns)), np.int64)
        with STREAM.lock:
            STREAM.skip(_fill(tables, rows, columns, logs, STREAM.peek(tables.size)))
        yield tables


@kernel
def _fill(tables: Ints, rows: Ints, columns: Ints, logs: Floats, uniforms: Floats) -> int:
    used, free = 0, columns.copy()
    for table in tables:
        later_rows = len(logs) - 1
        for j in range(len(columns)):
            free[j] = columns[j]
        for i in range(len(rows) - 1):
            left, total = rows[i], later_rows
            later_rows -= left
            for j in range(len(columns) - 1):
                if total == 0:
                    break
                table[i, j] = x = _hypergeometric(left, free[j], total, logs, uniforms[used])
                used, left, total = used + 1, left - x, total - free[j]
                free[j] -= x
            table[i, -1] = left
            free[-1] -= left
        for j in range(len(columns)):
            table[-1, j] = free[j]
    return used


@kernel
def _hypergeometric(row: int, column: int, total: int, logs: Floats, u: float) -> int:
    """By inversion, over the counts in turn above and below the expected one."""
    # The stream depends on how halves round here. min() keeps the compiler from regrouping them.
    up = down = int(min(row * min(column / total, 1.0), row) + 0.5)
    rest = total - row - column
    margins = logs[row] + logs[total - row] + logs[column] + logs[total - column] - logs[total]
    cells = logs[up] + logs[row - up] + logs[column - up] + logs[rest + up]
    above = below = math.exp(margins - cells)
    u -= above
    last = up
    while u > 0 and (up < min(row, column) or down > max(0, -rest)):
        if up < min(row, column):
            above *= (row - up) * (column - up) / ((up + 1) * (rest + up + 1))
            last = up = up + 1
            u -= above
        if u > 0 and down > max(0, -rest):
            below *= down * (rest + down) / ((row - down + 1) * (column - down + 1))
            last = down = down - 1
            u -= below
    return last
