"""`read_excel()`: a sheet of a workbook, by `read_csv`'s rules but with each cell's own type."""

import contextlib
import datetime
import io
import re
import unicodedata
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, public, whole_number
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.io import formats, layout
from rstyle.io.cells import Notation, check_marks, convert, implied_decimal_mark
from rstyle.io.columns import Header
from rstyle.io.integers import integer_column
from rstyle.io.sources import Source, optional, read_bytes, refusing
from rstyle.labelled import Frame

_COL_TYPES = {"guess": None, "skip": "NULL", "text": "character", "date": "POSIXct"}
_COL_TYPES |= {"numeric": "numeric", "logical": "logical"}
_RANGE = re.compile(r"(?:'?(.+?)'?!)?([A-Za-z]{1,3})([1-9]\d*)?:([A-Za-z]{1,3})([1-9]\d*)?")
_CODE = re.compile(r"0\d|\+\d+$|\d{16,}$")  # text that a number could not give back
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?")


@public
def read_excel(
    path: Source,
    sheet: str | int | None = None,
    range: str | None = None,
    col_names: bool | Sequence[str] | None = None,
    col_types: str | Sequence[str] | None = None,
    na: str | Sequence[str] | None = None,
    trim_ws: bool = True,
    skip: int | None = None,
    n_max: int | None = None,
    *,
    header: bool | None = None,
    dec: str | None = None,
    thousands: str | None = None,
    row_names: str | int | None = None,
    na_strings: str | Sequence[str] = "NA",
    colClasses: str | Sequence[str | None] | Mapping[str, str] | None = None,
    nrows: int = -1,
    check_names: bool = True,
    stringsAsFactors: bool = False,
) -> Frame:
    """Read a sheet of an Excel workbook (.xlsx or .xls), from a path or a URL.

    `sheet` is a name or a number from 1, and `range` is written as "B3:F40". Text cells stay text
    and date cells dates; empty cells and errors are missing. The first arguments are those of R's
    readxl, and the others are `read_csv`'s, whose rules hold for names, titles and totals.

    >>> import io
    >>> saved = io.BytesIO()
    >>> sales = pd.DataFrame({"zip": ["01234", "10001"], "Sale Price": [1.5, 2]})
    >>> sales.to_excel(saved, index=False)
    >>> read_excel(io.BytesIO(saved.getvalue()))
        zip Sale.Price
    1 01234        1.5
    2 10001        2.0
    """
    check_marks(dec=dec, thousands=thousands)
    if isinstance(col_names, bool):
        header, col_names = col_names, None
    elif col_names is not None and header is None:
        header = False  # as in readxl, the names stand in for a header
    header = layout.header_argument(header)
    limit = whole_number("nrows", nrows) if n_max is None else whole_number("n_max", n_max, 0)
    mark = dec or implied_decimal_mark(thousands)
    notation = Notation.of(mark or ".", thousands, np.append(np.array(na, object), na_strings))

    cells, lines = _rows(read_bytes(path), sheet, range, whole_number("skip", skip or 0, 0))
    records = [
        layout.Record(line, [_spelt(cell, notation).strip() for cell in row])
        for line, row in zip(lines, cells[: layout.previewed(header, limit)], strict=False)
    ]
    layout.check_start(records, header, 0 if range else skip)
    has_header = header is not False
    written = records[0].cells if has_header else layout.column_names(records, False, False, False)
    heading = Header.of(written, col_names, check_names)
    classes = heading.classes(_as_classes(col_types)) | heading.classes(colClasses)

    body = cells[has_header:][: limit if limit >= 0 else None]
    text_has_numbers = bool(dec or thousands) or _is_exported_as_text(body, notation)
    reader = _CellReader(notation, text_has_numbers, stringsAsFactors, trim_ws, [])
    columns = {
        position: reader.column(name, body[:, position], classes.get(position))
        for position, name in enumerate(heading.names)
        if classes.get(position) != "NULL"
    }
    table = heading.frame(columns, row_names, is_whole=limit < 0)
    if names := [name for name in reader.numbers_as_text if name in table]:
        warn(
            f"The numbers in {listing(names)} are stored as text, so a fit takes them for "
            f"categories. If they are amounts, pass colClasses={dict.fromkeys(names, 'numeric')}."
        )
    return table


def _as_classes(col_types: Any) -> Any:
    if col_types is None or isinstance(col_types, str):
        return col_types and _COL_TYPES[choice("col_types", col_types, list(_COL_TYPES))]
    return [_as_classes(str(kind)) for kind in col_types]


def _rows(content: bytes, sheet: Any, area: str | None, skip: int) -> tuple[Any, list[int]]:
    """The cells of the rows that are not blank, with "" for an empty one, and the rows' numbers."""
    rows, columns = slice(skip, None), slice(None)
    if area is not None:
        named, rows, columns = _area(area)
        sheet = named or sheet
    kind = formats.expect(content, formats.XLSX, formats.XLS)
    optional("xlrd" if kind is formats.XLS else "openpyxl", "Excel files")
    if not formats.format_of(content):
        raise RStyleError(
            "Cannot read it as an Excel workbook. If it is text, name it .csv, for read_csv()."
        )
    with refusing("it as an Excel workbook"):
        name, grid = (_xls_sheet if kind is formats.XLS else _xlsx_sheet)(content, sheet)
    if grid.empty:
        raise RStyleError(f"The sheet '{name}' is empty.")
    grid = grid.iloc[rows, columns]
    cells = grid.to_numpy(dtype=object, na_value="", copy=True)  # errors, such as #N/A
    is_kept = np.array([any(str(cell).strip() for cell in row) for row in cells], dtype=bool)
    cells = cells[is_kept]
    if area and not cells.size:
        raise RStyleError(f"range={area!r} has no filled cell in the sheet '{name}'.")
    # The empty columns to the left of a table are no part of it.
    first = 0 if area or not cells.size else (cells != "").any(axis=0).argmax()
    return cells[:, first:], (grid.index[is_kept] + 1).tolist()


