"""Draws fits that R finds by a search that stops early: `gls`, `lmer`, `glmer` and `nls`.

The first answer is the deviance and then the parameters. The amended R evaluates its own criterion
at those (see departures/optima.R), and answers the other questions from there.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import rstyle
from rstyle.core.errors import silenced

from .dice import Dice
from .trial import Trial
from .verbs import value

_DEVIANCE = "-2 * logLik(fit)"


def _rough(r: str, python: str):
    """For what R takes from numerical derivatives, and so has to fewer digits."""
    return value(f"local({{x <- unname({r}); give_or_take(x, 1e-5 + 1e-6 * abs(x))}})", python)


def _trial(fitter: str, d: pd.DataFrame, own: str, held: str, python: str, parameters, questions):
    """`held` is R's fit at the parameters `p`, which `parameters` reads from a fit on each side."""
    r = f"fit <- optimum({own}, function(p) {held})\nunname(c({_DEVIANCE}, {parameters[0]}))"
    python = f"fit = {python}\nnp.r_[{_DEVIANCE}, {parameters[1]}]"
    return Trial.of(fitter, d.set_axis(range(1, len(d) + 1)), r, python, questions)


def grouped_rows(dice: Dice, sizes: tuple[int, ...] = (3, 6, 15)) -> pd.DataFrame:
    """Unbalanced groups `g` in any order, with times `t` that have gaps, and awkward scales."""
    counts = dice.integers(1, dice.pick(sizes) + 1, dice.pick([5, 12, 40])) + dice.pick([0, 2])
    d = pd.DataFrame({"g": np.repeat(np.arange(len(counts)), counts)})
    d["t"] = dice.choice(dice.pick([[1], [1, 1, 2, 5], [2, 4], [29, 30, 31]]), len(d)).cumsum()
    d["x"], d["v"] = dice.normal(size=len(d)), dice.uniform(0.5, 5, len(d))
    d["s"], d["h"] = dice.choice(list("abc"), len(d)), dice.integers(0, 6, len(d))
    d["z"] = (dice.normal(size=len(d)) + dice.pick([0, 0, 30])) * 10.0 ** dice.pick([0, 0, -4, 4])
    return d


def draw_gls(dice: Dice) -> Trial:
    d = grouped_rows(dice)
    noise = np.convolve(dice.normal(size=len(d)), dice.uniform(-0.8, 0.95) ** np.arange(20))
    d["y"] = (12 + d.x + noise[: len(d)] * d.v ** dice.random()) * 10.0 ** dice.pick([0, -3, 5])
    d = d.sample(frac=1, random_state=1).reset_index(drop=True) if dice.chance(0.5) else d
    formula = dice.pick(["y ~ x", "y ~ x * s + z", "y ~ 1", "y ~ 0 + s + x"])
    method = dice.pick(["REML", "ML"])
    correlations = [("corAR1", "~1 | g"), ("corAR1", "~t | g"), ("corCompSymm", "~1 | g")]
    correlation = dice.pick([*correlations, ("corAR1", "~t"), None])
    variances = [("varIdent", "~1 | s"), ("varPower", "~v"), ("varPower", "~v | s")]
    variance = dice.pick([*variances, ("varExp", "~x"), ("varExp", "~v | s"), None])

    def in_r(data: str, held: str, weights: str) -> str:
        made = f"nlme::{correlation[0]}({held}form = {correlation[1]})" if correlation else "NULL"
        return f'nlme::gls({formula}, {data}, {made}, {weights}, method = "{method}")'

    own = in_r("d", "", f"nlme::{variance[0]}(form = {variance[1]})" if variance else "NULL")
    # Where the correlation matrix is singular the likelihood is infinite, and that is no fit.
    own = f"local({{own <- {own}; stopifnot(abs(c(0, own$modelStruct$corStruct)) < 12); own}})"
    held = in_r("cbind(d, variances = tail(p, nrow(d)))", "p[1], fixed = TRUE, ", "~variances")
    made = ", ".join(
        str(each and "{}(form={!r})".format(*each)) for each in (correlation, variance)
    )
    parameters = '(attr(resid(fit), "std") / sigma(fit))^2', "1 / fit.weights"
    if correlation:
        in_each = "coef(fit$modelStruct$corStruct, FALSE)", "list(fit.nuisance.values())[1]"
        parameters = [", ".join(pair) for pair in zip(in_each, parameters, strict=True)]
    questions = [value("summary(fit)$tTable"), value("anova(fit)"), value("sigma(fit)")]
    questions.append(value('c(resid(fit, "pearson"))', 'resid(fit, "pearson")'))
    python = f"gls({formula!r}, d, {made}, method={method!r})"
    return _trial("gls", d, own, held, python, parameters, questions)


