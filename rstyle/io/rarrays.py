"""R's vectors, matrices and arrays under their labels: names, dimnames or times."""

from typing import Any

import numpy as np
import pandas as pd

from rstyle.io.rvectors import time_unit, vector_of, xts_times
from rstyle.io.serialized import Stored
from rstyle.labelled import Matrix, numbered, vector
from rstyle.labelled.counts import counts_table


def with_labels(values: Any, stored: Stored) -> Any:
    """A vector, matrix or array, in pandas if it has labels."""
    shape = stored.get("dim") or [len(values)]
    unit = time_unit(stored)
    has_axes = stored.attributes.keys() & {"dimnames", "tsp", "row.vars"}
    if not (_names(stored) or unit or has_axes or "zoo" in stored.get("class")):
        if stored.kind == "STR" and isinstance(values, np.ndarray) and None not in values:
            values = values.astype(str)
        if len(shape) > 1 and stored.kind == "LGL" and not isinstance(values, np.ndarray):
            values = values.to_numpy(float, na_value=np.nan)
        return values if len(shape) == 1 else np.asarray(values).reshape(shape, order="F")
    axes = array_axes(stored, shape)
    result = on_axes(values, axes, _is_table(stored, axes))
    if unit and len(shape) == 1:
        result.attrs["time_units"] = {None: unit}
    return result


def array_axes(stored: Stored, shape: list[int]) -> list[pd.Index]:
    """The labels along each dimension: its names, the times of a series, or else 1..n."""
    axes = [numbered(size) for size in shape]
    if "dimnames" in stored.attributes:
        titles = stored.attributes["dimnames"].get("names") or [""] * len(shape)
        for k, (names, title) in enumerate(zip(stored.get("dimnames"), titles, strict=True)):
            axes[k] = pd.Index(names.values.tolist() or axes[k], name=title or None)
    elif "ftable" in stored.get("class"):
        for k, side in enumerate(("row.vars", "col.vars")):
            if ways := [way.values for way in stored.get(side)]:
                named = stored.attributes[side].get("names") or None
                axes[k] = pd.MultiIndex.from_product(ways, names=named)
    elif len(shape) == 1 and (names := _names(stored)):
        axes[0] = pd.Index(names)
    if "tsp" in stored.attributes:
        start, _, frequency = stored.get("tsp")
        axes[0] = series_times(start, frequency, shape[0])
    elif "zoo" in stored.get("class"):
        index = stored.attributes["index"]
        axes[0] = pd.Index(
            xts_times(index) if "xts" in stored.get("class") else vector_of(index, False)
        )
    return axes


def series_times(start: float, frequency: float, size: int) -> pd.Index:
    """The labels of a time series, which are R's `time(x)`."""
    times = start + np.arange(size) / frequency
    return pd.Index(times if (times % 1).any() else times.astype(int))


def _names(stored: Stored) -> list[Any]:
    if stored.kind == "VEC":  # POSIXlt has them on its years
        return stored.values[stored.get("names").index("year")].get("names")
    return stored.get("names")


def _is_table(stored: Stored, axes: list[pd.Index]) -> bool:
    """Whether it holds counts by level. R gives the class to what `summary()` returns too."""
    is_numeric_array = stored.kind in ("INT", "REAL") and "dim" in stored.attributes
    return "table" in stored.get("class") and is_numeric_array and all(a.is_unique for a in axes)


def on_axes(values: Any, axes: list[pd.Index], is_table: bool) -> Any:
    """A table, a matrix or a vector, from values in R's order: the first axis runs fastest."""
    shape = list(map(len, axes))
    if is_table:
        levels = [["<NA>" if pd.isna(level) else level for level in axis] for axis in axes]
        return counts_table(values.reshape(shape, order="F"), levels, [axis.name for axis in axes])
    if len(shape) == 2:
        table = Matrix(dict(enumerate(matrix_columns(values, shape))), numbered(shape[0]))
        return table.set_axis(axes[0]).set_axis(axes[1], axis=1)
    if len(shape) > 2:
        by_rows = np.arange(len(values)).reshape(shape, order="F").ravel()
        return vector(values[by_rows], pd.MultiIndex.from_product(axes))
    return vector(values, axes[0])


def matrix_columns(values: Any, shape: list[int]) -> list[Any]:
    rows, columns = shape
    return [values[j * rows : (j + 1) * rows] for j in range(columns)]
