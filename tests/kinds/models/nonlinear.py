"""A curve that is linear in z, so that it has a slope, and has a parameter for each level of g."""

import rstyle
from tests.kinds import Kind, same, sample

PARTS = {
    "x": "3 * tanh(r * x)",
    "g": "gb[g]",
    "z": "bz * z",
    "v": "bv * v",
    "twice": "bt * twice + bv * x",
}


def fitter(formula, data, **arguments):
    terms = formula.removeprefix("y ~ ").split(" + ")
    mean = " + ".join(PARTS[term] for term in terms)
    start = {"r": 0.1, "gb": [1, 1, 1], "bz": 0, "bv": 0, "bt": 0}
    start = {name: value for name, value in start.items() if name in mean}
    return rstyle.nls(f"y ~ {mean}", data, start, **arguments)


def formula(fit, kind):
    assert str(fit.formula()) == "y ~ 3 * tanh(r * x) + gb[g] + bz * z"


def update(fit, kind):
    smaller = kind.without_z.update(". ~ . + bz * z", start={"r": 0.1, "gb": [1] * 3, "bz": 0})
    same(smaller.estimates, fit.estimates)
    same(fit.update(data=sample(seed=4)).estimates, kind.fit(sample(seed=4)).estimates)


def deviance(fit, kind):
    same(fit.deviance(), (fit.resid() ** 2).sum())


def sigma(fit, kind):
    same(fit.sigma() ** 2, fit.deviance() / fit.df_residual)


def anova(fit, kind):
    same(
        kind.without_z.anova(fit)["F value"].iloc[1],
        (kind.row.estimate / kind.row.std_error) ** 2,
        0.01,
    )


NO_TERMS = ["Anova", "add1", "drop1", "extractAIC", "step", "stepAIC", "vif", "model_matrix"]
REFUSES = dict.fromkeys(NO_TERMS, "no terms") | {
    "stata": "regress",
    "aliasing": "singular gradient",
}
OWN = {"formula": formula, "update": update, "deviance": deviance, "sigma": sigma, "anova": anova}
KINDS = {"nls": Kind(fitter, slope="bz", refuses=REFUSES, own=OWN)}
