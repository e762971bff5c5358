"""Draws trials of `prcomp`, `pcr` and `plsr`, tall and wide, and of `manova`.

Components stop short of the rank, and of where partial least squares has converged: beyond
those, R's answers are rounding error.
"""

import numpy as np
import pandas as pd

from .dice import Dice
from .spelling import spelt
from .trial import Trial
from .verbs import printout, value

_VALIDATIONS = ["", '"LOO"', '"CV"', '"CV", segments = 4', '"CV", length.seg = 3']
_VALIDATIONS += [f'"CV", segment.type = "{type}"' for type in ("consecutive", "interleaved")]
# R's summary prints and returns nothing; this prints the same, as a value.
_SUMMARY = 'print.shown <- function(x) summary(fit); structure(0, class = "shown")'


def correlated_frame(dice: Dice, rows=(14, 23, 60, 150), columns=(2, 5, 12, 40)) -> pd.DataFrame:
    n, p = dice.pick(rows), dice.pick(columns)
    x = dice.normal(size=(n, p)) + dice.normal(size=(n, 2)) @ dice.normal(size=(2, p))
    y = (x[:, 0] - x[:, 1] + dice.normal(3, 1, n)) * 10.0 ** dice.pick([0, 0, -3, 4])
    x = (x + dice.pick([0, 5, 100])) * 10.0 ** dice.uniform(-1, 1, p)
    d = pd.DataFrame(x, np.arange(n) + 1, [f"x{j + 1}" for j in range(p)]).assign(y=y)
    return d.assign(x1=d.x1.mask(d.index == 3)) if dice.chance(0.3) else d


def draw(fitter: str, dice: Dice) -> Trial:
    d = correlated_frame(dice)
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
    fit = spelt(f"set.seed(1)\nfit <- {fitter}(<{formula}>, data = d{arguments})\n{first}")
    return Trial.of(fitter, d, *fit, questions)


def draw_manova(dice: Dice) -> Trial:
    d = correlated_frame(dice, columns=(5,))
    d["g"], d["h"] = dice.choice(list("abc"), len(d)), dice.choice(list("pq"), len(d))
    responses = dice.pick(["y, x1", "y, x1, x2", "a = y, b = log(abs(x2))"])
    terms = dice.pick(["g", "g * h", "x3 + g", "g/h + x4", "0 + g + x3", "poly(x3, 2) * h"])
    test = dice.pick(["Pillai", "Wilks", "Hotelling-Lawley", "Roy"])
    shown = "fit", f'summary(fit, test = "{test}")', "summary.aov(fit)"
    asked = "vcov(fit)", "resid(fit)", "predict(fit, d)", "numbers(tidy(fit))"
    fit = spelt(f"fit <- manova(<cbind({responses}) ~ {terms}>, data = d)\nfitted(fit)")
    return Trial.of("manova", d, *fit, [*map(printout, shown), *map(value, asked)])
