"""Local regression and smoothing splines."""

import functools

import numpy as np
import pandas as pd

from benchmarks.workload import Workload
from rstyle import fitted, loess, predict, smooth_spline


@functools.cache
def wave(rows: int):
    def made(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
        x, z = (rng.permutation(rows) + rng.uniform(0, 0.5, rows)) / rows, rng.uniform(size=rows)
        return {"d": pd.DataFrame({"x": x, "z": z, "y": np.sin(8 * x) + z + rng.normal(size=rows)})}

    return made


def local(rows: int, formula: str = "y ~ x", peers=None, **settings) -> Workload:
    """R is spared its statistics, which take time as the square of the rows."""
    spelt = "".join(f", {name} = {value!r}" for name, value in settings.items())
    return Workload(
        f"fitted(loess({formula}{spelt})), {rows:,} rows",
        data=wave(rows),
        rstyle=lambda d: fitted(loess(formula, d, **settings)),
        r=f"fitted(loess({formula}, d{spelt}, statistics = 'none'))",
        peers=peers or {},
        target=2,
    )


def statsmodels_lowess(d: pd.DataFrame) -> np.ndarray:
    from statsmodels.nonparametric.smoothers_lowess import lowess

    return lowess(d["y"], d["x"], frac=0.75, it=0, return_sorted=False)


def errors(rows: int) -> Workload:
    return Workload(
        f"predict(loess(y ~ x), se = TRUE), {rows:,} rows",
        data=wave(rows),
        rstyle=lambda d: predict(loess("y ~ x", d), se=True).se_fit,
        r="predict(loess(y ~ x, d), se = TRUE)$se.fit",
        tolerance=2e-3,  # R approximates the degrees of freedom
        target=2,
    )


def spline(rows: int) -> Workload:
    return Workload(
        f"smooth_spline by GCV, {rows:,} rows",
        data=wave(rows),
        rstyle=lambda d: smooth_spline(d["x"], d["y"]).y,
        r="smooth.spline(d$x, d$y)$y",
        tolerance=1e-4,
        target=2,
    )


def scipy_spline(d: pd.DataFrame) -> np.ndarray:
    from scipy.interpolate import make_smoothing_spline

    ordered = d.sort_values("x")
    return make_smoothing_spline(ordered["x"], ordered["y"], lam=0.01)(ordered["x"])


def every_knot(rows: int) -> Workload:
    return Workload(
        f"smooth_spline with all knots at one lambda, {rows:,} rows",
        data=wave(rows),
        rstyle=lambda d: smooth_spline(d["x"], d["y"], lambda_=0.01, all_knots=True).y,
        r="smooth.spline(d$x, d$y, lambda = 0.01, all.knots = TRUE)$y",
        peers={"SciPy": scipy_spline},
        tolerance=None,  # SciPy's penalty is for x as it is, and R's for x scaled to end at 1
        target=2,
    )


WORKLOADS = [
    *(local(rows, formula) for rows in (100, 250_000) for formula in ("y ~ x", "y ~ x + z")),
    *(local(rows, family="symmetric") for rows in (100, 250_000)),
    *(
        local(rows, peers={"statsmodels": statsmodels_lowess}, degree=1, surface="direct")
        for rows in (100, 5000)
    ),
    *map(errors, (100, 5000)),
    *map(spline, (100, 1_000_000)),
    *map(every_knot, (100, 5000)),
]
