"""Tests the tester: plants faults in rstyle's answers, and counts those that it reports."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from . import python_side
from .answers import FLOOR, NUMBER, Answer, Numbers, Refusal, Text, difference
from .dice import Dice
from .judge import AGREES, DEPARTS, ROUNDING, UNEXPLAINED, Judge, Result
from .trial import Trial

LEAST_SHARE = 0.99
Fault = Callable[[Answer, Dice], Answer | None]  # None where it has nothing to change


def _in_a_cell(change: Callable[[float, float], float]) -> Fault:
    """`change` is given a value, and the size by which the tolerance measures it."""

    def fault(answer: Numbers, dice: Dice) -> Numbers | None:
        cells = np.argwhere(np.isfinite(answer.values))
        if not len(cells):
            return None
        row, column = dice.pick(cells)
        values = answer.values.copy()
        largest = abs(values[:, column]).max(where=np.isfinite(values[:, column]), initial=0)
        value = values[row, column]
        values[row, column] = change(value, abs(value) + FLOOR * largest)
        return replace(answer, values=values)

    return fault


def _a_number_for_nan(answer: Numbers, _: Dice) -> Numbers:
    return replace(answer, values=np.where(np.isnan(answer.values), 1.5, answer.values))


def _a_label(answer: Numbers, dice: Dice) -> Numbers | None:
    axis = "columns" if answer.columns and dice.chance(0.5) else "rows"
    if not (labels := list(getattr(answer, axis))):
        return None
    labels[dice.integers(len(labels))] += "1"
    return replace(answer, **{axis: tuple(labels)})


def _a_row_dropped(answer: Numbers, dice: Dice) -> Numbers | None:
    if not len(answer.values):
        return None
    row = dice.integers(len(answer.values))
    labels = answer.rows[:row] + answer.rows[row + 1 :]
    return replace(answer, values=np.delete(answer.values, row, 0), rows=labels)


def _in_the_text(pattern: str, change: Callable[[str, Dice], str]) -> Fault:
    def fault(answer: Text, dice: Dice) -> Text | None:
        text = "\n".join(answer.lines)
        if not (places := list(re.finditer(pattern, text))):
            return None
        place = dice.pick(places)
        changed = text[: place.start()] + change(place[0], dice) + text[place.end() :]
        return Text(tuple(changed.split("\n")))

    return fault


def _refusal(*_: object) -> Refusal:
    return Refusal("Can't use this model.")


FAULTS: dict[type, dict[str, Fault]] = {
    Numbers: {
        "a number, by 1e-5": _in_a_cell(lambda value, size: value + 1e-5 * size),
        "a number, by 10%": _in_a_cell(lambda value, size: value - 0.1 * size),
        "all numbers, by 0.1%": lambda answer, _: replace(answer, values=answer.values * 0.999),
        "a sign": _in_a_cell(lambda value, _: -value),
        "NaN for a number": _in_a_cell(lambda *_: np.nan),
        "a number for NaN": _a_number_for_nan,
        "a label": _a_label,
        "a row dropped": _a_row_dropped,
        "a refusal for an answer": _refusal,
    },
    Text: {
        "a printed digit": _in_the_text(
            r"[0-9]", lambda digit, dice: str((int(digit) + dice.integers(1, 10)) % 10)
        ),
        "a printed sign": _in_the_text(
            NUMBER.pattern, lambda number, _: f"-{number}".removeprefix("--")
        ),
        "a printed word": _in_the_text(r"[^\W\d]+|\*+", lambda word, _: word + word[-1]),
        "a printed space": _in_the_text(r" (?=\S)", lambda *_: "  "),
        "a line dropped": _in_the_text(r".+\n", lambda *_: ""),
        "a refusal for an answer": _refusal,
    },
    Refusal: {
        "an answer for a refusal": lambda *_: Numbers(np.ones((1, 1))),
        "a crash for a refusal": lambda answer, _: replace(answer, crashed=True),
        "another refusal": _refusal,
    },
}


def planted(result: Result, dice: Dice) -> Iterator[tuple[str, Answer]]:
    """One fault of each kind that takes the answer beyond the tolerance."""
    ours = result.ours
    if isinstance(ours, Numbers) and isinstance(result.expected, Numbers):
        # Where R's answer has no labels, rstyle's are not under test.
        unlabelled = [axis for axis in ("rows", "columns") if not getattr(result.expected, axis)]
        ours = replace(ours, **dict.fromkeys(unlabelled, ()))
    for kind, fault in FAULTS[type(ours)].items():
        wrong = fault(ours, dice)
        # A refusal's words are under test only where R answers.
        reworded = kind == "another refusal" and not isinstance(result.theirs, Refusal | None)
        if wrong is not None and (difference(wrong, ours) or reworded):
            yield kind, wrong


class Score:
    """Faults planted and reported, by kind and by the verdict on the answer before the fault."""

    def __init__(self) -> None:
        self.planted: Counter[tuple[str, str]] = Counter()
        self.reported: Counter[tuple[str, str]] = Counter()

    def add(self, kind: str, before: Result, after: Result) -> None:
        self.planted[kind, before.verdict] += 1
        self.reported[kind, before.verdict] += after.verdict == UNEXPLAINED

    def plant_in(self, result: Result, dice: Dice) -> None:
        for kind, wrong in planted(result, dice):
            self.add(kind, result, result._replace(ours=wrong))

    def counts(self, name: str = "") -> tuple[int, int]:
        """Reported and planted, for one kind or verdict, or for all."""
        keys = [key for key in self.planted if not name or name in key]
        return sum(self.reported[key] for key in keys), sum(self.planted[key] for key in keys)

    def share(self, name: str = "") -> float:
        reported, total = self.counts(name)
        return reported / total

    def __str__(self) -> str:
        names = [*dict.fromkeys(kind for kind, _ in self.planted), AGREES, DEPARTS, ROUNDING, ""]
        lines = [
            f"{total:8,} {total - reported:7,} {reported / total:8.2%}  {name or 'all'}"
            for name in names
            for reported, total in [self.counts(name)]
            if total
        ]
        return "\n".join([" planted  missed reported", *lines])


def plant_in_trial(judge: Judge, trial: Trial, dice: Dice, score: Score) -> list[Result]:
    """Scores faults in each result that passes, and returns those results."""
    (theirs,) = judge.plain.run([trial])
    fit, *others = judge.weigh(trial, python_side.run(trial), theirs, lambda _: True)
    passing = [result for result in others if result.verdict != UNEXPLAINED]
    for result in passing:
        score.plant_in(result, dice)
    if fit.verdict != UNEXPLAINED:
        for kind, wrong in planted(fit, dice):  # R evaluates the coefficients, so it must see these
            (after,) = judge.weigh(trial, [wrong], theirs, lambda result: result.amended is None)
            score.add(kind, fit, after._replace(nudged=fit.nudged))
    return passing
