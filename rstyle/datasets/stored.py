"""The stored form of a dataset: JSON that keeps R's row names, types and level order."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

VALUES = Path(__file__).with_name("values")


def read_stored(path: Path) -> pd.DataFrame:
    """A plain frame from a file that `regenerate.R` wrote."""
    stored = json.loads(path.read_bytes())
    columns = {name: _column(**column) for name, column in stored["columns"].items()}
    return pd.DataFrame(columns, index=stored["rows"])


def _column(type: str, values: list[Any], levels: list[str] | None = None) -> Any:
    if levels is not None:
        return pd.Categorical(values, levels, ordered=type == "ordered")
    if type == "double" or (type == "integer" and None in values):
        return np.array(values, dtype=float)
    return values
