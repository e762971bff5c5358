"""What a module of workloads declares."""

import os
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Side = Callable[..., Any]

# Its threads only pay on many rows.
FIXEST = "\nlibrary(fixest); setFixest_nthreads(if (nrow(d) > 1e5) 0 else 1)"


def no_data(rng: np.random.Generator) -> dict[str, Any]:
    return {}


@dataclass(frozen=True)
class Workload:
    """One job, done by rstyle and by each peer. README.md describes the fields."""

    name: str
    rstyle: Side
    data: Callable[[np.random.Generator], Mapping[str, Any]] = no_data
    r: str | Mapping[str, str] = field(default_factory=dict)
    r_setup: str = ""
    rscript_variable: str = "RSCRIPT"
    peers: Mapping[str, Side] = field(default_factory=dict)
    tolerance: float | None = 1e-6
    target: float | None = None
    within: float | None = None
    against: str | None = None


@dataclass(frozen=True)
class Process:
    """A side that is a whole process, start-up included. Its answer is what it prints."""

    command: tuple[str, ...]

    def __call__(self) -> str:
        done = subprocess.run(self.command, capture_output=True, encoding="utf-8")
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout


def python(*arguments: str) -> Process:
    return Process((sys.executable, *arguments))


def rscript_named_by(variable: str = "RSCRIPT") -> str:
    return os.environ.get(variable) or os.environ.get("RSCRIPT") or "Rscript"


def rscript(code: str) -> Process:
    return Process((rscript_named_by(), "--vanilla", "-e", code))
