"""The verbs that draw: each centres on what `predict` gives."""

import numpy as np
import pandas as pd
import pytest

from tests.kinds import checks, same, sample


@checks
def check_setx(fit, kind):
    found = fit.setx(z=[1, 2]).table
    same(found["z"], [1, 2])
    same(found["x"], [sample().x.mean()] * 2)


@checks
def check_sim(fit, kind):
    row = sample().iloc[[7]]
    draws = np.asarray(fit.sim(row, num=2000).qi.ev)
    assert (abs(np.median(draws, axis=0) - kind.means(row).ravel()) < 0.2 * draws.std(axis=0)).all()


@checks
def check_sim_apply(fit, kind):
    draws = np.ravel(fit.sim_apply(lambda parameters: parameters[kind.slope], num=2000).draws)
    assert abs(draws.mean() - kind.row.estimate) < 0.1 * kind.row.std_error
    assert draws.std() == pytest.approx(kind.row.std_error, rel=0.1)


@checks
def check_sim_ame(fit, kind):
    d = sample()
    slopes = (kind.means(d.assign(z=d.z + 1e-4)) - kind.means(d.assign(z=d.z - 1e-4))) / 2e-4
    same(np.ravel(fit.sim_ame("z", num=2).estimate), np.ravel(slopes.mean(axis=0)), 1e-4)


@checks
def check_simulate(fit, kind):
    draws, means = fit.simulate(200), kind.means(sample())
    if isinstance(kinds := draws.iloc[:, 0].dtype, pd.CategoricalDtype):
        draws, means = draws == kinds.categories[0], means[:, 0]
    assert np.corrcoef(draws.mean(axis=1), means)[0, 1] > 0.9
    assert draws.mean(axis=None) == pytest.approx(means.mean(), rel=0.05)
