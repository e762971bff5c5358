"""One R process, which runs trials in batches."""

import atexit
import contextlib
import functools
import json
import subprocess
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from . import wire
from .answers import Answer, Numbers, Refusal, Text
from .trial import Step, Trial

NUDGE = 1e-14
PATIENCE = 120  # seconds for each request, after which R counts as hung
_HERE = Path(__file__).parent


class R:
    def __init__(self, *, amended: bool = False) -> None:
        amendments = [_HERE / "nudges.R", *sorted(_HERE.glob("departures/*.R"))]
        self._departures = amendments if amended else []
        self.restarts = 0
        self._start()
        atexit.register(self.close)

    def _start(self) -> None:
        roomy = "--min-nsize=8M", "--min-vsize=256M"  # or it is always collecting garbage
        command = ["Rscript", "--vanilla", *roomy, _HERE / "r_side.R", *self._departures]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8")
        if not self.process.stdout.readline():
            raise RuntimeError("R did not start. The README lists what it needs.")

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()

    def ask(self, request: object):
        """None if R crashes or hangs, and then it is started again."""
        watch = threading.Timer(PATIENCE, self.process.kill)
        watch.start()
        try:
            with contextlib.suppress(BrokenPipeError, json.JSONDecodeError):
                print(json.dumps(request), file=self.process.stdin, flush=True)
                return json.loads(self.process.stdout.readline())
        finally:
            watch.cancel()
        self.close()
        self.restarts += 1
        self._start()
        return None

    def run(self, trials: Sequence[Trial]) -> list[list[Answer]]:
        """Each trial's answers; only the first, if the fit is refused."""
        replies = self.ask([_job(trial) for trial in trials])
        if replies is None:
            return [[Refusal("R crashes or hangs")] for _ in trials]
        return [
            list(map(_answer, trial.steps, reply))
            for trial, reply in zip(trials, replies, strict=True)
        ]


@functools.cache
def datasets() -> dict[str, pd.DataFrame]:
    """Every data frame of the packages datasets and MASS."""
    return {name: wire.read_frame(sent) for name, sent in R().ask("datasets").items()}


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
    width = max(int(sent["width"]), 1)
    values, slack = (wire.unpack(sent[part]).reshape(width, -1).T for part in ("numbers", "slack"))
    labels = (wire.unpack_text(sent[axis]) for axis in ("rows", "columns"))
    return Numbers(values, *labels, tuple(slack.ravel().tolist()))
