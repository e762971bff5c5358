"""Run one workload on every side: its times, its answers and rstyle's memory."""

import contextlib
import functools
import inspect
import io
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks.r_side import time_in_r
from benchmarks.workload import Process, Side, Workload

# After a warm-up, a side repeats until it has met one of these (runs, seconds) pairs in full.
ENOUGH = ((3, 1.0), (1, 5.0))
BATCH = 0.1  # seconds for which a quick job is repeated, to count as one run


@dataclass(frozen=True)
class Result:
    workload: Workload
    seconds: float
    peer_seconds: dict[str, float]
    disagreeing: list[str]
    peak_bytes: int | None

    @property
    def rival_seconds(self) -> float:
        """The time that the target refers to."""
        against = self.workload.against
        return self.peer_seconds[against] if against else min(self.peer_seconds.values())

    @property
    def ratio(self) -> float:
        return min(self.peer_seconds.values()) / self.seconds


def measure(workload: Workload) -> Result:
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        data = workload.data(np.random.default_rng(1))
        ours = with_data(workload.rstyle, data)
        seconds, answer = best_time(ours)
        peak = None if isinstance(workload.rstyle, Process) else peak_bytes(ours)
        peers = (
            {"R": time_in_r(workload.r, workload.r_setup, data, ENOUGH, BATCH)}
            if workload.r
            else {}
        )
        peers |= {name: best_time(with_data(side, data)) for name, side in workload.peers.items()}
    disagreeing = [
        name for name, (_, theirs) in peers.items() if not agree(answer, theirs, workload.tolerance)
    ]
    peer_seconds = {name: best for name, (best, _) in peers.items()}
    return Result(workload, seconds, peer_seconds, disagreeing, peak)


def with_data(side: Side, data: Mapping[str, Any]) -> Callable[[], Any]:
    wanted = inspect.signature(side).parameters
    return functools.partial(side, **{name: data[name] for name in wanted if name in data})


def best_time(run: Callable[[], Any]) -> tuple[float, Any]:
    answer = run()
    best, spent, runs = np.inf, 0.0, 0
    while not any(runs >= least and spent >= seconds for least, seconds in ENOUGH):
        start, calls, elapsed = time.perf_counter(), 0, 0.0
        while elapsed < BATCH:
            run()
            calls, elapsed = calls + 1, time.perf_counter() - start
        best, spent, runs = min(best, elapsed / calls), spent + elapsed, runs + 1
    return best, answer


def peak_bytes(run: Callable[[], Any]) -> int:
    tracemalloc.start()
    try:
        run()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def agree(ours: Any, theirs: Any, tolerance: float) -> bool:
    if isinstance(ours, str):
        return ours.split() == theirs.split()
    ours, theirs = (np.asarray(answer, dtype=float).ravel(order="F") for answer in (ours, theirs))
    largest = np.abs(theirs).max(where=np.isfinite(theirs), initial=0)
    return ours.shape == theirs.shape and np.allclose(
        ours, theirs, rtol=tolerance, atol=tolerance * largest / 100, equal_nan=True
    )
