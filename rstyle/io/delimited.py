"""`read_csv()`: delimited text as people save it, read by R's rules."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import pandas as pd

from rstyle.core.arguments import public, whole_number
from rstyle.core.errors import RStyleError
from rstyle.io import layout
from rstyle.io.cells import Notation, check_marks, convert, implied_decimal_mark
from rstyle.io.columns import Header
from rstyle.io.decimals import Marks, is_mostly_numbers
from rstyle.io.encodings import codec_name
from rstyle.io.sources import Source
from rstyle.io.textfile import Body, Text
from rstyle.labelled import Frame

Samples = list[tuple[str, ...]]  # each column's first cells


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
    fileEncoding: str | None = None,
    encoding: str | None = None,
    text: str | None = None,
) -> Frame:
    r"""Read a delimited file, from a path or a URL, as R's `read.csv` does.

    The encoding, the separator and the decimal mark are found unless given. `na_strings` are
    missing, and so are empty cells among numbers; "None" is a word. A first column without a name
    holds the row names, unless `row_names` names or numbers (from 1) another, or is False.
    `colClasses` fixes the R classes of columns, such as `{"zip": "character"}`. A file that could
    be read two ways, or that ends in totals, is refused with the argument that settles it.
    `fileEncoding` and `encoding` are two names for the same argument.

    >>> read_csv(text="Sale Price;pool\n1,5;None\nNA;Big")
      Sale.Price pool
    1        1.5 None
    2         NA  Big
    """
    if (file is None) == (text is None):
        raise RStyleError("read_csv() needs either a file or text=.")
    if fileEncoding and encoding and codec_name(fileEncoding) != codec_name(encoding):
        raise RStyleError("fileEncoding= and encoding= both name the file's encoding. Give one.")
    check_marks(sep=sep, quote=quote, dec=dec, thousands=thousands)
    header = layout.header_argument(header)
    skipped, limit = whole_number("skip", skip or 0, 0), whole_number("nrows", nrows)
    source = Text.of(str(text)) if file is None else Text.read(file, fileEncoding or encoding)

    separator = layout.sniff_separator(source.lines(skipped)) if sep is None else sep
    most = layout.previewed(header, limit)
    records = layout.records_of(source.lines(skipped), skipped, separator, quote, most)
    layout.check_start(records, header, skip)
    if sep is None:
        layout.check_separator(records, separator)
    # A comma inside a number also makes a row longer than the header, but R quotes its row names.
    may_be_named = separator != "," or next(source.lines(records[-1].line - 1)).startswith('"')
    has_header = header is not False
    written = layout.column_names(records, has_header, row_names == 1, may_be_named)
    heading = Header.of(written, col_names, check_names)
    classes = heading.classes(colClasses)

    rows = (record.cells for record in records[has_header:])
    samples = [cells[1:] for cells in zip_longest(written, *rows, fillvalue="")]
    dec = dec or implied_decimal_mark(thousands) or ("." if separator == "," else None)
    notation = Notation.of(dec or ".", thousands, na_strings)
    start, most_rows = records[0].line if has_header else skipped, limit if limit >= 0 else None
    body = Body(source, start, len(written), separator, quote, notation, strip_white, most_rows)
    if dec is None:
        table, notation = _read_finding_decimal_mark(body, samples, classes)
    else:
        table = _read(body, samples, classes)
    columns = {
        position: convert(name, cells, notation, kind, stringsAsFactors, strip_white)
        if cells.dtype == object
        else cells
        for position, (name, cells) in enumerate(zip(heading.names, table, strict=True))
        if (kind := classes.get(position)) != "NULL"
    }
    return heading.frame(columns, row_names, is_whole=limit < 0)


def _read(body: Body, samples: Samples, as_text: Collection[int]) -> list[Any]:
    """The first rows show which columns pandas need not try as numbers."""
    wordy = (i for i, cells in enumerate(samples) if not body.notation.fits(set(cells)))
    return body.read({*wordy, *as_text})


def _read_finding_decimal_mark(
    body: Body, samples: Samples, classes: dict[int, str]
) -> tuple[list[Any], Notation]:
    """The first rows suggest the mark, but the whole columns decide."""
    missing = body.notation.missing
    numeric = [
        position
        for position, cells in enumerate(samples)
        if classes.get(position, "numeric") in ("numeric", "integer")
        and is_mostly_numbers(cell for cell in cells if cell not in missing)
    ]
    seen = set[str]().union(*(samples[position] for position in numeric)) - missing
    early = Marks.among(seen)

    def marks_in(table: list[Any]) -> Marks:
        texts = (pd.unique(table[i]) for i in numeric if table[i].dtype == object)
        cells = {cell.strip() for column in texts for cell in column}
        return Marks.among(seen | (cells - missing)) if cells else early

    body = replace(body, notation=replace(body.notation, dec="," if early.comma else "."))
    table = _read(body, samples, classes)
    marks = marks_in(table)
    if not early.comma and not early.point and (marks.comma or body.sep == ";"):
        # pandas took any point for a decimal one, and only the text shows whether it was.
        doubles = [position for position in numeric if table[position].dtype == float]
        if doubles and body.has_point():
            table = _read(body, samples, {*classes, *doubles})
            marks = marks_in(table)
    return table, replace(body.notation, dec=marks.decimal(body.sep))
