"""Nonlinear least squares. Each side gives the estimates and their standard errors."""

import numpy as np
import pandas as pd

from benchmarks.workload import Workload
from rstyle import SSasymp, SSlogis, SSmicmen, confint, nls, nls_control, vcov

LOGISTIC, START = "y ~ a/(1 + exp((m - x)/s))", {"a": 8, "m": 4, "s": 1}
IN_R = f"nls({LOGISTIC}, d, list(a = 8, m = 4, s = 1))"
ANSWER = "; unname(c(coef(fit), sqrt(diag(vcov(fit)))))"


def rows(size: int, curve=SSlogis, parameters=(10, 5, 1.5)):
    def made(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
        x = rng.uniform(0, 12, size)
        return {"d": pd.DataFrame({"x": x, "y": curve(x, *parameters) + rng.normal(0, 0.3, size)})}

    return made


def answer(fit) -> np.ndarray:
    return np.append(fit.coefficients, np.sqrt(vcov(fit).to_numpy().diagonal()))


def by_scipy(d: pd.DataFrame) -> np.ndarray:
    from scipy.optimize import curve_fit

    estimates, covariance = curve_fit(
        lambda x, a, m, s: a / (1 + np.exp((m - x) / s)), d["x"], d["y"], list(START.values())
    )
    return np.append(estimates, np.sqrt(covariance.diagonal()))


def self_starting(formula: str, made) -> Workload:
    return Workload(
        f"nls({formula}), 100 rows",
        data=made,
        rstyle=lambda d: answer(nls(formula, d, control=nls_control())),
        r=f"fit <- nls({formula}, d){ANSWER}",
        tolerance=1e-4,  # R stops early
        target=2,
    )


WORKLOADS = [
    *(
        Workload(
            f"nls, a logistic curve, {size:,} rows",
            data=rows(size),
            rstyle=lambda d: answer(nls(LOGISTIC, d, START)),
            r=f"fit <- {IN_R}{ANSWER}",
            peers={"SciPy": by_scipy},
            tolerance=1e-4,
            target=2,
        )
        for size in (100, 1_000_000)
    ),
    Workload(
        "confint(nls), a logistic curve, 100 rows",
        data=rows(100),
        rstyle=lambda d: confint(nls(LOGISTIC, d, START)).to_numpy().ravel("F"),
        r=f"c(suppressMessages(confint({IN_R})))",
        tolerance=1e-3,  # R reads them off a spline
        target=2,
    ),
    self_starting("y ~ SSlogis(x, a, m, s)", rows(100)),
    self_starting("y ~ SSmicmen(x, a, k)", rows(100, SSmicmen, (10, 2))),
    self_starting("y ~ SSasymp(x, a, b, r)", rows(100, SSasymp, (10, 2, -1))),
]
