"""The differences that rstyle makes on purpose, and how to recognise each."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .answers import Answer, Numbers, Text, apart, is_empty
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


def _aliased(coefficients: Answer) -> int:
    return int(np.isnan(coefficients.values).sum()) if isinstance(coefficients, Numbers) else 0


def _only_nan_differs(finding: Finding) -> bool:
    if not isinstance(finding.ours, Text) or not isinstance(finding.theirs, Text):
        return False
    ours, theirs = (" ".join(text.lines).split() for text in (finding.ours, finding.theirs))
    others = [Counter(w for w in words if w not in ("NA", "NaN")) for words in (ours, theirs)]
    return "NaN" in theirs and others[0] == others[1]


def _only_nan_is_added(finding: Finding) -> bool:
    ours, theirs = finding.ours, finding.theirs
    if not isinstance(ours, Numbers) or not isinstance(theirs, Numbers):
        return False
    return (
        ours.values.shape == theirs.values.shape
        and not (apart(ours.values, theirs.values) & ~np.isnan(ours.values)).any()
    )


_NEW = r"predict\(fit, new"
_NA = r"\bNA(_real_)?\b"

DEPARTURES = [
    Departure("new rows get what the training rows taught", _NEW, _ACROSS_ROWS),
    Departure("new rows can't have the training rows' values", difference="training rows only"),
    Departure("a prediction interval uses the new rows' weights", '"prediction"', "weights = "),
    Departure(
        "a row that can't be estimated is NaN",
        rf"{_NEW}|predict\(fit\)\[",
        when=lambda finding: _aliased(finding.their_fit) > 0 and _only_nan_is_added(finding),
    ),
    Departure(
        "an incomplete new row is NaN in every term",
        f"{_NEW}, type = .terms",
        when=_only_nan_is_added,
    ),
    Departure(
        "scale(x, a, b) and C() reach new rows where R fails",
        _NEW,
        difference="R refuses: (unused argument|wrong number of contrast)",
    ),
    Departure("a removed variable is not needed for new rows", "xlevels", " - "),
    Departure(
        "a removed variable is never a reason to refuse",
        "",
        " - ",
        "^R refuses: (contrasts|factor .* has new)",
    ),
    Departure(
        "a column far from 0 is not aliased with the intercept",
        model="123456789012|tol = ",
        when=lambda finding: _aliased(finding.our_fit) < _aliased(finding.their_fit),
    ),
    Departure("NaN prints as NA does", when=_only_nan_differs),
    Departure(
        "a row whose subset= is missing keeps its label", "", "subset = .*na.exclude", r"R: +'.*NA"
    ),
    Departure(
        "an empty model keeps its labels and its likelihood", when=lambda f: is_empty(f.their_fit)
    ),
    Departure(
        "ave() is missing where the group is",
        model=r"ave\(",
        when=lambda f: f.trial.frames["d"].isna().any(axis=None),
    ),
    Departure(
        "a variable that holds NA is still one variable", model=rf"(?s){_NA}.*({_NA}|update)"
    ),
    Departure("update() keeps the L of 2L", "update", r"\dL\b", "^line"),
    Departure(
        "a polynomial contrast's zeros are exact", "model.matrix", difference=r"0, in R .*e-\d\d$"
    ),
    Departure("weights that are all 0 are refused", difference="weights is 0 in every row"),
]


def departure_of(finding: Finding) -> str | None:
    texts = (finding.step.r, f"{finding.trial.steps[0].r} {finding.step.r}", finding.difference)
    for name, *patterns, when in DEPARTURES:
        if all(map(re.search, patterns, texts)) and when(finding):
            return name
    return None
