"""Robust covariances, influence measures and tests. Each side's time includes its fit."""

import numpy as np
import pandas as pd

from benchmarks.workload import Workload
from rstyle import (
    Anova,
    coeftest,
    cooks_distance,
    hatvalues,
    influence_measures,
    lm,
    rstudent,
    vcovCL,
    vcovHC,
    vif,
)

PREDICTORS = [f"x{j}" for j in range(1, 11)]
FORMULA = "y ~ " + " + ".join(PREDICTORS)
R_SETUP = "library(sandwich); library(lmtest); library(car)"


def panel(rows):
    def make(rng):
        x = rng.normal(size=(rows, len(PREDICTORS)))
        d = pd.DataFrame(x, columns=PREDICTORS)
        d["firm"] = rng.integers(0, rows // 100, rows)
        d["year"] = rng.integers(0, 50, rows)
        d["y"] = x.sum(axis=1) + np.sin(d["firm"]) + rng.normal(size=rows) * np.exp(x[:, 0] / 2)
        return {"d": d}

    return make


def statsmodels_fit(d, **covariance):
    import statsmodels.api as sm

    return sm.OLS(d["y"].to_numpy(), sm.add_constant(d[PREDICTORS].to_numpy())).fit(**covariance)


def statsmodels_clustered(columns):
    def variances(d):
        groups = d[columns].to_numpy().squeeze()
        return statsmodels_fit(d, cov_type="cluster", cov_kwds={"groups": groups}).bse ** 2

    return variances


def covariance_workloads(name, ours, sandwich, fixest, statsmodels):
    """Two workloads, as each has one side in R."""
    shared = {"data": panel(1_000_000), "rstyle": lambda d: np.diag(ours(lm(FORMULA, d)))}
    return [
        Workload(
            f"{name}, 1e6 x 10 (R: sandwich)",
            **shared,
            r_setup=R_SETUP,
            r=f"fit <- lm({FORMULA}, d); diag({sandwich})",
            peers={"statsmodels": statsmodels},
            target=2,
        ),
        Workload(
            f"{name}, 1e6 x 10 (R: fixest)",
            **shared,
            r_setup="library(fixest)",
            r=f"fit <- feols({FORMULA}, d); diag({fixest})",
            target=2,
        ),
    ]


def largest_measures(fit):
    return [each(fit).max() for each in (hatvalues, rstudent, cooks_distance)]


WORKLOADS = [
    *covariance_workloads(
        "HC3 covariance",
        vcovHC,
        "vcovHC(fit)",
        "vcov(fit, 'hc3', ssc = ssc(K.adj = FALSE))",
        lambda d: statsmodels_fit(d, cov_type="HC3").bse ** 2,
    ),
    *covariance_workloads(
        "one-way clusters",
        lambda fit: vcovCL(fit, "~ firm"),
        "vcovCL(fit, d$firm)",
        "vcov(fit, ~ firm)",
        statsmodels_clustered(["firm"]),
    ),
    *covariance_workloads(
        "two-way clusters",
        lambda fit: vcovCL(fit, "~ firm + year"),
        "vcovCL(fit, d[c('firm', 'year')])",
        "vcov(fit, ~ firm + year, ssc = ssc(G.df = 'conventional'))",
        statsmodels_clustered(["firm", "year"]),
    ),
    Workload(
        "hatvalues, rstudent and cooks_distance, 1e6 x 10",
        data=panel(1_000_000),
        rstyle=lambda d: largest_measures(lm(FORMULA, d)),
        r=f"fit <- lm({FORMULA}, d); "
        "c(max(hatvalues(fit)), max(rstudent(fit)), max(cooks.distance(fit)))",
        target=2,
    ),
    Workload(
        "influence_measures, 1e6 x 10",
        data=panel(1_000_000),
        rstyle=lambda d: influence_measures(lm(FORMULA, d)).is_inf.to_numpy().sum(axis=0),
        r=f"colSums(influence.measures(lm({FORMULA}, d))$is.inf)",
        target=2,
    ),
    Workload(
        "coeftest with HC3, 200 x 10",
        data=panel(200),
        rstyle=lambda d: coeftest(lm(FORMULA, d), "HC3").to_numpy()[:, 1],
        r_setup=R_SETUP,
        r=f"coeftest(lm({FORMULA}, d), vcovHC)[, 2]",
        target=2,
    ),
    Workload(
        "Anova, 200 x 10",
        data=panel(200),
        rstyle=lambda d: Anova(lm(FORMULA, d)).to_numpy()[:, 0],
        r_setup=R_SETUP,
        r=f"Anova(lm({FORMULA}, d))[, 1]",
        target=2,
    ),
    Workload(
        "vif, 200 x 10",
        data=panel(200),
        rstyle=lambda d: vif(lm(FORMULA, d)),
        r_setup=R_SETUP,
        r=f"vif(lm({FORMULA}, d))",
        target=2,
    ),
]
