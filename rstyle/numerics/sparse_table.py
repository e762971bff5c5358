"""Weights tabulated by two factors of many levels, for products with a few columns."""

import functools
import operator
from typing import Any, NamedTuple, Self

import numpy as np

from rstyle.core.arrays import Floats, Ints, pieces_of
from rstyle.core.threads import in_parallel

_SHARE = 200_000  # rows that pay for a thread
_MOST_SHARES = 2  # more threads only wait on memory


class SparseTable(NamedTuple):
    """An entry for each row of the data, so that nothing is sorted. Threads share the rows."""

    shares: list[Any]

    @classmethod
    def of(cls, weights: Floats | None, rows: Ints, columns: Ints, shape: tuple[int, int]) -> Self:
        from scipy.sparse import coo_array

        count = min(1 + len(rows) // _SHARE, _MOST_SHARES, 1 + len(rows) // (4 * max(shape)))
        step = -(-len(rows) // count)
        ones, shares = np.ones(step * (weights is None)), []
        for part in pieces_of(len(rows), step):
            own = ones[: len(rows[part])] if weights is None else weights[part]
            shares.append(coo_array((own, (rows[part], columns[part])), shape))
        return cls(shares)

    @property
    def T(self) -> "SparseTable":
        return SparseTable([each.T for each in self.shares])

    def __matmul__(self, columns: Floats) -> Floats:
        return functools.reduce(operator.iadd, in_parallel(lambda t: t @ columns, self.shares))

    def tocsr(self) -> Any:
        return functools.reduce(operator.add, in_parallel(lambda t: t.tocsr(), self.shares))
