"""`lag`, `lead` and `diff` in a panel's formula, which go by its index."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, whole_number
from rstyle.core.errors import RStyleError
from rstyle.design.panel import Panel
from rstyle.design.source import FitterFunction
from rstyle.rlang.arguments import numbers
from rstyle.rlang.levels import as_coded
from rstyle.rlang.library.registry import Builtin, Named, RowWise
from rstyle.rlang.syntax.tree import Apply, Argument, Name, Node
from rstyle.rlang.values import Columns, Numeric, Value

_IN_ORDER = "time_within"  # stands for the time where the index names none
_MOST_LAGS = 1000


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
    return RowWise(row_numbers, [arguments[0][1]])


def row_numbers(unit: Value) -> Value:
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
