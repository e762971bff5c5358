"""Asks both systems, and gives each result its verdict."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from types import UnionType
from typing import NamedTuple

from . import python_side
from .answers import Answer, Numbers, Refusal, Text, difference
from .r_side import R
from .rounding import REPEATS, is_rounding
from .trial import Step, Trial

AGREES, DEPARTS, ROUNDING, UNEXPLAINED = "agrees", "departs", "rounding", "unexplained"


class Result(NamedTuple):
    """rstyle's answer to one step, and the evidence on it."""

    step: Step
    ours: Answer
    theirs: Answer | None  # None if plain R refused the fit, and so was not asked
    amended: Answer | None = None  # from R with the departures applied
    nudged: tuple[Answer, ...] = ()  # from the same, on data moved by rounding error

    @property
    def expected(self) -> Answer | None:
        departs = self.amended is not None and self.amended.departures
        return self.amended if departs else self.theirs

    @property
    def verdict(self) -> str:
        if self.theirs is not None and not difference(self.ours, self.theirs):
            return AGREES
        if self.expected is None:
            return UNEXPLAINED
        if isinstance(self.ours, Refusal) and self.theirs is not None:  # R answered
            is_due = isinstance(self.expected, Refusal) and self.expected.due
            return DEPARTS if is_due and not difference(self.ours, self.expected) else UNEXPLAINED
        if not difference(self.ours, self.expected):
            return DEPARTS
        return ROUNDING if is_rounding(self.ours, self.expected, self.nudged) else UNEXPLAINED


class Judge(NamedTuple):
    plain: R
    amended: R

    def __call__(self, trial: Trial) -> list[Result]:
        return self.weigh(trial, python_side.run(trial), *self.plain.run([trial]))

    def weigh(
        self,
        trial: Trial,
        ours: Sequence[Answer],
        theirs: Sequence[Answer],
        needs_more: Callable[[Result], bool] = lambda result: result.verdict == UNEXPLAINED,
    ) -> list[Result]:
        """The results, each with as much evidence as it needs."""
        if isinstance(ours[0], Numbers):
            trial = replace(trial, proposed=tuple(ours[0].values[:, 0]))
        results = list(map(Result, trial.steps, ours, [*theirs, *[None] * len(ours)]))

        def ask_again(
            repeats: Sequence[int], kinds: UnionType
        ) -> Iterator[tuple[int, tuple[Answer, ...]]]:
            open_to = (i for i, result in enumerate(results) if isinstance(result.ours, kinds))
            if positions := [i for i in open_to if needs_more(results[i])]:
                steps = tuple(trial.steps[i] for i in (0, *positions))
                runs = self.amended.run([replace(trial, steps=steps, repeat=i) for i in repeats])
                answers = [run[1:] or run * len(positions) for run in runs]  # or the fit's refusal
                yield from zip(positions, zip(*answers, strict=True), strict=True)

        for position, (answer,) in ask_again([0], Answer):
            results[position] = results[position]._replace(amended=answer)
        if isinstance(results[0].expected, Refusal):
            del results[1:]  # R has no fit to put the other questions to
        for position, answers in ask_again(range(1, REPEATS + 1), Numbers | Text):
            results[position] = results[position]._replace(nudged=answers)
        return results
