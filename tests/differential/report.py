"""What a run prints: each unexplained difference as it comes, and the tally at the end."""

import difflib
from collections import Counter

from .answers import Text
from .judge import ROUNDING, UNEXPLAINED, Verdict

_SHOWN_A_STEP = 4


def show_unexplained(verdict: Verdict, command: str, shown: Counter[str]) -> None:
    """A model's first unexplained difference, unless that step has been shown enough."""
    findings = [finding for cause, finding in verdict.findings if cause == UNEXPLAINED]
    trial = verdict.trial
    if not findings or shown[findings[0].step.name] == _SHOWN_A_STEP:
        return
    step = findings[0].step
    shown[step.name] += 1
    print(f"{command} --only {trial.number}  # {trial.source}, {len(trial.frames['d'])} rows")
    print("  " + "; ".join(trial.steps[0].r.split("\n")[:-1]))
    print(f"  {step.r.splitlines()[-1]}: {findings[0].difference}")
    print(f"  and {len(findings) - 1} more\n" if findings[1:] else "", flush=True)


def show_in_full(verdict: Verdict) -> None:
    trial = verdict.trial
    print(
        trial.frames["d"], trial.frames["new"], trial.steps[0].r, trial.steps[0].python, sep="\n\n"
    )
    for cause, finding in verdict.findings:
        print(f"\n[{cause}] {finding.step.python}: {finding.difference}")
        ours, theirs = finding.ours, finding.theirs
        if cause == UNEXPLAINED and isinstance(ours, Text) and isinstance(theirs, Text):
            print(
                *difflib.unified_diff(theirs.lines, ours.lines, "R", "rstyle", lineterm=""),
                sep="\n",
            )


class Tally:
    def __init__(self) -> None:
        self.models = self.refused = self.compared = 0
        self.steps_by_cause: Counter[str] = Counter()
        self.models_by_cause: Counter[str] = Counter()

    def add(self, verdict: Verdict) -> None:
        self.models += 1
        self.refused += verdict.refused
        self.compared += verdict.compared
        causes = [cause for cause, _ in verdict.findings]
        self.steps_by_cause.update(causes)
        self.models_by_cause.update(set(causes))

    def __str__(self) -> str:
        agreeing = self.compared - self.steps_by_cause.total()
        departures = sorted(self.steps_by_cause.keys() - {ROUNDING, UNEXPLAINED})
        lines = [
            f"{self.models:,} models, of which both systems refuse {self.refused:,}.",
            f"{agreeing:,} of {self.compared:,} results agree ({agreeing / self.compared:.2%}).",
            "results  models  cause of the difference",
        ]
        for cause in (ROUNDING, *departures, UNEXPLAINED):
            lines.append(
                f"{self.steps_by_cause[cause]:7,} {self.models_by_cause[cause]:7,}  {cause}"
            )
        return "\n".join(lines)
