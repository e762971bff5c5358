"""What a function declares about itself, and how a formula calls it.

Each parameter's annotation says what it gets from a formula:

    Value       R's vector itself
    Numbers     an array of doubles
    bool, str   one truth value, or one string
    any other   an array or, for one value, a Python scalar

So a function that is written for Python callers serves formulas as it is. One that has R's `na_rm`
or `use` is a summary, and is refused missing values that it would not skip. `exporting.py` is the
bridge in the other direction.
"""

import functools
import inspect
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from rstyle.core.errors import RStyleError, listing
from rstyle.rlang.arguments import (
    LONGEST_IN_FORMULA,
    Numbers,
    as_python,
    flag,
    length_limit,
    numbers,
    word,
)
from rstyle.rlang.conversion import to_value
from rstyle.rlang.library.reductions import LEARNS_NOTHING, Reduction
from rstyle.rlang.values import Columns, Numeric, Times, Value, logical

F = TypeVar("F", bound=Callable[..., Any])
Named = Sequence[tuple[str | None, Value | None]]  # a call's arguments; None is NULL or a blank

_NO_DEFAULT = inspect.Parameter.empty
_VECTORS = (Value, Value | None, Numbers)
_READERS: dict[Any, Callable[[Value, str], Any]]
_READERS = {bool: flag, bool | None: flag, str: word, str | None: word}


class RowWise(NamedTuple):
    """A result that `transform(*operands)` computes for any rows. It must pickle.

    A function returns this, with what it learned held in `transform`, or else a plain value,
    which stays as it is for new rows. `value` saves computing the training rows a second time.
    """

    transform: Callable[..., Value]
    operands: Sequence[Value]
    value: Value | None = None
    attributes: Callable[[], dict[str, Any]] | None = None  # R's, which only Python callers see

    def result(self) -> Value:
        require_one_length(self.operands)
        return self.transform(*self.operands) if self.value is None else self.value

    def then(self, outer: Callable[[Value], Value]) -> "RowWise":
        return RowWise(functools.partial(_composed, outer, self.transform), self.operands)


def require_one_length(vectors: Sequence[Value]) -> None:
    if len(vectors) > 1 and len(sizes := set(map(len, vectors)) - {1}) > 1:
        raise RStyleError(
            f"its vectors have different lengths: {sorted(sizes)}. "
            "To compare with several values, write x %in% c(...)."
        )


def _composed(
    outer: Callable[[Value], Value], inner: Callable[..., Value], *operands: Value
) -> Value:
    return outer(inner(*operands))


def elementwise(function: Callable[..., Any], *operands: Value) -> Value:
    """A NumPy function of numbers. As in R, a matrix stays one and a vector runs down it."""
    arrays = [numbers(operand, matrix=True) for operand in operands]
    matrices = [operand for operand in operands if isinstance(operand, Columns)]
    if not matrices:
        result = np.asarray(function(*arrays))
        if result.dtype == bool:
            return logical(result)
        return Numeric(result if result.dtype.kind == "f" else result.astype(float))
    if len({len(matrix.names) for matrix in matrices}) > 1:
        raise RStyleError("its matrices have different numbers of columns.")
    result = function(*(array if array.ndim == 2 else array[:, None] for array in arrays))
    return matrices[0].holding(result.astype(float, copy=False))


class _Signature:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.parameters = inspect.signature(function).parameters
        every = self.parameters.values()
        self.annotations = {p.name: p.annotation for p in every if p.kind is not p.VAR_POSITIONAL}
        self.positional = [p.name for p in every if p.kind is p.POSITIONAL_OR_KEYWORD]
        self.required = [n for n in self.positional if self.parameters[n].default is _NO_DEFAULT]
        self.settings: dict[str, Callable[[Value, str], Any]] = {
            name: _READERS.get(kind, lambda value, _: as_python(value))
            for name, kind in self.annotations.items()
            if kind not in _VECTORS
        }
        # These vectors are passed by position, and all other arguments by name.
        self.leading = list(itertools.takewhile(lambda n: n not in self.settings, self.required))
        # NULL leaves an argument out, but for these, where it differs from the default.
        self.takes_null = {
            p.name
            for p in every
            if p.annotation == Value | None and p.default not in (None, _NO_DEFAULT)
        }
        self.takes_more = len(self.annotations) < len(every)
        self.takes_numbers = Numbers in self.annotations.values()

    def match(self, arguments: Named) -> tuple[dict[str, Any], list[Value]]:
        """Names, then abbreviations, then positions, as in R; and the arguments left over."""
        named: dict[str, Value | None] = {}
        unnamed = []
        for name, value in arguments:
            if name is None:
                unnamed.append(value)
            elif (parameter := self._parameter(name)) in named:
                raise RStyleError(f"the argument '{name}' is given twice.")
            else:
                named[parameter] = value
        free = [name for name in self.positional if name not in named]
        named.update(zip(free, unnamed, strict=False))
        given = {
            name: value
            for name, value in named.items()
            if value is not None or name in self.takes_null
        }
        for name in self.required:
            if name not in given:
                raise RStyleError(f"the argument '{_spelt(name)}' is missing.")
        rest = [value for value in unnamed[len(free) :] if value is not None]
        if rest and not self.takes_more:
            raise RStyleError(f"there are too many arguments; it takes {self._listing()}.")
        return given, rest

    def _parameter(self, name: str) -> str:
        spelt, known = name.replace(".", "_"), self.annotations
        matches = [spelt] if spelt in known else [k for k in known if k.startswith(spelt)]
        if len(matches) != 1:
            raise RStyleError(f"there is no argument '{name}'; it takes {self._listing()}.")
        return matches[0]

    def _listing(self) -> str:
        return listing(map(_spelt, self.annotations))


