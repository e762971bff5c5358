"""Excess zeros, and censoring."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.workload import Workload
from rstyle import data, hurdle, summary, tobit, vuong, zeroinfl

ROWS = 100_000


def _predictors(rng: np.random.Generator) -> pd.DataFrame:
    return pd.DataFrame(rng.normal(size=(ROWS, 10))).add_prefix("x")


def articles(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    d = data("bioChemists")
    return {"d": pd.DataFrame({"y": d.art, "kid5": d.kid5, "phd": d.phd, "ment": d.ment})}


def counts(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    d = _predictors(rng)
    mean = np.exp(1 + d @ rng.normal(0, 0.15, 10)) * rng.gamma(3, 1 / 3, ROWS)
    is_counted = d @ rng.normal(0, 0.3, 10) + rng.logistic(size=ROWS) < 1
    return {"d": d.assign(y=rng.poisson(mean) * is_counted)}


def affairs(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    d = data("Affairs")
    return {"d": d[["age", "yearsmarried", "religiousness", "rating"]].assign(y=d.affairs)}


def censored(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    d = _predictors(rng)
    return {"d": d.assign(y=np.maximum(d @ rng.normal(0, 0.4, 10) + rng.normal(0.5, 1, ROWS), 0))}


def count_slope(fitter, dist: str, d: pd.DataFrame) -> float:
    return summary(fitter("y ~ .", d, dist=dist)).coefficients.count.iloc[1, 0]


def statsmodels_slope(name: str, dist: str, d: pd.DataFrame) -> float:
    import statsmodels.api as sm
    from statsmodels.discrete.truncated_model import HurdleCountModel

    y, x = d["y"].to_numpy(), sm.add_constant(d.drop(columns="y").to_numpy())
    if name == "hurdle":  # whose zeros are a censored Poisson's, which the count part doesn't feel
        model = HurdleCountModel(y, x, dist=dist)
    elif dist == "poisson":
        model = sm.ZeroInflatedPoisson(y, x, x)
    else:
        model = sm.ZeroInflatedNegativeBinomialP(y, x, x)
    fit = model.fit(disp=False, maxiter=500, method="newton" if name == "hurdle" else "bfgs")
    return np.column_stack([fit.params, fit.bse])[x.shape[1] + 1, 0]


# The peers' optimisers stop earlier. statsmodels differentiates the negative binomial numerically,
# and takes minutes on the large data.
WORKLOADS = [
    *(
        Workload(
            f"summary({fitter.__name__}), {dist}, {size}",
            data=rows,
            rstyle=partial(count_slope, fitter, dist),
            r=f"summary({fitter.__name__}(y ~ ., d, dist = '{dist}'))$coefficients$count[2, 1]",
            r_setup="library(pscl)",
            peers={"statsmodels": partial(statsmodels_slope, fitter.__name__, dist)}
            if rows is articles or dist == "poisson"
            else {},
            tolerance=1e-2,
            target=2,
        )
        for size, rows in [("bioChemists", articles), ("1e5 x 10", counts)]
        for fitter in (zeroinfl, hurdle)
        for dist in ("poisson", "negbin")
    ),
    Workload(
        "vuong and its two fits, bioChemists",
        data=articles,
        rstyle=lambda d: vuong(zeroinfl("y ~ .", d), hurdle("y ~ .", d)).table.iloc[0, 0],
        r="vuong(zeroinfl(y ~ ., d), hurdle(y ~ ., d)); 0",
        r_setup="library(pscl)",
        tolerance=None,  # R's only prints
        target=2,
    ),
    *(
        Workload(
            f"summary(tobit), {size}",
            data=rows,
            rstyle=lambda d: summary(tobit("y ~ .", data=d)).coefficients.iloc[1, 1],
            r="summary(tobit(y ~ ., data = d))$coefficients[2, 2]",
            r_setup="suppressMessages(library(AER))",
            tolerance=1e-5,
            target=2,
        )
        for size, rows in [("Affairs", affairs), ("1e5 x 10", censored)]
    ),
]
