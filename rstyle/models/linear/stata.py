"""`stata`: a linear model in the layout of Stata's `regress`."""

import math
from typing import Any

from rstyle.core.arguments import confidence_level
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb
from rstyle.families.family import total_weight
from rstyle.fit.capabilities import HasCovariance
from rstyle.formulas.formula import Formula
from rstyle.inference.coefficients.table import CoefficientTable
from rstyle.models.linear.fit import LinearFit
from rstyle.models.linear.summary import summarise
from rstyle.printing.text import display_width, justify
from rstyle.report.tables.markup import Markup
from rstyle.report.tables.sheet import one_line

_STUB = 12  # the least width of the names
_BODY = 64  # the width of the coefficients' columns


@verb
def stata(fit: HasCovariance, level: float = 0.95, *, vcov: Any = None) -> Markup:
    """A linear model as Stata's `regress` prints it. Weights are its analytic weights.

    `vcov="HC1"` is Stata's `vce(robust)`, and `vcov="~ id"` its `vce(cluster id)`.

    >>> stata(lm("dist ~ speed", data("cars")))
          Source |       SS           df       MS      Number of obs   =        50
    -------------+----------------------------------   F(1, 48)        =     89.57
           Model |  21185.4589         1  21185.4589   Prob > F        =    0.0000
        Residual |  11353.5211        48  236.531689   R-squared       =    0.6511
    -------------+----------------------------------   Adj R-squared   =    0.6438
           Total |    32538.98        49  664.060816   Root MSE        =     15.38
    <BLANKLINE>
    ------------------------------------------------------------------------------
            dist | Coefficient  Std. err.      t    P>|t|     [95% conf. interval]
    -------------+----------------------------------------------------------------
           speed |   3.932409   .4155128     9.46   0.000     3.096964    4.767853
           _cons |  -17.57909    6.75844    -2.60   0.012    -31.16785    -3.99034
    ------------------------------------------------------------------------------
    """
    if not isinstance(fit, LinearFit):
        raise RStyleError(
            "stata() has the layout of regress, which is for linear models. "
            "For others, use summary() or regression_table()."
        )
    level, found, n = confidence_level(level), summarise(fit, vcov=vcov), fit.frame.nobs
    tests = found.coefficient_table
    df, remark = int(tests.df), tests.covariance_note
    if isinstance(vcov, Formula) or (isinstance(vcov, str) and "~" in vcov):
        ways = fit.frame.clusters(vcov, fit.call.data)
        remark = "adjusted for " + " and ".join(f"{w.size:,} clusters in {w.name}" for w in ways)

    weight = fit.frame.total(total_weight)
    scale = n / weight  # Stata rescales the weights to a mean of one
    f, slopes, _, p = found.f_test or (0.0, 0, 0, math.nan)
    statistics = {
        "Number of obs": f"{n:,}",
        f"F({slopes}, {df})": _fixed(f, 2, 9),
        "Prob > F": _fixed(p, 4, 9),
        "R-squared": _fixed(found.r_squared, 4, 9),
        "Adj R-squared": _fixed(found.adj_r_squared, 4, 9),
        "Root MSE": general(found.sigma * math.sqrt(scale), 7),
    }
    lines = [f"(sum of wgt is {weight:,.15g})"] if fit.frame.is_weighted else []
    lines += [
        f"note: {one_line(name)} omitted because of collinearity."
        for name, aliased in zip(tests.names, tests.aliased, strict=True)
        if aliased
    ]
    lines += [""] * bool(lines)
    lines += _sums_of_squares(fit, scale, statistics) if vcov is None else _robust(statistics)
    return Markup("\n".join([*lines, "", *_coefficients(fit, tests, level, remark)]))


def general(x: float, width: int) -> str:
    """Stata's %w.0g: the digits that fit beside a sign and a point, with no leading zero."""
    if not math.isfinite(x):
        return "."
    digits, decimals = width - 2, max(width - 7, 1)
    exponent = int(f"{x:.{digits - 1}e}".partition("e")[2])
    # Fixed notation stays while it shows as many digits as an exponent would leave room for.
    if not decimals - digits <= exponent < digits:
        return f"{x:.{decimals}e}"
    whole, _, fraction = f"{abs(x):.{digits - max(exponent + 1, 0)}f}".partition(".")
    text = f"{whole.lstrip('0')}.{fraction}".rstrip("0").rstrip(".")
    return f"-{text}" if x < 0 else text or "0"


def _fixed(x: float, decimals: int, width: int) -> str:
    if not math.isfinite(x):
        return "."
    text = f"{x:.{decimals}f}"
    return text if len(text) <= width else f"{x:.1e}"


def _sums_of_squares(fit: LinearFit, scale: float, statistics: dict[str, str]) -> list[str]:
    def source(name: str, squares: float, df: int) -> str:
        mean = general(squares / df if df else math.nan, 11)
        return f"{name:>{_STUB}} | {general(squares, 11):>11} {df:>9,} {mean:>11}"

    intercept = int(fit.layout.terms.intercept)
    effects = fit.solution.effects[intercept:]
    model, residual = scale * float(effects @ effects), scale * fit.residual_deviance
    rule = "-" * (_STUB + 1) + "+" + "-" * 34
    sources = [
        f"{'Source':>{_STUB}} |       SS           df       MS",
        rule,
        source("Model", model, fit.rank - intercept),
        source("Residual", residual, fit.df_residual),
        rule,
        source("Total", model + residual, fit.frame.nobs - intercept),
    ]
    return [
        f"{left:<48}   {name:<15} = {value:>9}"
        for left, (name, value) in zip(sources, statistics.items(), strict=True)
    ]


def _robust(statistics: dict[str, str]) -> list[str]:
    """Under another covariance the sums of squares test nothing, so Stata leaves them out."""
    shown = [item for item in statistics.items() if item[0] != "Adj R-squared"]
    return [
        f"{'' if i else 'Linear regression':<48}{name:<17} = {value:>10}"
        for i, (name, value) in enumerate(shown)
    ]


def _coefficients(
    fit: LinearFit, tests: CoefficientTable, level: float, remark: str | None
) -> list[str]:
    bodies = [
        f"{'0':>11}  (omitted)"
        if math.isnan(b)
        else f"{general(b, 9):>11}{general(se, 9):>11}{_fixed(t, 2, 8):>9}"
        f"{_fixed(p, 3, 5):>8}{general(lower, 9):>13}{general(upper, 9):>12}"
        for _, b, se, t, p, lower, upper in zip(*tests.tidy_columns(level).values(), strict=True)
    ]
    rows = list(zip(map(one_line, fit.layout.names), bodies, strict=True))
    if fit.layout.terms.intercept:
        rows = [*rows[1:], ("_cons", bodies[0])]
    interval = f"[{100 * level:.10g}% conf. interval]"
    heading = f" Coefficient  {'s' if remark else 'S'}td. err.      t    P>|t|{interval:>25}"
    heads = [("", f"{'Robust':>21}")] * bool(remark)
    heads.append((one_line(fit.layout.terms.column_name(0)), heading))
    names, bodies = map(list, zip(*heads, *rows, strict=True))
    stubs = justify(names, right=True, width=_STUB)
    lines = [f"{stub} |{body}" for stub, body in zip(stubs, bodies, strict=True)]
    left = "-" * (display_width(stubs[0]) + 1)
    rule = left + "-" * (_BODY + 1)
    above = [f"(Std. err. {one_line(remark)})".rjust(len(rule))] if remark else []
    lines.insert(len(heads), f"{left}+{'-' * _BODY}")
    return [*above, rule, *lines, rule]
