"""What either system says to one step, and where two answers part."""

import itertools
import re
from dataclasses import dataclass

import numpy as np

NUMBER = re.compile(r"(?<![\w.])-?[0-9]+(?:\.[0-9]+)?(?:e[-+][0-9]+)?(?![\w.])")
TOLERANCE = 1e-7
FLOOR = 0.01  # the share of a column's largest value below which errors count as absolute
_TINY = np.finfo(float).tiny  # below it a number has lost its digits


@dataclass(frozen=True, kw_only=True)
class _Reply:
    departures: tuple[str, ...] = ()  # those that took effect, in the amended R


@dataclass(frozen=True)
class Refusal(_Reply):
    message: str
    crashed: bool = False  # an exception or a warning that is not rstyle's own
    due: bool = False  # a departure found its cause; the message is a pattern for rstyle's


@dataclass(frozen=True)
class Text(_Reply):
    lines: tuple[str, ...]

    @classmethod
    def printed(cls, text: str) -> "Text":
        lines = "\n".join(line.rstrip() for line in text.split("\n")).strip("\n").split("\n")
        return cls(tuple(lines))


@dataclass(frozen=True)
class Numbers(_Reply):
    values: np.ndarray  # always a matrix
    rows: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    slack: tuple[float, ...] = ()  # by rows, where R knows each value only to within so much


Answer = Refusal | Text | Numbers


def difference(ours: Answer, theirs: Answer) -> str | None:
    """How rstyle's answer differs from R's, if it does. Two refusals agree."""
    match ours, theirs:
        case Refusal(message, crashed=True), _:
            return f"rstyle crashes: {message}"
        case Refusal(message), Refusal(words, due=True) if not re.search(words, message):
            return f"rstyle refuses without saying {words!r}: {message}"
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
    slack = np.reshape(theirs.slack, theirs.values.shape) if theirs.slack else 0
    wrong = np.argwhere(apart(ours.values, theirs.values, slack))
    if not len(wrong):
        return None
    row, column = wrong[0]
    return (
        f"{len(wrong)} of {ours.values.size} values, first [{row + 1}, {column + 1}]: "
        f"{ours.values[row, column]:.12g}, in R {theirs.values[row, column]:.12g}"
    )


def apart(ours: np.ndarray, theirs: np.ndarray, slack: np.ndarray | float = 0) -> np.ndarray:
    """The cells that differ by more than the tolerance."""
    largest = np.abs(theirs).max(axis=0, where=np.isfinite(theirs), initial=0)
    with np.errstate(invalid="ignore", over="ignore"):
        allowed = TOLERANCE * abs(theirs) + TOLERANCE * FLOOR * largest + _TINY + slack
        close = np.isfinite(theirs) & (abs(ours - theirs) <= allowed)
    return ~(close | (ours == theirs) | np.isnan(ours) & np.isnan(theirs))


def _first_mismatch(what: str, ours: tuple[str, ...], theirs: tuple[str, ...]) -> str | None:
    for position, (first, second) in enumerate(itertools.zip_longest(ours, theirs), 1):
        if first != second:
            return f"{what} {position}\n    rstyle: {first!r}\n    R:      {second!r}"
    return None
