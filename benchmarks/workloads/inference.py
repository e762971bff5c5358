"""Robust covariances of a large fit. Each side's time includes the fit."""

import numpy as np
import pandas as pd

from benchmarks.peers import statsmodels_fit
from benchmarks.workload import FIXEST, Workload
from rstyle import lm, vcovCL, vcovHC

ROWS = 1_000_000
PREDICTORS = [f"x{j}" for j in range(1, 11)]
FORMULA = "y ~ " + " + ".join(PREDICTORS)


def panel(rng):
    x = rng.normal(size=(ROWS, len(PREDICTORS)))
    d = pd.DataFrame(x, columns=PREDICTORS)
    d["firm"] = rng.integers(0, ROWS // 100, ROWS)
    d["year"] = rng.integers(0, 50, ROWS)
    d["y"] = x.sum(axis=1) + np.sin(d["firm"]) + rng.normal(size=ROWS) * np.exp(x[:, 0] / 2)
    return {"d": d}


def statsmodels_clustered(columns):
    def variances(d):
        groups = d[columns].to_numpy().squeeze()
        return statsmodels_fit(d, cov_type="cluster", cov_kwds={"groups": groups}).bse ** 2

    return variances


def covariance(name, ours, sandwich, fixest, statsmodels):
    return Workload(
        f"{name}, 1e6 x 10",
        data=panel,
        rstyle=lambda d: np.diag(ours(lm(FORMULA, d))),
        r_setup="library(sandwich)" + FIXEST,
        r={
            "sandwich": f"fit <- lm({FORMULA}, d); diag({sandwich})",
            "fixest": f"diag(vcov(feols({FORMULA}, d, {fixest})))",
        },
        peers={"statsmodels": statsmodels},
        target=2,
    )


WORKLOADS = [
    covariance(
        "HC3 covariance",
        vcovHC,
        "vcovHC(fit)",
        "'hc3', ssc = ssc(K.adj = FALSE)",
        lambda d: statsmodels_fit(d, cov_type="HC3").bse ** 2,
    ),
    covariance(
        "one-way clusters",
        lambda fit: vcovCL(fit, "~ firm"),
        "vcovCL(fit, d$firm)",
        "vcov = ~ firm",
        statsmodels_clustered(["firm"]),
    ),
    covariance(
        "two-way clusters",
        lambda fit: vcovCL(fit, "~ firm + year"),
        "vcovCL(fit, d[c('firm', 'year')])",
        "vcov = ~ firm + year, ssc = ssc(G.df = 'conventional')",
        statsmodels_clustered(["firm", "year"]),
    ),
]
