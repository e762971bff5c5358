"""Every verb on fits at the edge of what can be fitted: it answers or refuses, and NumPy is silent.

R's answers for these fits are in cases/degenerate.toml.
"""

import contextlib
import functools
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rstyle
from rstyle import Fit, RStyleError, RStyleWarning

ROWS = pd.DataFrame(
    {
        "y": [1.0, 3, 2, 7, 4, 9],
        "x": [1.0, 2, 3, 4, 5, 6],
        "z": [2.0, 1, 5, 3, 8, 4],
        "alone": [0.0, 0, 0, 0, 0, 1],
        "g": list("aabbab"),
    },
    index=range(1, 7),
)
SHAPES = {
    "a perfect fit": ("y ~ x + z", ROWS.assign(y=2 * ROWS.x + 1)),
    "no residual df": ("y ~ x + z", ROWS.head(3)),
    "more columns than rows": ("y ~ x * z + I(x^2)", ROWS.head(3)),
    "one row": ("y ~ x", ROWS.head(1)),
    "a constant response": ("y ~ x + z", ROWS.assign(y=3.0)),
    "a response of zeros": ("y ~ x + z", ROWS.assign(y=0.0)),
    "an empty model": ("y ~ 0", ROWS),
    "only an aliased column": ("y ~ 0 + I(0 * x)", ROWS),
    "leverage of one": ("y ~ x + alone", ROWS),
}
FITTERS = {
    "lm": rstyle.lm,
    "gaussian": lambda formula, d: rstyle.glm(formula, rstyle.gaussian, d),
    "poisson": lambda formula, d: rstyle.glm(formula, rstyle.poisson, d),
    "quasipoisson": lambda formula, d: rstyle.glm(formula, rstyle.quasipoisson, d),
    "binomial": lambda formula, d: rstyle.glm(formula, rstyle.binomial, d.assign(y=d.y > 2)),
}
ARGUMENTS = {
    "add1": ["~ . + I(z^2)"],
    "deltaMethod": ["exp(x)"],
    "emmeans": ["~ x"],
    "emmip": ["~ x"],
    "emtrends": ["~ 1", "x"],
    "linearHypothesis": ["x = 0"],
    **dict.fromkeys(("plot_comparisons", "plot_slopes"), ("x", "x")),
    "plot_predictions": ["x"],
    "sim_ame": ["x"],
    "sim_apply": [np.nansum],
    "vcovCL": ["~ g"],
    "vcovPC": ["~ g"],
}
METHODS = [name for name in rstyle.__all__ if getattr(Fit, name, None) is getattr(rstyle, name)]
QUESTIONS = {
    **{name: lambda fit, n=name: getattr(fit, n)(*ARGUMENTS.get(n, [])) for name in METHODS},
    **{name: lambda fit, n=name: getattr(fit, n) for name in ("effects", "qr", "residuals")},
    "printout": repr,
    "correlations": lambda fit: fit.summary(correlation=True),
    "robust summary": lambda fit: fit.summary(vcov="HC1"),
    "F tests": lambda fit: fit.drop1(test="F"),
    "type III": lambda fit: fit.Anova(type=3),
    "anova of two": lambda fit: rstyle.anova(fit.update(". ~ 1"), fit),
    "intervals": lambda fit: fit.predict(ROWS, interval="confidence", se_fit=True),
    "terms": lambda fit: fit.predict(type="terms", se_fit=True),
    "tidy intervals": lambda fit: fit.tidy(conf_int=True),
    "influential rows": lambda fit: rstyle.summary(fit.influence_measures()),
    "step": lambda fit: rstyle.step(fit, trace=0),
    "cv_glm": lambda fit: rstyle.cv_glm(ROWS.loc[fit.model.index], fit),
    "table": rstyle.regression_table,
}
DRAWING = {"plot", "avPlots", "abline", "termplot"}  # slow, so tried on the linear fits only
DRAWING |= {"emmip", "plot_predictions", "plot_comparisons", "plot_slopes"}
DRAWING |= {"crPlots", "residualPlots", "influencePlot", "qqPlot"}


# What a degenerate fit may give in place of an answer, or beside it.
WARNINGS = [
    "one level in the fitted rows",
    *("did not converge", "leverage (1|one)", "The F test estimates a dispersion", "separation"),
    *("essentially perfect", "only an intercept", "can't be estimated", "may be misleading"),
]
REFUSALS = [
    *("a term of one variable", "is in an interaction"),
    *("not a variable of the model", "has no coefficient", "K= must be", "can't be estimated"),
    *("can't be predicted from the training rows", "residual degrees of freedom", "separation"),
    *("fit is perfect", "fits perfectly", "has no AIC", "no valid starting point", "one cluster"),
    *("can't make this test", "aliased coefficients", "for linear models", "needs more rows"),
    *("a fit that has coefficients", "a term to test", "at least two terms", "a predictor for"),
    *("a term with an estimated coefficient", "needs the data that the model was fitted to"),
    *("has no likelihood", "no distribution to draw", "needs something that varies"),
    *("the powers add nothing", "two more rows than parameters", "needs nested models"),
    *("one level in the fitted rows", "no variable that can change"),
    *("No bandwidth can be chosen", "too few to prewhiten", "at least two periods"),
    *("random or absorbed effects", "needs random effects"),
    *("No variable named", "A hypothesis is empty", "must not be 0"),
]


@contextlib.contextmanager
def only_the_listed_warnings():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", f".*({'|'.join(WARNINGS)})", RStyleWarning)
        yield


@functools.cache
def fit_of(fitter, shape):
    with only_the_listed_warnings():
        return FITTERS[fitter](*SHAPES[shape])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("fitter", FITTERS)
def test_every_verb_answers_or_refuses(fitter, shape):
    fit, faults = fit_of(fitter, shape), {}
    for name, ask in QUESTIONS.items():
        if name in DRAWING and fitter != "lm":
            continue
        try:
            with only_the_listed_warnings():
                repr(ask(fit))
        except RStyleError as error:
            if not any(words in str(error) for words in REFUSALS):
                faults[name] = str(error)
        except Exception as error:
            faults[name] = repr(error)
    assert not faults


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("fitter", FITTERS)
def test_the_fitted_rows_are_predicted(fitter, shape):
    fit = fit_of(fitter, shape)
    with only_the_listed_warnings():
        predicted = fit.predict(SHAPES[shape][1], type="response")
    assert_allclose(predicted, fit.fitted_values, atol=1e-12)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("fitter", FITTERS)
def test_no_new_rows_give_no_predictions(fitter, shape):
    fit, none = fit_of(fitter, shape), ROWS.head(0)
    with only_the_listed_warnings():
        assert fit.predict(none).shape == (0,)
        assert fit.predict(none, interval="confidence").shape == (0, 3)
        assert fit.predict(none, se_fit=True).se_fit.shape == (0,)
        assert len(fit.predict(none, type="terms")) == len(fit.augment(newdata=none)) == 0
