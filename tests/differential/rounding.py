"""Tells whether a difference is rounding: R's own answer moves as far when the data barely do.

Each number is judged alone, so one that is rounding error excuses no other, and no word or label.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np

from .answers import NUMBER, Answer, Numbers, Text, apart, difference

REPEATS = 8
_MARGIN = 2  # a few repeats underestimate the range over which an answer can move
_HUGE = 1e9  # a quotient by rounding error
_STARS = re.compile(r" (\*{1,3}|\.)$", re.MULTILINE)
_CELL = re.compile(rf"{NUMBER.pattern}|\bNaN\b|\bNA\b|-?\bInf\b")


def is_rounding(ours: Answer, expected: Answer, nudged: Sequence[Answer]) -> bool:
    in_r = [answer for answer in (expected, *nudged) if type(answer) is type(ours)]
    if isinstance(ours, Numbers):
        return _values_are_rounding(ours, in_r)
    return isinstance(ours, Text) and _printout_is_rounding(ours, in_r)


def _values_are_rounding(ours: Numbers, in_r: list[Numbers]) -> bool:
    alike = [
        each.values
        for each in in_r
        if each.values.shape == ours.values.shape
        and not difference(replace(ours, values=each.values), each)
    ]
    if not alike:
        return False
    equal = ~np.all([apart(ours.values, each) for each in alike], axis=0)
    return bool((equal | _within_range(ours.values, np.array(alike))).all())


def _printout_is_rounding(ours: Text, in_r: list[Text]) -> bool:
    """1e-17 in place of 0 changes the notation and the width of what is printed with it."""
    if any(ours.lines == each.lines for each in in_r):
        return True
    words, cells = _split(ours)
    in_r = [each for each in in_r if _split(each)[0] == words]
    alike = [_split(each)[1] for each in in_r]
    if len(set(map(tuple, alike))) < 2 or not _is_laid_out_alike(ours, in_r[0]):
        return False
    mine, theirs = _read(cells), np.array([_read(each) for each in alike])
    same = (np.array(cells) == np.array(alike)).any(axis=0)
    unsteady = (np.array(alike) != alike[0]).any(axis=0)
    units, their_units = _last_places(cells), np.array([_last_places(each) for each in alike])
    with np.errstate(invalid="ignore"):
        shown_otherwise = (units != their_units) & (2 * abs(mine - theirs) <= units + their_units)
    return bool((same | shown_otherwise.any(axis=0) | unsteady & _within_range(mine, theirs)).all())


def _is_laid_out_alike(ours: Text, theirs: Text) -> bool:
    """Numbers of the same widths are spaced alike, and a line of the same numbers starred alike."""
    shapes = [re.sub(r"\d", "0", "\n".join(text.lines)) for text in (ours, theirs)]
    if _CELL.findall(shapes[0]) != _CELL.findall(shapes[1]):
        return True
    return _STARS.sub("", shapes[0]) == _STARS.sub("", shapes[1]) and all(
        mine == other or _CELL.findall(mine) != _CELL.findall(other)
        for mine, other in zip(ours.lines, theirs.lines, strict=True)
    )


def _split(text: Text) -> tuple[list[str], list[str]]:
    """The words, with a mark in each number's place, and the numbers."""
    joined = _STARS.sub("", "\n".join(text.lines)).replace("<", " ")
    return _CELL.sub(" # ", joined).split(), _CELL.findall(joined)


def _read(cells: list[str]) -> np.ndarray:
    return np.array([cell.replace("NA", "NaN") for cell in cells], dtype=float)


def _last_places(cells: list[str]) -> np.ndarray:
    """The unit of each number's last digit. A bare 0 and 0.000e+00 are exact."""
    exact = [not NUMBER.fullmatch(cell) or re.fullmatch(r"0|0\.0*e\+00", cell) for cell in cells]
    pairs = zip(cells, exact, strict=True)
    return np.array([0 if it else 10.0 ** Decimal(cell).as_tuple().exponent for cell, it in pairs])


def _within_range(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """The cells that lie about the range of R's values, which run along the first axis."""

    def within(value: np.ndarray, others: np.ndarray) -> np.ndarray:
        finite = np.where(np.isfinite(others), others, np.nan)
        low, high = np.fmin.reduce(finite), np.fmax.reduce(finite)
        return (low - _MARGIN * (high - low) <= value) & (value <= high + _MARGIN * (high - low))

    with np.errstate(all="ignore"):
        huge = (abs(theirs) > _HUGE).all(axis=0) & (abs(ours) > _HUGE)
        return within(ours, theirs) | huge & within(1 / ours, 1 / theirs)
