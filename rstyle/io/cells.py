"""What the text of a column means: numbers, logical values, dates or words."""

import functools
import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.errors import RStyleError, warn
from rstyle.io.integers import integer_column
from rstyle.io.sources import refusing
from rstyle.printing.collation import collation_key
from rstyle.rlang.values import LONG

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

    @classmethod
    def of(cls, dec: str, thousands: str | None, na_strings: Any) -> "Notation":
        """From a reader's arguments."""
        if dec == thousands:
            raise RStyleError(f"dec= and thousands= cannot both be {dec!r}.")
        marks = na_strings if pd.api.types.is_list_like(na_strings) else [na_strings]
        return cls(dec, thousands, frozenset(str(m).strip() for m in marks if m is not None))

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
        if text in self._gaps:
            return True
        # The code -99 is also written -99.0.
        return bool(self._codes) and self.is_number(text) and self._value(text) in self._codes

    def without_gaps(self, texts: Iterable[str]) -> list[str]:
        """The cells that are not missing, in a column that is not text."""
        is_gap = self.is_gap if self._codes else self._gaps.__contains__
        return list(filterfalse(is_gap, texts))

    @functools.cached_property
    def _gaps(self) -> frozenset[str]:
        return self.missing | {"", "NA"}

    @functools.cached_property
    def _codes(self) -> set[float]:
        values = map(self._value, filter(self.is_number, self.missing))
        return {value for value in values if abs(value) < LONG}

    def _value(self, text: str) -> float:
        return float(_plain(text).translate(self._to_python))

    @functools.cached_property
    def _to_python(self) -> dict[int, int | None]:
        return str.maketrans(self.dec, ".", self._group_marks)

    def fits(self, texts: Iterable[str]) -> bool:
        """Whether the cells could be a column of numbers."""
        unusual = filterfalse(self._number.fullmatch, texts)
        return all(self.is_gap(text) or self.is_number(text) for text in unusual)

    def numbers(self, texts: Sequence[str], as_doubles: bool = False) -> Any:
        """Integers if all are written as such, else doubles. None if digits would be lost."""
        spelt = ["nan" if self.is_gap(t) else _plain(t).translate(self._to_python) for t in texts]
        try:
            whole = [None if text in ("nan", "NaN") else int(text) for text in spelt]
        except ValueError:
            as_doubles = True
        if not as_doubles:
            if (exact := integer_column(whole)) is not None:
                return exact
            if any(len(text.strip("+-0")) > sys.float_info.dig for text in spelt):
                return None
        return np.array(list(map(float, spelt)))


POINT = Notation(".")
GROUPED_BY_COMMAS, GROUPED_BY_POINTS = Notation(".", ","), Notation(",", ".")


def is_any_number(text: str) -> bool:
    """Whether the cell is a number with either decimal mark."""
    return GROUPED_BY_COMMAS.is_number(text) or GROUPED_BY_POINTS.is_number(text)


def check_marks(**marks: object) -> None:
    for name, mark in marks.items():
        pattern = r"[^\r\n]?" if name in ("sep", "quote") else r"[^\w\r\n]"
        if mark is not None and not (isinstance(mark, str) and re.fullmatch(pattern, mark)):
            raise RStyleError(f"{name}= must be one character, not {mark!r}.")


def implied_decimal_mark(thousands: str | None) -> str | None:
    return {".": ",", ",": "."}.get(thousands or "")


def convert(
    name: str, cells: Any, notation: Notation, kind: str | None, as_factor: bool, strip: bool
) -> Any:
    """A column of text as the R class `kind`, or as the first class that fits all its cells."""
    codes, distinct = pd.factorize(cells)
    trimmed = list(map(str.strip, distinct.tolist()))
    filled = notation.without_gaps(trimmed)
    kind = kind or _class_of(name, filled, notation)
    as_words = "factor" if as_factor else "character"
    if kind is None:
        _mention_near_twins(name, filled, as_words)
        kind = as_words
    if kind in ("number", "numeric", "integer"):
        _require(name, kind, [text for text in filled if not notation.is_number(text)])
        values = notation.numbers(trimmed, as_doubles=kind == "numeric")
        if values is not None:
            if kind == "integer" and len(fractions := np.flatnonzero(_has_fraction(values))):
                fraction = trimmed[fractions[0]]
                raise RStyleError(f"Column '{name}' cannot be integer: it has '{fraction}'.")
            return values[codes]
        # Integers too long for any type of number are identifiers.
        kind, notation = as_words, replace(notation, missing=notation.missing | {"", "NA"})
    if kind == "logical":
        _require(name, kind, [text for text in filled if text not in _TRUTHS])
        truths = [None if notation.is_gap(text) else _TRUTHS[text] for text in trimmed]
        return pd.array(truths, dtype="boolean" if None in truths else bool)[codes]
    if kind in ("Date", "POSIXct"):
        return _dates(name, [None if notation.is_gap(text) else text for text in trimmed])[codes]
    words = [
        None if text in notation.missing else text for text in (trimmed if strip else distinct)
    ]
    if kind == "factor":
        levels = sorted({word for word in words if word is not None}, key=collation_key)
        return pd.Categorical(words, levels)[codes]
    return pd.Series(words).array.take(codes)


def _dates(name: str, texts: list[str | None]) -> Any:
    with refusing(f"column '{name}' as dates"):
        dates = pd.to_datetime(texts, format="ISO8601", errors="coerce")
    for text, is_unread in zip(texts, dates.isna(), strict=True):
        if text and is_unread:
            raise RStyleError(
                f"Cannot read column '{name}' as dates: it has '{text}'. They must be written as "
                "2024-12-31."
            )
    return dates.array


def _has_fraction(values: Any) -> Any:
    return values.dtype.kind == "f" and np.abs(np.modf(values)[0]) > 0


def _mention_near_twins(name: str, words: list[str], kind: str) -> None:
    """Two spellings may be one category or two, and only the user knows which."""
    first_spelling: dict[str, str] = {}
    for word in words if len(words) <= _MOST_CATEGORIES else ():
        plain = unicodedata.normalize("NFKC", word).casefold().removesuffix(".")
        if len(plain) > 1 and (twin := first_spelling.setdefault(plain, word)) != word:
            warn(
                f"Column '{name}' has both '{twin}' and '{word}', which count as two levels. Mend "
                f"the file if they are one, or pass colClasses={ {name: kind} } if not."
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
        as_text = f"colClasses={ {name: 'character'} }"
        way_out = (
            f"Pass thousands='.' if points group digits, or {as_text} if these are codes."
            if all(map(GROUPED_BY_POINTS.is_number, filled))
            else f"Mend the file, or pass {as_text} if these are codes."
        )
        raise RStyleError(
            f"Column '{name}' has the number '{stray}', but the decimal mark is a comma. {way_out}"
        )
    return None


def _require(name: str, kind: str, misfits: list[str]) -> None:
    if not misfits:
        return
    # To call "1,234" or "$5" missing would drop the very values that were meant.
    is_word = kind != "logical" and not any(map(str.isdigit, "".join(misfits)))
    way_out = " If that marks a missing value, add it to na_strings=." if is_word else ""
    if kind != "logical" and all(map(is_any_number, misfits)):
        way_out = " Say what its marks mean, with dec= and thousands=."
    raise RStyleError(f"Column '{name}' cannot be {kind}: it has '{misfits[0]}'.{way_out}")
