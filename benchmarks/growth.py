"""How rstyle's processor time and memory grow when one dimension of a job grows tenfold.

    python -m benchmarks.growth [REGEX]

The pattern is matched against the dimension and the job, as in "rows: summary(lmer(".
"""

import functools
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from tabulate import tabulate

from benchmarks import report
from benchmarks.designs import DESIGNS, Design
from benchmarks.jobs import JOBS, ON_COLUMNS
from benchmarks.timing import best_time, peak_bytes
from benchmarks.workloads.grid import cell_data, filled, side
from rstyle import RStyleError
from rstyle.core.threads import serial_blas

HEADERS = ("job", "dimension", "time", "growth", "peak memory", "growth")
ROWS = 20_000

# The fitters that the grid's jobs lack. `{terms}` is the right side of the design's formula.
FITTERS = [
    f"str(summary({fit}))"
    for fit in (
        "aov({y})",
        'aov("y ~ x1 + x2 + Error(factor(firm))", d)',
        'manova("cbind(y, count) ~ {terms}", d)',
        "rq({y})",
        'nls("y ~ a + b * exp(c * x2)", d, dict(a=0, b=3, c=0.2))',
        'gls({y}, correlation=corAR1(form="~ 1 | firm"))',
        'gls({y}, weights=varIdent(form="~ 1 | g"))',
        'lmer("y ~ {terms} + (x1 | firm)", d)',
        'lmer("y ~ {terms} + (1 | firm) + (1 | period)", d)',
        'glmer("won ~ {terms} + (1 | firm)", d, binomial)',
        'feols("y ~ {terms} | firm + period", d)',
        'fepois("count ~ {terms} | firm + period", d)',
        'plm({y}, index=["firm", "period"], effect="twoways")',
        'plm({y}, index=["firm", "period"], model="random")',
        'ivreg("y ~ {terms} | . - x2 + count + won", data=d)',
        "tobit({y}, left=2)",
        'zeroinfl("count ~ {terms} | x2", d, dist="negbin")',
        'hurdle("count ~ {terms} | x2", d)',
        'pcr({y}, validation="CV")',
        'plsr({y}, validation="CV")',
        "prcomp(x)",
        'loess("y ~ x1 + x2", d)',
    )
] + ["smooth_spline(d.x2, d.y)"]


def with_rows(rng: np.random.Generator, rows: int) -> tuple[Design, pd.DataFrame]:
    return DESIGNS[2], DESIGNS[2].frame(rng, rows)


def with_terms(rng: np.random.Generator, terms: int) -> tuple[Design, pd.DataFrame]:
    d = DESIGNS[0].frame(rng, ROWS // 4)
    extra = pd.DataFrame(rng.normal(size=(len(d), terms)), d.index).add_prefix("x").iloc[:, 6:]
    return Design("wide", " + ".join(["x1", "x2", "x3", "x4", "x5", *extra])), d.join(extra)


def with_levels(rng: np.random.Generator, levels: int) -> tuple[Design, pd.DataFrame]:
    d = DESIGNS[1].frame(rng, ROWS)
    return DESIGNS[1], d.assign(g=[f"g{i}" for i in rng.permutation(ROWS) % levels])


def with_groups(rng: np.random.Generator, groups: int) -> tuple[Design, pd.DataFrame]:
    return DESIGNS[0], DESIGNS[0].frame(rng, ROWS).assign(firm=rng.permutation(ROWS) % groups)


# The usual size of each. Least squares needs ten times the work for ten times the rows, and a
# hundred times for ten times the columns.
DIMENSIONS = {
    "rows": (with_rows, ROWS),
    "terms": (with_terms, 10),
    "levels": (with_levels, 20),
    "groups": (with_groups, 500),
}


def jobs_along(dimension: str) -> list[str]:
    jobs = FITTERS + [job.python for job in JOBS if dimension == "rows" or job not in ON_COLUMNS]
    return [job for job in jobs if dimension != "groups" or "firm" in job]


def costs(make: Callable[..., Any], size: int, jobs: list[str]) -> Iterator[tuple[float, int]]:
    design, d = make(np.random.default_rng(1), size)
    d["period"] = d.groupby("firm").cumcount()
    d["y"] = (d.y + np.sin(d.firm) + np.sin(d.period)).clip(2)
    data = cell_data(design, d)
    for job in jobs:
        run = functools.partial(side(filled(job.replace("{terms}", design.terms), design)), **data)
        try:
            yield best_time(run, time.process_time).seconds, peak_bytes(run)
        except RStyleError as refusal:  # past a stated limit
            print(refusal, file=sys.stderr)
            yield 0, 0


def main(wanted: str = "") -> None:
    rows = []
    for name, (make, size) in DIMENSIONS.items():
        jobs = [job for job in jobs_along(name) if re.search(wanted, f"{name}: {job}")]
        pairs = zip(jobs, costs(make, size, jobs), costs(make, 10 * size, jobs), strict=True)
        for job, (seconds, peak), (more_seconds, higher_peak) in pairs:
            if not (seconds and more_seconds):
                continue
            row = (
                f"`{job}`",
                f"{size:,} to {10 * size:,} {name}",
                report.duration(more_seconds),
                round(more_seconds / seconds, 1),
                f"{report.figure(higher_peak / 1e6)} MB",
                round(higher_peak / max(peak, 1), 1),
            )
            print(*row, sep=" | ", file=sys.stderr)
            rows.append(row)
    print(tabulate(sorted(rows, key=lambda row: -row[3]), HEADERS, tablefmt="github"))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with serial_blas():  # its idle threads spin, which would count as work
        main(*sys.argv[1:])
