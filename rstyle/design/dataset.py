"""A snapshot of everything that a formula can name: columns, and the caller's variables."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sized
from types import ModuleType
from typing import Any, Self

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Ints
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError, listing
from rstyle.design.conversion import is_scalar, to_value
from rstyle.design.tables import as_table
from rstyle.design.values import Numeric, Value
from rstyle.labelled import numbered

_COPIES_ON_WRITE = int(pd.__version__.split(".")[0]) >= 3
_FEW_CELLS, _FEW_ROWS = 50_000, 500


def snapshot(given: Any) -> Any:
    """A copy that later changes to the original can't reach."""
    if isinstance(given, pd.DataFrame):  # as a plain frame, which is the quickest to read
        return pd.DataFrame(given, copy=not _COPIES_ON_WRITE)
    if isinstance(given, pd.Series):
        return given.copy(deep=not _COPIES_ON_WRITE)
    if isinstance(given, Mapping):
        return {key: snapshot(item) for key, item in given.items()}
    if isinstance(given, list | np.ndarray | pd.api.extensions.ExtensionArray):
        return copy.copy(given)
    return given


class Dataset:
    """Columns by name, then captured variables, each converted to an R vector on first use."""

    def __init__(self, data: Any = None, argument: str = "data") -> None:
        self.argument = argument
        self.table = None if data is None else snapshot(as_table(data, argument))
        keys = [] if self.table is None else _keys(self.table)
        self.column_names = None if self.table is None else list(map(str, keys))
        self._keys = dict(zip(self.column_names or [], keys, strict=True))
        self.variables: dict[str, Any] = {}
        self.functions: dict[str, Callable[..., Any]] = {}
        self.own_functions: set[str] = set()  # defined, not imported, by the caller's module
        self.caller_names: Iterable[str] = ()
        self._converted: dict[str, Value] = {}
        self._numbers: tuple[Floats, list[str]] | None = None
        self._chosen: Ints | None = None
        self._trimmed: set[str] = set()  # columns that a pickle left behind
        self._has_own_labels = isinstance(data, pd.DataFrame)
        # Series of another length than the data follow the first such Series, or else fail to.
        self._other_labels: dict[int, pd.Index] = {}
        self._mismatches: dict[int, RStyleError] = {}
        self._size: int | None = None
        self._labels: pd.Index | None = None
        if isinstance(self.table, pd.DataFrame):
            self._labels = self.table.index
            self._size = len(self._labels)
            if len(keys) * max(self._size, _FEW_ROWS) <= _FEW_CELLS:
                self._numbers = _as_numbers(self.table)
        elif self.table is not None:
            self._find_rows(self.table.values())
            self._size = 1 if self._size is None else self._size

    def _find_rows(self, candidates: Iterable[Any]) -> None:
        """The first vector sets the number of rows, and the first as long with labels those."""
        for given in candidates:
            if isinstance(given, Mapping):
                self._find_rows(given.values())
            elif isinstance(given, Sized) and not is_scalar(given):
                self._size = len(given) if self._size is None else self._size
                wanted = self._labels is None and len(given) == self._size
                if wanted and isinstance(given, pd.Series | pd.DataFrame):
                    self._labels, self._has_own_labels = given.index, True

    def __len__(self) -> int:
        return (self._size or 0) if self._chosen is None else len(self._chosen)

    @property
    def labels(self) -> pd.Index:
        labels = numbered(self._size or 0) if self._labels is None else self._labels
        return labels if self._chosen is None else labels.take(self._chosen)

    def labels_for(self, size: int) -> pd.Index:
        """The labels of variables of this length, which need not be the data's."""
        if size in self._mismatches:
            raise self._mismatches[size]
        if size in self._other_labels and self._chosen is None:
            return self._other_labels[size]
        return self.labels if size == len(self) else numbered(size)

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
        if self.table is None and self._size is None:
            self._find_rows(self.variables.values())
            self.caller_names = caller.variable_names()

    def bind(self, name: str, given: Any) -> None:
        self.variables[name] = snapshot(given)

    def column(self, name: str) -> Value:
        if name not in self._converted:
            self._converted[name] = self._convert(name)
        return self._chosen_rows(self._converted[name])

    def _convert(self, name: str) -> Value:
        assert self.table is not None and self.column_names is not None
        if len(self._keys) < len(self.column_names) and self.column_names.count(name) > 1:
            raise RStyleError(
                f"{self.argument} has a duplicate column name: '{name}'. Rename or drop one."
            )
        if self._numbers is not None:
            position, (columns, kinds) = self.column_names.index(name), self._numbers
            return Numeric(columns[position], integer=kinds[position] != "f")
        given = self.table[self._keys[name]]
        if isinstance(self.table, pd.DataFrame):
            return to_value(given)
        if is_scalar(given):
            return to_value(given).take(np.zeros(self._size or 0, np.intp))
        return to_value(self.aligned(name, given, as_rows=False))

    def vector(self, name: str, given: Any, as_rows: bool) -> Value:
        """A vector from outside the data, in the order of its rows."""
        value = to_value(self.aligned(name, given, as_rows))
        return value if is_scalar(given) else self._chosen_rows(value)

    def aligned(self, name: str, given: Any, as_rows: bool) -> Any:
        """A Series matched to the rows by label; anything else as it is.

        One of another length might be a parameter, such as knots, and is matched only where
        `as_rows` asks for it and it has every label.
        """
        if not isinstance(given, pd.Series | pd.DataFrame):
            return given
        is_argument = name.startswith("(")  # such as "(weights)"
        if self._labels is not None:
            same_length = len(given) == self._size
            try:
                if same_length or (as_rows and self._has_own_labels):
                    return _in_order_of(self._labels, given, name)
            except RStyleError:
                if same_length or is_argument:
                    raise
        try:
            return _in_order_of(self._other_labels.setdefault(len(given), given.index), given, name)
        except RStyleError as error:
            self._mismatches[len(given)] = error
            return given

    def _chosen_rows(self, value: Value) -> Value:
        per_row = self._chosen is not None and len(value) == self._size
        return value.take(self._chosen) if per_row and self._chosen is not None else value

    def copy(self) -> Self:
        """The same data, free to capture other variables."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin.variables, twin.functions = dict(self.variables), dict(self.functions)
        twin.own_functions = set(self.own_functions)
        twin._other_labels, twin._mismatches = dict(self._other_labels), dict(self._mismatches)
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
        twin._converted, twin._numbers, twin.caller_names = {}, None, ()
        twin.variables = {name: given for name, given in self.variables.items() if name in wanted}
        if self.table is not None:
            keys = list(twin._keys.values())
            is_frame = isinstance(self.table, pd.DataFrame)
            twin.table = self.table[keys] if is_frame else {key: self.table[key] for key in keys}
            twin.column_names = list(twin._keys)
        return twin


def _in_order_of(labels: pd.Index, given: Any, name: str) -> Any:
    if given.index.equals(labels):
        return given
    problem = "has repeated row labels"
    if given.index.is_unique:
        positions = given.index.get_indexer(labels)
        if (positions >= 0).all():
            return given.take(positions)
        problem = f"lacks the row label {listing(labels[positions < 0], 3)}"
    raise RStyleError(
        f"{name.strip('()')} is matched to the rows by label, but it {problem}. "
        "Give it the data's index, or pass .to_numpy() to match by position."
    )


def _keys(table: Any) -> list[Any]:
    return table.columns.tolist() if isinstance(table, pd.DataFrame) else list(table)


def _as_numbers(table: pd.DataFrame) -> tuple[Floats, list[str]] | None:
    """The columns of a frame of plain numbers, and their kinds. Pandas takes longer to hand over
    one column of a small frame than a small model takes to solve, so all are taken at once."""
    kinds: list[str] = [
        dtype.kind if isinstance(dtype, np.dtype) else "O" for dtype in table.dtypes.to_numpy()
    ]
    if not set(kinds) <= {"f", "i"}:
        return None
    return np.ascontiguousarray(table.to_numpy(float).T), kinds
