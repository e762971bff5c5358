"""Read a table from a file of any kind, by its extension."""

import io
from collections.abc import Callable, Collection
from typing import Any

import pandas as pd

from rstyle.core.errors import RStyleError, listing, warn
from rstyle.io.delimited import read_csv
from rstyle.io.rfiles import load, read_rds
from rstyle.io.sources import COMPRESSIONS, optional, read_bytes, refusing, suffixes
from rstyle.io.stata import read_dta
from rstyle.labelled import Frame, numbered
from rstyle.rformat.names import make_names

_TIMESTAMP = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?"


def read_table(name: str, **options: Any) -> pd.DataFrame:
    """The table in a file. Text and Excel files take `read_csv`'s options, and Excel `sheet`."""
    suffix = next((s for s in reversed(suffixes(name)) if s not in COMPRESSIONS), "")
    if suffix in (".xlsx", ".xlsm", ".xls"):
        refuse_options(options.keys() & {"sep", "quote", "encoding"}, "an Excel file")
        return _read_excel(name, "xlrd" if suffix == ".xls" else "openpyxl", **options)
    if suffix not in _BINARY_READERS:
        refuse_options(options.keys() & {"sheet"}, "a text file")
        return read_csv(name, **options)
    refuse_options(options, f"a {suffix} file")
    return _BINARY_READERS[suffix](name)


def refuse_options(unused: Collection[str], kind: str) -> None:
    """Refuse any option that this kind of source has no use for."""
    if unused:
        raise RStyleError(f"{min(unused)}= does not apply to {kind}.")


def _read_excel(
    name: str, engine: str, sheet: str | None = None, dec: str = ".", **options: Any
) -> pd.DataFrame:
    """The sheet goes through `read_csv`, so that titles, gaps and names follow the same rules."""
    optional(engine, "Excel files")
    content = io.BytesIO(read_bytes(name))
    with refusing("it as an Excel file"), pd.ExcelFile(content, engine=engine) as book:
        if sheet is not None and sheet not in book.sheet_names:
            raise RStyleError(f"sheet= must be one of {listing(book.sheet_names)}, not '{sheet}'.")
        if sheet is None and len(book.sheet_names) > 1:
            warn(f"Reading the first sheet of {listing(book.sheet_names)}; sheet= picks another.")
        cells = pd.read_excel(book, sheet or 0, header=None, dtype=object, na_filter=False)
    spelt = cells.map(
        lambda cell: str(cell).replace(".", dec) if isinstance(cell, float) else str(cell)
    )
    table = read_csv(text=spelt.to_csv(header=False, index=False), sep=",", dec=dec, **options)
    for label, column in table.items():
        if pd.api.types.is_string_dtype(column.dtype):
            filled = column.dropna().loc[lambda cells: cells != ""]
            if filled.str.fullmatch(_TIMESTAMP).all():
                table[label] = pd.to_datetime(filled, format="ISO8601")
    return table


def _read_parquet(name: str) -> pd.DataFrame:
    optional("pyarrow", "Parquet files")
    content = io.BytesIO(read_bytes(name))
    with refusing("it as a Parquet file"):
        table = pd.read_parquet(content, engine="pyarrow")
    table.columns = make_names(map(str, table.columns))
    return table.set_axis(numbered(len(table))) if isinstance(table.index, pd.RangeIndex) else table


def _only_frame(objects: dict[str, Any]) -> pd.DataFrame:
    frames = [value for value in objects.values() if isinstance(value, Frame)]
    if len(frames) != 1:
        raise RStyleError(f"The file must hold one data frame, but it holds {len(frames)}.")
    return frames[0]


_BINARY_READERS: dict[str, Callable[[str], pd.DataFrame]] = {
    ".dta": read_dta,
    ".parquet": _read_parquet,
    ".rds": lambda name: _only_frame({name: read_rds(name)}),
    ".rda": lambda name: _only_frame(load(name)),
    ".rdata": lambda name: _only_frame(load(name)),
}
