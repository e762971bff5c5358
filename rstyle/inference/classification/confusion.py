"""Predicted against actual classes."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import number, public, whole_number
from rstyle.core.errors import RStyleError, listing
from rstyle.core.verbs import verb_method
from rstyle.fit.base import Fit
from rstyle.inference.classification.classes import BINARY_LEVELS, is_second, scored_by, two_levels
from rstyle.labelled import vector
from rstyle.labelled.classes import Printed
from rstyle.labelled.counts import counts_table
from rstyle.labelled.tidy import plain
from rstyle.rlang.arguments import paired
from rstyle.rlang.conversion import label_of, to_value
from rstyle.rlang.levels import TRUTH_LEVELS

MEASURES = ("precision", "recall", "specificity", "accuracy", "f1")


def _share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


@dataclass(frozen=True, repr=False)
class ConfusionMatrix(Printed):
    """True and false positives and negatives. A share of no cases is NaN."""

    tp: int
    fp: int
    fn: int
    tn: int
    negative: str
    positive: str

    @property
    def table(self) -> pd.DataFrame:
        counts, levels = [[self.tn, self.fn], [self.fp, self.tp]], (self.negative, self.positive)
        return counts_table(np.array(counts), [levels, levels], ["predicted", "actual"])

    @property
    def precision(self) -> float:
        return _share(self.tp, self.tp + self.fp)

    @property
    def recall(self) -> float:
        return _share(self.tp, self.tp + self.fn)

    sensitivity = recall

    @property
    def specificity(self) -> float:
        return _share(self.tn, self.tn + self.fp)

    @property
    def accuracy(self) -> float:
        return _share(self.tp + self.tn, self.tp + self.fp + self.fn + self.tn)

    @property
    def f1(self) -> float:
        return _share(2 * self.tp, 2 * self.tp + self.fp + self.fn)

    def lines(self) -> list[str]:
        measures = vector([round(getattr(self, name), 4) for name in MEASURES], MEASURES)
        return [*self.table.lines(), "", f"Positive class: {self.positive}", *measures.lines()]

    @verb_method
    def tidy(self) -> pd.DataFrame:
        return plain({"term": MEASURES, "estimate": [getattr(self, term) for term in MEASURES]})


@public
def confusion_matrix(
    fit: Fit | None = None,
    threshold: float | None = None,
    *,
    newdata: Any = None,
    predicted: Any = None,
    actual: Any = None,
    positive: Any = None,
    tp: int | None = None,
    fp: int | None = None,
    fn: int | None = None,
    tn: int | None = None,
) -> ConfusionMatrix:
    """Predicted against actual classes, with precision, recall, specificity, accuracy and F1.

    Give a fit, which predicts the second class above `threshold` (0.5), on its own rows or on
    `newdata`; or `predicted` and `actual`; or the four counts. `positive` is the second class
    unless you name the other. Rows with a missing value are left out.

    >>> confusion_matrix(glm("am ~ wt", binomial, data("mtcars")))
             actual
    predicted  0  1
            0 18  2
            1  1 11
    <BLANKLINE>
    Positive class: 1
      precision      recall specificity    accuracy          f1
         0.9167      0.8462      0.9474      0.9062      0.8800
    """
    counts = {"tp": tp, "fp": fp, "fn": fn, "tn": tn}
    forms = [(fit, threshold, newdata), (predicted, actual), counts.values()]
    mixed = sum(any(given is not None for given in form) for form in forms) != 1
    if not mixed and None not in counts.values() and positive is None:
        tp, fp, fn, tn = (whole_number(name, count, 0) for name, count in counts.items())
        return ConfusionMatrix(tp, fp, fn, tn, "negative", "positive")
    if not mixed and isinstance(fit, Fit):
        scored = scored_by("confusion_matrix", fit, newdata)
        cut = 0.5 if threshold is None else number("threshold", threshold, 0, 1)
        levels, truth = scored.levels, scored.actual
        guess = np.where(np.isnan(scored.scores), np.nan, scored.scores > cut)
    elif not mixed and predicted is not None and actual is not None:
        _, (guessed, known) = paired({"predicted": predicted, "actual": actual})
        levels = two_levels(known, "actual", guessed)
        truth, guess = is_second(known, levels), is_second(guessed, levels)
    else:
        raise RStyleError(
            "confusion_matrix() takes a fit and a threshold; or predicted= and actual=, by name "
            "so that they can't be swapped; or all of tp=, fp=, fn= and tn=."
        )
    if positive is not None:
        is_truth_value = levels in (BINARY_LEVELS, TRUTH_LEVELS) and positive in (0, 1)
        if label_of(positive) not in levels and not is_truth_value:
            raise RStyleError(f"positive= must be one of {listing(levels)}, not {positive!r}.")
        if not is_second(to_value(positive), levels)[0]:
            levels, truth, guess = levels[::-1], 1 - truth, 1 - guess
    tp, fp, fn, tn = (int(((guess == g) & (truth == t)).sum()) for g in (1, 0) for t in (1, 0))
    if not tp + fp + fn + tn:
        raise RStyleError("No row has both a predicted and an actual class.")
    return ConfusionMatrix(tp, fp, fn, tn, *levels)
