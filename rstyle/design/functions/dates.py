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
from rstyle.core.errors import RStyleError
from rstyle.design.conversion import text_of, to_array, to_value
from rstyle.design.functions.registry import RowWise, builtin, numbers, row_by_row, word
from rstyle.design.values import SECONDS_A_DAY, Coded, Numeric, Text, Times, Value

_SECONDS_IN = {"secs": 1, "mins": 60, "hours": 3600, "days": SECONDS_A_DAY, "weeks": 604_800}
_LAYOUT = re.compile(r"(?:%[aAbBdFHIjmMpSuUVwWyY%]|[^%\0]){1,100}")
_DATES = Times(np.empty(0))


def times_like(like: Times, value: Value) -> Floats:
    """Dates, or text that spells them, in the unit of `like`."""
    if isinstance(value, Coded):
        value = _read(value, like.zone)
    return value.counted_in(like.unit) if isinstance(value, Times) else numbers(value)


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
        unit = left.unit if left.unit == right.unit else "seconds"
        result = function(left.counted_in(unit), right.counted_in(unit))
        if not shifts:
            return Numeric(result)
        span = left.span == right.span
        return Times(result, unit, span, None if span else left.zone or right.zone)
    if isinstance(left, Times) and shifts:
        return left.holding(function(left.values, numbers(right)))
    if isinstance(right, Times) and function is np.add:
        return arithmetic(np.add, right, left)
    return None


@row_by_row("as.Date")
def _as_date(x: Value) -> Times:
    return Times(np.floor(times_like(_DATES, x)))


def _elapsed(seconds_a_unit: int, end: Value, start: Value) -> Value:
    like = next((time for time in (end, start) if isinstance(time, Times)), _DATES)
    seconds = replace(like, unit="seconds")
    return Numeric((times_like(seconds, end) - times_like(seconds, start)) / seconds_a_unit)


@builtin("difftime")
def _time_difference(time1: Value, time2: Value, *, units: Value | None = None) -> RowWise:
    """Left to itself, R chooses the unit from the values, and so might another for new rows."""
    if units is None:
        raise RStyleError('name its unit, as in units = "days".')
    unit = choice("units", word(units, "units", ""), list(_SECONDS_IN))
    return RowWise(functools.partial(_elapsed, _SECONDS_IN[unit]), [time1, time2])


def _formatted(layout: str, x: Value) -> Value:
    if not isinstance(x, Times) or x.span:
        raise RStyleError(f"it needs dates, but was given {x.kind}. Convert them with as.Date().")
    codes, distinct = pd.Index(to_array(x)).factorize()
    return text_of(codes, distinct.strftime(layout).tolist())


@builtin("format")
def _format(x: Value, format: Value) -> RowWise:
    layout = word(format, "format", "")
    if not _LAYOUT.fullmatch(layout):
        raise RStyleError('format= is a layout for dates, such as "%Y" or "%Y-%m".')
    return RowWise(functools.partial(_formatted, layout), [x])


row_by_row("weekdays")(functools.partial(_formatted, "%A"))
row_by_row("months")(functools.partial(_formatted, "%B"))
