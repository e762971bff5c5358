"""R's random streams. Both sides set the seed, so their last draws must be equal."""

import numpy as np

from benchmarks.workload import Workload
from rstyle import (
    mvrnorm,
    rbeta,
    rbinom,
    rchisq,
    rexp,
    rf,
    rgamma,
    rlnorm,
    rlogis,
    rnbinom,
    rnorm,
    rpois,
    rt,
    runif,
    rweibull,
    sample,
    set_seed,
)

N = 1_000_000
FIVE = np.arange(1, 6)


def _draws(r, draw, target=None):
    def seeded():
        set_seed(1)
        return draw()[-3:]

    return Workload(r, rstyle=seeded, r=f"set.seed(1); tail({r}, 3)", target=target)


WORKLOADS = [
    _draws("rnorm(1e6)", lambda: rnorm(N), target=1),
    _draws("sample(1e6)", lambda: sample(N), target=1),
    _draws("sample(1e6, replace = TRUE)", lambda: sample(N, replace=True), target=1),
    _draws("sample(1e9, 1e6)", lambda: sample(10**9, N)),
    _draws("sample(1000, 1e6, TRUE, 1:1000)", lambda: sample(1000, N, True, np.arange(1, 1001))),
    _draws("runif(1e6)", lambda: runif(N)),
    _draws("rexp(1e6)", lambda: rexp(N)),
    _draws("rbinom(1e6, 10, 0.3)", lambda: rbinom(N, 10, 0.3)),
    _draws("rbinom(1e6, 200, 0.4)", lambda: rbinom(N, 200, 0.4)),
    _draws("rpois(1e6, 3)", lambda: rpois(N, 3)),
    _draws("rpois(1e6, 50)", lambda: rpois(N, 50)),
    _draws("rpois(1e5, 1:50)", lambda: rpois(N // 10, np.arange(1, 51))),
    _draws(
        "rpois(1e6, exp(seq(-2, 2, length.out = 1e6)))",
        lambda: rpois(N, np.exp(np.linspace(-2, 2, N))),
    ),
    _draws(
        "rbinom(1e6, 1, seq(0.1, 0.9, length.out = 1e6))",
        lambda: rbinom(N, 1, np.linspace(0.1, 0.9, N)),
    ),
    _draws("rgamma(1e6, 0.5)", lambda: rgamma(N, 0.5)),
    _draws("rgamma(1e6, 5)", lambda: rgamma(N, 5)),
    _draws("rchisq(1e6, 4)", lambda: rchisq(N, 4)),
    _draws("rt(1e6, 5)", lambda: rt(N, 5)),
    _draws("rt(1000, 5)", lambda: rt(1000, 5)),
    _draws("rf(1e6, 3, 20)", lambda: rf(N, 3, 20)),
    _draws("rbeta(1e6, 2, 3)", lambda: rbeta(N, 2, 3)),
    _draws("rnbinom(1e6, 2, mu = 5)", lambda: rnbinom(N, 2, mu=5)),
    _draws("rlogis(1e6)", lambda: rlogis(N)),
    _draws("rlnorm(1e6)", lambda: rlnorm(N)),
    _draws("rweibull(1e6, 2)", lambda: rweibull(N, 2)),
    _draws(
        "MASS::mvrnorm(2e5, 1:5, diag(1:5))[, 1]",
        lambda: mvrnorm(N // 5, FIVE, np.diag(FIVE))[:, 0],
    ),
]
