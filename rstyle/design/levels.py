"""Turning any vector into text or a factor, with R's labels in R's order."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from rstyle.core.arrays import Ints
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.design.conversion import label_of, text_of, to_array
from rstyle.design.values import Coded, Factor, Logical, Numeric, Text, Times, Value, all_integers
from rstyle.rformat.collation import collation_key
from rstyle.rformat.numbers import as_character

MAX_LEVELS = 50_000
TRUTH_LEVELS = ("FALSE", "TRUE")

_NUMBER = re.compile(r"\s*[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?\s*")
_NUMBER_WITH_COMMA = re.compile(r"\s*[-+]?\d[\d.]*(,\d+)+(\.\d+)?\s*")
_MISSING_MARKS = {
    *("", ".", "..", "...", "-", "--", "–", "—", "?", "*"),
    *("na", "n/a", "n.a.", "nan", "null", "missing", "#n/a", "#na", "#null!", "#value!", "#div/0!"),
}


def as_coded(value: Value) -> Coded:
    """R's `as.character`. Numbers and dates get their levels in increasing order."""
    if isinstance(value, Coded):
        return value
    if isinstance(value, Logical):
        return Text(np.where(value.missing(), -1, value.values).astype(np.intp), TRUTH_LEVELS)
    if not isinstance(value, Numeric | Times):
        raise RStyleError(f"it is {value.kind}, which has no levels.")
    distinct = np.sort(pd.unique(value.values))
    codes = distinct.searchsorted(value.values)
    if len(distinct) and np.isnan(distinct[-1]):
        distinct = distinct[:-1]
        codes[codes == len(distinct)] = -1
    _require_few(len(distinct))
    if isinstance(value, Times) and not value.span:
        stamps = pd.Index(to_array(replace(value, values=distinct)))
        return text_of(codes, list(map(label_of, stamps)))
    return text_of(codes, [_spelling(x, all_integers(value)) for x in distinct.tolist()])


def _spelling(x: float, integer: bool) -> str:
    if not (integer and x.is_integer()):
        return as_character(x)
    if abs(x) >= 2**53:
        raise RStyleError(
            "its integers are too long to tell apart. Use .astype(str) on the column."
        )
    return str(int(x))


def _require_few(count: int) -> None:
    if count > MAX_LEVELS:
        raise RStyleError(
            f"it has {count:,} distinct values, past the limit of {MAX_LEVELS:,} levels. "
            "If it identifies the rows, leave it out of the formula."
        )


def as_factor(value: Value) -> Factor:
    """R's `factor`: the values that occur, sorted; a factor keeps its order."""
    coded = as_coded(value)
    present = coded.counts().nonzero()[0].tolist()
    _require_few(len(present))
    if isinstance(value, Text):
        present.sort(key=lambda level: collation_key(coded.levels[level]))
    if isinstance(value, Factor) and value.contrasts and len(present) < len(value.levels):
        absent = (value.levels[level] for level in (value.counts() == 0).nonzero()[0])
        warn(f"No row has the level {listing(absent)}, so C()'s contrasts give way to the default.")
    return with_levels(coded, present)


def with_levels(coded: Coded, kept: list[int]) -> Factor:
    """Only these levels, in this order. Other rows become missing, and contrasts lapse."""
    factor = coded if isinstance(coded, Factor) else Factor(coded.values, coded.levels)
    if kept == list(range(len(coded.levels))):
        return factor
    positions = np.full(len(coded.levels), -1)
    positions[kept] = np.arange(len(kept))
    return replace(
        factor,
        values=coded.lookup(positions, -1),
        levels=tuple(coded.levels[level] for level in kept),
        contrasts=None,
        categories=None if factor.categories is None else factor.categories[kept],
    )


def codes_among(value: Value, levels: Sequence[str], strict: bool) -> Ints:
    """Each row's position among `levels`. Another label is missing or, if `strict`, refused."""
    coded = as_coded(value)
    if coded.levels == levels:
        return coded.values
    position = {level: i for i, level in enumerate(levels)}
    found = np.array([position.get(level, -1) for level in coded.levels], dtype=np.intp)
    if strict and len(new := ((found < 0) & (coded.counts() > 0)).nonzero()[0]):
        raise RStyleError(
            f"it has the new level {listing(coded.levels[level] for level in new)}, which the fit "
            f"never saw. Its levels are {listing(levels)}: recode or drop the other rows."
        )
    return coded.lookup(found, -1)


def as_number(text: str) -> float:
    """The number that the text spells, or NaN."""
    return float(text) if _NUMBER.fullmatch(text) or text in ("Inf", "-Inf") else np.nan


def refuse_misread_numbers(text: Text) -> None:
    """Refuse a column of numbers that a stray cell has turned into text."""
    counts = dict(zip(text.levels, text.counts().tolist(), strict=True))
    present = [level for level, count in counts.items() if count]
    words = [level for level in present if not _NUMBER.fullmatch(level)]
    commas = [word for word in words if _NUMBER_WITH_COMMA.fullmatch(word)]
    marks = [word for word in words if word.strip().lower() in _MISSING_MARKS]
    numbers = len(present) - len(words)
    only_marks = (numbers or commas) and len(commas) + len(marks) == len(words)
    mostly_numbers = (
        numbers > 20 and sum(map(counts.__getitem__, words)) < sum(counts.values()) / 10
    )
    if not words or not (only_marks or mostly_numbers):
        return
    if commas:
        way_out = 'Read the file with dec="," or thousands=",", whichever the comma means.'
    else:
        way_out = f"If that marks a missing value, read the file with na_strings={words[:8]!r}."
    raise RStyleError(
        f"it holds numbers, but is text because of {listing(commas or words)}. {way_out} "
        "If the values are categories, wrap the variable in factor()."
    )
