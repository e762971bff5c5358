"""python -m tests.differential.optima FITTER: fits that R finds by a search that stops early.

On each random design, R evaluates its own criterion at rstyle's parameters. That must be rstyle's
criterion, and no worse than R's own fit. What follows from those parameters must be R's too.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import rstyle
from rstyle.core.errors import silenced

from .answers import Refusal
from .dice import Dice
from .r_side import R
from .trial import Step, Trial
from .wire import write_frame

SLACK = 1e-6  # of a deviance


class Draw(NamedTuple):
    data: pd.DataFrame
    fit: Callable[[], rstyle.Fit]
    r: str  # gives the deviance of R's own fit
    # From the fit: R code and rstyle's answer to it, of which the first number is the deviance.
    at: Callable[[rstyle.Fit], tuple[str, np.ndarray]]


def grouped_rows(dice: Dice, sizes: tuple[int, ...] = (3, 6, 15)) -> pd.DataFrame:
    """Unbalanced groups `g` in any order, with times `t` that have gaps, and awkward scales."""
    counts = dice.integers(1, dice.pick(sizes) + 1, dice.pick([5, 12, 40])) + dice.pick([0, 2])
    d = pd.DataFrame({"g": np.repeat(np.arange(len(counts)), counts)})
    d["t"] = dice.choice(dice.pick([[1], [1, 1, 2, 5], [2, 4], [29, 30, 31]]), len(d)).cumsum()
    d["x"], d["v"] = dice.normal(size=len(d)), dice.uniform(0.5, 5, len(d))
    d["s"], d["h"] = dice.choice(list("abc"), len(d)), dice.integers(0, 6, len(d))
    d["z"] = (dice.normal(size=len(d)) + dice.pick([0, 0, 30])) * 10.0 ** dice.pick([0, 0, -4, 4])
    return d


def _gls(dice: Dice) -> Draw:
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

    def in_r(held: str, weights: str) -> str:
        made = f"nlme::{correlation[0]}({held}form = {correlation[1]})" if correlation else "NULL"
        return f'fit <- nlme::gls({formula}, d, {made}, {weights}, method = "{method}")\n'

    def fit() -> rstyle.Fit:
        made = (each and getattr(rstyle, each[0])(form=each[1]) for each in (correlation, variance))
        return rstyle.gls(formula, d, *made, method=method)

    def at(fit: rstyle.Fit) -> tuple[str, np.ndarray]:
        held = f"{list(fit.nuisance.values())[1]!r}, fixed = TRUE, " if correlation else ""
        d["variances"] = 1 / fit.weights
        ratios = "fit$coefficients / sqrt(diag(vcov(fit)))"
        asked = f'c(-2 * logLik(fit), {ratios}, anova(fit)[["F-value"]], resid(fit, "pearson"))'
        parts = fit.summary().tTable["t-value"], fit.anova()["F-value"], fit.resid("pearson")
        return in_r(held, "~variances") + asked, np.hstack([fit.deviance(), *parts])

    weights = f"nlme::{variance[0]}(form = {variance[1]})" if variance else "NULL"
    # Where the correlation matrix is singular the likelihood is infinite, and that is no fit.
    inside = "stopifnot(abs(c(0, fit$modelStruct$corStruct)) < 12)\n"
    return Draw(d, fit, in_r("", weights) + inside + "-2 * c(logLik(fit))", at)


def _lmer(dice: Dice) -> Draw:
    while len(d := grouped_rows(dice, (6, 15))) < 40:  # or no residual variance may be left
        pass
    d["k"] = dice.choice(list("pq"), len(d))
    effects = dice.normal(size=(3, 40)) * dice.choice([0, 0.5, 2], (3, 1))
    d["y"] = effects[0, d.g] + effects[1, d.g] * d.x + effects[2, d.h] + dice.normal(size=len(d))
    d["y"] = (12 + d.y) * 10.0 ** dice.pick([0, -1, 2])  # on a larger scale lmerTest's df are wrong
    fixed = dice.pick(["x", "x * s + v", "s * k + x", "0 + s + x", "s * k * x", "x + offset(v)"])
    random = dice.pick(["(1 | g)", "(x | g)", "(x || g)", "(1 | g/s)", "(1 | g) + (k | h)"])
    formula, REML, weights = f"y ~ {fixed} + {random}", dice.chance(0.6), dice.pick([None, "v"])
    call = f"lmerTest::lmer({formula}, d, {str(REML).upper()}, weights = {weights or 'NULL'}"

    def at(fit: rstyle.Fit) -> tuple[str, np.ndarray]:
        theta, modes = ", ".join(map(repr, fit.theta.tolist())), fit.ranef().to_frame()
        held = f"start = list(theta = c({theta})), control = lme4::lmerControl(optimizer = NULL)"
        # lmerTest's degrees of freedom rest on numerical derivatives, so they get fewer digits.
        asked = (
            "c(-2 * logLik(fit), coef(summary(fit))[, 4], 0.01 / coef(summary(fit))[, 3], "
            "sapply(1:3, function(i) with(anova(fit, type = i), c(`F value`, 0.01 / DenDF))), "
            "with(as.data.frame(lme4::ranef(fit)), c(condval, condsd)) / sigma(fit), "
            "resid(fit, scaled = TRUE))"
        )
        table, tests = fit.summary().coefficients, [fit.anova(type=i) for i in (1, 2, 3)]
        parts = [
            *(-2 * fit.logLik(), table["t value"], 0.01 / table.df),
            *(part for test in tests for part in (test["F value"], 0.01 / test.DenDF)),
            *(modes.condval / fit.sigma(), modes.condsd / fit.sigma(), fit.resid(scaled=True)),
        ]
        return f"fit <- {call}, {held})\n{asked}", np.hstack(parts)

    return Draw(
        d, lambda: rstyle.lmer(formula, d, REML, weights=weights), f"-2 * c(logLik({call})))", at
    )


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


def _lmer_criterion(dice: Dice) -> Draw:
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
    REML = dice.chance(0.6)
    call = f"lme4::lmer({formula}, d, {str(REML).upper()}, weights = w"

    def at(fit: rstyle.Fit) -> tuple[str, np.ndarray]:
        theta = ", ".join(map(repr, fit.theta.tolist()))
        return f"{call}, devFunOnly = TRUE)(c({theta}))", np.array([-2 * fit.logLik()])

    own = f"-2 * c(logLik({call}, control = lme4::lmerControl(calc.derivs = FALSE))))"
    return Draw(data, lambda: rstyle.lmer(formula, data, REML, weights="w"), own, at)


_LINKS = {
    "binomial": ["logit"] * 4 + ["probit", "cloglog", "cauchit"],
    "poisson": ["log"] * 4 + ["sqrt", "identity"],
}
_SCALAR = ["(1 | g)", "(1 | g)", "(0 + x | g)"]
_RANDOM = ["(x | g)", "(x || g)", "(z | g)", "(1 | g) + (1 | h)", "(x | g) + (1 | h)", "(1 | g/s)"]


def _glmer(dice: Dice) -> Draw:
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
    criterion = f'source("{source}")\nintegrated({formula}, {in_r}, {nodes})'

    def fit() -> rstyle.Fit:
        return rstyle.glmer(formula, d, getattr(rstyle, family)(link), nAGQ=nodes, weights="w")

    def at(fit: rstyle.Fit) -> tuple[str, np.ndarray]:
        theta, beta = (", ".join(map(repr, each)) for each in (fit.theta, fit.fixef()))
        return f"{criterion}(c({theta}), c({beta}))", np.append(-2 * fit.logLik(), fit.predict())

    own = f"fit <- lme4::glmer({formula}, d, {in_r}, nAGQ = {nodes}, weights = w)\n"
    own += f"{criterion}(fit@theta, fit@beta)[1]"
    return Draw(d, fit, own, at)


_CURVES = {
    "a * v/(b + v)": {"a": 9, "b": 1.5},
    "a * exp(b * x) + c": {"a": 3, "b": 0.6, "c": 2},
    "a[factor(s)] * v^b": {"a": [4, 6, 9], "b": 0.7},
    "SSlogis(x, a, b, c)": {"a": 9, "b": 0.3, "c": 0.5},
    "SSasymp(v, a, b, c)": {"a": 2, "b": 14, "c": -0.2},
    "SSmicmen(v, a, b)": {"a": 9, "b": 1.5},
}


def _nls(dice: Dice) -> Draw:
    d, mean = grouped_rows(dice, (6, 15)), dice.pick(list(_CURVES))
    truth, stay = _CURVES[mean], {"maxiter": 0, "warnOnly": True}
    with silenced():
        exact = rstyle.nls(f"z ~ {mean}", d, truth, stay).fitted()
    d["y"] = exact + dice.normal(size=len(d)) * dice.pick([1e-3, 0.2, 1])
    d["y"] = d.y.mask(dice.random(len(d)) < dice.pick([0, 0.1]))
    spread, weights = dice.pick([0.1, 0.7]), dice.pick([None, "v", "h"])
    start = {k: np.multiply(v, np.exp(dice.normal(0, spread))) for k, v in truth.items()}
    start = None if mean.startswith("SS") else start

    def in_r(values: dict | None, more: str = "") -> str:
        pairs = (f"{k} = c({str(np.ravel(v).tolist())[1:-1]})" for k, v in (values or {}).items())
        given = f", list({', '.join(pairs)})" * bool(values)
        given += f", weights = {weights}" * bool(weights)
        return f"fit <- suppressWarnings(nls(y ~ {mean}, d{given}{more}))\n"

    def at(fit: rstyle.Fit) -> tuple[str, np.ndarray]:
        found = {k: fit.coef().filter(regex=f"^{k}") for k in truth}
        held = ", control = list(maxiter = 0, warnOnly = TRUE, nDcentral = TRUE)"
        asked = "unname(c(-2 * logLik(fit), coef(summary(fit))[, 3], resid(fit)))"
        parts = -2 * fit.logLik(), fit.summary().coefficients["t value"], fit.resid()
        return in_r(found, held) + asked, np.hstack(parts)

    own = in_r(start) + "-2 * c(logLik(fit))"
    return Draw(d, lambda: rstyle.nls(f"y ~ {mean}", d, start, weights=weights), own, at)


FITTERS = {
    "nls": _nls,
    "lmer": _lmer,
    "lmer-criterion": _lmer_criterion,
    "gls": _gls,
    "glmer": _glmer,
}


def verdict(r: R, draw: Draw) -> tuple[str, object]:
    """And the evidence. A verdict that ends in "!" is a fault."""

    def ask(code: str):
        step = Step("fit", code, "")
        return r.run([Trial(0, "", "", {}, {"d": write_frame(draw.data)}, (step,))])[0][0]

    own = ask(draw.r)
    try:
        with silenced() as cautions:
            fit = draw.fit()
    except rstyle.RStyleError as error:
        return "both refuse" if isinstance(own, Refusal) else "only rstyle refuses", error
    code, mine = draw.at(fit)
    if isinstance(theirs := ask(code), Refusal):
        return "R can't evaluate the fit", (theirs, cautions)
    theirs = theirs.values.ravel()
    if not isinstance(own, Refusal) and theirs[0] > own.values.item() + SLACK:
        return "worse than R!", (theirs[0] - own.values.item(), cautions)
    if not cautions and not np.allclose(mine, theirs, 1e-6, 1e-5, equal_nan=True):
        return "differs at the same parameters!", (
            abs(mine - theirs).argmax(),
            abs(mine - theirs).max(),
        )
    if isinstance(own, Refusal):
        return "only R refuses", None
    found = "better than R" if theirs[0] < own.values.item() - 1e-3 else "the same"
    return found, cautions or None


def main() -> int:
    parser = argparse.ArgumentParser("python -m tests.differential.optima", description=__doc__)
    parser.add_argument("fitter", choices=FITTERS)
    parser.add_argument("--models", type=int, default=100)
    parser.add_argument("--first", type=int, default=0, help="the first model's number")
    parser.add_argument("--seed", type=int, default=1)
    given, tally = parser.parse_args(), Counter()
    with R() as r:
        for number in range(given.first, given.first + given.models):
            draw = FITTERS[given.fitter](Dice(given.seed, number))
            found, evidence = verdict(r, draw)
            tally[found] += 1
            if evidence is not None:
                print(number, found, evidence, draw.r.splitlines()[0], sep=": ", flush=True)
    print(*(f"{count:5} {found}" for found, count in tally.most_common()), sep="\n")
    return any(found.endswith("!") for found in tally)


if __name__ == "__main__":
    sys.exit(main())
