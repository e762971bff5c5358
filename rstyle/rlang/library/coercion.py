"""`as.numeric` and its kin."""

import functools

import numpy as np

from rstyle.core.errors import RStyleError, listing, warn
from rstyle.rlang.arguments import numbers
from rstyle.rlang.digits import any_long
from rstyle.rlang.levels import as_coded, codes_among
from rstyle.rlang.library.dates import lacks_unit, read_unit, unit_needed
from rstyle.rlang.library.reductions import LEARNS_NOTHING
from rstyle.rlang.library.registry import Registry, RowWise
from rstyle.rlang.misread import as_number
from rstyle.rlang.values import (
    Coded,
    Columns,
    Factor,
    Logical,
    Numeric,
    Text,
    Times,
    Value,
    logical,
)

builtin = Registry()

_TRUTH = {
    **dict.fromkeys(["TRUE", "true", "True", "T"], 1.0),
    **dict.fromkeys(["FALSE", "false", "False", "F"], 0.0),
}


def _level_numbers(levels: tuple[str, ...], x: Value) -> Numeric:
    codes = codes_among(x, levels, strict=True)
    return Numeric(np.where(codes < 0, np.nan, codes + 1.0))


def _parsed(x: Value) -> Numeric:
    if not isinstance(x, Text):
        return Numeric(numbers(x))
    parsed = np.array([as_number(level) for level in x.levels], dtype=float)
    if len(lost := (np.isnan(parsed) & (x.counts() > 0)).nonzero()[0]):
        warn(f"as.numeric() made {listing(x.levels[level] for level in lost)} missing.")
    return Numeric(x.lookup(parsed, np.nan))


def _counted(unit: str, x: Times) -> Numeric:
    return Numeric(x.counted_in(unit))


@builtin("as.numeric", "as.double", any_unit=True, reduction=LEARNS_NOTHING)
def _as_numeric(x: Value, units: str | None = None) -> RowWise:
    if units is not None:
        if not (isinstance(x, Times) and x.span):
            raise RStyleError(f"units= converts a duration, but this is {x.kind}.")
        return RowWise(functools.partial(_counted, read_unit(units)), [x])
    if lacks_unit(x):
        raise unit_needed()
    return RowWise(
        functools.partial(_level_numbers, x.levels) if isinstance(x, Factor) else _parsed, [x]
    )


def _truncated(x: Value) -> Value:
    return x if any_long(x) else Numeric(np.trunc(x.values), integer=True)


@builtin("as.integer", reduction=LEARNS_NOTHING)
def _as_integer(x: Value) -> RowWise:
    return RowWise(_truncated, [x]) if isinstance(x, Numeric) else _as_numeric(x).then(_truncated)


@builtin.row_by_row("as.character")
def _as_character(x: Value) -> Text:
    coded = as_coded(x)
    return Text(coded.values, coded.levels)


@builtin.row_by_row("as.logical")
def _as_logical(x: Value) -> Value:
    if isinstance(x, Coded):
        return Logical(x.lookup([_TRUTH.get(level, np.nan) for level in x.levels], np.nan))
    return logical(numbers(x) != 0, x.missing())


@builtin.row_by_row("as.vector", "drop")
def _as_vector(x: Value) -> Value:
    if isinstance(x, Factor):
        return _as_character(x)
    return Numeric(numbers(x)) if isinstance(x, Columns) else x


@builtin("unclass", reduction=LEARNS_NOTHING)
def _unclass(x: Value) -> RowWise:
    return _as_integer(x) if isinstance(x, Factor) else _as_numeric(x)


@builtin.row_by_row("I", "identity", any_unit=True)
@builtin.row_by_row("offset", "as.matrix")
def _itself(x: Value) -> Value:
    return x
