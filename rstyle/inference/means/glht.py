"""Simultaneous tests of linear hypotheses (Hothorn, Bretz and Westfall 2008), as in multcomp."""

import math
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.classical.hypotheses import multiple
from rstyle.core.arguments import choice, confidence_level, number, public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing
from rstyle.core.frozen import Frozen
from rstyle.core.verbs import verb, verb_method
from rstyle.fit.capabilities import HasCovariance
from rstyle.inference.effects.delta import Linearised
from rstyle.inference.means.adjustments import Family
from rstyle.inference.means.combinations import Combinations, covariance_given
from rstyle.inference.means.hypotheses import (
    RELATIONS,
    Comparisons,
    Hypotheses,
    comparisons_of,
    linear_hypotheses,
)
from rstyle.inference.noted import note_lines
from rstyle.labelled import matrix, vector
from rstyle.labelled.classes import Printed
from rstyle.labelled.components import Components
from rstyle.labelled.tidy import plain, wanted_level
from rstyle.printing.coefficients import coefficient_table
from rstyle.printing.matrices import matrix_lines, numeric_matrix
from rstyle.printing.models import model_digits
from rstyle.printing.numbers import as_character, format_number, format_numbers, round
from rstyle.rlang.arguments import as_numbers


@dataclass(frozen=True)
class Adjustment:
    type: str


@public
def adjusted(type: str = "single-step") -> Adjustment:
    """How `summary` of a `glht` adjusts its p-values, as its `test=`.

    "single-step" refers each statistic to the distribution of the largest. "free" does so step by
    step, among those that are left. The methods of `p_adjust` work too.

    >>> tests = glht(lm("breaks ~ tension", data("warpbreaks")), mcp(tension="Tukey"))
    >>> summary(tests, test=adjusted("holm")).test.pvalues.round(4)
     M - L  H - L  H - M
    0.0294 0.0015 0.2386
    """
    return Adjustment(choice("type", type, ("single-step", "free", *multiple.METHODS)))


@verb
def glht(
    model: HasCovariance,
    linfct: Any = None,
    alternative: str | None = None,
    rhs: Any = None,
    *,
    vcov: Any = None,
    vcov_: Any = None,
    df: float | None = None,
) -> "Glht":
    """Linear hypotheses, for `summary` and `confint` to test and to bound all at once.

    linfct: `mcp(...)`; equations such as ["a - b == 0", "c == 1"]; or a matrix with a column for
        each coefficient. By default, that each coefficient is 0.
    alternative: "two.sided", "less" or "greater".
    df: of the t distribution; 0 for the normal, as is the default unless the model is linear.

    >>> glht(lm("breaks ~ tension", data("warpbreaks")), mcp(tension="Dunnett")).coef()
        M - L     H - L
    -10.00000 -14.72222
    """
    covariance, names = covariance_given(model, vcov, vcov_), model.parameter_names
    if isinstance(linfct, Comparisons):
        found = comparisons_of(model, linfct)
    elif linfct is None:
        kept = covariance.kept
        found = Hypotheses(model.kept_names, np.eye(len(names))[kept], np.zeros(len(kept)))
    else:
        found = linear_hypotheses(linfct, names)
    if rhs is not None:
        values = as_numbers(rhs, "rhs").ravel()
        if (
            found.alternative
            or len(values) not in (1, len(found.rhs))
            or not np.isfinite(values).all()
        ):
            raise RStyleError(
                f"rhs= is one number, or one for each of the {len(found.rhs)} hypotheses. "
                "An equation has its own, on its right."
            )
        found = found._replace(rhs=found.rhs + values)
    asked = None if alternative is None else choice("alternative", alternative, tuple(RELATIONS))
    if asked and found.alternative not in (None, asked):
        raise RStyleError(
            f'For alternative="{asked}", write the equations with {RELATIONS[asked]}.'
        )
    _require_testable(model, found)
    if df is None:
        is_exact = model.wald_statistic == "F" and covariance.df_by_combination is None
        df = covariance.df if is_exact else math.inf
    linear = Linearised(found.rows @ np.nan_to_num(model.estimates), found.rows)
    return Glht(
        _values=Combinations(model, covariance, linear),
        _hypotheses=found,
        alternative=asked or found.alternative or "two.sided",
        df=number("df", df, 0) or math.inf,
    )


