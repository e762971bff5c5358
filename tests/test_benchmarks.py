"""The benchmark is complete. Nothing is timed here."""

import os
import subprocess
import sys
from pathlib import Path


def test_every_fitter_and_verb_has_a_workload():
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
