"""Draws quantile regressions, and compares each of rstyle's answers with quantreg's."""

import argparse
import collections
import json
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd

import rstyle
from rstyle import RStyleError, anova, coef, logLik, predict, set_seed, summary, update

_TERMS = ["x", "x + z", "x + g", "x * g", "g", "poly(x, 2) + z", "k + x", "k + g", "x + z - 1"]
_METHODS = ("rank", "iid", "nid", "ker", "boot")


def _table(fit, se, **more):
    set_seed(1)
    return coef(summary(fit, se=se, **more))


QUESTIONS = {
    "likelihood(fit)": logLik,
    "coef(fit)": coef,
    **{f'table(fit, "{se}")': lambda fit, se=se: _table(fit, se) for se in _METHODS},
    'table(fit, "rank", iid = FALSE)': lambda fit: _table(fit, "rank", iid=False),
    'table(fit, "nid", hs = FALSE)': lambda fit: _table(fit, "nid", hs=False),
    'table(fit, "boot", bsmethod = "wxy")': lambda fit: _table(fit, "boot", bsmethod="wxy"),
    'predict(fit, d, interval = "confidence")': lambda fit: predict(fit, interval="confidence"),
    "anova(fit, update(fit, . ~ . + v))$table": lambda fit: anova(fit, update(fit, ". ~ . + v")),
    'anova(fit, update(fit, . ~ . + v), test = "rank")$table': lambda fit: anova(
        fit, update(fit, ". ~ . + v"), test="rank"
    ),
    "anova(update(fit, tau = c(0.31, 0.62)))$table": lambda fit: anova(
        update(fit, tau=[0.31, 0.62])
    ),
}

EVIDENCE = {
    "coef": "coef(fit)",
    "iid": "outermost(fit, TRUE)",
    "nid": "outermost(fit, FALSE)",
    "xy": "{ set.seed(1); boot.rq(fit$x, fit$y, fit$tau)$B }",
    "wxy": '{ set.seed(1); boot.rq(fit$x, fit$y, fit$tau, bsmethod = "wxy")$B }',
}

_R = """
suppressMessages(library(quantreg))
job <- jsonlite::fromJSON(file("stdin"), simplifyDataFrame = FALSE)
table <- function(fit, se, ...) { set.seed(1); coef(summary(fit, se = se, ...)) }
outermost <- function(fit, iid) {
  rq.fit.br(fit$x, fit$y, fit$tau, ci = TRUE, iid = iid, interp = FALSE)$coefficients[, c(2, 5)]
}
likelihood <- function(fit) {  # quantreg's ignores weights
  w <- if (length(fit$weights)) fit$weights else 1
  r <- resid(fit)
  fit$rho <- sum(w * r * (fit$tau - (r < 0))) / exp(mean(log(w)))
  logLik(fit)
}
answers <- lapply(job$models, function(model) {
  d <<- as.data.frame(model$d)
  fit <<- suppressWarnings(eval(str2lang(model$call), globalenv()))
  lapply(job$questions, function(question) tryCatch(
    pmax(pmin(c(t(suppressWarnings(eval(str2lang(question), globalenv())))), 1e300), -1e300),
    error = function(error) numeric()
  ))
})
cat(jsonlite::toJSON(answers, digits = NA, na = "string"))
"""


def draw(seed: int, number: int):
    """A fit, R's call and its data, and whether the data have ties."""
    rng = np.random.default_rng([seed, number])
    n = int(rng.choice([23, 60, 151, 400]))
    d = pd.DataFrame(rng.normal(size=(n, 3)), columns=["x", "z", "v"])
    d["g"], d["k"] = rng.permutation(np.resize(list("abc"), n)), rng.integers(0, 5, n)
    d["y"] = 10 * (d.x + (d.g == "b") + rng.standard_t(3, n) * np.exp(d.z / 3)) + rng.normal(0, 30)
    d["w"] = rng.uniform(0.3, 3, n)
    formula, tau = f"y ~ {rng.choice(_TERMS)}", float(rng.choice([0.1, 0.25, 0.5, 0.5, 0.63, 0.9]))
    if has_ties := rng.random() < 0.15:
        d["y"] = (d.y / 5).round()
    weights = "w" if rng.random() < 0.3 else None
    call = f"rq({formula}, {tau}, d{', weights = w' * bool(weights)})"
    return rstyle.rq(formula, tau, d, weights=weights), call, d, has_ties


