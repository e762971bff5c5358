"""Time rstyle beside R and its Python peers, and print the ratios."""

import argparse
import importlib
import inspect
import os
import pkgutil
import re
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import TextIO

import rstyle
from benchmarks import report, workloads
from benchmarks.measure import Result, measure_all
from benchmarks.timing import NotInstalled
from benchmarks.workload import Workload


def left_out(modules: Iterable[ModuleType]) -> list[str]:
    """The exported functions that no module imports or calls, and no workload's name calls."""
    exports, used = {name: getattr(rstyle, name) for name in rstyle.__all__}, set()
    for module in modules:
        used |= {name for name, value in vars(module).items() if value is exports.get(name)}
        used.update(re.findall(r"rstyle\.(\w+)", inspect.getsource(module)))
        used.update(*(re.findall(r"(\w+)\(", workload.name) for workload in module.WORKLOADS))
    return [name for name, f in exports.items() if inspect.isfunction(f) and name not in used]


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
    modules = {
        each.name: importlib.import_module(f"{workloads.__name__}.{each.name}")
        for each in pkgutil.iter_modules(workloads.__path__)
    }
    if missing := left_out(modules.values()):
        parser.error(f"no workload times {', '.join(missing)}")
    chosen = [
        (name, workload)
        for name, module in modules.items()
        for workload in module.WORKLOADS
        if re.search(arguments.filter, f"{name}: {workload.name}", re.IGNORECASE)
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
