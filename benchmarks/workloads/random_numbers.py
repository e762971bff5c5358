"""R's random streams. Both sides set the seed, so their last draws must be equal."""

import numpy as np

from benchmarks.workload import Workload
from rstyle import rbinom, rexp, rnorm, rpois, runif, sample, set_seed

N = 1_000_000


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
]
