"""The rows at which a model is evaluated, and the groups in which they are averaged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError, nearest_or_all
from rstyle.design.dataset import Dataset
from rstyle.design.recipes import column_in_unit
from rstyle.fit.base import Fit
from rstyle.inference.quantities.partitioned import variables_of
from rstyle.inference.quantities.variables import Setting, Variables
from rstyle.numerics.grouped import group_sums
from rstyle.rlang.arguments import numbers_in
from rstyle.rlang.levels import as_factor
from rstyle.rlang.values import Value


@dataclass(frozen=True, eq=False)
class Rows:
    """Values of a model's variables. Each row comes from one of `data`, which may hold more."""

    values: Mapping[str, Value]
    data: Dataset
    positions: Ints  # in the data
    weights: Floats | None = None  # the fit's own, for each row of the data
    shown: Sequence[str] = ()  # the variables that a grid was given

    @classmethod
    def fitted(cls, fit: Fit) -> Self:
        """Those that have some weight."""
        variables = Variables(fit)
        values = {name: variables.observed(name) for name in fit.frame.design.inputs}
        frame = fit.frame.in_memory("An average effect")
        weights = frame.outcome.weights
        weights = np.ones(frame.nobs) if weights is None else weights[frame.counted]
        return cls(values, variables.data, np.arange(frame.nobs), weights)

    @classmethod
    def of(cls, fit: Fit, data: Dataset, shown: Sequence[str] = ()) -> Self:
        if not len(data):
            raise RStyleError("newdata= has no rows.")
        variables, values = variables_of(fit), {}
        for name in fit.frame.design.inputs:
            if not data.is_column(name):
                raise RStyleError(
                    f"newdata= lacks the variable '{name.strip('()')}'. Add it, or use datagrid(), "
                    "which fills in typical values."
                )
            values[name] = variables.conformed(name, column_in_unit(data, name))
        return cls(values, data, np.arange(len(data)), shown=shown)

    def __len__(self) -> int:
        return len(self.positions)

    def take(self, rows: Any) -> Self:
        values = {name: value.take(rows) for name, value in self.values.items()}
        return replace(self, values=values, positions=self.positions[rows])

    def setting(self, changed: Mapping[str, Value]) -> Setting:
        """With other values of some variables: one for each row, or one for all."""
        size = len(self)
        first = np.broadcast_to(np.intp(0), size)
        full = {
            name: value if len(value) == size else value.take(first)
            for name, value in changed.items()
        }
        return Setting({**self.values, **full}, size)

    def under_each(self, grid: Setting) -> Self:
        """A copy of the rows for each row of a grid, with that row's values."""
        copies, own = np.divmod(np.arange(len(self) * len(grid)), len(self))
        repeated = self.take(own)
        changed = {name: value.take(copies) for name, value in grid.variables.items()}
        return replace(repeated, values={**repeated.values, **changed})

    def complete(self, fit: Fit) -> Ints:
        """The rows for which every term has a value."""
        return fit.frame.design.on(self.setting({})).rows.positions

    def has(self, name: str) -> bool:
        return name in self.values or self.data.is_column(name)

    def column(self, name: str, argument: str) -> Value:
        if not self.has(name):
            hint = nearest_or_all(
                name, dict.fromkeys([*self.values, *(self.data.column_names or ())])
            )
            raise RStyleError(f"{argument}= names '{name}', which is not a column.{hint}")
        if name in self.values:
            return self.values[name]
        return self.data.column(name).take(self.positions)


def read_weights(rows: Rows, wts: Any) -> Floats:
    """`wts=`: False, True for the fit's own, a column's name, or a number for each row."""
    if wts is False or wts is None:
        return np.ones(len(rows))
    if wts is True:
        if rows.weights is None:
            raise RStyleError(
                "wts=True takes the fitted rows' weights. For newdata=, name a column."
            )
        return rows.weights[rows.positions]
    if isinstance(wts, str):
        weights = numbers_in(rows.column(wts, "wts"), "wts=")
    else:
        weights = numbers_in(rows.data.vector("wts", wts, as_rows=True), "wts=")
        if weights.shape != (len(rows.data),):
            raise RStyleError(f"wts= has {len(weights)} values for {len(rows.data)} rows.")
        weights = weights[rows.positions]
    if not (np.isfinite(weights) & (weights >= 0)).all() or not weights.any():
        raise RStyleError("wts= must be finite, not negative, and not all 0.")
    return weights


class Grouping(NamedTuple):
    """How rows are averaged."""

    codes: Ints
    shares: Floats  # of each row in its group
    keys: dict[str, Value]  # the values that set each group apart
    size: int

    @classmethod
    def of(cls, columns: Mapping[str, Value], weights: Floats) -> "Grouping":
        """A group for each combination that occurs, in order. Missing values form the last."""
        codes = np.zeros(len(weights), np.intp)
        if not columns and (total := weights.sum()):
            return cls(codes, weights / total, {}, 1)
        for name, column in columns.items():
            if column.values.ndim > 1:
                raise RStyleError(f"by= names '{name}', which is a matrix. Name a single column.")
            levels = as_factor(column)
            width = len(levels.levels) + 1
            cells = codes * width + levels.values % width
            _, firsts, codes = np.unique(cells, return_index=True, return_inverse=True)
        totals = np.bincount(codes, weights)
        if not totals.all():
            raise RStyleError("wts= is 0 throughout a group of by=, which then has no average.")
        keys = {name: column.take(firsts) for name, column in columns.items()}
        return cls(codes, weights / totals[codes], keys, len(firsts))

    def total(self, values: Floats, rows: slice) -> Floats:
        """Some rows' part of each average. The rows, and then the groups, are the second axis."""
        by_row, shares = values.swapaxes(1, -1), self.shares[rows]
        if self.size == 1:
            return (by_row @ shares)[..., None].swapaxes(1, -1)
        weighted = (by_row * shares).reshape(-1, len(shares))
        totals = group_sums(weighted, self.codes[rows], self.size)
        return totals.reshape(*by_row.shape[:-1], self.size).swapaxes(1, -1)
