"""`Anova`: each term tested after the others, whatever their order in the formula."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice
from rstyle.core.arrays import Floats, Mask
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.core.verbs import require, verb
from rstyle.fit.capabilities import HasCovariance, Likelihood
from rstyle.fit.working_problem import WorkingProblem
from rstyle.inference.coefficients.collinearity import refuse_aliased
from rstyle.inference.coefficients.linear_hypothesis import UNTESTABLE, is_least_squares
from rstyle.inference.covariance.choice import covariance_for, white_adjusted
from rstyle.labelled import anova_table
from rstyle.numerics.covariance import Covariance
from rstyle.numerics.significance import chisq_p, f_p

_Columns = dict[str, Floats]

_TYPES = {"2": "II", "II": "II", "3": "III", "III": "III"}
_ERROR_SOURCES = {
    "pearson": "Pearson residuals ",
    "dispersion": "estimated dispersion ",
    "deviance": "deviance ",
}


class _Term(NamedTuple):
    label: str
    own: Mask  # among the terms, with the intercept first
    ignored: Mask  # the terms that contain it, in a type II test


@verb
def Anova(
    fit: HasCovariance,
    type: int | str = 2,
    test_statistic: str | None = None,
    *,
    vcov: Any = None,
    white_adjust: bool | str = False,
    error_estimate: str | None = None,
    singular_ok: bool | None = None,
) -> pd.DataFrame:
    """Type II or type III tests of a model's terms.

    type: 2 tests a term after all that don't contain it. 3 tests it after all the others, and
        with interactions needs contrasts that sum to zero, such as "contr.sum".
    test_statistic: for a glm, "LR" (the default), "Wald" or "F". With `vcov`, a linear model
        takes "F" or "Chisq".
    vcov, white_adjust: another covariance, as in `linearHypothesis`, for Wald tests.
    error_estimate: for a glm's F tests, "pearson" (the default), "dispersion" or "deviance".
    singular_ok: allow aliased coefficients. By default only type II's comparisons of models do.

    >>> Anova(lm("mpg ~ wt + hp", data("mtcars")))["Sum Sq"].round(2)
    [1] 252.63  83.27 195.05
    """
    vcov = white_adjusted(vcov, white_adjust)
    numeral = _TYPES[choice("type", str(type), tuple(_TYPES))]
    test = _chosen_test(fit, test_statistic, vcov is not None)
    if error_estimate is not None and (test != "F" or fit.wald_statistic == "F"):
        raise RStyleError("error_estimate= goes with a glm and test_statistic='F'.")
    if not fit.df_residual and ("dispersion" in fit.nuisance or test == "F"):
        raise RStyleError("Anova() needs residual degrees of freedom, and the fit has none.")
    if numeral == "II" and not fit.layout.terms.members:
        warn("The model has only an intercept, so this is its type III test.")
        numeral = "III"
    is_wald = test == "Chisq" or vcov is not None or not isinstance(fit, Likelihood)
    is_wald |= bool(fit.wald_term_tests)
    if singular_ok is None:
        singular_ok = numeral == "II" and not is_wald
    if not singular_ok:
        refuse_aliased("Anova", fit, ", or pass singular_ok=True")

    terms = _terms(fit, numeral, with_intercept=is_wald or _is_direct(fit))
    title, notes = "Analysis of Deviance Table", []
    if is_wald:
        columns = _wald_tests(fit, covariance_for(fit, vcov), terms, test)
    elif test == "LR":
        columns = _likelihood_ratio_tests(require("Anova", fit, Likelihood), terms)
    elif is_least_squares(fit):
        title, columns = "Anova Table", _sums_of_squares(fit, terms, numeral, fit.residual_deviance)
    else:
        fit = require("Anova", fit, WorkingProblem)
        error, source = _error(fit, error_estimate or "pearson")
        columns = _sums_of_squares(fit, terms, numeral, error)
        notes = [f"Error estimate based on {source}\n"]
    rows = [term.label for term in terms] + ["Residuals"] * (test == "F")
    response = f"Response: {fit.layout.terms.column_name(0)}"
    return anova_table(columns, rows, [f"{title} (Type {numeral} tests)\n", response, *notes])


def _chosen_test(fit: HasCovariance, given: str | None, has_vcov: bool) -> str:
    """The statistic: "LR", "F", or "Chisq" for Wald's."""
    if fit.wald_term_tests:
        allowed = list(fit.wald_term_tests)
    elif fit.wald_statistic == "F":
        allowed = ["F"] if isinstance(fit, Likelihood) and not has_vcov else ["F", "Chisq"]
    elif has_vcov or not isinstance(fit, Likelihood):
        allowed = ["Wald"]
    else:
        allowed = ["LR", "Wald", *["F"] * isinstance(fit, WorkingProblem)]
    name = "With vcov=, test_statistic" if has_vcov else "test_statistic"
    return choice(name, given or allowed[0], allowed).replace("Wald", "Chisq")


