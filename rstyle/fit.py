"""The one object that every fitter returns."""

import functools
from typing import Any

import pandas as pd

from rstyle.core.members import NamedList, with_verbs
from rstyle.export.regress import stata
from rstyle.export.tidy_fits import glance, tidy
from rstyle.export.tidy_rows import augment
from rstyle.formulas.terms import Terms
from rstyle.graphics.added_variable import avPlots
from rstyle.graphics.diagnostics import plot
from rstyle.model.model import Model
from rstyle.printing.text import for_console
from rstyle.simulation.effects import sim_ame
from rstyle.simulation.estimates import sim_apply
from rstyle.simulation.quantities import sim
from rstyle.simulation.scenarios import setx
from rstyle.verbs import components, printout, residual
from rstyle.verbs.anova import anova
from rstyle.verbs.coefficient_tests import coefci, coeftest
from rstyle.verbs.collinearity import vif
from rstyle.verbs.confint import confint, confint_default
from rstyle.verbs.delta_method import deltaMethod
from rstyle.verbs.design_tables import model_frame, model_matrix
from rstyle.verbs.extract import coef, deviance, fitted, formula, nobs, sigma, update, vcov
from rstyle.verbs.heteroskedasticity import bptest
from rstyle.verbs.influence import (
    cooks_distance,
    covratio,
    dfbeta,
    dfbetas,
    dffits,
    hatvalues,
    rstandard,
    rstudent,
)
from rstyle.verbs.influence_measures import influence_measures
from rstyle.verbs.likelihood import AIC, BIC, logLik
from rstyle.verbs.linear_hypothesis import linearHypothesis
from rstyle.verbs.marginal_tests import Anova
from rstyle.verbs.predict import predict
from rstyle.verbs.residual import resid
from rstyle.verbs.sandwich import vcovCL, vcovHC
from rstyle.verbs.single_terms import add1, drop1, extractAIC
from rstyle.verbs.summary import summary

__all__ = ["Fit"]

# What the verbs work with. Tab completion leaves it out.
_WORKINGS = {*dir(Model), *Model.__annotations__} - {"call", "family", "rank", "df_residual"}


@with_verbs
class Fit(Model, NamedList):
    """A fitted model. R's `$` components are its attributes, and the verbs are its methods.

    >>> fit = lm("dist ~ speed", data("cars"))
    >>> fit.df_residual, round(fit.summary().r_squared, 4)
    (48, 0.6511)
    """

    @property
    def coefficients(self) -> pd.Series:
        return coef(self)

    @property
    def residuals(self) -> pd.Series:
        """The working residuals: for a linear model, y - fitted."""
        return self.frame.per_row(functools.partial(residual.working_residuals, self), padded=False)

    @property
    def fitted_values(self) -> pd.Series:
        return self.frame.per_row(self.mu, padded=False)

    @property
    def weights(self) -> pd.Series | None:
        """A linear model's weights, or None; a glm's working weights."""
        if self.is_linear and not self.frame.is_weighted:
            return None
        return self.frame.per_row(
            lambda block: block.or_ones(self.working_weights(block)), padded=False
        )

    @property
    def offset(self) -> pd.Series | None:
        if not self.frame.design.offset_keys:
            return None
        return self.frame.per_row(lambda block: block.or_ones(block.offset), padded=False)

    @property
    def model(self) -> pd.DataFrame:
        return model_frame(self)

    @property
    def terms(self) -> Terms:
        return self.layout.terms

    @property
    def assign(self) -> list[int]:
        return self.layout.assign.tolist()

    xlevels = property(components.factor_levels)
    contrasts = property(components.factor_contrasts)
    na_action = property(components.omitted_rows)
    qr = property(components.decomposition)
    effects = property(components.orthogonal_effects)

    def __repr__(self) -> str:
        return for_console(printout.printout(self.method, self))

    def __getattr__(self, name: str) -> Any:
        """The components that only some fitters give, such as a glm's `iter`."""
        if name.startswith("_") or "method" not in vars(self):
            raise AttributeError(name)
        if name in (own := components.special_components(self)):
            return own[name]()
        return self._refuse(name)

    def __dir__(self) -> list[str]:
        shown = (name for name in super().__dir__() if name[0] == "_" or name not in _WORKINGS)
        return [*shown, *components.special_components(self)]

    # Each verb is a function of a fit, so naming it here makes it a method.
    stata = stata
    tidy = tidy
    glance = glance
    augment = augment
    avPlots = avPlots
    plot = plot
    sim_ame = sim_ame
    sim_apply = sim_apply
    sim = sim
    setx = setx
    anova = anova
    coeftest = coeftest
    coefci = coefci
    vif = vif
    confint = confint
    confint_default = confint_default
    deltaMethod = deltaMethod
    model_matrix = model_matrix
    model_frame = model_frame
    coef = coef
    fitted = fitted
    deviance = deviance
    nobs = nobs
    sigma = sigma
    vcov = vcov
    formula = formula
    update = update
    bptest = bptest
    hatvalues = hatvalues
    rstandard = rstandard
    rstudent = rstudent
    cooks_distance = cooks_distance
    dffits = dffits
    covratio = covratio
    dfbeta = dfbeta
    dfbetas = dfbetas
    influence_measures = influence_measures
    logLik = logLik
    AIC = AIC
    BIC = BIC
    linearHypothesis = linearHypothesis
    Anova = Anova
    predict = predict
    resid = resid
    vcovHC = vcovHC
    vcovCL = vcovCL
    extractAIC = extractAIC
    drop1 = drop1
    add1 = add1
    summary = summary
