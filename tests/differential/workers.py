"""The processes that share a run. Each has its own plain R and amended R."""

import contextlib
import functools
import multiprocessing
import os
import traceback
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from typing import NamedTuple

from . import report, subjects
from .dice import Dice
from .faults import Score, plant_in_trial
from .judge import UNEXPLAINED, Judge, Result
from .r_side import R


class Model(NamedTuple):
    subject: str
    seed: int
    number: int

    def __str__(self) -> str:
        return "python -m tests.differential --fitter {} --seed {} --only {}".format(*self)


@contextlib.contextmanager
def pool(jobs: int) -> Iterator[Executor]:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    executor = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"))
    try:
        yield executor
    finally:
        executor.shutdown(cancel_futures=True)


@functools.cache
def _judge() -> Judge:
    return Judge(R(), R(amended=True))


def examine(model: Model, in_full: bool = False) -> report.Outcome:
    judge = _judge()
    before = sum(r.restarts for r in judge)
    try:
        trial = subjects.draw(*model)
        results = judge(trial)
        shown = report.in_full(trial, results) if in_full else report.brief(model, trial, results)
        outcome = report.Outcome.of(model.subject, results, shown)
    except Exception:  # one model must not end a long run
        shown = f"{model}\n{traceback.format_exc()}\n"
        outcome = report.Outcome(model.subject, [UNEXPLAINED], [], ["the tester fails"], shown)
    return outcome._replace(restarts=sum(r.restarts for r in judge) - before)


def plant(model: Model) -> tuple[Score, list[Result]]:
    score, dice = Score(), Dice(model.seed, model.number, 1)
    return score, plant_in_trial(_judge(), subjects.draw(*model), dice, score)
