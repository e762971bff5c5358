"""What is asked of each fit. To test another verb, add a line.

`fit` is the fit, `d` its data and `new` some other rows. <edit> is a formula for `update`,
<predictors> the fit's own right-hand side, <term> another term, <cluster> a grouping and <strata>
an `Error()` term; the other blanks are in `_CHOICES`. `columns`, `response`, `score` and `numbers`
are defined on each side.
"""

import re
from typing import NamedTuple

from .dice import Dice
from .trial import Step

# A verb is for trials with one of its traits: a fitter, a family, that every row is used, or
# that the predictors are factors and there are no weights.
LM, GLM = ("lm",), ("glm", "glm.nb")
CATEGORIES = ("polr", "multinom")
ZEROS, TOBIT = ("zeroinfl", "hurdle"), ("tobit",)
ROBUST, AOV, EXPERIMENT, STRATA = ("rlm",), ("aov",), ("experiment",), ("strata",)
BINOMIAL, POISSON, WHOLE = ("binomial",), ("poisson",), ("whole",)
_SAMPLED = 12
_CHOICES = {
    "level": ["0.95", "0.9", "0.995"],
    "hc": ['"HC0"', '"HC1"', '"HC2"', '"HC3"', '"HC4"', '"HC4m"'],
    "k": ["2", "2", "4.5"],
    "test": ['"none"', '"F"', '"Chisq"'],
    "alpha": ["1", "1", "0.5", "0"],
    "flag": ["TRUE", "TRUE", "FALSE"],
    "method": ['"exhaustive"', '"forward"', '"backward"'],
    "averaging": ['"proportional"', '"outer"', '"cells"', '"flat"'],
    "contrasts": ['"pairwise"', '"trt.vs.ctrl"', '"consec"', '"poly"', '"eff"'],
    "adjust": ['"scheffe"', '"sidak"', '"holm"', '"fdr"', '"none"'],
    "measure": ['"deviance"', '"mse"', '"mae"'],
}


class Verb(NamedTuple):
    r: str
    python: str
    traits: tuple[str, ...]
    prints: bool


def value(r: str, python: str = "", only: tuple[str, ...] = LM + GLM) -> Verb:
    """Compare numbers or strings, and labels. The Python may be left to follow from the R."""
    return Verb(r, python or _translated(r), only, prints=False)


def printout(r: str, python: str = "", only: tuple[str, ...] = LM + GLM) -> Verb:
    return value(r, python, only)._replace(prints=True)


def _translated(r: str) -> str:
    """By rstyle's own rule: a dot in a name becomes `_`, and `$` a dot."""
    spelt = re.sub(r'("[^"]*")|(?<=[a-z])\.(?=[a-z])', lambda found: found[1] or "_", r)
    return spelt.replace("$", ".").replace("TRUE", "True").replace("FALSE", "False")


_SEARCH = "regsubsets(columns(fit), y = response(fit), nvmax = 4, method = <method>)"
_PENALIZED = "columns(fit), response(fit), alpha = <alpha>, nlambda = 12, standardize = <flag>"
_PATH = f"glmnet({_PENALIZED}, family = <family>)"
_CV = f"set.seed(1)\ncv.{_PATH[:-1]}, nfolds = 3, type.measure = <measure>)"
_CURVE = "roc(response(fit), score(fit))"
_LAST = "tail(all.vars(formula(fit)), 1)", "formula(fit).names[-1]"
_NET = LM + BINOMIAL + POISSON

# Every fit is asked these.
ALWAYS = [
    value("model.matrix(fit)"),
    value("fit$fitted.values"),
    value("deviance(fit)"),
    value("hatvalues(fit)"),
    value("unname(weights(fit))", "weights(fit)"),
    value("fit$null.deviance", only=GLM),
    value("fit$theta", only=("glm.nb",)),
    value("fit$twologlik", only=("glm.nb",)),
]

