"""Tests of means: Student's and Welch's."""

import math
from typing import Any

from rstyle.classical.htest import HTest, htest, read_alternative, t_p, tail_areas
from rstyle.classical.hypotheses.refusals import constant
from rstyle.classical.hypotheses.samples import (
    FormulaArguments,
    Samples,
    at_least_two,
    groups_in,
    one_or_two_samples,
)
from rstyle.core.arguments import confidence_level, finite, or_formula, public
from rstyle.core.errors import RStyleError
from rstyle.formulas.formula import as_formula
from rstyle.numerics.significance import critical_value, f_p
from rstyle.rlang.syntax.deparse import deparse


def mean_and_error(
    test: str, samples: Samples, var_equal: bool
) -> tuple[list[float], float, float]:
    """The means; and the standard error of one, or of the difference of two, with its df."""
    is_welch = len(samples.values) == 2 and not var_equal
    samples.require(test, 2 if is_welch or len(samples.values) == 1 else 1)
    sizes, means, squares = (each.tolist() for each in samples.moments(test))
    df = sum(sizes) - len(sizes)
    if not df:
        raise RStyleError(f"There are too few observations: {test}() needs 3 in all.")
    if not any(squares):
        raise constant(test, "The differences are" if samples.are_pairs else "The data are")
    if not is_welch:
        return means, math.sqrt(sum(squares) / df * sum(1 / n for n in sizes)), df
    parts = [each / (n - 1) / n for each, n in zip(squares, sizes, strict=True)]
    df = 1 / sum((part / sum(parts)) ** 2 / (n - 1) for part, n in zip(parts, sizes, strict=True))
    return means, math.sqrt(sum(parts)), df


@or_formula
@public
def t_test(
    x: Any,
    y: Any = None,
    alternative: str = "two.sided",
    mu: float = 0,
    paired: bool = False,
    var_equal: bool = False,
    conf_level: float = 0.95,
    *,
    data: Any = None,
    subset: Any = None,
    na_action: str | None = None,
) -> HTest:
    """The t test that a mean, a mean difference of pairs, or a difference of two means is `mu`.

    x: a vector, or a formula: "y ~ g", "y ~ 1" or "Pair(a, b) ~ 1".
    var_equal: pool the two variances, as Student did. By default the test is Welch's.
    alternative: "two.sided", "less" or "greater".

    The result has `statistic`, `p_value`, `conf_int` and `estimate`.

    >>> t_test("mpg ~ am", data("mtcars")).estimate
    mean in group 0 mean in group 1
           17.14737        24.39231
    """
    side, mu = read_alternative(alternative), finite("mu", mu)
    level = confidence_level(conf_level, "conf_level")
    samples = one_or_two_samples("t_test", x, y, FormulaArguments(data, subset, na_action), paired)
    means, error, df = mean_and_error("t_test", samples, var_equal)
    if samples.are_pairs:
        method, null, names = "Paired t-test", "mean difference", ["mean difference"]
    elif len(means) == 1:
        method, null, names = "One Sample t-test", "mean", ["mean of x"]
    else:
        method, null = "Welch" * (not var_equal) + " Two Sample t-test", "difference in means"
        names = [f"mean in group {each}" for each in samples.levels] or ["mean of x", "mean of y"]
        if samples.levels:
            null += " between group {} and group {}".format(*samples.levels)
    centre = means[0] - sum(means[1:])
    t, (below, above) = (centre - mu) / error, tail_areas(side, level)
    margin = error * critical_value(1 - 2 * max(below, above), df)
    return htest(
        method,
        samples.name,
        t_p(side, t, df),
        {"t": t},
        {"df": df},
        estimate=dict(zip(names, means, strict=True)),
        null_value={null: mu},
        conf_int=(centre - margin if below else -math.inf, centre + margin if above else math.inf),
        conf_level=level,
        alternative=side,
        stderr=error,
    )


def one_way_f(test: str, samples: Samples) -> tuple[float, int, int]:
    """The F ratio of groups that share a variance, and its degrees of freedom."""
    sizes, means, squares = samples.moments(test)
    between, within = len(sizes) - 1, int(sizes.sum()) - len(sizes)
    if not squares.any():
        raise constant(test, "Within each group, what is compared is")
    spread = sizes @ (means - sizes @ means / sizes.sum()) ** 2
    return float(spread / between / (squares.sum() / within)), between, within


def variances_of(test: str, samples: Samples) -> tuple[Any, Any, Any]:
    """Each sample's size, mean and variance, for a test that divides by the variances."""
    samples.require(test, 2)
    sizes, means, squares = samples.moments(test)
    if not squares.all():
        k = int(squares.argmin())
        raise constant(
            test, f"The group '{samples.levels[k]}' is" if samples.levels else f"{'xy'[k]} is"
        )
    return sizes, means, squares / (sizes - 1)


@public
def oneway_test(
    formula: Any,
    data: Any = None,
    subset: Any = None,
    na_action: str | None = None,
    var_equal: bool = False,
) -> HTest:
    """One-way ANOVA of "y ~ g": equal means, by Welch's (1951) method unless `var_equal`.

    >>> oneway_test("mpg ~ cyl", data("mtcars")).statistic
           F
    31.62424
    """
    formula = as_formula(formula)
    variables = FormulaArguments(data, subset, na_action).read(formula)
    if formula.response is None or len(variables) < 2:
        raise RStyleError('oneway_test() needs a response and a grouping, as in "y ~ g".')
    name = f"{deparse(formula.response)} and {deparse(formula.predictors)}"
    samples = at_least_two("oneway_test", groups_in(variables, name))
    method, k = "One-way analysis of means", len(samples.values)
    within: float
    if var_equal:
        f, _, within = one_way_f("oneway_test", samples)
    else:
        method += " (not assuming equal variances)"
        sizes, means, variances = variances_of("oneway_test", samples)
        weights = sizes / variances
        shares = weights / weights.sum()
        imbalance = float(((1 - shares) ** 2 / (sizes - 1)).sum()) / (k * k - 1)
        spread = float(weights @ (means - shares @ means) ** 2) / (k - 1)
        f, within = spread / (1 + 2 * (k - 2) * imbalance), 1 / (3 * imbalance)
    df = {"num df": k - 1, "denom df": within}
    return htest(method, name, f_p(f, k - 1, within), {"F": f}, df)
