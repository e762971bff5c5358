"""R's linear modelling in Python: R's formulas, R's numbers and R's printout.

>>> from rstyle import *
>>> coef(lm("dist ~ speed", data("cars")))
(Intercept)       speed
 -17.579095    3.932409
"""

from typing import TYPE_CHECKING

from rstyle.core import exports as _exports

# Type checkers and editors read these lines. So does core/exports.py, which imports each name when
# it is first asked for.
if TYPE_CHECKING:
    from rstyle.classical.by_group import aggregate, tapply
    from rstyle.classical.flat_table import ftable
    from rstyle.classical.grids import expand_grid
    from rstyle.classical.hypotheses.association import cor_test
    from rstyle.classical.hypotheses.contingency import chisq_test, fisher_test, mcnemar_test
    from rstyle.classical.hypotheses.means import oneway_test, t_test
    from rstyle.classical.hypotheses.multiple import p_adjust
    from rstyle.classical.hypotheses.pairwise import pairwise_t_test
    from rstyle.classical.hypotheses.power import power_prop_test, power_t_test
    from rstyle.classical.hypotheses.proportions import binom_test, prop_test
    from rstyle.classical.hypotheses.ranks import friedman_test, kruskal_test, wilcox_test
    from rstyle.classical.hypotheses.shapes import ks_test, shapiro_test
    from rstyle.classical.hypotheses.variances import bartlett_test, leveneTest, var_test
    from rstyle.classical.margins import addmargins, margin_table, prop_table
    from rstyle.classical.tabulation import table, xtabs
    from rstyle.core.errors import RStyleError, RStyleWarning
    from rstyle.core.settings import options
    from rstyle.datasets.catalogue import data
    from rstyle.families.names import (
        Gamma,
        binomial,
        gaussian,
        inverse_gaussian,
        poisson,
        quasibinomial,
        quasipoisson,
    )
    from rstyle.families.quasi import quasi
    from rstyle.fit.base import Fit
    from rstyle.graphics.additions import abline, lines, points, rug, segments, text, title
    from rstyle.graphics.bars import barplot
    from rstyle.graphics.boxes import boxplot
    from rstyle.graphics.canvas import par
    from rstyle.graphics.correlogram import acf, pacf
    from rstyle.graphics.densities import density
    from rstyle.graphics.ecdf import ecdf
    from rstyle.graphics.groups import interaction_plot, stripchart
    from rstyle.graphics.histograms import hist
    from rstyle.graphics.legends import legend
    from rstyle.graphics.qq import halfnorm, qqline, qqnorm, qqplot
    from rstyle.graphics.scatter import pairs
    from rstyle.graphics.series import curve, matplot
    from rstyle.inference.classification.confusion import confusion_matrix
    from rstyle.inference.classification.coordinates import coords
    from rstyle.inference.classification.discrimination import auc, ci_auc, roc, roc_test
    from rstyle.inference.coefficients.aliases import alias
    from rstyle.inference.coefficients.coeftest import coefci, coeftest
    from rstyle.inference.coefficients.collinearity import vif
    from rstyle.inference.coefficients.confint import confint, confint_default
    from rstyle.inference.coefficients.delta_method import deltaMethod
    from rstyle.inference.coefficients.linear_hypothesis import linearHypothesis
    from rstyle.inference.coefficients.summary import summary
    from rstyle.inference.comparison.anova import anova
    from rstyle.inference.comparison.criteria import AIC, BIC, AICc, logLik
    from rstyle.inference.comparison.marginal_tests import Anova
    from rstyle.inference.comparison.nested import lrtest, waldtest
    from rstyle.inference.comparison.single_terms import add1, drop1, extractAIC
    from rstyle.inference.covariance.clustered import vcovCL
    from rstyle.inference.covariance.panel import vcovPC, vcovPL
    from rstyle.inference.covariance.parts import bread, estfun, meat, sandwich
    from rstyle.inference.covariance.sandwich import vcovHC
    from rstyle.inference.covariance.serial import (
        NeweyWest,
        bwAndrews,
        bwNeweyWest,
        kernHAC,
        vcovHAC,
    )
    from rstyle.inference.design_tables import model_frame, model_matrix
    from rstyle.inference.effects.datagrid import datagrid
    from rstyle.inference.effects.marginal import (
        avg_comparisons,
        avg_predictions,
        avg_slopes,
        comparisons,
        predictions,
        slopes,
    )
    from rstyle.inference.effects.plots import plot_comparisons, plot_predictions, plot_slopes
    from rstyle.inference.effects.simulated import sim_ame
    from rstyle.inference.extract import (
        coef,
        coefficients,
        deviance,
        df_residual,
        family,
        fitted,
        fitted_values,
        fixef,
        formula,
        nobs,
        sigma,
        update,
        vcov,
        weights,
    )
    from rstyle.inference.influence.added_variable import avPlots
    from rstyle.inference.influence.curvature import residualPlots
    from rstyle.inference.influence.influence_plot import influencePlot
    from rstyle.inference.influence.measures import influence_measures
    from rstyle.inference.influence.outliers import outlierTest
    from rstyle.inference.influence.plots import plot
    from rstyle.inference.influence.quantile_plots import qqPlot
    from rstyle.inference.influence.row_measures import (
        cooks_distance,
        covratio,
        dfbeta,
        dfbetas,
        dffits,
        hat,
        hatvalues,
        lm_influence,
        rstandard,
        rstudent,
        stdres,
        studres,
    )
    from rstyle.inference.influence.term_plots import crPlots, termplot
    from rstyle.inference.means.emmeans import contrast, emmeans, ref_grid, regrid
    from rstyle.inference.means.emmeans import test as test
    from rstyle.inference.means.emmip import emmip
    from rstyle.inference.means.trends import emtrends
    from rstyle.inference.prediction.predict import predict
    from rstyle.inference.prediction.residuals import resid, residuals
    from rstyle.inference.simulation.bands import plot_ci
    from rstyle.inference.simulation.estimates import sim_apply
    from rstyle.inference.simulation.responses import simulate
    from rstyle.inference.simulation.setx import setx
    from rstyle.inference.simulation.sim import sim
    from rstyle.inference.simultaneous.glht import adjusted, glht
    from rstyle.inference.simultaneous.hypotheses import mcp
    from rstyle.inference.specification.boxcox import boxcox
    from rstyle.inference.specification.breusch_pagan import bptest
    from rstyle.inference.specification.linearity import resettest
    from rstyle.inference.specification.power_transform import powerTransform
    from rstyle.inference.specification.serial import bgtest, durbinWatsonTest, dwtest
    from rstyle.inference.specification.variance import gqtest, ncvTest
    from rstyle.io.delimited import read_csv
    from rstyle.io.excel import read_excel
    from rstyle.io.readstat import read_sas, read_sav
    from rstyle.io.rfiles import load, read_rds
    from rstyle.io.spaced import read_table
    from rstyle.io.stata import read_dta
    from rstyle.models.censored.tobit import tobit
    from rstyle.models.components.prcomp import prcomp
    from rstyle.models.components.regression import pcr, plsr
    from rstyle.models.components.verbs import (
        MSEP,
        R2,
        RMSEP,
        biplot,
        explvar,
        loadings,
        scores,
        screeplot,
        validationplot,
    )
    from rstyle.models.fixed_effects.errors import ssc
    from rstyle.models.fixed_effects.feols import feols, fepois, fitstat, wald
    from rstyle.models.fixed_effects.plots import iplot
    from rstyle.models.generalized.glm import glm
    from rstyle.models.gls.gls import gls, glsControl
    from rstyle.models.gls.intervals import intervals
    from rstyle.models.gls.structures import (
        corAR1,
        corCompSymm,
        varExp,
        varFixed,
        varIdent,
        varPower,
    )
    from rstyle.models.instrumental.ivreg import ivreg
    from rstyle.models.linear.lm import lm
    from rstyle.models.linear.stata import stata
    from rstyle.models.mixed.caterpillar import dotplot, qqmath
    from rstyle.models.mixed.deletions import ranova
    from rstyle.models.mixed.fitter import lmerControl
    from rstyle.models.mixed.glmer import glmer, glmerControl
    from rstyle.models.mixed.linear import REMLcrit
    from rstyle.models.mixed.lmer import lmer
    from rstyle.models.mixed.verbs import VarCorr, isSingular, ngrps, ranef, refit
    from rstyle.models.multinomial.multinom import multinom
    from rstyle.models.negative_binomial.family import negative_binomial
    from rstyle.models.negative_binomial.glm_nb import glm_nb
    from rstyle.models.nonlinear.arguments import nls_control
    from rstyle.models.nonlinear.nls import nls
    from rstyle.models.nonlinear.self_starting import SSasymp, SSlogis, SSmicmen
    from rstyle.models.ordinal.polr import polr
    from rstyle.models.panel.choice import pFtest, phtest
    from rstyle.models.panel.pdata_frame import pdata_frame
    from rstyle.models.panel.plm import plm
    from rstyle.models.penalized.glmnet import cv_glmnet, glmnet
    from rstyle.models.penalized.lm_ridge import lm_ridge
    from rstyle.models.penalized.shrinkage import lasso, ridge
    from rstyle.models.quantile.rq import rq
    from rstyle.models.robust.psi import psi_bisquare, psi_hampel, psi_huber
    from rstyle.models.robust.rlm import rlm
    from rstyle.models.smooth.loess.loess import loess, loess_control
    from rstyle.models.smooth.spline.smooth_spline import smooth_spline
    from rstyle.models.subsets.regsubsets import regsubsets
    from rstyle.models.variance.aov import aov, manova, summary_aov, summary_lm
    from rstyle.models.variance.means import model_tables
    from rstyle.models.variance.tukey import TukeyHSD
    from rstyle.models.zelig import zelig
    from rstyle.models.zeros.fitters import hurdle, zeroinfl
    from rstyle.models.zeros.vuong import vuong
    from rstyle.report.augment import augment
    from rstyle.report.coefplot import coefplot
    from rstyle.report.tables.descriptive import summary_table
    from rstyle.report.tables.frames import format_table
    from rstyle.report.tables.sheet import raw_latex
    from rstyle.report.tables.side_by_side import regression_table
    from rstyle.report.tidy import glance, tidy
    from rstyle.rlang.library.bases import poly, scale
    from rstyle.rlang.library.binning import cut
    from rstyle.rlang.library.contrast_matrices import (
        contr_helmert,
        contr_poly,
        contr_sum,
        contr_treatment,
        contrasts,
    )
    from rstyle.rlang.library.correlation import cor, cov, cov2cor, var
    from rstyle.rlang.library.distributions import (
        dbeta,
        dbinom,
        dchisq,
        dexp,
        dgamma,
        dlnorm,
        dlogis,
        dnbinom,
        dnorm,
        dpois,
        dunif,
        dweibull,
        pbeta,
        pbinom,
        pchisq,
        pexp,
        pf,
        pgamma,
        plnorm,
        plogis,
        pnbinom,
        pnorm,
        ppois,
        pt,
        punif,
        pweibull,
        qbeta,
        qbinom,
        qchisq,
        qexp,
        qf,
        qgamma,
        qlnorm,
        qlogis,
        qnbinom,
        qnorm,
        qpois,
        qt,
        qunif,
        qweibull,
        rbeta,
        rbinom,
        rchisq,
        rexp,
        rf,
        rgamma,
        rlnorm,
        rlogis,
        rnbinom,
        rnorm,
        rpois,
        rt,
        runif,
        rweibull,
    )
    from rstyle.rlang.library.distributions import df as df
    from rstyle.rlang.library.distributions import dt as dt
    from rstyle.rlang.library.extremes import which_max, which_min
    from rstyle.rlang.library.factors import factor, relevel
    from rstyle.rlang.library.frames import data_frame, names
    from rstyle.rlang.library.jittering import jitter
    from rstyle.rlang.library.random import mvrnorm, sample, sample_int, set_seed
    from rstyle.rlang.library.sequences import seq
    from rstyle.rlang.library.smoothing import lowess
    from rstyle.rlang.library.splines import bs, ns
    from rstyle.rlang.library.studentized_range import ptukey, qtukey
    from rstyle.rlang.library.summaries import (
        IQR,
        fivenum,
        mad,
        mean,
        median,
        quantile,
        sd,
        weighted_mean,
    )
    from rstyle.rlang.library.transforms import bcPower, ilogit, invlogit, logit
    from rstyle.rlang.library.vectors import diff, rep
    from rstyle.rlang.values import FALSE, TRUE
    from rstyle.selection.bootstrap import boot
    from rstyle.selection.cross_validation import cross_validate, cv_glm, rmse
    from rstyle.selection.intervals import boot_ci
    from rstyle.selection.step import step
    from rstyle.selection.step_aic import stepAIC

