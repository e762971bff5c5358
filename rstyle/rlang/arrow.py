"""Arrow's tables as pandas frames, without what `to_pandas` would lose or make up."""

from typing import Any

import numpy as np
import pandas as pd

from rstyle.rlang.values import LONG


def from_arrow(table: Any) -> pd.DataFrame:
    """Long integers with gaps stay integers, and Polars' categories are coded as Polars' own."""
    import pyarrow as pa

    index = (table.schema.pandas_metadata or {}).get("index_columns", ())
    mended = {}
    for position, field in enumerate(table.schema):
        column = None if field.name in index else _mended(field, table.column(position))
        if column is not None:
            mended[position] = column
            table = table.set_column(position, field.name, pa.array(np.zeros(len(table), np.int8)))
    converted = table.to_pandas()
    names = table.schema.names
    for position, column in mended.items():
        converted.isetitem(position - sum(name in index for name in names[:position]), column)
    return converted


def arrow_column(column: Any) -> pd.Series:
    """An array or a chunked array."""
    import pyarrow as pa

    return from_arrow(pa.table({"": column}))[""].rename(None)


def _mended(field: Any, column: Any) -> Any:
    """The column for pandas, or None if Arrow converts it well."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_integer(field.type) and 0 < column.null_count < len(column):
        if max(abs(end) for end in pc.min_max(column).as_py().values()) >= LONG:
            return pd.arrays.IntegerArray(
                column.fill_null(0).to_numpy(), column.is_null().to_numpy(), copy=True
            )
    elif pa.types.is_dictionary(field.type):
        for key, note in (field.metadata or {}).items():
            if key.startswith((b"_PL_CATEGORICAL", b"_PL_ENUM_VALUES")):
                text = column.cast(field.type.value_type).to_pandas().array
                # Polars' Categorical has no order, and its Enum is not an ordered factor.
                return text if b"CATEGORICAL" in key else pd.Categorical(text, _enum_levels(note))
    return None


def _enum_levels(note: bytes) -> list[str]:
    """Polars writes each level after its length in bytes and a semicolon."""
    levels, start = [], 0
    while start < len(note):
        mark = note.index(b";", start)
        start = mark + 1 + int(note[start:mark])
        levels.append(note[mark + 1 : start].decode())
    return levels
