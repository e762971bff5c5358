"""What `lmer` allocates for 5,000,000 rows in 100,000 groups: python -m benchmarks.mixed_memory

The exit status is nonzero if that is more than the memory of the data.
"""

import sys
import time
import tracemalloc

import numpy as np

from benchmarks.workloads.mixed import SLOPES, slopes
from rstyle import lmer


def main() -> int:
    d, worst = slopes(np.random.default_rng(1), 5_000_000, 100_000)["d"], 0.0
    lmer(SLOPES, slopes(np.random.default_rng(1), 1000, 50)["d"])  # loads the compiled loops
    print("| groups | data | peak beyond the data | processor time |\n|---|---|---|---|")
    for name, rows in {"a factor": d, "integers": d.assign(g=d.g.cat.codes.astype(int))}.items():
        tracemalloc.start()
        start = time.process_time()
        lmer(SLOPES, rows)
        took, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        size = rows.memory_usage().sum()
        print(f"| {name} | {size / 1e6:.0f} MB | {peak / 1e6:.0f} MB | {took:.1f} s |")
        worst = max(worst, peak / size)
    return int(worst > 1)


if __name__ == "__main__":
    sys.exit(main())
