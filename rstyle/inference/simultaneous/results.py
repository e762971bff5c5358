"""The result of `glht`, with its tests and its intervals."""

import math
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import confidence_level, number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.frozen import Frozen
from rstyle.core.verbs import verb_method
from rstyle.inference.means.adjustments import FamilyOfTests
from rstyle.inference.means.combinations import Combinations
from rstyle.inference.means.plots import plot_hypotheses
from rstyle.inference.noted import note_lines
from rstyle.inference.simultaneous.hypotheses import RELATIONS, Hypotheses
from rstyle.labelled import matrix, vector
from rstyle.labelled.classes import Printed
from rstyle.labelled.components import Components
from rstyle.labelled.tidy import plain, wanted_level
from rstyle.printing.coefficients import coefficient_table
from rstyle.printing.matrices import matrix_lines, numeric_matrix
from rstyle.printing.models import model_digits
from rstyle.printing.numbers import as_character, format_number, format_numbers, round


@dataclass(frozen=True)
class Adjustment:
    type: str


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

    def _family(self, rows: Any = None) -> FamilyOfTests:
        values = self._values if rows is None else self._values.take(rows)
        if not (values.errors > 0).all():
            raise RStyleError("Some of these estimates have no standard error to be tested by.")
        return FamilyOfTests(values, np.full(len(values), self.df), self.alternative == "two.sided")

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
        estimates = self._values.estimate[:, None]
        table = numeric_matrix(estimates, self._row_names(), ["Estimate"], model_digits())
        heading = self._heading("General Linear Hypotheses", with_fit=False)
        return [*heading, "Linear Hypotheses:", *table, ""]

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
        if calpha is None:
            quantile = self._family().critical_values(level, "mvt")[0]
        else:
            quantile = number("calpha", calpha, 0)
        margins = np.outer(quantile * values.errors, [0, -1, 1])
        if self.alternative != "two.sided":
            margins[:, 1 if self.alternative == "less" else 2] *= np.inf
        table = matrix(
            values.estimate[:, None] + margins, self._hypotheses.labels, ["Estimate", "lwr", "upr"]
        )
        return GlhtIntervals(
            _tests=self, confint=table, conf_level=level, calpha=quantile, _is_joint=calpha is None
        )

    @verb_method
    def plot(self, **graphics: Any) -> Any:
        return self.confint().plot(**graphics)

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
            ends = self.confint(level=level).confint.to_numpy()
            columns |= {"conf_low": ends[:, 1], "conf_high": ends[:, 2]}
        p_name = "p_value" if test.type == "none" else "adj_p_value"
        return plain(
            columns | {"statistic": test.tstat.to_numpy(), p_name: test.pvalues.to_numpy()}
        )


class GlhtSummary(Glht):
    test: Components

    def lines(self) -> list[str]:
        test, letter = self.test, "t" if self.df < math.inf else "z"
        tail = {"two.sided": f">|{letter}|", "less": f"<{letter}", "greater": f">{letter}"}
        least_p = sys.float_info.epsilon
        if test.type in ("single-step", "free") and len(test.tstat) > 1:  # these are integrated
            least_p = 1e-3 if len(test.tstat) > 2 else 1e-10
        table = coefficient_table(
            np.column_stack([test.coefficients, test.sigma, test.tstat, test.pvalues]),
            self._row_names(),
            ["Estimate", "Std. Error", f"{letter} value", f"Pr({tail[self.alternative]})"],
            digits=model_digits(),
            least_p=least_p,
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

    @property
    def _title(self) -> str:
        kind = "family-wise " * self._is_joint
        return f"{format_number(100 * self.conf_level)}% {kind}confidence level"

    @verb_method
    def plot(self, *, ax: Any = None, **graphics: Any) -> Any:
        found, ends = self._tests._hypotheses, self.confint.to_numpy().T
        return plot_hypotheses(ends, found.labels, found.rhs, self._title, ax, graphics)

    def lines(self) -> list[str]:
        tests, digits = self._tests, model_digits()
        cells = np.reshape(
            format_numbers(self.confint.to_numpy().T.ravel(), digits, digits), (3, -1)
        )
        table = matrix_lines(cells.tolist(), tests._row_names(), list(self.confint), right=False)
        return [
            *tests._heading("Simultaneous Confidence Intervals"),
            f"Quantile = {format_number(round(self.calpha, digits))}",
            self._title,
            *(" ", "", "Linear Hypotheses:", *table),
            *note_lines(tests._values.covariance.note),
            "",
        ]

    @verb_method
    def tidy(self) -> pd.DataFrame:
        columns = zip(("estimate", "conf_low", "conf_high"), self.confint.to_numpy().T, strict=True)
        return plain(self._tests._tidy_labels() | dict(columns))
