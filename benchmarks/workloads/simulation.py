"""Scenarios and their simulation, beside Zelig (Debian's r-cran-zelig) and plain R.

The draws differ between the sides, so their answers agree only to the error of the simulation.
"""

import functools

import numpy as np
import pandas as pd

from benchmarks.workload import Workload
from rstyle import binomial, glm, lm, mean, seq, setx, sim, sim_ame

ZELIG = """
options(warn = -1)  # Zelig calls deprecated functions of dplyr
library(Zelig)
z <- zelig({} ~ x * a + b, model = "{}", data = d, cite = FALSE)
"""
AME_SETUP = """
fit <- glm(won ~ x * a + b, binomial, d)
over_draws <- function(f) apply(MASS::mvrnorm(1000, coef(fit), vcov(fit)), 1, f)
"""


@functools.cache
def made(rows):
    def make(rng):
        d = pd.DataFrame({"x": rng.uniform(0, 30, rows), "b": rng.normal(size=rows)})
        d["a"] = rng.integers(2, size=rows)
        d["y"] = 0.1 * d["x"] + 0.8 * d["a"] + 0.3 * d["b"] - 1.5 + rng.logistic(size=rows)
        d["won"] = (d["y"] > 0).astype(int)
        binary, linear = glm("won ~ x * a + b", binomial, d), lm("y ~ x * a + b", d)
        return {"d": d, "binary": binary, "linear": linear}

    return make


def along_a_range(fit):
    return np.mean(sim(fit, setx(fit, x=seq(0, 30, length_out=101), a=1)).qi.ev.to_numpy())


def two_scenarios(fit):
    return mean(sim(fit, setx(fit, x=5, a=0), setx(fit, x=25, a=1)).qi.fd)


RANGE = """
s <- sim(z, x = setx(z, x = seq(0, 30, length.out = 101), a = 1))
mean(sapply(s$sim.out$range, function(at) mean(at$ev[[1]])))
"""
PAIR = """
s <- sim(z, x = setx(z, x = 5, a = 0), x1 = setx(z, x = 25, a = 1))
mean(s$sim.out$x1$fd[[1]])
"""

WORKLOADS = [
    *(
        Workload(
            f"setx and sim, {model}, {what}, 1,000 draws (Zelig)",
            data=made(500),
            rstyle=ours,
            r=theirs,
            r_setup=ZELIG.format(response, model),
            rscript_variable="ZELIG_RSCRIPT",
            tolerance=0.05,
            target=50,
        )
        for model, response, what, ours, theirs in [
            ("logit", "won", "101-point range", lambda binary: along_a_range(binary), RANGE),
            ("logit", "won", "two scenarios", lambda binary: two_scenarios(binary), PAIR),
            ("ls", "y", "101-point range", lambda linear: along_a_range(linear), RANGE),
            ("ls", "y", "two scenarios", lambda linear: two_scenarios(linear), PAIR),
        ]
    ),
    Workload(
        "sim_ame, a contrast, 1e5 rows x 1,000 draws",
        data=made(100_000),
        rstyle=lambda binary: mean(sim_ame(binary, "a").draws),
        r="""
        at <- lapply(0:1, function(v) model.matrix(~ x * a + b, transform(d, a = v)))
        mean(over_draws(function(b) mean(plogis(at[[2]] %*% b) - plogis(at[[1]] %*% b))))
        """,
        r_setup=AME_SETUP,
        tolerance=0.01,
        target=2,
    ),
    Workload(
        "sim, a logit on 500 rows, 200 bootstrap refits",
        data=made(500),
        rstyle=lambda binary: mean(sim(binary, setx(binary, x=25), num=200, bootstrap=True).qi.ev),
        r="""
        at <- data.frame(x = 25, a = mean(d$a), b = mean(d$b))
        refit <- function(d, i) predict(glm(won ~ x * a + b, binomial, d[i, ]), at, "response")
        mean(boot::boot(d, refit, 200)$t)
        """,
        tolerance=0.02,
        target=2,
    ),
]
