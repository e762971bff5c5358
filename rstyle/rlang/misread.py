"""Recognises a column of numbers that was read as text, which must not pass for a factor."""

import math
import re

from rstyle.core.errors import RStyleError, listing
from rstyle.rlang.values import Coded, Text

COUNTED_ROWS = 100  # a message counts up to here, which a Dask frame's sample allows too
_FEWEST_NUMBERS = 21  # fewer distinct ones may well be the codes of categories

_DIGIT = re.compile(r"\d")
_DIGITS = r"(\d+(\.\d*)?|\.\d+)"
_NUMBER = re.compile(rf"\s*[-+]?{_DIGITS}([eE][-+]?\d+)?\s*")
_WITH_COMMA = re.compile(r"\s*[-+]?\d[\d.]*(,\d+)+(\.\d+)?\s*")
# A unit in letters must stand apart or follow a fraction, since 12a is more likely a name.
_WITH_UNIT = re.compile(
    r"""\s*[-+]?(?: [A-Z]{0,2}[$€£¥₹]\s?[-+]?\d[\d.,]*[kKmM]?
                   | \d[\d.,]*\s?(?:[$€£¥₹%‰]|°[CF]?)
                   | (?:\d[\d.,]*\s|\d+[.,]\d+)[^\W\d_][^\s\d]{0,9}
                   | \(\d[\d.,]*\) | \d[\d.,]*-  # an accountant's negative
                 )\s*""",
    re.VERBOSE,
)
_MISSING_MARKS = {
    *("", ".", "..", "...", "-", "--", "–", "—", "?", "*"),
    *("na", "n/a", "n.a.", "nan", "null", "missing", "#n/a", "#na", "#null!", "#value!", "#div/0!"),
}


def as_number(text: str) -> float:
    """The number that the text spells, or NaN."""
    return float(text) if _NUMBER.fullmatch(text) or text in ("Inf", "-Inf") else math.nan


def words_in(text: Coded) -> dict[str, int]:
    """The strings that occur and are not numbers, with how often each does."""
    counted = zip(text.levels, text.counts().tolist(), strict=True)
    return {level: count for level, count in counted if count and not _NUMBER.fullmatch(level)}


def rows_counted(count: int) -> str:
    if count > COUNTED_ROWS:
        return f"over {COUNTED_ROWS} rows"
    return f"{count} row{'s' * (count != 1)}"


def marks_missing(word: str) -> bool:
    return word.strip().lower() in _MISSING_MARKS


def _refuse_measurements(text: Text) -> None:
    """Whole numbers held as text may be codes, such as postal ones; many fractions are not."""
    present = [text.levels[level] for level in text.counts().nonzero()[0]]
    fractions = [level for level in present if not float(level).is_integer()]
    if fractions and len(present) >= _FEWEST_NUMBERS:
        raise RStyleError(
            f"it holds numbers as text, such as {listing(fractions, 3)}. Convert it with "
            "as.numeric() or, if the values are categories, wrap it in factor()."
        )


def _without_units(units: list[str]) -> str:
    """Stripping the text is safe only if it is the same in every cell, and carries no sign."""
    spellings = {re.sub(r"^\s*[-+]|[-+](?=\d)|[\d.,\s]", "", word) for word in units}
    if any(mark in spelling for spelling in spellings for mark in "(-"):
        first = "Write negative amounts, such as (5) or 5-, as -5, take any unit off"
    elif len(spellings) > 1:
        first = f"Bring {listing(sorted(spellings))} to one unit, take that off"
    else:
        first = "Take the unit off"
    return f"{first}, and convert the column with pd.to_numeric()."


def refuse_misread_numbers(text: Text) -> None:
    """Refuse numbers that marks for missing, commas, units or a few stray cells have made text."""
    if not _DIGIT.search("".join(text.levels)):
        return
    words, counts = words_in(text), text.counts()
    numbers = int((counts > 0).sum()) - len(words)
    only_numbers = not words
    if only_numbers:
        _refuse_measurements(text)
        # What made it text may lie in a row that was left out, such as a row of units.
        words = {level: 0 for level in text.levels if not _NUMBER.fullmatch(level)}
    commas = [word for word in words if _WITH_COMMA.fullmatch(word)]
    units = [word for word in words if _WITH_UNIT.fullmatch(word)]
    marks = [word for word in words if marks_missing(word)]
    only_marks = (numbers or commas) and len(commas) + len(marks) == len(words)
    strays = sum(words[word] for word in words.keys() - units)
    distinct, rows = numbers + len(units), counts.sum()
    mostly_numbers = distinct >= _FEWEST_NUMBERS and strays < rows / 10
    a_number_a_row = distinct > max(7, rows / 2) and strays < rows / 5  # so they are no categories
    if not (words and (mostly_numbers or a_number_a_row or (only_marks and not only_numbers))):
        return
    if units:
        way_out = _without_units(units)
    elif commas:
        way_out = 'Read the file with dec="," or thousands=",", whichever the comma means.'
    elif any(map(str.isdigit, "".join(words))):  # to make it missing would lose a real value
        way_out = "Correct those cells."
    else:
        # na_strings= replaces the default, so that is named again.
        strings = list(dict.fromkeys(["NA", *list(words)[:8]]))
        way_out = f"If that marks a missing value, read the file with na_strings={strings}."
    raise RStyleError(
        f"it holds numbers, but is text because of {listing(units or commas or words)}. {way_out} "
        "If the values are categories, wrap the variable in factor()."
    )
