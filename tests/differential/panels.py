"""python -m tests.differential.panels: `feols` and `fepois` beside fixest, on random panels."""

import argparse
import sys
from collections import Counter

import numpy as np
import pandas as pd

import rstyle
from rstyle.core.errors import silenced

from .answers import Refusal
from .dice import Dice
from .r_side import R
from .trial import Step, Trial
from .wire import write_frame

REGRESSORS = ["x", "x + v", "x * g", "i(g) + x", "i(t, x, ref = 2001)", "l(x, 0:1) + v", "x + r"]
REGRESSORS += ["d(x) + f(v)", "i(h, ref = 2:3) + v", "poly(v, 2) + factor(h)", "i(g, v) + x"]
EFFECTS = ["", "| id", "| id + t", "| t + name", "| id + t + g", "| g^h", "| id + r^t"]
ERRORS = ["iid", "hetero", "~id", "~t", "~id + t", "~r", "~g^h", "NW", "DK", "NW(3) ~ id + t"]


def panel(dice: Dice) -> pd.DataFrame:
    units, periods = dice.integers(8, 40), dice.integers(5, 20)
    d = pd.DataFrame({"id": np.repeat(range(units), periods), "t": np.tile(range(periods), units)})
    d = d.iloc[dice.permutation(len(d))[: int(len(d) * dice.pick([1, 0.9, 0.6]))]]
    d, n = d.reset_index(drop=True), len(d)
    d = d.assign(t=d.t + 2000, name=[f"u{unit}" for unit in d.id], r=d.id % 4)
    d["g"], d["h"], d["wt"] = dice.choice(list("abcd"), n), *dice.integers(1, 7, (2, n))
    d["x"], d["v"], d["z"], d["u"] = dice.normal(size=(4, n))
    d["w"] = d.z + dice.normal(size=n)
    d["k"] = dice.poisson(np.exp(0.4 * d.x + dice.normal(dice.pick([-1, 0, 3]), 1, units)[d.id]))
    d["y"] = (d.x + d.w + d.id % 3 + dice.normal(size=n)) * dice.pick([1, 0.01, 1e5])
    d["x"] = (d.x * dice.pick([1, 100, 0.01])).mask(dice.random(n) < dice.pick([0, 0.03]))
    return d


def verdict(r: R, dice: Dice) -> tuple[str, str]:
    """And R's code. A verdict that ends in "!" is a fault."""
    d, fitter = panel(dice), dice.pick(["feols", "feols", "fepois"])
    instruments = dice.pick(["", "", "| w ~ z", "| w ~ z + u"]) if fitter == "feols" else ""
    formula = f"{'y' if fitter == 'feols' else 'k'} ~ {dice.pick(REGRESSORS)}"
    formula += f" {dice.pick(EFFECTS)} {instruments}"
    arguments = {"panel_id": "~id + t", "vcov": dice.pick(ERRORS)}
    if dice.chance(0.3):
        arguments["weights"] = "~wt"
    if dice.chance(0.2) and not instruments:  # with them, fixest's coefficients are wrong
        arguments["offset"] = "~v/3"
    written = (
        f"{k.replace('_', '.')} = {v if '~' in v else repr(v)}" for k, v in arguments.items()
    )
    tight = "fixef.tol = 1e-10" + ", glm.tol = 1e-11" * (fitter == "fepois")
    code = f"fit <- fixest::{fitter}({formula}, d, {', '.join(written)}, {tight})"
    asked = "c(nobs(fit), logLik(fit), coef(fit), sqrt(diag(vcov(fit))), resid(fit))"
    step = Step("fit", f"library(fixest)\n{code}\n{asked}", "")
    theirs = r.run([Trial(0, "", "", {}, {"d": write_frame(d)}, (step,))])[0][0]
    try:
        with silenced():
            fit = getattr(rstyle, fitter)(formula, d, **arguments)
    except rstyle.RStyleError as error:
        return "both refuse" if isinstance(
            theirs, Refusal
        ) else "only rstyle refuses!", f"{code}: {error}"
    if fit.separation or not (fit.se > 1e-6 * np.sqrt(np.diag(fit.vcov("iid")))).all():
        return "set aside", ""
    if isinstance(theirs, Refusal):
        return "only R refuses", f"{code}: {theirs}"
    parts = [fit.nobs(), fit.logLik(), fit.coef(), fit.se, fit.resid()]
    sizes = np.hstack([0, 1, fit.se, 0 * fit.se, np.full(fit.nobs(), fit.resid().std())])
    mine, theirs = np.hstack(parts), theirs.values.ravel()
    if len(mine) != len(theirs) or (abs(mine - theirs) > 1e-4 * (sizes + abs(theirs))).any():
        return "differs!", code
    return "the same", ""


def main() -> int:
    parser = argparse.ArgumentParser("python -m tests.differential.panels", description=__doc__)
    parser.add_argument("--models", type=int, default=100)
    parser.add_argument("--first", type=int, default=0, help="the first model's number")
    parser.add_argument("--seed", type=int, default=1)
    given, tally = parser.parse_args(), Counter()
    with R() as r:
        for number in range(given.first, given.first + given.models):
            found, evidence = verdict(r, Dice(given.seed, number))
            tally[found] += 1
            if evidence:
                print(number, found, evidence, sep=": ", flush=True)
    print(*(f"{count:5} {found}" for found, count in tally.most_common()), sep="\n")
    return any(found.endswith("!") for found in tally)


if __name__ == "__main__":
    sys.exit(main())
