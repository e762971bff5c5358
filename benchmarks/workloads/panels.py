"""plm's models and tests."""

import functools

import numpy as np
import pandas as pd

from benchmarks.workload import Workload
from rstyle import fixef, pdata_frame, pFtest, phtest, plm, summary, vcovHC

FORMULA = "y ~ x1 + x2 + x3 + x4"
PEERS = {"within": "PanelOLS", "random": "RandomEffects", "between": "BetweenOLS"}


@functools.cache
def panel(rows: int):
    def made(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
        firm, year = np.divmod(np.arange(rows), 10)
        columns = {f"x{j}": rng.normal(size=rows) for j in range(1, 5)}
        y = columns["x1"] + rng.normal(size=rows)[firm] + rng.normal(size=rows)
        return {"d": pd.DataFrame({"firm": firm, "year": year, "y": y, **columns})}

    return made


def linearmodels_slope(d: pd.DataFrame, model: str) -> float:
    import linearmodels

    d, options = (
        d.set_index(["firm", "year"]),
        {"entity_effects": True} if model == "within" else {},
    )
    fitter = getattr(linearmodels, PEERS[model])
    return fitter(d.y, d.drop(columns="y").assign(one=1.0), **options).fit().params["x1"]


def fitting(rows: int, model: str, effect: str = "individual") -> Workload:
    has_peer = model in PEERS and effect == "individual"
    return Workload(
        f"summary(plm), {model}, {effect}, {rows:,} rows",
        data=panel(rows),
        rstyle=lambda d: summary(plm(FORMULA, d, None, None, None, effect, model)).coefficients.loc[
            "x1", "Estimate"
        ],
        r=f'coef(summary(plm({FORMULA}, d, effect = "{effect}", model = "{model}")))["x1", 1]',
        r_setup="library(plm)",
        peers={"linearmodels": lambda d: linearmodels_slope(d, model)} if has_peer else {},
        tolerance=1e-4,  # linearmodels estimates the variances a little differently
        target=2,
    )


JOBS = {
    "vcovHC(plm)": (lambda d: vcovHC(plm(FORMULA, d)), f"vcovHC(plm({FORMULA}, d))"),
    "fixef(plm)": (lambda d: fixef(plm(FORMULA, d)), f"c(fixef(plm({FORMULA}, d)))"),
    "plm with a lag": (lambda d: plm("y ~ lag(x1)", d).coef(), "coef(plm(y ~ lag(x1), d))"),
    "phtest": (lambda d: phtest(FORMULA, d).statistic, f"phtest({FORMULA}, d)$statistic"),
    "pFtest": (lambda d: pFtest(FORMULA, d).statistic, f"pFtest({FORMULA}, d)$statistic"),
    "pdata_frame": (lambda d: len(pdata_frame(d)), "nrow(pdata.frame(d))"),
}
SIZES = 200, 200_000
WORKLOADS = [
    *(fitting(rows, model) for rows in SIZES for model in ("pooling", "fd", *PEERS)),
    *(fitting(rows, model, "twoways") for rows in SIZES for model in ("within", "random")),
    *(
        Workload(f"{name}, {rows:,} rows", python, panel(rows), r, "library(plm)", target=2)
        for name, (python, r) in JOBS.items()
        for rows in SIZES
    ),
]
