"""Which columns are the unit and the time, and the functions of a formula that need them."""

import functools
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, count, public, whole_number
from rstyle.core.errors import RStyleError, nearest_or_all
from rstyle.design.dataset import Dataset
from rstyle.design.panel import Panel
from rstyle.design.source import FitterFunction
from rstyle.labelled import frame
from rstyle.labelled.constructors import as_index
from rstyle.rlang.arguments import numbers
from rstyle.rlang.levels import as_coded, as_factor
from rstyle.rlang.library.registry import Builtin, Named, RowWise
from rstyle.rlang.syntax.tree import Apply, Argument, Name, Node
from rstyle.rlang.tables import as_pandas
from rstyle.rlang.values import Columns, Numeric, Value

_IN_ORDER = "time_within"  # stands for the time where the index names none
_MOST_LAGS = 1000
_EXAMPLE = 'as in index=["firm", "year"]'


def read_index(name: str, given: Any) -> tuple[str, ...]:
    if isinstance(given, Real):
        raise RStyleError(
            f"{name}= names columns. For a balanced panel of {given} units whose rows are in "
            f"order, fit to pdata_frame(data, index={given})."
        )
    names = tuple(given) if isinstance(given, list | tuple) else (given,)
    if (
        not all(isinstance(each, str) for each in names)
        or not 1 <= len(set(names)) == len(names) < 3
    ):
        raise RStyleError(f"{name}= names the column of units and that of times, {_EXAMPLE}.")
    return names


def index_of(data: Dataset, given: tuple[str, ...] | None, taken: Sequence[str]) -> tuple[str, ...]:
    """By default the first two columns, unless one is plainly no label: `taken`, or fractions."""
    columns = data.column_names
    if columns is None:
        raise RStyleError("A panel needs data=, with a column of units and one of times.")
    moved = " For the levels of a pandas index, call reset_index() first." * any(
        not str(name).startswith(("None", "(")) for name in data.labels.names
    )
    for name in given or ():
        if name not in columns:
            hint = moved or nearest_or_all(name, columns, "Its columns are")
            raise RStyleError(f"index= names '{name}', which is not a column of the data.{hint}")
    names = given or tuple(columns[:2])
    if given is None and (
        len(names) < 2 or any(n in taken or _has_fractions(data, n) for n in names)
    ):
        raise RStyleError(
            f"The first two columns of the data are not a unit and a time. Name them, {_EXAMPLE}."
            + moved
        )
    return names


def _has_fractions(data: Dataset, name: str) -> bool:
    column = data.column(name)
    return isinstance(column, Numeric) and bool((np.floor(column.values) < column.values).any())


def index_nodes(index: tuple[str, ...]) -> tuple[Node, Node]:
    unit = Name(index[0])
    return unit, Name(index[1]) if len(index) > 1 else Apply(_IN_ORDER, (Argument(None, unit),))


def panel_functions(index: tuple[str, ...]) -> dict[str, FitterFunction]:
    arguments = functools.partial(_after, index_nodes(index))
    found = {name: FitterFunction(functools.partial(_called, name), arguments) for name in _SHIFTS}
    found |= {f"plm::{name}": each for name, each in found.items()}
    return found | {_IN_ORDER: FitterFunction(_counted)}


def _after(nodes: Sequence[Node], arguments: Sequence[Argument]) -> list[Argument]:
    return [*(Argument(None, node) for node in nodes), *arguments]


def _called(name: str, arguments: Named) -> Any:
    (_, unit), (_, time), *own = arguments
    return Builtin(functools.partial(_SHIFTS[name], unit, time))(own)


def _counted(arguments: Any) -> RowWise:
    return RowWise(_row_numbers, [arguments[0][1]])


def _row_numbers(unit: Value) -> Value:
    codes = pd.Series(as_coded(unit).values)
    return Numeric(codes.groupby(codes).cumcount().to_numpy() + 1.0, integer=True)


def _lag(unit: Value, time: Value, x: Value, k: Any = 1, shift: str = "time") -> RowWise:
    return RowWise(functools.partial(_shifted, _lags("k", k), 1, shift), [unit, time, x])


def _lead(unit: Value, time: Value, x: Value, k: Any = 1, shift: str = "time") -> RowWise:
    return RowWise(functools.partial(_shifted, _lags("k", k), -1, shift), [unit, time, x])


