"""Read a table's layout from its first lines, and refuse one that could be read two ways."""

import csv
import itertools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rstyle.core.errors import RStyleError
from rstyle.io.cells import is_any_number

_PREVIEWED_RECORDS = 50
_SNIFFED_CHARACTERS = 2000
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_END = "\0"  # a line after the last, which only an open quotation takes into a cell
_LONGEST_CELL = 2**31 - 1


@dataclass(frozen=True)
class Record:
    """A row: its cells, and the number of the line that it ends on."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def has_number(self) -> bool:
        return any(map(is_any_number, self.cells))


def sniff_separator(lines: Iterable[str]) -> str:
    """The separator that `csv.Sniffer` finds in the first line. For one column, any will do."""
    first = next(filter(str.strip, lines), "")
    try:
        return csv.Sniffer().sniff(first[:_SNIFFED_CHARACTERS], "".join(_SEPARATORS)).delimiter
    except csv.Error:
        return ","


def records_of(
    lines: Iterable[str], skipped: int, sep: str, quote: str, most: int, with_blank: bool = False
) -> list[Record]:
    """The first rows that are not blank. As in R, an empty `sep` is any run of white space."""
    spaced = lines if sep else (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(
        itertools.chain(spaced, [_END]),
        delimiter=sep or " ",
        quotechar=quote or None,
        quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
        skipinitialspace=sep != " ",
    )
    records = (Record(skipped + reader.line_num, [*map(str.strip, row)]) for row in reader)
    usual_limit = csv.field_size_limit(_LONGEST_CELL)
    try:
        found = list(itertools.islice((r for r in records if with_blank or any(r.cells)), most))
    finally:
        csv.field_size_limit(usual_limit)
    if found[-1].cells == [_END]:
        return found[:-1]
    if found[-1].cells[-1].endswith(_END):
        raise unclosed_quote()
    return found


def previewed(header: bool | None, nrows: int) -> int:
    """How many records the layout is judged from."""
    wanted = max(nrows, 1) + (header is not False)
    return _PREVIEWED_RECORDS if nrows < 0 else min(wanted, _PREVIEWED_RECORDS)


def check_start(records: list[Record], header: bool | None, skip: int | None) -> None:
    """Refuse a first line that may not be the header, unless the arguments say what it is."""
    if not records:
        raise RStyleError(f"The file is empty{f' after skip={skip} lines' if skip else ''}.")
    if header is None:
        _check_for_header(records[0])
    if header is not False and skip is None:
        _check_for_title(records)


def header_argument(header: object) -> bool | None:
    if header is not None and not isinstance(header, bool | np.bool_):
        # To pandas, header=0 means that there is one.
        raise RStyleError(f"header= must be True or False, not {header!r}; skip= skips lines.")
    return None if header is None else bool(header)


def check_separator(records: list[Record], sep: str) -> None:
    """Refuse a guessed separator if the rows could as well be split at another."""
    unsplit = len(records[0].cells) == 1 or all(len(row.cells) == 1 for row in records[1:])
    for other in [mark for mark in _SEPARATORS if mark != sep and (unsplit or mark != ",")]:
        holds = [other in "".join(record.cells) for record in records]
        if sum(holds) > len(holds) / 2 and (holds[0] or unsplit):
            raise RStyleError(
                f"The rows hold {_SEPARATORS[other]}, but the separator is unclear. Pass "
                f"sep={other!r} or sep={sep!r}, and skip= if there is a title above the header."
            )
    words = [record.cells[0].split() for record in records]
    if unsplit and all(len(row) > 1 for row in words) and any(map(is_any_number, words[-1])):
        raise RStyleError("The columns seem to be separated by spaces. If so, pass sep=''.")


def _check_for_title(records: list[Record]) -> None:
    """Refuse a sparse first line if a fuller line of words comes before any complete row."""
    first, fullest = records[0].filled, max(record.filled for record in records)
    for position, record in enumerate(records):
        # A header may leave out one name, that of the row names.
        is_fuller = record.filled > first and record.filled >= fullest - 1
        if (
            is_fuller
            and not record.has_number
            and (first < fullest - 1 or any(later.has_number for later in records[position:]))
        ):
            raise RStyleError(
                f"Line {records[0].line} looks like a title, and line {record.line} like the "
                f"header. Pass skip={record.line - 1} to start there, or skip=0 if it is not."
            )
        if record.filled == fullest:
            return


def _check_for_header(first: Record) -> None:
    if all(map(is_any_number, first.cells)):
        raise RStyleError(
            f"Line {first.line} has only numbers, so it may be a row and not the header. "
            "If it is a row, pass header=False; if it is the header, pass header=True."
        )


def column_names(records: list[Record], header: bool, named: bool, may_be_named: bool) -> list[str]:
    """A name for each field of the rows; an empty one where the header gives none."""
    width = max(len(record.cells) for record in records)
    if not header:
        return [f"V{number}" for number in range(1, width + 1)]
    first, *rows = records
    names = first.cells
    overlong = [row for row in rows if any(row.cells[len(names) :])]
    if not overlong:
        return names + [""] * (width - len(names))
    # R's write.table() leaves the row names out of the header.
    if all(len(row.cells) == len(names) + 1 for row in rows):
        distinct = len(names) > 1 and len({row.cells[0] for row in rows}) == len(rows)
        if named or (may_be_named and distinct):
            return ["", *names]
        if distinct:
            raise RStyleError(
                f"Line {rows[0].line} has {len(names) + 1} fields, one more than the header. "
                "If the first is the row's name, pass row_names=1; quote any number with a comma."
            )
    raise too_many_fields(overlong[0].line, len(overlong[0].cells), len(names))


def too_many_fields(line: int, found: int, expected: int) -> RStyleError:
    return RStyleError(
        f"Line {line} has {found} fields, where the table has {expected}. Check sep=, quote the "
        "cells that hold the separator, or pass skip= if there is a title above the header."
    )


def unclosed_quote() -> RStyleError:
    return RStyleError(
        "A quotation mark is never closed. Close it, or pass quote='' if cells are not quoted."
    )
