"""Each kind of model, with the law that its samples are drawn from."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, ndtri, softmax

from benchmarks.coverage.samples import Model

ZEROS = 0.3  # the chance of an excess zero, or of failing the hurdle
IN_GROUP = {"x": 1.0, "g": 1}


def normal(rng, eta, d):
    return rng.normal(eta)


def noise(rng, eta, d):
    return rng.normal(size=len(eta))


def unequal(rng, eta, d):
    return rng.normal(eta, np.exp(d.x / 2))


def serial(rng, eta, d):
    """AR(1) within each group, with a correlation of 0.6."""
    errors = rng.normal(size=len(eta))
    for t in range(1, d.t.max() + 1):
        rows = np.flatnonzero(d.t == t)
        errors[rows] = 0.6 * errors[rows - 1] + 0.8 * errors[rows]
    return eta + errors


def confounded(rng, eta, d):
    return rng.normal(eta + d.u)


def own_slopes(rng, eta, d):
    return rng.normal(eta + rng.normal(0, 0.5, d.g.max() + 1)[d.g] * d.x)


def logit(rng, eta, d):
    return rng.binomial(1, expit(eta))


def counts(rng, eta, d):
    return rng.poisson(np.exp(eta))


def overdispersed(rng, eta, d):
    return rng.poisson(np.exp(eta) * rng.gamma(2, 0.5, len(eta)))


def ordered(rng, eta, d):
    return pd.Categorical(np.digitize(rng.logistic(eta), [-0.5, 1]))


def utilities(eta) -> Any:
    return np.multiply.outer(eta, [0, 0.5, 1])


def chosen(rng, eta, d):
    return pd.Categorical(rng.gumbel(utilities(eta)).argmax(axis=1))


def inflated(rng, eta, d):
    return counts(rng, eta, d) * (rng.random(len(eta)) > ZEROS)


def hurdled(rng, eta, d):
    """The first event comes before time 1, and the rest of the time brings the others."""
    rate = np.exp(eta)
    first = -np.log1p(rng.random(len(eta)) * np.expm1(-rate))
    return (1 + rng.poisson(rate - first)) * (rng.random(len(eta)) > ZEROS)


WALD = "confint HC cluster ev emmeans slopes"
MEANS = f"{WALD} mean"
ALL = f"{MEANS} new pv"
CATEGORIES = "confint HC cluster ev slopes"
MIXED = "confint ev emmeans slopes"
OF_MIXED = {
    "mean": ('predict(fit, at, re_form="~0", type="response", interval="confidence")', "mean"),
    "pv": ('qi(groups="average").pv', "outcome"),
}
PANEL = 'plm("y ~ {}", d, index=["g", "t"], model="{}")'

# fmt: off
MODELS = [
    Model("`lm`", 'lm("y ~ x + z", d)', normal, ALL),
    Model("`lm`, 8 rows", 'lm("y ~ x + z", d)', normal, "confint mean new ev pv emmeans",
          groups=8, size=1),
    Model("`lm`, unequal variances", 'lm("y ~ x + z", d)', unequal, "HC cluster"),
    Model("`lm`, clustered errors", 'lm("y ~ x + z", d)', normal, "cluster", spread=1),
    Model("`aov`, by `TukeyHSD`", 'aov("y ~ factor(t)", d)', noise, "",
          own={"confint": ("all_of(tidy(TukeyHSD(fit)))", "zero")}),
    Model("`manova`", 'manova("cbind(y, w) ~ x + z", d)', normal, "confint", parm="y:x"),
    Model("`glm`, logit", 'glm("y ~ x + z", binomial, d)', logit, f"{MEANS} pv", expit),
    Model("`glm`, probit", 'glm("y ~ x + z", binomial("probit"), d)',
          lambda rng, eta, d: rng.binomial(1, ndtr(eta)), f"{MEANS} pv", ndtr),
    Model("`glm`, Poisson", 'glm("y ~ x + z", poisson, d)', counts, f"{MEANS} pv", np.exp),
    Model("`glm`, quasi-Poisson", 'glm("y ~ x + z", quasipoisson, d)',
          lambda rng, eta, d: 2 * rng.poisson(np.exp(eta) / 2), MEANS, np.exp),
    Model("`glm`, Gamma", 'glm("y ~ x + z", Gamma("log"), d)',
          lambda rng, eta, d: rng.gamma(3, np.exp(eta) / 3), f"{MEANS} pv", np.exp),
    Model("`glm`, inverse Gaussian", 'glm("y ~ x + z", inverse_gaussian("log"), d)',
          lambda rng, eta, d: rng.wald(np.exp(eta), 10), f"{MEANS} pv", np.exp),
    Model("`glm_nb`", 'glm_nb("y ~ x + z", d)', overdispersed, f"{MEANS} pv", np.exp),
    Model("`polr`", 'polr("y ~ x + z", d)', ordered, CATEGORIES, lambda eta: expit(eta - 1),
          hc="HC1"),
    Model("`multinom`", 'multinom("y ~ x + z", d, trace=False)', chosen, CATEGORIES,
          lambda eta: softmax(utilities(eta), axis=-1)[..., -1], hc="HC1"),
    Model("`zeroinfl`", 'zeroinfl("y ~ x + z | 1", d)', inflated, f"{WALD} pv",
          lambda eta: (1 - ZEROS) * np.exp(eta), parm="count_x", hc="HC1"),
    Model("`hurdle`", 'hurdle("y ~ x + z | 1", d)', hurdled, f"{WALD} pv",
          lambda eta: (ZEROS - 1) * np.exp(eta) / np.expm1(-np.exp(eta)), parm="count_x", hc="HC1"),
    Model("`tobit`", 'tobit("y ~ x + z", data=d)', lambda rng, eta, d: rng.normal(eta).clip(0),
          f"{WALD} pv", hc="HC1"),
    Model("`rlm`, t errors", 'rlm("y ~ x + z", d)',
          lambda rng, eta, d: eta + rng.standard_t(3, len(eta)), MEANS),
    Model("`rq`, upper quartile", 'rq("y ~ x + z", 0.75, d)',
          lambda rng, eta, d: rng.normal(eta - ndtri(0.75)),
          "confint cluster mean ev emmeans slopes"),
    Model("`nls`", 'nls("y ~ exp(a + b * x + c * z)", d, dict(a=0, b=0, c=0))',
          lambda rng, eta, d: rng.normal(np.exp(eta)), f"{WALD} pv", np.exp, parm="b", hc="HC1"),
    Model("`loess`", 'loess("y ~ x", d[d.z == 1])', normal, "", at={"x": 1.0},
          own={"mean": ('predict(fit, at, interval="confidence")', "mean")}),
    Model("`gls`, AR(1)", 'gls("y ~ x + z", d, corAR1(form="~ t | g"))', serial, f"{MIXED} mean"),
    Model("`gls`, `varExp`", 'gls("y ~ x + z", d, weights=varExp(form="~ x"))', unequal,
          f"{MIXED} mean"),
    Model("`lm`, Newey-West", 'lm("y ~ x + z", d)', serial, "", groups=2, size=150,
          own={"HC": ("confint(fit, parm, vcov=NeweyWest)", "slope")}),
    Model("`ivreg`", 'ivreg("y ~ x + z | w + z", data=d)', confounded, ALL),
    Model("`feols`", 'feols("y ~ x | g", d)', normal, "confint HC cluster ev slopes", spread=1,
          at=IN_GROUP, hc="HC1"),
    Model("`feols`, instruments", 'feols("y ~ 1 | g | x ~ w", d)', confounded, "confint HC cluster",
          spread=1, parm="fit_x", hc="HC1"),
    Model("`fepois`", 'fepois("y ~ x | g", d)', counts, "confint HC cluster ev pv", np.exp,
          size=20, spread=0.5, at=IN_GROUP, hc="HC1"),
    Model("`plm`, within", PANEL.format("x", "within"), normal, "confint cluster slopes", spread=1),
    Model("`plm`, random", PANEL.format("x + z", "random"), normal, f"{MIXED} cluster", spread=1),
    Model("`lmer`", 'lmer("y ~ x + z + (1 | g)", d)', normal, MIXED, spread=1, own=OF_MIXED),
    Model("`lmer`, slopes", 'lmer("y ~ x + z + (x | g)", d)', own_slopes, "ev emmeans slopes",
          spread=1, own=OF_MIXED),
    Model("`lmer`, a given group", 'lmer("y ~ x + z + (1 | g)", d)', normal, "ev pv", spread=1,
          at=IN_GROUP | {"z": 1.0}),
    Model("`lmer`, 6 groups", 'lmer("y ~ x + z + (1 | g)", d)', normal, MIXED, groups=6, size=10,
          spread=1, own=OF_MIXED),
    Model("`glmer`, logit", 'glmer("y ~ x + z + (1 | g)", d, binomial)', logit, MIXED, expit,
          size=10, spread=1, own=OF_MIXED),
    Model("`glmer`, Poisson", 'glmer("y ~ x + z + (1 | g)", d, poisson)', counts, MIXED, np.exp,
          spread=0.5, own=OF_MIXED),
    Model("`glmer`, 6 groups", 'glmer("y ~ x + z + (1 | g)", d, poisson)', counts, "ev emmeans",
          np.exp, groups=6, size=10, spread=0.5, own=OF_MIXED),
]
# fmt: on
