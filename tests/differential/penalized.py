"""Draws subset searches, penalized paths and shrunken fits, on correlated columns."""

import numpy as np
import pandas as pd

from .components import correlated_frame
from .dice import Dice
from .spelling import spelt
from .trial import Trial
from .verbs import printout, value


def _problem(dice: Dice) -> tuple[pd.DataFrame, str, str]:
    """A frame, a family, and the code that makes the matrix `x` and the vectors `y` and `w`."""
    d = correlated_frame(dice).dropna()
    family, standing = (
        dice.pick(["gaussian", "gaussian", "binomial", "poisson"]),
        d.y.rank(pct=True),
    )
    if family == "binomial":
        d["y"] = 1 * ((standing + dice.normal(0, 0.5, len(d))).rank() > len(d) / 2 + 1)
    if family == "poisson":
        d["y"] = dice.poisson(np.exp(2 * standing))
    vectors = "x <- model.matrix(<y ~ 0 + . - w>, d); y <- d$y; w <- d$w"
    return d.assign(w=dice.uniform(0.3, 3, len(d))), family, vectors


def _path_arguments(dice: Dice, family: str) -> str:
    optional = ["weights = w", "standardize = FALSE", "intercept = FALSE", "offset = w/9"]
    optional += ["lower.limits = 0", "upper.limits = 0.1", "exclude = 2", "nlambda = 20"]
    optional += ["lambda.min.ratio = 0.05", "dfmax = 3"]
    arguments = [f"alpha = {dice.pick([1, 1, 0.5, 0])}", *dice.some(optional, 0, 2)]
    return ", ".join([f'x, y, family = "{family}"', *arguments])


def draw_path(dice: Dice) -> Trial:
    d, family, vectors = _problem(dice)
    arguments = _path_arguments(dice, family)
    offset = ", newoffset = w" * ("offset" in arguments)
    questions = [value(*spelt(f"fit${part}")) for part in ("df", "dev.ratio", "npasses")]
    r, python = spelt(f'predict(fit, x, s = mean(fit$lambda), type = "response"{offset})')
    questions += [value("as.matrix(coef(fit))", "coef(fit)"), value(f"drop({r})", python)]
    fit = spelt(f"{vectors}\nfit <- glmnet({arguments})\nfit$lambda")
    return Trial.of("glmnet", d, *fit, questions)


def draw_validated_path(dice: Dice) -> Trial:
    d, family, vectors = _problem(dice)
    measures = [
        "deviance",
        "mse",
        "mae",
        *["class", "auc"] * (family == "binomial" and len(d) > 99),
    ]
    arguments = f'nfolds = {dice.pick([3, 5])}, type.measure = "{dice.pick(measures)}"'
    call = f"cv.glmnet({_path_arguments(dice, family)}, {arguments})"
    questions = [value(f"unname(fit${part})", f"fit.{part}") for part in ("cvm", "cvsd", "nzero")]
    questions += [value(f"fit$lambda.{rule}", f"fit.lambda_{rule}") for rule in ("min", "1se")]
    fit = spelt(f"{vectors}\nset.seed(1)\nfit <- {call}\nfit$lambda")
    return Trial.of("cv_glmnet", d, *fit, questions)


def draw_shrunken(fitter: str, dice: Dice) -> Trial:
    """R has no `lasso` or `ridge`, so glmnet is run until it stands still."""
    d, family, vectors = _problem(dice)
    penalty = float(f"{d.y.std() * dice.pick([0.02, 0.1, 0.5, 3]):.3g}")
    weights = dice.pick(["", ", weights = <w>"])
    r, python = spelt(f'family = "{family}", lambda = {penalty}{weights}')
    alpha = int(fitter == "lasso")
    return Trial.of(
        fitter,
        d,
        f"{spelt(vectors)[0]}\nfit <- glmnet(x, y, {r}, alpha = {alpha}, thresh = 1e-26)\n"
        "coef(fit)[, 1]",
        f'fit = {fitter}("y ~ . - w", d, {python})\ncoef(fit)',
        [
            value('predict(fit, x, type = "response")[, 1]', "fitted(fit)"),
            value("predict(fit, x * 1.1)[, 1]", "predict(fit, d * 1.1)"),
            value("deviance(fit)"),
        ],
    )


def draw_ridge_trace(dice: Dice) -> Trial:
    terms = dice.pick([".", ". + x1:x2", "0 + .", "log(abs(x1)) + x2 + I(x2^2)"])
    penalties = dice.pick(["0.5", "20", "seq(0.1, 2, by = 0.1)"])
    parts = ("GCV", "scales", "kHKB", "kLW")
    questions = [printout("fit"), *(value(f"unname(fit${it})", f"fit.{it}") for it in parts)]
    fit = spelt(f"fit <- lm.ridge(<y ~ {terms}>, d, lambda = {penalties})\ncoef(fit)")
    return Trial.of("lm_ridge", correlated_frame(dice), *fit, questions)


def draw_subsets(dice: Dice) -> Trial:
    d = correlated_frame(dice, rows=(23, 60, 150), columns=(3, 5, 12))
    d["g"], d["w"] = dice.permutation(np.resize(list("abc"), len(d))), dice.uniform(0.3, 3, len(d))
    optional = ["nbest = 2", "nvmax = 4", "force.in = 1", "weights = d$w"]
    method = dice.pick(["exhaustive", "forward", "backward"])
    arguments = ", ".join([f'method = "{method}"', *dice.some(optional, 0, 2)])
    terms = dice.pick([".", ". - g", ". + x1:x2"])
    parts = ("rsq", "adjr2", "cp", "bic")
    questions = [value(f"summary(fit)${part}") for part in parts]
    questions += [value("coef(fit, 2)"), value("unname(summary(fit)$which)", "summary(fit).which")]
    fit = spelt(f"fit <- regsubsets(<y ~ {terms}>, d, {arguments})\nsummary(fit)$rss")
    return Trial.of("regsubsets", d, *fit, questions)
