"""Ordered and unordered categories."""

import numpy as np
import pandas as pd

from benchmarks.workload import Workload
from rstyle import data, multinom, polr, summary

ROWS = 100_000


def _predictors(rng: np.random.Generator, count: int) -> pd.DataFrame:
    return pd.DataFrame(rng.normal(size=(ROWS, count))).add_prefix("x")


def ordered(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    d = _predictors(rng, 10)
    latent = d @ rng.normal(0, 0.4, 10) + rng.logistic(size=ROWS)
    return {"d": d.assign(y=pd.qcut(latent, 5, list("abcde")))}


def unordered(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    d = _predictors(rng, 12)
    utilities = d.to_numpy() @ rng.normal(0, 0.4, (12, 5)) + rng.gumbel(size=(ROWS, 5))
    return {"d": d.assign(y=pd.Categorical.from_codes(utilities.argmax(axis=1), list("abcde")))}


def statsmodels_multinom(d: pd.DataFrame) -> float:
    import statsmodels.api as sm

    x = sm.add_constant(d.drop(columns="y").to_numpy())
    return sm.MNLogit(d["y"].cat.codes.to_numpy(), x).fit(disp=False).bse[0, 0]


# Each answer is a standard error. R's optimisers stop earlier.
WORKLOADS = [
    Workload(
        "summary(polr), esoph",
        data=lambda rng: {"d": data("esoph")},
        rstyle=lambda d: summary(polr("tobgp ~ alcgp + ncases", d)).coefficients.iloc[0, 1],
        r="coef(summary(polr(tobgp ~ alcgp + ncases, d, Hess = TRUE)))[1, 2]",
        r_setup="library(MASS)",
        tolerance=1e-3,
        target=2,
    ),
    Workload(
        "summary(polr), 1e5 x 10, five classes",
        data=ordered,
        rstyle=lambda d: summary(polr("y ~ .", d)).coefficients.iloc[0, 1],
        r="coef(summary(polr(y ~ ., d, Hess = TRUE)))[1, 2]",
        r_setup="library(MASS)",
        tolerance=1e-3,
        target=20,
    ),
    Workload(
        "summary(multinom), birthwt",
        data=lambda rng: {"d": data("birthwt")},
        rstyle=lambda d: summary(multinom("race ~ age + smoke", d)).standard_errors.iloc[0, 0],
        r="summary(multinom(race ~ age + smoke, d, trace = FALSE))$standard.errors[1, 1]",
        r_setup="library(nnet)",
        tolerance=1e-3,
        target=2,
    ),
    Workload(
        "summary(multinom), 1e5 x 12, five classes",
        data=unordered,
        rstyle=lambda d: summary(multinom("y ~ .", d)).standard_errors.iloc[0, 0],
        r="summary(multinom(y ~ ., d, trace = FALSE))$standard.errors[1, 1]",
        r_setup="library(nnet)",
        peers={"statsmodels": statsmodels_multinom},
        tolerance=1e-3,
        target=2,
    ),
]
