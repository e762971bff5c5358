"""Tests that groups have the same variance."""

import functools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtr, fdtrc, fdtri

from rstyle.classical.htest import HTest, htest, read_alternative, sided_p, tail_areas
from rstyle.classical.hypotheses.means import one_way_f, variances_of
from rstyle.classical.hypotheses.refusals import require_finite
from rstyle.classical.hypotheses.samples import (
    FormulaArguments,
    Samples,
    at_least_two,
    both_called,
    complete,
    groups_in,
    one_or_two_samples,
    several_samples,
    variables_in,
)
from rstyle.core.arguments import choice, confidence_level, number, or_formula, positive, public
from rstyle.core.errors import RStyleError, listing
from rstyle.core.verbs import Subject, verb_method
from rstyle.fit.linear_predictor import AdditiveErrors
from rstyle.fit.working_problem import WorkingProblem
from rstyle.formulas.terms import Terms
from rstyle.labelled import AnovaTable, anova_table
from rstyle.labelled.tidy import plain
from rstyle.numerics.descriptive import trimmed_mean
from rstyle.numerics.significance import chisq_p, f_p
from rstyle.printing.numbers import as_character
from rstyle.rlang.values import Coded, Logical, Value


def _residual_variance(fit: Any) -> tuple[float, float]:
    """Its degrees of freedom, and the estimate."""
    if not (isinstance(fit, AdditiveErrors) and isinstance(fit, WorkingProblem)):
        raise RStyleError("var_test() compares two samples, or two fits of lm().")
    if not fit.dispersion > 0:
        raise RStyleError("A fit has no residual variation for var_test() to judge by.")
    return fit.df_residual, fit.dispersion


@or_formula
@public
def var_test(
    x: Any,
    y: Any = None,
    ratio: float = 1,
    alternative: str = "two.sided",
    conf_level: float = 0.95,
    *,
    data: Any = None,
    subset: Any = None,
    na_action: str | None = None,
) -> HTest:
    """The F test that the variances of two normal samples, or of "y ~ g", are in this `ratio`.

    Of two fits of `lm`, it compares the residual variances.

    >>> var_test("mpg ~ am", data("mtcars")).statistic
            F
    0.3865615
    """
    side, level = read_alternative(alternative), confidence_level(conf_level, "conf_level")
    positive("ratio", ratio)
    rows = FormulaArguments(data, subset, na_action)
    if (isinstance(x, Subject) or isinstance(y, Subject)) and not rows.formula_in(x, y):
        name, (dfs, variances) = (
            both_called(x, y),
            zip(*map(_residual_variance, (x, y)), strict=True),
        )
    else:
        samples = one_or_two_samples("var_test", x, y, rows)
        if len(samples.values) != 2:
            raise RStyleError('var_test() needs two samples: x and y, or a formula, as "y ~ g".')
        sizes, _, variances = variances_of("var_test", samples)
        name, dfs = samples.name, sizes - 1
    (m, n), estimate = map(int, dfs), float(variances[0] / variances[1])
    f, (below, above) = estimate / ratio, tail_areas(side, level)
    return htest(
        "F test to compare two variances",
        name,
        sided_p(side, fdtr(m, n, f), fdtrc(m, n, f)),
        {"F": f},
        {"num df": m, "denom df": n},
        estimate={"ratio of variances": estimate},
        null_value={"ratio of variances": ratio},
        conf_int=(
            estimate * fdtri(n, m, below) if below else 0,
            estimate / fdtri(m, n, above) if above else math.inf,
        ),
        conf_level=level,
        alternative=side,
    )


@or_formula
@public
def bartlett_test(
    x: Any, g: Any = None, *, data: Any = None, subset: Any = None, na_action: str | None = None
) -> HTest:
    """Bartlett's (1937) test that normal samples have the same variance.

    It takes "y ~ g", values and their groups, or a list of samples.

    >>> round(bartlett_test("mpg ~ cyl", data("mtcars")).p_value, 4)
    0.015
    """
    samples = several_samples("bartlett_test", x, g, FormulaArguments(data, subset, na_action))
    sizes, _, variances = variances_of("bartlett_test", samples)
    each, df = sizes - 1, len(sizes) - 1
    pooled = each @ variances / each.sum()
    correction = 1 + ((1 / each).sum() - 1 / each.sum()) / (3 * df)
    value = max(0.0, float(each @ np.log(pooled / variances) / correction))
    method, statistic = "Bartlett test of homogeneity of variances", {"Bartlett's K-squared": value}
    return htest(method, samples.name, chisq_p(value, df), statistic, {"df": df})


