"""Arithmetic, comparison and logic, with R's missing values."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing
from rstyle.printing.collation import collation_key
from rstyle.rlang.arguments import numbers
from rstyle.rlang.digits import any_long, python_integers, ranks, respelt
from rstyle.rlang.levels import as_coded, codes_among
from rstyle.rlang.library import dates
from rstyle.rlang.library.reductions import LEARNS_NOTHING
from rstyle.rlang.library.registry import Registry, RowWise, elementwise
from rstyle.rlang.values import (
    LONG,
    Coded,
    Factor,
    Logical,
    Numeric,
    Text,
    Times,
    Value,
    all_integers,
    integers,
    logical,
    number,
)

builtin = Registry()


def _power(base: Floats, exponent: Floats) -> Floats:
    return base * base if exponent.size == 1 and exponent.item() == 2 else base**exponent


def arithmetic(function: Callable[..., Any], left: Value, right: Value) -> Value:
    if (moved := dates.arithmetic(function, left, right)) is not None:
        return moved
    result = elementwise(function, left, right)
    if function in (np.divide, _power):
        return result
    is_long_constant = result.values.size == 1 and abs(result.values.item()) >= LONG
    if is_long_constant or any_long(left, right):
        result = _to_the_last_digit(function, left, right, result)
    is_whole = all_integers(left, right) and not any_long(result)
    return Numeric(result.values, integer=True) if is_whole else result


def _to_the_last_digit(function: Any, left: Value, right: Value, rounded: Value) -> Value:
    first, second = python_integers(left), python_integers(right)
    if first is None or second is None or np.isinf(rounded.values).any():
        return rounded
    missing = rounded.missing()
    return integers(function(np.where(missing, 0, first), np.where(missing, 1, second)), missing)


def _comparable(left: Value, right: Value, by_order: bool) -> Sequence[Floats]:
    """Two arrays of numbers that compare as the values do."""
    sides = (left, right)
    if isinstance(left, Times) or isinstance(right, Times):
        return dates.on_one_scale(left, right)
    if not any(isinstance(side, Coded) for side in sides):
        return ranks(
            *(side if isinstance(side, Numeric) else Numeric(numbers(side)) for side in sides)
        )
    factors = [side for side in sides if isinstance(side, Factor)]
    if by_order and factors:
        if not all(factor.ordered and factor.levels == factors[0].levels for factor in factors):
            raise RStyleError(
                "< and > compare an ordered factor with its own levels. Give their order, as in "
                'ordered(g, levels = c("low", "high")); or if they are numbers, compare '
                "as.numeric(as.character(g))."
            )
        levels = factors[0].levels
        _require_levels(sides, levels)
    else:
        if by_order and not all(isinstance(side, Text) for side in sides):
            raise RStyleError("it compares text with a number. Convert it with as.numeric().")
        own, other = map(as_coded, sides)
        if not all(isinstance(side, Text) for side in sides):
            other = respelt(other, own.levels)
        sides, levels = (own, other), tuple(dict.fromkeys(own.levels + other.levels))
        levels = tuple(sorted(levels, key=collation_key)) if by_order else levels
    first, second = (codes_among(side, levels, strict=True) for side in sides)
    return np.where(first < 0, np.nan, first), np.where(second < 0, np.nan, second)


def _require_levels(sides: Sequence[Value], levels: tuple[str, ...]) -> None:
    for side in sides:
        if ((codes_among(side, levels, strict=False) < 0) & ~side.missing()).any():
            raise RStyleError(
                f"an ordered factor is compared with one of its levels: {listing(levels)}."
            )


def _comparison(function: np.ufunc, left: Value, right: Value) -> Logical:
    first, second = _comparable(left, right, by_order=function not in (np.equal, np.not_equal))
    return logical(function(first, second), np.isnan(first) | np.isnan(second))


def _either(left: Value, right: Value) -> Logical:
    first, second = numbers(left), numbers(right)
    true = (np.abs(first) > 0) | (np.abs(second) > 0)
    return logical(true, ~true & (np.isnan(first) | np.isnan(second)))


def _both(left: Value, right: Value) -> Logical:
    return negation(_either(negation(left), negation(right)))


@builtin.row_by_row("!")
def negation(x: Value) -> Logical:
    return logical(numbers(x) == 0, x.missing())


@builtin.row_by_row("xor")
def _exclusive_or(x: Value, y: Value) -> Logical:
    return _comparison(np.not_equal, negation(x), negation(y))


@builtin.row_by_row("unary -")
def _negative(x: Value) -> Value:
    return arithmetic(np.multiply, number(-1, integer=True), x)


def _is_among(table: Value, x: Value) -> Logical:
    first, second = _comparable(x, table, by_order=False)
    return logical(np.isin(first, second) | (np.isnan(first) & np.isnan(second).any()))


@builtin("%in%", "is.element", reduction=LEARNS_NOTHING)
def _membership(x: Value, table: Value) -> RowWise:
    return RowWise(functools.partial(_is_among, table), [x])


def _register(kind: Callable[..., Value], functions: dict[str, Callable[..., Any]]) -> None:
    for operator, function in functions.items():
        builtin.row_by_row(operator)(functools.partial(kind, function))


_register(arithmetic, {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide})
_register(arithmetic, {"^": _power, "%%": np.mod, "%/%": np.floor_divide})
_register(_comparison, {"==": np.equal, "!=": np.not_equal, "<": np.less, ">": np.greater})
_register(_comparison, {"<=": np.less_equal, ">=": np.greater_equal})
builtin.row_by_row("&")(_both)
builtin.row_by_row("|")(_either)
