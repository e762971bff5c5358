"""`setx`, and the other ways to tell `sim` which rows to simulate."""

import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.errors import RStyleError, listing
from rstyle.core.verbs import verb
from rstyle.design.dataset import Dataset
from rstyle.design.design import OFFSET, WEIGHTS, Design
from rstyle.fit.base import Fit
from rstyle.inference.quantities.grids import crossed, require_grid_room
from rstyle.inference.quantities.partitioned import variables_of
from rstyle.inference.quantities.variables import Average, Setting, Variables, weights_scale_noise
from rstyle.inference.simulation.scenario import Scenario
from rstyle.labelled import numbered
from rstyle.rlang.arguments import numbers_in
from rstyle.rlang.conversion import is_scalar, to_value
from rstyle.rlang.library.summaries import mean
from rstyle.rlang.values import Columns, Logical, Numeric, Value


@verb
def setx(fit: Fit, values: Any = None, /, *, fn: Average = mean, **named: Any) -> Scenario:
    """A scenario for `sim`: a value for each of the model's original variables.

    Give values by keyword (`class_=` for `class`) or in a dict. A sequence makes a range, and
    several make a grid in which the first varies fastest. The other variables take `fn` (numbers),
    the mode (categories) or the median level (ordered ones) of the fitted rows.

    >>> fit = lm("mpg ~ log(wt) + hp + factor(cyl)", data("mtcars"))
    >>> setx(fit, wt=[2, 3])
      (Intercept)   log(wt)       hp factor(cyl)6 factor(cyl)8
    1           1 0.6931472 146.6875            0            1
    2           1 1.0986123 146.6875            0            1
    """
    if values is not None and not isinstance(values, Mapping):
        raise RStyleError(
            'setx() takes its values by keyword or in a dict, such as {"wt": [2, 3]}. '
            "For the rows of a frame as they are, give the frame to sim()."
        )
    if not callable(fn):
        raise RStyleError(f"fn= must be a function, such as median, not {fn!r}.")
    variables = variables_of(fit)
    given: dict[str, Any] = {}
    for spelt, value in (*(values or {}).items(), *named.items()):
        if (name := variables.named(spelt)) in given:
            raise RStyleError(f"'{name}' is given twice. Give several values as one list.")
        given[name] = value
        if isinstance(value, range):  # it is small until it is read
            require_grid_room(fit, len(value))
    axes = {name: variables.read(name, to_value(value)) for name, value in given.items()}
    grid = crossed(fit, axes)
    return _computed(
        fit, _filled(variables, grid.variables, len(grid), fn), numbered(len(grid)), fn
    )


def _filled(
    variables: Variables, given: Mapping[str, Value], size: int, fn: Average
) -> dict[str, Value]:
    filled, first = dict(given), np.zeros(size, np.intp)
    for name in variables.names:
        if name not in filled:
            filled[name] = variables.typical(name, fn).take(first)
    return filled


def _computed(fit: Fit, values: dict[str, Value], labels: pd.Index, fn: Average) -> Scenario:
    """Pass the variables through the formula."""
    design, setting, weights = fit.frame.design, Setting(values, len(labels)), None
    frame = design.on(setting)
    with np.errstate(all="ignore"):
        x, offset = fit.regressors(frame.as_block())
    if frame.omitted or not all(np.isfinite(a).all() for a in (x, offset) if a is not None):
        raise _undefined(design, setting, labels)
    if weights_scale_noise(fit):
        with contextlib.suppress(RStyleError):  # only predicted values need them
            weights = numbers_in(design.value_on(WEIGHTS, setting), "weights")
    return Scenario(x, fit.regressor_names, labels, offset, weights, values, fn)


def _undefined(design: Design, setting: Setting, labels: pd.Index) -> RStyleError:
    for key in design.explanatory_keys:
        value = design.value_on(key, setting)
        undefined = value.missing() | np.isinf(value.values).reshape(len(value), -1).any(axis=1)
        if undefined.any():
            return RStyleError(
                f"{design.label(key)} is missing or infinite in scenario "
                f"{listing(labels[undefined], 3)}. Give values at which it is defined."
            )
    return RStyleError("A product of the scenario's values overflows. Give smaller ones.")