def _xlsx_sheet(content: bytes, sheet: Any) -> tuple[str, pd.DataFrame]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # of the styles that it ignores
        with pd.ExcelFile(io.BytesIO(content), engine="openpyxl") as book:
            name = _sheet_name(sheet, book.sheet_names)
            return name, pd.read_excel(book, name, header=None, dtype=object, na_filter=False)


def _xls_sheet(content: bytes, sheet: Any) -> tuple[str, pd.DataFrame]:
    """Not through pandas, which has deprecated xlrd."""
    import xlrd

    book = xlrd.open_workbook(file_contents=content, logfile=io.StringIO())  # or it prints notes

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return ""
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        if cell.ctype == xlrd.XL_CELL_DATE:
            with contextlib.suppress(OverflowError):  # a number too large for its date format
                moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
                return moment.time() if 0 <= cell.value < 1 else moment
        is_whole = isinstance(cell.value, float) and cell.value.is_integer()
        return int(cell.value) if is_whole else cell.value

    name = _sheet_name(sheet, book.sheet_names())
    rows = [list(map(value, row)) for row in book.sheet_by_name(name).get_rows()]
    return name, pd.DataFrame(rows, dtype=object)


def _sheet_name(sheet: Any, names: list[str]) -> str:
    if sheet is None:
        if len(names) > 1:
            warn(f"Reading the first sheet of {listing(names)}; sheet= picks another.")
        return names[0]
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    if sheet not in names and str(sheet) not in by_number:
        raise RStyleError(
            f"sheet= must be one of {listing(names, 30)}, or its number from 1, not {sheet!r}."
        )
    return sheet if sheet in names else by_number[str(sheet)]


def _area(text: str) -> tuple[str | None, slice, slice]:
    """The sheet, the rows and the columns of a range."""
    if not (written := _RANGE.fullmatch(str(text).replace("$", ""))):
        raise RStyleError(f"range= must look like 'B3:F40', 'B:F' or 'Data!B3:F40', not {text!r}.")
    sheet, left, top, right, bottom = written.groups()
    first, last = (
        sum((ord(letter) - ord("@")) * 26**place for place, letter in enumerate(name[::-1]))
        for name in (left.upper(), right.upper())
    )
    return sheet, slice(int(top or 1) - 1, int(bottom) if bottom else None), slice(first - 1, last)


def _is_exported_as_text(cells: Any, notation: Notation) -> bool:
    """Whether even the measurements are text, so that a cell's type says nothing."""
    if any(type(cell) in (int, float) for cell in cells.flat):
        return False
    return any("." in str(cell) and notation.is_number(str(cell)) for cell in cells.flat)


def _spelt(cell: Any, notation: Notation) -> str:
    """A cell as a text file would have it."""
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell)
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float) or (isinstance(cell, int) and abs(cell) >= 2**64):
        return str(float(cell)).replace(".", notation.dec)
    return str(cell).removesuffix(" 00:00:00")


@dataclass(frozen=True)
class _CellReader:
    """Makes a column of cells, which may be of several types."""

    notation: Notation
    text_has_numbers: bool
    as_factor: bool
    strip: bool
    numbers_as_text: list[str]

    def column(self, name: str, cells: Any, kind: str | None) -> Any:
        notation = self.notation
        texts = {cell.strip() for cell in cells if isinstance(cell, str)}
        texts = {text for text in texts if not notation.is_gap(text)}
        types = set(map(type, cells)) - {str}
        if kind in ("Date", "POSIXct") and types & {int, float}:
            # Excel counts days, so its 2020 is in 1905, but it may be meant as a year.
            raise RStyleError(
                f"Column '{name}' has numbers that are not formatted as dates. If they are Excel's "
                "counts of days, give the cells a date format; if not, read them as numbers."
            )
        if kind is None and types and not texts:
            values = [None if isinstance(cell, str) else cell for cell in cells]
            if types <= {datetime.time, datetime.timedelta}:
                return pd.to_timedelta([value if value is None else str(value) for value in values])
            if types <= {int, float} and not any(map(notation.is_number, notation.missing)):
                exact = integer_column(values) if types == {int} else None
                return np.array(values, dtype=float) if exact is None else exact
        spelt = np.array([_spelt(cell, notation) for cell in cells], dtype=object)
        kind = kind or self._class_of(name, texts, types)
        # An empty cell is missing among words too.
        notation = replace(notation, missing=notation.missing | {""})
        return convert(name, spelt, notation, kind, self.as_factor, self.strip)

    def _class_of(self, name: str, texts: set[str], types: set[type]) -> str | None:
        """The class that the cells' types settle, if they do."""
        if datetime.datetime in types:
            strays = [text for text in texts if not _ISO_DATE.fullmatch(text)]
            if not strays and len(types) == 1:
                return "POSIXct"
            stray = f"'{min(strays)}'" if strays else "numbers"
            warn(f"Column '{name}' has {stray} among its dates, so it is read as text.")
        elif texts and all(map(self.notation.is_number, texts)):
            has_codes = any(map(_CODE.match, texts))
            if has_codes or not (types or self.text_has_numbers):
                if not has_codes:
                    self.numbers_as_text.append(name)
                return "factor" if self.as_factor else "character"
        return None