def _mixed(package: str, formula: str, d: pd.DataFrame, REML: bool, weights: str | None, questions):
    call = f"{package}::lmer({formula}, d, {str(REML).upper()}, weights = {weights or 'NULL'}"
    control = "control = lme4::lmerControl(calc.derivs = FALSE"
    held = f"{call}, start = list(theta = p), {control}, optimizer = NULL))"
    python = f"lmer({formula!r}, d, {REML}, weights={weights!r})"
    parameters = "fit@theta", "fit.theta"
    return _trial("lmer", d, f"{call}, {control}))", held, python, parameters, questions)


def draw_lmer(dice: Dice) -> Trial:
    while len(d := grouped_rows(dice, (6, 15))) < 40:  # or no residual variance may be left
        pass
    d["k"] = dice.choice(list("pq"), len(d))
    effects = dice.normal(size=(3, 40)) * dice.choice([0, 0.5, 2], (3, 1))
    d["y"] = effects[0, d.g] + effects[1, d.g] * d.x + effects[2, d.h] + dice.normal(size=len(d))
    d["y"] = (12 + d.y) * 10.0 ** dice.pick([0, -1, 2])  # on a larger scale lmerTest's df are wrong
    fixed = dice.pick(["x", "x * s + v", "s * k + x", "0 + s + x", "s * k * x", "x + offset(v)"])
    random = dice.pick(["(1 | g)", "(x | g)", "(x || g)", "(1 | g/s)", "(1 | g) + (k | h)"])
    formula, REML, weights = f"y ~ {fixed} + {random}", dice.chance(0.6), dice.pick([None, "v"])
    questions = [
        value("coef(summary(fit))[, c(1, 2, 4)]", "coef(summary(fit)).iloc[:, [0, 1, 3]]"),
        _rough("0.01 / coef(summary(fit))[, 3]", "0.01 / coef(summary(fit)).df"),
        value(
            "as.matrix(unname(as.data.frame(lme4::ranef(fit))[4:5]), rownames.force = FALSE)",
            'ranef(fit).to_frame()[["condval", "condsd"]]',
        ),
        value("resid(fit, scaled = TRUE)"),
    ]
    for table in (f"anova(fit, type = {type})" for type in (1, 2, 3)):
        questions.append(value(f'{table}[["F value"]]', f'{table}["F value"]'))
        questions.append(_rough(f"0.01 / {table}$DenDF", f"0.01 / {table}.DenDF"))
    return _mixed("lmerTest", formula, d, REML, weights, questions)


_AWKWARD_TERMS = [
    "(1 | a)",
    "(x | a)",
    "(x || a)",
    "(0 + x | a)",
    "(x + z | a)",
    "(f | a)",
    "(0 + f | a)",
    "(1 | a) + (1 | b)",
    "(x | a) + (1 | b)",
    "(x | a) + (z | b)",
    "(x + z || a) + (1 | b)",
    "(1 | a/c)",
    "(x | a) + (1 | a:c)",
    "(1 | a/c) + (1 | b)",
    "(1 | a) + (1 | b) + (1 | c)",
]


def draw_lmer_criterion(dice: Dice) -> Trial:
    """Unbalanced groups; variances from 0 to 900 times the residual one; units from 1e-3 to 1e3."""
    sizes = {"a": dice.integers(3, 30), "b": dice.integers(3, 15), "c": dice.integers(2, 5)}
    n = int(sizes["a"] * dice.uniform(5, 15)) + 10
    codes = {g: dice.choice(k, n, p=dice.dirichlet(np.full(k, 3))) for g, k in sizes.items()}
    x, z, f = dice.normal(size=n), dice.exponential(size=n), dice.permutation(n) % 3
    columns = np.column_stack([np.ones(n), x, z, f == 1])
    weights = dice.uniform(0.2, 5, n) if dice.random() < 0.3 else np.ones(n)
    y = columns @ dice.normal(size=4) + dice.normal(size=n) / np.sqrt(weights)
    for group in (codes["a"], codes["b"], codes["a"] * 5 + codes["c"]):
        spreads = dice.choice([0, 0.1, 0.5, 1, 30], 4, p=[0.4, 0.15, 0.2, 0.22, 0.03])
        root = dice.normal(size=(dice.integers(1, 5), 4)) * spreads  # of any rank
        y += (columns * (dice.normal(size=(group.max() + 1, len(root))) @ root)[group]).sum(axis=1)
    if dice.random() < 0.5:
        x, z, y = ((v + dice.choice([0, 3, 30])) * 10 ** dice.uniform(-3, 3) for v in (x, z, y))
    groups = {g: [f"{g}{code}" for code in own] for g, own in (codes | {"f": f}).items()}
    formula = f"y ~ {dice.choice(['1', 'x', 'x + z', 'x * f + z'])} + {dice.choice(_AWKWARD_TERMS)}"
    data = pd.DataFrame({"y": y, "x": x, "z": z, "w": weights, **groups})
    questions = [value("lme4::fixef(fit)", "fixef(fit)"), value("sigma(fit)")]
    return _mixed("lme4", formula, data, dice.chance(0.6), "w", questions)


