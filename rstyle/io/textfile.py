"""A delimited file's text, and pandas' parser run over it."""

import contextlib
import csv
import functools
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import count, filterfalse, islice, pairwise
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Mask
from rstyle.core.errors import RStyleError
from rstyle.core.threads import in_parallel
from rstyle.io.cells import Notation
from rstyle.io.encodings import codec_name, decoded
from rstyle.io.formats import format_of
from rstyle.io.integers import may_be_rounded
from rstyle.io.layout import records_of, too_many_fields, unclosed_quote
from rstyle.io.sources import Source, read_bytes

# Before 3.1, pandas' default converter can be wrong in the last bit.
_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
_CORRECT_ROUNDING = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}
# That converter takes the interpreter's lock for each number, so threads would only queue.
_each: Any = map if _CORRECT_ROUNDING else in_parallel
_POINT = re.compile(rb"\.[0-9]")
# Threads parse a long file in pieces, each enough to outweigh pandas' set-up for its columns.
_PIECE_BYTES, _BYTES_A_COLUMN = 1 << 21, 1 << 16


@dataclass(frozen=True)
class Text:
    """Decoded text, held as UTF-8 because that is what the parser reads."""

    content: bytes

    @classmethod
    def read(cls, file: Source, encoding: str | None) -> "Text":
        raw = read_bytes(file)
        if found := format_of(raw):
            raise found.refusal("delimited text")
        if isinstance(file, io.TextIOBase) and (encoding is None or codec_name(encoding)):
            encoding = "utf-8"  # it was decoded as it was read
        if encoding is None and raw.isascii() and b"\0" not in raw:
            return cls(_with_newlines(raw))  # there is nothing to decode
        return cls.of(decoded(raw, encoding))

    @classmethod
    def of(cls, text: str) -> "Text":
        # An accent stored apart from its letter would split a level in two, or hide a column.
        composed = unicodedata.normalize("NFC", text.removeprefix("\ufeff"))
        return cls(_with_newlines(composed.encode()))

    def after(self, skip: int) -> io.BytesIO:
        """A stream of what follows the first `skip` lines."""
        stream = io.BytesIO(self.content)
        for _ in islice(stream, skip):
            pass
        return stream

    def lines(self, skip: int) -> Iterator[str]:
        return map(bytes.decode, self.after(skip))


def _with_newlines(content: bytes) -> bytes:
    return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in content else content


