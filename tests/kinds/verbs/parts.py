"""The verbs that hand over a part of a fit, or predict."""

import numpy as np
import pytest

import rstyle
from tests.kinds import checks, same, sample


@checks
def check_coef(fit, kind):
    assert np.isin(np.ravel(fit.coef()), fit.estimates).all()
    assert kind.row.estimate in np.ravel(fit.coef())


@checks
def check_fixef(fit, kind):
    with pytest.raises(rstyle.RStyleError, match="random or absorbed effects"):
        fit.fixef()


@checks
def check_formula(fit, kind):
    assert str(fit.formula()) == kind.formula.format(terms="x + g + z")


@checks
def check_nobs(fit, kind):
    assert fit.nobs() == len(sample())


@checks
def check_model_frame(fit, kind):
    same(fit.model_frame()["z"], sample().z)


@checks
def check_model_matrix(fit, kind):
    same(fit.model_matrix()["gb"], sample().g == "b")


@checks
def check_update(fit, kind):
    same(fit.update(". ~ . - z").estimates, kind.without_z.estimates)
    same(fit.update(data=sample(seed=4)).estimates, kind.fit(sample(seed=4)).estimates)


@checks
def check_fitted(fit, kind):
    assert fit.fitted().index.equals(sample().index)
    same(fit.fitted(), kind.means(sample()))


@checks
def check_predict(fit, kind):
    """New rows replay the design, whichever levels they hold. A gap gives a gap."""
    d = sample()
    is_chosen = (d.g == "c").to_numpy()
    same(kind.means(d[is_chosen][::-1]), kind.means(d)[is_chosen][::-1])
    gap = kind.means(d.assign(z=d.z.mask(d.year == 0)))
    assert ((d.year == 0).to_numpy() == np.isnan(gap).T).all()


@checks
def check_resid(fit, kind):
    response = sample()[kind.formula.split()[0]]
    same(fit.resid(type="response"), response - fit.fitted())


@checks
def check_summary(fit, kind):
    printout = repr(fit.summary())
    assert "gb" in printout
    assert "nan" not in printout


@checks
def check_tidy(fit, kind):
    table = fit.tidy()
    assert np.isin(fit.estimates, table.estimate).all()
    same(table.std_error[table.estimate == kind.row.estimate], [kind.row.std_error])


@checks
def check_glance(fit, kind):
    assert fit.glance()["nobs"].item() == fit.nobs()


@checks
def check_augment(fit, kind):
    same(fit.augment()["z"], sample().z)
    assert any(name.startswith((".fitted", ".pred")) for name in fit.augment())
