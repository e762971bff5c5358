"""The fitters that take any formula: each one's response and its own arguments."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from .dice import Dice

Arguments = dict[str, tuple[str, str]]  # by R's name: the value in R, and in Python


class Outcome(NamedTuple):
    response: str  # an expression of `y` and `columns`
    columns: dict[str, np.ndarray]
    arguments: Arguments


def _linear(dice: Dice, y: pd.Series) -> Outcome:
    changed = ["log(abs(y) + 1)", "sqrt(abs(y))", "I(y * 2)", "y/10", "-y", "scale(y)"]
    response = dice.pick([*changed, "y > median(y, na.rm = TRUE)"]) if dice.chance(0.15) else "y"
    return Outcome(response, {}, {"tol": ("1e-4", "1e-4")} if dice.chance(0.03) else {})


def _standing(y: pd.Series) -> np.ndarray:
    """The response's ranks, from -1 to 1."""
    return 2 * y.astype(float).rank(pct=True).fillna(0.5).to_numpy() - 1


def _binomial(dice: Dice, y: pd.Series) -> tuple[str, dict]:
    chance = 0.5 + 0.3 * _standing(y)
    if dice.chance(0.3):
        trials = dice.integers(dice.pick([0, 1, 1]), 20, len(y))
        return "cbind(y, n. - y)", {"y": dice.binomial(trials, chance), "n.": trials}
    response = dice.pick(["y", "y", "y == 1", "factor(y)", 'factor(ifelse(y > 0, "yes", "no"))'])
    return response, {"y": dice.binomial(1, chance)}


def _counts(dice: Dice, y: pd.Series) -> tuple[str, dict]:
    mean = dice.pick([2, 8, 50]) * np.exp(0.7 * _standing(y))
    return "y", {"y": dice.poisson(mean * dice.gamma(3, 1 / 3, len(y)))}


def _amounts(dice: Dice, y: pd.Series) -> tuple[str, dict]:
    return "y", {"y": dice.gamma(12, dice.pick([0.1, 1]) * np.exp(0.4 * _standing(y)))}


_BINOMIAL_LINKS = ["logit", "probit", "cloglog", "cauchit", "log"]
_COUNT_LINKS = ["log", "sqrt", "identity"]
_FAMILIES = [
    *[("binomial", _binomial, _BINOMIAL_LINKS), ("poisson", _counts, _COUNT_LINKS)] * 2,
    ("quasibinomial", _binomial, _BINOMIAL_LINKS),
    ("quasipoisson", _counts, _COUNT_LINKS),
    ("gaussian", _amounts, ["identity", "log", "inverse"]),
    ("Gamma", _amounts, ["inverse", "log", "identity"]),
    ("inverse.gaussian", _amounts, ["1/mu^2", "inverse", "log", "identity"]),
]


def _generalized(dice: Dice, y: pd.Series) -> Outcome:
    family, draw, links = dice.pick(_FAMILIES)
    link = dice.pick(["", f'(link = "{dice.pick(links)}")'])
    return Outcome(*draw(dice, y), {"family": (family + link, family.replace(".", "_") + link)})


def _negative_binomial(dice: Dice, y: pd.Series) -> Outcome:
    return Outcome(*_counts(dice, y), {})


_ROBUST_ARGUMENTS = [
    *({"psi": (f"psi.{psi}", f"psi_{psi}")} for psi in ("hampel", "bisquare")),
    {"psi": ("psi.bisquare", "psi_bisquare"), "c": ("6", "6")},
    {"k": ("2", "2")},
    {"scale.est": ('"Huber"',) * 2},
    {"scale.est": ('"proposal 2"',) * 2, "k2": ("2", "2")},
    {"maxit": ("50", "50"), "acc": ("1e-6", "1e-6")},
    {"test.vec": ('"w"',) * 2},
    *[{}] * 4,
]


def _robust(dice: Dice, y: pd.Series) -> Outcome:
    wild = (dice.random(len(y)) < dice.pick([0, 0.1])) * dice.normal(0, 8, len(y))
    spoilt = y.astype(float) + wild * np.nan_to_num(y.astype(float).std())
    arguments = {**dice.pick(_ROBUST_ARGUMENTS)}
    if dice.chance(0.3):
        arguments["wt.method"] = ('"case"',) * 2
    return Outcome("y", {"y": spoilt.to_numpy()}, arguments)


def _ranks(dice: Dice, y: pd.Series, count: int) -> np.ndarray:
    """From 1 to `count`, rising with the response."""
    latent = _standing(y) + dice.logistic(size=len(y))
    return 1 + np.digitize(latent, np.linspace(-1, 1, count - 1) * count / 4)


def _ordinal(dice: Dice, y: pd.Series) -> Outcome:
    response = dice.pick(["factor(y)", "ordered(y)", "factor(y, levels = c(5, 4, 3, 2, 1))"])
    methods = ["", "", "logistic", "probit", "loglog", "cloglog"]
    method = dice.pick(methods + ["cauchit"] * (len(y) >= 80))  # on few rows it has many maxima
    arguments = {"method": (f'"{method}"',) * 2} if method else {}
    return Outcome(response, {"y": _ranks(dice, y, dice.pick([3, 4, 5]))}, arguments)


def _multinomial(dice: Dice, y: pd.Series) -> Outcome:
    if dice.chance(0.25):
        counts = dice.poisson(2 * np.exp(np.outer([0, 0.3, -0.4], _standing(y))))
        columns = dict(zip(["y", "n.", "m."], counts, strict=True))
        return Outcome(dice.pick(["cbind(y, n., m.)", "cbind(y, n.)"]), columns, {})
    response = dice.pick(["y", "factor(y)", 'paste0("k", y)', "y > 1"])
    return Outcome(response, {"y": _ranks(dice, y, dice.pick([3, 4]))}, {})


def _some_of(dice: Dice, **choices: list[str]) -> Arguments:
    picked = {name: dice.pick(["", *each]) for name, each in choices.items()}
    return {name: (f'"{choice}"',) * 2 for name, choice in picked.items() if choice}


def _with_zeros(dice: Dice, y: pd.Series) -> Outcome:
    counts = _counts(dice, y)[1]["y"] * dice.binomial(1, 0.65 + 0.2 * _standing(y))
    links = ["", "", "probit", "cloglog"]
    return Outcome("y", {"y": counts}, _some_of(dice, dist=["negbin", "geometric"], link=links))


def _censored(dice: Dice, y: pd.Series) -> Outcome:
    limits = dice.pick([{}, {"left": ("-1", "-1")}, {"right": ("1.5", "1.5")}])
    latent = _standing(y) + dice.normal(0.4, 1, len(y))
    return Outcome("y", {"y": latent}, limits | _some_of(dice, dist=["logistic", "extreme"]))


# Each makes its outcome from a measured response.
FITTERS: dict[str, Callable[[Dice, pd.Series], Outcome]] = {
    "lm": _linear,
    "glm": _generalized,
    "glm.nb": _negative_binomial,
    "polr": _ordinal,
    "multinom": _multinomial,
    "zeroinfl": _with_zeros,
    "hurdle": _with_zeros,
    "tobit": _censored,
    "rlm": _robust,
    "aov": _linear,
}
