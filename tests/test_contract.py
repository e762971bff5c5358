"""Every verb with every fitter: each pair works, or refuses with a reason."""

import functools
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rstyle
from rstyle import Fit, RStyleError, data

FORMULA = "bwt ~ log(lwt) + factor(race) + smoke"
BINARY = "low ~ log(lwt) + factor(race) + smoke"


def birthwt():
    d = data("birthwt")
    return d.assign(lwt=d.lwt.mask(np.arange(len(d)) % 50 == 0))


FITTERS = {
    "lm": lambda d: rstyle.lm(FORMULA, d),
    "weighted": lambda d: rstyle.lm(FORMULA, d, weights="age - 14", na_action="na.exclude"),
    "aliased": lambda d: rstyle.lm(FORMULA + " + I(2 * smoke) + offset(age)", d),
    "logit": lambda d: rstyle.glm(BINARY, rstyle.binomial, d),
    "Gamma": lambda d: rstyle.glm(FORMULA, rstyle.Gamma("log"), d, na_action="na.exclude"),
    "quasi": lambda d: rstyle.glm(FORMULA, rstyle.quasipoisson, d),
    "glm_nb": lambda d: rstyle.glm_nb(FORMULA, d),
    "zelig": lambda d: rstyle.zelig(BINARY, model="probit", data=d),
    "step": lambda d: rstyle.step(rstyle.lm(FORMULA + " + age", d.dropna()), trace=0),
    "regsubsets": lambda d: rstyle.regsubsets(FORMULA + " + age", d).select(4),
    "ridge": lambda d: rstyle.ridge(FORMULA, d, lambda_=20),
    "lasso": lambda d: rstyle.lasso(BINARY, d, family="binomial", lambda_=0.01),
    "glmnet": lambda d: rstyle.glmnet(FORMULA, data=d).select(20),
}
PENALIZED = {"ridge", "lasso", "glmnet"}
BINOMIAL = {"logit", "zelig", "lasso"}
LINEAR = {"lm", "weighted", "aliased", "step", "regsubsets"}

ARGUMENTS = {
    "add1": ["~ . + ht"],
    "deltaMethod": ["exp(smoke/1000)"],
    "linearHypothesis": ["smoke = 0"],
    "sim_ame": ["smoke"],
    "sim_apply": [np.nansum],
    "vcovCL": ["~ age"],
}
NEED_NO_INFERENCE = {
    *("coef", "fitted", "resid", "predict", "deviance", "nobs", "summary", "update", "formula"),
    *("model_frame", "model_matrix", "tidy", "glance", "augment", "setx", "roc", "auc"),
}
# Who may refuse, besides a penalized fit with a verb that needs inference.
SUITED = {"roc": BINOMIAL, "confusion_matrix": BINOMIAL, "bptest": LINEAR, "stata": LINEAR}
SUITED |= dict.fromkeys(["vif", "deltaMethod", "linearHypothesis"], set(FITTERS) - {"aliased"})
VERBS = [name for name, member in vars(Fit).items() if callable(member) and name[0] != "_"]


@functools.cache
def fit_of(name):
    return FITTERS[name](birthwt())


@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize("fitter", FITTERS)
def test_a_verb_works_or_says_why_not(fitter, verb):
    fit = fit_of(fitter)
    try:
        result = getattr(fit, verb)(*ARGUMENTS.get(verb, []))
    except RStyleError as error:
        if fitter in SUITED.get(verb, FITTERS):
            assert fitter in PENALIZED and verb not in NEED_NO_INFERENCE, error
            assert "penal" in str(error)
    else:
        assert result is not None
        assert repr(result)


@pytest.mark.parametrize("fitter", FITTERS)
def test_every_fitter_gives_the_one_fit(fitter):
    fit = fit_of(fitter)
    assert type(fit) is Fit
    rows = birthwt().loc[fit.fitted_values.index]
    assert_allclose(fit.predict(rows, type="response"), fit.fitted_values)
    assert_allclose(fit.update().coefficients, fit.coefficients, 1e-6)
    assert repr(pickle.loads(pickle.dumps(fit)).summary()) == repr(fit.summary())


@pytest.mark.parametrize("fitter", FITTERS)
def test_every_listed_attribute_is_there(fitter):
    fit, refused = fit_of(fitter), []
    for name in dir(fit):
        try:
            getattr(fit, name)
        except RStyleError:
            refused.append(name)
    assert refused == (["df_residual", "effects", "qr"] if fitter in PENALIZED else [])


def test_a_wide_penalized_fit_counts_only_its_nonzero_coefficients():
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(20, 19)), rng.poisson(3, 20)
    fit = rstyle.glmnet(x, y, family="poisson").select(0.2)
    assert fit.rank == np.count_nonzero(fit.coefficients) < 20
    assert_allclose((fit.resid("deviance") ** 2).sum(), fit.deviance())
    assert_allclose(fit.predict(x, type="response"), fit.fitted_values)


@pytest.mark.parametrize("given", [None, "no"])
def test_a_flag_takes_only_true_or_false(given):
    with pytest.raises(RStyleError, match="lower_tail= must be True or False"):
        rstyle.pnorm(1, lower_tail=given)
    with pytest.raises(RStyleError, match="intercept= must be True or False"):
        rstyle.regsubsets(FORMULA, birthwt(), intercept=given)


def test_a_bootstrap_does_not_swallow_the_warnings_of_another_thread():
    def warning_elsewhere(x):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(rstyle.qnorm, 2).result()
        return x

    with pytest.warns(rstyle.RStyleWarning):
        fit = rstyle.lm("dist ~ warning_elsewhere(speed)", data("cars"))
    with pytest.warns(rstyle.RStyleWarning) as caught:
        result = rstyle.sim_apply(fit, np.sum, num=3, bootstrap=True)
    assert len(caught) == 3
    assert result.notes == ("From 3 bootstrap refits.",)
