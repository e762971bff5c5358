"""Python's and pandas' vectors to R's, and back."""

import contextlib
import datetime
from collections.abc import Collection, Mapping
from itertools import repeat
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.errors import RStyleError
from rstyle.labelled.cells import NUMBER_TYPES, as_floats
from rstyle.printing.numbers import as_character
from rstyle.rlang.tables import as_pandas, listed
from rstyle.rlang.values import (
    LONG,
    SECONDS_A_DAY,
    Coded,
    Columns,
    Factor,
    Logical,
    Numeric,
    Opaque,
    StoredContrasts,
    Text,
    Times,
    Value,
    integers,
    number,
    numbered_columns,
    string,
)

_FEW_STRINGS = 500  # Python hashes these in the time that pandas takes to start
_MOST_SECONDS = 6e10  # Python's calendar starts this long before 1970


def is_scalar(given: object) -> bool:
    return given is None or pd.api.types.is_scalar(given) or getattr(given, "ndim", None) == 0


def to_value(given: Any) -> Value:
    """Any scalar, sequence, array, Series or frame of numbers, as an R vector or matrix."""
    if type(given) in (float, str):
        return number(given) if type(given) is float else string(given)
    if type(given) is np.ndarray and given.ndim:
        return _from_array(given)
    if isinstance(given, pd.Series):
        is_plain = isinstance(given.dtype, np.dtype) and given.dtype.kind in "fiubO"
        return from_stored(given.to_numpy() if is_plain else given.array)
    if isinstance(given, pd.DataFrame):
        return _from_frame(given)
    if is_scalar(given):
        given = [given[()] if isinstance(given, np.ndarray) else given]
    if isinstance(given, pd.Categorical):
        return _from_categorical(given)
    if isinstance(given, pd.Index | pd.api.extensions.ExtensionArray):
        return to_value(pd.Series(given))
    if isinstance(given, np.ma.MaskedArray):
        if given.ndim == 1 and given.dtype.kind in "iu" and np.ma.is_masked(given):
            return integers(np.ma.filled(given, 0), np.ma.getmaskarray(given))
        return to_value(pd.Series(given) if given.ndim == 1 else np.ma.filled(given * 1.0, np.nan))
    if hasattr(given, "to_pandas"):
        return to_value(as_pandas(given))
    if hasattr(given, "__array__"):
        return _from_array(np.atleast_1d(np.asarray(given)))
    if isinstance(given, Collection) and not isinstance(given, Mapping | set | frozenset):
        return _from_list(list(given))
    return Opaque(np.fromiter([given], dtype=object))


def from_stored(array: Any) -> Value:
    """The array in which pandas holds a column. The common kinds need no Series around it."""
    if isinstance(array, np.ndarray):
        if array.dtype.kind in "fiub":
            return _from_array(array)
        if _holds_few_strings(array):
            return _from_strings(array.tolist())
    elif isinstance(array, pd.Categorical):
        return _from_categorical(array)
    elif isinstance(array, pd.arrays.ArrowStringArray) and len(array) <= _FEW_STRINGS:
        return _from_strings(array.__arrow_array__().to_pylist())
    elif array.dtype.kind in "iu":
        own = np.uint64 if array.dtype.kind == "u" else np.int64
        return integers(array.fillna(0).to_numpy(own), np.asarray(array.isna()))
    elif array.dtype.kind == "f":
        return Numeric(array.to_numpy(float, na_value=np.nan))
    return _from_series(pd.Series(array, dtype=array.dtype, copy=False))


def _holds_few_strings(array: Any) -> bool:
    return 0 < len(array) <= _FEW_STRINGS and pd.api.types.infer_dtype(array) == "string"


def _from_strings(items: list[Any]) -> Text:
    """Whatever is no string is missing."""
    strings = [item for item in dict.fromkeys(items) if isinstance(item, str)]
    position = dict(zip(strings, range(len(strings)), strict=True))
    codes = np.fromiter(map(position.get, items, repeat(-1)), np.intp, len(items))
    return Text(codes, tuple(map(str, strings)))


