"""`plm` against `lm` and against generalized least squares, on shuffled panels with gaps."""

import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from rstyle import RStyleError, RStyleWarning, lm, model_matrix, pdata_frame, plm, vcovHC
from tests.kinds import same, sample

INDEX = ["firm", "year"]
DUMMIES = {"individual": "factor(firm)", "time": "factor(year)"}
DUMMIES["twoways"] = " + ".join(DUMMIES.values())


@pytest.fixture(params=range(3))
def d(request):
    firms, years = [(30, 10), (7, 25), (12, 12)][request.param]
    return sample(firms, years, request.param).sample(frac=0.75, random_state=1)


@pytest.mark.parametrize("effect", DUMMIES)
def test_within_is_lm_with_dummies(d, effect):
    fit, plain = (
        plm("y ~ x + g", d, effect=effect, index=INDEX),
        lm(f"y ~ x + g + {DUMMIES[effect]}", d),
    )
    same(fit.summary().coefficients, plain.summary().coefficients.iloc[1:4])
    assert fit.resid().index.equals(d.index)
    same(fit.resid(), plain.resid())
    new = d.assign(x=d.v).iloc[::3]
    same(fit.predict(new), plain.predict(new))


def test_disconnected_groups_cost_their_degrees_of_freedom():
    d = sample().query("(firm < 10) == (year < 4)")
    fit = plm("y ~ x", d, effect="twoways", index=INDEX)
    plain = lm(f"y ~ x + {DUMMIES['twoways']}", d)
    same(fit.summary().coefficients, plain.summary().coefficients.loc[["x"]])
    same(fit.fixef("twoways") + fit.coef().item() * d.x, plain.fitted())
    with pytest.raises(RStyleError, match="share no period"):
        fit.fixef()


@pytest.mark.parametrize("effect", DUMMIES)
def test_random_is_generalized_least_squares(d, effect):
    d = d.assign(y=d.y + np.sin(d.year))
    fit = plm("y ~ x + z", d, effect=effect, model="random", index=INDEX)
    variances, x = fit.ercomp.sigma2, model_matrix("~ x + z", d).to_numpy()
    errors = variances["idios"] * np.eye(len(d))
    for name, column in (("id", d.firm.to_numpy()), ("time", d.year.to_numpy())):
        errors += variances.get(name, 0) * np.equal.outer(column, column)
    weighted = np.linalg.solve(errors, x).T
    same(fit.coef(), np.linalg.solve(weighted @ x, weighted @ d.y))
    same(fit.vcov(), np.linalg.inv(weighted @ x) * fit.sigma() ** 2 / variances["idios"])


def test_differences_and_means_are_lm_on_those(d):
    by_firm = d.sort_values("year").groupby("firm")[["y", "x"]]
    for model, rows in (("fd", by_firm.diff().dropna()), ("between", by_firm.mean())):
        fit, plain = plm("y ~ x", d, model=model, index=INDEX), lm("y ~ x", rows)
        same(fit.summary().coefficients, plain.summary().coefficients)
        same(np.sort(fit.resid()), np.sort(plain.resid()))


def test_the_sandwiches_of_differences_count_their_own_rows(d):
    rows = d.sort_values("year").groupby("firm")[["y", "x"]].diff().dropna()
    fit, plain = plm("y ~ x", d, model="fd", index=INDEX), lm("y ~ x", rows)
    same(fit.resid(), plain.resid().loc[fit.resid().index])
    for name in ("HC1", "HC3"):
        same(fit.coeftest(name), plain.coeftest(name))


@pytest.mark.parametrize("spelt", [int, str, lambda year: pd.Timestamp(2000 + year, 1, 1)])
def test_a_lag_is_the_units_row_of_the_period_before(d, spelt):
    before = d.assign(year=d.year + 1).set_index(INDEX).x.rename("before")
    expected = plm("y ~ before", d.join(before, on=INDEX), index=INDEX)
    d = d.assign(year=d.year.map(spelt))
    fit = pickle.loads(pickle.dumps(plm("y ~ lag(x)", d, index=INDEX)))
    same(fit.coef(), expected.coef())
    same(fit.update().predict(d).dropna(), expected.predict())


def test_the_effects_tests_are_those_of_dummies(d):
    effects = plm("y ~ x", d, index=INDEX).fixef(type="dmean").summary()
    plain = lm("y ~ 0 + factor(firm) + x", d)
    counts = d.firm.value_counts().sort_index().to_numpy()
    contrasts = np.eye(len(counts)) - counts / len(d)
    variances = contrasts @ plain.vcov().to_numpy()[:-1, :-1] @ contrasts.T
    same(effects["Std. Error"], np.sqrt(variances.diagonal()))


def test_an_absorbed_regressor_is_never_a_number(d):
    d = d.assign(size=np.log(d.firm + 2))
    with pytest.warns(RStyleWarning, match="'size' has no variation within units"):
        fit = plm("y ~ size + x", d, index=INDEX)
    assert list(vcovHC(fit)) == list(fit.coef().index) == ["x"]
    same(fit.predict(d), fit.predict())
    with pytest.warns(RStyleWarning, match="can't be estimated"):
        assert fit.predict(d.assign(size=d["size"] + 1)).isna().all()


def test_pdata_frame_leaves_its_input_alone(d):
    before = d.copy()
    same(plm("y ~ lag(x)", pdata_frame(d, INDEX)).coef(), plm("y ~ lag(x)", d, index=INDEX).coef())
    pd.testing.assert_frame_equal(d, before)


def test_dask_is_refused():
    with pytest.raises(RStyleError, match=r"plm\(\) needs all the rows"):
        plm("y ~ x", dd.from_pandas(sample()[[*INDEX, "x", "y"]], npartitions=2))
