"""`as.numeric` and its kin."""

import functools
from collections.abc import Callable

import numpy as np

from rstyle.core.errors import listing, warn
from rstyle.design.functions.operators import times_like
from rstyle.design.functions.registry import (
    RowWise,
    builtin,
    numbers,
    row_by_row,
)
from rstyle.design.levels import (
    as_coded,
    as_number,
    codes_among,
)
from rstyle.design.values import Factor, Numeric, Text, Times, Value, logical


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


@builtin("as.numeric", "as.double")
def _as_numeric(x: Value) -> RowWise:
    return RowWise(
        functools.partial(_level_numbers, x.levels) if isinstance(x, Factor) else _parsed, [x]
    )


def _truncated(to_numbers: Callable[[Value], Value], x: Value) -> Numeric:
    return Numeric(np.trunc(to_numbers(x).values), integer=True)


@builtin("as.integer")
def _as_integer(x: Value) -> RowWise:
    return RowWise(functools.partial(_truncated, _as_numeric(x).transform), [x])


@row_by_row("as.character")
def _as_character(x: Value) -> Text:
    coded = as_coded(x)
    return Text(coded.values, coded.levels)


@row_by_row("as.logical")
def _as_logical(x: Value) -> Value:
    return logical(numbers(x) != 0, x.missing())


@row_by_row("as.Date")
def _as_date(x: Value) -> Times:
    text = _as_character(x) if isinstance(x, Factor) else x
    return Times(np.floor(times_like(Times(np.empty(0)), text)))
