"""Tables of counts, statistics by group, and summaries of one variable."""

import functools

import numpy as np
import pandas as pd

from benchmarks.workload import Workload
from rstyle import (
    IQR,
    acf,
    addmargins,
    aggregate,
    density,
    ecdf,
    expand_grid,
    ftable,
    mad,
    mean,
    pacf,
    prop_table,
    read_table,
    tapply,
    weighted_mean,
    xtabs,
)


def survey(rows: int, rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    levels = {"a": list("abcde"), "b": list("uvwx"), "g": list("pq")}
    factors = {name: pd.Categorical(rng.choice(own, rows)) for name, own in levels.items()}
    return {"d": pd.DataFrame({"y": rng.normal(size=rows), "w": rng.random(rows), **factors})}


def saved(rows: int, rng: np.random.Generator) -> dict[str, str]:
    survey(rows, rng)["d"].round(6).to_csv("d.txt", sep=" ", index=False)
    return {"path": "d.txt"}


def stats():
    import scipy.stats

    return scipy.stats


# The name, rstyle's call, R's, and the peers.
JOBS = [
    (
        "xtabs",
        lambda d: xtabs("~ a + b", d),
        "xtabs(~ a + b, d)",
        {"pandas": lambda d: pd.crosstab(d.a, d.b)},
    ),
    (
        "ftable of shares with margins",
        lambda d: ftable(addmargins(prop_table(xtabs("~ a + b + g", d), 1))),
        "ftable(addmargins(prop.table(xtabs(~ a + b + g, d), 1)))",
        {},
    ),
    (
        "tapply",
        lambda d: tapply(d.y, [d.a, d.b], mean),
        "tapply(d$y, list(d$a, d$b), mean)",
        {"pandas": lambda d: d.groupby(["a", "b"], observed=False).y.mean().unstack()},
    ),
    (
        "aggregate",
        lambda d: aggregate("y ~ a + b", d, mean).y.sum(),
        "sum(aggregate(y ~ a + b, d, mean)$y)",
        {"pandas": lambda d: d.groupby(["a", "b"], observed=True, as_index=False).y.mean().y.sum()},
    ),
    (
        "expand_grid",
        lambda d: expand_grid(y=d.y, g=["p", "q"]).y,
        'expand.grid(y = d$y, g = c("p", "q"))$y',
        {},
    ),
    (
        "weighted_mean",
        lambda d: weighted_mean(d.y, d.w),
        "weighted.mean(d$y, d$w)",
        {"NumPy": lambda d: np.average(d.y, weights=d.w)},
    ),
    (
        "density",
        lambda d: density(d.y).y,
        "density(d$y)$y",
        {},  # SciPy's gaussian_kde sums every kernel at every point, which is another job
    ),
    (
        "ecdf, at its own values",
        lambda d: ecdf(d.y)(d.y),
        "ecdf(d$y)(d$y)",
        {"SciPy": lambda d: stats().ecdf(d.y).cdf.evaluate(d.y)},
    ),
    ("acf", lambda d: acf(d.y, plot=False).acf, "c(acf(d$y, plot = FALSE)$acf)", {}),
    ("pacf", lambda d: pacf(d.y, plot=False).acf, "c(pacf(d$y, plot = FALSE)$acf)", {}),
    ("IQR", lambda d: IQR(d.y), "IQR(d$y)", {"SciPy": lambda d: stats().iqr(d.y)}),
    (
        "mad",
        lambda d: mad(d.y),
        "mad(d$y)",
        {"SciPy": lambda d: stats().median_abs_deviation(d.y, scale=1 / 1.4826)},
    ),
]

SURVEYS = {rows: functools.partial(survey, rows) for rows in (200, 1_000_000)}
WORKLOADS = [
    Workload(f"{name}, {rows:,} rows", call, data, r=r, peers=peers)
    for name, call, r, peers in JOBS
    for rows, data in SURVEYS.items()
] + [
    Workload(
        f"read_table, {rows:,} x 5",
        lambda path: read_table(path, header=True).y.sum(),
        functools.partial(saved, rows),
        r="sum(read.table(path, header = TRUE)$y)",
        peers={"pandas": lambda path: pd.read_csv(path, sep=r"\s+").y.sum()},
        against="R",
    )
    for rows in (1000, 200_000)
]
