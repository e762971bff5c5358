"""The command line, start-up included."""

from benchmarks.workload import Workload, python, rscript

FORMULA = "mpg ~ wt * factor(cyl)"

WORKLOADS = [
    Workload(
        "command line on mtcars",
        rstyle=python("-m", "rstyle", FORMULA, "mtcars"),
        peers={"R": rscript(f"summary(lm({FORMULA}, data = mtcars))")},
    ),
]