def _loss(x, y, tau, beta, weights=1):
    residuals = (y - beta @ x) * weights
    return residuals @ (tau - (residuals < 0))


def _is_no_worse(fit, theirs, rows=slice(None), weights=1, ours=None) -> bool:
    x, y = fit.programme.x[:, rows], fit.programme.y[rows]
    mine = _loss(x, y, fit.tau, fit.estimates if ours is None else ours, weights)
    return mine <= _loss(x, y, fit.tau, theirs, weights) * (1 + 1e-12)


def _why(fit, question: str, found, evidence: dict) -> str:
    """The listed difference that explains it, on R's own evidence."""
    n, p = fit.nobs(), fit.rank
    if not np.allclose(fit.estimates, evidence["coef"]):
        is_open = not fit.unique and _is_no_worse(fit, np.array(evidence["coef"]))
        return "another solution" if is_open else "differs"
    if '"boot"' in question:
        method = "wxy" if "wxy" in question else "xy"
        set_seed(1)
        ours = summary(fit, se="boot", bsmethod=method).B
        if len(ours) < 200:
            return "singular resamples are left out"
        set_seed(1)
        for mine, theirs in zip(ours, np.reshape(evidence[method], (200, p)), strict=True):
            if method == "xy":
                draw = np.asarray(rstyle.sample(n, n, replace=True)) - 1, 1
            else:
                draw = slice(None), np.asarray(rstyle.rexp(n))
            if not _is_no_worse(fit, theirs, *draw, mine):
                return "differs"
        return "another solution of some resamples"
    if question.startswith('table(fit, "rank"'):
        low, high = np.reshape(evidence["nid" if "iid" in question else "iid"], (p, 2)).T[..., None]
        bounds, slack = found.reshape(p, 3), 1e-9 * abs(fit.estimates).max()
        is_inside = ((low - slack <= bounds) & (bounds <= high + slack)).all()
        return "another path through ties" if is_inside else "differs"
    return "differs"


def verdict(fit, question: str, expected: list, evidence: dict) -> str:
    try:
        found = np.ravel(QUESTIONS[question](fit)).clip(-1e300, 1e300)
    except RStyleError:
        return "rstyle refuses" if expected else "agrees"
    if not expected:
        return "R refuses"
    wanted = np.array([np.nan if each == "NA" else each for each in expected], dtype=float)
    if found.shape == wanted.shape and np.allclose(found, wanted, 1e-5, 1e-7):
        return "agrees"
    return _why(fit, question, found, evidence)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    warnings.simplefilter("ignore", rstyle.RStyleWarning)
    drawn = [draw(given.seed, number) for number in range(given.models)]
    models = [{"call": call, "d": d.to_dict("list")} for _, call, d, _ in drawn]
    job = json.dumps({"models": models, "questions": [*QUESTIONS, *EVIDENCE.values()]})
    ran = subprocess.run(["Rscript", "-e", _R], input=job, stdout=subprocess.PIPE, text=True)
    counts = collections.Counter()
    for number, ((fit, call, d, has_ties), answers) in enumerate(
        zip(drawn, json.loads(ran.stdout), strict=True)
    ):
        evidence = dict(zip(EVIDENCE, answers[len(QUESTIONS) :], strict=True))
        for question, expected in zip(QUESTIONS, answers, strict=False):
            counts[outcome := verdict(fit, question, expected, evidence)] += 1
            if outcome in ("differs", "rstyle refuses"):
                notes = " ties" * has_ties + " nonunique" * (not fit.unique)
                print(f"{number}: {call} on {len(d)} rows{notes}: {question}: {outcome}")
    print(dict(counts))
    sys.exit(counts["differs"] > 0)


if __name__ == "__main__":
    main()
