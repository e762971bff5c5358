"""`read_rds()` and `load()`: R's own files, through the rdata package."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import public
from rstyle.core.errors import RStyleError
from rstyle.io.sources import Source, optional, read_bytes, refusing
from rstyle.labelled import Frame, frame, matrix, numbered, vector

Attributes = Mapping[str, Any]


@public
def read_rds(file: Source) -> Any:
    """Read the object that R's `saveRDS` wrote, from a path or a URL.

    A data frame keeps its row names, factor levels and dates. A vector becomes an array, or a
    Series if it has names, and a list becomes a list or a dict.

    >>> import rdata, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     rdata.write_rds(f"{folder}/d.rds", pd.DataFrame({"x": [1.5, 2]}, index=[7, 9]))
    ...     read_rds(f"{folder}/d.rds")
        x
    7 1.5
    9 2.0
    """
    return _read(
        file, ".rds", "read_rds() opens what saveRDS() wrote, and load() what save() wrote."
    )


@public
def load(file: Source) -> dict[str, Any]:
    """Read the objects that R's `save` wrote (.RData or .rda), as a dict by name.

    Unlike R's, it assigns no variables: write `d = load(file)["d"]`.

    >>> import rdata, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     rdata.write_rda(f"{folder}/work.RData", {"x": np.array([1.5, 2])})
    ...     load(f"{folder}/work.RData")
    {'x': array([1.5, 2. ])}
    """
    return _read(
        file, ".rda", "load() opens what save() wrote, and read_rds() what saveRDS() wrote."
    )


def _read(file: Source, extension: str, way_out: str) -> Any:
    rdata = optional("rdata", "R's files")
    content = read_bytes(file)
    # rdata warns of each class that it reads as its parent class, such as a tibble.
    with refusing("it as R data", way_out), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Missing constructor|Unknown encoding")
        warnings.filterwarnings("error", "Wrong extension|Unknown file type")
        warnings.filterwarnings("error", "Exception while decoding")
        parsed = rdata.parser.parse_data(content, extension=extension)
        encoding = parsed.extra.encoding or "utf-8"
        return _native(rdata.conversion.convert(parsed, _CONSTRUCTORS, default_encoding=encoding))


def _native(value: Any) -> Any:
    """What rdata returns, in the types that the other readers give."""
    if type(value) is dict:
        return {str(name): _native(item) for name, item in value.items()}
    if type(value) is list:
        return [_native(item) for item in value]
    if hasattr(value, "coords"):  # rdata gives an xarray for anything with names
        axes = [
            _labels(value[d].values) if d in value.coords else numbered(value.sizes[d])
            for d in value.dims
        ]
        values = _native(value.values)
        return values if value.ndim > 2 else (vector if value.ndim == 1 else matrix)(values, *axes)
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "bif":
        return value
    if value.dtype.kind == "b" and value.ndim == 1 and np.ma.is_masked(value):
        return pd.arrays.BooleanArray(np.ma.getdata(value).copy(), np.ma.getmaskarray(value))
    if value.dtype.kind == "f" or np.ma.is_masked(value):
        # R's NA is a signalling NaN, at which NumPy's arithmetic would warn.
        return np.where(np.ma.getmaskarray(value) | np.isnan(np.ma.getdata(value)), np.nan, value)
    return np.array(value, dtype=bool if value.dtype.kind == "b" else np.int64)


def _labels(names: Any) -> pd.Index:
    return pd.Index(np.asarray(names).tolist())


def _data_frame(stored: Mapping[str, Any] | list[Any], attributes: Attributes) -> Frame:
    if len(stored) != len(attributes.get("names", ())):
        raise RStyleError("A data frame has repeated column names. In R, make.unique() mends them.")
    rows = attributes["row.names"]
    # R stores the names 1..n as the pair (NA, n), or (NA, -n).
    index = numbered(abs(rows[1])) if np.ma.is_masked(rows) else _labels(rows)
    if index.inferred_type == "string" and index.equals(numbered(len(index)).astype(str)):
        index = numbered(len(index))  # older data has them as text
    columns = {}
    for name, column in _native(dict(stored)).items():
        if getattr(column, "ndim", 1) == 2:  # a matrix, such as scale() gives
            parts = pd.DataFrame(column, columns=getattr(column, "columns", None))
            suffixes = parts.columns if hasattr(column, "columns") else parts.columns + 1
            for suffix, (_, part) in zip(suffixes, parts.items(), strict=True):
                columns[f"{name}.{suffix}" if len(suffixes) > 1 else name] = part.array
        else:
            columns[name] = column.array if isinstance(column, pd.Series) else column
    return frame(columns, index)


def _factor(codes: Any, attributes: Attributes) -> pd.Categorical:
    # addNA() makes a level of the missing values, which pandas can hold only as text.
    levels = ["NA" if level is None else level for level in attributes["levels"].tolist()]
    positions = np.nan_to_num(np.asarray(_native(codes))).astype(int) - 1
    return pd.Categorical.from_codes(positions, levels, ordered="ordered" in attributes["class"])


def _dates(days: Any, attributes: Attributes) -> Any:
    return pd.to_datetime(np.asarray(_native(days)), unit="D").array


def _times(seconds: Any, attributes: Attributes) -> Any:
    zone = str(attributes.get("tzone", [""])[0]) or "UTC"
    return pd.to_datetime(np.asarray(_native(seconds)), unit="s", utc=True).tz_convert(zone).array


def _long_integers(doubles: Any, attributes: Attributes) -> Any:
    """bit64 keeps each integer in the bytes of a double, with the lowest for NA."""
    integers = np.asarray(doubles, dtype=float).view(np.int64)
    return np.ma.masked_equal(integers, np.iinfo(np.int64).min)


_CONSTRUCTORS = {
    "data.frame": _data_frame,
    "factor": _factor,
    "Date": _dates,
    "POSIXct": _times,
    "integer64": _long_integers,
}
