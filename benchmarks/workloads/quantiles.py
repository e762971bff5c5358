"""Quantile regression."""

import numpy as np
import pandas as pd

from benchmarks.workload import Workload
from benchmarks.workloads.linear import numeric
from rstyle import coef, data, rq, set_seed, summary

DECILES = np.arange(1, 10) / 10


def food(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    return {"d": data("engel")[["foodexp", "income"]].set_axis(["y", "x1"], axis=1)}


def made(rows: int, columns: int):
    return lambda rng: {"d": numeric(rng, rows, columns)}


def statsmodels_fit(d: pd.DataFrame) -> np.ndarray:
    import statsmodels.api as sm

    return sm.QuantReg(d["y"].to_numpy(), sm.add_constant(d.to_numpy()[:, 1:])).fit(0.25).params


def last_row(d: pd.DataFrame, se: str) -> np.ndarray:
    set_seed(1)
    return coef(summary(rq("y ~ .", 0.25, d), se=se)).to_numpy()[-1, :2]


SIZES = [
    ("engel", food, "br"),
    ("5,000 x 10", made(5000, 10), "fn"),
    ("250,000 x 10", made(250_000, 10), "pfn"),
]
WORKLOADS = [
    *(
        Workload(
            f"rq, {size}",
            data=rows,
            rstyle=lambda d: coef(rq("y ~ .", 0.25, d)).to_numpy(),
            r=f'coef(rq(y ~ ., 0.25, d, method = "{method}"))',
            r_setup="library(quantreg)",
            peers={"statsmodels": statsmodels_fit},
            tolerance=5e-3,  # statsmodels stops short of the vertex
            target=2,
        )
        for size, rows, method in SIZES
    ),
    Workload(
        "rq, nine deciles, 50,000 x 10",
        data=made(50_000, 10),
        rstyle=lambda d: coef(rq("y ~ .", DECILES, d)).to_numpy()[-1],
        r='coef(rq(y ~ ., 1:9 / 10, d, method = "pfnb"))[ncol(d), ]',
        r_setup="library(quantreg)",
        tolerance=1e-4,
        target=2,
    ),
    *(
        Workload(
            f'summary(rq, se="{se}"), {size}',
            data=rows,
            rstyle=lambda d, se=se: last_row(d, se),
            r=f'set.seed(1); coef(summary(rq(y ~ ., 0.25, d, method = "{method}"), se = "{se}"))'
            "[ncol(d), 1:2]",
            r_setup="library(quantreg)",
            tolerance=5e-3,  # R's bootstrap stops short of the vertex
            target=2,
        )
        for se, (size, rows, method) in [
            ("rank", SIZES[0]),
            ("rank", ("999 x 10", made(999, 10), "br")),
            ("boot", SIZES[0]),
            ("nid", SIZES[2]),
        ]
    ),
]
