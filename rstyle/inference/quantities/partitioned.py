"""The variables of a fit to partitions, known by how often each value occurs or by their means."""

import functools

import numpy as np

from rstyle.core.arrays import Ints
from rstyle.design.design import Design
from rstyle.design.partitioned.summaries import ColumnSummary, column_summaries
from rstyle.fit.base import Fit
from rstyle.inference.quantities.variables import Average, Variables
from rstyle.rlang.library.reductions import inexact
from rstyle.rlang.library.summaries import mean
from rstyle.rlang.values import Coded, Factor, Logical, Value


def variables_of(fit: Fit, design: Design | None = None) -> Variables:
    return (Variables if fit.frame.is_in_memory else _Summarised)(fit, design)


class _Summarised(Variables):
    @functools.cached_property
    def _categorical(self) -> set[str]:
        """The variables that may be treated as categories."""
        return {
            name
            for name, step in self._inputs.items()
            if isinstance(step.like, Coded | Logical) or self._factor_uses(name)
        }

    @functools.cached_property
    def _summaries(self) -> dict[str, ColumnSummary]:
        return column_summaries(
            self._fit.frame, self._fit.call.data, self._inputs, self._categorical
        )

    def observed(self, name: str) -> Value:
        """Each value of a categorical variable, once."""
        return self._summaries[name].values(self._inputs[name].like)

    def as_levels(self, name: str) -> Factor | None:
        if self._summaries[name].counts is not None:
            return super().as_levels(name)
        if isinstance(self._inputs[name].like, Coded) or (
            self._factor_uses(name) and self._is_only_in_own_factors(name)
        ):
            raise inexact(
                f"A typical level of '{name}', which has many values,", "Give it a value."
            )
        return None

    def _frequencies(self, name: str) -> Ints:
        return np.asarray(self._summaries[name].counts, np.int64)

    def _counts(self, name: str, levels: Factor) -> Ints:
        return np.bincount(levels.values, self._frequencies(name)).astype(np.int64)

    def at_level(self, name: str, levels: Factor, level: int) -> Value:
        value, members = self.observed(name), np.flatnonzero(levels.values == level)
        members = members[value.values[members].argsort()]
        ranks = self._frequencies(name)[members].cumsum()
        return value.take(members[[ranks.searchsorted(ranks[-1] // 2, "right")]])

    def _averaged(self, name: str, value: Value, fn: Average) -> Value:
        if fn not in (mean, np.mean):
            raise inexact(f"fn= of '{name}'", "Use the mean, or give it a value.")
        return self._summaries[name].means(value)
