"""`datagrid`, and the other ways to give `newdata=`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, public
from rstyle.core.errors import RStyleError, nearest_or_all
from rstyle.core.verbs import require
from rstyle.design.dataset import Dataset
from rstyle.design.recipes import inputs_of
from rstyle.fit.base import Fit
from rstyle.inference.effects.changes import is_binary
from rstyle.inference.effects.rows import Rows
from rstyle.inference.quantities.grids import crossed, require_grid_room
from rstyle.inference.quantities.variables import Setting, Variables
from rstyle.labelled import frame, numbered
from rstyle.numerics import descriptive
from rstyle.printing.collation import collation_key
from rstyle.rlang.conversion import to_array, to_value
from rstyle.rlang.levels import as_factor
from rstyle.rlang.library.summaries import fivenum
from rstyle.rlang.values import Coded, Columns, Factor, Numeric, Times, Value

_TYPES = ("mean_or_mode", "balanced", "counterfactual")
_SHOWN = "datagrid"  # the key in a frame's `attrs` of the variables that were given


@dataclass(frozen=True)
class Grid:
    """What `datagrid` returns without a model: it is filled in when it is given as `newdata=`."""

    given: Mapping[str, Any]
    grid_type: str = "mean_or_mode"
    FUN_numeric: Callable[..., Any] | None = None

    def rows(self, source: "_Source") -> Rows:
        axes = {source.named(name): values for name, values in self.given.items()}
        if len(axes) < len(self.given):
            raise RStyleError("A variable is given twice. Give several values as one list.")
        axes = {name: source.axis(name, values) for name, values in axes.items()}
        if self.grid_type == "counterfactual":
            grid, size = _grid(source.fit, axes), len(source.data)
            require_grid_room(source.fit, len(grid) * size)
            observed = {name: source.observed(name) for name in source.names}
            return Rows(observed, source.data, np.arange(size)).under_each(grid)
        others = {name: self._typical(source, name) for name in source.names if name not in axes}
        grid = _grid(source.fit, others | axes)
        return Rows(grid.variables, grid, np.arange(len(grid)), shown=list(axes))

    def _typical(self, source: "_Source", name: str) -> Value:
        value = source.present(name)
        if (levels := source.levels(name)) is not None:
            if self.grid_type == "balanced":
                return source.each_level(name, levels)
            counts = levels.counts()
            mode = levels.values[counts[levels.values].argmax()]  # in a tie, the first to appear
            return source.each_level(name, levels).take(np.array([np.count_nonzero(counts[:mode])]))
        if self.FUN_numeric is not None and not isinstance(value, Columns):
            return source.axis(name, self.FUN_numeric)
        mean = np.apply_along_axis(descriptive.mean, 0, value.values)[None]
        is_whole = isinstance(value, Numeric) and not (value.values % 1).any()
        return replace(value, values=mean.round() if is_whole else mean)


def _grid(fit: Fit | None, axes: Mapping[str, Value]) -> Setting:
    """Here the last variable varies fastest."""
    grid = crossed(fit, dict(list(axes.items())[::-1]))
    return Setting({name: grid.variables[name] for name in axes}, len(grid))


class _Source:
    """The columns of a frame, from which a grid takes its values."""

    fit: Fit | None = None

    def __init__(self, data: Dataset) -> None:
        self.data, self.names = data, list(data.column_names or ())

    def named(self, name: str) -> str:
        if name not in self.names:
            raise RStyleError(f"'{name}' is not a column.{nearest_or_all(name, self.names)}")
        return name

    def observed(self, name: str) -> Value:
        return self.data.column(name)

    def present(self, name: str) -> Value:
        value = self.observed(name)
        if value.missing().all():
            raise RStyleError(f"'{name}' has no values, so none is typical.")
        return value.take(~value.missing())

    def levels(self, name: str) -> Factor | None:
        value = self.present(name)
        is_measured = isinstance(value, Numeric | Times | Columns) and not is_binary(value)
        return None if is_measured else as_factor(value)

    def each_level(self, name: str, levels: Factor) -> Value:
        """One value for each level that occurs: the middle one, if the level is an interval."""
        value = self.present(name)
        order, counts = np.lexsort([value.values, levels.values]), levels.counts()
        return value.take(order[(counts.cumsum() - (counts + 1) // 2)[counts > 0]])

    def axis(self, name: str, given: Any) -> Value:
        """From values, or from a function of the observed ones: in order, and each once."""
        if given is range:  # R's
            value = self.present(name)
            return value.take(np.array([value.values.argmin(), value.values.argmax()]))
        if callable(given):
            given = given(pd.Series(to_array(self.present(name))))
        if isinstance(given, range):  # it is small until it is read
            require_grid_room(self.fit, len(given))
        value = self._read(name, given)
        keys = as_factor(value).values if isinstance(value, Coded) else value.values
        return value.take(np.unique(keys, return_index=True, axis=0)[1])

    def _read(self, name: str, given: Any) -> Value:
        if not len(value := to_value(given)):
            raise RStyleError(f"'{name}' is given no values. Leave it out for a typical one.")
        return value


class _ModelSource(_Source):
    """A model's variables over its fitted rows, which it may treat as categories."""

    def __init__(self, fit: Fit, with_response: bool = False) -> None:
        self.fit, self._variables = fit, Variables(fit)
        self.data, design = self._variables.data, fit.frame.design
        response = filter(self.data.is_column, inputs_of(design.recipes[0]) * with_response)
        self._inputs = design.inputs
        self.names = sorted({*self._inputs, *response}, key=collation_key)

    def named(self, name: str) -> str:
        return self._variables.named(name)

    def observed(self, name: str) -> Value:
        is_known = name in self._variables.names
        return self._variables.observed(name) if is_known else super().observed(name)

    def levels(self, name: str) -> Factor | None:
        own = self._variables.as_levels(name) if name in self._inputs else None
        return super().levels(name) if own is None else own

    def _read(self, name: str, given: Any) -> Value:
        value = super()._read(name, given)
        return self._variables.conformed(name, value) if name in self._inputs else value


