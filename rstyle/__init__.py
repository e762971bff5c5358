"""R's linear modelling in Python: R's formulas, R's numbers and R's printout.

>>> from rstyle import *
>>> coef(lm("dist ~ speed", data("cars")))
(Intercept)       speed
 -17.579095    3.932409
"""

from rstyle.core.errors import RStyleError, RStyleWarning
from rstyle.core.settings import options
from rstyle.datasets.catalogue import data
from rstyle.export.regress import stata
from rstyle.export.side_by_side import regression_table
from rstyle.export.tidy_fits import glance, tidy
from rstyle.export.tidy_rows import augment
from rstyle.fit import Fit
from rstyle.fitters.bootstrap import boot
from rstyle.fitters.cross_validation import cross_validate, cv_glm, rmse
from rstyle.fitters.glm import glm
from rstyle.fitters.lm import lm
from rstyle.fitters.negative_binomial import glm_nb
from rstyle.fitters.penalized.glmnet import cv_glmnet, glmnet
from rstyle.fitters.penalized.shrinkage import lasso, ridge
from rstyle.fitters.step import step
from rstyle.fitters.subsets.entry import regsubsets
from rstyle.fitters.zelig import zelig
from rstyle.graphics.added_variable import avPlots
from rstyle.graphics.additions import abline, lines, points, text
from rstyle.graphics.bands import plot_ci
from rstyle.graphics.boxes import boxplot
from rstyle.graphics.canvas import par
from rstyle.graphics.diagnostics import plot
from rstyle.graphics.distribution import hist, qqline, qqnorm
from rstyle.graphics.legends import legend
from rstyle.graphics.scatter import pairs
from rstyle.io.delimited import read_csv
from rstyle.io.excel import read_excel
from rstyle.io.readstat import read_sas, read_sav
from rstyle.io.rfiles import load, read_rds
from rstyle.io.stata import read_dta
from rstyle.model.family_names import (
    Gamma,
    binomial,
    gaussian,
    inverse_gaussian,
    poisson,
    quasibinomial,
    quasipoisson,
)
from rstyle.rlang.library.bases import poly, scale
from rstyle.rlang.library.binning import cut
from rstyle.rlang.library.contrast_matrices import (
    contr_helmert,
    contr_poly,
    contr_sum,
    contr_treatment,
    contrasts,
)
from rstyle.rlang.library.correlation import cor, cov, var
from rstyle.rlang.library.distributions import (
    dnorm,
    pchisq,
    pf,
    plogis,
    pnorm,
    pt,
    qchisq,
    qf,
    qlogis,
    qnorm,
    qt,
)
from rstyle.rlang.library.factors import factor, relevel
from rstyle.rlang.library.frames import data_frame, names
from rstyle.rlang.library.random import rbinom, rexp, rnorm, rpois, runif, sample, set_seed
from rstyle.rlang.library.sequences import seq, which_max, which_min
from rstyle.rlang.library.smoothing import lowess
from rstyle.rlang.library.splines import bs, ns
from rstyle.rlang.library.summaries import fivenum, mean, median, quantile, sd
from rstyle.rlang.library.vectors import diff, rep
from rstyle.rlang.values import FALSE, TRUE
from rstyle.simulation.effects import sim_ame
from rstyle.simulation.estimates import sim_apply
from rstyle.simulation.quantities import sim
from rstyle.simulation.scenarios import setx
from rstyle.verbs.anova import anova
from rstyle.verbs.coefficient_tests import coefci, coeftest
from rstyle.verbs.collinearity import vif
from rstyle.verbs.confint import confint, confint_default
from rstyle.verbs.confusion import confusion_matrix
from rstyle.verbs.delta_method import deltaMethod
from rstyle.verbs.design_tables import model_frame, model_matrix
from rstyle.verbs.discrimination import auc, ci_auc, roc, roc_test
from rstyle.verbs.extract import (
    coef,
    coefficients,
    deviance,
    df_residual,
    fitted,
    fitted_values,
    formula,
    nobs,
    sigma,
    update,
    vcov,
    weights,
)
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
from rstyle.verbs.residual import resid, residuals
from rstyle.verbs.sandwich import vcovCL, vcovHC
from rstyle.verbs.single_terms import add1, drop1, extractAIC
from rstyle.verbs.summary import summary
from rstyle.verbs.tabulation import table

