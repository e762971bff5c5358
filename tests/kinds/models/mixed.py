"""Linear mixed models. By REML, no verb compares fits whose fixed effects differ."""

import functools

import numpy as np

from rstyle import lmer
from tests.kinds import Kind, same, sample
from tests.kinds.verbs.likelihood import aic_of_z
from tests.kinds.verbs.wald import wald_of_z


def check_fixef(fit, kind):
    same(fit.fixef(), fit.estimates)


def check_coef(fit, kind):
    same(fit.coef().firm.mean(), fit.fixef())
    same(fit.coef().firm["(Intercept)"], fit.fixef().iloc[0] + fit.ranef().firm["(Intercept)"])


def check_sigma(fit, kind):
    same(fit.sigma(), 1, 0.1)


def check_drop1(fit, kind):
    same(fit.drop1()["F value"]["z"], wald_of_z(fit)[0])
    same(np.diff(fit.drop1("z", ddf="lme4")["AIC"]), [aic_of_z(KINDS["lmer"])])


def check_plot(fit, kind):
    same(np.asarray(fit.plot(1).collections[0].get_offsets())[:, 0], fit.predict())


def check_hatvalues(fit, kind):
    assert fit.rank < fit.hatvalues().sum() + 1e-6 < fit.rank + fit.ngrps().sum()


def check_cooks_distance(fit, kind):
    same(fit.cooks_distance(), fit.augment()[".cooksd"])


def check_rstudent(fit, kind):
    assert (fit.rstudent() / fit.resid("deviance", scaled=True)).between(1, 3).all()


def check_simulate(fit, kind):
    assert np.corrcoef(fit.simulate(200, use_u=True).mean(axis=1), fit.fitted())[0, 1] > 0.9
    averages = fit.predictions(groups="average").estimate
    assert np.corrcoef(fit.simulate(400).mean(axis=1), averages)[0, 1] > 0.95


def check_restricted_logLik(fit, kind):
    assert fit.logLik().df == 7
    assert 0 < 2 * (KINDS["lmer"].fitted.logLik() - fit.logLik(REML=False)) < 0.1


def check_restricted_anova(fit, kind):
    full = KINDS["lmer"]
    same(kind.without_z.anova(fit)["Chisq"].iloc[1], full.fitted.lrtest(full.without_z).Chisq[2])


def check_restricted_extractAIC(fit, kind):
    same(fit.extractAIC(), [7, KINDS["lmer"].fit(sample()).AIC()])


OWN = {
    "fixef": check_fixef,
    "coef": check_coef,
    "sigma": check_sigma,
    "drop1": check_drop1,
    "plot": check_plot,
    "simulate": check_simulate,
    "hatvalues": check_hatvalues,
    "cooks_distance": check_cooks_distance,
    "rstudent": check_rstudent,
}
REFUSES = {"stata": "for linear models"}
FORMULA = "y ~ {terms} + (1 | firm)"
KINDS = {
    "lmer": Kind(functools.partial(lmer, REML=False), FORMULA, refuses=REFUSES, own=OWN),
    "lmer by REML": Kind(
        lmer,
        FORMULA,
        refuses={
            **dict.fromkeys(["lrtest", "add1", "step", "stepAIC"], "different fixed effects"),
            "deviance": "REMLcrit",
            **REFUSES,
        },
        own=OWN
        | {
            "logLik": check_restricted_logLik,
            "anova": check_restricted_anova,
            "extractAIC": check_restricted_extractAIC,
        },
    ),
}
