"""Each pass computes the partitions afresh. A checksum shows that it met the same values."""

import zlib
from collections.abc import Sequence

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.design.dataset import Dataset
from rstyle.design.recipes import Input, replay
from rstyle.rlang.values import Coded, Opaque, Value


def checksum(columns: Sequence[Input], data: Dataset) -> Floats:
    """Those of the partitions add up, however the rows are ordered and divided."""
    return np.array([_sum(replay((column,), data)) for column in columns])


def _sum(value: Value) -> float:
    if isinstance(value, Coded):
        return float(value.counts() @ [float(zlib.crc32(ascii(s).encode())) for s in value.levels])
    if isinstance(value, Opaque):
        return len(value)
    sizes = np.abs(value.values + np.pi)  # shifted, so that zeros and signs count
    return float(sizes.sum(where=sizes < np.inf))


def require_unchanged(columns: Sequence[Input], found: Floats, expected: Sequence[float]) -> None:
    """Rounding may differ, as it does when Dask sums a group in another order."""
    for column, is_same in zip(columns, np.isclose(found, expected, 1e-10, 0), strict=True):
        if not is_same:
            raise RStyleError(
                f"'{column.name}' has changed since the Dask frame was first read: its files were "
                "rewritten, or a step that makes it is random. Call persist() on the frame, or "
                "seed that step, and fit again."
            )
