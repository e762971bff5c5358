"""The verbs of a covariance: each tells the same story of z's slope."""

import numpy as np
import pandas as pd
import pytest

from tests.kinds import checks, same, sample


def numbers(table, *headings):
    return table[next(name for name in headings if name in table)].to_numpy()


def assert_near_wald(intervals, kind, share):
    low, high = intervals.loc[kind.slope]
    assert low < kind.row.estimate < high
    assert high - low == pytest.approx(2 * 1.96 * kind.row.std_error, rel=share)


@checks
def check_vcov(fit, kind):
    covariance = fit.vcov()
    assert np.linalg.eigvalsh(covariance).min() > 0
    same(covariance.loc[kind.slope, kind.slope], kind.row.std_error**2)


@checks
def check_confint(fit, kind):
    assert_near_wald(fit.confint(kind.slope), kind, 0.1)


@checks
def check_confint_default(fit, kind):
    assert_near_wald(fit.confint_default(), kind, 1e-4)


@checks
def check_coefci(fit, kind):
    assert_near_wald(fit.coefci(), kind, 0.05)


@checks
def check_coeftest(fit, kind):
    same(fit.coeftest().loc[kind.slope].iloc[:2], [kind.row.estimate, kind.row.std_error])


@checks
def check_deltaMethod(fit, kind):
    estimate = np.exp(kind.row.estimate)
    found = fit.deltaMethod(f"exp(`{kind.slope}`)").iloc[0, :2]
    same(found, [estimate, estimate * kind.row.std_error])


@checks
def check_linearHypothesis(fit, kind):
    found = numbers(fit.linearHypothesis(f"{kind.slope} = 0"), "F", "Chisq")[1]
    same(found, (kind.row.estimate / kind.row.std_error) ** 2)


def wald_of_z(fit):
    names = [name for name in fit.parameter_names if name.endswith("z")]
    estimates = pd.Series(fit.estimates, fit.parameter_names)[names]
    return estimates @ np.linalg.solve(fit.vcov().loc[names, names], estimates), len(names)


@checks
def check_waldtest(fit, kind):
    same(fit.waldtest(kind.without_z, test="Chisq")["Chisq"].iloc[1], wald_of_z(fit)[0])


@checks
def check_Anova(fit, kind):
    """A likelihood ratio is near its Wald statistic."""
    table = fit.Anova().loc[["z"]]
    same(numbers(table, "LR Chisq", "Chisq", "F value", "F")[0], wald_of_z(fit)[0], 0.2)


@checks
def check_vcovHC(fit, kind):
    """The model is nearly right, so its sandwich is near its own covariance."""
    robust = fit.vcovHC(type="HC0").loc[kind.slope, kind.slope]
    assert np.sqrt(robust) == pytest.approx(kind.row.std_error, rel=0.25)


@checks
def check_vcovCL(fit, kind):
    alone = fit.vcovCL(np.arange(len(sample())), type="HC0", cadjust=False)
    same(alone, fit.vcovHC(type="HC0"))


@checks
def check_vif(fit, kind):
    """The predictors are independent."""
    inflation = np.asarray(fit.vif())
    assert np.all((inflation[:, 0] > 0.999) & (inflation[:, 0] < 1.3))
