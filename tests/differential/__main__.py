"""Compares rstyle with R on random models. Exits with 1 if a difference is unexplained."""

import argparse
import signal
import sys
from collections.abc import Iterable
from functools import partial

from . import recorded, workers
from .faults import LEAST_SHARE, Score
from .judge import Result
from .report import Outcome, Tally
from .subjects import SUBJECTS, subject_of

_TABLE_EVERY = 2000


def main() -> int:
    parser = argparse.ArgumentParser("python -m tests.differential", description=__doc__)
    parser.add_argument("--models", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1, help="how many cores to use")
    parser.add_argument(
        "--fitter", nargs="+", choices=SUBJECTS, type=lambda name: name.replace(".", "_")
    )
    parser.add_argument("--first", type=int, default=0, help="the first model's number")
    parser.add_argument(
        "--only", type=int, nargs="+", metavar="NUMBER", help="one is shown in full"
    )
    parser.add_argument("--plant", action="store_true", help="count the planted faults reported")
    parser.add_argument("--record", action="store_true", help="with --plant: for pytest to replay")
    given = parser.parse_args()

    models = [
        workers.Model(subject, given.seed, number)
        for number in given.only or range(given.first, given.first + given.models)
        for subject in given.fitter or [subject_of(number)]
    ]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with workers.pool(given.jobs) as pool:
        if given.plant:
            return _score(pool.map(workers.plant, models), given.record)
        return _tally(pool.map(partial(workers.examine, in_full=len(models) == 1), models))


def _tally(outcomes: Iterable[Outcome]) -> int:
    tally = Tally()
    try:
        for done, outcome in enumerate(outcomes):
            if done and done % _TABLE_EVERY == 0:
                print(tally.by_subject(), end="\n\n")
            tally.add(outcome)
            print(outcome.shown, end="", flush=True)
    finally:
        print(tally, flush=True)
    return int(bool(tally.kinds))


def _score(planted: Iterable[tuple[Score, list[Result]]], record: bool) -> int:
    total, seen = Score(), []
    for score, results in planted:
        total.planted.update(score.planted)
        total.reported.update(score.reported)
        seen += results if record else []
    if record:
        recorded.write(seen)
    print(total)
    return int(total.share() < LEAST_SHARE)


if __name__ == "__main__":
    sys.exit(main())
