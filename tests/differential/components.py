"""Draws trials of `prcomp`, `pcr` and `plsr`, tall and wide.

They stop short of the rank, and of the components by which partial least squares has converged:
beyond those, R's answers are rounding error.
"""

import numpy as np
import pandas as pd

from .dice import Dice
from .trial import Step, Trial
from .verbs import printout, value
from .wire import write_frame

_VALIDATIONS = ["", '"LOO"', '"CV"', '"CV", segments = 4', '"CV", length.seg = 3']
_VALIDATIONS += [f'"CV", segment.type = "{type}"' for type in ("consecutive", "interleaved")]
# R's summary prints and returns nothing; this prints the same, as a value.
_SUMMARY = 'print.shown <- function(x) summary(fit); structure(0, class = "shown")'


def _frame(dice: Dice) -> pd.DataFrame:
    n, p = dice.pick([14, 23, 60, 150]), dice.pick([2, 5, 12, 40])
    x = dice.normal(size=(n, p)) + dice.normal(size=(n, 2)) @ dice.normal(size=(2, p))
    y = (x[:, 0] - x[:, 1] + dice.normal(3, 1, n)) * 10.0 ** dice.pick([0, 0, -3, 4])
    x = (x + dice.pick([0, 5, 100])) * 10.0 ** dice.uniform(-1, 1, p)
    d = pd.DataFrame(x, np.arange(n) + 1, [f"x{j + 1}" for j in range(p)]).assign(y=y)
    return d.assign(x1=d.x1.mask(d.index == 3)) if dice.chance(0.3) else d


def draw_components(seed: int, number: int) -> Trial:
    dice = Dice(seed, number)
    d, fitter = _frame(dice), dice.pick(["prcomp", "pcr", "plsr"])
    count = dice.integers(1, min(d.shape[1], 7))
    arguments = dice.pick(["", ", scale = TRUE"]) + dice.pick(["", "", "", ", center = FALSE"])
    if fitter == "prcomp":
        formula, first = "~ .", "fit$rotation"
        arguments += f", rank = {count}"
        questions = [printout("summary(fit)"), value("fit$x"), value("predict(fit, d)")]
    else:
        formula, first = dice.pick(["y ~ .", "y ~ . + x1:x2"]), "explvar(fit)"
        arguments += f", ncomp = {count}"
        if validation := dice.pick(_VALIDATIONS):
            arguments += f", validation = {validation}"
        shown = "fit", "R2(fit)", 'MSEP(fit, "all", d)'
        questions = [*map(printout, shown), value("unclass(scores(fit))", "scores(fit)")]
        questions.append(printout(_SUMMARY, "summary(fit)"))
        for asked in ("coef(fit, intercept = TRUE)", f"predict(fit, d, {count})"):
            questions.append(value(f"drop({asked})", value(asked).python))
    fit = Step(
        "fit",
        f"set.seed(1)\nfit <- {fitter}({formula}, data = d{arguments})\n{first}",
        value(f'set.seed(1)\nfit = {fitter}("{formula}", data=d{arguments})\n{first}').python,
    )
    steps = [Step(each.r.partition("(")[0], each.r, each.python, each.prints) for each in questions]
    return Trial(number, "components", fitter, {"d": d}, {"d": write_frame(d)}, (fit, *steps))
