"""The differences that rstyle makes on purpose, and how to recognise each."""

import re
from collections.abc import Callable
from typing import NamedTuple

from .expressions import ACROSS_ROWS
from .trial import Finding

_ACROSS_ROWS = "|".join(re.sub(r"\\\{.*?\\\}", ".+", re.escape(t)) for t in ACROSS_ROWS)


class Departure(NamedTuple):
    """Each pattern must be found: in the step's R code, in that and the fit's, in the difference."""

    name: str
    step: str = ""
    model: str = ""
    difference: str = ""
    when: Callable[[Finding], bool] = lambda _: True


_NEW_ROWS = r"predict\(fit, new|predict\(fit\)\["

DEPARTURES = [
    Departure("new rows get what the training rows taught", r"predict\(fit, new", _ACROSS_ROWS),
    Departure("new rows can't have the training rows' values", difference="training rows only"),
    Departure("a prediction interval uses the new rows' weights", '"prediction"', "weights = "),
    Departure(
        "a row that can't be estimated is NaN",
        _NEW_ROWS,
        difference=r"\]: nan, in R",
        when=lambda finding: finding.is_rank_deficient,
    ),
    Departure(
        "a new row with a missing value is NaN in every term",
        'new, type = "terms"',
        difference=r"\]: nan, in R",
    ),
    Departure(
        "a row whose subset= is missing keeps its label",
        model="subset = .*na.exclude",
        difference=r"R: +'(NA| +NA)",
    ),
    Departure(
        "a variable that holds NA is one variable", model=r"(?s)\bNA(_real_)?\b.*\bNA(_real_)?\b"
    ),
    Departure("update() keeps the L of 2L", r"update\(", r"\dL\b|NA_real_", "^line"),
    Departure(
        "a polynomial contrast's zeros are exact",
        "model.matrix",
        difference=r": -?0, in R .*e-\d\d",
    ),
    Departure("weights that are all 0 are refused", difference="weights is 0 in every row"),
]


def departure_of(finding: Finding) -> str | None:
    texts = (finding.step.r, f"{finding.trial.steps[0].r} {finding.step.r}", finding.difference)
    for name, *patterns, when in DEPARTURES:
        if all(map(re.search, patterns, texts)) and when(finding):
            return name
    return None
