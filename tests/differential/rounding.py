"""Tells whether a difference is rounding: R's own answer moves as far when the data barely do."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np

from .answers import NUMBER, Answer, Numbers, Refusal, Text, agree_roughly, apart, difference
from .trial import Finding, Step, Trial

_REPEATS = 8
_MARGIN = 10  # a few repeats underestimate how far an answer can move


def nudged(trial: Trial, steps: Sequence[Step]) -> list[Trial]:
    """Repeats of the trial, with only these steps."""
    return [replace(trial, steps=tuple(steps), repeat=i + 1) for i in range(_REPEATS)]


def is_rounding(finding: Finding, repeats: Sequence[Answer]) -> bool:
    ours, theirs = finding.ours, finding.theirs
    if _fits_perfectly(finding) and any(difference(repeat, theirs) for repeat in repeats):
        return True  # the residuals are rounding, and so is all that follows from their size
    if _separates_perfectly(finding) and agree_roughly(ours, theirs):
        return True  # 1 - p has few digits left, and a nudge is too small to change them
    if finding.step.r == "confint(fit, 1)" and agree_roughly(ours, theirs):
        return True  # each fit along a profile stops when its deviance settles to 1e-8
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
    # Where a nudge changes even the first digit of a negligible value, it stands for 0.
    negligible = abs(ours.values) < 1e-12 * np.nanmax(abs(theirs.values), initial=0)
    within |= negligible & (reach > abs(theirs.values))
    return bool(within[apart(ours.values, theirs.values)].all())


def _fits_perfectly(finding: Finding) -> bool:
    residuals, fitted = map(finding.their_answers.get, ("deviance(fit)", "fit$fitted.values"))
    if not isinstance(residuals, Numbers) or not isinstance(fitted, Numbers):
        return False
    return bool(residuals.values.sum() < 1e-24 * (fitted.values**2).sum())


def _separates_perfectly(finding: Finding) -> bool:
    deviance = finding.their_answers.get("deviance(fit)")
    is_binomial = "binomial" in finding.trial.steps[0].r
    return is_binomial and isinstance(deviance, Numbers) and bool(deviance.values.sum() < 1e-6)


def _printout_is_rounding(ours: Text, theirs: Text, repeats: list[Text]) -> bool:
    unsteady = set().union(*(_changed_lines(repeat, theirs) for repeat in repeats))
    if _changed_lines(ours, theirs) <= unsteady:
        return True
    # 0 in place of 1e-17 changes the notation, width and wrapping of all that is printed with it.
    in_r, mine = [set(text.words) for text in (theirs, *repeats)], set(ours.words)
    if "NaN" in in_r[0]:  # a listed departure, which may share a printout with rounding
        mine |= {"NaN"}
        in_r = [words | {"NA"} & mine for words in in_r]
    steady, seen = set.intersection(*in_r), set.union(*in_r)
    numbers = [Decimal(word) for word in mine if NUMBER.fullmatch(word)]
    return (
        steady != seen
        and all(map(NUMBER.fullmatch, (steady - mine) | (mine - seen)))
        and all(any(_alike(Decimal(word), x) for x in numbers) for word in steady - mine)
    )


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
