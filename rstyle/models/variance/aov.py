"""`aov` and `manova`: linear models that are shown term by term."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from rstyle.core.arguments import public, share
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb_method
from rstyle.fit.base import Fit, component
from rstyle.fit.call import Call
from rstyle.formulas.formula import Formula
from rstyle.formulas.parts import Syntax
from rstyle.formulas.terms import Terms, terms_of
from rstyle.inference.coefficients.confint import wald_intervals
from rstyle.labelled import anova_table, vector
from rstyle.labelled.tidy import plain, table_columns
from rstyle.models.linear.fit import LinearFit
from rstyle.models.linear.lm import least_squares_fit
from rstyle.models.linear.multivariate import MultivariateFit, SeveralResponses
from rstyle.models.linear.sections import Sections, listed
from rstyle.models.variance.cells import not_linear
from rstyle.models.variance.partition import Partition, omitted_lines, terms_lines
from rstyle.models.variance.splits import read_splits
from rstyle.models.variance.strata import StrataFit
from rstyle.numerics.least_squares import TOLERANCE
from rstyle.printing.models import model_digits
from rstyle.rlang.syntax.deparse import deparse_lines
from rstyle.rlang.syntax.tree import Apply, Argument


@public
def aov(
    formula: Any,
    data: Any = None,
    *,
    contrasts: Mapping[str, Any] | None = None,
    subset: Any = None,
    weights: Any = None,
    na_action: str | None = None,
    offset: Any = None,
    tol: float = 1e-7,
) -> Fit:
    """Fit an analysis of variance. The arguments are `lm`'s, and so are the verbs.

    `Error(block/plot)` in the formula tests each term in its own stratum. A fit from `lm` may
    stand for the formula and all the rest.

    >>> summary(aov("breaks ~ wool", data("warpbreaks")))
                Df Sum Sq Mean Sq F value Pr(>F)
    wool         1    451   450.7   2.668  0.108
    Residuals   52   8782   168.9
    """
    if isinstance(formula, LinearFit | MultivariateFit):
        if any(each is not None for each in (data, contrasts, subset, weights, na_action, offset)):
            raise RStyleError("aov() of a fit takes no other argument. Change it with update().")
        fitter = VarianceFitter(tol=formula.tol)
        return replace(
            formula.call.with_formula(formula.terms.formula), function=aov, fitter=fitter
        ).run()
    return Call.record(aov, VarianceFitter, **locals()).run()


@public
def manova(
    formula: Any,
    data: Any = None,
    *,
    contrasts: Mapping[str, Any] | None = None,
    subset: Any = None,
    weights: Any = None,
    na_action: str | None = None,
    offset: Any = None,
    tol: float = 1e-7,
) -> Fit:
    """Fit a multivariate analysis of variance, to a response such as `cbind(a, b)`.

    Its `summary` takes `test=`: "Pillai", "Wilks", "Hotelling-Lawley" or "Roy".

    >>> tidy(manova("cbind(mpg, hp) ~ wt", data("mtcars"))).round(3)
            term  df  pillai  statistic  num_df  den_df  p_value
    1         wt   1   0.753     44.294     2.0    29.0      0.0
    2  Residuals  30     NaN        NaN     NaN     NaN      NaN
    """
    return Call.record(manova, ManovaFitter, **locals()).run()


@public
def summary_aov(
    fit: Any,
    intercept: bool = False,
    split: Any = None,
    expand_split: bool = True,
    *,
    digits: int | None = None,
) -> Any:
    """The analysis of variance of a linear model: one table for each response.

    split: parts of a term, by its columns from 1, such as {"dose": {"linear": 1, "rest": [2, 3]}}.
    expand_split: also split the interactions of those factors.

    >>> summary_aov(manova("cbind(mpg, hp) ~ wt", data("mtcars")))["hp"]["Df"].tolist()
    [1.0, 30.0]
    """
    if not isinstance(fit, LinearFit | MultivariateFit):
        raise not_linear("summary_aov", fit)
    splits = read_splits(fit, split, expand_split)
    if isinstance(fit, LinearFit):
        return Partition.of(fit).table(intercept, splits, digits, fit.frame.omitted)
    digits = model_digits() + 1 if digits is None else digits
    parts = [
        (f"Response {name or j}", Partition.of(each).table(intercept, splits, digits))
        for j, (name, (_, each)) in enumerate(
            zip(fit.response_names, fit.marginals, strict=True), 1
        )
    ]
    return Sections(parts, partial(_by_response, fit.frame.omitted))


@public
def summary_lm(fit: Any, correlation: bool = False, **options: Any) -> Any:
    """The summary of an `aov` as an `lm`, with its coefficients. It takes `summary`'s options.

    >>> round(summary_lm(aov("breaks ~ wool", data("warpbreaks"))).r_squared, 4)
    0.0488
    """
    if isinstance(fit, LinearFit):
        return LinearFit.summary(fit, correlation, **options)
    if isinstance(fit, MultivariateFit):
        return MultivariateFit.summary(fit, correlation, **options)
    raise not_linear("summary_lm", fit)


def _by_response(omitted: int, parts: Sequence[tuple[str, Any]]) -> list[str]:
    return listed([(f" {name}", table) for name, table in parts]) + omitted_lines(omitted)


class VarianceFitter(SeveralResponses):
    syntax = Syntax(specials=(("Error",),))

    def designs(self, terms: Terms) -> Terms:
        match terms.specials:
            case []:
                return terms
            case [Apply(arguments=[Argument(None, strata)])] if strata is not None:
                error = terms_of(Formula(None, strata))
                return terms.beside(replace(error, intercept=terms.intercept))
        raise RStyleError("A formula takes one Error() of one argument, such as Error(block/plot).")

    def __call__(self, call: Call) -> Fit:
        frame = call.model_frame()
        if frame.design.others:
            return StrataFit.of(call, frame, self.tol)
        if frame.design.categories:
            return MultivariateVarianceFit.of(call, frame, self.tol)
        return VarianceFit.of(
            call, frame, least_squares_fit(call, frame, self.tol).solution, self.tol
        )


class ManovaFitter(SeveralResponses):
    def __call__(self, call: Call) -> Fit:
        frame = call.model_frame()
        if not frame.design.categories:
            raise RStyleError(
                "manova() needs several responses, as cbind(a, b). For one, use aov()."
            )
        return ManovaFit.of(call, frame, self.tol)


class VarianceFit(LinearFit):
    lists_aliased = False

    summary = verb_method(summary_aov)  # type: ignore[assignment]

    @property
    def likelihood_name(self) -> tuple[object, ...]:
        return (LinearFit, *super().likelihood_name[1:])

    def lines(self) -> list[str]:
        return _printout(
            self.call.tree, terms_lines([Partition.of(self)], omitted=self.frame.omitted)
        )

    @verb_method
    def coef(self, complete: bool = False) -> pd.Series:
        return self.coefficients if complete else self.coefficients.dropna()

    @component
    def coefficients(self) -> pd.Series:
        return vector(self.estimates.copy(), self.parameter_names)

    @verb_method
    def confint(self, parm: Any = None, level: float = 0.95, *, vcov: Any = None) -> pd.DataFrame:
        return wald_intervals(self, self.kept_names if parm is None else parm, level, vcov)

    @verb_method
    def tidy(self, intercept: bool = False) -> pd.DataFrame:
        return plain(table_columns(Partition.of(self).table(intercept)))


class MultivariateVarianceFit(MultivariateFit):
    summary = verb_method(summary_aov)  # type: ignore[assignment]

    def _call_tree(self) -> Apply:
        return self.call.tree

    def lines(self) -> list[str]:
        names = self.response_names
        shown = names if any(names) else [f"resp {j + 1}" for j in range(len(names))]
        parts = [Partition.of(each) for _, each in self.marginals]
        return _printout(self._call_tree(), terms_lines(parts, shown, self.frame.omitted))


class ManovaFit(MultivariateVarianceFit):
    def _call_tree(self) -> Apply:
        formula, *rest = self.call.tree.arguments
        return Apply("manova", (Argument(None, formula.value), *rest))

    @verb_method
    def summary(self, test: str = "Pillai", intercept: bool = False, tol: float = 1e-7) -> Any:  # type: ignore[override]
        return anova_table(*self.term_tests(test, intercept, share("tol", tol)), [])

    @verb_method
    def tidy(self, test: str = "Pillai") -> pd.DataFrame:  # type: ignore[override]
        columns, rows = self.term_tests(test, False, TOLERANCE)
        statistic = list(columns)[1].lower().replace("hotelling-lawley", "hl")
        names = "df", statistic, "statistic", "num_df", "den_df", "p_value"
        return plain({"term": rows, **dict(zip(names, columns.values(), strict=True))})


def _printout(call: Apply, body: list[str]) -> list[str]:
    first, *rest = deparse_lines(call, typed=False)
    return ["Call:", f"   {first}", *rest, "", *body]
