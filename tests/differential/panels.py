"""Draws trials of `feols`, `fepois`, `ivreg`, `plm` and the covariances for series and panels.

Where R is known to be wrong, a question is left out here and checked in the tests by another
route: the covariance under two unbalanced random ways, Sargan's test without an intercept,
`vcovPL` by unit when the last unit lacks the last period, and `vcovPC` when two units never meet;
and what docs/fixed-effects.md lists of fixest, which also fails on lags with a subset.
"""

import re
from functools import partial

import numpy as np
import pandas as pd

from .dice import Dice
from .trial import Trial
from .verbs import printout, value

_TERMS = ["x", "x + v", "x * g", "log(p) + x", "x + I(x^2) + g", "poly(x, 2) + v", "v + x:g"]
_LAGS = ["lag(x)", "lag(y) + x", "lag(x, 0:2)", "diff(x) + v", "lead(v, 2) + x"]
_INSTRUMENTS = ["z", "z + u", "z + I(z^2) + u", "z * u"]
_FIXEST_TERMS = ["x", "x + v", "x * g", "i(g) + x", "i(time, x, ref = 1991)", "l(x, 0:1) + v"]
_FIXEST_TERMS += ["x + r", "d(x) + f(v)", "i(h, ref = 2:3) + v", "poly(v, 2) + g", "i(g, v) + x"]
_ABSORBED = ["", "| unit", "| unit + time", "| unit + time + g", "| g^h", "| unit + r^time"]
_ERRORS = ["~unit", "~time", "~unit + time", "~r", "~g^h", "NW(3) ~ unit + time"]
_ERRORS += ['"iid"', '"hetero"', '"NW"', '"DK"']
# fepois takes its covariance from the weights before its last step, so it is restarted at its end.
_POLISHED = "fit <- update(fit, mustart = fitted(fit)); "
# R's panel covariances are right only for rows in one order, which differs between the two.
_SORTED = "sorted <- update(fit, data = d[order({}), ]); "
_EFFECTS = {
    "within": ["individual", "time", "twoways"],
    "random": ["individual", "time", "twoways"],
    "between": ["individual", "time"],
    "pooling": ["individual"],
    "fd": ["individual"],
}


def _panel(dice: Dice) -> pd.DataFrame:
    """In any order, perhaps with gaps in time and missing values, and on awkward scales."""
    units, periods = dice.pick([12, 25, 60]), dice.pick([12, 16])
    unit, time = np.divmod(np.arange(units * periods), periods)
    size = len(unit)
    d = pd.DataFrame({"unit": dice.pick([unit * 7, [f"u{i}" for i in unit]]), "time": time + 1990})
    for name in "xvzu":
        d[name] = dice.normal(size=size) + dice.normal(size=units)[unit]
    d["g"], d["p"] = dice.choice(list("abc"), size), dice.uniform(0.5, 4, size)
    shock = np.convolve(dice.normal(size=size), [1, dice.uniform(-0.5, 0.8)], "same")
    d["w"] = d.z + 0.4 * d.u + shock + dice.normal(size=size)
    effects = dice.normal(size=units)[unit] + dice.pick([0, 1]) * dice.normal(size=periods)[time]
    d["y"] = (3 + d.x + 0.2 * d.w + effects + shock * d.p) * 10.0 ** dice.pick([0, 0, -2, 3])
    d["v"] *= 10.0 ** dice.pick([0, 0, -2, 2])
    d["h"], d["r"] = dice.integers(1, 7, size), unit % 4
    d["k"] = dice.poisson(np.exp(0.3 * d.x + dice.normal(dice.pick([-1, 0, 3]), 1, units)[unit]))
    if dice.chance(0.5):
        d = d[dice.random(size) > dice.pick([0.02, 0.2])]
    if dice.chance(0.25):
        d = d.assign(x=d.x.mask(dice.random(len(d)) < 0.03))
    d = d.iloc[dice.permutation(len(d))] if dice.chance(0.5) else d
    return d.reset_index(drop=True).rename(index=lambda row: row + 1)


def _fixest(fitter: str, response: str, dice: Dice, d: pd.DataFrame):
    instruments = dice.pick(["", "", "| w ~ z", "| w ~ z + u"]) if fitter == "feols" else ""
    formula = f"{response} ~ {dice.pick(_FIXEST_TERMS)} {dice.pick(_ABSORBED)} {instruments}"
    errors, is_weighted = dice.pick(_ERRORS), dice.chance(0.3)
    arguments = f", panel.id = ~unit + time, vcov = {errors}"
    arguments += ", weights = ~p" * is_weighted
    arguments += ", offset = ~p/3" * (not instruments and dice.chance(0.2))
    if not re.search(r"\b[lfd]\(", formula) and len(d) > 300 and dice.chance(0.4):
        arguments += ", subset = ~p > 2.5"  # which leaves singletons
    arguments += ", fixef.tol = 1e-11" + ", glm.tol = 1e-12" * (fitter == "fepois")
    questions = [
        value("c(nobs(fit), logLik(fit))", "[nobs(fit), logLik(fit)]"),
        value(_POLISHED * (fitter == "fepois") + "sqrt(diag(vcov(fit)))", "fit.se"),
        value("resid(fit)"),
        value("c(AIC(fit), BIC(fit))", "[AIC(fit), BIC(fit)]"),
    ]
    if fitter == "feols" and not instruments and "^" not in errors:
        questions.append(printout("summary(fit)"))
    return fitter, formula, arguments, questions


