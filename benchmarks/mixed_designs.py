"""`lmer` beside lme4 on random designs: python -m benchmarks.mixed_designs [count] [first seed]

R evaluates its own criterion at rstyle's estimates, and that must never be above lme4's minimum.
"""

import io
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.workload import rscript_named_by
from rstyle import RStyleWarning, isSingular, lmer
from rstyle.core.progress import progress

TOLERANCE = 1e-6
RANDOM_TERMS = [
    "(1 | a)",
    "(x | a)",
    "(x || a)",
    "(0 + x | a)",
    "(x + z | a)",
    "(f | a)",
    "(0 + f | a)",
    "(1 | a) + (1 | b)",
    "(x | a) + (1 | b)",
    "(x | a) + (z | b)",
    "(x + z || a) + (1 | b)",
    "(1 | a/c)",
    "(x | a) + (1 | a:c)",
    "(1 | a/c) + (1 | b)",
    "(1 | a) + (1 | b) + (1 | c)",
]
_R_SIDE = """
suppressMessages(library(lme4))
jobs <- read.csv(file.path(commandArgs(TRUE), "jobs.csv"), colClasses = c(theta = "character"))
for (i in seq_len(nrow(jobs))) suppressMessages(suppressWarnings({
  d <- read.csv(file.path(commandArgs(TRUE), paste0(jobs$seed[i], ".csv")), stringsAsFactors = TRUE)
  fit <- function(...) lmer(jobs$formula[i], d, jobs$REML[i] == "True", weights = d$w, ...)
  theirs <- tryCatch(-2 * logLik(fit(lmerControl(calc.derivs = FALSE))), error = function(e) NA)
  theta <- as.numeric(strsplit(jobs$theta[i], " ")[[1]])
  ours <- tryCatch(fit(devFunOnly = TRUE)(theta), error = function(e) NA)
  cat(sprintf("%.17g,%.17g\\n", theirs, ours))
}))
"""


class Design(NamedTuple):
    formula: str
    data: pd.DataFrame
    REML: bool


def design(seed: int) -> Design:
    """Unbalanced groups; variances from 0 to 900 times the residual one; units from 1e-3 to 1e3."""
    rng = np.random.default_rng(seed)
    sizes = {"a": rng.integers(3, 30), "b": rng.integers(3, 15), "c": rng.integers(2, 5)}
    n = int(sizes["a"] * rng.uniform(5, 15)) + 10
    codes = {g: rng.choice(k, n, p=rng.dirichlet(np.full(k, 3))) for g, k in sizes.items()}
    x, z, f = rng.normal(size=n), rng.exponential(size=n), rng.permutation(n) % 3
    columns = np.column_stack([np.ones(n), x, z, f == 1])
    weights = rng.uniform(0.2, 5, n) if rng.random() < 0.3 else np.ones(n)
    y = columns @ rng.normal(size=4) + rng.normal(size=n) / np.sqrt(weights)
    for group in (codes["a"], codes["b"], codes["a"] * 5 + codes["c"]):
        spreads = rng.choice([0, 0.1, 0.5, 1, 30], 4, p=[0.4, 0.15, 0.2, 0.22, 0.03])
        root = rng.normal(size=(rng.integers(1, 5), 4)) * spreads  # of any rank
        y += (columns * (rng.normal(size=(group.max() + 1, len(root))) @ root)[group]).sum(axis=1)
    if rng.random() < 0.5:
        x, z, y = ((v + rng.choice([0, 3, 30])) * 10 ** rng.uniform(-3, 3) for v in (x, z, y))
    groups = {g: [f"{g}{code}" for code in own] for g, own in (codes | {"f": f}).items()}
    formula = f"y ~ {rng.choice(['1', 'x', 'x + z', 'x * f + z'])} + {rng.choice(RANDOM_TERMS)}"
    data = pd.DataFrame({"y": y, "x": x, "z": z, "w": weights, **groups})
    return Design(formula, data, bool(rng.random() < 0.6))


def compare(seeds: range, folder: Path) -> pd.DataFrame:
    jobs = []
    for seed in progress(seeds, "rstyle"):
        formula, data, REML = design(seed)
        with warnings.catch_warnings(record=True, action="always", category=RStyleWarning) as said:
            fit = lmer(formula, data, REML, weights="w")
        data.to_csv(folder / f"{seed}.csv", index=False)
        theta = " ".join(map(repr, fit.theta.tolist()))
        jobs.append((seed, formula, REML, theta, -2 * fit.logLik(), isSingular(fit), bool(said)))
    names = ["seed", "formula", "REML", "theta", "rstyle", "singular", "warned"]
    table = pd.DataFrame(jobs, columns=names)
    table.to_csv(folder / "jobs.csv", index=False)
    (folder / "fit.R").write_text(_R_SIDE)
    said = subprocess.check_output([rscript_named_by(), folder / "fit.R", folder], text=True)
    return table.join(pd.read_csv(io.StringIO(said), names=["lme4", "rstyle_in_R"]))


def main(count: int = 1000, first: int = 0) -> int:
    with tempfile.TemporaryDirectory() as folder:
        table = compare(range(first, first + count), Path(folder))
    excess = table.rstyle_in_R - table.lme4
    worse = table[~(excess <= TOLERANCE) & table.lme4.notna()]
    print(
        f"{count} designs, {table.singular.sum()} singular; rstyle warned of {table.warned.sum()} "
        f"and lme4 failed on {table.lme4.isna().sum()}.\n"
        f"rstyle's criterion is above lme4's by more than {TOLERANCE} in {len(worse)} (at most by "
        f"{excess.max():.1e}), and below it by more than 0.01 in {(excess < -0.01).sum()}."
    )
    if len(worse):
        print(worse.drop(columns="theta").to_string(float_format="{:.7f}".format))
    return len(worse) > 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
