"""Bootstrap intervals of a mean. Each side's time includes the resampling."""

import numpy as np

from benchmarks.workload import Workload
from rstyle import boot, boot_ci, set_seed


def ours(x, resamples):
    set_seed(1)
    return boot_ci(boot(x, lambda x, i: x[i].mean(), resamples), type="bca").bca.to_numpy()[0, 3:]


def scipy_bca(x, resamples):
    from scipy import stats

    return stats.bootstrap((x,), np.mean, n_resamples=resamples).confidence_interval


WORKLOADS = [
    Workload(
        f"BCa interval, {rows:,} rows, {count:,} resamples",
        lambda x, count=count: ours(x, count),
        lambda rng, rows=rows: {"x": rng.exponential(size=rows)},
        r_setup="library(boot)",
        r=f"set.seed(1); boot.ci(boot(x, \\(x, i) mean(x[i]), {count}), type = 'bca')$bca[4:5]",
        peers={"SciPy": lambda x, count=count: scipy_bca(x, count)},
        tolerance=0.1,  # SciPy draws other resamples
    )
    for rows, count in [(50, 999), (1000, 4999)]
]