@public
def datagrid(
    values: Mapping[str, Any] | None = None,
    /,
    *,
    model: Fit | None = None,
    newdata: Any = None,
    grid_type: str = "mean_or_mode",
    FUN_numeric: Callable[..., Any] | None = None,
    **named: Any,
) -> Any:
    """Every combination of some values, with the other variables at typical ones.

    Give values, or a function of the observed ones such as `pd.unique`, by keyword or in a dict.
    model, newdata: where the variables come from. Inside `newdata=` neither is needed.
    grid_type: "mean_or_mode"; "balanced", for every level of the other factors; or
        "counterfactual", for a copy of the observed rows under each combination.
    FUN_numeric: for the other numbers, in place of the mean (rounded, if they are whole).

    >>> datagrid(model=lm("mpg ~ wt + hp + factor(cyl)", data("mtcars")), wt=[2, 3])
      rowid cyl  hp      mpg wt
    1     1   8 147 20.09062  2
    2     2   8 147 20.09062  3
    """
    if not isinstance(values, Mapping | None):
        raise RStyleError("datagrid() takes values by keyword or in a dict, and a fit as model=.")
    if FUN_numeric is not None and not callable(FUN_numeric):
        raise RStyleError(f"FUN_numeric= must be a function, such as median, not {FUN_numeric!r}.")
    grid = Grid({**(values or {}), **named}, choice("grid_type", grid_type, _TYPES), FUN_numeric)
    if model is None and newdata is None:
        return grid
    if model is not None and newdata is not None:
        raise RStyleError("datagrid() takes its variables from model= or from newdata=, not both.")
    if model is None:
        rows = grid.rows(_Source(Dataset(newdata, "newdata")))
    else:
        rows = grid.rows(_ModelSource(require("datagrid", model, Fit), grid_type != "balanced"))
    columns: dict[str, Any] = {"rowid": np.arange(1, len(rows) + 1)}
    if grid.grid_type == "counterfactual":
        columns["rowidcf"] = rows.positions + 1
    for name, value in rows.values.items():
        if isinstance(value, Columns):
            raise RStyleError(f"'{name}' is a matrix. Leave out model=, and pass the grid on.")
        columns[name] = to_array(value)
    table = frame(columns, numbered(len(rows)))
    table.attrs[_SHOWN] = list(rows.shown)
    return table


def model_axes(fit: Fit, given: Mapping[str, Any]) -> Setting:
    """The grid of these variables alone. One without values has its levels, or five numbers."""
    source, axes = _ModelSource(fit), {}
    for name, values in given.items():
        levels = source.levels(name) if values is None else None
        if levels is not None:
            axes[name] = source.each_level(name, levels)
        else:
            axes[name] = source.axis(name, fivenum if values is None else values)
    return _grid(fit, axes)


_NAMED_GRIDS = {
    "mean": Grid({}),
    "median": Grid({}, FUN_numeric=pd.Series.median),
    "balanced": Grid({}, "balanced"),
    "tukey": Grid({}, FUN_numeric=fivenum),
    "grid": Grid({}, "balanced", fivenum),
}


def read_rows(fit: Fit, newdata: Any) -> Rows:
    if newdata is None:
        return Rows.fitted(fit)
    if isinstance(newdata, str):
        newdata = _NAMED_GRIDS[choice("newdata", newdata, tuple(_NAMED_GRIDS))]
    if isinstance(newdata, Grid):
        return newdata.rows(_ModelSource(fit))
    data = Dataset(fit.call.data.respelt(newdata, fit.frame.design.inputs), "newdata")
    shown = newdata.attrs.get(_SHOWN, ()) if isinstance(newdata, pd.DataFrame) else ()
    return Rows.of(fit, data, list(filter(data.is_column, shown)))
