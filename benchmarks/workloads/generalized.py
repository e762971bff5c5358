"""Generalized linear models."""

import numpy as np
import pandas as pd

from benchmarks.peers import glum_logit, scikit_learn_logit
from benchmarks.workload import Workload
from benchmarks.workloads.linear import ORDINARY, numeric, ordinary
from rstyle import Anova, binomial, confint, data, drop1, glm, glm_nb, summary


def binary(rng: np.random.Generator, columns: int = 20) -> dict[str, pd.DataFrame]:
    d = numeric(rng, 1_000_000, columns)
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
        "summary(glm), logit, 70 rows with a factor, text and a log",
        data=ordinary,
        rstyle=lambda d: summary(glm(f"won ~ {ORDINARY}", binomial, d)).aic,
        r=f"summary(glm(won ~ {ORDINARY}, binomial, d))$aic",
        target=2,
    ),
    Workload(
        "confint(glm), the same logit",
        data=ordinary,
        rstyle=lambda d: confint(glm(f"won ~ {ORDINARY}", binomial, d)).iloc[1].tolist(),
        r=f"unname(suppressMessages(confint(glm(won ~ {ORDINARY}, binomial, d)))[2, ])",
        tolerance=1e-5,
        target=2,
    ),
    Workload(
        "drop1(glm), the same logit",
        data=ordinary,
        rstyle=lambda d: drop1(glm(f"won ~ {ORDINARY}", binomial, d))["AIC"].tolist(),
        r=f"drop1(glm(won ~ {ORDINARY}, binomial, d))$AIC",
        target=2,
    ),
    Workload(
        "Anova(glm), the same logit",
        data=ordinary,
        rstyle=lambda d: Anova(glm(f"won ~ {ORDINARY}", binomial, d))["LR Chisq"].tolist(),
        r=f"car::Anova(glm(won ~ {ORDINARY}, binomial, d))[['LR Chisq']]",
        target=2,
    ),
    Workload(
        "glm_nb, the same 70 rows",
        data=ordinary,
        rstyle=lambda d: glm_nb(f"count ~ {ORDINARY}", d).twologlik,
        r=f"MASS::glm.nb(count ~ {ORDINARY}, d)$twologlik",
        target=2,
    ),
    Workload(
        "summary(glm), logit, 1e6 x 4",
        data=lambda rng: binary(rng, 4),
        rstyle=large_logit,
        r="coef(summary(glm(won ~ ., binomial, d)))[5, 1]",
        peers={
            "glum": lambda d: glum_logit(d)[-1],
            "scikit-learn": lambda d: scikit_learn_logit(d)[-1],
        },
        tolerance=1e-2,  # both stop earlier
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
