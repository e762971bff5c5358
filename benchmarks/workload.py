"""What a module of workloads declares."""

import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Side = Callable[..., Any]


@dataclass(frozen=True)
class Workload:
    """One job, done by rstyle and by each peer. README.md describes the fields."""

    name: str
    rstyle: Side
    data: Callable[[np.random.Generator], Mapping[str, Any]] = lambda rng: {}
    r: str | None = None
    r_setup: str = ""
    peers: Mapping[str, Side] = field(default_factory=dict)
    tolerance: float = 1e-6
    target: float | None = None
    within: float | None = None
    against: str | None = None


@dataclass(frozen=True)
class Process:
    """A side that is a whole process, start-up included. Its answer is what it prints."""

    command: tuple[str, ...]

    def __call__(self) -> str:
        return subprocess.check_output(self.command, encoding="utf-8")


def python(*arguments: str) -> Process:
    return Process((sys.executable, *arguments))


def rscript(code: str) -> Process:
    return Process(("Rscript", "--vanilla", "-e", code))
