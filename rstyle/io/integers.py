"""Whole numbers that a double would round, such as long identifiers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rstyle.rlang.values import LONG


def integer_column(values: Sequence[int | None]) -> Any:
    """int64, or with gaps float64; pandas' Int64 or UInt64 if those would round; else None."""
    present = [value for value in values if value is not None]
    low, high = min(present, default=0), max(present, default=0)
    is_signed = low >= -(2**63) and high < 2**63
    if is_signed and len(present) == len(values):
        return np.array(values, dtype=np.int64)
    if max(-low, high) <= LONG:
        return np.array(values, dtype=float)
    if not is_signed and (low < 0 or high >= 2**64):
        return None
    filled = np.array([value or 0 for value in values], dtype=np.int64 if is_signed else np.uint64)
    return pd.arrays.IntegerArray(filled, np.array([value is None for value in values]))


def may_be_rounded(values: Any) -> bool:
    """Whether these numbers could be integers that became doubles, and lost digits by it."""
    if values.dtype.kind != "f" or np.fmax.reduce(np.abs(values), initial=0) < LONG:
        return False
    return np.array_equal(values, np.trunc(values), equal_nan=True)
