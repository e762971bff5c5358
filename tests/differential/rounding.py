"""Tells whether a difference is rounding: R's own answer moves as far when the data barely do."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd

from .answers import Answer, Numbers, Refusal, Text, apart, difference
from .dice import Dice
from .frames import is_measurement
from .trial import Step, Trial

NUDGE = 3e-14
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?")
_REPEATS = 8
_MARGIN = 10  # a few repeats underestimate how far an answer can move


def nudged(trial: Trial, steps: Sequence[Step]) -> list[Trial]:
    """Copies of the trial with only these steps, whose measurements differ in the last digits."""
    dice, frame = Dice(trial.number), trial.frames["d"]
    names = [name for name, column in frame.items() if is_measurement(column) and name != "y"]
    if "family" not in trial.steps[0].r or is_measurement(frame["y"]):
        names.append("y")

    def moved(column: pd.Series) -> pd.Series:
        values = column.astype(float)
        if column.name == "y":
            return values + NUDGE * dice.uniform(-1, 1, len(values)) * values.abs().mean()
        codes, distinct = values.factorize()  # ties stay ties
        return values * (1 + NUDGE * dice.uniform(-1, 1, len(distinct) + 1)[codes])

    frames = (frame.assign(**{name: moved(frame[name]) for name in names}) for _ in range(_REPEATS))
    return [replace(trial, frames={**trial.frames, "d": d}, steps=tuple(steps)) for d in frames]


def is_rounding(ours: Answer, theirs: Answer, repeats: Sequence[Answer]) -> bool:
    if isinstance(ours, Refusal) or isinstance(theirs, Refusal):
        return any(difference(ours, repeat) is None for repeat in repeats)
    if isinstance(ours, Text) and isinstance(theirs, Text):
        return _printout_is_rounding(ours, theirs, [r for r in repeats if isinstance(r, Text)])
    if not isinstance(ours, Numbers) or not isinstance(theirs, Numbers):
        return False
    shape = theirs.values.shape
    others = [r.values for r in repeats if isinstance(r, Numbers)]
    if ours.values.shape != shape:
        return any(other.shape != shape for other in others)
    if difference(replace(ours, values=theirs.values), theirs):
        return False  # the labels differ
    moves = [_distance(other, theirs.values) for other in others if other.shape == shape]
    reach = _MARGIN * np.max([np.zeros(shape), *moves], axis=0)
    within = _distance(ours.values, theirs.values) <= reach
    return bool(within[apart(ours.values, theirs.values)].all())


def _printout_is_rounding(ours: Text, theirs: Text, repeats: list[Text]) -> bool:
    unsteady = set().union(*(_changed_lines(repeat, theirs) for repeat in repeats))
    if _changed_lines(ours, theirs) <= unsteady:
        return True
    # 0 in place of 1e-17 changes the notation, width and wrapping of all that is printed with it.
    in_r, mine = [_words(text) for text in (theirs, *repeats)], _words(ours)
    steady, seen = set.intersection(*in_r), set.union(*in_r)
    numbers = [Decimal(word) for word in mine if _NUMBER.fullmatch(word)]
    return (
        steady != seen
        and all(map(_NUMBER.fullmatch, (steady - mine) | (mine - seen)))
        and all(any(_alike(Decimal(word), x) for x in numbers) for word in steady - mine)
    )


def _words(text: Text) -> set[str]:
    return set(re.findall(r"[^\s,<]+", " ".join(text.lines)))


def _alike(first: Decimal, second: Decimal) -> bool:
    """Whether one number can be printed in both these ways."""
    return 2 * abs(first - second) <= sum(
        Decimal(10) ** x.as_tuple().exponent for x in (first, second)
    )


def _changed_lines(first: Text, second: Text) -> set[int]:
    pairs = itertools.zip_longest(first.lines, second.lines)
    return {position for position, (one, other) in enumerate(pairs) if one != other}


def _distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Infinite where only one of the two is a number."""
    same = (first == second) | (np.isnan(first) & np.isnan(second))
    with np.errstate(all="ignore"):
        return np.where(same, 0, np.nan_to_num(np.abs(first - second), nan=np.inf, posinf=np.inf))
