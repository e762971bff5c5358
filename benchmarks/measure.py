"""Run workloads on every side: their times, their answers and rstyle's memory."""

import contextlib
import functools
import inspect
import os
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks.r_side import RSession
from benchmarks.timing import NotInstalled, Timing, best_time, peak_bytes
from benchmarks.workload import Process, Side, Workload, rscript_named_by

# The seconds that R may take over one run. A target past 2x needs its full time and its answer.
PATIENCE, LONG_PATIENCE = 3.0, 60.0
LEAST_BOUND = 5  # R may also take this many times rstyle's time, so that a bound says something


@dataclass(frozen=True)
class Result:
    workload: Workload
    seconds: float
    peers: dict[str, Timing]  # without their answers, which may be large
    agreement: dict[str, bool]  # for the peers whose answers could be compared
    peak_bytes: int | None

    @property
    def fastest(self) -> Timing:
        return min(self.peers.values(), key=lambda peer: peer.seconds)

    @property
    def ratio(self) -> float:
        return self.fastest.seconds / self.seconds

    @property
    def rival_seconds(self) -> float:
        """The time that the target refers to."""
        against = self.workload.against
        return (self.peers[against] if against else self.fastest).seconds

    @property
    def disagreeing(self) -> list[str]:
        return [name for name, agrees in self.agreement.items() if not agrees]


def measure_all(workloads: Sequence[Workload]) -> Iterator[tuple[Workload, Result | Exception]]:
    """Workloads with the same `data` function share what it makes, and one R process."""
    groups: dict[Any, list[Workload]] = {}
    for workload in workloads:
        groups.setdefault((workload.data, workload.rscript_variable), []).append(workload)
    for (make, variable), group in groups.items():
        with (
            tempfile.TemporaryDirectory() as folder,
            contextlib.chdir(folder),
            open(os.devnull, "w") as nowhere,
            contextlib.redirect_stdout(nowhere),
            warnings.catch_warnings(action="ignore"),
            contextlib.ExitStack() as sessions,
        ):
            r = None
            for workload in group:
                try:
                    if r is None:
                        data = make(np.random.default_rng(1))
                        r = RSession(rscript_named_by(variable), data)
                        sessions.callback(r.close)
                    yield workload, measure(workload, data, r)
                except Exception as error:  # one failure should not cost the other measurements
                    yield workload, error


def measure(workload: Workload, data: Mapping[str, Any], r: RSession) -> Result:
    run = with_data(workload.rstyle, data)
    ours = best_time(run)
    peak = None if isinstance(workload.rstyle, Process) else peak_bytes(run)
    patience = LONG_PATIENCE if (workload.target or 0) > 2 else PATIENCE
    limit = max(patience, LEAST_BOUND * ours.seconds)
    in_r = {"R": workload.r} if isinstance(workload.r, str) else workload.r
    peers = {name: r.time(code, workload.r_setup, limit) for name, code in in_r.items()}
    try:
        peers |= {name: best_time(with_data(side, data)) for name, side in workload.peers.items()}
    except ModuleNotFoundError as error:
        raise NotInstalled(error.name) from None
    agreement = {
        name: agree(ours.answer, peer.answer, workload.tolerance)
        for name, peer in peers.items()
        if peer.finished and workload.tolerance is not None
    }
    times = {name: peer._replace(answer=None) for name, peer in peers.items()}
    return Result(workload, ours.seconds, times, agreement, peak)


def with_data(side: Side, data: Mapping[str, Any]) -> Callable[[], Any]:
    wanted = inspect.signature(side).parameters
    return functools.partial(side, **{name: data[name] for name in wanted if name in data})


def agree(ours: Any, theirs: Any, tolerance: float) -> bool:
    if isinstance(ours, str):
        return ours.split() == theirs.split()
    if hasattr(ours, "cat"):  # R's answer arrives as the factor's codes
        ours = ours.cat.codes + 1
    ours, theirs = (np.asarray(answer, dtype=float).ravel(order="F") for answer in (ours, theirs))
    largest = np.abs(theirs).max(where=np.isfinite(theirs), initial=0)
    return ours.shape == theirs.shape and np.allclose(
        ours, theirs, rtol=tolerance, atol=tolerance * largest / 100, equal_nan=True
    )
