"""Plots of data, drawn as far as a PNG file, which has as many pixels in R as here."""

import re
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.jobs import R_HELPERS
from benchmarks.workload import Side, Workload
from benchmarks.workloads.grid import drawn
from rstyle import (
    barplot,
    curve,
    halfnorm,
    hist,
    interaction_plot,
    matplot,
    qqplot,
    rug,
    segments,
    stripchart,
    table,
    title,
)

PLOTS: dict[str, Side] = {
    "barplot(table(d$a, d$b))": lambda d: barplot(table(d.a, d.b)),
    "stripchart(y ~ a, d)": lambda d: stripchart("y ~ a", d),
    "interaction.plot(d$a, d$b, d$y)": lambda d: interaction_plot(d.a, d.b, d.y),
    "matplot(d[1:2])": lambda d: matplot(d[["x", "y"]]),
    "qqplot(d$x, d$y)": lambda d: qqplot(d.x, d.y),
    "hist(d$x)": lambda d: hist(d.x),
    "faraway::halfnorm(d$x)": lambda d: halfnorm(d.x),
    "curve(dnorm(x), -3, 3, n = nrow(d))": lambda d: curve("dnorm(x)", -3, 3, n=len(d)),
    "{hist(d$x); rug(d$x); segments(d$x, 0, d$y, 1); title(sub = 'a')}": lambda d: added_to(d),
}


def added_to(d: pd.DataFrame) -> Any:
    panel = hist(d.x)
    rug(d.x)
    segments(d.x, 0, d.y, 1)
    title(sub="a")
    return panel


def workload(r: str, plot: Side, rows: int) -> Workload:
    def data(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
        numbers = {name: rng.normal(size=rows) for name in "xy"}
        groups = {name: pd.Categorical(rng.choice(list("pqrs"), rows)) for name in "ab"}
        return {"d": pd.DataFrame(numbers | groups)}

    r_call = r"(?:^|{|::|; )([\w.]+)\("
    return Workload(
        f"{', '.join(re.findall(r_call, r))}, {rows:,} rows",
        lambda d: drawn(plot(d)),
        data,
        r=f"drawnAlone({r})",
        r_setup=R_HELPERS,
        tolerance=None,
    )


WORKLOADS = [workload(r, plot, rows) for r, plot in PLOTS.items() for rows in (100, 100_000)]
