"""Runs trials in both systems, and gives each difference its cause."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from . import python_side
from .answers import Answer, Refusal, difference
from .departures import departure_of
from .r_side import R
from .rounding import is_rounding, nudged
from .trial import Finding, Trial

ROUNDING, UNEXPLAINED = "rounding", "unexplained"


class Verdict(NamedTuple):
    trial: Trial
    compared: int  # steps
    refused: bool  # by both systems
    findings: list[tuple[str, Finding]]  # each with its cause


def judge(r: R, trials: Sequence[Trial]) -> Iterator[Verdict]:
    for trial, theirs in zip(trials, r.run(trials), strict=True):
        ours = python_side.run(trial)
        names = [step.name for step in trial.steps]
        by_name = [dict(zip(names, answers, strict=False)) for answers in (ours, theirs)]
        findings = [
            Finding(trial, step, mine, other, found, *by_name)
            for step, mine, other in zip(trial.steps, ours, theirs, strict=False)
            if (found := difference(mine, other))
        ]
        refused = isinstance(ours[0], Refusal) and isinstance(theirs[0], Refusal)
        yield Verdict(trial, min(len(ours), len(theirs)), refused, _with_causes(r, findings))


def _with_causes(r: R, findings: list[Finding]) -> list[tuple[str, Finding]]:
    causes = [departure_of(finding) for finding in findings]
    open_cases = [f for f, cause in zip(findings, causes, strict=True) if cause is None]
    repeats = iter(_repeated(r, open_cases))
    return [
        (cause or (ROUNDING if is_rounding(f, next(repeats)) else UNEXPLAINED), f)
        for f, cause in zip(findings, causes, strict=True)
    ]


def _repeated(r: R, findings: list[Finding]) -> list[list[Answer]]:
    """For each finding of one trial, R's answers on nudged data."""
    if not findings:
        return []
    trial = findings[0].trial
    runs = r.run(nudged(trial, [trial.steps[0], *(finding.step for finding in findings)]))
    return [[run[min(i, len(run) - 1)] for run in runs] for i in range(1, len(findings) + 1)]
