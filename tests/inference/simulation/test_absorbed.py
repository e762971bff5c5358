"""`sim` draws absorbed effects, so that a level's interval is that of a fit with dummies."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rstyle as r

firms = r.data("EmplUK").query("firm <= 30")
firms = firms.assign(jobs=(firms.emp * 10).round())
new = pd.DataFrame({"wage": [20.0, 25, 20], "firm": [1, 1, 9], "year": [1980, 1980, 1984]})
DUMMIES = "jobs ~ wage + factor(firm) + factor(year)"
PAIRS = {
    "feols": lambda: (r.feols("jobs ~ wage | firm + year", firms), r.lm(DUMMIES, firms)),
    "weighted": lambda: (
        r.feols("jobs ~ wage | firm", firms, weights="wage"),
        r.lm("jobs ~ wage + factor(firm)", firms, weights="wage"),
    ),
    "fepois": lambda: (
        r.fepois("jobs ~ wage | firm + year", firms, ssc=r.ssc(K_adj=False)),
        r.glm(DUMMIES, r.poisson, firms),
    ),
    "plm": lambda: (r.plm("jobs ~ wage", firms, effect="twoways"), r.lm(DUMMIES, firms)),
}


@pytest.mark.parametrize("kind", PAIRS)
def test_levels_and_differences_have_the_spread_of_dummies(kind):
    r.set_seed(1)
    absorbed, dummies = (r.sim(fit, new, new.iloc[[1]], num=40_000).qi for fit in PAIRS[kind]())
    assert_allclose(absorbed.ev.std(), dummies.ev.std(), 0.025)
    assert_allclose(absorbed.fd.std(), dummies.fd.std(), 0.025, 1e-9)


def test_clustered_and_bootstrapped_levels_keep_their_effects_error():
    fit = r.feols("jobs ~ wage | firm", firms, cluster="~firm", notes=False)
    own = firms[firms.firm == 1]
    at_means = r.setx(fit, firm=1, wage=own.wage.mean())  # where the slope adds no error
    r.set_seed(1)
    for options in ({}, {"bootstrap": True}):
        found = r.sim(fit, at_means, num=100, **options)
        assert_allclose(found.qi.ev.std(), r.sigma(fit) / len(own) ** 0.5, 0.25)
        assert "as for independent rows" in repr(found)


def test_design_rows_are_refused():
    rows = pd.DataFrame({"wage": [0.0], "(offset)": 1.0})
    with pytest.raises(r.RStyleError, match="which groups they are in"):
        r.sim(r.plm("jobs ~ wage", firms), rows)