_LINKS = {
    "binomial": ["logit"] * 4 + ["probit", "cloglog", "cauchit"],
    "poisson": ["log"] * 4 + ["sqrt", "identity"],
}
_SCALAR = ["(1 | g)", "(1 | g)", "(0 + x | g)"]
_RANDOM = ["(x | g)", "(x || g)", "(z | g)", "(1 | g) + (1 | h)", "(x | g) + (1 | h)", "(1 | g/s)"]


def draw_glmer(dice: Dice) -> Trial:
    d, family = grouped_rows(dice, (6, 15, 30)), dice.pick(list(_LINKS))
    link = dice.pick(_LINKS[family])

    def effects(groups: pd.Series) -> np.ndarray:
        return dice.normal(0, dice.pick([0, 0.2, 0.7, 1.5]), 40)[groups]

    eta = dice.normal() + d.x * (0.5 + effects(d.g) / 2) + effects(d.g) + effects(d.h) / 2
    d["n"] = dice.integers(1, dice.pick([2, 2, 6, 200]), len(d))
    d["w"] = dice.integers(1, dice.pick([2, 2, 4]), len(d))
    if family == "binomial":
        d["y"], response = dice.binomial(d.n, 1 / (1 + np.exp(-eta))), "cbind(y, n - y)"
    else:
        mean = np.exp(eta + dice.pick([0, 1, 5])) if link == "log" else (12 + eta) ** 2 / 4
        d["y"], response = dice.poisson(mean), "y"
    random = dice.pick(_SCALAR + _RANDOM)
    formula = f"{response} ~ {dice.pick(['1', 'x', 'x + z', 'x * s + z'])} + {random}"
    nodes = dice.pick([1, 2, 9]) if random in _SCALAR else 1
    in_r, source = f'{family}("{link}")', Path(__file__).with_name("integrated.R").as_posix()
    own = f"lme4::glmer({formula}, d, {in_r}, nAGQ = {nodes}, weights = w)"
    r = [
        f'source("{source}")',
        f"at <- integrated({formula}, {in_r}, {nodes})",
        f"fit <- optimum(with(attributes({own}), c(theta, beta)), identity, function(p) at(p)[1])",
        "unname(c(at(fit)[1], fit))",
    ]
    python = f'fit = glmer({formula!r}, d, {in_r}, nAGQ={nodes}, weights="w")'
    python += f"\nnp.r_[{_DEVIANCE}, fit.theta, fixef(fit)]"
    questions = [value("unname(at(fit)[-1])", "predict(fit)")]
    return Trial.of("glmer", d.set_axis(d.index + 1), "\n".join(r), python, questions)


_CURVES = {
    "a * v/(b + v)": {"a": 9, "b": 1.5},
    "a * exp(b * x) + c": {"a": 3, "b": 0.6, "c": 2},
    "a[factor(s)] * v^b": {"a": [4, 6, 9], "b": 0.7},
    "SSlogis(x, a, b, c)": {"a": 9, "b": 0.3, "c": 0.5},
    "SSasymp(v, a, b, c)": {"a": 2, "b": 14, "c": -0.2},
    "SSmicmen(v, a, b)": {"a": 9, "b": 1.5},
}


def draw_nls(dice: Dice) -> Trial:
    d, mean = grouped_rows(dice, (6, 15)), dice.pick(list(_CURVES))
    truth, stay = _CURVES[mean], {"maxiter": 0, "warnOnly": True}
    with silenced():
        exact = rstyle.nls(f"z ~ {mean}", d, truth, stay).fitted()
    d["y"] = exact + dice.normal(size=len(d)) * dice.pick([1e-3, 0.2, 1])
    d["y"] = d.y.mask(dice.random(len(d)) < dice.pick([0, 0.1]))
    spread, weights = dice.pick([0.1, 0.7]), dice.pick([None, "v", "h"])
    start = {k: np.multiply(v, np.exp(dice.normal(0, spread))).tolist() for k, v in truth.items()}
    in_r = ", ".join(f"{k} = c({str(np.ravel(v).tolist())[1:-1]})" for k, v in start.items())
    in_r, is_started = f"list({in_r})", not mean.startswith("SS")
    call = f"nls(y ~ {mean}, d" + f", weights = {weights}" * bool(weights)
    own = call + f", start = {in_r}" * is_started + ")"
    control = "list(maxiter = 0, warnOnly = TRUE, nDcentral = TRUE)"
    held = f"{call}, start = relist(p, {in_r}), control = {control})"
    python = f'nls("y ~ {mean}", d, {start if is_started else None}, weights={weights!r})'
    questions = [value("c(resid(fit))", "resid(fit)"), value("sigma(fit)")]
    questions.append(_rough("coef(summary(fit))[, 3]", 'coef(summary(fit))["t value"]'))
    return _trial("nls", d, own, held, python, ["coef(fit)"] * 2, questions)
