"""The results as a Markdown table, with the machine and the versions that gave them."""

import os
import platform
import re
from importlib import metadata
from pathlib import Path

from tabulate import tabulate

from benchmarks.measure import Result
from benchmarks.workload import rscript

LIBRARIES = ("numpy", "pandas", "scipy", "numba", "statsmodels", "scikit-learn", "glum")
HEADERS = ("workload", "rstyle", "peers", "ratio", "target", "peak memory", "answers")


def table(results: list[Result]) -> str:
    rows = [row(result) for result in sorted(results, key=lambda result: result.ratio)]
    return tabulate(rows, HEADERS, tablefmt="github", disable_numparse=True)


def row(result: Result) -> list[str]:
    return [
        result.workload.name,
        duration(result.seconds),
        ", ".join(f"{name} {duration(seconds)}" for name, seconds in result.peer_seconds.items()),
        f"{figure(result.ratio)}x",
        verdict(result),
        "" if result.peak_bytes is None else f"{figure(result.peak_bytes / 1e6)} MB",
        f"DIFFER from {', '.join(result.disagreeing)}" if result.disagreeing else "agree",
    ]


def verdict(result: Result) -> str:
    workload = result.workload
    if workload.within is not None:
        goal = f"within {workload.within:g} s"
        met = result.seconds <= result.rival_seconds + workload.within
    elif workload.target is not None:
        goal = f"{workload.target:g}x"
        met = result.seconds * workload.target <= result.rival_seconds
    else:
        return ""
    return f"{goal} of {workload.against or 'the fastest'}: {'met' if met else 'missed'}"


def duration(seconds: float) -> str:
    return f"{figure(seconds)} s" if seconds >= 1 else f"{figure(seconds * 1000)} ms"


def figure(value: float) -> str:
    return f"{value:.3g}" if value < 100 else f"{value:,.0f}"


def setting() -> str:
    installed = {package.name: package.version for package in metadata.distributions()}
    libraries = ", ".join(f"{name} {installed[name]}" for name in LIBRARIES if name in installed)
    r = rscript("cat(format(getRversion()), 'on', basename(extSoftVersion()[['BLAS']]))")()
    return (
        f"{processor()}, {os.cpu_count()} cores, {platform.system()}. "
        f"R {r}. Python {platform.python_version()}, {libraries}."
    )


def processor() -> str:
    # On Linux, platform.processor() gives only the architecture.
    cpuinfo = Path("/proc/cpuinfo")
    named = cpuinfo.exists() and re.search(r"model name\s*: (.*)", cpuinfo.read_text())
    return named[1] if named else platform.processor()