def _ivreg(dice: Dice, d: pd.DataFrame):
    exogenous, instruments = dice.pick(_TERMS), dice.pick(_INSTRUMENTS)
    endogenous = "w + I(w^2)" if "^" in instruments else "w"
    formula = dice.pick(
        [
            f"y ~ {exogenous} | {endogenous} | {instruments}",
            f"y ~ {endogenous} + {exogenous} | {exogenous} + {instruments}",
        ]
    )
    robust = dice.pick(["vcovHC", "sandwich", "vcovHAC"])
    questions = [printout(r) for r in ("fit", "summary(fit)", "Anova(fit)")]
    asked = ["vcovHC(fit)", "confint(fit)", "resid(fit)", "hatvalues(fit)", "NeweyWest(fit)"]
    asked += [f"summary(fit, vcov = {robust})$diagnostics"]
    return "ivreg", formula, dice.pick(["", ", weights = p"]), [*questions, *map(value, asked)]


def _plm(dice: Dice, d: pd.DataFrame):
    model = dice.pick([*_EFFECTS, "within", "random"])
    effect, terms = dice.pick(_EFFECTS[model]), dice.pick(_TERMS + _LAGS)
    arguments = f', effect = "{effect}", model = "{model}"'
    if model == "random" and (method := dice.pick(["", "walhus", "amemiya"])):
        arguments += f', random.method = "{method}"'
    questions = [
        printout("fit"),
        value("c(nobs(fit), df.residual(fit))", "[nobs(fit), fit.df_residual]"),
    ]
    if model == "random":
        questions.append(value("fit$ercomp$sigma2"))
    is_full = len(d.dropna()) == d.unit.nunique() * d.time.nunique()
    if (model, effect) != ("random", "twoways") or is_full:
        questions += [printout("summary(fit)"), value("vcov(fit)")]
        if model != "between":
            method = dice.pick(["arellano", "white1", "white2"])
            type, cluster = dice.pick(["HC0", "sss", "HC1", "HC3"]), dice.pick(["group", "time"])
            questions.append(value(f'vcovHC(fit, "{method}", "{type}", "{cluster}")'))
    if model == "within" and effect != "twoways":
        questions.append(printout("summary(fixef(fit))"))
        questions.append(printout('pFtest(fit, update(fit, model = "pooling"))'))
        questions.append(printout('phtest(fit, update(fit, model = "random"))'))
    return "plm", f"y ~ {terms}", arguments, questions


def _covariances(dice: Dice, d: pd.DataFrame):
    kernel = dice.pick(["Bartlett", "Parzen", "Quadratic Spectral", "Tukey-Hanning"])
    asked = ["vcovHAC(fit)", "bread(fit)", f"NeweyWest(fit, prewhite = {dice.pick([0, 1, 2])})"]
    questions = [*map(value, asked), value(f'kernHAC(fit, kernel = "{kernel}")')]
    complete = d.dropna()
    ends_whole = bool(complete.time[complete.unit == complete.unit.max()].max() == d.time.max())
    seen = pd.crosstab(complete.unit, complete.time).to_numpy()
    for r in (
        f'vcovPL(fit, <index>, kernel = "{kernel}", lag = {dice.pick([0, 2, 5])})',
        *["vcovPL(fit, <index>, aggregate = FALSE)"] * ends_whole,
        *["vcovPC(fit, <index>, pairwise = TRUE)"] * bool((seen @ seen.T).all()),
    ):
        python = value(r.replace("<index>", '"~ unit + time"')).python
        in_r = r.replace("fit, <index>", "sorted, d[rownames(sorted$model), 1:2]")
        order = "d$unit, d$time" if "vcovPC" in r else "d$time, d$unit"
        questions.append(value(_SORTED.format(order) + in_r, python))
    fitter, response = dice.pick([("lm", "y"), ("lm", "y"), ("glm", "I(w > 0)")])
    arguments = ", family = binomial" if fitter == "glm" else dice.pick(["", ", weights = p"])
    return fitter, f"{response} ~ {dice.pick(_TERMS)}", arguments, questions


_DRAWS = {
    "feols": partial(_fixest, "feols", "y"),
    "fepois": partial(_fixest, "fepois", "k"),
    "ivreg": _ivreg,
    "plm": _plm,
    "covariances": _covariances,
}


def draw(subject: str, dice: Dice) -> Trial:
    d = _panel(dice)
    fitter, formula, arguments, questions = _DRAWS[subject](dice, d)
    in_python = value(re.sub(r"= (p$|[^,]*~[^,]*)", r'= "\1"', arguments) + " ").python
    setup = "library(fixest); " * (fitter in ("feols", "fepois"))
    r = f"{setup}fit <- {fitter}({formula}, data = d{arguments})\ncoef(fit)"
    python = f"fit = {fitter}({formula!r}, data=d{in_python})\ncoef(fit)"
    return Trial.of(fitter, d, r, python, questions)
