"""What is asked of each fit. To test another verb, add a line.

`fit` is the fit, `d` its data and `new` some other rows. <edit> is a formula for `update`,
<predictors> the fit's own right-hand side and <level> a confidence level.
"""

import re
from typing import NamedTuple

from .trial import Step

LM, GLM = ("lm",), ("glm", "glm.nb")


class Verb(NamedTuple):
    r: str
    python: str
    fitters: tuple[str, ...]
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


VERBS = [
    # The design
    value("model.matrix(fit)"),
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
    value("fit$fitted.values"),
    value("unname(weights(fit))", "weights(fit)"),
    value("unname(fit$offset)", "fit.offset"),
    value("c(fit$rank, df.residual(fit), nobs(fit))", "[fit.rank, df_residual(fit), nobs(fit)]"),
    value("deviance(fit)"),
    value("sigma(fit)"),
    value("c(AIC(fit), BIC(fit))", "[AIC(fit), BIC(fit)]"),
    value("logLik(fit, REML = TRUE)", only=LM),
    value("vcov(fit)"),
    value("abs(fit$effects[seq_len(fit$rank)])", "abs(fit.effects.iloc[: fit.rank])", LM),
    value("summary(fit)$coefficients"),
    value("summary(fit)$r.squared", only=LM),
    value("summary(fit)$adj.r.squared", only=LM),
    value("summary(fit)$fstatistic", only=LM),
    value("summary(fit)$dispersion", only=GLM),
    value("fit$null.deviance", only=GLM),
    value("fit$linear.predictors", only=GLM),
    value("fit$weights", only=GLM),
    value("fit$theta", only=("glm.nb",)),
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
    value("predict(fit)[head(rownames(fit$model), 2)]", "predict(fit, d.loc[fit.model.index[:2]])"),
    # Refitting
    printout("update(fit, <edit>)"),
    printout("anova(fit, update(fit, <edit>))"),
    value("coef(update(fit, subset = -2))", 'coef(update(fit, subset="-2"))'),
]


def steps_for(fitter: str, blanks: dict[str, tuple[str, str]]) -> list[Step]:
    def filled(code: str, language: int) -> str:
        return re.sub(r"<(\w+)>", lambda blank: blanks[blank[1]][language], code)

    return [
        Step(
            "print " * verb.prints + verb.r, filled(verb.r, 0), filled(verb.python, 1), verb.prints
        )
        for verb in VERBS
        if fitter in verb.fitters
    ]
