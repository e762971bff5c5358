"""The differences that rstyle makes on purpose, and how to recognise each."""

import re
from collections.abc import Callable
from typing import NamedTuple

from .expressions import ACROSS_ROWS
from .trial import Finding

_ACROSS_ROWS = "|".join(re.sub(r"\\\{.*?\\\}", ".+", re.escape(t)) for t in ACROSS_ROWS)


class Departure(NamedTuple):
    """Each pattern must be found: in the step's R code, the fit's, and the difference."""

    name: str
    step: str = ""
    fit: str = ""
    difference: str = ""
    when: Callable[[Finding], bool] = lambda _: True


DEPARTURES = [
    Departure("new rows get what the training rows taught", r"predict\(fit, new", _ACROSS_ROWS),
    Departure("values of the training rows only", difference="training rows only"),
    Departure("a prediction interval uses the new rows' weights", '"prediction"', fit="weights = "),
    Departure(
        "a row that can't be estimated is NaN",
        r"predict\(fit, new",
        difference=r"\]: nan, in R",
        when=lambda finding: finding.is_rank_deficient,
    ),
]


def departure_of(finding: Finding) -> str | None:
    texts = (finding.step.r, finding.trial.steps[0].r, finding.difference)
    for name, *patterns, when in DEPARTURES:
        if all(map(re.search, patterns, texts)) and when(finding):
            return name
    return None
