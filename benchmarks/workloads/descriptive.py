"""A wide correlation matrix."""

import numpy as np
import pandas as pd

from benchmarks.workload import Workload
from rstyle import cor


def table(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    return {"d": pd.DataFrame(rng.normal(size=(100_000, 50))).add_prefix("x")}


WORKLOADS = [
    Workload(
        "cor, 1e5 x 50", lambda d: cor(d), table, r="cor(d)", peers={"pandas": lambda d: d.corr()}
    ),
]
