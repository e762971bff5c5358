"""The bundled datasets, from the JSON that `regenerate.R` writes."""

import functools
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rstyle.io.rarrays import on_axes, series_times
from rstyle.labelled import Frame, numbered
from rstyle.labelled.components import Components
from rstyle.labelled.unlabelled import unlabelled

VALUES = Path(__file__).with_name("values")  # the data frames
ARRAYS = Path(__file__).with_name("arrays")


@functools.cache
def files_in(folder: Path) -> dict[str, Path]:
    """By their exact names: a file system that ignores case would take titanic for Titanic."""
    return {path.stem: path for path in folder.glob("*.json")}


def read_bundled(name: str) -> Any:
    if name in files_in(VALUES):
        return Frame(read_stored(files_in(VALUES)[name]))
    return _array(json.loads(files_in(ARRAYS)[name].read_bytes()))


def read_stored(path: Path) -> pd.DataFrame:
    """A plain frame, with its row names, types and levels."""
    stored = json.loads(path.read_bytes())
    columns = {name: _column(**column) for name, column in stored["columns"].items()}
    return pd.DataFrame(columns, index=stored["rows"])


def _column(
    type: str, values: list[Any], levels: list[str] | None = None, dates: bool = False
) -> Any:
    if levels is not None:
        return pd.Categorical(values, levels, ordered=type == "ordered")
    if dates:
        return np.array(values, dtype="datetime64[us]")
    if type == "double" or (type == "integer" and None in values):
        return np.array(values, dtype=float)
    return values


def _array(stored: dict[str, Any]) -> Any:
    if "parts" in stored:
        parts = stored["parts"].items()
        return Components(**{name.replace(".", "_"): _array(part) for name, part in parts})
    values, shape = _column(**stored["cells"]), stored["shape"]
    if isinstance(values, pd.Categorical):
        return values
    values = np.asarray(values)
    if not stored.keys() & {"labels", "times"}:
        if len(shape) > 1:
            return values.reshape(shape, order="F")
        return values.item() if shape == [1] else unlabelled(values)
    labels, titles = (stored.get(key, [None] * len(shape)) for key in ("labels", "titles"))
    axes = [
        pd.Index(names or numbered(size), name=title or None)
        for size, names, title in zip(shape, labels, titles, strict=True)
    ]
    if "times" in stored:
        start, frequency = stored["times"]
        axes[0] = series_times(start, frequency, shape[0])
    return on_axes(values, axes, "is_table" in stored)
