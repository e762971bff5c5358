"""Frames and numbers on their way to and from R, bit for bit."""

import base64

import numpy as np
import pandas as pd

EPOCH, DAY = pd.Timestamp(0).as_unit("s"), pd.Timedelta(days=1)
_R_TYPES = {"f": "double", "i": "integer", "b": "logical"}
_NULLABLE = {"double": "float64", "integer": "Int64", "logical": "boolean"}


def pack(numbers) -> str:
    return base64.b64encode(np.asarray(numbers, dtype=float).tobytes()).decode()


def unpack(text: str) -> np.ndarray:
    numbers = np.frombuffer(base64.b64decode(text))
    return np.where(np.isnan(numbers), np.nan, numbers)  # R's NA is a signalling NaN


def unpack_text(text: str) -> tuple[str, ...]:
    return tuple(base64.b64decode(text).decode().split("\x1f")[:-1])


def r_type(column: pd.Series) -> str:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "ordered" if column.cat.ordered else "factor"
    return "Date" if column.dtype.kind == "M" else _R_TYPES.get(column.dtype.kind, "character")


def write_frame(frame: pd.DataFrame) -> dict:
    numbered = frame.index.equals(pd.RangeIndex(1, len(frame) + 1))
    columns = {name: _write_column(column) for name, column in frame.items()}
    return {"columns": columns, "rows": None if numbered else frame.index.tolist()}


def _write_column(column: pd.Series) -> dict:
    kind = r_type(column)
    if kind == "Date":
        column = (column - EPOCH) / DAY
    elif kind not in _NULLABLE:
        coded = pd.Categorical(column)
        codes = np.where(coded.codes < 0, np.nan, coded.codes + 1.0)
        return {"type": kind, "values": pack(codes), "levels": coded.categories.tolist()}
    return {"type": kind, "values": pack(column.to_numpy(float, na_value=np.nan)), "levels": []}


def read_frame(sent: dict) -> pd.DataFrame:
    frame = pd.DataFrame({name: _read_column(column) for name, column in sent["columns"].items()})
    return frame.set_axis(sent["rows"] or pd.RangeIndex(1, len(frame) + 1))


def _read_column(sent: dict) -> pd.Series:
    numbers, kind = pd.Series(unpack(sent["values"])), sent["type"]
    if kind in _NULLABLE:
        return numbers.astype(_NULLABLE[kind])
    if kind == "Date":
        return pd.to_datetime(numbers, unit="D")
    codes = numbers.fillna(0).astype(int) - 1
    coded = pd.Series(pd.Categorical.from_codes(codes, sent["levels"], kind == "ordered"))
    return coded.astype(object) if kind == "character" else coded
