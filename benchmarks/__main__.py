"""Time rstyle beside R and its Python peers, and print the ratios."""

import argparse
import importlib
import os
import pkgutil
import shutil
import sys
import traceback
from pathlib import Path

import rstyle
from benchmarks import report, workloads
from benchmarks.measure import measure


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="part of 'module: workload name'")
    wanted = parser.parse_args().filter
    chosen = [
        workload
        for module in pkgutil.iter_modules(workloads.__path__)
        for workload in importlib.import_module(f"{workloads.__name__}.{module.name}").WORKLOADS
        if wanted.casefold() in f"{module.name}: {workload.name}".casefold()
    ]
    if not chosen:
        parser.error(f"no workload matches {wanted!r}")
    if not shutil.which("Rscript"):
        parser.error("Rscript is not on the path")
    # A whole-process workload must run the same rstyle as this process does.
    os.environ["PYTHONPATH"] = str(Path(rstyle.__file__).resolve().parent.parent)

    results = []
    for workload in chosen:
        print(f"running {workload.name}", file=sys.stderr)
        try:
            results.append(measure(workload))
        except Exception:  # one failure should not cost the other measurements
            traceback.print_exc()
    print(report.table(results), report.setting(), sep="\n\n")
    return int(len(results) < len(chosen) or any(result.disagreeing for result in results))


if __name__ == "__main__":
    sys.exit(main())
