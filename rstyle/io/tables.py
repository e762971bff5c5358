"""Read a table from a file of any kind."""

import inspect
import io
from collections.abc import Callable, Collection
from typing import Any

import pandas as pd

from rstyle.core.errors import RStyleError, listing
from rstyle.io.archives import COMPRESSIONS
from rstyle.io.delimited import read_csv
from rstyle.io.excel import read_excel
from rstyle.io.formats import ARROW, PARQUET, expect, format_of
from rstyle.io.readstat import read_sas, read_sav
from rstyle.io.rfiles import load, read_rds
from rstyle.io.sources import Source, optional, read_bytes, refusing, suffixes
from rstyle.io.stata import read_dta
from rstyle.labelled import Frame, numbered
from rstyle.printing.names import make_names
from rstyle.rlang.arrow import from_arrow

_PACKAGES = {".xlsx": "openpyxl", ".parquet": "pyarrow", ".sas7bdat": "pyreadstat"}


def read_any(name: str, **options: Any) -> pd.DataFrame:
    """The table in a file, by the reader that its first bytes or else its extension call for."""
    suffix = next((s for s in reversed(suffixes(name)) if s not in (*COMPRESSIONS, ".zip")), "")
    if suffix in _PACKAGES:  # before a long download
        optional(_PACKAGES[suffix], f"{suffix} files")
    content = read_bytes(name)
    # Many programs export text under the name of a workbook.
    kind = format_of(content, "" if suffix == ".xls" else suffix)
    if kind and not kind.reader:
        raise kind.refusal("a table")
    reader = _READERS[kind.reader] if kind else read_csv
    unused = options.keys() - inspect.signature(reader).parameters.keys()
    refuse_options(unused, kind.name if kind else "a text file")
    return reader(io.BytesIO(content), **options)


def refuse_options(unused: Collection[str], kind: str) -> None:
    """Refuse any option that this kind of source has no use for."""
    if unused:
        raise RStyleError(f"{min(unused)}= does not apply to {kind}.")


def _read_arrow(file: Source) -> pd.DataFrame:
    """The table in a Parquet or a Feather file, under R's names."""
    optional("pyarrow", "Parquet and Arrow files")
    content = read_bytes(file)
    kind = expect(content, PARQUET, ARROW)
    with refusing(f"it as {kind.name}"):
        from pyarrow import feather, parquet

        stored = (feather if kind is ARROW else parquet).read_table(io.BytesIO(content))
        table = from_arrow(stored)
    table.columns = make_names(map(str, table.columns))
    return table.set_axis(numbered(len(table))) if isinstance(table.index, pd.RangeIndex) else table


def _only_frame(objects: dict[str, Any]) -> pd.DataFrame:
    names = [name for name, value in objects.items() if isinstance(value, Frame)]
    if len(names) != 1:
        found = f"{len(names)}: {listing(names)}" if names else "none"
        raise RStyleError(f"The file must hold one data frame, but it holds {found}.")
    return objects[names[0]]


def _read_object(file: Source, convert_factors: bool = True) -> pd.DataFrame:
    return _only_frame({"object": read_rds(file, convert_factors)})


def _read_workspace(file: Source, convert_factors: bool = True) -> pd.DataFrame:
    return _only_frame(load(file, convert_factors))


_READERS: dict[str | None, Callable[..., pd.DataFrame]] = {
    "read_excel": read_excel,
    "read_dta": read_dta,
    "read_sav": read_sav,
    "read_sas": read_sas,
    "read_rds": _read_object,
    "load": _read_workspace,
    PARQUET.reader: _read_arrow,
    ARROW.reader: _read_arrow,
}
