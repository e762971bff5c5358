"""One R process, which runs trials in batches."""

import contextlib
import json
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from . import wire
from .answers import Answer, Numbers, Refusal, Text
from .trial import Step, Trial

NUDGE = 3e-14


class R:
    def __init__(self, process: subprocess.Popen) -> None:
        self.process = process

    def _ask(self, request: object):
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def datasets(self) -> dict[str, pd.DataFrame]:
        """Every data frame of the packages datasets and MASS."""
        return {name: wire.read_frame(sent) for name, sent in self._ask("datasets").items()}

    def run(self, trials: Sequence[Trial]) -> list[list[Answer]]:
        """Each trial's answers; only the first, if the fit is refused."""
        replies = self._ask([_job(trial) for trial in trials])
        return [
            list(map(_answer, trial.steps, reply))
            for trial, reply in zip(trials, replies, strict=True)
        ]


@contextlib.contextmanager
def running_r() -> Iterator[R]:
    command = ["Rscript", "--vanilla", Path(__file__).with_suffix(".R")]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8") as process:
        yield R(process)


def _job(trial: Trial) -> dict:
    return {
        "frames": trial.packed,
        "seed": trial.repeat,
        "nudge": NUDGE if trial.repeat else 0,
        "steps": [{"code": step.r, "prints": step.prints} for step in trial.steps],
    }


def _answer(step: Step, sent: dict) -> Answer:
    return replace(_content(step, sent), stalled="stalled" in sent)


def _content(step: Step, sent: dict) -> Answer:
    if "refusal" in sent:
        return Refusal(*wire.unpack_text(sent["refusal"])[:1])
    if "text" in sent:
        lines = wire.unpack_text(sent["text"])
        return Text.printed("\n".join(lines)) if step.prints else Text(lines)
    values = wire.unpack(sent["numbers"]).reshape(max(int(sent["width"]), 1), -1).T
    return Numbers(values, wire.unpack_text(sent["rows"]), wire.unpack_text(sent["columns"]))
