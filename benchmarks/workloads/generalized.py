"""Generalized linear models."""

import numpy as np
import pandas as pd

from benchmarks.peers import glum_logit
from benchmarks.workload import Workload
from benchmarks.workloads.linear import numeric
from rstyle import binomial, data, glm, summary


def binary(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    d = numeric(rng, 1_000_000, 20)
    score = (d["y"] - d["y"].mean()) / d["y"].std()
    return {"d": d.drop(columns="y").assign(won=1.0 * (score + rng.logistic(size=len(d)) > 0))}


def large_logit(d: pd.DataFrame) -> float:
    return summary(glm("won ~ .", binomial, d)).coefficients.iloc[-1, 0]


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
        "summary(glm), logit, 1e6 x 20",
        data=binary,
        rstyle=large_logit,
        r="coef(summary(glm(won ~ ., binomial, d)))[21, 1]",
        peers={"glum": lambda d: glum_logit(d)[-1]},
        tolerance=1e-3,  # glum stops earlier
        target=2,
    ),
]
