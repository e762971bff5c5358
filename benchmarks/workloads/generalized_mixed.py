"""Generalized linear mixed models."""

import numpy as np
import pandas as pd

from benchmarks.workload import Workload
from benchmarks.workloads.mixed import CROSSED, SLOPES, grouped, slopes
from rstyle import data, glmer, glmerControl, summary


def herds(rng: np.random.Generator) -> dict:
    d = data("cbpp")
    return {"d": pd.DataFrame({"y": d.incidence, "x": np.log(d["size"]), "g": d.herd})}


def outcomes(rows: int, **levels: int):
    def made(rng: np.random.Generator) -> dict:
        d = grouped(rng, rows, **levels)
        return {"d": d.assign(y=1 * (d.y + rng.logistic(size=rows) > 1))}

    return made


def counts(rng: np.random.Generator) -> dict:
    d = slopes(rng, 20_000, 1000)["d"]
    return {"d": d.assign(y=rng.poisson(np.exp(d.y / 2)))}


def workload(name: str, made, formula: str, family: str, nodes: int = 1) -> Workload:
    def mixedlm_slope(d: pd.DataFrame) -> float:
        import mixedlm

        kind = getattr(mixedlm.families, family.title())
        fit = mixedlm.glmer(formula, d, family=kind(), nAGQ=nodes)
        fit.summary()
        return fit.beta[1]

    def slope(d: pd.DataFrame) -> float:
        return summary(glmer(formula, d, family, glmerControl(), nAGQ=nodes)).coefficients.iloc[
            1, 0
        ]

    return Workload(
        f"summary(glmer), {name}",
        data=made,
        rstyle=slope,
        r={"lme4": f"coef(summary(glmer({formula}, d, {family}, nAGQ = {nodes})))[2, 1]"},
        r_setup="library(lme4)",
        peers={"mixedlm": mixedlm_slope},
        tolerance=2e-3,  # the peers stop early
        target=2,
    )


ONE = "y ~ x + (1 | g)"
WORKLOADS = [
    workload("Poisson, cbpp", herds, ONE, "poisson"),
    workload(
        "logit, 2e4 rows, 500 x 40 crossed", outcomes(20_000, g=500, h=40), CROSSED, "binomial"
    ),
    workload("Poisson, 2e4 rows, a slope for 1,000 groups", counts, SLOPES, "poisson"),
    workload("logit, 5,000 rows, 15 nodes", outcomes(5000, g=500), ONE, "binomial", 15),
]
