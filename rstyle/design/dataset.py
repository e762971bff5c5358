"""A snapshot of everything that a formula can name: columns, and the caller's variables."""

import copy
import functools
from collections.abc import Callable, Iterable, Mapping, MutableSequence
from types import ModuleType
from typing import Any, Self

import numpy as np
import pandas as pd

from rstyle.core.arrays import Ints
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError
from rstyle.design.alignment import Alignment
from rstyle.design.small_frames import SmallFrame
from rstyle.labelled.constructors import made_up_labels
from rstyle.labelled.unlabelled import as_given, has_labels
from rstyle.rlang.conversion import is_scalar, to_value
from rstyle.rlang.tables import as_table
from rstyle.rlang.values import Numeric, Value

_COPIES_ON_WRITE = int(pd.__version__.split(".")[0]) >= 3


def snapshot(given: Any) -> Any:
    """A copy that later changes to the original can't reach."""
    if isinstance(given, pd.DataFrame):  # as a plain frame, which is the quickest to read
        plain = pd.DataFrame(given, copy=not _COPIES_ON_WRITE)
        if "time_units" in given.attrs:
            plain.attrs["time_units"] = dict(given.attrs["time_units"])
        return as_given(plain, given)
    if isinstance(given, pd.Series):
        return given.copy(deep=not _COPIES_ON_WRITE)
    if isinstance(given, Mapping):
        return {key: snapshot(item) for key, item in given.items()}
    if isinstance(given, np.ndarray):
        return given.copy(order="K")
    if isinstance(given, pd.api.extensions.ExtensionArray):
        return given.copy()
    if isinstance(given, pd.Index):  # which may share an array
        return given.copy(deep=True)
    if type(given) in (list, tuple) and given and not is_scalar(given[0]):
        return type(given)(map(snapshot, given))
    if isinstance(given, MutableSequence) or hasattr(type(given), "clone"):  # the second is Polars'
        return copy.copy(given)
    return given


