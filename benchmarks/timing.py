"""The best time and the peak memory of a Python function."""

import time
import tracemalloc
from collections.abc import Callable
from typing import Any, NamedTuple

# A side repeats until it has met one of these (runs, seconds) pairs in full.
ENOUGH = ((4, 0.06), (3, 0.15), (2, 0.4), (1, 1.5))
BATCH = 0.02  # seconds for which a quick job is repeated, to count as one run


class Timing(NamedTuple):
    seconds: float
    answer: Any
    finished: bool = True  # otherwise the seconds are a lower bound


class NotInstalled(Exception):
    """Names the peer that a workload lacks."""


def best_time(run: Callable[[], Any], clock: Callable[[], float] = time.perf_counter) -> Timing:
    """The first run may import or compile, so however long it takes there is another."""
    start = clock()
    answer = run()
    best, spent, runs = clock() - start, 0.0, 1
    while not any(runs >= least and spent >= seconds for least, seconds in ENOUGH):
        start, calls, elapsed = clock(), 0, 0.0
        while elapsed < BATCH:
            run()
            calls, elapsed = calls + 1, clock() - start
        best, spent, runs = min(best, elapsed / calls), spent + elapsed, runs + 1
    return Timing(best, answer)


def peak_bytes(run: Callable[[], Any]) -> int:
    tracemalloc.start()
    try:
        run()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