def _diff(unit: Value, time: Value, x: Value, lag: Any = 1, shift: str = "time") -> RowWise:
    return RowWise(functools.partial(_differenced, _lags("lag", lag, 0), shift), [unit, time, x])


_SHIFTS: dict[str, Any] = {"lag": _lag, "lead": _lead, "diff": _diff}


def _lags(name: str, given: Any, least: float = -np.inf) -> list[int]:
    if not 1 <= np.size(given) <= _MOST_LAGS:
        raise RStyleError(f"{name}= takes from 1 to {_MOST_LAGS} lags.")
    return [whole_number(name, each, least) for each in np.ravel(given).tolist()]


def _shifted(lags: list[int], sign: int, shift: str, unit: Value, time: Value, x: Value) -> Value:
    if len(x) != len(unit):
        raise RStyleError("it needs a value for each row of the panel.")
    is_by_row = choice("shift", shift, ("time", "row")) == "row"
    try:
        panel = Panel.of(unit, time, "within.consecutive" if is_by_row else 1)
    except RStyleError:  # such times as dates go by their order
        panel = Panel.of(unit, time, "consecutive")
    panel.require_unique("it")
    if len(lags) == 1:
        return x.pick(panel.earlier(sign * lags[0]))
    columns = [Numeric(numbers(x)).pick(panel.earlier(sign * lag)).values for lag in lags]
    return Columns(np.array(columns).T, tuple(map(str, lags)))


def _differenced(lags: list[int], shift: str, unit: Value, time: Value, x: Value) -> Value:
    earlier = _shifted(lags, 1, shift, unit, time, Numeric(numbers(x)))
    return earlier.holding((numbers(x) - earlier.values.T).T)


@public
def pdata_frame(
    x: Any, index: Any = None, drop_index: bool = False, row_names: bool = True
) -> pd.DataFrame:
    """A copy of a frame for `plm`, in order of unit and time, with those two as its first columns.

    index: the columns of units and of times, which become factors. By default, the first two. With
        only the unit, its rows are numbered as `time`. A number is that of the units in a
        balanced panel whose rows are in order.
    row_names: label the rows as "unit-time".

    >>> pdata_frame(data("Grunfeld"), index=["firm", "year"]).head(2)
           firm year   inv  value capital
    1-1935    1 1935 317.6 3078.5     2.8
    1-1936    1 1936 391.8 4661.7    52.6
    """
    if drop_index:
        raise RStyleError(
            "drop_index=True is not supported: plm() reads the index from its columns."
        )
    data = Dataset(x, "x")
    table = x if isinstance(x, pd.DataFrame) else pd.DataFrame(as_pandas(x))
    if not table.columns.is_unique:
        raise RStyleError("x has two columns of one name. Rename or drop one.")
    if isinstance(index, Real):
        periods, left = divmod(len(table), count("index", index))
        if left:
            raise RStyleError(f"{len(table)} rows are not a balanced panel of {index} units.")
        values: dict[str, Value] = {"id": Numeric(np.arange(len(table)) // periods + 1.0, True)}
    else:
        names = index_of(data, None if index is None else read_index("index", index), ())
        values = {name: data.column(name) for name in names}
    made = ["id"] * isinstance(index, Real)
    if len(values) == 1:
        values["time"], made = _row_numbers(*values.values()), [*made, "time"]
    if clashes := [name for name in made if name in table]:
        raise RStyleError(
            f"x has a column '{clashes[0]}' already. Rename it, or name it in index=."
        )
    factors = {name: as_factor(value) for name, value in values.items()}
    for name, factor in factors.items():
        if factor.missing().any():
            row = table.index[factor.missing()][0]
            raise RStyleError(f"{name} is missing in row '{row}'. Fill it in, or drop such rows.")
    units, times = factors.values()
    panel = Panel.of(units, times)
    panel.require_unique("A panel")
    order = panel.order
    columns: dict[Any, Any] = {
        name: pd.Categorical.from_codes(factor.values[order], as_index(factor.levels))
        for name, factor in factors.items()
    }
    columns |= {k: each.array.take(order) for k, each in table.items() if str(k) not in factors}
    if not row_names:
        return frame(columns, table.index[order])
    unit, time = (np.array(f.levels, object)[f.values[order]] for f in factors.values())
    return frame(columns, pd.Index(unit + "-" + time))
