"""Marginal effects, beside marginaleffects for R and for Python. The fits are not timed."""

import functools

import numpy as np
import pandas as pd

from benchmarks.workload import Workload
from rstyle import avg_slopes, binomial, glm, slopes

NAMES = [f"x{j}" for j in range(1, 7)]
FORMULA = f"won ~ {' + '.join(NAMES)} + treated + g"
SETUP = f"library(marginaleffects); fit <- glm({FORMULA}, binomial, d)"


@functools.cache
def made(rows):
    def make(rng):
        d = pd.DataFrame(rng.normal(size=(rows, len(NAMES))), columns=NAMES)
        d["treated"], d["g"] = rng.integers(2, size=rows), rng.choice(list("abc"), rows)
        latent = d[NAMES] @ np.linspace(-0.5, 0.5, len(NAMES)) + 0.4 * d["treated"]
        d["won"] = (latent + 0.3 * (d["g"] == "b") + rng.logistic(size=rows) > 0).astype(int)
        return {"d": d, "logit": glm(FORMULA, binomial, d)}

    return make


_peer_fits = {}


def peer(verb):
    def run(d):
        import marginaleffects
        from statsmodels.formula.api import logit

        if len(d) not in _peer_fits:
            rows = d.astype({"g": "category"})
            _peer_fits[len(d)] = logit(FORMULA, rows).fit(disp=False)
        return getattr(marginaleffects, verb)(_peer_fits[len(d)])["std_error"].mean()

    return run


WORKLOADS = [
    Workload(
        f"{verb.__name__}, a logit of 8 variables, {rows:,} rows",
        data=made(rows),
        rstyle=lambda logit, verb=verb: verb(logit).std_error.mean(),
        r=f"mean({verb.__name__}(fit)$std.error)",
        r_setup=SETUP,
        peers={"marginaleffects": peer(verb.__name__)},
        tolerance=1e-3,
        target=target,
        against=against,
    )
    for verb, rows, target, against in [
        (avg_slopes, 200, 2, None),
        (avg_slopes, 100_000, 50, "R"),
        (slopes, 20_000, 2, None),
    ]
]