def _spelt(parameter: str) -> str:
    return parameter.rstrip("_").replace("_", ".")


@dataclass(frozen=True)
class Builtin:
    """One of R's functions, with all that formulas, Dask and cross-validation must know of it."""

    function: Callable[..., Any]
    row_by_row: bool = False  # each row's result follows from that row of its vectors alone
    whole_column: bool = False  # it summarises or reorders its vectors, which need not be rows
    is_random: bool = False
    any_unit: bool = False  # it also takes a duration whose unit has not been named
    reduction: Reduction | None = None  # without one, it is refused on partitions
    # What a design keeps if the function learns from only some rows. With "span", the columns
    # may also shift by a constant. A level that goes missing shows as a loss of rank.
    keeps: Literal["columns", "span"] | None = None
    is_integer: Callable[..., bool] | None = None  # tells from the arguments if R's result is

    @functools.cached_property
    def _signature(self) -> _Signature:
        return _Signature(self.function)

    def read(self, arguments: Named) -> tuple[list[Value], dict[str, Any]]:
        """The vectors that go by position, and the other arguments by name."""
        signature = self._signature
        unnamed = [value for name, value in arguments if name is None and value is not None]
        if len(unnamed) == len(arguments) == len(signature.leading) == len(signature.required):
            return unnamed, {}  # as most calls are, and every operator's
        named: dict[str, Any]
        named, rest = signature.match(arguments)
        leading = [*map(named.pop, signature.leading), *rest]
        for name in named:
            if name in signature.settings:
                named[name] = signature.settings[name](named[name], _spelt(name))
        return leading, named

    def __call__(self, arguments: Named) -> Value | RowWise:
        leading, named = self.read(arguments)
        if self.row_by_row:
            return self._row_wise(leading, named)
        if "na_rm" in self._signature.parameters or "use" in self._signature.parameters:
            self._require_no_missing(leading, named)
        if "names" in self._signature.parameters:
            named["names"] = False  # a formula's vectors have none
        if self._signature.takes_numbers:
            leading = list(map(_as_numbers, leading))
            named = {name: _as_numbers(given) for name, given in named.items()}
        token = length_limit.set(LONGEST_IN_FORMULA)
        try:
            result = self.function(*leading, **named)
        finally:
            length_limit.reset(token)
        if isinstance(result, Value | RowWise):
            return result
        if self.is_integer and not self.is_integer(**self._signature.match(arguments)[0]):
            result = result.astype(float)
        return to_value(result)

    def _row_wise(self, leading: list[Value], named: dict[str, Any]) -> RowWise:
        keywords = [name for name, given in named.items() if isinstance(given, Value)]
        operands, transform = [*leading, *map(named.pop, keywords)], self.function
        if keywords or named:
            transform = functools.partial(_with_keywords, transform, keywords, named)
        if self._signature.takes_numbers:
            transform = functools.partial(elementwise, transform)
        return RowWise(transform, operands)

    def _require_no_missing(self, leading: list[Value], named: dict[str, Any]) -> None:
        """R would give a missing summary, and then find no rows to fit."""
        na_rm = self._signature.parameters.get("na_rm")
        if named.get("na_rm", na_rm and na_rm.default) or named.get("use"):
            return
        if any(x.missing().any() for x in (*leading, named.get("y")) if x is not None):
            way_out = "na.rm = TRUE" if na_rm else 'use = "complete.obs"'
            raise RStyleError(
                "a summary of a column with missing values is missing, and every row would be "
                f"dropped. Add {way_out} to it."
            )


def _as_numbers(given: Any) -> Any:
    """Times stay as they are, so that their mean can be a time."""
    is_plain = isinstance(given, Value) and not isinstance(given, Times)
    return numbers(given, matrix=True) if is_plain else given


def _with_keywords(
    function: Callable[..., Any], keywords: list[str], settings: dict[str, Any], *operands: Any
) -> Any:
    """The last operands go by these keywords."""
    first = len(operands) - len(keywords)
    named = dict(zip(keywords, operands[first:], strict=True))
    return function(*operands[:first], **named, **settings)


class Registry(dict[str, Builtin]):
    """One module's functions by R's names. As a decorator, it takes the fields of `Builtin`."""

    def __call__(self, *names: str, **traits: Any) -> Callable[[F], F]:
        def register(function: F) -> F:
            self.update(dict.fromkeys(names, Builtin(function, **traits)))
            return function

        return register

    def row_by_row(self, *names: str, **traits: Any) -> Callable[[F], F]:
        return self(*names, row_by_row=True, reduction=LEARNS_NOTHING, keeps="columns", **traits)

    def whole_column(self, *names: str, **traits: Any) -> Callable[[F], F]:
        return self(*names, whole_column=True, **traits)