else:
    __getattr__, __dir__ = _exports.PUBLIC.load, _exports.PUBLIC.names

__version__ = "0.1.0"

# The verbs, which are also methods of every fit.
__all__ = [
    "AIC",
    "BIC",
    "AICc",
    "Anova",
    "NeweyWest",
    "REMLcrit",
    "VarCorr",
    "add1",
    "alias",
    "anova",
    "augment",
    "avPlots",
    "avg_comparisons",
    "avg_predictions",
    "avg_slopes",
    "bgtest",
    "boxcox",
    "bptest",
    "bread",
    "bwAndrews",
    "bwNeweyWest",
    "coef",
    "coefci",
    "coeftest",
    "comparisons",
    "confint",
    "confint_default",
    "cooks_distance",
    "covratio",
    "crPlots",
    "deltaMethod",
    "deviance",
    "dfbeta",
    "dfbetas",
    "dffits",
    "drop1",
    "durbinWatsonTest",
    "dwtest",
    "emmeans",
    "emmip",
    "emtrends",
    "estfun",
    "extractAIC",
    "fitted",
    "fixef",
    "formula",
    "glance",
    "glht",
    "gqtest",
    "hatvalues",
    "influencePlot",
    "influence_measures",
    "intervals",
    "isSingular",
    "kernHAC",
    "linearHypothesis",
    "lm_influence",
    "logLik",
    "lrtest",
    "model_frame",
    "model_matrix",
    "ncvTest",
    "ngrps",
    "nobs",
    "outlierTest",
    "plot",
    "plot_comparisons",
    "plot_predictions",
    "plot_slopes",
    "powerTransform",
    "predict",
    "predictions",
    "qqPlot",
    "ranef",
    "ranova",
    "ref_grid",
    "refit",
    "resettest",
    "resid",
    "residualPlots",
    "rstandard",
    "rstudent",
    "sandwich",
    "setx",
    "sigma",
    "sim",
    "sim_ame",
    "sim_apply",
    "simulate",
    "slopes",
    "stata",
    "stdres",
    "step",
    "stepAIC",
    "studres",
    "summary",
    "termplot",
    "tidy",
    "update",
    "vcov",
    "vcovCL",
    "vcovHAC",
    "vcovHC",
    "vcovPC",
    "vcovPL",
    "vif",
    "waldtest",
]

