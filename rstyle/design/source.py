"""All that a formula can name: columns, wherever they are held, and the caller's variables."""

import copy
import keyword
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, MutableSequence, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd

from rstyle.core.arrays import Ints
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError
from rstyle.design.alignment import Alignment
from rstyle.labelled.constructors import made_up_labels
from rstyle.labelled.unlabelled import as_given, has_labels
from rstyle.rlang.conversion import is_scalar, to_value
from rstyle.rlang.syntax.tree import Argument, Node, functions_in, names_in
from rstyle.rlang.tables import is_polars
from rstyle.rlang.values import Value

if TYPE_CHECKING:
    from rstyle.design.dataset import Dataset
    from rstyle.design.design import Design, NewWeights
    from rstyle.design.evaluate import Evaluator
    from rstyle.design.frame import ModelFrame
    from rstyle.formulas.terms import Terms

_COPIES_ON_WRITE = int(pd.__version__.split(".")[0]) >= 3


def snapshot(given: Any) -> Any:
    """A copy that later changes to the original can't reach."""
    if type(given) is pd.DataFrame and not given.attrs and has_labels(given):
        return given.copy(deep=not _COPIES_ON_WRITE)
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
    if is_polars(given, "Series"):
        return given.gather(np.arange(len(given)))  # a Polars column's clone shares its array
    if isinstance(given, MutableSequence) or hasattr(type(given), "clone"):  # the second is Polars'
        return copy.copy(given)
    return given


def needs_all_rows(needed_by: str) -> RStyleError:
    return RStyleError(
        f"{needed_by} needs all the rows in memory at once, but the data is a Dask frame. "
        "Use data.compute(), or data.sample(frac=...).compute() if that is too large."
    )


class FitterFunction(NamedTuple):
    """A function that only one fitter's formulas have, such as a panel's lag. There it outranks
    R's and the caller's of its name."""

    function: Callable[..., Any]  # of the named values, as a `Builtin` is. It must pickle
    # From the arguments as written to those to evaluate, which may add the unit and the time.
    arguments: Callable[[Sequence[Argument]], Sequence[Argument]] = tuple


class DataSource(ABC):
    """A snapshot of the columns and, after them, of the captured variables, each by name."""

    def __init__(self, keys: list[Any] | None, rows: Alignment, argument: str) -> None:
        self.argument = argument  # what a message calls it
        self.column_names = None if keys is None else list(map(str, keys))
        self.time_units: dict[str, str] = {}  # of durations, as R's files note them
        self.variable_labels: dict[str, str] = {}  # as files of Stata and SPSS have them
        self._keys = dict(zip(self.column_names or (), keys or (), strict=True))  # by their text
        self._trimmed: set[str] = set()  # columns that a pickle left behind
        self._rows = rows
        self._chosen: Ints | None = None  # the positions of the rows, if they are not all
        self._draws: dict[Any, tuple[Any, Value]] = {}

        self.fitter_functions: Mapping[str, FitterFunction] = {}

        # What `capture` keeps of the caller's.
        self.variables: dict[str, Any] = {}
        self.functions: dict[str, Callable[..., Any]] = {}
        self.own_functions: set[str] = set()  # defined, not imported, by the caller's module
        self.caller_names: Iterable[str] = ()  # to suggest one, when there is no data

    @abstractmethod
    def column(self, name: str) -> Value: ...

    @abstractmethod
    def aligned(self, name: str, given: Any, as_rows: bool) -> Any:
        """A Series in the order of all the rows, whichever of them are chosen."""

    @abstractmethod
    def in_memory(self, needed_by: str) -> "Dataset":
        """All the rows at once. A Dask frame is refused, in the name of what needs them."""

    def own_evaluator(self) -> "type[Evaluator] | None":
        """For data whose rows are not all at hand."""
        return None

    @abstractmethod
    def model_frame(self, terms: "Terms", **arguments: Any) -> "ModelFrame":
        """The rows to fit. The arguments are those of `build_frame`."""

    @abstractmethod
    def new_frame(self, design: "Design", weights: "NewWeights | None" = None) -> "ModelFrame":
        """The rows to predict for."""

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

    def respelt(self, newdata: Any, inputs: Iterable[str]) -> Any:
        """New data in which `a_b`, as a Python keyword must spell it, is this data's `a.b`."""
        if not isinstance(newdata, (pd.DataFrame, Mapping)):
            return newdata
        meant: dict[str, list[str]] = {}
        for name in inputs:
            spelt = name.replace(".", "_") + "_" * keyword.iskeyword(name)
            # A variable that really has that name is no stand-in for another.
            if spelt != name and spelt not in {*self._keys, *self._trimmed, *self.variables}:
                meant.setdefault(spelt, []).append(name)
        renamed = {
            spelt: name
            for spelt, (name, *rivals) in meant.items()
            if spelt in newdata and name not in newdata and not rivals
        }
        if not renamed:
            return newdata
        if isinstance(newdata, Mapping):
            return {renamed.get(key, key): column for key, column in newdata.items()}
        return newdata.rename(columns=renamed)

    def capture_for(self, caller: Caller, expression: Node) -> None:
        """Keep whatever of the caller's an expression mentions."""
        self.capture(caller, names_in(expression), functions_in(expression))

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

    def with_functions(self, functions: Mapping[str, FitterFunction]) -> Self:
        twin = self.copy()
        twin.fitter_functions = functions
        twin.functions = {k: each for k, each in self.functions.items() if k not in functions}
        return twin

    def bind(self, name: str, given: Any) -> None:
        self.variables[name] = snapshot(given)

    def with_column(self, name: str, given: Any) -> Self:
        """Other values, one for each row, for a name that may be a column's."""
        twin = self.copy()
        twin._keys = {own: key for own, key in self._keys.items() if own != name}
        twin.column_names = self.column_names and list(twin._keys)
        twin.bind(name, given)
        return twin

    def vector(self, name: str, given: Any, as_rows: bool) -> Value:
        """A vector from outside the data, in the order of its rows."""
        value = to_value(self.aligned(name, given, as_rows))
        return value if is_scalar(given) else self._chosen_rows(value)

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

    def around(self, twin: "DataSource") -> "DataSource":
        """Give `twin`, which is other data, what this has captured of the caller's."""
        captured = self.copy()
        twin.variables, twin.functions = captured.variables, captured.functions
        twin.own_functions = captured.own_functions
        return twin

    def trimmed(self, names: Iterable[str]) -> Self:
        """Only what these names stand for, for a pickle to carry."""
        twin, wanted = self.copy(), set(names)
        twin.functions = {name: each for name, each in self.functions.items() if name in wanted}
        twin.variables = {name: given for name, given in self.variables.items() if name in wanted}
        twin.variable_labels = {k: v for k, v in self.variable_labels.items() if k in wanted}
        twin.caller_names = ()
        return twin


def is_frame(given: Any) -> bool:
    """Whether it could be `data=`: a table of any library, or a dict of columns."""
    return isinstance(given, Mapping | DataSource) or hasattr(given, "columns")
