"""The summary of a fit with instruments, and its diagnostic tests."""

import functools
import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import number
from rstyle.core.arrays import Floats
from rstyle.core.errors import warn
from rstyle.design.block import Block
from rstyle.formulas.formula import Formula
from rstyle.inference.covariance.choice import covariance_for, with_options
from rstyle.inference.noted import note_lines
from rstyle.labelled import matrix
from rstyle.labelled.unlabelled import unlabelled
from rstyle.models.instrumental.stages import Auxiliary
from rstyle.models.linear.summary import LinearSummary, wald_f, warn_if_perfect
from rstyle.numerics.significance import chisq_p, f_p
from rstyle.numerics.two_stage import Gain
from rstyle.printing.coefficients import coefficient_table
from rstyle.printing.models import model_digits, statistic
from rstyle.printing.numbers import format_number
from rstyle.printing.pvalues import format_pvalues, legend

if TYPE_CHECKING:
    from rstyle.models.instrumental.fit import InstrumentalFit

_Test = tuple[float, float, float, float]
_COLUMNS = ("df1", "df2", "statistic", "p-value")


@dataclass(frozen=True, eq=False, repr=False)
class InstrumentalSummary(LinearSummary):
    _tests: dict[str, _Test]

    _zaps_quartiles = False

    @property
    def diagnostics(self) -> pd.DataFrame | None:
        tests = self._tests
        return matrix(list(tests.values()), list(tests), _COLUMNS) if tests else None

    @property
    def waldtest(self) -> Any:
        """The statistic, its p-value, and the degrees of freedom."""
        return self.f_test and unlabelled(np.array(self.f_test)[[0, 3, 1, 2]])

    @property
    def vcov(self) -> pd.DataFrame:
        return self.coefficient_table.covariance_table()

    def lines(self) -> list[str]:
        digits = model_digits(self._digits)
        return [
            *("", "Call:", *self.call.lines(), ""),
            *self._residual_lines(digits),
            *self._table_lines(digits),
            *note_lines(self.coefficient_table.covariance_note),
            *self._sigma_lines(digits),
            *self._fit_lines(digits),
            "",
        ]

    def _table_lines(self, digits: int) -> list[str]:
        table = self.coefficient_table
        style: dict[str, Any] = {"digits": digits, "signif_stars": self._signif_stars}
        first = coefficient_table(table.values, table.names, table.columns, **style)
        if not self._tests:
            return ["Coefficients:", *first]
        tests, key = list(self._tests.values()), legend()
        second = coefficient_table(tests, list(self._tests), _COLUMNS, **style)
        second = [line.replace(" NaN", "  NA") for line in second]
        # One legend serves both tables.
        ends = [key if lines[-len(key) :] == key else [] for lines in (first, second)]
        first, second = first[: len(first) - len(ends[0])], second[: len(second) - len(ends[1])]
        return ["Coefficients:", *first, "", "Diagnostic tests:", *second, *max(ends)]

    def _fit_lines(self, digits: int) -> list[str]:
        if self.f_test is None:
            return []
        value, numerator, denominator, p = self.f_test
        df = format_number(float(numerator))
        if denominator < math.inf:
            df += f" and {format_number(float(denominator))}"
        return [
            f"Multiple R-Squared: {statistic(self.r_squared, digits)},\t"
            f"Adjusted R-squared: {statistic(self.adj_r_squared, digits)} ",
            f"Wald test: {statistic(value, digits)} on {df} DF,  "
            f"p-value: {format_pvalues([p], digits)[0]} ",
        ]


