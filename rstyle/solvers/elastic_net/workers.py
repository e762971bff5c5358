"""Run descents on other threads, so that this one can show progress and hear Ctrl-C."""

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.progress import Progress, progress

T = TypeVar("T")

# Each thread may hold a copy of the data.
MOST_THREADS = 4
# A job this brief ends before Ctrl-C is missed, and a thread would only slow it.
BRIEF_WORK = 2e8


class Monitor:
    """What jobs share with the thread that waits for them."""

    def __init__(self) -> None:
        self.cancelled = np.zeros(1, bool)
        self._shares: list[Floats] = []

    def track(self) -> Floats:
        """A cell in which a job keeps the share of its work that is done."""
        self._shares.append(share := np.zeros(1))
        return share

    def done(self) -> float:
        """How many jobs' worth of work is done."""
        return float(sum(share[0] for share in self._shares))


@functools.cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def run_jobs(jobs: Sequence[Callable[[Monitor], T]], description: str, work: float) -> list[T]:
    """The result of each job. An error or an interrupt stops them all.

    `work` is the most multiplications that one job can take.
    """
    monitor, shown = Monitor(), 0.0
    if work <= BRIEF_WORK:
        return [job(monitor) for job in progress(jobs, description)]
    threads = min(os.cpu_count() or 1, MOST_THREADS)
    with (
        # The jobs fill the cores, so BLAS's own threads would only spin in their way.
        _libraries().limit(limits=1, user_api="blas"),
        ThreadPoolExecutor(threads, "glmnet") as pool,
        Progress(description, len(jobs)) as bar,
    ):
        try:
            futures = [pool.submit(job, monitor) for job in jobs]
            for future in futures:
                while wait([future], timeout=0.1).not_done:
                    done = monitor.done()
                    bar.update(done - shown)
                    shown = done
                future.result()
            return [future.result() for future in futures]
        finally:
            monitor.cancelled[0] = True
            pool.shutdown(cancel_futures=True)
