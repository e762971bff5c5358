"""Run descents on other threads, so that this one can show progress and hear Ctrl-C."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.progress import Progress, progress
from rstyle.core.threads import cores, serial_blas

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


def run_jobs(jobs: Sequence[Callable[[Monitor], T]], description: str, work: float) -> list[T]:
    """The result of each job. An error or an interrupt stops them all.

    `work` is the most multiplications that one job can take.
    """
    monitor, shown = Monitor(), 0.0
    if work <= BRIEF_WORK:
        return [job(monitor) for job in progress(jobs, description)]
    with (
        serial_blas(),
        ThreadPoolExecutor(min(cores(), MOST_THREADS), "glmnet") as pool,
        Progress(description, len(jobs)) as bar,
    ):
        try:
            futures = [pool.submit(job, monitor) for job in jobs]
            while True:
                ended, running = wait(futures, 0.1, FIRST_EXCEPTION)
                if not running or any(future.exception() for future in ended):
                    return [future.result() for future in futures]
                done = monitor.done()
                bar.update(done - shown)
                shown = done
        finally:
            monitor.cancelled[0] = True
            pool.shutdown(cancel_futures=True)
