"""Draws a whole trial: a frame, a fitter, a formula, arguments, printing options and verbs."""

import re

import pandas as pd

from .dice import Dice
from .expressions import PLAIN, ROW_BY_ROW, Vocabulary, lines
from .fitters import FITTERS, Arguments
from .formulas import OFFSETS, random_predictors
from .frames import new_rows, random_frame
from .r_side import datasets
from .trial import Step, Trial
from .verbs import GLM, LM, TOBIT, ZEROS, steps_for, value
from .wire import write_frame

_SUBSETS = lines("""
{x} > {x.low} ; {g} != {g.level} ; {x} < {x.high} | {b} ; !is.na({x}) ; -1 ; -c(1, 3) ; -(1:2)
{g} %in% c({g.level}, {g.level}, {g.level}) ; {x} >= {x.low} & {z} != {z.mid}
seq_along({x}) %% 4 > 0
""")
_WEIGHTS = lines("{p}/{p.mid} ; {p.mid}/{p} ; 1 + {b} ; as.numeric({x} > {x.low}) ; rank({c}) %% 4")
_EXPERIMENTS = lines("""
factor({g}) ; factor({g}) * factor({b}) ; factor({b}) + factor({g}) ; factor({g})/factor({b})
""")
_SCHEMES = ["contr.sum", "contr.helmert", "contr.poly", "contr.treatment", "contr.SAS"]
_OPTIONS = [
    *((f"digits = {digits}",) * 2 for digits in (3, 4, 5, 10)),
    *((f"width = {width}",) * 2 for width in (40, 60, 120)),
    *((f"scipen = {scipen}",) * 2 for scipen in (-2, 5, 100)),
    ("show.signif.stars = FALSE", "show_signif_stars=False"),
    ("useFancyQuotes = FALSE", "useFancyQuotes=False"),
    ('contrasts = c("contr.sum", "contr.poly")', 'contrasts=["contr.sum", "contr.poly"]'),
]
_EDITS = lines(
    ". ~ . + @ ; . ~ . - @ ; ~ . + @ ; . ~ . - 1 ; . ~ @ ; . ~ . * @ ; . ~ @ + . ; . ~ 1"
)
_ZELIG = {
    "ls": ("y", "lm(@)"),
    "normal": ("y", "glm(@)"),
    "logit": ("k > 2", "glm(@, family = binomial)"),
    "probit": ("k > 2", 'glm(@, family = binomial("probit"))'),
    "poisson": ("n", "glm(@, family = poisson)"),
    "negbin": ("n", "glm.nb(@)"),
    "gamma": ("n + 1", "glm(@, family = Gamma)"),
    "ologit": ("factor(k)", "polr(@)"),
    "oprobit": ("factor(k)", 'polr(@, method = "probit")'),
    "mlogit": ("factor(k)", "multinom(@)"),
}


def draw(fitter: str, dice: Dice) -> Trial:
    frame = random_frame(dice)
    dice.random()  # skipped, so that a model's number names the model that it always has
    return _trial(dice, fitter, frame, "random")


def draw_on_dataset(dice: Dice) -> Trial:
    source = dice.pick(list(datasets()))
    fitter = dice.pick([*FITTERS, *["lm", "lm", "glm"] * 5])
    return _trial(dice, fitter, _with_response(dice, datasets()[source]), source)


def draw_zelig(dice: Dice) -> Trial:
    """Zelig has left CRAN, so R is asked for the fit that each name stands for."""
    size, model = dice.pick([60, 150]), dice.pick(list(_ZELIG))
    d = pd.DataFrame(dice.normal(size=(size, 2)), range(1, size + 1), ["x", "z"])
    d["y"], d["g"] = d.x / 2 + dice.normal(size=size), dice.choice(list("ab"), size)
    d["k"], d["n"] = pd.qcut(d.y, 4, labels=False) + 1, dice.poisson(3 * 1.8**d.y)
    response, call = _ZELIG[model]
    formula = f"{response} ~ {dice.pick(['x', 'x + z', 'x * g'])}"
    r = f"fit <- {call.replace('@', f'{formula}, data = d')}\ncoef(fit)"
    python = f"fit = zelig({formula!r}, {model!r}, d)\ncoef(fit)"
    return Trial.of("zelig", d, r, python, map(value, ["vcov(fit)", "fitted(fit)", "AIC(fit)"]))


