"""The verbs of a likelihood: each agrees with `logLik` of two fits."""

import numpy as np

from tests.kinds import checks, same
from tests.kinds.verbs.wald import numbers, wald_of_z


def ratio(kind):
    return 2 * (float(kind.fitted.logLik()) - float(kind.without_z.logLik()))


def aic_of_z(kind):
    return kind.without_z.AIC() - kind.fitted.AIC()


@checks
def check_logLik(fit, kind):
    wald, df = wald_of_z(fit)
    same(ratio(kind), wald, 0.2)
    assert fit.logLik().df - kind.without_z.logLik().df == df


@checks
def check_AIC(fit, kind):
    same(fit.AIC(), -2 * float(fit.logLik()) + 2 * fit.logLik().df)


@checks
def check_BIC(fit, kind):
    same(fit.BIC(), fit.AIC(k=np.log(fit.nobs())))


@checks
def check_AICc(fit, kind):
    df = fit.logLik().df
    same(fit.AICc(), fit.AIC() + 2 * df * (df + 1) / (fit.nobs() - df - 1))


@checks
def check_extractAIC(fit, kind):
    found = [np.asarray(each.extractAIC())[1] for each in (kind.without_z, fit)]
    same(found[0] - found[1], aic_of_z(kind))


@checks
def check_deviance(fit, kind):
    same(kind.without_z.deviance() - fit.deviance(), ratio(kind))


@checks
def check_lrtest(fit, kind):
    same(fit.lrtest(kind.without_z)["Chisq"].iloc[1], ratio(kind))


@checks
def check_anova(fit, kind):
    found = numbers(kind.without_z.anova(fit), "Chisq", "LR stat.", "L.Ratio", "Deviance", "F")
    same(found[1], ratio(kind), 0.1)


@checks
def check_drop1(fit, kind):
    criteria = fit.drop1()["AIC"]
    same(criteria["z"] - criteria["<none>"], aic_of_z(kind))


@checks
def check_add1(fit, kind):
    criteria = kind.without_z.add1("~ . + z")["AIC"]
    same(criteria["<none>"] - criteria["z"], aic_of_z(kind))


@checks
def check_step(fit, kind):
    assert "v" not in str(kind.fit(terms="x + v + z").step(k=8, trace=0).formula())


@checks
def check_stepAIC(fit, kind):
    chosen = kind.fit(terms="x + v + z").stepAIC(k=8, trace=0)
    assert str(chosen.formula()) == str(kind.fit(terms="x + v + z").step(k=8, trace=0).formula())
