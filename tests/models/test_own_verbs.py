"""A kind of model that answers a verb itself still takes the verb's arguments, and has help."""

import pytest

from rstyle import RStyleError, anova, data, glm, glm_nb, lm, poisson, regsubsets, ridge, summary

FITTERS = {"lm": lm, "glm": lambda formula, d: glm(formula, poisson, d), "glm_nb": glm_nb}


@pytest.fixture(params=FITTERS)
def fit(request):
    return FITTERS[request.param]("Days ~ Sex + Age", data("quine"))


def test_the_defaults_may_be_passed_on_as_a_wrapper_does(fit):
    assert repr(summary(fit, dispersion=None)) == repr(summary(fit))
    assert repr(fit.anova(scale=None, dispersion=None)) == repr(anova(fit))


def test_a_known_variance_under_the_other_kind_s_name_is_told_its_own(fit):
    is_glm = fit.family.name != "gaussian"
    wrong, right = ("scale", "dispersion") if is_glm else ("dispersion", "scale")
    with pytest.raises(RStyleError, match=f"known variance is {right}="):
        anova(fit, **{wrong: 2})


def test_a_linear_model_s_summary_refuses_a_dispersion():
    with pytest.raises(RStyleError, match="dispersion= is for a glm"):
        summary(lm("dist ~ speed", data("cars")), dispersion=2)


@pytest.mark.parametrize("verb", ["summary", "anova", "logLik"])
def test_the_method_has_help(fit, verb):
    assert getattr(fit, verb).__doc__


def test_a_penalized_summary_takes_the_default_dispersion_and_refuses_another():
    fit = ridge("mpg ~ wt + hp", data("mtcars"), 1)
    assert repr(summary(fit, dispersion=None)) == repr(summary(fit))
    with pytest.raises(RStyleError, match="needs standard errors"):
        summary(fit, dispersion=2)


def test_a_method_does_not_list_self_among_its_arguments():
    with pytest.raises(RStyleError, match="it takes 'id'"):
        regsubsets("mpg ~ wt + hp", data("mtcars")).vcov()
