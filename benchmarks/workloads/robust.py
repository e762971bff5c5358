"""Robust regression."""

import numpy as np
import pandas as pd

from benchmarks.workload import Workload
from benchmarks.workloads.linear import numeric
from rstyle import data, psi_bisquare, psi_huber, rlm, summary


def prestige(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    names = {"prestige": "y", "income": "x1", "education": "x2"}
    return {"d": data("Duncan")[list(names)].rename(columns=names)}


def contaminated(rows: int, columns: int):
    def made(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
        d = numeric(rng, rows, columns)
        return {"d": d.assign(y=d["y"] + (rng.random(rows) < 0.1) * rng.normal(10, 30, rows))}

    return made


def last_row(d: pd.DataFrame, psi) -> np.ndarray:
    return summary(rlm("y ~ .", d, psi=psi)).coefficients.to_numpy()[-1, :2]


def statsmodels_last_row(d: pd.DataFrame, norm: str) -> list[float]:
    """On ready arrays, and stopped about where R stops: its default takes twice the steps."""
    import statsmodels.api as sm

    x = sm.add_constant(d.to_numpy()[:, 1:])
    model = sm.RLM(d["y"].to_numpy(), x, getattr(sm.robust.norms, norm)())
    fit = model.fit(conv="coefs", tol=1e-3)
    return [fit.params[-1], fit.bse[-1]]


def workload(size: str, made, psi, norm: str) -> Workload:
    name = psi.__name__.replace("_", ".")
    return Workload(
        f"summary(rlm), {name}, {size}",
        data=made,
        rstyle=lambda d: last_row(d, psi),
        r=f"coef(summary(rlm(y ~ ., d, psi = {name})))[ncol(d), 1:2]",
        r_setup="library(MASS)",
        peers={"statsmodels": lambda d: statsmodels_last_row(d, norm)},
        tolerance=5e-3,  # statsmodels has another stopping rule
        target=2,
    )


SIZES = {"Duncan": prestige, "1e4 x 10": contaminated(10_000, 10)}
SIZES["1e6 x 10"] = contaminated(1_000_000, 10)
WORKLOADS = [
    workload(size, made, psi, norm)
    for size, made in SIZES.items()
    for psi, norm in ((psi_huber, "HuberT"), (psi_bisquare, "TukeyBiweight"))
]
