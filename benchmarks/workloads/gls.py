"""Generalized least squares."""

import numpy as np
import pandas as pd

from benchmarks.workload import Workload
from rstyle import (
    corAR1,
    corCompSymm,
    gls,
    glsControl,
    intervals,
    varExp,
    varFixed,
    varIdent,
    varPower,
)


def panel(groups: int, times: int):
    def made(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
        n = groups * times
        d = pd.DataFrame(rng.normal(size=(n, 3)), columns=["x1", "x2", "x3"])
        d["g"], d["s"], d["v"] = np.arange(n) // times, np.arange(n) % 4, rng.uniform(1, 4, n)
        noise = np.convolve(rng.normal(size=n), 0.6 ** np.arange(40))[:n]
        return {"d": d.assign(y=d["x1"] + noise * d["v"] ** 0.5)}

    return made


def slope(d: pd.DataFrame, correlation, weights) -> np.ndarray:
    fit = gls("y ~ x1 + x2 + x3", d, correlation, weights, control=glsControl())
    return intervals(fit).coef.to_numpy()[1]


STRUCTURES = {
    "corAR1(form = ~1 | g)": lambda d: slope(d, corAR1(form="~1 | g"), None),
    "corCompSymm(form = ~1 | g), varIdent(form = ~1 | s)": lambda d: slope(
        d, corCompSymm(form="~1 | g"), varIdent(form="~1 | s")
    ),
    "NULL, varPower(form = ~v)": lambda d: slope(d, None, varPower(form="~v")),
    "NULL, varExp(form = ~v)": lambda d: slope(d, None, varExp(form="~v")),
    "NULL, varFixed(~v)": lambda d: slope(d, None, varFixed("~v")),
}
SIZES = {"27 groups of 4": panel(27, 4), "5,000 groups of 10": panel(5000, 10)}


def workload(size: str, made, structures: str) -> Workload:
    return Workload(
        f"intervals(gls), {structures.removeprefix('NULL, ').replace(' | ', ' by ')}, {size}",
        data=made,
        rstyle=STRUCTURES[structures],
        r=f"intervals(gls(y ~ x1 + x2 + x3, d, {structures}))$coef[2, ]",
        r_setup="library(nlme)",
        tolerance=1e-4,  # nlme stops early
        target=2,
    )


WORKLOADS = [
    *(workload(size, made, each) for size, made in SIZES.items() for each in STRUCTURES),
    workload("one series of 1,000", panel(1, 1000), next(iter(STRUCTURES))),
]
