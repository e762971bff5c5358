"""What a run prints: each unexplained difference as it comes, and Markdown tables at the end."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .answers import Refusal, Text, difference
from .judge import AGREES, DEPARTS, ROUNDING, UNEXPLAINED, Result
from .subjects import SUBJECTS
from .trial import Trial

_OPTIMUM = "rstyle's optimum is no worse, by R's own criterion"  # as in departures/optima.R
_WRAPPERS = {"unname", "numbers", "c", "as.matrix", "head", "abs", "unlist", "lapply", "tail"}
_COLUMNS = {
    "models": "models",
    "results": "results",
    AGREES: "agree",
    DEPARTS: "listed",
    ROUNDING: "rounding or better optimum",
    UNEXPLAINED: "unexplained",
}


def _described(result: Result) -> str:
    departures = "".join(f" [{name}]" for name in result.expected.departures)
    found = difference(result.ours, result.expected) or difference(result.ours, result.theirs)
    return f"{result.step.r.splitlines()[-1]}{departures}: {found}"


def brief(command: object, trial: Trial, results: list[Result]) -> str:
    """A model's first unexplained difference."""
    if not (found := [result for result in results if result.verdict == UNEXPLAINED]):
        return ""
    lines = [
        f"{command}  # {trial.source}, {len(trial.frames['d'])} rows",
        "; ".join(trial.steps[0].r.split("\n")[:-1]),
        _described(found[0]),
        *[f"and {len(found) - 1} more"] * bool(found[1:]),
    ]
    return "\n  ".join(lines) + "\n\n"


def in_full(trial: Trial, results: list[Result]) -> str:
    parts = [*map(str, trial.frames.values()), trial.steps[0].r, trial.steps[0].python]
    for result in results:
        ours, expected = result.ours, result.expected
        if result.verdict == DEPARTS:
            parts.append(f"{DEPARTS}: {result.step.python} {list(expected.departures)}")
        elif result.verdict != AGREES:
            parts.append(f"{result.verdict}: {_described(result)}")
        if result.verdict == UNEXPLAINED and isinstance(ours, Text) and isinstance(expected, Text):
            changes = difflib.unified_diff(expected.lines, ours.lines, "R", "rstyle", lineterm="")
            parts.append("\n".join(changes))
    return "".join(f"{part}\n\n" for part in parts)


def _kind(result: Result) -> str:
    """The question, by the functions that it calls, and how the answers part."""
    code = result.step.name.splitlines()[-1].removeprefix("print ")
    calls = [name for name in re.findall(r"([\w.]+)\(", code) if name not in _WRAPPERS]
    question = " of ".join(list(dict.fromkeys(calls))[:2]) or code
    if isinstance(result.ours, Refusal):
        return f"`{question}`: rstyle {'crashes' if result.ours.crashed else 'refuses'}"
    if isinstance(result.expected, Refusal):
        return f"`{question}`: R refuses"
    return f"`{question}`: the {'printout differs' if result.step.prints else 'values differ'}"


class Outcome(NamedTuple):
    """What the tally needs of one model."""

    subject: str
    verdicts: list[str]
    departures: list[str]
    kinds: list[str]  # of the unexplained results
    shown: str
    is_refused: bool = False  # by both systems
    restarts: int = 0

    @classmethod
    def of(cls, subject: str, results: list[Result], shown: str) -> "Outcome":
        verdicts, departures, kinds = [], [], []
        for result in results:
            verdict = result.verdict
            names = result.expected.departures if verdict == DEPARTS else ()
            verdicts.append(ROUNDING if names == (_OPTIMUM,) else verdict)
            departures += [name for name in names if name != _OPTIMUM]
            kinds += [_kind(result)] if verdict == UNEXPLAINED else []
        is_refused = isinstance(results[0].ours, Refusal) and verdicts[0] == AGREES
        return cls(subject, verdicts, departures, kinds, shown, is_refused)


class Tally:
    def __init__(self) -> None:
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.departures: Counter[str] = Counter()
        self.kinds: dict[str, list[Outcome]] = defaultdict(list)  # by each model's first

    def add(self, outcome: Outcome) -> None:
        for counts in (self.counts[outcome.subject], self.counts["all"]):
            counts.update(outcome.verdicts, models=1, results=len(outcome.verdicts))
            counts.update(refused=int(outcome.is_refused), restarts=outcome.restarts)
        self.departures.update(outcome.departures)
        if outcome.kinds:
            self.kinds[outcome.kinds[0]].append(outcome)

    def by_subject(self) -> str:
        names = [name for name in (*SUBJECTS, "all") if name in self.counts]
        rows = [[name, *(self.counts[name][key] for key in _COLUMNS)] for name in names]
        return _table(["fitter", *_COLUMNS.values()], rows)

    def _by_kind(self) -> str:
        rows = []
        for kind, outcomes in sorted(self.kinds.items(), key=lambda item: -len(item[1])):
            where = Counter(outcome.subject for outcome in outcomes).most_common()
            fitters = ", ".join(f"{name} {count}" for name, count in where)
            rows.append([kind, fitters, len(outcomes), sum(len(each.kinds) for each in outcomes)])
        return _table(["a model's first unexplained result", "fitters", "models", "results"], rows)

    def __str__(self) -> str:
        total = self.counts["all"]
        parts = [
            _table(["listed difference", "results"], self.departures.most_common()),
            self.by_subject(),
            f"Both systems refuse {total['refused']:,} of the models, and "
            f"{sum(map(len, self.kinds.values())):,} have an unexplained result. "
            f"R crashed or hung {total['restarts']:,} times.",
            self._by_kind(),
        ]
        return "\n\n".join(filter(None, parts))


def _table(heads: list[str], rows: Sequence[Sequence[str | int]]) -> str:
    def line(cells: Iterable[str | int]) -> str:
        return "| " + " | ".join(f"{it:,}" if isinstance(it, int) else it for it in cells) + " |"

    if not rows:
        return ""
    rule = "".join("|---:" if isinstance(cell, int) else "|---" for cell in rows[0]) + "|"
    return "\n".join([line(heads), rule, *map(line, rows)])
