"""Time rstyle beside R and its Python peers, and print the ratios."""

import argparse
import importlib
import os
import pkgutil
import re
import sys
import tempfile
import time
from pathlib import Path
from typing import TextIO

import rstyle
from benchmarks import report, workloads
from benchmarks.measure import Result, measure_all
from benchmarks.timing import NotInstalled
from benchmarks.workload import Workload
from benchmarks.workloads.grid import left_out


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="a regex for 'module: workload name'")
    parser.add_argument("--list", action="store_true", help="only name the workloads")
    parser.add_argument(
        "--rows",
        type=argparse.FileType("w", encoding="utf-8"),
        default=sys.stderr,
        help="the file that gets each row as it finishes (default: standard error)",
    )
    arguments = parser.parse_args()
    if missing := left_out():
        parser.error(f"the grid has no job for {', '.join(missing)}")
    chosen = [
        (module.name, workload)
        for module in pkgutil.iter_modules(workloads.__path__)
        for workload in importlib.import_module(f"{workloads.__name__}.{module.name}").WORKLOADS
        if re.search(arguments.filter, f"{module.name}: {workload.name}", re.IGNORECASE)
    ]
    if not chosen:
        parser.error(f"no workload matches {arguments.filter!r}")
    if arguments.list:
        print(*(workload.name for _, workload in chosen), sep="\n")
        return 0
    with tempfile.TemporaryDirectory() as bytecode:
        # A whole process runs the same rstyle as this one, and from bytecode, as once installed.
        os.environ["PYTHONPATH"] = str(Path(rstyle.__file__).resolve().parent.parent)
        os.environ["PYTHONPYCACHEPREFIX"] = bytecode
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["MPLBACKEND"] = "agg"
        return run(chosen, arguments.rows)


def run(chosen: list[tuple[str, Workload]], rows: TextIO) -> int:
    results, notes, failed, start = [], [], False, time.monotonic()
    modules = {id(workload): module for module, workload in chosen}
    features: dict[str, list[Result]] = {}
    for workload, outcome in measure_all([workload for _, workload in chosen]):
        if isinstance(outcome, Result):
            results.append(outcome)
            features.setdefault(modules[id(workload)], []).append(outcome)
            line = f"| {' | '.join(report.row(outcome))} |"
            failed |= bool(outcome.disagreeing)
        elif isinstance(outcome, NotInstalled):
            notes.append(line := f"- Skipped {workload.name}: {outcome} is not installed.")
        else:
            notes.append(line := f"- FAILED {workload.name}: {outcome!r}")
            failed = True
        print(line, file=rows, flush=True)
    tables = report.table(results), report.by_feature(features)
    parts = *tables, report.overview(results), "\n".join(notes), report.setting()
    took = f"The run took {(time.monotonic() - start) / 60:.1f} minutes."
    print(*filter(None, parts), took, sep="\n\n")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