# The rest. `df`, `dt` and `test` are left out, since people keep their own things in those names.
__all__ += [
    "FALSE",
    "IQR",
    "MSEP",
    "R2",
    "RMSEP",
    "TRUE",
    "Fit",
    "Gamma",
    "RStyleError",
    "RStyleWarning",
    "SSasymp",
    "SSlogis",
    "SSmicmen",
    "TukeyHSD",
    "abline",
    "acf",
    "addmargins",
    "adjusted",
    "aggregate",
    "aov",
    "auc",
    "barplot",
    "bartlett_test",
    "bcPower",
    "binom_test",
    "binomial",
    "biplot",
    "boot",
    "boot_ci",
    "boxplot",
    "bs",
    "chisq_test",
    "ci_auc",
    "coefficients",
    "coefplot",
    "confusion_matrix",
    "contr_helmert",
    "contr_poly",
    "contr_sum",
    "contr_treatment",
    "contrast",
    "contrasts",
    "coords",
    "cor",
    "corAR1",
    "corCompSymm",
    "cor_test",
    "cov",
    "cov2cor",
    "cross_validate",
    "curve",
    "cut",
    "cv_glm",
    "cv_glmnet",
    "data",
    "data_frame",
    "datagrid",
    "dbeta",
    "dbinom",
    "dchisq",
    "density",
    "dexp",
    "df_residual",
    "dgamma",
    "diff",
    "dlnorm",
    "dlogis",
    "dnbinom",
    "dnorm",
    "dotplot",
    "dpois",
    "dunif",
    "dweibull",
    "ecdf",
    "expand_grid",
    "explvar",
    "factor",
    "family",
    "feols",
    "fepois",
    "fisher_test",
    "fitstat",
    "fitted_values",
    "fivenum",
    "format_table",
    "friedman_test",
    "ftable",
    "gaussian",
    "glm",
    "glm_nb",
    "glmer",
    "glmerControl",
    "glmnet",
    "gls",
    "glsControl",
    "halfnorm",
    "hat",
    "hist",
    "hurdle",
    "ilogit",
    "interaction_plot",
    "inverse_gaussian",
    "invlogit",
    "iplot",
    "ivreg",
    "jitter",
    "kruskal_test",
    "ks_test",
    "lasso",
    "legend",
    "leveneTest",
    "lines",
    "lm",
    "lm_ridge",
    "lmer",
    "lmerControl",
    "load",
    "loadings",
    "loess",
    "loess_control",
    "logit",
    "lowess",
    "mad",
    "manova",
    "margin_table",
    "matplot",
    "mcnemar_test",
    "mcp",
    "mean",
    "meat",
    "median",
    "model_tables",
    "multinom",
    "mvrnorm",
    "names",
    "negative_binomial",
    "nls",
    "nls_control",
    "ns",
    "oneway_test",
    "options",
    "pFtest",
    "p_adjust",
    "pacf",
    "pairs",
    "pairwise_t_test",
    "par",
    "pbeta",
    "pbinom",
    "pchisq",
    "pcr",
    "pdata_frame",
    "pexp",
    "pf",
    "pgamma",
    "phtest",
    "plm",
    "plnorm",
    "plogis",
    "plot_ci",
    "plsr",
    "pnbinom",
    "pnorm",
    "points",
    "poisson",
    "polr",
    "poly",
    "power_prop_test",
    "power_t_test",
    "ppois",
    "prcomp",
    "prop_table",
    "prop_test",
    "psi_bisquare",
    "psi_hampel",
    "psi_huber",
    "pt",
    "ptukey",
    "punif",
    "pweibull",
    "qbeta",
    "qbinom",
    "qchisq",
    "qexp",
    "qf",
    "qgamma",
    "qlnorm",
    "qlogis",
    "qnbinom",
    "qnorm",
    "qpois",
    "qqline",
    "qqmath",
    "qqnorm",
    "qqplot",
    "qt",
    "qtukey",
    "quantile",
    "quasi",
    "quasibinomial",
    "quasipoisson",
    "qunif",
    "qweibull",
    "raw_latex",
    "rbeta",
    "rbinom",
    "rchisq",
    "read_csv",
    "read_dta",
    "read_excel",
    "read_rds",
    "read_sas",
    "read_sav",
    "read_table",
    "regression_table",
    "regrid",
    "regsubsets",
    "relevel",
    "rep",
    "residuals",
    "rexp",
    "rf",
    "rgamma",
    "ridge",
    "rlm",
    "rlnorm",
    "rlogis",
    "rmse",
    "rnbinom",
    "rnorm",
    "roc",
    "roc_test",
    "rpois",
    "rq",
    "rt",
    "rug",
    "runif",
    "rweibull",
    "sample",
    "sample_int",
    "scale",
    "scores",
    "screeplot",
    "sd",
    "segments",
    "seq",
    "set_seed",
    "shapiro_test",
    "smooth_spline",
    "ssc",
    "stripchart",
    "summary_aov",
    "summary_lm",
    "summary_table",
    "t_test",
    "table",
    "tapply",
    "text",
    "title",
    "tobit",
    "validationplot",
    "var",
    "varExp",
    "varFixed",
    "varIdent",
    "varPower",
    "var_test",
    "vuong",
    "wald",
    "weighted_mean",
    "weights",
    "which_max",
    "which_min",
    "wilcox_test",
    "xtabs",
    "zelig",
    "zeroinfl",
]
