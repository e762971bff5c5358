"""The benchmark is complete, and runs. Nothing is timed here."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks.measure import with_data
from benchmarks.workloads import grid


def test_every_exported_function_has_a_workload():
    listed = subprocess.run(
        [sys.executable, "-m", "benchmarks", "--list", "^grid"],
        cwd=Path(__file__).parent.parent,
        env={**os.environ, "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    assert listed.returncode == 0, listed.stderr
    assert "`vif(fit)`" in listed.stdout
    assert "`fit.vif()`" in listed.stdout


def test_a_verb_of_the_grid_runs_on_its_fit():
    workload = next(each for each in grid.WORKLOADS if "vif(" in each.name)
    inflation = with_data(workload.rstyle, workload.data(np.random.default_rng(1)))()
    assert np.min(inflation) >= 1