class LeveneTable(AnovaTable):
    @verb_method
    def tidy(self) -> pd.DataFrame:
        (df, f, p), (residual, _, _) = self.to_numpy().tolist()
        return plain({"statistic": f, "p_value": p, "df": int(df), "df_residual": int(residual)})


def _cells(terms: Terms, variables: Mapping[str, Value]) -> Samples:
    """The response in each cell of a model whose factors are all crossed."""
    factors = list(variables.items())[1:]
    if not terms.has_response or not factors:
        raise RStyleError('leveneTest() needs a response and a grouping, as in "y ~ g".')
    if numeric := [name for name, value in factors if not isinstance(value, Coded | Logical)]:
        raise RStyleError(
            f"leveneTest() compares groups, but {listing(numeric)} is numeric. "
            "If its values stand for groups, put it in factor()."
        )
    if max(map(len, terms.members)) < len(factors):
        raise RStyleError("leveneTest() compares cells, so the factors must be crossed, with *.")
    return groups_in(variables, "")


@or_formula
@public
def leveneTest(
    y: Any,
    group: Any = None,
    center: Any = "median",
    *,
    trim: float | None = None,
    data: Any = None,
    subset: Any = None,
    na_action: str | None = None,
) -> AnovaTable:
    """Levene's test that groups have the same spread: an ANOVA of distances from their centres.

    y: a vector with its `group`; or a formula, or a fit, whose factors are all crossed.
    center: "median" (Brown and Forsythe 1974), "mean", or a function. `trim` trims the mean.

    >>> leveneTest("mpg ~ factor(am)", data("mtcars"))["F value"].iloc[0].round(4).item()
    4.1876
    """
    if found := FormulaArguments(data, subset, na_action).formula_in(y, group):
        formula, rows = found
        samples = _cells(*rows.terms_and_variables(formula))
    elif isinstance(y, Subject) and group is None:
        frame = y["frame"].in_memory("leveneTest()")
        if frame.outcome.weights is not None:
            raise RStyleError("leveneTest() can't allow for a fit's weights.")
        samples = _cells(frame.design.terms, variables_in(frame.design.terms, frame))
    elif group is None:
        raise RStyleError(
            'leveneTest() needs the groups too: pass group=, or a formula, as "y ~ g".'
        )
    else:
        samples = groups_in(dict(zip("yg", complete({"y": y, "group": group}), strict=True)), "")
    at_least_two("leveneTest", samples)
    if callable(center):
        name = getattr(center, "__name__", "function")
    else:
        name = choice("center", center, ("median", "mean"))
        center = functools.partial(trimmed_mean, trim=0.5) if name == "median" else np.mean
    if trim is not None and name != "mean":
        raise RStyleError('trim= goes with center="mean".')
    if max(map(len, samples.values)) < 3:
        raise RStyleError("There are too few observations: leveneTest() needs 3 in some group.")
    distances = []
    for x in samples.values:
        require_finite("leveneTest", x)
        centre = center(x) if trim is None else trimmed_mean(x, number("trim", trim, 0, 0.5))
        distances.append(np.abs(x - centre))
    f, between, within = one_way_f("leveneTest", samples._replace(values=distances))
    name += "" if trim is None else f": {as_character(float(trim))}"
    p = f_p(f, between, within)
    columns = {"Df": [between, within], "F value": [f, np.nan], "Pr(>F)": [p, np.nan]}
    heading = f"Levene's Test for Homogeneity of Variance (center = {name})"
    result = LeveneTable(anova_table(columns, ["group", " "], ()))
    result.heading = (heading,)
    return result
