"""What to plot, read from vectors, a table or a formula."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Ints
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError
from rstyle.design.dataset import Dataset
from rstyle.design.source import is_frame
from rstyle.design.subset import subset_positions
from rstyle.design.vectors import vector_of, vectors_of
from rstyle.formulas.formula import Formula, as_formula, is_formula
from rstyle.formulas.terms import terms_of
from rstyle.graphics.canvas import Axes
from rstyle.graphics.colours import is_colour
from rstyle.graphics.look import name_ticks, positions
from rstyle.labelled.matching import pairing
from rstyle.labelled.unlabelled import as_given
from rstyle.rlang.arguments import as_numbers, name_of, paired
from rstyle.rlang.conversion import is_scalar, to_array, to_value
from rstyle.rlang.levels import as_factor
from rstyle.rlang.misread import refuse_misread_numbers
from rstyle.rlang.syntax.parser import parse
from rstyle.rlang.syntax.tree import names_in
from rstyle.rlang.tables import as_table
from rstyle.rlang.values import Factor, Numeric, Text, Times, Value

_PER_POINT = ("col", "bg", "pch", "cex", "labels")


class Variable(NamedTuple):
    label: str
    value: Value

    @property
    def factor(self) -> Factor | None:
        if isinstance(self.value, Text):
            refuse_misread_numbers(self.value)
            return as_factor(self.value)
        return self.value if isinstance(self.value, Factor) else None

    @property
    def groups(self) -> Factor:
        """As a factor, even if it is numbers."""
        return self.factor or as_factor(self.value)

    @property
    def positions(self) -> Floats:
        """Where each value lies on an axis. A factor's levels lie at 1, 2, ..."""
        if (factor := self.factor) is not None:
            return np.where(factor.missing(), np.nan, factor.values + 1.0)
        return positions(self.value, self.label)

    def mark_axis(self, ax: Axes, name: str) -> None:
        """Show levels or dates along the "x" or the "y" axis."""
        from matplotlib import dates

        if (factor := self.factor) is not None:
            name_ticks(ax, name, range(1, len(factor.levels) + 1), factor.levels)
        elif isinstance(self.value, Times) and not self.value.span:
            axis = getattr(ax, f"{name}axis")
            axis.axis_date(self.value.zone)
            concise: Any = dates.ConciseDateFormatter
            axis.set_major_formatter(concise(axis.get_major_locator(), self.value.zone))


class Plotted(NamedTuple):
    """Variables on the same rows, and the graphical arguments with those rows' entries."""

    variables: list[Variable]
    graphics: dict[str, Any]
    has_response: bool = False  # whether a formula put the first variable left of its ~

    @property
    def xy(self) -> tuple[Variable, Variable]:
        """The variables across and up. One alone goes up, against its position."""
        first, *others = self.variables
        if not others:
            return Variable("Index", Numeric(np.arange(1.0, len(first.value) + 1))), first
        return (others[0], first) if self.has_response else (first, others[0])


def is_table(given: Any) -> bool:
    return is_frame(given) or getattr(given, "ndim", 1) == 2


def columns_of(table: Any) -> list[tuple[str, Any]]:
    """The name and the values of each column of a frame, a dict or a matrix."""
    if isinstance(table, np.ndarray):
        return [(str(j), column) for j, column in enumerate(table.T, 1)]
    own = as_table(table, "x")
    own = own if isinstance(own, Mapping) else as_given(own, table)
    return [(str(name), column) for name, column in own.items()]


def sample_values(given: Any, name: str) -> Floats:
    values = positions(paired({name: given})[1][0], name)
    if not np.isfinite(values).any():
        raise RStyleError(f"There is nothing to plot: {name} has no finite value.")
    return values


def finite_values(given: Any, name: str) -> Floats:
    values = sample_values(given, name)
    return values[np.isfinite(values)]


