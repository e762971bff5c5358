"""What a pandas column is to R, and the text of each of its values."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.printing.numbers import as_character, format_number, format_numbers
from rstyle.printing.text import escape, justify, quote

_CLASS_OF_KIND = {
    "b": "logical",
    "i": "integer",
    "u": "integer",
    "f": "numeric",
    "c": "complex",
    "M": "POSIXct",
    "m": "difftime",
}
# These and the keys below are the answers of pandas' `infer_dtype`.
NUMBER_TYPES = ("integer", "floating", "mixed-integer-float", "decimal")
_CLASS_OF_OBJECTS = {
    **dict.fromkeys(NUMBER_TYPES, "numeric"),
    "integer": "integer",
    "boolean": "logical",
    "complex": "complex",
    "date": "POSIXct",
    "datetime": "POSIXct",
    "datetime64": "POSIXct",
    "timedelta": "difftime",
    "string": "character",
    "empty": "logical",
}
_SECONDS_IN = {"days": 86_400, "hours": 3600, "mins": 60, "secs": 1}


class MissingLevel(str):
    """The level that `addNA` makes. It is "NA" in a coefficient's name, and prints as <NA>."""

    def __str__(self) -> str:
        return self  # keeps its class, which `str` would drop


MISSING_LEVEL = MissingLevel("NA")


def shown_level(level: str) -> str:
    return "<NA>" if isinstance(level, MissingLevel) else level


def as_categories(levels: Sequence[str]) -> pd.Index:
    """pandas' own type for text would make a plain "NA" of the missing level."""
    return pd.Index(levels, object if MISSING_LEVEL in levels else None)


def r_class(column: pd.Series) -> str:
    """R's class for these values; "list" if they are of several kinds, or of one that R lacks."""
    dtype = column.dtype
    found = _CLASS_OF_KIND.get(dtype.kind)
    if found is None:
        if isinstance(dtype, pd.CategoricalDtype):
            return "factor"
        if not isinstance(dtype, np.dtype) and pd.api.types.is_string_dtype(dtype):
            return "character"
        present = column.dropna().to_numpy(object)
        found = _CLASS_OF_OBJECTS.get(pd.api.types.infer_dtype(present), "list")
    if found != "POSIXct":
        return found
    try:
        times = as_times(column).dropna()
    except ValueError:  # Several time zones, or a year that pandas cannot hold.
        return "list"
    return "Date" if times.tz is None and times.is_normalized else "POSIXct"


def as_floats(column: pd.Series) -> Floats:
    """Numbers of any dtype as doubles, with NaN for the missing."""
    if column.dtype == np.float64:
        return column.to_numpy()
    if column.dtype.kind == "O":
        column = column.astype(object).where(column.notna(), np.nan)
    return column.to_numpy(float, na_value=np.nan)


def as_times(column: pd.Series) -> pd.DatetimeIndex:
    """Dates or date-times of any dtype."""
    return pd.DatetimeIndex(column.array)


def as_durations(column: pd.Series) -> tuple[Floats, str]:
    """Time differences in the largest unit that the shortest one fills, and that unit."""
    seconds = pd.TimedeltaIndex(column.array).total_seconds().to_numpy()
    shortest = np.fmin.reduce(np.abs(seconds), initial=np.inf, where=seconds != 0)
    unit = next((unit for unit, size in _SECONDS_IN.items() if shortest >= size), "secs")
    return seconds / _SECONDS_IN[unit], unit


def time_texts(times: pd.DatetimeIndex, zone: bool = False) -> list[Any]:
    """Dates, with the time of day unless all are at midnight; NaN for the missing."""
    pattern = "%Y-%m-%d" if times.dropna().is_normalized else "%Y-%m-%d %H:%M:%S"
    return times.strftime(pattern + " %Z" * (zone and times.tz is not None)).tolist()


def cells(column: pd.Series, kind: str, quoted: bool) -> list[str]:
    """The values as `print()` shows them: `quoted` in a vector or matrix, not in a data frame."""
    if kind == "numeric":
        return format_numbers(as_floats(column))
    if kind == "integer" and not column.hasnans:
        return list(map(str, column.tolist()))
    if kind == "difftime":
        durations, unit = as_durations(column)
        return [cell if quoted else f"{cell} {unit}" for cell in format_numbers(durations)]
    if kind == "complex":
        texts = _complex_texts(column.to_numpy(complex, na_value=np.nan))
    elif kind in ("Date", "POSIXct"):
        texts = time_texts(as_times(column), zone=quoted)
    elif kind == "factor":
        levels = [*labels(column.cat.categories), ""]
        texts = [levels[code] for code in column.cat.codes.tolist()]
    else:
        texts = [_text(value, format_number) for value in column.tolist()]
    is_text = kind in ("character", "Date", "POSIXct")
    show = quote if is_text and quoted else escape
    na = "<NA>" if kind == "factor" or (is_text and not quoted) else "NA"
    missing = column.isna().tolist()
    return [na if absent else show(text) for text, absent in zip(texts, missing, strict=True)]


def _complex_texts(values: Any) -> list[str]:
    real = format_numbers(values.real)
    imaginary = justify([cell.strip() for cell in format_numbers(abs(values.imag))], right=True)
    signs = np.where(values.imag < 0, "-", "+")
    return [f"{a}{sign}{b}i" for a, sign, b in zip(real, signs, imaginary, strict=True)]


def labels(index: pd.Index) -> list[str]:
    """Row or column labels as text. The levels of a `MultiIndex` are joined by colons."""
    if isinstance(index, pd.MultiIndex):
        levels = [labels(index.get_level_values(level)) for level in range(index.nlevels)]
        return [":".join(filter(None, parts)) for parts in zip(*levels, strict=True)]
    if isinstance(index.dtype, np.dtype) and index.dtype.kind in "iu":
        return list(map(str, index.tolist()))
    values = time_texts(index) if isinstance(index, pd.DatetimeIndex) else index.tolist()
    return [value if type(value) is str else _text(value, as_character) for value in values]


def _text(value: object, write_number: Callable[[float], str]) -> str:
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float | np.floating) and value == value:
        return write_number(float(value))
    return "<NA>" if pd.isna(value) is True else shown_level(str(value))
