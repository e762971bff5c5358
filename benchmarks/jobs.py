"""The grid's jobs: a Python expression each, and R's where it is not spelt the same.

They see the frame `d`, a linear model `fit`, a smaller one `nested`, a `logit`, and the numeric
predictors as a matrix `x`. `{y}`, `{won}`, `{count}` and `{grade}` stand for a fitter's arguments
with that response. So `lm({y})` in place of `fit` times the fit too: that is the rule wherever R or
fixest stores with a fit what rstyle computes when asked.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from benchmarks import peers
from benchmarks.designs import DESIGNS, NUMERIC, SIZES, Design
from benchmarks.workload import Side


@dataclass(frozen=True)
class Job:
    python: str
    r: str | None = None
    fixest: str | None = None
    numeric_peers: Mapping[str, Side] = field(default_factory=dict)  # for that design alone
    designs: tuple[Design, ...] = DESIGNS
    sizes: tuple[int, ...] = SIZES
    in_full: bool = False  # whether every design meets every size
    tolerance: float | None = 1e-6


SMALLER = SIZES[:2]  # for work that refits or draws hundreds of times
UNWEIGHTED = tuple(design for design in DESIGNS if not design.weighted)
COMPLETE = tuple(design for design in UNWEIGHTED if not design.incomplete)
ONE = (NUMERIC,)

R_HELPERS = """
library(splines)
shown <- function(x) { print(x); x }
drawn <- function(code) { png(tempfile(), 800, 660); par(mfrow = c(2, 2)); code; dev.off() }
drawnAlone <- function(code) { png(tempfile(), 560, 420); code; dev.off() }
draws <- function(fit) MASS::mvrnorm(1000, coef(fit), vcov(fit))
typical <- function(fit, ...) {
  centre <- function(v) if (is.numeric(v)) mean(v, na.rm = TRUE) else names(which.max(table(v)))
  model <- delete.response(terms(fit))
  model.matrix(model, modifyList(lapply(d[all.vars(model)], centre), list(...)), xlev = fit$xlevels)
}
"""

FITTERS = [
    Job(
        "coef(lm({y}))",
        fixest="coef(feols({y}))",
        numeric_peers={"scikit-learn": peers.scikit_learn_lm, "statsmodels": peers.statsmodels_lm},
        in_full=True,
    ),
    Job(
        "coef(glm({won}, family=binomial))",
        fixest="coef(feglm({won}, family=binomial))",
        numeric_peers={"glum": peers.glum_logit, "scikit-learn": peers.scikit_learn_logit},
        in_full=True,
        tolerance=5e-3,  # glum and scikit-learn stop earlier
    ),
    Job("coef(glm({count}, family=poisson))", fixest="coef(fepois({count}))", tolerance=1e-5),
    Job('coef(glm({won}, family=binomial("probit")))'),
    Job("coef(glm_nb({count}))", "coef(MASS::glm.nb({count}))", tolerance=1e-5),
    Job("deviance(polr({grade}))", "deviance(MASS::polr({grade}))", tolerance=1e-5),
    Job(
        "deviance(multinom({grade}))",
        "deviance(nnet::multinom({grade}, trace = FALSE))",
        tolerance=1e-5,
    ),
    Job("coef(rlm({y}))", "coef(MASS::rlm({y}))"),
    Job('coef(zelig({won}, model="logit"))', "coef(glm({won}, family=binomial))"),
    Job('coef(update(fit, ". ~ . - x2"))'),
    Job("deviance(step(lm({y}), trace=0))", designs=DESIGNS[:-1]),
    Job("summary(regsubsets({y})).rss", "summary(leaps::regsubsets({y}))$rss", designs=UNWEIGHTED),
    Job("glmnet(x, d.y).dev_ratio", "glmnet::glmnet(x, d$y)$dev.ratio", designs=ONE),
    Job(
        "cv_glmnet(x, d.y, foldid=d.firm % 10 + 1).cvm",
        "glmnet::cv.glmnet(x, d$y, foldid = d$firm %% 10 + 1)$cvm",
        designs=ONE,
    ),
    *(
        Job(
            f"coef({name}({{y}}, lambda_=0.05))",
            "m <- model.frame({y}); as.vector(coef(glmnet::glmnet(model.matrix(terms(m), m)[, -1], "
            f"m$y, weights = model.weights(m), alpha = {alpha}, lambda = 0.05, thresh = 1e-14)))",
            tolerance=1e-3,  # rstyle's is the exact optimum
        )
        for name, alpha in [("lasso", 1), ("ridge", 0)]
    ),
    Job("cv_glm(d, logit, K=5).delta", "boot::cv.glm(d, logit, K = 5)$delta", designs=COMPLETE),
    Job(
        "cross_validate(fit, train=0.8, repeats=5)",
        "replicate(5, {{ i <- sample(nrow(d), 0.8 * nrow(d)); test <- d[-i, ]; "
        "sqrt(mean((test$y - predict(update(fit, data = d[i, ]), test))^2)) }})",
        designs=COMPLETE,
    ),
    Job(
        "boot(d, lambda d, i: coef(update(fit, data=d.loc[i])), 20).t",
        "boot::boot(d, function(d, i) coef(update(fit, data = d[i, ])), 20)$t",
        designs=COMPLETE,
        sizes=SMALLER,
    ),
]

EXTRACTORS = [
    *(Job(f"{verb}(fit)") for verb in ("coefficients", "deviance", "df_residual", "nobs", "sigma")),
    *(Job(f"{verb}(fit)") for verb in ("vcov", "logLik", "AIC", "BIC", "extractAIC")),
    *(Job(f"{verb}(lm({{y}}))") for verb in ("fitted", "fitted_values", "resid")),
    Job("coef(fit)"),
    Job("formula(fit)", "length(formula(fit))", tolerance=None),
    Job("model_matrix(fit)"),
    Job("model_frame(lm({y})).y", "model.frame(lm({y}))$y"),
    Job('weights(glm({won}, family=binomial), "working")'),
    Job("residuals(logit)"),
    Job("logLik(glm({won}, family=binomial))"),
]

TESTS = [
    Job("shown(summary(fit)).coefficients", "coef(shown(summary(fit)))"),
    Job(
        "shown(summary(glm({won}, family=binomial))).aic",
        "shown(summary(glm({won}, family=binomial)))$aic",
    ),
    Job("anova(fit)"),
    Job("anova(nested, fit)", designs=DESIGNS[:-1]),
    Job('anova(logit, test="Chisq")'),
    Job("Anova(fit)", "car::Anova(fit)"),
    Job("Anova(logit)", "car::Anova(logit)"),
    Job('drop1(fit, test="F")'),
    Job("drop1(logit)"),
    Job('add1(fit, "~ . + firm + count")'),
    Job("confint(fit)"),
    Job("confint(logit)", tolerance=1e-5, sizes=SMALLER),
    Job('confint(logit, "x2")', tolerance=1e-5, sizes=SIZES[2:]),
    Job("confint_default(logit)"),
    Job("coeftest(fit)", "lmtest::coeftest(fit)"),
    Job('coefci(fit, vcov="HC3")', "lmtest::coefci(fit, vcov. = sandwich::vcovHC)"),
    Job('linearHypothesis(fit, "x1 = x2")', 'car::linearHypothesis(fit, "x1 = x2")'),
    Job('deltaMethod(fit, "x1 / x2")', 'car::deltaMethod(fit, "x1 / x2")'),
    Job("bptest(fit).p_value", "lmtest::bptest(fit)$p.value", designs=UNWEIGHTED),
    Job("vif(fit)", "car::vif(fit)"),
    Job(
        'vcovHC(lm({y}), "HC1")',
        'sandwich::vcovHC(lm({y}), "HC1")',
        fixest='vcov(feols({y}, vcov = "hetero"))',
    ),
    Job("vcovHC(logit)", "sandwich::vcovHC(logit)"),
    Job(
        'vcovCL(lm({y}), "~ firm")',
        "sandwich::vcovCL(lm({y}), ~ firm)",
        fixest="vcov(feols({y}, vcov = ~ firm))",
    ),
]

# lmtest and MASS ignore weights in several of these, so they are timed without.
CHECKS = [
    *(
        Job(f"{verb}(fit).statistic", f"lmtest::{verb}(fit)$statistic", designs=UNWEIGHTED)
        for verb in ("dwtest", "bgtest", "resettest", "gqtest")
    ),
    Job("lrtest(nested, fit)", "lmtest::lrtest(nested, fit)", designs=DESIGNS[:-1]),
    Job("waldtest(nested, fit)", "lmtest::waldtest(nested, fit)", designs=DESIGNS[:-1]),
    Job(
        "durbinWatsonTest(fit).dw", "car::durbinWatsonTest(fit)$dw", designs=COMPLETE, sizes=SMALLER
    ),
    Job("ncvTest(fit).p", "car::ncvTest(fit)$p", designs=COMPLETE),
    Job("outlierTest(fit).rstudent", "car::outlierTest(fit)$rstudent"),
    *(Job(f"{verb}(fit)", f"MASS::{verb}(fit)") for verb in ("studres", "stdres")),
    Job("lm_influence(fit).sigma", "lm.influence(fit)$sigma"),
    Job("hat(x)", designs=ONE),
    Job(
        'alias(lm("y ~ x1 + x2 + I(x1 - x2)", d)).Complete',
        "unclass(alias(lm(y ~ x1 + x2 + I(x1 - x2), d))$Complete)",
        designs=ONE,
    ),
    Job(
        'boxcox(lm("exp(y / 4) ~ x1 + x2", d), plotit=False).y',
        "MASS::boxcox(lm(exp(y / 4) ~ x1 + x2, d, y = TRUE), plotit = FALSE)$y",
        designs=ONE,
    ),
    Job(
        'powerTransform(lm("I(y + 9) ~ x1 + x2", d)).lambda_',
        "car::powerTransform(lm(I(y + 9) ~ x1 + x2, d))$lambda",
        designs=ONE,
        tolerance=5e-3,  # car stops early
    ),
    Job("AICc(fit)", "k <- fit$rank + 1; AIC(fit) + 2 * k * (k + 1) / (nobs(fit) - k - 1)"),
    Job(
        "deviance(stepAIC(lm({y}), trace=0))",
        "deviance(MASS::stepAIC(lm({y}), trace = 0))",
        designs=DESIGNS[:-1],
    ),
    Job(
        "lm_ridge({y}, lambda_=seq(0, 50)).GCV",
        "MASS::lm.ridge({y}, lambda = 0:50)$GCV",
        designs=UNWEIGHTED,
    ),
    Job(
        "coef(glm({count}, family=negative_binomial(2)))",
        "coef(glm({count}, family = MASS::negative.binomial(2)))",
        designs=ONE,
    ),
    Job('coef(glm({count}, family=quasi("log", "mu")))', designs=ONE),
    Job(
        'coords(roc(d.won, d.x2), "best")',
        'pROC::coords(pROC::roc(d$won, d$x2, direction = "<", quiet = TRUE), "best")',
        designs=ONE,
    ),
]

PER_ROW = [
    *(Job(f"{verb}(fit)") for verb in ("hatvalues", "rstandard", "rstudent", "cooks_distance")),
    *(Job(f"{verb}(fit)") for verb in ("dffits", "covratio", "dfbeta", "dfbetas")),
    Job("cooks_distance(logit)"),
    Job("influence_measures(fit).infmat", "influence.measures(fit)$infmat"),
    Job("predict(fit, d)"),
    Job('predict(fit, d, interval="confidence")'),
    Job('predict(fit, d, type="terms")', designs=DESIGNS[:-1]),
    Job(
        'predict(logit, d, type="response", se_fit=True).se_fit',
        'predict(logit, d, type = "response", se.fit = TRUE)$se.fit',
    ),
    Job(
        "roc(logit).auc",
        "pROC::roc(logit$y, fitted(logit), quiet = TRUE)$auc",
        designs=UNWEIGHTED,
    ),
    Job(
        "confusion_matrix(logit).accuracy",
        "t <- table(fitted(logit) > 0.5, logit$y); sum(diag(t)) / sum(t)",
        designs=UNWEIGHTED,
    ),
]

# The draws differ between the sides, so the answers agree only to the error of the simulation.
SIMULATIONS = [
    Job(
        "simulate(fit, 10, seed=1).sim_10.mean()",
        "mean(simulate(fit, 10, seed = 1)[[10]], na.rm = TRUE)",
    ),
    Job(
        "mean(sim(fit, setx(fit, x2=0), setx(fit, x2=1)).qi.fd)",
        "mean(draws(fit) %*% t(typical(fit, x2 = 1) - typical(fit, x2 = 0)))",
        tolerance=0.1,
    ),
    Job(
        'mean(sim_ame(logit, "x2", 200).draws)',
        "X <- model.matrix(logit); "
        'mean(apply(draws(logit)[1:200, ], 1, function(b) mean(dlogis(X %*% b)) * b["x2"]))',
        tolerance=0.5,
    ),
    Job(
        'mean(sim_apply(fit, lambda b: b["x2"] ** 2).draws)',
        'mean(apply(draws(fit), 1, function(b) b["x2"]^2))',
        tolerance=0.1,
    ),
]

PRINTED_TABLE = "print(summary(fit)); print(confint(fit)); 0"
EXPORTS = [
    Job("tidy(fit).std_error", "broom::tidy(fit)$std.error"),
    Job("glance(fit).AIC", "broom::glance(fit)$AIC"),
    Job('augment(fit)[".cooksd"]', "broom::augment(fit)$.cooksd"),
    Job("str(stata(fit))", PRINTED_TABLE, tolerance=None),
    Job("str(regression_table(fit))", PRINTED_TABLE, tolerance=None),
    Job("drawn(termplot(fit))", sizes=SMALLER, designs=ONE, tolerance=None),
    *(
        Job(
            f"drawn({verb}(fit, id=False))",
            f"{page}(car::{verb}(fit, id = FALSE))",
            sizes=SMALLER,
            designs=ONE,
            tolerance=None,
        )
        for verb, page in (
            ("crPlots", "drawn"),
            ("influencePlot", "drawnAlone"),
            ("qqPlot", "drawnAlone"),
        )
    ),
    Job(
        "residualPlots(fit, plot=False)",
        "car::residualPlots(fit, plot = FALSE)",
        sizes=SMALLER,
        designs=ONE,
        tolerance=None,
    ),
    *(
        Job(
            f"{verb}(logit).estimate.mean()",
            f"mean(marginaleffects::{verb}(logit, newdata = d)$estimate)",
            sizes=SMALLER,
            designs=ONE,
            tolerance=1e-4,
        )
        for each in ("predictions", "comparisons", "slopes")
        for verb in (each, f"avg_{each}")
    ),
    *(
        Job(
            f"drawn({call})",
            f"drawnAlone(print(marginaleffects::{call}))",
            sizes=SMALLER,
            designs=ONE,
            tolerance=None,
        )
        for call in (
            'plot_predictions(logit, "x2")',
            'plot_comparisons(logit, "x1", "x2")',
            'plot_slopes(logit, "x1", "x2")',
        )
    ),
    Job("drawn(plot(fit))", sizes=SMALLER, designs=ONE, tolerance=None),
    Job(
        "drawn(avPlots(fit))",
        "drawn(car::avPlots(fit))",
        sizes=SMALLER,
        designs=ONE,
        tolerance=None,
    ),
]

ON_COLUMNS = [
    Job(python, r, designs=ONE)
    for python, r in [
        *((f"{name}(d.y)", None) for name in ("mean", "median", "sd", "quantile", "fivenum")),
        *((f"{name}(x)", None) for name in ("cor", "var", "scale")),
        *((f"{name}(d.y, 8)", None) for name in ("pt", "pchisq")),
        ("pf(d.y, 3, 8)", None),
        ("pnorm(d.y)", None),
        ("qt(pnorm(d.x1), 8)", None),
        ("summary(d.y)", None),
        ("factor(d.g)", None),
        ("cut(d.y, 5)", None),
        ("table(d.g, d.won)", None),
        ('relevel(factor(d.g), "south")', None),
        *((f"{name}(d.y)", None) for name in ("diff", "which_max", "which_min")),
        ("rep(d.y, 3)", None),
        *((f"{name}(d.y, 5)", None) for name in ("bs", "ns", "poly")),
        ("data_frame(a=d.y, b=d.x1, c=1)", None),
        ("contrasts(factor(d.g))", None),
        ("psi_hampel(d.y)", "MASS::psi.hampel(d$y)"),
        ("ilogit(d.x2)", "plogis(d$x2)"),
        ("lowess(d.x2, d.y)", None),
        ("cov2cor(cov(x))", None),
        ("margin_table(table(d.g, d.won), 1)", None),
        ("bcPower(d.y**2 + 1, 0.3)", "car::bcPower(d$y^2 + 1, 0.3)"),
        ("invlogit(d.x2)", "plogis(d$x2)"),
        ("jitter(d.y)", None),
        ("sample_int(len(d))", "sample.int(nrow(d))"),
        ("rmse(d.y, d.x2)", "sqrt(mean((d$y - d$x2)^2))"),
        ("auc(d.won, d.x2)", "pROC::auc(d$won, d$x2, direction = '<', quiet = TRUE)"),
        ("ci_auc(d.won, d.x2)", "pROC::ci.auc(d$won, d$x2, direction = '<', quiet = TRUE)"),
        (
            "roc_test(roc(d.won, d.x1), roc(d.won, d.x2)).p_value",
            "curve <- function(s) pROC::roc(d$won, s, direction = '<', quiet = TRUE); "
            "pROC::roc.test(curve(d$x1), curve(d$x2))$p.value",
        ),
    ]
]

PLS = 'plsr("y ~ x1 + x2 + x3", data=d)'
PLS_IN_R = "pls::plsr(y ~ x1 + x2 + x3, data = d)"

HELPERS = [
    *(
        Job(f"contr_{kind}(12)", designs=ONE, sizes=SIZES[:1])
        for kind in ("helmert", "poly", "sum", "treatment")
    ),
    *(
        Job(f'coef(glm("{formula}", {family}, d))', designs=ONE, tolerance=1e-5)
        for formula, family in [
            ("y ~ x1 + x2", "gaussian()"),
            ("I(y + 9) ~ x1 + x2", "Gamma()"),
            ("I(y + 9) ~ x1 + x2", "inverse_gaussian()"),
            ("won ~ x1 + x2", "quasibinomial()"),
            ("count ~ x1 + x2", "poisson()"),
            ("count ~ x1 + x2", "quasipoisson()"),
        ]
    ),
    Job("family(logit).linkinv(d.x1)", "family(logit)$linkinv(d$x1)", designs=ONE),
    *(
        Job(python, r, designs=ONE, sizes=SIZES[:1], tolerance=None)
        for python, r in [
            ("names(fit)", None),
            ("options(digits=7)", None),
            ("par(mfrow=None)", "par(mfrow = c(1, 1))"),
        ]
    ),
    Job(
        'vcov(feols("y ~ x1 | firm", d, ssc=ssc(K_adj=False)))',
        "vcov(fixest::feols(y ~ x1 | firm, d, ssc = fixest::ssc(K.adj = FALSE)))",
        designs=ONE,
    ),
    Job("summary_lm(fit).sigma", "summary.lm(fit)$sigma", designs=ONE),
    Job('summary_aov(fit)["Sum Sq"]', 'summary.aov(fit)[[1]][["Sum Sq"]]', designs=ONE),
    *(
        Job(f"{verb}({PLS}){part}", f"pls::{verb}({PLS_IN_R}){part.replace('.', '$')}", designs=ONE)
        for verb, part in [("R2", ".val"), ("RMSEP", ".val"), ("explvar", "")]
    ),
    *(
        Job(f"abs({verb}({PLS}))", f"abs(unclass(pls::{verb}({PLS_IN_R})))", designs=ONE)
        for verb in ("scores", "loadings")
    ),
    Job(
        "datagrid(model=fit, x2=[0, 1]).x1",
        "marginaleffects::datagrid(model = fit, x2 = 0:1)$x1",
        designs=ONE,
    ),
    Job(
        'resid(loess("y ~ x1", d, control=loess_control(cell=0.1)))',
        "resid(loess(y ~ x1, d, control = loess.control(cell = 0.1)))",
        designs=ONE,
        sizes=SMALLER,
    ),
    Job(
        'fixef(lmer("y ~ x1 + (1 | firm)", d, control=lmerControl("bobyqa")))',
        'lme4::fixef(lme4::lmer(y ~ x1 + (1 | firm), d, control = lme4::lmerControl("bobyqa")))',
        designs=ONE,
        sizes=SMALLER,
        tolerance=1e-4,
    ),
    *(
        Job(f"drawn({python})", r and f"drawn({r})", designs=ONE, sizes=SMALLER, tolerance=None)
        for python, r in [
            ('boxplot("y ~ g", d)', None),
            ("[qqnorm(d.y), qqline(d.y)][0]", "{{ qqnorm(d$y); qqline(d$y) }}"),
            (
                "[plot(d.x1, d.y), points(d.x2, d.y), lines(lowess(d.x1, d.y)), abline(0, 1), "
                'text(0, 0, "a"), legend("top", legend="b")][0]',
                "{{ plot(d$x1, d$y); points(d$x2, d$y); lines(lowess(d$x1, d$y)); abline(0, 1); "
                'text(0, 0, "a"); legend("top", legend = "b") }}',
            ),
            ("biplot(prcomp(x))", None),
            ("screeplot(prcomp(x))", None),
            (f"validationplot({PLS})", f"plot(pls::RMSEP({PLS_IN_R}))"),
            ("coefplot(fit)", "matplot(confint(fit))"),
            (
                "plot_ci(sim(fit, setx(fit, x2=[0, 1, 2])))",
                "matplot(t(sapply(0:2, function(v) "
                "quantile(draws(fit) %*% t(typical(fit, x2 = v))))), type = 'l')",
            ),
        ]
    ),
]

JOBS = [*FITTERS, *EXTRACTORS, *TESTS, *CHECKS, *PER_ROW, *SIMULATIONS, *EXPORTS]
JOBS += [*ON_COLUMNS, *HELPERS]
