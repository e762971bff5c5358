"""A delimited file's text, and pandas' parser run over it."""

import csv
import io
import re
import unicodedata
import warnings
from collections.abc import Iterator, Set
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from rstyle.core.arrays import Mask
from rstyle.core.errors import RStyleError
from rstyle.io.cells import Notation
from rstyle.io.layout import too_many_fields, unclosed_quote

# Before 3.1, pandas' default converter can be wrong in the last bit.
_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
_CORRECT_ROUNDING = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}


@dataclass(frozen=True)
class Text:
    """Decoded text, held as UTF-8 because that is what the parser reads."""

    content: bytes

    @classmethod
    def decode(cls, raw: bytes, encoding: str) -> "Text":
        try:
            text = raw.decode(encoding)
        except LookupError:
            raise RStyleError(
                f"encoding={encoding!r} is unknown. Try 'cp1252' or 'utf-16'."
            ) from None
        except UnicodeError:
            text = "\0"
        if "\0" in text:
            raise RStyleError(
                f"The file is not {encoding} text. If it is text, name its encoding: Excel on "
                "Windows often saves encoding='cp1252' or encoding='utf-16'."
            )
        return cls.of(text)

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

    def read(self, as_text: Set[int]) -> pd.DataFrame:
        """The rows that are not blank. A column is int64 or float64, or else untouched text."""
        table = self._parse(as_text)
        if _blank_rows(table).any():
            # Only the text can tell a row of empty cells from a row of NA.
            table = self._parse(set(range(self.width)))
            return table[~_blank_rows(table)]
        unparsed = {position for position, dtype in table.dtypes.items() if dtype.kind not in "if"}
        return table if unparsed <= as_text else self._parse(unparsed)

    def _parse(self, as_text: Set[int]) -> pd.DataFrame:
        numeric = set(range(self.width)) - as_text
        try:
            # A column of mixed types is read again as text, so pandas need not warn of it.
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                return pd.read_csv(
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


def _blank_rows(table: pd.DataFrame) -> Mask:
    """Which rows have only white space or missing numbers."""
    blank = np.ones(len(table), dtype=bool)
    for _, column in table.items():
        if column.dtype.kind in "if":
            blank &= np.isnan(column.to_numpy())
        else:
            blank[blank] = [
                pd.isna(cell) or not str(cell).strip() for cell in column.to_numpy()[blank]
            ]
        if not blank.any():
            break
    return blank