def _trial(dice: Dice, fitter: str, frame: pd.DataFrame, source: str) -> Trial:
    response, columns, arguments = FITTERS[fitter](dice, frame["y"])
    words = Vocabulary(dice, frame.drop(columns="y"))
    frame = frame.assign(**columns)

    predictors = random_predictors(dice, words)
    if frame.shape[1] > 40 or frame.select_dtypes(exclude="number").nunique().max() > 60:
        predictors = re.sub(r"(?<![\w.])\.(?![\w.])", "1", predictors)  # "." would take minutes
    crossed = units = ""
    if fitter == "aov" and dice.chance(0.7):
        # R's strata fail on a gap in anything but the response.
        complete = Vocabulary(dice, frame.drop(columns="y").dropna(axis=1))
        units = complete.fill(_EXPERIMENTS, "") if dice.chance(0.6) else ""
        crossed = (complete if units else words).fill(_EXPERIMENTS, "")
    predictors = crossed or predictors
    arguments = {"data": ("d", "d"), **arguments, **_frame_arguments(dice, words, predictors)}
    if fitter == "aov":  # R prints these as they were typed, and rstyle in this order
        last = [name for name in ("na.action", "offset", "tol") if name in arguments]
        arguments |= {name: arguments.pop(name) for name in last}
    if fitter in ZEROS and predictors.strip() in ("0", "-1"):
        predictors = "1"  # pscl can't name the coefficients of an empty part
    if fitter in ZEROS + TOBIT:
        for lacking in ("contrasts", "offset")[: 1 + (fitter in TOBIT)]:
            arguments.pop(lacking, None)
    second = f" | {words.fill(PLAIN)}" if fitter in ZEROS and dice.chance(0.6) else ""
    fit = _fitting_step(dice, fitter, f"{response} ~ {predictors}{second}", arguments)
    edit = dice.pick(_EDITS).replace("@", words.fill(dice.pick([PLAIN, ROW_BY_ROW])))
    formulas = {
        "edit": edit,
        "predictors": f"~ {predictors}",
        "term": f"~ . + {words.fill(PLAIN)}",
        "cluster": "~ " + words.fill(["factor({g})", "{k}", "factor({g}) + {k}"], "y"),
    }
    traits = {fitter}
    if crossed and "weights" not in arguments:
        traits.add("experiment")
        if "offset" not in arguments and "(df)" not in crossed:  # emmeans fails on either
            traits.add("means")
        if units and "offset" not in arguments:  # R's strata ignore it
            traits.add("strata")
            formulas["strata"] = f". ~ . + Error({units})"
    if response == "y" and "family" in arguments:
        traits.add(arguments["family"][0].partition("(")[0])
    if fitter in LM + GLM and "subset" not in arguments and frame.notna().all(axis=None):
        traits.add("whole")
    steps = steps_for(dice, traits, {name: (r, repr(r)) for name, r in formulas.items()})
    frames = {"d": frame, "new": new_rows(dice, frame)}
    packed = {name: write_frame(each) for name, each in frames.items()}
    return Trial(source, fitter, frames, packed, (fit, *steps))


def _with_response(dice: Dice, frame: pd.DataFrame) -> pd.DataFrame:
    """The dataset, with one of its numeric columns as `y`."""
    frame = frame.rename(columns={"y": "y."})
    if numeric := frame.select_dtypes("number").columns.tolist():
        return frame.rename(columns={dice.pick(numeric): "y"})
    return frame.assign(y=dice.normal(size=len(frame)))


def _frame_arguments(dice: Dice, words: Vocabulary, predictors: str) -> Arguments:
    arguments = {}
    for name, templates, share in (
        ("subset", _SUBSETS, 0.2),
        ("weights", _WEIGHTS, 0.25),
        ("offset", OFFSETS, 0.06),
    ):
        if dice.chance(share) and (expression := words.fill(templates, "")):
            arguments[name] = (expression, repr(expression))
    if dice.chance(0.2):
        arguments["na.action"] = (
            f'"{dice.pick(["na.exclude"] * 5 + ["na.omit", "na.fail"])}"',
        ) * 2
    factors = [c for c in words.by_slot.get("g", []) if str(c) in re.split(" [+*] ", predictors)]
    if factors and dice.chance(0.4):
        factor, scheme = dice.pick(factors), dice.pick(_SCHEMES)
        arguments["contrasts"] = (f'list({factor} = "{scheme}")', repr({factor.name: scheme}))
    return arguments


def _fitting_step(dice: Dice, fitter: str, formula: str, arguments: Arguments) -> Step:
    options = dice.some(_OPTIONS, 1, 1) if dice.chance(0.3) else []
    in_r = [formula, *(f"{name} = {r}" for name, (r, _) in arguments.items())]
    in_python = [repr(formula), *(f"{_python_name(k)}={v}" for k, (_, v) in arguments.items())]
    r = [*(f"options({r})" for r, _ in options), f"fit <- {fitter}({', '.join(in_r)})"]
    python = [f"options({python})" for _, python in options]
    python.append(f"fit = {_python_name(fitter)}({', '.join(in_python)})")
    return Step("fit", "\n".join([*r, "coef(fit)"]), "\n".join([*python, "coef(fit)"]))


def _python_name(r_name: str) -> str:
    return r_name.replace(".", "_")