def summarise(
    fit: "InstrumentalFit",
    vcov: Any = None,
    df: float | None = None,
    diagnostics: bool | None = None,
    *,
    digits: int | None = None,
    signif_stars: bool | None = None,
    **options: Any,
) -> InstrumentalSummary:
    """The t tests, and the diagnostics unless `diagnostics` is False.

    A `vcov` that is a name, "~ cluster" or a function (which gets any further arguments) also
    makes the tests of weak instruments and of Wu and Hausman robust. `df=math.inf` gives z tests.
    """
    vcov = with_options("summary", vcov, options)
    covariance = covariance_for(fit, vcov)
    if df is not None:
        covariance = replace(covariance, df=number("df", df, 0) or math.inf)
    intercept, f_test = int(fit.layout.terms.intercept), None
    if slopes := fit.rank - intercept:
        with np.errstate(all="ignore"):
            f = wald_f(fit, covariance, intercept)
        value = f * slopes if covariance.df == math.inf else f
        f_test = value, slopes, covariance.df, float(f_p(f, slopes, covariance.df))
    total, rows = _total_squares(fit), fit.frame.nobs
    warn_if_perfect(fit, fit.solution.effects)
    unexplained = fit.stages.rss / total if total else math.nan
    return InstrumentalSummary.of(
        *(fit, covariance, False, digits, signif_stars),
        _solution=fit.solution,
        _df_residual=fit.df_residual,
        sigma=math.sqrt(fit.dispersion),
        r_squared=1 - unexplained,
        adj_r_squared=1 - unexplained * (rows - intercept) / (fit.df_residual or math.nan),
        f_test=f_test,
        _unequal_weights=fit.frame.has_unequal_weights,
        _residuals=functools.partial(fit.frame.per_row, fit.pearson_residuals, padded=False),
        _residual_quartiles=functools.partial(fit.frame.quartiles, fit.pearson_residuals),
        _tests=_diagnostics(fit, vcov) if diagnostics in (None, True) else {},
    )


def _total_squares(fit: "InstrumentalFit") -> float:
    """Of the response, about its mean if there is an intercept. As in R, an offset stays in it."""
    intercept, triangle = int(fit.layout.terms.intercept), fit.stages.ordinary.triangle
    if fit.frame.design.offset_keys:
        triangle = fit.frame.triangle(_with_offset)
    return float(np.square(triangle[intercept:, -1]).sum())


def _with_offset(block: Block) -> tuple[Floats, Floats | None]:
    return block.y + block.or_ones(block.offset), block.weights


def _diagnostics(fit: "InstrumentalFit", vcov: Any) -> dict[str, _Test]:
    stages, tests = fit.stages, {}
    if not len(stages.endogenous):
        return {}
    if not (vcov is None or callable(vcov) or isinstance(vcov, str | Formula)):
        warn(
            "A matrix can't make the diagnostic tests robust, so they assume a constant variance. "
            'Pass a function or a name, such as vcov="HC1", or diagnostics=False.'
        )
        vcov = None

    def tested(gain: Gain, regression: Auxiliary, combinations: Floats) -> _Test:
        df, f = regression.df_residual, math.nan
        if vcov is None:
            f = gain.f(df)
        elif gain.df and df:
            covariance = covariance_for(regression, vcov)
            distances = combinations @ regression.estimates[covariance.kept]
            df, shares = covariance.error_df(df), covariance.wald_shares(combinations, distances)
            f = math.nan if shares is None else float(shares.mean())
        return gain.df, df, f, float(f_p(f, gain.df, df))

    names = [fit.parameter_names[j] for j in stages.endogenous]
    columns = np.eye(len(fit.columns.order))
    endogenous = stages.regressors[stages.endogenous]
    for name, column, gain in zip(names, endogenous, stages.first_stages, strict=True):
        z = fit.columns.instruments.names
        regression = fit.auxiliary(gain.full, z, columns[:, : len(z)], column)
        label = "Weak instruments" + f" ({name})" * (len(names) > 1)
        tests[label] = tested(gain, regression, stages.exclusions)

    gain = stages.wu_hausman
    projected = columns[:, : stages.width] @ stages.projection[:, stages.endogenous]
    shares = np.hstack([columns[:, stages.regressors], projected])
    regression = fit.auxiliary(
        gain.full, (*fit.parameter_names, *(f"fit_{w}" for w in names)), shares
    )
    tests["Wu-Hausman"] = tested(gain, regression, np.eye(gain.full.rank)[fit.rank :])

    sargan, df = stages.sargan(fit.frame.nobs), stages.overidentified
    return tests | {"Sargan": (df, math.nan, sargan, float(chisq_p(sargan, df)))}
