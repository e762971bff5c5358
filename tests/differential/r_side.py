"""One R process, which runs trials in batches."""

import json
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from . import wire
from .answers import Answer, Numbers, Refusal, Text
from .trial import Step, Trial

NUDGE = 1e-14
_HERE = Path(__file__).parent


class R:
    def __init__(self, *, amended: bool = False) -> None:
        self._departures = sorted(_HERE.glob("departures/*.R")) if amended else []
        self._start()

    def _start(self) -> None:
        command, pipe = (
            ["Rscript", "--vanilla", _HERE / "r_side.R", *self._departures],
            subprocess.PIPE,
        )
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8")

    def __enter__(self) -> "R":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def _ask(self, request: object):
        """None if the request kills R, which is then started again."""
        print(json.dumps(request), file=self.process.stdin, flush=True)
        if reply := self.process.stdout.readline():
            return json.loads(reply)
        if self.process.wait() >= 0:
            raise RuntimeError("R stopped. The README lists what it needs.")
        self._start()
        return None

    def datasets(self) -> dict[str, pd.DataFrame]:
        """Every data frame of the packages datasets and MASS."""
        return {name: wire.read_frame(sent) for name, sent in self._ask("datasets").items()}

    def run(self, trials: Sequence[Trial]) -> list[list[Answer]]:
        """Each trial's answers; only the first, if the fit is refused."""
        replies = self._ask([_job(trial) for trial in trials])
        if replies is None and len(trials) == 1:
            return [[Refusal("R crashes")]]
        if replies is None:
            return [self.run([trial])[0] for trial in trials]
        return [
            list(map(_answer, trial.steps, reply))
            for trial, reply in zip(trials, replies, strict=True)
        ]


def _job(trial: Trial) -> dict:
    return {
        "frames": trial.packed,
        "proposed": wire.pack(trial.proposed),
        "seed": trial.repeat,
        "nudge": NUDGE if trial.repeat else 0,
        "steps": [{"code": step.r, "prints": step.prints} for step in trial.steps],
    }


def _answer(step: Step, sent: dict) -> Answer:
    return replace(_content(step, sent), departures=wire.unpack_text(sent["departures"]))


def _content(step: Step, sent: dict) -> Answer:
    if "refusal" in sent:
        return Refusal(wire.unpack_text(sent["refusal"])[0], due="due" in sent)
    if "text" in sent:
        lines = wire.unpack_text(sent["text"])
        return Text.printed("\n".join(lines)) if step.prints else Text(lines)
    values = wire.unpack(sent["numbers"]).reshape(max(int(sent["width"]), 1), -1).T
    return Numbers(values, wire.unpack_text(sent["rows"]), wire.unpack_text(sent["columns"]))
