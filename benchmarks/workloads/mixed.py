"""Linear mixed models."""

import numpy as np
import pandas as pd

from benchmarks.workload import Workload
from rstyle import REMLcrit, VarCorr, anova, data, fixef, isSingular, lmer, ngrps, ranef, summary

SLEEP = "Reaction ~ Days + (Days | Subject)"
SLOPES = "y ~ x + (x | g)"
CROSSED = "y ~ x + (1 | g) + (1 | h)"
NESTED = "y ~ x + (1 | h/g)"


def grouped(rng: np.random.Generator, rows: int, **levels: int) -> pd.DataFrame:
    d = pd.DataFrame({"x": rng.normal(size=rows)})
    d["y"] = 1 + d.x + rng.normal(size=rows)
    for name, size in levels.items():
        codes = rng.integers(size, size=rows)
        d[name] = pd.Categorical.from_codes(codes, np.arange(size).astype(str))
        d["y"] += rng.normal(0, 0.7, size)[codes]
    return d


def slopes(rng: np.random.Generator, rows: int = 200_000, size: int = 10_000) -> dict:
    d = grouped(rng, rows, g=size)
    d["y"] += rng.normal(0, 0.4, size)[d.g.cat.codes] * d.x
    return {"d": d}


def crossed(rng: np.random.Generator) -> dict:
    return {"d": grouped(rng, 70_000, g=3000, h=1100)}


def nested(rng: np.random.Generator) -> dict:
    d = grouped(rng, 200_000, h=5000)
    within = rng.integers(6, size=len(d))
    d["g"] = pd.Categorical.from_codes(within, list("abcdef"))
    d["y"] += rng.normal(0, 0.5, (5000, 6))[d.h.cat.codes, within]
    return {"d": d}


def sleep(rng: np.random.Generator) -> dict:
    return {"d": data("sleepstudy")}


def mixedlm_sigma(formula: str):
    def side(d: pd.DataFrame) -> float:
        import mixedlm

        return mixedlm.lmer(formula, d).sigma

    return side


def parts(d: pd.DataFrame) -> float:
    fit = lmer(SLEEP, d)
    fixef(fit), ranef(fit).postVar, VarCorr(fit), isSingular(fit), ngrps(fit)
    return REMLcrit(fit)


def large(name: str, formula: str, data) -> Workload:
    return Workload(
        f"lmer, {name}",
        data=data,
        rstyle=lambda d: lmer(formula, d).sigma(),
        r={"lme4": f"sigma(lme4::lmer({formula}, d))"},
        r_setup="library(lme4)",
        peers={"mixedlm": mixedlm_sigma(formula)},
        tolerance=1e-4,
        target=2,
    )


WORKLOADS = [
    Workload(
        "summary(lmer), sleepstudy",
        data=sleep,
        rstyle=lambda d: summary(lmer(SLEEP, d)).coefficients.iloc[0, 2],
        r={"lmerTest": f"coef(summary(lmerTest::lmer({SLEEP}, d)))[1, 3]"},
        r_setup="library(lmerTest)",
        tolerance=1e-3,
        target=2,
    ),
    Workload(
        "anova(lmer), oats",
        data=lambda rng: {"d": data("oats")},
        rstyle=lambda d: anova(lmer("Y ~ N * V + (1 | B/V)", d))["F value"].iloc[0],
        r={"lmerTest": "anova(lmerTest::lmer(Y ~ N * V + (1 | B/V), d))[1, 5]"},
        r_setup="library(lmerTest)",
        tolerance=1e-3,
        target=2,
    ),
    Workload(
        "lmer and its parts, sleepstudy",
        data=sleep,
        rstyle=parts,
        r={
            "lme4": f"fit <- lme4::lmer({SLEEP}, d); fixef(fit); ranef(fit); VarCorr(fit); "
            "isSingular(fit); ngrps(fit); REMLcrit(fit)"
        },
        r_setup="library(lme4)",
        target=2,
    ),
    large("2e5 rows, a slope for 10,000 groups", SLOPES, slopes),
    large("7e4 rows, 3,000 x 1,100 crossed", CROSSED, crossed),
    large("2e5 rows, 30,000 groups within 5,000", NESTED, nested),
]
