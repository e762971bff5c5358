"""python -m tests.differential --models N --seed S. Exits with 1 if a difference is unexplained."""

import argparse
import sys
from collections.abc import Iterable

from . import recorded
from .classical import draw_tests
from .components import draw_components
from .dice import Dice
from .faults import LEAST_SHARE, Score, plant_in_trial
from .fitters import FITTERS
from .judge import UNEXPLAINED, Judge
from .models import draw_trial
from .panels import draw_panel
from .r_side import R
from .report import Tally, show_in_full, show_unexplained
from .smooths import draw_smooth
from .trial import Trial


def main() -> int:
    parser = argparse.ArgumentParser("python -m tests.differential", description=__doc__)
    parser.add_argument("--models", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--datasets", action="store_true", help="use R's data frames, in turn")
    parser.add_argument("--fitter", choices=[fitter.name for fitter in FITTERS])
    parser.add_argument("--tests", action="store_true", help="draw classical tests, not models")
    parser.add_argument("--panels", action="store_true", help="draw panel and instrument models")
    parser.add_argument("--smooths", action="store_true", help="draw loess and smooth_spline")
    parser.add_argument("--components", action="store_true", help="draw prcomp, pcr and plsr")
    parser.add_argument("--first", type=int, default=0, help="the first model's number")
    parser.add_argument(
        "--only", type=int, nargs="+", metavar="NUMBER", help="one is shown in full"
    )
    parser.add_argument("--plant", action="store_true", help="count the planted faults reported")
    parser.add_argument("--record", action="store_true", help="with --plant: for pytest to replay")
    given = parser.parse_args()

    command = f"{parser.prog} --seed {given.seed}" + " --datasets" * given.datasets
    command += " --tests" * given.tests + " --panels" * given.panels
    command += " --smooths" * given.smooths
    command += " --components" * given.components
    command += f" --fitter {given.fitter}" if given.fitter else ""
    fitters = [fitter for fitter in FITTERS if given.fitter in (None, fitter.name)]
    numbers = given.only or range(given.first, given.first + given.models)
    tally = Tally()
    with R() as plain, R(amended=True) as amended:
        judge = Judge(plain, amended)
        datasets = plain.datasets() if given.datasets else {}
        trials = (draw_trial(given.seed, number, fitters, datasets) for number in numbers)
        if given.tests:
            trials = (draw_tests(given.seed, number) for number in numbers)
        if given.panels:
            trials = (draw_panel(given.seed, number) for number in numbers)
        if given.smooths:
            trials = (draw_smooth(given.seed, number) for number in numbers)
        if given.components:
            trials = (draw_components(given.seed, number) for number in numbers)
        if given.plant:
            return _plant(judge, trials, given.seed, given.record)
        for trial in trials:
            tally.add(trial, results := judge(trial))
            if len(numbers) > 1:
                show_unexplained(trial, results, command)
            else:
                show_in_full(trial, results)
    print(tally)
    return int(tally.results[UNEXPLAINED] > 0)


def _plant(judge: Judge, trials: Iterable[Trial], seed: int, record: bool) -> int:
    score, seen = Score(), []
    for trial in trials:
        results = plant_in_trial(judge, trial, Dice(seed, trial.number, 1), score)
        seen += results if record else []
    if record:
        recorded.write(seen)
    print(score)
    return int(score.share() < LEAST_SHARE)


if __name__ == "__main__":
    sys.exit(main())
