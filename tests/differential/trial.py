"""One model and the questions that are put to it, spelt in both languages."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd


class Step(NamedTuple):
    name: str
    r: str
    python: str
    prints: bool = False  # compare the printout, not the value


@dataclass(frozen=True)
class Trial:
    number: int
    source: str  # a dataset's name, or "random"
    fitter: str
    frames: dict[str, pd.DataFrame]  # `d` is fitted, and `new` predicted
    packed: dict[str, dict]  # the same, as R is sent them
    steps: tuple[Step, ...]  # the first makes `fit`
    repeat: int = 0  # from 1, R runs it with the design and the response nudged
    proposed: tuple[float, ...] = ()  # rstyle's coefficients, for R to evaluate
