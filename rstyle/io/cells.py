"""What the text of a column means: numbers, logical values, dates or words."""

import functools
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.errors import RStyleError, warn
from rstyle.io.sources import refusing
from rstyle.rformat.collation import collation_key

CLASSES = ("character", "factor", "numeric", "integer", "logical", "Date", "POSIXct", "NULL")
_MOST_CATEGORIES = 100  # a column with more values is taken for free text

_TRUTHS = dict.fromkeys(("T", "TRUE", "True", "true"), True)
_TRUTHS |= dict.fromkeys(("F", "FALSE", "False", "false"), False)

# Full-width forms, the minus sign, and the spaces that spreadsheets put between digits.
_TO_ASCII = {code + 0xFEE0: chr(code) for code in range(0x21, 0x7F)}
_TO_ASCII |= {ord("−"): "-"} | dict.fromkeys(map(ord, "\xa0\u2009\u202f"), " ")


def _plain(text: str) -> str:
    return text if text.isascii() else text.translate(_TO_ASCII)


@dataclass(frozen=True)
class Notation:
    """How a file writes numbers and missing values."""

    dec: str = "."
    thousands: str | None = None
    missing: frozenset[str] = frozenset({"NA"})

    @functools.cached_property
    def _number(self) -> re.Pattern[str]:
        dec, marks = re.escape(self.dec), re.escape(self._group_marks)
        whole = rf"(?:[0-9]+|[0-9]{{1,3}}(?:[{marks}][0-9]{{3}})+)"
        digits = rf"(?:{whole}(?:{dec}[0-9]*)?|{dec}[0-9]+)(?:e[-+]?[0-9]+)?"
        return re.compile(
            rf"[-+]?(?:{digits}|inf|infinity)|(?-i:NaN|nan)", re.IGNORECASE | re.ASCII
        )

    @property
    def _group_marks(self) -> str:
        # A space between groups of three digits can mean nothing else.
        return " " + (self.thousands or "")

    def is_number(self, text: str) -> bool:
        return self._number.fullmatch(_plain(text)) is not None

    def is_gap(self, text: str) -> bool:
        """Whether the cell is missing, in a column that is not text."""
        return text in ("", "NA") or text in self.missing

    def fits(self, texts: Iterable[str]) -> bool:
        """Whether the cells could be a column of numbers."""
        return all(self.is_gap(text) or self.is_number(text) for text in texts)

    def numbers(self, texts: Sequence[str]) -> Any:
        """Integers if all are written as such and fit, else doubles."""
        to_python = str.maketrans(self.dec, ".", self._group_marks)
        spelt = ["nan" if self.is_gap(t) else _plain(t).translate(to_python) for t in texts]
        try:
            return np.array(list(map(int, spelt)), dtype=np.int64)
        except (ValueError, OverflowError):
            return np.array(list(map(float, spelt)))


POINT = Notation(".")
GROUPED_BY_COMMAS, GROUPED_BY_POINTS = Notation(".", ","), Notation(",", ".")


def convert(
    name: str, cells: pd.Series, notation: Notation, kind: str | None, as_factor: bool, strip: bool
) -> Any:
    """A column of text as the R class `kind`, or as the first class that fits all its cells."""
    codes, distinct = pd.factorize(cells.to_numpy())
    trimmed = [text.strip() for text in distinct]
    filled = [text for text in trimmed if not notation.is_gap(text)]
    kind = kind or _class_of(name, filled, notation)
    if kind is None:
        _mention_near_twins(name, filled)
        kind = "factor" if as_factor else "character"
    if kind in ("number", "numeric", "integer"):
        _require(name, kind, [text for text in filled if not notation.is_number(text)])
        values = notation.numbers(trimmed)
        if kind == "integer":
            _require(name, kind, [t for t, v in zip(trimmed, values, strict=True) if v % 1 > 0])
        return values[codes].astype(float if kind == "numeric" else values.dtype)
    if kind == "logical":
        _require(name, kind, [text for text in filled if text not in _TRUTHS])
        truths = [None if notation.is_gap(text) else _TRUTHS[text] for text in trimmed]
        return pd.array(truths, dtype="boolean" if None in truths else bool)[codes]
    if kind in ("Date", "POSIXct"):
        with refusing(f"column '{name}' as dates", "They must be written as 2024-12-31."):
            dates = [None if notation.is_gap(text) else text for text in trimmed]
            return pd.to_datetime(dates, format="ISO8601").array[codes]
    words = [
        None if text in notation.missing else text for text in (trimmed if strip else distinct)
    ]
    if kind == "factor":
        levels = sorted({word for word in words if word is not None}, key=collation_key)
        return pd.Categorical(words, levels)[codes]
    return pd.Series(words).array.take(codes)


def _mention_near_twins(name: str, words: list[str]) -> None:
    """Two spellings may be one category or two, and only the user knows which."""
    first_spelling: dict[str, str] = {}
    for word in words if len(words) <= _MOST_CATEGORIES else ():
        plain = unicodedata.normalize("NFKC", word).casefold().removesuffix(".")
        if len(plain) > 1 and (twin := first_spelling.setdefault(plain, word)) != word:
            warn(
                f"Column '{name}' has both '{twin}' and '{word}', which count as two levels. Mend "
                f"the file if they are one, or pass colClasses={{'{name}': 'character'}} if not."
            )
            return


def _class_of(name: str, filled: list[str], notation: Notation) -> str | None:
    if all(map(notation.is_number, filled)):
        return "number"
    # A column of nothing but "F" is more often a sex than a truth value.
    if all(text in _TRUTHS for text in filled) and set(filled) not in ({"F"}, {"T"}):
        return "logical"
    numbers = (POINT.is_number(text) or GROUPED_BY_POINTS.is_number(text) for text in filled)
    if notation.dec == "," and all(numbers):
        stray = next(text for text in filled if not notation.is_number(text))
        raise RStyleError(
            f"Column '{name}' has the number '{stray}', but the decimal mark is a comma. Pass "
            f"thousands='.' if points group digits, or colClasses={{'{name}': 'character'}}."
        )
    return None


def _require(name: str, kind: str, misfits: list[str]) -> None:
    if misfits:
        raise RStyleError(
            f"Column '{name}' cannot be {kind}: it has '{misfits[0]}'. "
            "If that marks a missing value, add it to na_strings=."
        )
