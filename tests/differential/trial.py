"""One model and the questions that are put to it, spelt in both languages."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from .answers import Answer, Numbers


class Step(NamedTuple):
    name: str
    r: str
    python: str
    prints: bool = False  # compare the printout, not the value


@dataclass(frozen=True)
class Trial:
    number: int
    source: str  # a dataset's name, or "random"
    frames: dict[str, pd.DataFrame]  # `d` is fitted, and `new` predicted
    steps: tuple[Step, ...]  # the first makes `fit`


@dataclass(frozen=True)
class Finding:
    """A step on which the two systems differ."""

    trial: Trial
    step: Step
    ours: Answer
    theirs: Answer
    difference: str
    their_fit: Answer  # R's coefficients

    @property
    def is_rank_deficient(self) -> bool:
        return isinstance(self.their_fit, Numbers) and bool(np.isnan(self.their_fit.values).any())
