"""The results as a Markdown table, with the machine and the versions that gave them."""

import os
import platform
import re
import statistics
from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import Path

from tabulate import tabulate

from benchmarks.measure import Result
from benchmarks.timing import Timing
from benchmarks.workload import rscript

LIBRARIES = ("numpy", "pandas", "scipy", "numba", "statsmodels", "scikit-learn", "glum")
LIBRARIES += ("linearmodels", "marginaleffects", "mixedlm", "pyfixest")
HEADERS = ("workload", "rstyle", "peers", "ratio", "target", "peak memory", "answers")


def table(results: list[Result]) -> str:
    rows = [row(result) for result in sorted(results, key=lambda result: result.ratio)]
    return tabulate(rows, HEADERS, tablefmt="github", disable_numparse=True)


def row(result: Result) -> list[str]:
    peers = result.peers.items()
    return [
        result.workload.name,
        duration(result.seconds),
        ", ".join(f"{name} {over(peer)}{duration(peer.seconds)}" for name, peer in peers),
        f"{over(result.fastest)}{figure(result.ratio)}x",
        verdict(result),
        "" if result.peak_bytes is None else f"{figure(result.peak_bytes / 1e6)} MB",
        answers(result),
    ]


def over(peer: Timing) -> str:
    return "" if peer.finished else "over "


def answers(result: Result) -> str:
    if result.disagreeing:
        return f"DIFFER from {', '.join(result.disagreeing)}"
    return "agree" if result.agreement else "not compared"


def overview(results: list[Result]) -> str:
    """The ratios of the workloads that take rstyle over a millisecond."""
    ratios = [result.ratio for result in results if result.seconds > 0.001]
    if not ratios:
        return ""
    return (
        f"Of {len(results)} workloads, {len(ratios)} take rstyle over a millisecond. Their median "
        f"ratio is {figure(statistics.median(ratios))}x; {sum(ratio < 2 for ratio in ratios)} are "
        f"under 2x, and {sum(ratio < 1 for ratio in ratios)} of those under 1x."
    )


def by_feature(features: Mapping[str, Sequence[Result]]) -> str:
    """A row for each module of workloads, with its worst."""
    rows = []
    for feature, results in features.items():
        ratios, worst = [each.ratio for each in results], min(results, key=lambda each: each.ratio)
        counts = len(ratios), sum(ratio < 2 for ratio in ratios)
        slowest = f"{figure(worst.ratio)}x: {worst.workload.name} ({duration(worst.seconds)})"
        rows.append([feature, f"{figure(statistics.median(ratios))}x", *counts, slowest])
    headers = "feature", "median ratio", "workloads", "under 2x", "the worst"
    return tabulate(rows, headers, tablefmt="github", disable_numparse=True)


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
    rival = f" of {workload.against}" if workload.against else ""
    return f"{goal}{rival}: {'met' if met else 'missed'}"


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
