"""A delimited file's text, and pandas' parser run over it."""

import contextlib
import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import islice, pairwise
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
        content, start = self.text.content, self.text.after(self.skip).tell()

        def parse(piece: slice) -> list[Any]:
            return self._parse_piece(content[piece], as_text)

        if self.nrows is None and len(pieces := self._pieces(start)) > 1:
            # A piece that ends inside a quoted cell fails. So does a faulty one, and only the
            # whole can tell on which line.
            with contextlib.suppress(RStyleError):
                parsed = list(_each(parse, pieces))
                filled = [columns for columns in parsed if len(columns[0])] or parsed
                return [_joined(parts) for parts in zip(*filled, strict=True)]
        return parse(slice(start, None))

    def _pieces(self, start: int) -> list[slice]:
        """Runs of whole lines, cut where the quotation marks so far come in pairs."""
        content, quote = self.text.content, self.quote.encode()
        size = max(_PIECE_BYTES, _BYTES_A_COLUMN * self.width)
        cuts, marks = [start], 0
        while end := content.find(b"\n", start + size) + 1:
            if quote and content.find(quote, start, end) >= 0:
                codes = np.frombuffer(content, np.uint8)[start:end]
                marks += int(np.count_nonzero(codes == quote[0]))
            if marks % 2 == 0:
                cuts.append(end)
            start = end
        return [slice(*ends) for ends in pairwise([*cuts, None])]

    def _parse_piece(self, lines: bytes, as_text: Set[int]) -> list[Any]:
        # Spreadsheets end in rows of empty cells, for which `read` would take every cell as text.
        last = len(lines.rstrip(b" \n" + self.sep.encode("ascii", "ignore")))
        lines = lines[: lines.find(b"\n", last) + 1 or None] if last else b""
        missing = ["", *{"NA", *self.notation.missing}]
        try:
            table = pd.read_csv(
                io.BytesIO(lines),
                sep=self.sep or r"\s+",
                quotechar=self.quote or '"',
                quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
                # It slows the parser by a quarter.
                skipinitialspace=self.strip and self.sep not in ("", " ") and b" " in lines,
                decimal=self.notation.dec,
                header=None,
                names=range(self.width),
                nrows=self.nrows,
                dtype=dict.fromkeys(as_text, object),
                keep_default_na=False,
                na_values=dict.fromkeys(set(range(self.width)) - as_text, missing),
                low_memory=False,
                **_CORRECT_ROUNDING,
            )
        except pd.errors.ParserError as error:
            if counts := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", str(error)):
                expected, line, found = map(int, counts.groups())
                raise too_many_fields(self.skip + line, found, expected) from None
            raise unclosed_quote() from error
        # pandas makes an index of the first row's excess, and shifts every row to the left.
        if len(table) and not table.index.equals(pd.RangeIndex(len(table))):
            line = self.skip + 1 + lines.count(b"\n", 0, len(lines) - len(lines.lstrip(b" \n")))
            raise too_many_fields(line, self.width + table.index.nlevels, self.width)
        return [column.to_numpy() for _, column in table.items()]


def _joined(parts: Sequence[Any]) -> Any:
    """NumPy alone would make numbers of logical values."""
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
