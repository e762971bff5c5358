"""python -m tests.differential --models N --seed S. Exits with 1 if a difference is unexplained."""

import argparse
import sys
from collections import Counter

from .fitters import FITTERS
from .judge import UNEXPLAINED, judge
from .models import draw_trial
from .r_side import running_r
from .report import Tally, show_in_full, show_unexplained

_BATCH = 20


def main() -> int:
    parser = argparse.ArgumentParser("python -m tests.differential", description=__doc__)
    parser.add_argument("--models", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--datasets", action="store_true", help="use R's data frames, in turn")
    parser.add_argument("--fitter", choices=[fitter.name for fitter in FITTERS])
    parser.add_argument("--first", type=int, default=0, help="the first model's number")
    parser.add_argument(
        "--only", type=int, nargs="+", metavar="NUMBER", help="one is shown in full"
    )
    given = parser.parse_args()

    command = f"{parser.prog} --seed {given.seed}" + " --datasets" * given.datasets
    command += f" --fitter {given.fitter}" if given.fitter else ""
    fitters = [fitter for fitter in FITTERS if given.fitter in (None, fitter.name)]
    numbers = given.only or range(given.first, given.first + given.models)
    tally, shown = Tally(), Counter()
    with running_r() as r:
        datasets = r.datasets() if given.datasets else {}
        for start in range(0, len(numbers), _BATCH):
            batch = numbers[start : start + _BATCH]
            for verdict in judge(r, [draw_trial(given.seed, n, fitters, datasets) for n in batch]):
                tally.add(verdict)
                if len(numbers) > 1:
                    show_unexplained(verdict, command, shown)
                else:
                    show_in_full(verdict)
    print(tally)
    return int(tally.steps_by_cause[UNEXPLAINED] > 0)


if __name__ == "__main__":
    sys.exit(main())