def _from_list(items: list[Any]) -> Value:
    types = set(map(type, items))
    if len(items) <= _FEW_STRINGS and types - {type(None)} in ({str}, {np.str_}):
        return _from_strings(items)
    if types <= {int, float}:
        doubles = Numeric(np.array(items, dtype=float), integer=float not in types)
        return _with_all_digits(doubles, items) if int in types else doubles
    if types <= {list, tuple, np.ndarray} and len(set(map(len, items))) == 1:
        with contextlib.suppress(ValueError):  # it is ragged further in
            return _from_array(np.array(items))
    return _from_series(pd.Series(items, dtype=object))


def _with_all_digits(doubles: Numeric, items: Any) -> Numeric:
    """`doubles`, unless the Python numbers that it was made of are long integers."""
    if not (np.abs(doubles.values) >= LONG).any() or np.isinf(doubles.values).any():
        return doubles
    missing = doubles.missing()
    present = np.where(missing, 0, np.array(items, dtype=object)).tolist()
    whole = list(map(int, present))
    is_rounded = any(isinstance(item, float) and abs(item) >= LONG for item in present)
    return doubles if is_rounded or whole != present else integers(np.array(whole, object), missing)


def _from_array(array: Any) -> Value:
    if array.ndim == 1:
        if array.dtype.kind == "b":
            return Logical(array.astype(float))
        if array.dtype.kind in "iu":
            return integers(array)
        if array.dtype.kind == "f":
            return Numeric(array.astype(float, copy=False))
        if _holds_few_strings(array):
            return _from_strings(array.tolist())
        return _from_series(pd.Series(array))
    if array.ndim == 2 and array.shape[1] and array.dtype.kind in "fiub":
        return numbered_columns(np.asfortranarray(array, dtype=float))
    return Opaque(np.fromiter(array, dtype=object))


def _from_frame(frame: pd.DataFrame) -> Value:
    columns = [to_value(column) for _, column in frame.items()]
    if not columns or not all(isinstance(column, Numeric | Logical) for column in columns):
        return Opaque(np.fromiter([frame], dtype=object))
    return Columns(np.array([c.values for c in columns]).T, tuple(map(str, frame.columns)))


def _from_categorical(array: pd.Categorical) -> Factor:
    categories = array.categories
    levels = tuple([each if type(each) is str else label_of(each) for each in listed(categories)])
    if len(set(levels)) < len(levels):
        levels = tuple(map(repr, categories.tolist()))
    stored = categories.name
    applies = isinstance(stored, StoredContrasts) and stored.levels == levels
    contrasts = stored.contrasts if applies else None
    return Factor(array.codes.astype(np.intp), levels, array.ordered, contrasts, categories)


def _from_series(series: pd.Series) -> Value:
    if isinstance(series.dtype, pd.ArrowDtype) and hasattr(series.dtype.pyarrow_dtype, "ordered"):
        return to_value(series.array.__arrow_array__().to_pandas())  # a dictionary is a categorical
    inferred = pd.api.types.infer_dtype(series, skipna=True)
    if series.dtype == object and inferred not in ("string", "integer", "boolean", "floating"):
        inferred = pd.api.types.infer_dtype(series.dropna())  # None, NaN, NaT and NA together
    if inferred in NUMBER_TYPES or (inferred.startswith("mixed") and _holds_only(Real, series)):
        doubles = Numeric(as_floats(series), integer=inferred == "integer")
        return doubles if inferred == "floating" else _with_all_digits(doubles, series)
    if inferred in ("boolean", "empty"):
        return Logical(as_floats(series))
    if inferred in ("datetime64", "datetime", "date", "timedelta64", "timedelta"):
        return _from_times(series, span=inferred.startswith("timedelta"))
    if inferred == "string" or (inferred.startswith("mixed") and _holds_only(str | Real, series)):
        return _from_text(series)
    return Opaque(series.to_numpy(dtype=object))


