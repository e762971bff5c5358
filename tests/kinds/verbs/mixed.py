"""The verbs of random effects, on a kind with an intercept for each firm."""

import numpy as np

from tests.kinds import checks, same, sample


@checks
def check_ranef(fit, kind):
    effects = fit.ranef().firm["(Intercept)"].to_numpy()
    same(fit.predict() - fit.predict(re_form="~0"), effects[sample().firm])


@checks
def check_VarCorr(fit, kind):
    """A variance is about the mean square of the modes, plus their conditional variance."""
    modes = fit.ranef().to_frame()
    same(fit.VarCorr().firm.iloc[0, 0], np.mean(modes.condval**2 + modes.condsd**2), 0.1)


@checks
def check_isSingular(fit, kind):
    assert not fit.isSingular()
    assert fit.isSingular(tol=100)


@checks
def check_ngrps(fit, kind):
    assert fit.ngrps().to_dict() == {"firm": 30}


@checks
def check_REMLcrit(fit, kind):
    assert 0 <= fit.REMLcrit() + 2 * fit.update(REML=True).logLik() < 0.1


@checks
def check_ranova(fit, kind):
    table = fit.ranova()
    same(table["logLik"].iloc[0], float(fit.logLik()))
    assert table["Df"]["(1 | firm)"] == 1
    assert table["LRT"]["(1 | firm)"] > 0


@checks
def check_refit(fit, kind):
    new = fit.simulate()["sim_1"]
    same(fit.refit(new).estimates, kind.fit(sample().assign(y=new, count=new, won=new)).estimates)
