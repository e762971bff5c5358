"""Draws trials of `loess`, `smooth_spline` and `lowess`.

With weights, R's exact statistics take no account of the errors' unequal variances, so only what
does not depend on that is compared.
"""

import numpy as np
import pandas as pd

from .dice import Dice
from .spelling import spelt
from .trial import Trial
from .verbs import printout, value


def _sample(dice: Dice) -> pd.DataFrame:
    n = dice.pick([40, 49, 50, 77, 130, 260, 420])
    d = pd.DataFrame({name: dice.normal(size=n) for name in "abce"}, np.arange(n) + 1)
    d["a"] = dice.pick([d.a, np.exp(d.a), np.round(d.a * 6), dice.uniform(0, 5, n)])
    d["b"] = dice.pick([d.b, np.round(d.b * 10), d.b * 1e4])
    noise = dice.normal(size=n) * dice.pick([0.3, 0.3 + 3 * (dice.random(n) < 0.1)])
    d["y"] = (np.sin(2 * d.a / d.a.std()) + d.c * d.b / d.b.std() / 3 + noise) * dice.pick([1, 1e3])
    return d.assign(a=d.a * dice.pick([1, 1, 1e-3, 1e5]), p=dice.uniform(0.5, 4, n))


def draw_loess(dice: Dice) -> Trial:
    d = _sample(dice)
    terms = dice.pick(["a", "a", "a", "a + b", "b * a", "log(p) + a", "a + b + c", "a + b + c + e"])
    degree, is_weighted = dice.pick([0, 1, 1, 2, 2, 2]), dice.chance(0.25)
    span = dice.pick([0.75, 1, 2.5, *([0.3, 0.45] if len(terms) < 6 else [])])
    arguments = f"span = {span}, degree = {degree}" + ', family = "symmetric"' * dice.chance(0.3)
    arguments += ", weights = p" * is_weighted
    if len(terms) > 1:
        arguments += dice.pick(["", "", ", parametric = 2", ", drop.square = 1" * (degree == 2)])
    is_exact = dice.chance(0.5)
    arguments += ', statistics = "exact"' * is_exact
    arguments += dice.pick(["", "", ', surface = "direct"', ", cell = 0.1"])
    new = "d[1:9, ] * 1.1", "d.head(9) * 1.1"
    questions = [value(f"unname(predict(fit, {new[0]}))", f"predict(fit, {new[1]})")]
    questions.append(value("fit$trace.hat"))
    se = value(
        f"with(predict(fit, {new[0]}, se = TRUE), unname(se.fit / residual.scale))",
        f"predict(fit, {new[1]}, se=True).se_fit / fit.s",
    )
    questions.append(se)
    if not (is_weighted and is_exact):
        questions += [printout("summary(fit)"), value("fit$s"), value("fit$two.delta")]
        questions.append(printout("anova(update(fit, span = 4), fit)"))
    return _trial("loess", d, f"loess(<y ~ {terms}>, data = d, {arguments})", questions)


def draw_spline(dice: Dice) -> Trial:
    d = _sample(dice)
    choices = ["", ", cv = TRUE", ", df = 4", ", df = 7.5", ", spar = 0.6", ", lambda = 0.002"]
    arguments = ", w = p" * dice.chance(0.3) + dice.pick(choices)
    arguments += dice.pick(["", "", "", ", nknots = 12", ", penalty = 1.4"])
    questions = [printout("fit"), value("fit$lev"), value("fit$crit")]
    for deriv in range(3):
        at = f"predict(fit, fit$x * 1.2, deriv = {deriv})$y"
        questions.append(value(at))
    return _trial("smooth_spline", d, f"smooth.spline(x = a, y = y{arguments})", questions)


def draw_lowess(dice: Dice) -> Trial:
    arguments = dice.some([f"f = {dice.pick([0.1, 0.3, 1])}", "iter = 0", "delta = 0"], 0, 2)
    call = f"lowess({', '.join(['d$a, d$y', *arguments])})"
    fit = spelt(f"fit <- {call}\nfit$y")
    return Trial.of("lowess", _sample(dice), *fit, [value("fit$x")])


def _trial(fitter: str, d: pd.DataFrame, call: str, questions: list) -> Trial:
    r, python = spelt(call)
    r = f"fit <- with(d, {r})\nunname(fitted(fit))"
    python = f"a, y, p = d.a, d.y, d.p\nfit = {python}\nfitted(fit)"
    return Trial.of(fitter, d, r, python, questions)
