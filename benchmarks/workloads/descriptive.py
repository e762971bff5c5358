"""A wide correlation matrix."""

import numpy as np
import pandas as pd

from benchmarks.workload import Workload
from rstyle import cor, logit


def table(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    return {"d": pd.DataFrame(rng.normal(size=(100_000, 50))).add_prefix("x")}


WORKLOADS = [
    Workload(
        "cor, 1e5 x 50", lambda d: cor(d), table, r="cor(d)", peers={"pandas": lambda d: d.corr()}
    ),
]
WORKLOADS += [
    Workload(
        f"logit, {size:,} values",
        data=lambda rng, size=size: {"p": rng.random(size)},
        rstyle=lambda p: logit(p),
        r="qlogis(p)",
    )
    for size in (50, 1_000_000)
]
