"""Summaries, correlations and distribution functions."""

import numpy as np
import pandas as pd

from benchmarks.workload import Workload
from rstyle import cor, pt, qt, quantile, sd


def values(rng: np.random.Generator) -> dict[str, np.ndarray]:
    return {"x": rng.normal(size=1_000_000), "p": rng.random(100_000)}


def table(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    return {"d": pd.DataFrame(rng.normal(size=(100_000, 50))).add_prefix("x")}


WORKLOADS = [
    Workload("sd, 1e6", lambda x: sd(x), values, r="sd(x)"),
    Workload("quantile, 1e6", lambda x: quantile(x), values, r="quantile(x)"),
    Workload("pt, 1e6", lambda x: pt(x, 8).sum(), values, r="sum(pt(x, 8))"),
    Workload("qt, 1e5", lambda p: qt(p, 8).sum(), values, r="sum(qt(p, 8))"),
    Workload(
        "cor, 1e5 x 50", lambda d: cor(d), table, r="cor(d)", peers={"pandas": lambda d: d.corr()}
    ),
]
