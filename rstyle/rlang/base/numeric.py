"""Read whatever holds numbers as an array of doubles, with NaN for missing."""

from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.labelled.cells import NUMBER_TYPES


def as_numbers(values: Any, name: str) -> Floats:
    """The numbers, in their own shape. `name` is what a refusal calls them."""
    if isinstance(values, pd.DataFrame):
        columns = [as_numbers(column, f"column '{label}'") for label, column in values.items()]
        return np.reshape(columns, values.shape[::-1]).T
    if isinstance(getattr(values, "dtype", None), pd.CategoricalDtype):
        raise RStyleError(f"{name} must be numeric, but it is a factor.")
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    array = np.asarray(values)
    if array.dtype.kind in "biuf":
        return array.astype(float, copy=False)
    kind = pd.api.types.infer_dtype(array[~np.asarray(pd.isna(array))])
    if kind not in (*NUMBER_TYPES, "boolean", "empty"):
        raise RStyleError(f"{name} must be numeric, but it holds {kind} values.")
    return np.where(pd.isna(array), np.nan, array).astype(float)
