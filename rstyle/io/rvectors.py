"""R's vectors as arrays: what each class's numbers stand for."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.errors import RStyleError
from rstyle.io.serialized import Stored
from rstyle.io.variables import labelled_factor
from rstyle.labelled.cells import MISSING_LEVEL, as_categories
from rstyle.rlang.contrasts import Contrasts
from rstyle.rlang.conversion import to_array
from rstyle.rlang.values import SECONDS_A_DAY, StoredContrasts, integers

ATOMIC = ("LGL", "INT", "REAL", "CPLX", "STR", "RAW")
_MOST_SECONDS = 9e12  # what 64 bits hold in microseconds


def is_vector(stored: Stored) -> bool:
    return stored.kind in ATOMIC or "POSIXlt" in stored.get("class")


def vector_of(stored: Stored, convert_factors: bool) -> Any:
    """The values, in one dimension and without their names."""
    classes = stored.get("class")
    # These keep most of their meaning in slots, as lubridate's periods do.
    if (stored.is_s4 and "Duration" not in classes) or "bit" in classes:
        raise not_data(stored)
    for name in classes:
        if name in _READERS:
            return _READERS[name](stored)
    if {"haven_labelled", "labelled"}.intersection(classes):
        return _labelled(stored, convert_factors)
    return plain(stored)


def not_data(stored: Stored) -> RStyleError:
    if classes := stored.get("class"):
        what = f"an object of class {classes[0]}"
    elif stored.kind in ("CLO", "BUILTIN", "SPECIAL"):
        what = "a function"
    else:
        what = "an environment" if stored.kind.endswith(("ENV", "NAMESPACE")) else "code"
    return RStyleError(f"it is {what}, which only R can use.")


def time_unit(stored: Stored) -> str | None:
    """What the values don't tell a formula: a duration's unit, or that times are dates."""
    classes = stored.get("class")
    if "difftime" in classes:
        return str(stored.get("units")[0])
    return "date" if "Date" in classes and (plain(stored) % 1 > 0).any() else None


def plain(stored: Stored) -> Any:
    values = stored.values
    data, missing = np.ma.getdata(values), np.ma.getmaskarray(values)
    if stored.kind == "LGL":
        return pd.arrays.BooleanArray(data, missing, copy=True) if missing.any() else data.copy()
    if stored.kind == "REAL" or missing.any():
        # R's NA is a signalling NaN, at which NumPy's arithmetic would warn.
        return np.where(missing | np.isnan(data), np.nan, data)
    return data.astype(np.int64 if stored.kind == "INT" else data.dtype)


def _factor(stored: Stored) -> pd.Categorical:
    levels = as_categories(
        [MISSING_LEVEL if level is None else level for level in stored.get("levels")]
    )
    if "contrasts" in stored.attributes:
        levels.name = StoredContrasts(tuple(levels), _contrasts(stored.attributes["contrasts"]))
    codes = np.nan_to_num(plain(stored)).astype(int) - 1
    return pd.Categorical.from_codes(codes, levels, ordered="ordered" in stored.get("class"))


def _contrasts(stored: Stored) -> Contrasts:
    """The name of a function, or a matrix, whose rows R takes by position."""
    if stored.kind == "STR":
        return Contrasts(stored.values[0])
    if len(shape := stored.get("dim")) != 2:
        return Contrasts("a sparse matrix")  # which a fit refuses
    rows = tuple(map(tuple, plain(stored).astype(float).reshape(shape, order="F").tolist()))
    names = [tuple(axis.values) for axis in stored.get("dimnames")[1:]]
    return Contrasts(
        "a matrix", rows=rows, column_names=(names or [()])[0] or None, how_many=shape[1]
    )


def _labelled(stored: Stored, convert_factors: bool) -> Any:
    """haven's columns from SPSS, Stata and SAS."""

    def is_missing(codes: pd.Series) -> pd.Series:
        declared = codes.isna() | codes.isin(stored.get("na_values"))
        ends = stored.get("na_range")
        return declared | codes.between(*ends) if ends else declared

    column = pd.Series(plain(stored))
    column = column.mask(is_missing(column))
    if convert_factors and (labels := stored.attributes.get("labels")) and labels.get("names"):
        codes = pd.Series(plain(labels), labels.get("names"))
        named = {code: label for label, code in codes[~is_missing(codes)].items()}
        if (factor := labelled_factor(column, named)) is not None:
            return factor
    return column.to_numpy(copy=True)


def _from_1970(seconds: Any) -> pd.DatetimeIndex:
    if (np.abs(seconds) > _MOST_SECONDS).any():
        raise RStyleError("it has an infinite date, or one past the calendar. In R, make those NA.")
    # Whole seconds are split off first, since their microseconds may not fit in a double.
    whole = np.floor(seconds)
    fraction = np.round((seconds - whole) * 1e6).astype("timedelta64[us]")
    return pd.DatetimeIndex(np.datetime64(0, "us") + whole.astype("timedelta64[s]") + fraction)


def _dates(stored: Stored) -> Any:
    return _from_1970(plain(stored) * float(SECONDS_A_DAY)).array


def _zone(stored: Stored) -> str:
    return next(iter(stored.get("tzone")), None) or "UTC"


def _times(stored: Stored) -> Any:
    return (
        _from_1970(plain(stored).astype(float)).tz_localize("UTC").tz_convert(_zone(stored)).array
    )


def xts_times(index: Stored) -> Any:
    """xts counts seconds, whatever the class of its times."""
    times = _times(index)
    return times.tz_localize(None) if "Date" in index.get("tclass") else times


def _clock_readings(stored: Stored) -> Any:
    """POSIXlt: a list of fields, which R recycles, and which may run over, as a 13th month does."""
    own = dict(zip(stored.get("names"), stored.values, strict=True))
    size = max(len(field.values) for field in own.values())
    year, month, day, hour, minute, second, summer = (
        np.resize(plain(own[name]), size).astype(float)
        for name in ("year", "mon", "mday", "hour", "min", "sec", "isdst")
    )
    months = np.datetime64("1900-01") + (12 * year + month).astype("timedelta64[M]")
    days = (months - np.datetime64(0, "D")) / np.timedelta64(1, "D") + day - 1
    clock = _from_1970(((days * 24 + hour) * 60 + minute) * 60 + second)
    return clock.tz_localize(_zone(stored), ambiguous=summer > 0, nonexistent="NaT").array


def _long_integers(stored: Stored) -> Any:
    """bit64 keeps each integer in the bytes of a double, with the lowest for NA."""
    exact = stored.values.view(np.int64)
    missing = exact == np.iinfo(np.int64).min
    return to_array(integers(np.where(missing, 0, exact), missing))


_READERS: dict[str, Callable[[Stored], Any]] = {
    "factor": _factor,
    "Date": _dates,
    "POSIXct": _times,
    "POSIXlt": _clock_readings,
    "integer64": _long_integers,
}
