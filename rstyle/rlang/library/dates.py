"""Dates, times and durations."""

import functools
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing
from rstyle.rlang.arguments import numbers
from rstyle.rlang.conversion import text_of, to_array, to_value
from rstyle.rlang.library.registry import Registry
from rstyle.rlang.values import (
    SECONDS_A_DAY,
    SECONDS_IN,
    Coded,
    Columns,
    Numeric,
    Text,
    Times,
    Value,
)

builtin = Registry()

_LAYOUT = re.compile(r"(?:%[aAbBdFHIjmMpSuUVwWyY%]|[^%\0]){1,100}")
_DATES = Times(np.empty(0))


def unit_needed(duration: str = "...") -> RStyleError:
    return RStyleError(
        "a duration has no unit of its own unless it is in whole days. Name the one that you "
        f'want, as in as.numeric({duration}, units = "hours"); the units are {listing(SECONDS_IN)}.'
    )


def lacks_unit(value: Value | None) -> bool:
    return isinstance(value, Times) and value.lacks_unit


def in_unit(unit: str, x: Value) -> Value:
    return x.in_unit(unit) if isinstance(x, Times) else x


def is_whole_days(x: Value) -> bool:
    return lacks_unit(x) and not (x.values % SECONDS_A_DAY > 0).any()


def _count_of(unit: str, values: Floats) -> Times:
    return Times(values, unit, span=True, is_count=unit in SECONDS_IN)


def with_unit(value: Value, unit: str | None) -> Value:
    """A column as an R file had it: numbers are a duration, and times are fractional dates."""
    if unit in SECONDS_IN and isinstance(value, Numeric):
        return _count_of(unit, value.values)
    if unit == "date" and isinstance(value, Times) and not value.span and not value.zone:
        return value.in_unit("days")
    return value


def read_unit(given: str) -> str:
    """As in R, the start of a unit's name will do."""
    matches = [unit for unit in SECONDS_IN if given and unit.startswith(given)]
    return choice("units", matches[0] if matches else given, list(SECONDS_IN))


def times_like(like: Times, value: Value) -> Floats:
    """Dates, text that spells them, or numbers, in the unit of `like`."""
    if isinstance(value, Coded) and not like.span:
        value = _read(value, like.zone)
    if isinstance(value, Times):
        return value.counted_in(like.unit)
    given = numbers(value)
    if like.lacks_unit and (np.isfinite(given) & (given != 0)).any():  # 0 is the same in any unit
        raise unit_needed()
    return given


def on_one_scale(left: Value, right: Value) -> tuple[Floats, Floats]:
    """Two vectors, of which one at least is of times, as numbers that can be compared."""
    like = left if isinstance(left, Times) else right
    assert isinstance(like, Times)
    if isinstance(left, Times) and isinstance(right, Times) and left.unit != right.unit:
        like = replace(like, unit="seconds")
    return times_like(like, left), times_like(like, right)


def _read(text: Coded, zone: Any) -> Value:
    spelt = to_array(Text(text.values, text.levels))
    try:
        stamps = pd.to_datetime(spelt, format="ISO8601")
        return to_value(stamps.tz_localize(zone) if stamps.tz is None else stamps)
    except ValueError:
        raise RStyleError('a date is written year first, as in "2020-01-31".') from None


def arithmetic(function: Callable[..., Any], left: Value, right: Value) -> Value | None:
    """The result, if the operands' being dates or durations makes a difference to it."""
    shifts = function in (np.add, np.subtract)
    if isinstance(left, Times) and isinstance(right, Times):
        if shifts:
            unit, span = _shared_unit(left, right), left.span == right.span
            result = function(left.counted_in(unit), right.counted_in(unit))
            return Times(result, unit, span, None if span else left.zone or right.zone)
        if function in (np.divide, np.floor_divide):
            return Numeric(function(*on_one_scale(left, right)))
        if function is np.mod:
            unit = _shared_unit(left, right)
            return Times(function(left.counted_in(unit), right.counted_in(unit)), unit, span=True)
    elif isinstance(times := left if isinstance(left, Times) else right, Times):
        if shifts and (times.span or times is left or function is np.add):
            return times.holding(function(*on_one_scale(left, right)))
        scales = function is np.multiply or (function is np.divide and times is left)
        if scales and times.span and not any(isinstance(x, Columns) for x in (left, right)):
            return _count_of(times.unit, function(numbers(left), numbers(right)))
    if lacks_unit(left) or lacks_unit(right):
        raise unit_needed()
    return None


def _shared_unit(left: Times, right: Times) -> str:
    """A date moved by a duration keeps its own unit; durations in two units have none."""
    if left.span != right.span and not (left.lacks_unit or right.lacks_unit):
        return right.unit if left.span else left.unit
    return left.unit if left.unit == right.unit else "seconds"


@builtin.row_by_row("as.Date")
def _as_date(x: Value) -> Times:
    return Times(np.floor(times_like(_DATES, x)))


@builtin.row_by_row("difftime")
def _time_difference(time1: Value, time2: Value, *, units: str | None = None) -> Value:
    """Left to itself, R chooses the unit from the values, so here the result has none."""
    unit = "seconds" if units is None else read_unit(units)
    first = next((time for time in (time1, time2) if isinstance(time, Times)), _DATES)
    seconds = replace(first, unit="seconds")
    elapsed = times_like(seconds, time1) - times_like(seconds, time2)
    return _count_of(unit, elapsed / SECONDS_IN.get(unit, 1))


@builtin.row_by_row("as.difftime", any_unit=True)
def _as_difftime(tim: Value, *, units: str | None = None) -> Value:
    if units is None:
        raise RStyleError(f"it needs units=, which is one of {listing(SECONDS_IN)}.")
    unit = read_unit(units)
    return tim if isinstance(tim, Times) and tim.span else _count_of(unit, numbers(tim))


def _formatted(layout: str, x: Value) -> Value:
    if isinstance(x, Coded):
        raise RStyleError(f"it needs dates, but was given {x.kind}. Convert them with as.Date().")
    if not isinstance(x, Times) or x.span:  # as.Date() would read a year as days from 1970
        raise RStyleError(
            f"it needs dates, but was given {'a duration' if isinstance(x, Times) else x.kind}."
        )
    codes, distinct = pd.Index(to_array(x)).factorize()
    return text_of(codes, distinct.strftime(layout).tolist())


@builtin.row_by_row("format")
def _format(x: Value, format: str) -> Value:
    if not _LAYOUT.fullmatch(format):
        raise RStyleError('format= is a layout for dates, such as "%Y" or "%Y-%m".')
    return _formatted(format, x)


builtin.row_by_row("weekdays")(functools.partial(_formatted, "%A"))
builtin.row_by_row("months")(functools.partial(_formatted, "%B"))
