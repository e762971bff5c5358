"""`read_csv()`: delimited text as people save it, read by R's rules."""

import re
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, public, whole_number
from rstyle.core.errors import RStyleError, suggestion, warn
from rstyle.io import layout
from rstyle.io.cells import CLASSES, Notation, convert
from rstyle.io.sources import Source, read_bytes
from rstyle.io.textfile import Body, Text
from rstyle.labelled import Frame, numbered
from rstyle.rformat.names import make_names


@public
def read_csv(
    file: Source | None = None,
    header: bool | None = None,
    sep: str | None = None,
    quote: str = '"',
    dec: str | None = None,
    *,
    thousands: str | None = None,
    row_names: str | int | None = None,
    col_names: Sequence[str] | None = None,
    na_strings: str | Sequence[str] = "NA",
    colClasses: str | Sequence[str | None] | Mapping[str, str] | None = None,
    nrows: int = -1,
    skip: int | None = None,
    check_names: bool = True,
    strip_white: bool = True,
    stringsAsFactors: bool = False,
    encoding: str = "UTF-8",
    text: str | None = None,
) -> Frame:
    r"""Read a delimited file, from a path or a URL, as R's `read.csv` does.

    The separator and the decimal mark are found unless given. `na_strings` are missing, and so are
    empty cells among numbers; "None" is a word. A first column without a name holds the row names,
    unless `row_names` names or numbers (from 1) another, or is False. `colClasses` fixes the R
    classes of columns, such as `{"zip": "character"}`. A file that could be read two ways is
    refused, with the argument that settles it.

    >>> read_csv(text="Sale Price;pool\n1,5;None\nNA;Big")
      Sale.Price pool
    1        1.5 None
    2         NA  Big
    """
    if (file is None) == (text is None):
        raise RStyleError("read_csv() needs either a file or text=.")
    _check_marks(sep=sep, quote=quote, dec=dec, thousands=thousands)
    header, is_sure = True if header is None else header, header is not None
    if not isinstance(header, bool | np.bool_):  # to pandas, header=0 means that there is one
        raise RStyleError(f"header= must be True or False, not {header!r}; skip= skips lines.")
    skipped, limit = whole_number("skip", skip or 0, 0), whole_number("nrows", nrows)
    source = Text.decode(read_bytes(file), encoding) if file is not None else Text.of(str(text))

    separator = layout.sniff_separator(source.lines(skipped)) if sep is None else sep
    records = layout.preview(source.lines(skipped), skipped, separator, quote)
    if limit >= 0:
        records = records[: max(limit, 1) + header]
    if not is_sure:
        layout.check_for_header(records[0])
    if header and skip is None:
        layout.check_for_title(records)
    if sep is None:
        layout.check_separator(records, separator)
    # A comma inside a number also makes a row longer than the header, but R quotes its row names.
    may_be_named = separator != "," or next(source.lines(records[-1].line - 1)).startswith('"')
    written = layout.column_names(records, header, row_names == 1, may_be_named)
    rows = records[1:] if header else records
    dec = dec or {".": ",", ",": "."}.get(thousands or "")
    seen = {cell for row in rows for cell in row.cells}
    notation = _notation(dec or layout.decimal_mark(seen, separator), thousands, na_strings)

    if col_names is not None:
        written = _one_each("col_names", col_names, written)
    names = make_names(written) if check_names else written
    classes = _classes(colClasses, written, names)
    sampled = enumerate(zip_longest(*(row.cells for row in rows), fillvalue=""))
    wordy = {position for position, cells in sampled if not notation.fits(set(cells))}
    start, most = records[0].line if header else skipped, limit if limit >= 0 else None
    body = Body(source, start, len(names), separator, quote, notation, strip_white, most)
    table, columns = body.read(as_text=wordy | classes.keys()), {}
    if dec is None and notation.dec == "." and separator != ",":
        # The first decimal comma may come after the first rows, and have made its column text.
        for position in set(table.columns[table.dtypes == "object"]) - wordy - classes.keys():
            seen.update(map(str.strip, table[position].unique()))
        notation = _notation(layout.decimal_mark(seen, separator), thousands, na_strings)
    for position, cells in table.items():
        name, kind = names[position], classes.get(position)
        if cells.dtype != object:
            columns[position] = cells.to_numpy()
        elif kind != "NULL":
            columns[position] = convert(name, cells, notation, kind, stringsAsFactors, strip_white)
    return _labelled(columns, written, names, row_names)


def _check_marks(**marks: object) -> None:
    for name, mark in marks.items():
        pattern = r"[^\r\n]?" if name in ("sep", "quote") else r"[^\w\r\n]"
        if mark is not None and not (isinstance(mark, str) and re.fullmatch(pattern, mark)):
            raise RStyleError(f"{name}= must be one character, not {mark!r}.")


def _notation(dec: str, thousands: str | None, na_strings: Any) -> Notation:
    if dec == thousands:
        raise RStyleError(f"dec= and thousands= cannot both be {dec!r}.")
    marks = na_strings if pd.api.types.is_list_like(na_strings) else [na_strings]
    return Notation(dec, thousands, frozenset(str(m).strip() for m in marks if m is not None))


def _one_each(argument: str, values: Sequence[Any], names: list[str]) -> list[Any]:
    if isinstance(values, str) or len(values) != len(names):
        raise RStyleError(f"{argument}= must list one item for each of the {len(names)} columns.")
    return list(values)


def _position(argument: str, column: Any, written: list[str], names: list[str]) -> int:
    """Where the column is that has this name, as R or the file spells it, or this number."""
    if not isinstance(column, str):
        return whole_number(argument, column, 1, len(names)) - 1
    if column not in (*names, *written):
        raise RStyleError(f"{argument}= names no column: '{column}'.{suggestion(column, names)}")
    return (names if column in names else written).index(column)


def _classes(given: Any, written: list[str], names: list[str]) -> dict[int, str]:
    if isinstance(given, Mapping):
        by_position = {
            _position("colClasses", c, written, names): kind for c, kind in given.items()
        }
    else:
        kinds = [given] * len(names) if np.ndim(given) == 0 else given
        by_position = dict(enumerate(_one_each("colClasses", kinds, names)))
    return {i: choice("colClasses", k, CLASSES) for i, k in by_position.items() if k is not None}


def _labelled(
    columns: dict[int, Any], written: list[str], names: list[str], row_names: Any
) -> Frame:
    # A spreadsheet saves the empty columns around a table as well.
    columns = {
        i: values for i, values in columns.items() if written[i] or not pd.isna(values).all()
    }
    if not columns:
        raise RStyleError("colClasses= leaves no column to read.")
    first = min(columns)
    index = numbered(len(columns[first]))
    if row_names is None and not written[first]:
        if _can_label(columns[first]):
            index = pd.Index(columns.pop(first))
        else:
            warn(
                f"The unnamed first column has repeats or gaps, so it is kept as '{names[first]}'."
            )
    elif row_names is not None and row_names is not False:
        position = _position("row_names", row_names, written, names)
        if not _can_label(columns.get(position, [None])):
            raise RStyleError(
                f"row_names= needs a column without repeats or gaps, not '{names[position]}'."
            )
        index = pd.Index(columns.pop(position))
    table = Frame(columns, index, copy=True)  # which joins like columns, so rows are quick to take
    table.columns = [names[position] for position in columns]
    return table


def _can_label(values: Any) -> bool:
    labels = pd.Index(values)
    return labels.is_unique and not labels.hasnans
