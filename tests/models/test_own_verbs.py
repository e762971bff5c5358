"""A kind of model that answers a verb itself still takes the verb's arguments, and has help."""

import pytest

from rstyle import RStyleError, anova, data, glm, glm_nb, lm, poisson, summary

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
