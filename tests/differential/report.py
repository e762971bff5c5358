"""What a run prints: each unexplained difference as it comes, and the tally at the end."""

import difflib
from collections import Counter

from .answers import Refusal, Text, difference
from .judge import AGREES, DEPARTS, ROUNDING, UNEXPLAINED, Result
from .trial import Trial


def _described(result: Result) -> str:
    departures = "".join(f" [{name}]" for name in result.expected.departures)
    found = difference(result.ours, result.expected) or difference(result.ours, result.theirs)
    return f"{result.step.r.splitlines()[-1]}{departures}: {found}"


def show_unexplained(trial: Trial, results: list[Result], command: str) -> None:
    """A model's first unexplained difference."""
    if found := [result for result in results if result.verdict == UNEXPLAINED]:
        print(f"{command} --only {trial.number}  # {trial.source}, {len(trial.frames['d'])} rows")
        print("  " + "; ".join(trial.steps[0].r.split("\n")[:-1]))
        print("  " + _described(found[0]))
        print(f"  and {len(found) - 1} more\n" if found[1:] else "", flush=True)


def show_in_full(trial: Trial, results: list[Result]) -> None:
    print(*trial.frames.values(), trial.steps[0].r, trial.steps[0].python, sep="\n\n")
    for result in results:
        ours, expected = result.ours, result.expected
        if result.verdict == DEPARTS:
            print(f"\n{DEPARTS}: {result.step.python} {list(expected.departures)}")
        elif result.verdict != AGREES:
            print(f"\n{result.verdict}: {_described(result)}")
        if result.verdict == UNEXPLAINED and isinstance(ours, Text) and isinstance(expected, Text):
            changes = difflib.unified_diff(expected.lines, ours.lines, "R", "rstyle", lineterm="")
            print(*changes, sep="\n")


class Tally:
    def __init__(self) -> None:
        self.fitters: Counter[str] = Counter()
        self.refused = 0
        self.results: Counter[str] = Counter()
        self.models: Counter[str] = Counter()

    def add(self, trial: Trial, results: list[Result]) -> None:
        self.fitters[trial.fitter] += 1
        self.refused += isinstance(results[0].ours, Refusal) and results[0].verdict == AGREES
        outcomes = [result.verdict for result in results]
        outcomes += [
            f"  {name}"
            for result in results
            if result.verdict == DEPARTS
            for name in result.expected.departures
        ]
        self.results.update(outcomes)
        self.models.update(set(outcomes))

    def __str__(self) -> str:
        verdicts = [AGREES, ROUNDING, UNEXPLAINED, DEPARTS]
        total = sum(self.results[verdict] for verdict in verdicts)
        fitters = ", ".join(f"{count:,} {name}" for name, count in self.fitters.most_common())
        lines = [
            f"{total:,} results of {self.fitters.total():,} models ({fitters}).",
            f"Both systems refuse {self.refused:,} of the models.",
            "results   share  models",
        ]
        for name in verdicts + [n for n, _ in self.results.most_common() if n not in verdicts]:
            count = self.results[name]
            lines.append(f"{count:7,} {count / total:7.2%} {self.models[name]:7,}  {name}")
        return "\n".join(lines)
