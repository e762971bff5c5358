"""How often the 95% intervals of each kind of model cover the truth.

    python -m benchmarks.coverage [REGEX [SAMPLES]]

The exit status is 1 if a share is over 3.5 Monte Carlo errors from 95%.
"""

import functools
import re
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from tabulate import tabulate

import rstyle
from benchmarks.coverage.models import MODELS
from benchmarks.coverage.samples import INTERVALS, Model
from rstyle.core.threads import serial_blas

LEVEL, BAND = 0.95, 3.5
EXPORTS = {name: getattr(rstyle, name) for name in rstyle.__all__}


def covers(result: pd.DataFrame, truth: float, rng: np.random.Generator) -> bool:
    """`result` has draws in its last column, or bounds in its last two. Ties among draws are
    broken at random, so that an interval for a count can be exact."""
    if len(result) < 1000:
        low, high = result.to_numpy()[-1, -2:]
        return bool(low <= truth <= high)
    draws = result.to_numpy()[:, -1]
    rank = np.mean(draws < truth) + rng.random() * np.mean(draws == truth)
    return bool(abs(rank - 0.5) <= LEVEL / 2)


def all_of(intervals: pd.DataFrame) -> pd.DataFrame:
    """What simultaneous intervals have in common."""
    return pd.DataFrame([[intervals.conf_low.max(), intervals.conf_high.min()]])


def one_sample(model: Model, seed: int) -> Iterator[bool]:
    d, truths = model.sample(rng := np.random.default_rng(seed))
    rstyle.set_seed(seed)
    names: dict[str, Any] = {**EXPORTS, **vars(model), "d": d, "all_of": all_of}
    fit = names["fit"] = eval(model.fit, names)
    names["qi"] = functools.cache(lambda **how: fit.sim(fit.setx(model.at), **how).qi)
    for interval, truth in model.intervals.values():
        try:
            yield covers(eval(interval, names), truths[truth], rng)
        except rstyle.RStyleError:  # no interval covers nothing
            yield False


def main(wanted: str = "", samples: int | str = 1000) -> int:
    rows, misses, error = [], 0, (LEVEL * (1 - LEVEL) / int(samples)) ** 0.5
    for number, model in enumerate(MODELS):
        if not re.search(wanted, model.name):
            continue
        seeds = range(number * 10**6, number * 10**6 + int(samples))
        shares, cells = np.mean([list(one_sample(model, seed)) for seed in seeds], axis=0), {}
        for column, share in zip(model.intervals, shares, strict=True):
            is_miss = abs(share - LEVEL) > BAND * error
            cells[column] = f"{100 * share:.1f}" + " (!)" * int(is_miss)
            misses += is_miss
        rows.append([model.name, *(cells.get(column, "") for column in INTERVALS)])
        print(*rows[-1], sep=" | ", file=sys.stderr)
    print(tabulate(rows, ["model", *INTERVALS], tablefmt="github", disable_numparse=True))
    print(f"\n{int(samples):,} samples a row; the Monte Carlo error is {100 * error:.1f} points.")
    return int(misses > 0)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with serial_blas():
        sys.exit(main(*sys.argv[1:]))
