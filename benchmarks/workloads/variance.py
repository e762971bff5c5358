"""Analysis of variance."""

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.workload import Workload
from rstyle import TukeyHSD, aov, coef, lm, manova, model_tables, ptukey, qtukey, summary


def experiment(subjects: int, times: int, groups: int):
    def made(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
        rows = np.arange(subjects * times)
        codes = {"s": rows // times, "g": rows // times % groups, "t": rows % times}
        factors = {
            name: pd.Categorical.from_codes(each, [f"{name}{i:06}" for i in range(each.max() + 1)])
            for name, each in codes.items()
        }
        y, z, w = rng.normal(size=(3, len(rows)))
        return {"d": pd.DataFrame({"y": y, "z": z, "w": w, **factors})}

    return made


def groups_of(d: pd.DataFrame) -> list[np.ndarray]:
    return [part.to_numpy() for _, part in d.groupby("g", observed=True)["y"]]


def scipy_tukey(d: pd.DataFrame) -> float:
    return stats.tukey_hsd(*groups_of(d)).pvalue[1, 0]


SMALL = experiment(18, 3, 3)
JOBS = [  # name, rstyle, R, SciPy
    (
        "one-way aov",
        lambda d: summary(aov("y ~ g", d)).to_numpy()[0, 3],
        "summary(aov(y ~ g, d))[[1]][1, 4]",
        lambda d: stats.f_oneway(*groups_of(d)).statistic,
    ),
    (
        "TukeyHSD",
        lambda d: TukeyHSD(aov("y ~ g", d)).g.to_numpy()[0, 3],
        "TukeyHSD(aov(y ~ g, d))$g[1, 4]",
        scipy_tukey,
    ),
    (
        "model_tables",
        lambda d: model_tables(aov("y ~ g * t", d), "means").tables["g"].to_numpy(),
        'as.vector(model.tables(aov(y ~ g * t, d), "means")$tables$g)',
        None,
    ),
    (
        "lm of a matrix",
        lambda d: coef(lm("cbind(y, z, w) ~ g + t", d)).to_numpy()[1],
        "coef(lm(cbind(y, z, w) ~ g + t, d))[2, ]",
        None,
    ),
    (
        "manova",
        lambda d: summary(manova("cbind(y, z, w) ~ g + t", d)).to_numpy()[0],
        "summary(manova(cbind(y, z, w) ~ g + t, d))$stats[1, ]",
        None,
    ),
]

WORKLOADS = [
    Workload(
        f"{name}, {size}",
        data=made,
        rstyle=ours,
        r=r,
        peers={"SciPy": peer} if peer else {},
        tolerance=1e-5,  # of R's studentized range
        target=2,
    )
    for size, made in {"54 rows": SMALL, "2e5 rows": experiment(40_000, 5, 8)}.items()
    for name, ours, r, peer in JOBS
]
WORKLOADS += [
    Workload(
        f"aov with Error(), {size}",
        data=made,
        rstyle=lambda d: summary(aov("y ~ g * t + Error(s/t)", d))[1].to_numpy()[0],
        r="unlist(summary(aov(y ~ g * t + Error(s/t), d))[[1]][[1]][1, ])",
        target=2,
    )
    for size, made in {"18 subjects": SMALL, "300 subjects": experiment(300, 4, 3)}.items()
]
WORKLOADS += [
    Workload(
        f"{function.__name__}, {size} values",
        data=lambda rng, size=size: {"d": pd.DataFrame({"u": rng.uniform(0.5, 0.99, size)})},
        rstyle=lambda d, function=function, scale=scale: function(scale * d["u"].to_numpy(), 5, 30),
        r=f"{function.__name__}({scale} * d$u, 5, 30)",
        peers={"SciPy": lambda d, f=peer, scale=scale: f(scale * d["u"], 5, 30)}
        if size < 9
        else {},
        tolerance=1e-4,  # R's quantile stops there
        target=2,
    )
    for function, peer, scale in (
        (ptukey, stats.studentized_range.cdf, 5),
        (qtukey, stats.studentized_range.ppf, 1),
    )
    for size in (3, 1000)
]