@dataclass(frozen=True)
class Body:
    """The rows of a table, which start after line `skip`."""

    text: Text
    skip: int
    width: int
    sep: str
    quote: str
    notation: Notation
    strip: bool
    nrows: int | None

    def read(self, as_text: Set[int]) -> list[Any]:
        """The columns of the rows that are not blank: int64, float64, or else untouched text."""
        columns = self._parse(as_text)
        if _blank_rows(columns).any():
            # Only the text can tell a row of empty cells from a row of NA.
            columns = self._to_last_row()._parse(set(range(self.width)))
            is_kept = ~_blank_rows(columns)
            return [cells[is_kept] for cells in columns]
        unparsed = {
            position
            for position, values in enumerate(columns)
            if values.dtype.kind not in "if" or may_be_rounded(values)
        }
        return columns if unparsed <= as_text else self._parse(unparsed)

    def has_point(self) -> bool:
        """Whether any row has a point before a digit."""
        start = self.text.after(self.skip).tell()
        return _POINT.search(self.text.content, start) is not None

    def _to_last_row(self) -> "Body":
        """`nrows` counts cases, but pandas would count the rows of empty cells too."""
        if not self.nrows:
            return self
        rows = records_of(self.text.lines(self.skip), self.skip, self.sep, self.quote, self.nrows)
        end = self.text.after(rows[-1].line).tell() if rows else None
        return replace(self, text=Text(self.text.content[:end]), nrows=None)

    def _parse(self, as_text: Set[int]) -> list[Any]:
        start = self.text.after(self.skip).tell()
        end = self._end(start)
        parse = functools.partial(self._parse_piece, as_text)
        if self.nrows is None and len(pieces := self._pieces(start, end)) > 1:
            # A piece that ends inside a quoted cell fails. So does a faulty one, and only the
            # whole can tell on which line.
            with contextlib.suppress(pd.errors.ParserError):
                return [_joined(parts) for parts in zip(*_each(parse, pieces), strict=True)]
        try:
            return parse(slice(start, end))
        except pd.errors.ParserError as error:
            raise self._refusal(str(error)) from None

    def _end(self, start: int) -> int:
        """Spreadsheets end in rows of empty cells, for which `read` would take all as text."""
        content, blanks = self.text.content, b" \n" + self.sep.encode("ascii", "ignore")
        last = len(content.rstrip(blanks))
        return start if last <= start else content.find(b"\n", last) + 1 or len(content)

    def _refusal(self, fault: str) -> RStyleError:
        """pandas counts rows, the made-up one too, but a quoted cell may span lines."""
        if not (counts := re.search(r"fields in line (\d+), saw (\d+)", fault)):
            return unclosed_quote()
        row, found = map(int, counts.groups())
        lines = self.text.lines(self.skip)
        rows = records_of(lines, self.skip, self.sep, self.quote, row - 1, with_blank=True)
        return too_many_fields(rows[-1].line, found, self.width)

    def _pieces(self, start: int, stop: int) -> list[slice]:
        """Runs of whole lines, cut where the quotation marks so far come in pairs."""
        content, quote = self.text.content, self.quote.encode()
        size = max(_PIECE_BYTES, _BYTES_A_COLUMN * self.width)
        cuts, marks = [start], 0
        while end := content.find(b"\n", start + size, stop - 1) + 1:
            if quote and content.find(quote, start, end) >= 0:
                codes = np.frombuffer(content, np.uint8)[start:end]
                marks += int(np.count_nonzero(codes == quote[0]))
            if marks % 2 == 0:
                cuts.append(end)
            start = end
        return [slice(*ends) for ends in pairwise([*cuts, stop])]

    def _parse_piece(self, as_text: Set[int], piece: slice) -> list[Any]:
        # A made-up row goes first, since pandas treats the first row unlike the others: it makes
        # an index of any excess cells there, and shifts every row to the left. Its number must be
        # no code for missing, which would make doubles of every column of integers.
        filler = next(filterfalse(self.notation.is_gap, map(str, count())))
        first = (self.sep or " ").join([filler] * self.width).encode()
        lines = b"\n".join([first, memoryview(self.text.content)[piece]])
        missing = ["", *{"NA", *self.notation.missing}]
        table = pd.read_csv(
            io.BytesIO(lines),
            sep=self.sep or r"\s+",
            quotechar=self.quote or '"',
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            # It slows the parser by a quarter.
            skipinitialspace=self.strip and self.sep not in ("", " ") and b" " in lines,
            decimal=self.notation.dec,
            header=None,
            nrows=None if self.nrows is None else self.nrows + 1,
            dtype=dict.fromkeys(as_text, object),
            keep_default_na=False,
            na_values=dict.fromkeys(set(range(self.width)) - as_text, missing),
            low_memory=False,
            **_CORRECT_ROUNDING,
        )
        return [column.to_numpy()[1:] for _, column in table.items()]


def _joined(parts: Sequence[Any]) -> Any:
    """NumPy alone would round integers past 2**63."""
    are_numbers = all(part.dtype.kind in "if" for part in parts)
    return np.concatenate(parts, dtype=None if are_numbers else object)


def _blank_rows(columns: list[Any]) -> Mask:
    """Which rows have only white space or missing numbers."""
    blank = np.ones(len(columns[0]), dtype=bool)
    for column in columns:
        if column.dtype.kind in "if":
            blank &= np.isnan(column)
        else:
            blank[blank] = [pd.isna(cell) or not str(cell).strip() for cell in column[blank]]
        if not blank.any():
            break
    return blank
