"""The printout and the summary of a panel model."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rstyle.classical.htest import HTest, htest
from rstyle.core.caller import Caller
from rstyle.core.settings import current
from rstyle.inference.coefficients.summary import Summary
from rstyle.inference.covariance.choice import covariance_for
from rstyle.labelled import matrix, vector
from rstyle.models.linear.summary import wald_f, warn_if_perfect
from rstyle.models.panel.components import METHODS, SIX_NUMBERS, ErrorComponents, six_numbers
from rstyle.numerics.covariance import Covariance
from rstyle.numerics.significance import f_p
from rstyle.printing.coefficients import coefficient_table
from rstyle.printing.numbers import as_character, format_numbers, signif, zapsmall
from rstyle.printing.pvalues import format_pvalues
from rstyle.printing.vectors import named_vector

if TYPE_CHECKING:
    from rstyle.models.panel.fit import PanelFit

COLUMNS = {t: ("Estimate", "Std. Error", f"{t}-value", f"Pr(>|{t}|)") for t in "tz"}
_TITLES = {
    "within": "Within Model",
    "random": "Random Effect Model ",
    "between": "Between Model",
    "fd": "First-Difference Model",
}


def panel_digits(digits: int | None = None) -> int:
    return digits or max(3, current().digits - 2)


def fit_lines(fit: "PanelFit") -> list[str]:
    first, *rest = repr(fit.layout.terms.formula).split("\n")
    cells = format_numbers(fit.estimates[fit.covariance.kept], panel_digits())
    table = named_vector(cells, fit.kept_names)
    return ["", f"Model Formula: {first}", *rest, "", "Coefficients:", *table, ""]


@dataclass(frozen=True, eq=False, repr=False)
class PanelSummary(Summary):
    r_squared: pd.Series
    fstatistic: HTest | None
    _fit: "PanelFit"
    _total: float
    _supplied: str | None

    @property
    def coefficients(self) -> pd.DataFrame:
        table = self.coefficient_table
        return matrix(table.values[~table.aliased], table.kept_names, COLUMNS[table.letter])

    @property
    def vcov(self) -> pd.DataFrame:
        return self.coefficient_table.covariance_table()

    @property
    def residuals(self) -> Any:
        return self._fit.resid()

    @property
    def ercomp(self) -> ErrorComponents | None:
        return self._fit.components

    @property
    def df_residual(self) -> int:
        return self._fit.df_residual

    def statistics(self) -> dict[str, Any]:
        (explained, adjusted), test = self.r_squared, self.fstatistic
        return {
            "r_squared": explained,
            "adj_r_squared": adjusted,
            "statistic": test.statistic.item() if test else math.nan,
            "p_value": test.p_value if test else math.nan,
            "deviance": self._fit.deviance(),
            "df_residual": self.df_residual,
        }

    def lines(self) -> list[str]:
        fit, digits = self._fit, panel_digits(self._digits)
        supplied = ["", f"Note: Coefficient variance-covariance matrix supplied: {self._supplied}"]
        used = [f"Observations used in estimation: {fit.observations}"]
        sums = self._total, fit.deviance(), *self.r_squared
        total, residual, explained, adjusted = (_rounded(x, digits) for x in sums)
        return [
            *self._title_lines(),
            *supplied * bool(self._supplied),
            *("", "Call:", *self.call.lines(), "", str(fit.shape)),
            *used * (fit.settings.model in ("fd", "between")),
            *(["", "Effects:", *fit.components.lines()] if fit.components else []),
            *("", "Residuals:", *self._residual_lines(digits), ""),
            *(*self._table_lines(digits), ""),
            f"Total Sum of Squares:    {total}",
            f"Residual Sum of Squares: {residual}",
            f"R-Squared:      {explained}",
            f"Adj. R-Squared: {adjusted}",
            *self._test_lines(digits),
        ]

    def _title_lines(self) -> list[str]:
        settings = self._fit.settings
        if settings.model == "pooling":
            return ["Pooling Model"]
        is_one = settings.effect != "twoways"
        effects = f"Oneway ({settings.effect}) effect" if is_one else "Twoways effects"
        method = [f"   ({METHODS[settings.random_method]}'s transformation)"]
        return [f"{effects} {_TITLES[settings.model]}", *method * (settings.model == "random")]

    def _residual_lines(self, digits: int) -> list[str]:
        """The mean is shown, with fewer digits, unless it is zero."""
        found = six_numbers(self._fit.errors)
        if abs(found[3]) > 1e-10 * max(-found[0], found[-1]):
            cells = format_numbers(zapsmall(found), max(3, digits - 3))
            return named_vector(cells, SIX_NUMBERS)
        cells = format_numbers(found[:3] + found[4:], digits)
        return named_vector(cells, SIX_NUMBERS[:3] + SIX_NUMBERS[4:])

    def _table_lines(self, digits: int) -> list[str]:
        table = self.coefficient_table
        # As in R, a constant column goes unmentioned.
        dropped = np.count_nonzero(np.ptp(self._fit.regression.columns[:-1][table.aliased], axis=1))
        body = coefficient_table(
            table.values[~table.aliased],
            table.kept_names,
            COLUMNS[table.letter],
            digits=digits,
            signif_stars=self._signif_stars,
        )
        note = f" ({dropped} dropped because of singularities)" * bool(dropped)
        return [f"Coefficients:{note}", *body]

    def _test_lines(self, digits: int) -> list[str]:
        if (test := self.fstatistic) is None:
            return []
        name = "F-statistic" if len(test.parameter) > 1 else "Chisq"
        df = " and ".join(as_character(float(each)) for each in test.parameter)
        value, (p,) = _rounded(test.statistic.item(), 6), format_pvalues([test.p_value], digits)
        return [f"{name}: {value} on {df} DF, p-value: {p}"]


def _rounded(x: float, digits: int) -> str:
    return "NaN" if math.isnan(x) else as_character(signif(x, digits))


def summarise(
    fit: "PanelFit",
    vcov: Any = None,
    *,
    digits: int | None = None,
    signif_stars: bool | None = None,
) -> PanelSummary:
    """The tests of the coefficients. `vcov` is another covariance, such as `vcovHC`."""
    given = vcov(fit) if callable(vcov) else vcov
    covariance = covariance_for(fit, given)
    supplied = None
    if callable(vcov):
        supplied = getattr(vcov, "__name__", "a function").replace("<lambda>", "a function")
    elif vcov is not None:
        named = Caller().name_of(vcov) if isinstance(vcov, pd.DataFrame | np.ndarray) else None
        supplied = named or getattr(vcov, "_call", None) or covariance.note
    clusters = covariance.clusters or getattr(given, "_clusters", None)
    warn_if_perfect(fit, fit.regression.solution.effects)
    y = fit.shown_columns[-1]
    fitted, intercept = fit.shown_fit, fit.layout.terms.intercept
    total = float(np.square(y - y.mean()).sum())
    with np.errstate(all="ignore"):
        explained = float(np.corrcoef(y, fitted)[0, 1] ** 2) if fit.rank > intercept else 0.0
        test = _wald_test(fit, replace(covariance, clusters=clusters), vcov is not None)
    adjusted = 1 - (1 - explained) * (len(y) - 1) / (fit.df_residual or math.nan)
    return PanelSummary.of(
        *(fit, covariance, False, digits, signif_stars),
        r_squared=vector(np.array([explained, adjusted]), ("rsq", "adjrsq")),
        fstatistic=test,
        _fit=fit,
        _total=total,
        _supplied=supplied,
    )


def _wald_test(fit: "PanelFit", covariance: Covariance, is_robust: bool) -> HTest | None:
    """That every slope is zero."""
    intercept = int(fit.layout.terms.intercept)
    if not (slopes := fit.rank - intercept):
        return None
    f = wald_f(fit, covariance, intercept)
    df = math.inf if fit.components else covariance.error_df(fit.df_residual)
    title, statistic, parameter = "F", {"F": f}, {"df1": slopes, "df2": df}
    if fit.components:
        title, statistic, parameter = "Wald", {"Chisq": f * slopes}, {"df": slopes}
    return htest(
        f"{title} test for joint significance" + " (robust)" * is_robust,
        *(fit.layout.terms.formula.text, f_p(f, slopes, df), statistic, parameter),
        alternative="at least one coefficient is not null",
    )
