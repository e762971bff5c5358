"""The summary of `feols` and `fepois`, which is also how their fits print."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.core.verbs import verb_method
from rstyle.inference.coefficients.summary import Summary
from rstyle.labelled import Matrix, matrix, vector
from rstyle.labelled.components import Components
from rstyle.models.fixed_effects import formats
from rstyle.models.fixed_effects.frames import absorbed_names
from rstyle.models.fixed_effects.measures import LABELS, TESTS, labelled_lines, measure
from rstyle.printing.pvalues import PLAIN_LEGEND
from rstyle.rlang.syntax.deparse import deparse
from rstyle.rlang.syntax.tree import Apply

if TYPE_CHECKING:
    from rstyle.models.fixed_effects.fit import AbsorbedFit

_LEFT = ("rmse", "ll", "bic")


@dataclass(frozen=True, eq=False, repr=False)
class FixestSummary(Summary):
    _fit: "AbsorbedFit"
    _most: int
    _advice: str

    @classmethod
    def of_fit(cls, fit: "AbsorbedFit", most: int = 1000, advice: str = "") -> "FixestSummary":
        return cls.of(fit, fit.covariance, False, None, None, _fit=fit, _most=most, _advice=advice)

    @property
    def coeftable(self) -> pd.DataFrame:
        return self.coefficients

    @property
    def se(self) -> pd.Series:
        table = self.coefficient_table
        return vector(table.values[~table.aliased, 1], table.kept_names)

    @verb_method
    def vcov(self) -> Any:
        return self._fit.vcov()

    @verb_method
    def confint(self, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
        return self._fit.confint(parm, level)

    def lines(self) -> list[str]:
        fit = self._fit
        names = [name for name in fit.printed_measures if name not in TESTS]
        found = {name: measure(fit, name) for name in sorted(names, key=lambda k: k not in _LEFT)}
        measures = [(LABELS[k], x) for k, x in found.items() if x == x or k != "wr2"]
        tests = [test for name in fit.printed_measures for test in fit.tests(name)]
        return [
            *fit.heading,
            *self._sample_lines(),
            *self._coefficient_lines(),
            *formats.in_two_columns(measures, len(found.keys() & _LEFT)),
            *labelled_lines(tests),
        ]

    def _sample_lines(self) -> list[str]:
        fit, terms = self._fit, self.terms
        given = {name: [deparse(node)] for name, node in self.call.shown.items() if node}
        for node in (terms.variables[v] for v in terms.offsets):
            if isinstance(node, Apply) and node.arguments[0].value:
                given.setdefault("offset", []).append(deparse(node.arguments[0].value))
        lines = [f"Observations: {len(fit.frame):,}"]
        for name in ("subset", "offset", "weights"):
            if name in given:
                lines.append(f"{name.capitalize()}: {' + '.join(given[name])}")
        sizes = zip(absorbed_names(fit.frame), map(len, fit.effects), strict=True)
        if fit.effects:
            lines.append("Fixed-effects: " + ",  ".join(f"{name}: {n:,}" for name, n in sizes))
        return lines

    def _coefficient_lines(self) -> list[str]:
        table = self.coefficient_table
        values, names = table.values[~table.aliased][: self._most], table.kept_names
        if not names:
            return []
        lines = [f"Standard-errors: {self._fit.errors.label} "]
        lines += formats.coefficient_lines(values, names[: self._most], table.columns)
        if hidden := len(names) - len(values):
            lines += formats.wrapped(
                f"... {hidden:,} coefficient{'s' * (hidden > 1)} remaining{self._advice}"
            )
        if lost := self._fit.collin_var:
            lines += formats.wrapped(_removal(lost))
        return [*lines, "---", PLAIN_LEGEND]


def _removal(names: list[str]) -> str:
    if len(names) == 1:
        return f"... 1 variable was removed because of collinearity ({names[0]})"
    first, last = names[:-1], names[-1]
    if len(names) > 3:
        first, last = names[:2], f"{len(names) - 2:,} others [full set in $collin.var]"
    listed = f"{', '.join(first)} and {last}"
    return f"... {len(names):,} variables were removed because of collinearity ({listed})"


class Stages(Components):
    """A summary for each of several stages, by a name such as "First stage: w"."""

    def lines(self) -> list[str]:
        parts = ([f"IV: {name}", *summary.lines(), ""] for name, summary in vars(self).items())
        return [line for part in parts for line in part][:-1]


class TypedCovariance(Matrix):
    """Says what kind it is. An operation drops that."""

    _metadata = ["_label"]  # noqa: RUF012
    _label: str | None = None

    @classmethod
    def of(cls, values: Floats, names: Sequence[str], label: str) -> "TypedCovariance":
        result = cls(matrix(values, names, names), copy=False)
        result._label = label
        return result

    def lines(self) -> list[str]:
        return [f"VCOV type:  {self._label} "] * bool(self._label) + super().lines()
