"""An R process that is handed data as raw bytes, and times code with `r_side.R`."""

import json
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from benchmarks.timing import BATCH, ENOUGH, NotInstalled, Timing

SCRIPT = Path(__file__).resolve().with_suffix(".R")


class RSession:
    """It starts on first use, and keeps its data between jobs. Files go in the working folder."""

    def __init__(self, rscript: str, data: Mapping[str, Any]) -> None:
        self.rscript = rscript
        self.data = data
        self.process: subprocess.Popen[str] | None = None
        self.sent: set[str] = set()

    def time(self, code: str, setup: str, limit: float) -> Timing:
        """R gives up a first run that takes over `limit` seconds."""
        self._submit(code, setup, limit)
        status, _, detail = self.process.stdout.readline().strip().partition(" ")
        if status == "late":
            return Timing(limit, None, finished=False)
        if status == "missing":
            raise NotInstalled(f"R's {detail}")
        if status != "done":
            self.close()
            raise RuntimeError(f"in R: {detail or 'it stopped'}")
        result = np.fromfile("r-result.bin")
        return Timing(result[0], result[1:])

    def _submit(self, code: str, setup: str, limit: float) -> None:
        if self.process is None:
            try:
                self.process = subprocess.Popen(
                    [self.rscript, "--vanilla", SCRIPT],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    encoding="utf-8",
                )
            except FileNotFoundError:
                raise NotInstalled(self.rscript) from None
        wanted = self.data.keys() & set(re.findall(r"\w+", f"{setup} {code}")) - self.sent
        with open("r-data.bin", "wb") as stream:
            layout = {name: write(self.data[name], stream) for name in wanted}
        self.sent |= wanted
        rules = {"enough": ENOUGH, "batch": BATCH, "limit": limit}
        job = {"code": code, "setup": setup, "data": layout, **rules}
        Path("r-job.json").write_text(json.dumps(job))
        print(file=self.process.stdin, flush=True)

    def close(self) -> None:
        if self.process is not None:
            self.process.communicate()
        self.process, self.sent = None, set()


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