def _terms(fit: HasCovariance, numeral: str, with_intercept: bool) -> list[_Term]:
    terms = fit.layout.terms
    variables = [set(), *map(set, terms.members)]
    labels = ["(Intercept)", *terms.term_labels]
    first = 0 if numeral == "III" and with_intercept and "(Intercept)" in fit.parameter_names else 1
    if first == len(labels):
        raise RStyleError("Anova() needs a model with a term to test.")
    return [
        _Term(
            labels[i],
            np.arange(len(labels)) == i,
            np.array([numeral == "II" and variables[i] < other for other in variables]),
        )
        for i in range(first, len(labels))
    ]


def _is_direct(fit: HasCovariance) -> bool:
    """At full rank a sum of squares is a Wald statistic, and no submodel need be solved."""
    return is_least_squares(fit) and fit.rank == len(fit.estimates)


def _wald_tests(
    fit: HasCovariance, covariance: Covariance, terms: list[_Term], test: str
) -> _Columns:
    chisq, df = _wald(fit, covariance, terms)
    if test == "F":
        error_df = covariance.error_df(fit.df_residual)
        return {"Df": np.append(df, error_df), **_f_tests("F", chisq, df, error_df)}
    return {"Df": df, "Chisq": chisq, "Pr(>Chisq)": chisq_p(chisq, df)}


def _likelihood_ratio_tests(fit: Likelihood, terms: list[_Term]) -> _Columns:
    falls, df = _compared(fit, terms)
    with np.errstate(all="ignore"):
        chisq = falls / fit.dispersion
    return {"LR Chisq": chisq, "Df": df, "Pr(>Chisq)": chisq_p(chisq, df)}


def _sums_of_squares(
    fit: WorkingProblem, terms: list[_Term], numeral: str, error: float
) -> _Columns:
    """F tests against the `error` sum of squares."""
    if _is_direct(fit):
        solution = fit.solution
        falls, df = _wald(fit, Covariance(solution.kept, solution.r_inverse, math.inf), terms)
    else:
        falls, df = _compared(fit, terms)
        if numeral == "III":
            falls[df == 0] = 0
    name = "F value" if numeral == "II" or _is_direct(fit) else "F values"  # as car heads it
    with np.errstate(all="ignore"):
        tests = _f_tests(name, falls * fit.df_residual / error, df, fit.df_residual)
    return {"Sum Sq": np.append(falls, error), "Df": np.append(df, fit.df_residual), **tests}


def _wald(fit: HasCovariance, covariance: Covariance, terms: list[_Term]) -> tuple[Floats, Floats]:
    """What each term adds to the Wald statistic of the columns that it ignores; and its df."""
    kept, identity = covariance.kept, np.eye(fit.rank)
    owners = fit.parameter_terms[kept]
    values, df, untested = np.full(len(terms), np.nan), np.zeros(len(terms)), []
    for i, term in enumerate(terms):
        own, ignored = term.own[owners].nonzero()[0], term.ignored[owners].nonzero()[0]
        df[i], chosen = len(own), np.append(ignored, own)
        if len(own):
            shares = covariance.wald_shares(identity[chosen], fit.estimates[kept][chosen])
            if shares is None:
                untested.append(term.label)
            else:
                values[i] = shares[len(ignored) :].sum()
    if untested:
        warn(f"Anova() can't test {listing(untested)}: {UNTESTABLE}")
    return values, df


def _compared(fit: Likelihood, terms: list[_Term]) -> tuple[Floats, Floats]:
    """How far each term lowers the deviance of the model without what it ignores; and its df."""
    submodels = fit.submodels(fit.frame)

    @functools.cache
    def deviance_and_rank(columns: tuple[int, ...]) -> Floats:
        is_whole = len(columns) == len(fit.layout.names)
        found = submodels.own if is_whole else submodels.of_columns(columns)
        return np.array([found.deviance, found.rank])

    def without(dropped: Mask) -> Floats:
        return deviance_and_rank(tuple((~dropped[fit.layout.assign]).nonzero()[0].tolist()))

    falls, ranks = np.array([without(t.own | t.ignored) - without(t.ignored) for t in terms]).T
    return np.where(ranks < 0, np.maximum(falls, 0), np.nan), np.abs(ranks)


def _error(fit: WorkingProblem, estimate: str) -> tuple[float, str]:
    """The sum of squares that a glm's F tests divide by, and where it comes from."""
    estimate = choice("error_estimate", estimate, tuple(_ERROR_SOURCES))
    if estimate == "dispersion" and not fit.family.has_dispersion:
        warn("The family fixes the dispersion, so the Pearson residuals estimate the error.")
        estimate = "pearson"
    if estimate == "pearson":
        error = fit.frame.total(lambda block: np.square(fit.pearson_residuals(block)).sum())
    elif estimate == "deviance":
        error = fit.residual_deviance
    else:
        error = fit.dispersion * fit.df_residual
    return error, _ERROR_SOURCES[estimate]


def _f_tests(name: str, chisq: Floats, df: Floats, error_df: float) -> _Columns:
    """The last two columns, each with a blank for the row of residuals."""
    f = chisq / np.where(df > 0, df, np.nan)
    return {name: np.append(f, np.nan), "Pr(>F)": np.append(f_p(f, df, error_df), np.nan)}
