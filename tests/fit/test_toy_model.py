"""The model in docs/architecture.md: every verb gives glm's answer, or names what it lacks."""

import re
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pytest
from numpy.testing import assert_allclose

import rstyle as r

PAGE = Path(r.__file__).parents[1] / "docs" / "architecture.md"
FORMULA = "breaks ~ wool + tension + u + offset(log(e))"


def numbers(table):
    return table.select_dtypes("number")


ANSWERS = {
    **dict.fromkeys(["AIC", "BIC", "coef", "coefci", "coeftest", "confint", "confint_default"]),
    **dict.fromkeys(["extractAIC", "fitted", "model_matrix", "nobs", "vcov", "Anova"]),
    "AICc": None,
    "lrtest": lambda fit: fit.lrtest("u"),
    "stepAIC": lambda fit: fit.stepAIC(trace=0, k=10).coef(),
    "waldtest": lambda fit: fit.waldtest("u", test="Chisq"),
    "add1": lambda fit: fit.add1("~ . + g")["AIC"],
    "anova": lambda fit: fit.update(". ~ . - u").anova(fit, test="Chisq").iloc[1, -1],
    "augment": lambda fit: fit.augment(type_predict="response")[".fitted"],
    "deltaMethod": lambda fit: fit.deltaMethod("woolB / u"),
    "deviance": lambda fit: fit.deviance() - fit.update(". ~ . - u").deviance(),
    "drop1": lambda fit: fit.drop1()["AIC"],
    "formula": lambda fit: str(fit.formula()) == FORMULA,
    "glance": lambda fit: fit.glance()[["logLik", "AIC", "nobs"]],
    "linearHypothesis": lambda fit: fit.linearHypothesis("woolB = 0").iloc[1],
    "logLik": lambda fit: float(fit.logLik()),
    "model_frame": lambda fit: numbers(fit.model_frame()),
    "predict": lambda fit: fit.predict(breaks()[::-1], type="response"),
    "setx": lambda fit: fit.setx(u=1).x,
    "sim": lambda fit: [fit.sim(fit.setx(), num=10**5).qi.pv.to_numpy().std().round(0)],
    "sim_ame": lambda fit: fit.sim_ame("u", num=2).estimate,
    "sim_apply": lambda fit: fit.sim_apply(np.exp, num=2).estimate,
    "simulate": lambda fit: fit.update(weights="0 * w + 1").simulate(4000).mean(axis=None).round(),
    "step": lambda fit: fit.step(trace=0, k=10).coef(),
    "summary": lambda fit: fit.summary().coefficients,
    "tidy": lambda fit: numbers(fit.tidy()),
    "update": lambda fit: fit.update(subset="g > 2").coef(),
    "vcovCL": lambda fit: fit.vcovCL("~ g"),
    "vcovHC": lambda fit: fit.vcovHC("HC0"),
    "vif": None,
}
REFUSALS = {
    "hatvalues": "needs a least-squares problem",
    "resid": "needs a mean with a single linear predictor",
    "stata": "is for linear models",
}


def breaks():
    rng = np.random.default_rng(1)
    return r.data("warpbreaks").assign(
        g=np.arange(54) % 9, u=rng.normal(size=54), e=rng.uniform(1, 2, 54), w=1 + np.arange(54) % 3
    )


@pytest.fixture(scope="module")
def counts():
    (code,) = re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.S)
    assert len(code.splitlines()) < 45
    exec(code, names := {"__name__": "toy"})
    return names["counts"]


@pytest.fixture(scope="module")
def glm():
    return r.glm(FORMULA, r.poisson, breaks(), weights="w", epsilon=1e-14)


@pytest.mark.parametrize("verb", ANSWERS)
def test_a_verb_gives_glms_answer(verb, counts, glm):
    answer = ANSWERS[verb] or getattr(r, verb)
    r.set_seed(1)
    found, wanted = answer(counts(FORMULA, breaks(), weights="w")), answer(glm)
    assert_allclose(np.asarray(found, float), np.asarray(wanted, float), rtol=1e-5, atol=1e-12)


@pytest.mark.parametrize("verb", sorted(REFUSALS))
def test_a_refusal_says_what_the_model_lacks(verb, counts):
    with pytest.raises(r.RStyleError, match=REFUSALS[verb]):
        getattr(r, verb)(counts(FORMULA, breaks()))


def test_it_runs_on_dask(counts, glm):
    fit = counts(FORMULA, dd.from_pandas(breaks(), npartitions=3), weights="w")
    assert_allclose(fit.summary().coefficients, glm.summary().coefficients, rtol=1e-6)