class Dataset:
    """Columns by name, then captured variables, each converted to an R vector on first use.

    `take` copies no rows: it notes their positions, and each vector is cut as it is handed over.
    """

    def __init__(self, data: Any = None, argument: str = "data") -> None:
        self.argument = argument  # what a message calls it
        table = None if data is None else as_table(data, argument)
        keys = _keys(table)
        self._small: SmallFrame | None = None
        self.time_units: dict[str, str] = {}  # of durations, as R's files note them
        if isinstance(table, pd.DataFrame):
            labels = table.index.view()
            self._rows = Alignment(len(labels), labels if has_labels(data) else None)
            self._small = SmallFrame.of(table, labels, keys)
            self.time_units.update(table.attrs.get("time_units", ()))
        else:
            self._rows = _rows_of(table)
        if self._small is None or not self._small.is_exact:
            self.table = snapshot(table)
        self._chosen: Ints | None = None  # by `take`

        self.column_names = None if table is None else list(map(str, keys))
        self._keys = dict(zip(self.column_names or [], keys, strict=True))  # a key may be a number
        self._trimmed: set[str] = set()  # columns that a pickle left behind
        self._converted: dict[str, Value] = {}
        self._draws: dict[Any, tuple[Any, Value]] = {}

        # What `capture` keeps of the caller's.
        self.variables: dict[str, Any] = {}
        self.functions: dict[str, Callable[..., Any]] = {}
        self.own_functions: set[str] = set()  # defined, not imported, by the caller's module
        self.caller_names: Iterable[str] = ()  # to suggest one, when there is no data

    @functools.cached_property
    def table(self) -> Any:
        """The snapshot. That of a small frame of doubles is made into a frame only when asked."""
        assert self._small is not None
        return self._small.to_pandas()

    def __len__(self) -> int:
        return (self._rows.size or 0) if self._chosen is None else len(self._chosen)

    @property
    def labels(self) -> pd.Index:
        return self._rows.labels if self._chosen is None else self._rows.labels.take(self._chosen)

    def labels_for(self, size: int) -> pd.Index:
        """The labels of variables of this length, which need not be the data's."""
        if size in self._rows.mismatches:
            raise self._rows.mismatches[size]
        if size == len(self):
            return self.labels
        is_known = size in self._rows.others and self._chosen is None
        return self._rows.others[size] if is_known else made_up_labels(size)

    @property
    def is_whole(self) -> bool:
        """Whether `take` has chosen no rows."""
        return self._chosen is None

    def is_column(self, name: str) -> bool:
        return name in self._keys

    def capture(self, caller: Caller, names: Iterable[str], functions: Iterable[str] = ()) -> None:
        """Keep the caller's variables and functions of these names, as they are now."""
        for name in names:
            if name not in self._keys and name not in self._trimmed and name in caller:
                given = caller[name]
                if not (callable(given) or isinstance(given, ModuleType)):
                    self.bind(name, given)
        for name in functions:
            if callable(function := caller.get(name)):
                self.functions[name] = function
                if caller.defines(function):
                    self.own_functions.add(name)
        if self.column_names is None and self._rows.size is None:
            self._rows.adopt(self.variables.values())
            self.caller_names = caller.variable_names()

    def bind(self, name: str, given: Any) -> None:
        self.variables[name] = snapshot(given)

    def column(self, name: str) -> Value:
        if name not in self._converted:
            self._converted[name] = self._convert(name)
        return self._chosen_rows(self._converted[name])

    def _convert(self, name: str) -> Value:
        assert self.column_names is not None
        if len(self._keys) < len(self.column_names) and self.column_names.count(name) > 1:
            raise RStyleError(
                f"{self.argument} has a duplicate column name: '{name}'. Rename or drop one."
            )
        quick = self._small and self._small.column(self.column_names.index(name))
        if isinstance(quick, Numeric):
            return quick
        given = self.table[self._keys[name]]
        if isinstance(self.table, pd.DataFrame):
            return to_value(given)
        if is_scalar(given):
            return to_value(given).take(np.zeros(self._rows.size or 0, np.intp))
        return to_value(self.aligned(name, given, as_rows=False))

    def vector(self, name: str, given: Any, as_rows: bool) -> Value:
        """A vector from outside the data, in the order of its rows."""
        value = to_value(self.aligned(name, given, as_rows))
        return value if is_scalar(given) else self._chosen_rows(value)

    def aligned(self, name: str, given: Any, as_rows: bool) -> Any:
        """A Series in the order of all the rows, whichever of them are chosen."""
        is_lazy = hasattr(type(given), "compute")  # its labels show only once it is computed
        return self._rows.aligned(name, given.compute() if is_lazy else given, as_rows)

    def drawn(self, place: Any, parameters: Any, draw: Callable[[], Value]) -> Value:
        """Random values are drawn once for each place in a call, so that refits see the same."""
        known = self._draws.get(place)
        if known is None or (self._chosen is None and known[0] != parameters):
            known = self._draws[place] = parameters, draw()
        return self._chosen_rows(known[1])

    def _chosen_rows(self, value: Value) -> Value:
        if self._chosen is None or len(value) != self._rows.size:
            return value
        return value.take(self._chosen)

    def copy(self) -> Self:
        """The same data, free to capture other variables."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin.variables, twin.functions = dict(self.variables), dict(self.functions)
        twin.own_functions = set(self.own_functions)
        twin._rows, twin._draws = self._rows.copy(), dict(self._draws)
        return twin

    def around(self, twin: "Dataset") -> "Dataset":
        """Other, fresh data, given the same captured variables and functions."""
        captured = self.copy()
        twin.variables, twin.functions = captured.variables, captured.functions
        twin.own_functions = captured.own_functions
        return twin

    def take(self, positions: Ints) -> Self:
        """These rows, of the columns and of every captured vector that has one value a row."""
        twin = self.copy()
        twin._chosen = positions if self._chosen is None else self._chosen[positions]
        return twin

    def trimmed(self, names: Iterable[str]) -> Self:
        """Only the columns and variables of these names, for a pickle to carry."""
        twin, wanted = self.copy(), set(names)
        twin._keys = {name: key for name, key in self._keys.items() if name in wanted}
        twin._trimmed = self._trimmed | (self._keys.keys() - wanted)
        twin.functions = {name: each for name, each in self.functions.items() if name in wanted}
        twin._converted, twin._small, twin.caller_names = {}, None, ()
        twin.variables = {name: given for name, given in self.variables.items() if name in wanted}
        if self.table is not None:
            keys = list(twin._keys.values())
            is_frame = isinstance(self.table, pd.DataFrame)
            twin.table = self.table[keys] if is_frame else {key: self.table[key] for key in keys}
            twin.column_names = list(twin._keys)
        return twin


def _rows_of(table: Mapping[Any, Any] | None) -> Alignment:
    rows = Alignment()
    if table is not None:
        rows.adopt(table.values())
        if rows.size is None:  # a dict of scalars is one row
            rows.size = 1
    return rows


def _keys(table: Any) -> list[Any]:
    return table.columns.tolist() if isinstance(table, pd.DataFrame) else list(table or ())
