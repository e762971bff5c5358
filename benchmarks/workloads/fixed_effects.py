"""Absorbed effects, with clustered errors."""

import functools

import numpy as np
import pandas as pd

from benchmarks.workload import FIXEST, Workload
from rstyle import feols, fepois, fitstat, fixef, iplot, wald

SLOPES = "x1 + x2 + x3 + x4 + x5"
FITTERS = {
    "feols": lambda formula, d: feols(formula, d, cluster="~worker", notes=False),
    "fepois": lambda formula, d: fepois(formula, d, cluster="~worker", notes=False),
}


@functools.cache
def panel(rows: int, workers: int, firms: int, far: float = 1):
    """A share `far` of the rows are at any firm, and the rest at one of the worker's own two."""

    def made(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
        d = pd.DataFrame(rng.normal(size=(rows, 5)), columns=SLOPES.split(" + "))
        worker, anywhere = rng.integers(workers, size=rows), rng.integers(firms, size=rows)
        near = (worker * firms // workers + rng.integers(2, size=rows)) % firms
        firm = np.where(rng.random(rows) < far, anywhere, near)
        effects = (rng.normal(size=workers)[worker] + rng.normal(size=firms)[firm]) / 2
        d = d.assign(x1=d.x1 + effects, worker=worker, firm=firm, year=rng.integers(10, size=rows))
        eta = 0.3 * d.x1 - 0.2 * d.x2 + effects
        return {"d": d.assign(y=eta + rng.normal(size=rows), k=rng.poisson(np.exp(eta)))}

    return made


def pyfixest_error(fitter: str, formula: str, d: pd.DataFrame) -> float:
    import pyfixest

    how = {"copy_data": False, "store_data": False}
    return getattr(pyfixest, fitter)(formula, d, vcov={"CRV1": "worker"}, **how).se().iloc[0]


def fitting(
    name: str, effects: str, rows: int, workers: int, firms: int, far: float = 1
) -> Workload:
    formula = f"{'y' if name == 'feols' else 'k'} ~ {SLOPES} | {effects}"
    movers = f", 1 row in {1 / far:.0f} moving far" * (far < 1)
    return Workload(
        f"{name}, {effects}, {rows:,} rows, {workers:,} x {firms:,} effects{movers}",
        data=panel(rows, workers, firms, far),
        rstyle=lambda d: FITTERS[name](formula, d).se.iloc[0],
        r={"fixest": f"se({name}({formula}, d, cluster = ~worker, notes = FALSE))[[1]]"},
        r_setup=FIXEST,
        peers={"pyfixest": lambda d: pyfixest_error(name, formula, d)},
        tolerance=1e-3,
        target=2,
    )


def after_fitting(name: str, formula: str, python, r: str, *sizes: int) -> Workload:
    return Workload(
        f"feols and {name}, {sizes[0]:,} rows",
        data=panel(*sizes),
        rstyle=lambda d: python(feols(formula, d, notes=False)),
        r={"fixest": f"fit <- feols({formula}, d, notes = FALSE); {r}"},
        r_setup=FIXEST,
        tolerance=1e-3,
        target=2,
    )


SMALL, LARGE = (200, 20, 5), (1_000_000, 100_000, 1_000)
TWO, THREE = "worker + firm", "worker + firm + year"
WORKLOADS = [
    fitting("feols", TWO, 3_000_000, 100_000, 1_000),
    fitting("feols", TWO, 1_000_000, 100_000, 4_000, far=0.005),
    fitting("fepois", TWO, 1_000_000, 10_000, 300),
    fitting("feols", THREE, *LARGE),
    fitting("feols", THREE, 1_000_000, 100_000, 4_000, far=0.005),
    *(fitting(name, effects, *SMALL) for name in FITTERS for effects in (TWO, THREE)),
    *(
        after_fitting(*job, *sizes)
        for sizes in (SMALL, LARGE)
        for job in (
            ("fixef", f"y ~ x1 | {TWO}", lambda fit: fixef(fit).firm.std(), "sd(fixef(fit)$firm)"),
            (
                "fitstat of instruments",
                f"y ~ x3 | {TWO} | x1 ~ I(x1 + x4) + x5",
                lambda fit: fitstat(fit, "ivf").ivf.stat,
                "fitstat(fit, ~ivf)[[1]]$stat",
            ),
            (
                "wald",
                f"y ~ {SLOPES} | {TWO}",
                lambda fit: wald(fit, "x[3-5]").stat,
                "wald(fit, 'x[3-5]', print = FALSE)$stat",
            ),
            (
                "iplot's intervals",
                f"y ~ i(year, x1, ref = 4) | {TWO}",
                lambda fit: iplot(fit, only_params=True)["ci_low"],
                "iplot(fit, only.params = TRUE)$prms$ci_low",
            ),
        )
    ),
]