# isort: split
# These modules export nothing: they teach the verbs above other kinds of object.
from rstyle.export import tidy_draws as _export_tidy_draws  # noqa: F401
from rstyle.export import tidy_results as _export_tidy_results  # noqa: F401
from rstyle.graphics import densities as _plots_densities  # noqa: F401
from rstyle.graphics import roc_curves as _plots_roc_curves  # noqa: F401
from rstyle.graphics import selection as _plots_selection  # noqa: F401
from rstyle.verbs import describe as _verbs_describe  # noqa: F401
from rstyle.verbs import penalized as _verbs_penalized  # noqa: F401
from rstyle.verbs import penalized_path as _verbs_penalized_path  # noqa: F401
from rstyle.verbs import subsets as _verbs_subsets  # noqa: F401

__version__ = "0.1.0"

__all__ = [
    "AIC",
    "BIC",
    "FALSE",
    "TRUE",
    "Anova",
    "Fit",
    "Gamma",
    "RStyleError",
    "RStyleWarning",
    "abline",
    "add1",
    "anova",
    "auc",
    "augment",
    "avPlots",
    "binomial",
    "boot",
    "boxplot",
    "bptest",
    "bs",
    "ci_auc",
    "coef",
    "coefci",
    "coefficients",
    "coeftest",
    "confint",
    "confint_default",
    "confusion_matrix",
    "contr_helmert",
    "contr_poly",
    "contr_sum",
    "contr_treatment",
    "contrasts",
    "cooks_distance",
    "cor",
    "cov",
    "covratio",
    "cross_validate",
    "cut",
    "cv_glm",
    "cv_glmnet",
    "data",
    "data_frame",
    "deltaMethod",
    "deviance",
    "df_residual",
    "dfbeta",
    "dfbetas",
    "dffits",
    "diff",
    "dnorm",
    "drop1",
    "extractAIC",
    "factor",
    "fitted",
    "fitted_values",
    "fivenum",
    "formula",
    "gaussian",
    "glance",
    "glm",
    "glm_nb",
    "glmnet",
    "hatvalues",
    "hist",
    "influence_measures",
    "inverse_gaussian",
    "lasso",
    "legend",
    "linearHypothesis",
    "lines",
    "lm",
    "load",
    "logLik",
    "lowess",
    "mean",
    "median",
    "model_frame",
    "model_matrix",
    "names",
    "nobs",
    "ns",
    "options",
    "pairs",
    "par",
    "pchisq",
    "pf",
    "plogis",
    "plot",
    "plot_ci",
    "pnorm",
    "points",
    "poisson",
    "poly",
    "predict",
    "pt",
    "qchisq",
    "qf",
    "qlogis",
    "qnorm",
    "qqline",
    "qqnorm",
    "qt",
    "quantile",
    "quasibinomial",
    "quasipoisson",
    "rbinom",
    "read_csv",
    "read_dta",
    "read_excel",
    "read_rds",
    "read_sas",
    "read_sav",
    "regression_table",
    "regsubsets",
    "relevel",
    "rep",
    "resid",
    "residuals",
    "rexp",
    "ridge",
    "rmse",
    "rnorm",
    "roc",
    "roc_test",
    "rpois",
    "rstandard",
    "rstudent",
    "runif",
    "sample",
    "scale",
    "sd",
    "seq",
    "set_seed",
    "setx",
    "sigma",
    "sim",
    "sim_ame",
    "sim_apply",
    "stata",
    "step",
    "summary",
    "table",
    "text",
    "tidy",
    "update",
    "var",
    "vcov",
    "vcovCL",
    "vcovHC",
    "vif",
    "weights",
    "which_max",
    "which_min",
    "zelig",
]
