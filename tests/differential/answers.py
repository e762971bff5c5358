"""What either system says to one step, and where two answers part."""

import itertools
import re
from dataclasses import dataclass

import numpy as np

NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?")
TOLERANCE = 1e-7
FLOOR = 0.01  # the share of a column's largest value below which errors count as absolute


@dataclass(frozen=True, kw_only=True)
class _Reply:
    stalled: bool = False  # R warned that an iteration did not converge


@dataclass(frozen=True)
class Refusal(_Reply):
    message: str
    crashed: bool = False  # an exception or a warning that is not rstyle's own


@dataclass(frozen=True)
class Text(_Reply):
    lines: tuple[str, ...]

    @classmethod
    def printed(cls, text: str) -> "Text":
        lines = "\n".join(line.rstrip() for line in text.split("\n")).strip("\n").split("\n")
        return cls(tuple(lines))

    @property
    def words(self) -> list[str]:
        return re.findall(r"[^\s,<]+", " ".join(self.lines))


@dataclass(frozen=True)
class Numbers(_Reply):
    values: np.ndarray  # always a matrix
    rows: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()


Answer = Refusal | Text | Numbers


def difference(ours: Answer, theirs: Answer) -> str | None:
    """How rstyle's answer differs from R's, if it does. Two refusals agree."""
    match ours, theirs:
        case Refusal(message, crashed=True), _:
            return f"rstyle crashes: {message}"
        case Refusal(), Refusal():
            return None
        case Refusal(message), _:
            return f"rstyle refuses: {message}"
        case _, Refusal(message):
            return f"R refuses: {message}"
        case Text(), Text():
            return _first_mismatch("line", ours.lines, theirs.lines)
        case Numbers(), Numbers():
            return _numeric_difference(ours, theirs)
    return None if _is_empty(ours) and _is_empty(theirs) else "one is text, and the other numbers"


def _is_empty(answer: Text | Numbers) -> bool:
    return not (answer.lines if isinstance(answer, Text) else answer.values.size)


def _numeric_difference(ours: Numbers, theirs: Numbers) -> str | None:
    if _is_empty(ours) and _is_empty(theirs):
        return None
    if ours.values.shape != theirs.values.shape:
        return f"shape {ours.values.shape}, in R {theirs.values.shape}"
    for axis in ("rows", "columns"):
        wanted = getattr(theirs, axis)
        if wanted and (found := _first_mismatch(f"{axis} label", getattr(ours, axis), wanted)):
            return found
    wrong = np.argwhere(apart(ours.values, theirs.values))
    if not len(wrong):
        return None
    row, column = wrong[0]
    return (
        f"{len(wrong)} of {ours.values.size} values, first [{row + 1}, {column + 1}]: "
        f"{ours.values[row, column]:.12g}, in R {theirs.values[row, column]:.12g}"
    )


def apart(ours: np.ndarray, theirs: np.ndarray, tolerance: float = TOLERANCE) -> np.ndarray:
    """The cells that differ by more than the tolerance."""
    largest = np.abs(theirs).max(axis=0, where=np.isfinite(theirs), initial=0)
    return ~np.isclose(ours, theirs, tolerance, tolerance * FLOOR * largest, equal_nan=True)


def agree_roughly(ours: Answer, theirs: Answer) -> bool:
    """Whether they differ only in their numbers, and only from about the fourth digit."""
    match ours, theirs:
        case Text(), Text():
            (words, numbers), (their_words, their_numbers) = _split(ours), _split(theirs)
            return words == their_words and np.allclose(numbers, their_numbers, rtol=1e-3, atol=0)
        case Numbers(values), Numbers(wanted) if values.shape == wanted.shape:
            return not apart(values, wanted, 1e-4).any()
    return False


def _split(text: Text) -> tuple[list[str], list[float]]:
    """The words with a blank for each number, and the numbers."""
    numbers = [float(word) for word in text.words if NUMBER.fullmatch(word)]
    return ["" if NUMBER.fullmatch(word) else word for word in text.words], numbers


def _first_mismatch(what: str, ours: tuple[str, ...], theirs: tuple[str, ...]) -> str | None:
    for position, (first, second) in enumerate(itertools.zip_longest(ours, theirs), 1):
        if first != second:
            return f"{what} {position}\n    rstyle: {first!r}\n    R:      {second!r}"
    return None
