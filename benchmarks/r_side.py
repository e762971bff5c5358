"""Hand a workload's data to R as raw bytes, and have `r_side.R` time its code."""

import json
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

SCRIPT = Path(__file__).resolve().with_suffix(".R")


def time_in_r(
    code: str,
    setup: str,
    data: Mapping[str, Any],
    enough: Sequence[tuple[int, float]],
    batch: float,
) -> tuple[float, list[float]]:
    """R's best time and its answer. The files go in the working folder."""
    mentioned = set(re.findall(r"\w+", f"{setup} {code}"))
    with open("r-data.bin", "wb") as stream:
        layout = {name: write(value, stream) for name, value in data.items() if name in mentioned}
    job = {"code": code, "setup": setup, "data": layout, "enough": enough, "batch": batch}
    Path("r-job.json").write_text(json.dumps(job))
    subprocess.run(["Rscript", "--vanilla", SCRIPT], stdout=subprocess.DEVNULL, check=True)
    seconds, *answer = np.fromfile("r-result.bin").tolist()
    return seconds, answer


def write(value: Any, stream: BinaryIO) -> dict[str, Any]:
    """Append the value's numbers to the stream, and return what R needs to rebuild it."""
    if isinstance(value, str | int | float):
        return {"scalar": value}
    if isinstance(value, pd.DataFrame):
        rows = list(value.index) if pd.api.types.is_string_dtype(value.index) else None
        return {"columns": {name: write(value[name], stream) for name in value}, "rows": rows}
    dtype = value.dtype if hasattr(value, "dtype") else np.asarray(value).dtype
    if dtype.kind in "biuf":
        array = np.asarray(value, dtype=float)
        stream.write(array.tobytes(order="F"))
        mode = {"b": "logical", "f": "double"}.get(dtype.kind, "integer")
        return {"mode": mode, "shape": array.shape}
    factor = pd.Categorical(value)
    return {
        "codes": write(np.where(factor.isna(), np.nan, factor.codes + 1.0), stream),
        "levels": list(map(str, factor.categories)),
        "ordered": factor.ordered,
        "text": not isinstance(dtype, pd.CategoricalDtype),
    }
