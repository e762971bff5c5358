"""How a variable was computed, with all it learned, so that new rows are computed alike."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rstyle.core.errors import RStyleError
from rstyle.design.slips import correction
from rstyle.design.source import DataSource
from rstyle.rlang.digits import respelt
from rstyle.rlang.levels import as_coded, codes_among
from rstyle.rlang.library.dates import with_unit
from rstyle.rlang.values import (
    Coded,
    Columns,
    Factor,
    Logical,
    Numeric,
    Opaque,
    Text,
    Times,
    Value,
)

_NO_ROWS = np.empty(0, np.intp)  # an empty slice would keep the whole column alive


@dataclass(frozen=True)
class Constant:
    """A number or a summary of the training data, such as `mean(x)`."""

    value: Value


@dataclass(frozen=True)
class Input:
    """A column. `like` has no rows, but the kind, the levels and the unit it had in training."""

    name: str
    like: Value


@dataclass(frozen=True)
class Transform:
    """A function, row by row, of the last `arity` results."""

    function: Callable[..., Value]
    arity: int


@dataclass(frozen=True)
class TrainingOnly:
    """Values that belong to the training rows, such as those of `1:n` or `rank(x)`."""

    text: str


Step = Constant | Input | Transform | TrainingOnly
Recipe = tuple[Step, ...]  # in postfix order, so that no depth of expression can overflow


def input_of(name: str, value: Value) -> Input:
    if type(value) is Numeric and value.exact is None:
        return _numeric_input(name, value.integer)
    return Input(name, value.take(_NO_ROWS))


@functools.lru_cache(maxsize=1024)
def _numeric_input(name: str, integer: bool) -> Input:
    return Input(name, Numeric(np.empty(0), integer))


def inputs_of(recipe: Recipe) -> list[str]:
    """The columns that a recipe needs."""
    return list({step.name: None for step in recipe if isinstance(step, Input)})


def replay(recipe: Recipe, data: DataSource) -> Value:
    """Compute a variable on new rows."""
    return run(recipe, lambda step: _conform(_new_column(step, data), step.like, step.name))


def run(recipe: Recipe, read: Callable[[Input], Value]) -> Value:
    results: list[Value] = []
    for step in recipe:
        match step:
            case Input():
                results.append(read(step))
            case Constant():
                results.append(step.value)
            case Transform():
                with np.errstate(all="ignore"):
                    results[-step.arity :] = [step.function(*results[-step.arity :])]
            case TrainingOnly(text):
                raise RStyleError(
                    f"{text} has values for the training rows only. "
                    "Make it a column of data=, name that column in the formula, and fit again."
                )
    return results[0]


def column_in_unit(data: DataSource, name: str) -> Value:
    """A column, in the unit of time that an R file gave it."""
    column, units = data.column(name), data.time_units
    return with_unit(column, units[name]) if name in units else column


def _new_column(step: Input, data: DataSource) -> Value:
    name = step.name
    if data.is_column(name):
        return column_in_unit(data, name) if isinstance(step.like, Times) else data.column(name)
    if name in data.variables:  # only rows taken from the training data carry these
        return data.vector(name, data.variables[name], as_rows=True)
    way_out = correction(name, data.column_names or ()) or " Add it."
    raise RStyleError(f"it needs the column '{name}', which {data.argument} lacks.{way_out}")


def _conform(value: Value, like: Value, name: str) -> Value:
    """New values in the training column's type, unit and levels."""
    match like, value:
        case Numeric(), Numeric():
            return like.holding(value.values, value.exact)
        case Times(span=True, lacks_unit=False), Numeric():
            return like.holding(value.values)
        case (Logical(), Logical()) | (Opaque(), _):
            return value
        case Times(), Times() if like.span == value.span and bool(like.zone) == bool(value.zone):
            return like.holding(value.counted_in(like.unit))
        case Columns(), Columns() if sorted(like.names) == sorted(value.names):
            return like.holding(value.values[:, list(map(value.names.index, like.names))])
        case Text(), Coded():
            return Text(value.values, value.levels)
        case Factor(), _ if isinstance(value, Coded) or _spells_categories(value, like):
            return _in_levels_of(like, value)
    if value.missing().all() and not isinstance(like, Columns):
        return like.pick(np.full(len(value), -1))
    raise RStyleError(
        f"'{name}' was {_described(like)} in the fit, but its type in the new data is "
        f"{_described(value)}. Convert it to match."
    )


def _spells_categories(value: Value, like: Factor) -> bool:
    """Whether these are numbers, dates or truth values, as the categories themselves were."""
    kinds = {Numeric: "iuf", Logical: "b", Times: "M"}.get(type(value), "")
    return like.categories is not None and like.categories.dtype.kind in kinds


def _in_levels_of(like: Factor, value: Value) -> Factor:
    coded = respelt(as_coded(value), like.levels)
    if coded.levels == like.levels:
        return like.holding(coded.values)
    # An unordered factor may gain levels, since `g == "a"` has an answer for them.
    levels = like.levels if like.ordered else tuple(dict.fromkeys(like.levels + coded.levels))
    return replace(like, values=codes_among(coded, levels, strict=True), levels=levels)


def _described(value: Value) -> str:
    if isinstance(value, Times):
        zone = "with" if value.zone else "without"
        return "a duration" if value.span else f"{value.kind} {zone} a time zone"
    if isinstance(value, Columns):
        return f"a matrix with the columns {', '.join(value.names[:8])}"
    return value.kind