VERBS = [
    # The design
    value('attr(terms(fit), "term.labels")', "fit.terms.term_labels"),
    value('attr(model.matrix(fit), "assign")', "fit.assign"),
    value("names(flat(model.frame(fit)))", "list(model_frame(fit))"),
    value("fit$xlevels", "[level for levels in fit.xlevels.values() for level in levels]"),
    value("unname(fit$na.action)", "fit.na_action"),
    value("model.matrix(<predictors>, d)", only=LM),
    printout(
        "head(flat(model.frame(<predictors>, d)))", "model_frame(<predictors>, d).head(6)", LM
    ),
    printout("formula(fit)"),
    # Printouts
    printout("fit"),
    printout("summary(fit)"),
    printout("summary(fit, correlation = TRUE)"),
    printout("coef(fit)"),
    printout("head(fitted(fit), 12)", "fitted(fit).head(12)"),
    printout("logLik(fit)"),
    printout("anova(fit)"),
    printout("confint(fit, level = <level>)", only=LM),
    # Extractors and components
    value("fitted(fit)"),
    value("resid(fit)"),
    value('resid(fit, type = "pearson")'),
    value('resid(fit, type = "response")', only=GLM),
    value('resid(fit, type = "partial")'),
    value("fit$residuals"),
    value("unname(fit$offset)", "fit.offset"),
    value("c(fit$rank, df.residual(fit), nobs(fit))", "[fit.rank, df_residual(fit), nobs(fit)]"),
    value("sigma(fit)"),
    value("c(AIC(fit), BIC(fit))", "[AIC(fit), BIC(fit)]"),
    value("logLik(fit, REML = TRUE)", only=LM),
    value("vcov(fit)"),
    value("abs(c(0[0], fit$effects)[seq_len(fit$rank)])", "abs(fit.effects.iloc[: fit.rank])", LM),
    value("summary(fit)$coefficients"),
    value("summary(fit)$r.squared", only=LM),
    value("summary(fit)$adj.r.squared", only=LM),
    value("summary(fit)$fstatistic", only=LM),
    value("summary(fit)$dispersion", only=GLM),
    value("fit$linear.predictors", only=GLM),
    value("fit$weights", only=GLM),
    value("anova(fit)"),
    value("confint(fit, level = <level>)", only=LM),
    # Prediction
    value("predict(fit)"),
    value('predict(fit, type = "terms")'),
    value("predict(fit, new)"),
    value('predict(fit, new, type = "response")', only=GLM),
    value('predict(fit, new, type = "terms")'),
    value("unname(predict(fit, new, se.fit = TRUE)$se.fit)", "predict(fit, new, True).se_fit"),
    value('predict(fit, new, interval = "confidence", level = <level>)', only=LM),
    value('predict(fit, new, interval = "prediction")', only=LM),
    value(
        "predict(fit, d[head(rownames(fit$model), 2), ])",
        "predict(fit, d.loc[fit.model.index[:2]])",
    ),
    # R's marginaleffects differentiates too coarsely to compare with, so `predict` stands in.
    value(
        'unname(predict(fit, new, type = "response", marginal = TRUE))',
        'predictions(fit, new, type="response", vcov=False).estimate.to_numpy()',
    ),
    # Refitting
    printout("update(fit, <edit>)"),
    printout("anova(fit, update(fit, <edit>))"),
    value("coef(update(fit, subset = -2))", 'coef(update(fit, subset="-2"))'),
    # Influence and diagnostics
    *(value(f"{measure}(fit)") for measure in ("rstandard", "rstudent", "dffits")),
    *(value(f"{measure}(fit)") for measure in ("cooks.distance", "dfbeta", "dfbetas", "covratio")),
    value('rstandard(fit, type = "predictive")', only=LM),
    value('rstandard(fit, type = "pearson")', only=GLM),
    value("influence.measures(fit)$infmat"),
    value("influence.measures(fit)$is.inf"),
    value("vif(fit)"),
    printout(
        "bptest(fit, studentize = <flag>)", "bptest(fit, studentize=<flag>, pearson=False)", LM
    ),
    # Robust inference and tests
    value("vcovHC(fit, type = <hc>)"),
    value(
        "vcovCL(fit, model.frame(<cluster>, d), cadjust = <flag>)",
        "vcovCL(fit, <cluster>, cadjust=<flag>)",
        WHOLE,
    ),
    printout("coeftest(fit)"),
    printout("coeftest(fit, vcovHC(fit, type = <hc>))"),
    value("coefci(fit, level = <level>)"),
    value("confint(fit, 1)", "confint(fit, 1).iloc[0]", ("glm",)),
    value(
        "linearHypothesis(fit, rep(1, length(coef(fit))), 2)",
        "linearHypothesis(fit, np.ones(len(coef(fit))), 2)",
    ),
    value(
        'unname(as.matrix(deltaMethod(fit, "b1/b2", parameterNames = paste0("b", seq_along(coef(fit))))))',  # noqa: E501
        'deltaMethod(fit, "b1/b2", parameterNames=[f"b{i + 1}" for i in range(len(coef(fit)))])',
    ),
    printout("Anova(fit)"),
    value("Anova(fit, type = 3)"),
    value('Anova(fit, test.statistic = "Wald")', only=GLM),
    # Adding and dropping terms
    value("extractAIC(fit, k = <k>)"),
    printout("drop1(fit, test = <test>, k = <k>)"),
    value('drop1(fit, test = "Rao")', only=("glm",)),
    printout("add1(fit, <term>, test = <test>)", only=WHOLE),
    printout("step(fit, trace = 0, k = <k>, steps = 3)", only=WHOLE),
    # Subsets, penalties and cross-validation, on the fit's columns
    value(f"summary({_SEARCH})$bic", only=LM),
    value(f"summary({_SEARCH})$cp", only=LM),
    value(f"coef({_SEARCH}, 2)", only=LM),
    value(f"{_PATH}$lambda", _translated(f"{_PATH}$lambda_"), _NET),
    value(f"as.matrix(coef({_PATH}))", _translated(f"coef({_PATH})"), _NET),
    value(f"{_CV}$cvm", only=_NET),
    value(f"{_CV}$cvsd", only=_NET),
    value("set.seed(1)\ncv.glm(d, fit, K = 3)$delta", only=WHOLE),
    # Tidy frames and classification
    value("numbers(tidy(fit))"),
    value("numbers(tidy(fit, conf.int = TRUE, conf.level = <level>))", only=LM),
    value("numbers(glance(fit))", only=("lm", "glm")),
    value(
        'numbers(augment(fit)[c(".fitted", ".resid", ".hat", ".sigma", ".cooksd", ".std.resid")])',
        'augment(fit)[[".fitted", ".resid", ".hat", ".sigma", ".cooksd", ".std_resid"]]',
        ("lm", "glm"),
    ),
    value(f"c(auc({_CURVE}))", _translated(f"auc({_CURVE})"), BINOMIAL),
    value(f"c(ci.auc({_CURVE}))", _translated(f"ci.auc({_CURVE})"), BINOMIAL),
    value(f"{_CURVE}$sensitivities", only=BINOMIAL),
    # Robust regression
    *(printout(r, only=ROBUST) for r in ("fit", "summary(fit, correlation = TRUE)")),
    *(value(r, only=ROBUST) for r in ("fitted(fit)", "resid(fit)", "fit$conv")),
    value("unname(fit$s)", "fit.s", ROBUST),
    value("unname(fit$w)", "fit.w", ROBUST),
    value("coef(summary(fit))", only=ROBUST),
    value('coef(summary(fit, method = "XtWX"))', only=ROBUST),
    value("predict(fit, new)", only=ROBUST),
    value("coef(update(fit, <edit>))", only=ROBUST),
    # Analysis of variance
    *(printout(r, only=AOV) for r in ("fit", "summary(fit)", "summary(fit, intercept = TRUE)")),
    *(value(r, only=AOV) for r in ("vcov(fit)", "confint(fit)", "numbers(tidy(fit))")),
    *(printout(f"{verb}(update(fit, <strata>))", only=STRATA) for verb in ("", "summary")),
    *(
        value(
            f'unname(unlist(lapply(tail(model.tables(fit, "{kind}")$tables, {count}), c)))',
            f'tidy(model_tables(fit, "{kind}")).estimate.to_numpy()',
            EXPERIMENT,
        )
        for kind, count in (("means", -1), ("effects", 9))  # all but the grand mean
    ),
    value(
        "TukeyHSD(fit)[[1]][, 1, drop = FALSE]",
        'TukeyHSD(fit, fit.terms.term_labels[0])[1][["diff"]]',
        EXPERIMENT,
    ),
    # Marginal means
    *(
        value(
            f'summary({grid.format(_LAST[0])})[["{column}"]]',
            f'summary({_translated(grid).format(_LAST[1])})["{column}"].to_numpy()',
            ("means",),
        )
        for grid, column in (
            ("emmeans(fit, {}, level = <level>)", "SE"),
            ("emmeans(fit, {}, weights = <averaging>)", "emmean"),
            ("contrast(emmeans(fit, {}), <contrasts>, adjust = <adjust>)", "p.value"),
        )
    ),
    # Categories
    *(printout(r, only=CATEGORIES) for r in ("fit", "summary(fit)", "logLik(fit)")),
    *(value(r, only=CATEGORIES) for r in ("vcov(fit)", "fitted(fit)", "coef(update(fit, <edit>))")),
    value(
        "c(deviance(fit), AIC(fit), BIC(fit))", "[deviance(fit), AIC(fit), BIC(fit)]", CATEGORIES
    ),
    value('predict(fit, new, type = "probs")', only=CATEGORIES),
    value("fit$zeta", only=("polr",)),
    value("summary(fit)$standard.errors", only=("multinom",)),
    printout("confint(fit, level = 0.9)", only=("multinom",)),
    # Excess zeros and censoring
    *(printout(r, only=ZEROS + TOBIT) for r in ("fit", "logLik(fit)")),
    *(value(r, only=ZEROS + TOBIT) for r in ("vcov(fit)", "confint(fit)", "df.residual(fit)")),
    *(value(r, only=ZEROS) for r in ("fit$fitted.values", "fit$residuals")),
    value("fit$SE.logtheta", "fit.SE_logtheta", ZEROS),
    *(value(r, only=TOBIT) for r in ("fit$linear.predictors", "fit$scale")),
    # The frame itself
    printout("summary(d)"),
    printout("head(d, 8)", "data_frame(d).head(8)"),
]


def steps_for(dice: Dice, traits: set[str], blanks: dict[str, tuple[str, str]]) -> list[Step]:
    """The questions that are always asked, and a sample of the others."""
    chosen = {name: dice.pick(options) for name, options in _CHOICES.items()}
    family = next(iter(traits & {*BINOMIAL, *POISSON}), "gaussian")
    chosen["family"] = f'"{family}"'
    blanks = blanks | {name: (r, _translated(r)) for name, r in chosen.items()}

    def filled(code: str, language: int) -> str:
        return re.sub(r"<(\w+)>", lambda blank: blanks[blank[1]][language], code)

    always, others = ([v for v in verbs if traits & set(v.traits)] for verbs in (ALWAYS, VERBS))
    return [
        Step(
            "print " * verb.prints + verb.r, filled(verb.r, 0), filled(verb.python, 1), verb.prints
        )
        for verb in always + dice.some(others, _SAMPLED, _SAMPLED)
    ]