def under(model: Fit, scenario: Scenario, fit: Fit) -> Scenario:
    """The same values in another model, whose further variables are typical of the fit's rows."""
    if scenario.variables is None:
        if scenario.names != model.regressor_names:
            raise RStyleError("Design rows do not fit a model with other columns. Use setx().")
        return scenario
    variables = variables_of(fit, model.frame.design)
    values = _filled(variables, scenario.variables, len(scenario), scenario.fn)
    return _computed(model, values, scenario.labels, scenario.fn)


def read_scenario(fit: Fit, x: Any, argument: str) -> Scenario:
    """From what `setx` gave, a frame of variables, or rows of the design."""
    design = fit.frame.design
    if isinstance(x, Scenario):
        return under(fit, x, fit)
    if isinstance(x, pd.Series) and pd.api.types.is_string_dtype(x.index):
        x = x.to_dict()
    unnamed = isinstance(x, pd.DataFrame) and isinstance(x.columns, pd.RangeIndex)
    if unnamed or is_scalar(x) or isinstance(x, list | tuple | np.ndarray | pd.Series):
        return _by_position(fit, to_value(x), argument)
    data = Dataset(fit.call.data.respelt(x, design.inputs), argument)
    variables = variables_of(fit)
    if not len(data):
        raise RStyleError(f"{argument}= has no rows.")
    columns = set(data.column_names or ())
    if _are_design_rows(design, columns):
        return _by_column(fit, {name: data.column(name) for name in columns}, data.labels)
    # A bootstrap refit may choose any of the data's columns.
    values = {name: data.column(name) for name in columns if fit.call.data.is_column(name)}
    for name in variables.names:
        if found := [spelt for spelt in (name, name.strip("()")) if spelt in columns]:
            values[name] = variables.read(name, data.column(found[0]))
        elif name in design.inputs:
            raise RStyleError(
                f"{argument}= lacks the variable '{name.strip('()')}'. Add it, or use setx(), "
                "which fills in typical values."
            )
    return _computed(fit, values, data.labels, mean)


def _are_design_rows(design: Design, columns: set[str]) -> bool:
    """A frame can hold both readings, as `x` and `I(x^2)` do. It is then taken as it stands."""
    names, inputs = set(design.layout.names), {name.strip("()") for name in design.inputs}
    if "(Intercept)" in names & columns:
        return True
    return names <= columns and not (names <= inputs <= columns)


def _by_position(fit: Fit, value: Value, argument: str) -> Scenario:
    names, rows = fit.regressor_names, np.atleast_2d(value.values)
    if not isinstance(value, Numeric | Logical | Columns) or rows.shape[1] != len(names):
        raise RStyleError(
            f"{argument}= must be a scenario from setx(), a frame of variables, or design rows of "
            f"{len(names)} numbers, for {listing(names)}."
        )
    return _by_column(fit, dict(zip(names, map(Numeric, rows.T), strict=True)), numbered(len(rows)))


def _by_column(fit: Fit, columns: Mapping[str, Value], labels: pd.Index) -> Scenario:
    design, names = fit.frame.design, fit.regressor_names
    has_offset = bool(design.offset_keys or design.groups)
    if has_offset and OFFSET not in columns:
        raise RStyleError(
            "The model has an offset or groups, which design rows do not hold. Use setx(), or give "
            f"the rows as a frame with a further column '{OFFSET}'."
        )
    if lacking := [name for name in names if name not in columns]:
        raise RStyleError(
            f"The design rows lack the column {listing(lacking)}. Add it, or use setx()."
        )
    extras = [WEIGHTS] * weights_scale_noise(fit) + [OFFSET] * has_offset
    if unknown := sorted(set(columns).difference(names, extras)):
        raise RStyleError(
            f"The design rows have the column {listing(unknown)}, which the model does not. "
            f"Its columns are {listing(names, 20)}."
        )
    found = {name: numbers_in(column, name) for name, column in columns.items()}
    if not len(labels) or not all(np.isfinite(column).all() for column in found.values()):
        raise RStyleError("There must be at least one design row, and every value must be finite.")
    x = np.array([found[name] for name in names]).reshape(len(names), len(labels)).T
    return Scenario(x, names, labels, found.get(OFFSET), found.get(WEIGHTS))