def one_variable(verb: str, x: Any) -> tuple[Floats, str]:
    """The numbers of a vector or of a table of one column, and what a printout calls them."""
    values = as_numbers(x, "x")
    if values.ndim > 1 and values.size != len(values):
        raise RStyleError(f"{verb}() takes one variable, not a table of them: pick a column.")
    return values.ravel(), Caller().name_of(x) or name_of(x, "x")


def read_variables(x: Any, y: Any, data: Any, subset: Any, graphics: Mapping[str, Any]) -> Plotted:
    """From `(x, y)`, one vector, a table, or `(formula, data)`."""
    if is_formula(x):
        if y is not None and data is not None:
            raise RStyleError("A formula takes its variables from data=, so leave y out.")
        return _from_formula(as_formula(x), Dataset(y if data is None else data), subset, graphics)
    if data is not None or subset is not None:
        raise RStyleError('data= and subset= go with a formula, such as "y ~ x".')
    if y is not None:
        named = [(name_of(x, "x"), x), (name_of(y, "y"), y)]
        distinct = {"x": x, "y": y}
    else:
        named = columns_of(x) if is_table(x) else [(name_of(x, "x"), x)]
        if not named:
            raise RStyleError("There is nothing to plot: the table has no columns.")
        distinct = {
            f"{name} (column {j})" if j > 1 else name: column
            for j, (name, column) in enumerate(named, 1)
        }
    labels, values = paired(distinct)
    variables = [Variable(name, value) for (name, _), value in zip(named, values, strict=True)]
    whole = pairing(distinct).labels
    if whole is None:
        return Plotted(variables, dict(graphics))
    looks = _by_label(Dataset(pd.DataFrame(index=labels)), graphics)
    if len(labels) < len(whole):  # an array has an entry for each row of the longer vector
        _keep_rows(looks, whole.get_indexer(labels), len(whole))
    return Plotted(variables, looks)


def _keep_rows(graphics: dict[str, Any], rows: Ints, size: int) -> None:
    """Cut the arguments that have an entry for each of `size` rows."""
    for name in _PER_POINT:
        if not is_scalar(given := graphics.get(name)) and len(value := to_value(given)) == size:
            graphics[name] = to_array(value.take(rows))


def _by_label(rows: Dataset, graphics: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: rows.aligned(name, given, as_rows=True) if name in _PER_POINT else given
        for name, given in graphics.items()
    }


def _from_formula(
    formula: Formula, data: Dataset, subset: Any, graphics: Mapping[str, Any]
) -> Plotted:
    caller = Caller()
    data.capture(caller, formula.names, formula.functions)
    terms = terms_of(formula, data.column_names)
    used = [0] * terms.has_response + list(terms.predictors)
    if not used:
        raise RStyleError(f'The formula "{formula.text}" has no variable to plot.')
    named = [(terms.column_name(v), terms.variables[v]) for v in used]
    values = vectors_of(named, data, caller)
    variables = [Variable(label, value) for (label, _), value in zip(named, values, strict=True)]
    graphics = _by_label(data, graphics)
    for name in _PER_POINT:
        if _is_expression(name, given := graphics.get(name), data):
            graphics[name] = to_array(vector_of(parse(str(given)), data, caller))
    if subset is not None:
        chosen = subset_positions(subset, data, caller)
        variables = [Variable(label, value.take(chosen)) for label, value in variables]
        _keep_rows(graphics, chosen, len(values[0]))
    return Plotted(variables, graphics, terms.has_response)


def _is_expression(name: str, given: Any, data: Dataset) -> bool:
    """Whether text such as col="factor(cyl)" speaks of the data's columns."""
    if not isinstance(given, str) or is_colour(given) or (name == "pch" and len(given) == 1):
        return False
    if not any(column in given for column in data.column_names or ()):
        return False  # and it need not parse
    try:
        return any(map(data.is_column, names_in(parse(given))))
    except RStyleError:
        if name == "labels":  # which may be any words
            return False
        raise
