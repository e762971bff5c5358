"""Marginal means and simultaneous tests, each with its fit."""

import numpy as np
import pandas as pd

from benchmarks.workload import Workload
from rstyle import (
    adjusted,
    contrast,
    emmeans,
    emmip,
    emtrends,
    glht,
    lm,
    mcp,
    pairs,
    ref_grid,
    regrid,
    summary,
    test,
)

MODEL = "log(y) ~ a * b + c + a * x"


def trial(rows: int, levels: int):
    def made(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
        factors = {
            name: pd.Categorical.from_codes(
                rng.integers(size, size=rows), [f"{name}{i:02}" for i in range(size)]
            )
            for name, size in {"a": levels, "b": 2, "c": 3}.items()
        }
        x, noise = rng.normal(size=(2, rows))
        return {"d": pd.DataFrame({"y": np.exp(noise), "x": x, **factors})}

    return made


JOBS = [  # name, rstyle, R, tolerance
    (
        "emmeans with pairs",
        lambda fit: summary(pairs(emmeans(fit, "~ a | b * x")))["p.value"].to_numpy(),
        "summary(pairs(emmeans(fit, ~ a | b * x)))$p.value",
        1e-3,  # R takes over 25,000 degrees of freedom as infinite
    ),
    (
        "contrasts of a regridded ref_grid",
        lambda fit: test(contrast(regrid(ref_grid(fit)), "eff", by="b"))["SE"].to_numpy(),
        'test(contrast(regrid(ref_grid(fit)), "eff", by = "b"))$SE',
        1e-6,
    ),
    (
        "emtrends",
        lambda fit: summary(emtrends(fit, "~ a | b", "x"))["lower.CL"].to_numpy(),
        'summary(emtrends(fit, ~ a | b, "x"))$lower.CL',
        1e-6,
    ),
    (
        "the table of emmip",
        lambda fit: emmip(fit, "a ~ b | x", CIs=True, plotit=False)["LCL"].to_numpy(),
        "emmip(fit, a ~ b | x, CIs = TRUE, plotit = FALSE)$LCL",
        1e-6,
    ),
    (
        "glht, single-step",
        lambda fit: summary(glht(fit, mcp(c="Tukey")), adjusted()).test.pvalues.to_numpy(),
        'c(summary(glht(fit, mcp(c = "Tukey")), adjusted())$test$pvalues)',
        1e-2,
    ),
]

WORKLOADS = [
    Workload(
        f"{name}, {size}",
        data=made,
        rstyle=lambda d, job=job: job(lm(MODEL, d)),
        r=f"fit <- lm({MODEL}, d); {r}",
        r_setup="library(emmeans); library(multcomp)",
        tolerance=tolerance,
        target=5 if "pairs" in name else 2,
    )
    for size, made in {"100 rows": trial(100, 3), "1e5 rows": trial(100_000, 12)}.items()
    for name, job, r, tolerance in JOBS
]
