"""Whole processes: imports, and the command line, where both sides print the summary."""

import functools

from benchmarks.designs import DESIGNS, SIZES
from benchmarks.workload import Workload, python, rscript

FORMULA = "mpg ~ wt * factor(cyl)"
UNWEIGHTED = [design for design in DESIGNS if not design.weighted]  # it has no flag for weights
FITTERS = [("y", "lm", ()), ("won", "glm", ("--family", "binomial"))]


def save(design, rows, rng):
    columns = ["y", "won", "g", "x1", "x2", "x3", "x4", "x5"]
    design.frame(rng, rows)[columns].round(6).to_csv("d.csv", index=False)
    return {}


def workload(design, rows, response, fitter, flags):
    formula, family = f"{response} ~ {design.terms}", ", family = binomial" * bool(flags)
    # Loading data.table pays only on a large file.
    reader = "data.table::fread" if rows == SIZES[-1] else "read.csv"
    in_r = (
        f"library(splines); d <- {reader}('d.csv'); summary({fitter}({formula}{family}, data = d))"
    )
    return Workload(
        f"command line, {fitter}, {rows:,} rows, {design.name}",
        data=functools.partial(save, design, rows),
        rstyle=python("-m", "rstyle", formula, "d.csv", *flags),
        peers={"R": rscript(in_r)},
    )


WORKLOADS = [
    *(
        Workload(
            line,
            rstyle=python("-c", line),
            peers={"pandas and scipy.linalg": python("-c", "import pandas, scipy.linalg")},
            within=0.2,
        )
        for line in ("import rstyle", "from rstyle import lm, summary", "from rstyle import *")
    ),
    Workload(
        "command line on mtcars",
        rstyle=python("-m", "rstyle", FORMULA, "mtcars"),
        peers={"R": rscript(f"summary(lm({FORMULA}, data = mtcars))")},
    ),
    *(
        workload(UNWEIGHTED[turn % len(UNWEIGHTED)], rows, *fitter)
        for turn, (rows, fitter) in enumerate((r, f) for r in SIZES for f in FITTERS)
    ),
]