def _holds_only(kinds: Any, series: pd.Series) -> bool:
    return all(issubclass(kind, kinds) for kind in set(map(type, series.dropna())))


def _from_text(series: pd.Series) -> Text:
    codes, uniques = series.array.factorize()
    return text_of(codes, [u if type(u) is str else label_of(u) for u in uniques.tolist()])


def text_of(codes: Any, labels: list[str]) -> Text:
    """Text from positions among labels, some of which may be the same."""
    distinct = dict.fromkeys(labels)
    if len(distinct) < len(labels):
        position = {label: i for i, label in enumerate(distinct)}
        codes = np.array([*(position[label] for label in labels), -1])[codes]
    return Text(codes, tuple(distinct))


def _from_times(series: pd.Series, span: bool) -> Value:
    if span:
        zone, elapsed = None, pd.TimedeltaIndex(series)
    else:
        zones = set()
        if series.dtype == object:
            zones = {getattr(time, "tzinfo", None) for time in series.dropna()}
        if len(zones) > 1 and None in zones:
            return Opaque(series.to_numpy(dtype=object))
        stamps = pd.DatetimeIndex(pd.to_datetime(series, utc=True) if len(zones) > 1 else series)
        zone = stamps.tz
        elapsed = (stamps.tz_convert(None) if zone else stamps).to_numpy() - np.datetime64(0, "s")
    ticks = np.asarray(elapsed)
    # Whole seconds are split off first: a count of nanoseconds does not fit in a double.
    whole = ticks.astype("timedelta64[s]")
    seconds = whole / np.timedelta64(1, "s") + (ticks - whole) / np.timedelta64(1, "s")
    if zone is None and not (seconds % SECONDS_A_DAY > 0).any():
        return Times(seconds / SECONDS_A_DAY, "days", span)
    return Times(seconds, "seconds", span, zone)


def label_of(item: Any) -> str:
    """One value as R spells it in a level's name."""
    if isinstance(item, str):
        return str(item)
    if isinstance(item, bool | np.bool_):
        return "TRUE" if item else "FALSE"
    if isinstance(item, Integral):
        return str(item)
    if isinstance(item, Real):
        return as_character(float(item))
    if isinstance(item, datetime.datetime):
        return str(item.replace(tzinfo=None)).removesuffix(" 00:00:00")
    return str(item)


def to_array(value: Value) -> Any:
    """A value as the array that a pandas column would hold."""
    match value:
        case Numeric(exact=exact) if exact is not None:
            return _long_array(exact, value.missing())
        case Numeric(values, integer):
            return values.astype(np.int64) if integer and _fits_int64(values) else values.copy()
        case Logical(values):
            return pd.array(values, "boolean") if value.missing().any() else values.astype(bool)
        case Factor(codes, levels, ordered, _, categories):
            in_step = categories is not None and len(categories) == len(levels)
            return pd.Categorical.from_codes(codes, categories if in_step else levels, ordered)
        case Coded():
            return value.lookup(np.array(value.levels, dtype=object), None)
        case Times(_, _, span, zone, is_count=False):
            if (np.abs(value.counted_in("seconds")) > _MOST_SECONDS).any():
                raise RStyleError("it has a date or a duration past the range of the calendar.")
            ticks = np.round(value.counted_in("seconds") * 1e6).astype("timedelta64[us]")
            if span:
                return ticks
            stamps = pd.DatetimeIndex(np.datetime64(0, "us") + ticks)
            return (stamps.tz_localize("UTC").tz_convert(zone) if zone else stamps).array
    return value.values.copy()


def _long_array(exact: Any, missing: Any) -> Any:
    narrowest = pd.Series(exact.tolist()).to_numpy(copy=True)
    if narrowest.dtype == object:
        return np.where(missing, np.array(None), narrowest)
    return pd.arrays.IntegerArray(narrowest, missing) if missing.any() else narrowest


def _fits_int64(values: Any) -> bool:
    return bool(((np.abs(values) < 2.0**63) & (values == np.floor(values))).all())