def _require_testable(model: HasCovariance, found: Hypotheses) -> None:
    if not len(found.rows) or not found.rows.any(axis=1).all():
        raise RStyleError("A hypothesis is empty: it has no coefficient in it. Leave it out.")
    is_open = found.rows[:, np.isnan(model.estimates)].any(axis=1)
    if model.parameter_names == model.regressor_names:
        is_open = ~model.estimable(found.rows) & (is_open | bool(found.terms))
    if is_open.any():
        raise RStyleError(
            f"The fit has aliased coefficients, so {listing(np.array(found.labels)[is_open], 3)} "
            "can't be estimated. alias(fit) shows which terms repeat others."
        )


class Glht(Frozen, Printed):
    _values: Combinations
    _hypotheses: Hypotheses
    alternative: str
    df: float

    @property
    def linfct(self) -> pd.DataFrame:
        return matrix(
            self._hypotheses.rows.copy(), self._hypotheses.labels, self._values.fit.parameter_names
        )

    @property
    def rhs(self) -> pd.Series:
        return self._named(self._hypotheses.rhs)

    def _named(self, values: Floats) -> pd.Series:
        return vector(values.copy(), self._hypotheses.labels)

    def _family(self, rows: Any = None) -> Family:
        values = self._values if rows is None else self._values.take(rows)
        if not (values.errors > 0).all():
            raise RStyleError("Some of these estimates have no standard error to be tested by.")
        return Family(values, np.full(len(values), self.df), self.alternative == "two.sided")

    def _row_names(self) -> list[str]:
        relation, found = RELATIONS[self.alternative], self._hypotheses
        return [
            f"{a} {relation} {as_character(b)}"
            for a, b in zip(found.labels, found.rhs, strict=True)
        ]

    def _heading(self, title: str, with_fit: bool = True) -> list[str]:
        lines = ["", f"\t {title}", ""]
        if types := ", ".join(self._hypotheses.types):
            lines += [f"Multiple Comparisons of Means: {types} Contrasts", "", ""]
        first, *rest = self._values.fit.call.lines()
        return [*lines, f"Fit: {first}", *rest, ""] if with_fit else lines

    def lines(self) -> list[str]:
        table = numeric_matrix(
            self._values.estimate[:, None], self._row_names(), ["Estimate"], model_digits()
        )
        return [
            *self._heading("General Linear Hypotheses", False),
            "Linear Hypotheses:",
            *table,
            "",
        ]

    @verb_method
    def coef(self) -> pd.Series:
        return self._named(self._values.estimate)

    @verb_method
    def vcov(self) -> pd.DataFrame:
        return matrix(self._values.matrix(), self._hypotheses.labels, self._hypotheses.labels)

    @verb_method
    def summary(self, test: Any = None) -> "GlhtSummary":
        if not isinstance(test, Adjustment | None):
            raise RStyleError('test= must be the result of adjusted(), such as adjusted("holm").')
        type, values, family = test.type if test else "single-step", self._values, self._family()
        t = (values.estimate - self._hypotheses.rhs) / values.errors
        signed = {"two.sided": np.abs(t), "less": -t, "greater": t}[self.alternative]
        p = np.empty(len(t))
        if type == "free":
            order = (-signed).argsort()
            steps = [
                self._family(order[k:]).p_values(signed[order[k:]], "mvt")[0] for k in range(len(t))
            ]
            p[order] = np.maximum.accumulate(steps)
        else:
            p[:] = family.p_values(signed, "mvt" if type == "single-step" else type)
        named = map(self._named, (values.estimate, values.errors, t, p))
        parts = dict(zip(("coefficients", "sigma", "tstat", "pvalues"), named, strict=True))
        return GlhtSummary(**self._fields(), test=Components(**parts, type=type))

    def _fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Glht.__annotations__}

    @verb_method
    def confint(self, *, level: float = 0.95, calpha: float | None = None) -> "GlhtIntervals":
        level, values = confidence_level(level), self._values
        quantile = (
            self._family().critical_values(level, "mvt")[0]
            if calpha is None
            else number("calpha", calpha, 0)
        )
        margins = np.outer(quantile * values.errors, [0, -1, 1])
        if self.alternative != "two.sided":
            margins[:, 1 if self.alternative == "less" else 2] *= np.inf
        table = matrix(
            values.estimate[:, None] + margins, self._hypotheses.labels, ["Estimate", "lwr", "upr"]
        )
        return GlhtIntervals(
            _tests=self, confint=table, conf_level=level, calpha=quantile, _is_joint=calpha is None
        )

    def _tidy_labels(self) -> dict[str, Any]:
        found = self._hypotheses
        if not found.terms:
            return {"contrast": found.labels}
        labels = [a.removeprefix(f"{b}: ") for a, b in zip(found.labels, found.terms, strict=True)]
        return {"term": found.terms, "contrast": labels}

    @verb_method
    def tidy(self, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        test = (self if isinstance(self, GlhtSummary) else self.summary()).test
        columns = self._tidy_labels() | {"null_value": self._hypotheses.rhs}
        columns |= {"estimate": self._values.estimate, "std_error": self._values.errors}
        if level := wanted_level(conf_int, conf_level):
            _, columns["conf_low"], columns["conf_high"] = (
                self.confint(level=level).confint.to_numpy().T
            )
        p_name = "p_value" if test.type == "none" else "adj_p_value"
        return plain(
            columns | {"statistic": test.tstat.to_numpy(), p_name: test.pvalues.to_numpy()}
        )


class GlhtSummary(Glht):
    test: Components

    def lines(self) -> list[str]:
        test, letter = self.test, "t" if self.df < math.inf else "z"
        tail = {"two.sided": f">|{letter}|", "less": f"<{letter}", "greater": f">{letter}"}
        is_integral = test.type in ("single-step", "free") and len(test.tstat) > 1
        table = coefficient_table(
            np.column_stack([test.coefficients, test.sigma, test.tstat, test.pvalues]),
            self._row_names(),
            ["Estimate", "Std. Error", f"{letter} value", f"Pr({tail[self.alternative]})"],
            digits=model_digits(),
            least_p=(1e-3 if len(test.tstat) > 2 else 1e-10)
            if is_integral
            else sys.float_info.epsilon,
        )
        return [
            *self._heading("Simultaneous Tests for General Linear Hypotheses"),
            *("Linear Hypotheses:", *table, f"(Adjusted p values reported -- {test.type} method)"),
            *note_lines(self._values.covariance.note),
            "",
        ]


class GlhtIntervals(Frozen, Printed):
    _tests: Glht
    _is_joint: bool
    confint: pd.DataFrame
    conf_level: float
    calpha: float

    def lines(self) -> list[str]:
        tests, digits, kind = self._tests, model_digits(), "family-wise " * self._is_joint
        cells = np.reshape(
            format_numbers(self.confint.to_numpy().T.ravel(), digits, digits), (3, -1)
        )
        table = matrix_lines(cells.tolist(), tests._row_names(), list(self.confint), right=False)
        return [
            *tests._heading("Simultaneous Confidence Intervals"),
            f"Quantile = {format_number(round(self.calpha, digits))}",
            f"{format_number(100 * self.conf_level)}% {kind}confidence level",
            *(
                " ",
                "",
                "Linear Hypotheses:",
                *table,
                *note_lines(tests._values.covariance.note),
                "",
            ),
        ]

    @verb_method
    def tidy(self) -> pd.DataFrame:
        columns = zip(("estimate", "conf_low", "conf_high"), self.confint.to_numpy().T, strict=True)
        return plain(self._tests._tidy_labels() | dict(columns))
