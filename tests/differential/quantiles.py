"""Draws quantile regressions, some with ties."""

import numpy as np
import pandas as pd

from .dice import Dice
from .spelling import spelt
from .trial import Trial
from .verbs import printout, value

_CONTINUOUS = ["x", "x + z", "poly(x, 2) + z", "x + z - 1"]
_DISCRETE = ["x + g", "x * g", "g", "k + x", "k + g"]
_ERRORS = ['"rank"', '"rank", iid = FALSE', '"iid"', '"nid"', '"nid", hs = FALSE', '"ker"']
_TESTS = [
    "anova(fit, update(fit, <. ~ . + v>))",
    'anova(fit, update(fit, <. ~ . + v>), test = "rank")',
    "anova(update(fit, tau = c(0.31, 0.62)))",
]
# Those of every fit that the questions make, since R must be shown any that is not unique.
_CHANGES = ["tau = 0.31", "tau = 0.62", "<. ~ . + v>"]
_SOLUTIONS = ["coef(fit)", *(f"coef(update(fit, {change}))" for change in _CHANGES)]


def draw(dice: Dice) -> Trial:
    n = dice.pick([23, 60, 151, 400])
    d = pd.DataFrame(dice.normal(size=(n, 3)), np.arange(n) + 1, ["x", "z", "v"])
    d["g"], d["k"] = dice.permutation(np.resize(list("abc"), n)), dice.integers(0, 5, n)
    noise = dice.standard_t(3, n) * np.exp(d.z / 3)
    d["y"] = 10 * (d.x + (d.g == "b") + noise) + dice.normal(0, 30)
    d["w"] = dice.uniform(0.3, 3, n)
    terms, tau = dice.pick(_CONTINUOUS + _DISCRETE), dice.pick([0.1, 0.25, 0.5, 0.5, 0.63, 0.9])
    if dice.chance(0.15):
        d["y"] = (d.y / 5).round()
    call = f"rq(<y ~ {terms}>, tau = {tau}, data = d{', weights = <w>' * dice.chance(0.3)})"
    questions = [printout("fit"), value("coef(fit)"), value("logLik(fit)")]
    questions += [value(f"coef(summary(fit, se = {errors}))") for errors in _ERRORS]
    for method in ("xy", "wxy"):
        resampled = f'summary(fit, se = "boot", covariance = TRUE, bsmethod = "{method}")'
        # A resample of discrete columns often has many solutions, which share only their loss.
        losses = f'resampled.losses(fit, {resampled}, "{method}")'
        asked = f"coef({resampled})" if terms in _CONTINUOUS else losses
        questions.append(value(f"set.seed(1)\n{asked}"))
    questions.append(value('predict(fit, d, interval = "confidence")'))
    for test in _TESTS:
        r, python = spelt(test)
        questions.append(value(f"tested({r})", python.replace("c(0", "(0")))
    r, python = spelt(f"fit <- {call}")
    r += f"\nunname(c({', '.join(spelt(each)[0] for each in _SOLUTIONS)}))"
    python += f"\nnp.r_[{', '.join(spelt(each)[1] for each in _SOLUTIONS)}]"
    return Trial.of("rq", d, r, python, questions)
