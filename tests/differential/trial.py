"""One model and the questions that are put to it, spelt in both languages."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from .wire import write_frame


class Step(NamedTuple):
    name: str
    r: str
    python: str
    prints: bool = False  # compare the printout, not the value


@dataclass(frozen=True)
class Trial:
    source: str  # a dataset's name, or "random"
    fitter: str
    frames: dict[str, pd.DataFrame]  # `d` is fitted, and `new` predicted
    packed: dict[str, dict]  # the same, as R is sent them
    steps: tuple[Step, ...]  # the first makes `fit`
    repeat: int = 0  # from 1, R runs it with the design and the response nudged
    proposed: tuple[float, ...] = ()  # rstyle's answer to the first step, for R to evaluate

    @classmethod
    def of(cls, fitter: str, d: pd.DataFrame, r: str, python: str, questions: Iterable) -> "Trial":
        """From the code that fits `d`, and questions made by `value` and `printout`."""
        steps = [
            Step("print " * each.prints + each.python, each.r, each.python, each.prints)
            for each in questions
        ]
        fit = Step("fit", r, python)
        return cls("random", fitter, {"d": d}, {"d": write_frame(d)}, (fit, *steps))
