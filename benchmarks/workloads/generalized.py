"""Generalized linear models."""

import numpy as np
import pandas as pd

from benchmarks.workload import Workload
from benchmarks.workloads.linear import numeric
from rstyle import binomial, confint, data, glm, glm_nb, poisson, summary


def binary(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    d = numeric(rng, 1_000_000, 20)
    score = (d["y"] - d["y"].mean()) / d["y"].std()
    return {"d": d.assign(y=(score + rng.logistic(size=len(d)) > 0).astype(float))}


def large_logit(d: pd.DataFrame) -> float:
    return summary(glm("y ~ .", binomial, d)).coefficients.iloc[-1, 0]


def glum_logit(d: pd.DataFrame) -> float:
    from glum import GeneralizedLinearRegressor

    model = GeneralizedLinearRegressor(family="binomial", alpha=0)
    return model.fit(d.iloc[:, 1:], d["y"]).coef_[-1]


WORKLOADS = [
    Workload(
        "summary(glm), logit, birthwt",
        data=lambda rng: {"d": data("birthwt")},
        rstyle=lambda d: summary(glm("low ~ age + lwt + factor(race) + smoke", binomial, d)).aic,
        r="summary(glm(low ~ age + lwt + factor(race) + smoke, binomial, d))$aic",
        target=2,
    ),
    Workload(
        "summary(glm), logit, mtcars",
        data=lambda rng: {"d": data("mtcars")},
        rstyle=lambda d: summary(glm("am ~ wt + hp", binomial, d)).aic,
        r="summary(glm(am ~ wt + hp, binomial, d))$aic",
        target=2,
    ),
    Workload(
        "summary(glm), Poisson, warpbreaks",
        data=lambda rng: {"d": data("warpbreaks")},
        rstyle=lambda d: summary(glm("breaks ~ wool * tension", poisson, d)).aic,
        r="summary(glm(breaks ~ wool * tension, poisson, d))$aic",
        target=2,
    ),
    Workload(
        "confint(glm), birthwt",
        data=lambda rng: {"d": data("birthwt")},
        rstyle=lambda d: confint(glm("low ~ age + lwt + smoke", binomial, d)).iloc[:, 0].tolist(),
        r="unname(suppressMessages(confint(glm(low ~ age + lwt + smoke, binomial, d)))[, 1])",
        target=2,
    ),
    Workload(
        "glm_nb, quine",
        data=lambda rng: {"d": data("quine")},
        rstyle=lambda d: glm_nb("Days ~ Sex + Age + Eth", d).theta,
        r_setup="library(MASS)",
        r="glm.nb(Days ~ Sex + Age + Eth, d)$theta",
        tolerance=1e-5,
        target=2,
    ),
    Workload(
        "summary(glm), logit, 1e6 x 20",
        data=binary,
        rstyle=large_logit,
        r="coef(summary(glm(y ~ ., binomial, d)))[21, 1]",
        peers={"glum": glum_logit},
        tolerance=1e-3,  # glum stops earlier
        target=2,
    ),
]
