"""Parquet and Arrow files, for the command line."""

import io

import pandas as pd

from rstyle.io import formats
from rstyle.io.sources import Source, optional, read_bytes, refusing
from rstyle.labelled import numbered
from rstyle.printing.names import make_names
from rstyle.rlang.arrow import from_arrow


def read_arrow(file: Source) -> pd.DataFrame:
    """The table in a Parquet or a Feather file, under R's names."""
    optional("pyarrow", "Parquet and Arrow files")
    content = read_bytes(file)
    kind = formats.expect(content, formats.PARQUET, formats.ARROW)
    with refusing(f"it as {kind.name}"):
        from pyarrow import feather, parquet

        stored = (feather if kind is formats.ARROW else parquet).read_table(io.BytesIO(content))
        table = from_arrow(stored)
    table.columns = make_names(map(str, table.columns))
    return table.set_axis(numbered(len(table))) if isinstance(table.index, pd.RangeIndex) else table
