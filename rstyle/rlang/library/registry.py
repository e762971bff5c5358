"""The table of R's functions, R's way of matching their arguments, and argument readers."""

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

from rstyle.core.arguments import whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing, on_behalf_of
from rstyle.rlang.levels import as_coded
from rstyle.rlang.misread import refuse_misread_numbers
from rstyle.rlang.values import Columns, Logical, Numeric, Text, Times, Value

F = TypeVar("F", bound=Callable[..., Any])


class RowWise(NamedTuple):
    """A result that `transform(*operands)` computes for any rows. It must pickle.

    A function returns this, with what it learned held in `transform`, or else a plain value,
    which stays as it is for new rows. `value` saves computing the training rows a second time.
    """

    transform: Callable[..., Value]
    operands: Sequence[Value]
    value: Value | None = None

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


@dataclass(frozen=True)
class Builtin:
    function: Callable[..., Value | RowWise]
    whole_column: bool  # it summarises or reorders its arguments, so they need not match the rows
    is_elementwise: bool = False  # each row's result follows from that row of its arguments alone

    @functools.cached_property
    def _signature(self) -> inspect.FullArgSpec:
        return inspect.getfullargspec(getattr(self.function, "__wrapped__", self.function))

    def __call__(self, arguments: Sequence[tuple[str | None, Value | None]]) -> Value | RowWise:
        """Match names, then abbreviations, then positions, as R does. NULL takes the default."""
        signature = self._signature
        known = signature.args + signature.kwonlyargs
        named: dict[str, Value | None] = {}
        unnamed = []
        for name, value in arguments:
            if name is None:
                unnamed.append(value)
            elif (parameter := _parameter(name, known)) in named:
                raise RStyleError(f"the argument '{name}' is given twice.")
            else:
                named[parameter] = value
        remaining = iter(unnamed)
        leading = [named.pop(n) if n in named else next(remaining, None) for n in signature.args]
        required = leading[: len(leading) - len(signature.defaults or ())]
        if None in required:
            absent = _spelt(signature.args)[required.index(None)]
            raise RStyleError(f"the argument '{absent}' is missing.")
        rest = [value for value in remaining if value is not None]
        if rest and not signature.varargs:
            raise RStyleError(f"there are too many arguments; it takes {listing(_spelt(known))}.")
        return self.function(*leading, *rest, **named)


def _parameter(name: str, known: list[str]) -> str:
    spelt = name.replace(".", "_")
    matches = [spelt] if spelt in known else [k for k in known if k.startswith(spelt)]
    if len(matches) != 1:
        takes = f"; it takes {listing(_spelt(known))}" if known else ""
        raise RStyleError(f"there is no argument '{name}'{takes}.")
    return matches[0]


def _spelt(parameters: list[str]) -> list[str]:
    return [name.rstrip("_").replace("_", ".") for name in parameters]


BUILTINS: dict[str, Builtin] = {}


def builtin(*names: str, whole_column: bool = False) -> Callable[[F], F]:
    """Register a function under R's names. Its optional parameters default to None."""

    def register(function: F) -> F:
        BUILTINS.update(dict.fromkeys(names, Builtin(function, whole_column)))
        return function

    return register


def row_by_row(*names: str) -> Callable[[F], F]:
    """Register a function that learns nothing and takes only vectors."""

    def register(function: F) -> F:
        @functools.wraps(function)
        def describe(*operands: Value | None) -> RowWise:
            present = [operand for operand in operands if operand is not None]
            if None not in operands[: len(present)]:
                return RowWise(function, present)
            given = tuple(operand is not None for operand in operands)
            return RowWise(functools.partial(_spread, function, given), present)

        BUILTINS.update(dict.fromkeys(names, Builtin(describe, False, is_elementwise=True)))
        return function

    return register


def is_row_by_row(name: str) -> bool:
    return name in BUILTINS and BUILTINS[name].is_elementwise


def _spread(function: Callable[..., Value], given: tuple[bool, ...], *operands: Value) -> Value:
    """Call the function with None in the places of the arguments that were left out."""
    remaining = iter(operands)
    return function(*(next(remaining) if present else None for present in given))


def numbers(value: Value, matrix: bool = False) -> Floats:
    """The numbers in a vector; or in a matrix, if one is allowed."""
    if isinstance(value, Numeric | Logical | Times) or (matrix and isinstance(value, Columns)):
        return value.values
    if isinstance(value, Columns) and len(value.names) == 1:
        return value.values[:, 0]
    if isinstance(value, Text):
        refuse_misread_numbers(value)
    raise RStyleError(f"it needs a numeric vector, but was given {value.kind}.")


def scalar(value: Value, name: str) -> float:
    if not isinstance(value, Numeric | Logical) or len(value) != 1 or np.isnan(value.values[0]):
        raise RStyleError(f"{name}= must be one number.")
    return float(value.values[0])


def count(value: Value | None, name: str, default: int, low: int, high: int) -> int:
    return default if value is None else whole_number(name, scalar(value, name), low, high)


def flag(value: Value | None, name: str, default: bool) -> bool:
    if value is None:
        return default
    if not isinstance(value, Numeric | Logical) or value.values.tolist() not in ([0], [1]):
        raise RStyleError(f"{name}= must be TRUE or FALSE.")
    return bool(value.values[0])


def word(value: Value | None, name: str, default: str) -> str:
    if value is None:
        return default
    if not isinstance(value, Text) or len(value) != 1 or value.missing().any():
        raise RStyleError(f"{name}= must be one string, in quotes.")
    return strings(value)[0]


def strings(value: Value) -> list[str]:
    """The labels of a short vector, without its missing values."""
    coded = as_coded(value)
    return [coded.levels[code] for code in coded.values.tolist() if code >= 0]


def numbers_in(value: Value, label: str) -> Floats:
    return on_behalf_of(label, numbers, value)
