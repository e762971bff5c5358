"""A delimited file's text, and pandas' parser run over it."""

import csv
import io
import re
import unicodedata
import warnings
from collections.abc import Iterator, Set
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Mask
from rstyle.io.cells import Notation
from rstyle.io.encodings import codec_name, decoded
from rstyle.io.formats import format_of
from rstyle.io.integers import may_be_rounded
from rstyle.io.layout import records_of, too_many_fields, unclosed_quote
from rstyle.io.sources import Source, read_bytes

# Before 3.1, pandas' default converter can be wrong in the last bit.
_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
_CORRECT_ROUNDING = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}
_POINT = re.compile(rb"\.[0-9]")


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
        return cls.of(decoded(raw, encoding))

    @classmethod
    def of(cls, text: str) -> "Text":
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        # An accent stored apart from its letter would split a level in two, or hide a column.
        return cls(unicodedata.normalize("NFC", text.removeprefix("\ufeff")).encode())

    def after(self, skip: int) -> io.BytesIO:
        """A stream of what follows the first `skip` lines."""
        stream = io.BytesIO(self.content)
        for _ in islice(stream, skip):
            pass
        return stream

    def lines(self, skip: int) -> Iterator[str]:
        return map(bytes.decode, self.after(skip))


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
        numeric = set(range(self.width)) - as_text
        try:
            # A column of mixed types is read again as text, so pandas need not warn of it.
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                table = pd.read_csv(
                    self.text.after(self.skip),
                    sep=self.sep or r"\s+",
                    quotechar=self.quote or '"',
                    quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
                    skipinitialspace=self.strip and self.sep != " ",
                    decimal=self.notation.dec,
                    header=None,
                    names=range(self.width),
                    nrows=self.nrows,
                    dtype=dict.fromkeys(as_text, object),
                    keep_default_na=False,
                    na_values={
                        position: ["", "NA", *self.notation.missing] for position in numeric
                    },
                    **_CORRECT_ROUNDING,
                )
        except pd.errors.ParserError as error:
            if counts := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", str(error)):
                expected, line, found = map(int, counts.groups())
                raise too_many_fields(self.skip + line, found, expected) from None
            raise unclosed_quote() from error
        return [column.to_numpy() for _, column in table.items()]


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
