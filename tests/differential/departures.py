"""The differences that rstyle makes on purpose, and how to recognise each."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .answers import Numbers, Text, agree_roughly, apart
from .expressions import ACROSS_ROWS
from .trial import Finding

_SLOT = re.compile(r"\\\{.*?\\\}")  # in a template that has been escaped
_FILLING = r'(`[^`]+`|"[^"]*"|[\w.]+)'
_LEARNING = "|".join(_FILLING.join(_SLOT.split(re.escape(text))) for text in ACROSS_ROWS)
_ACROSS_ROWS = f"~.*({_LEARNING}).*, data = d"
_NEW_ROWS = r"predict\(fit, new"
_NA = r"\bNA(_real_)?\b"


class Departure(NamedTuple):
    """It applies when each pattern is found, and `when` holds."""

    name: str
    step: str = ""  # in the step's R code
    model: str = ""  # in the fit's R code, followed by the step's
    difference: str = ""
    when: Callable[[Finding], bool] = lambda _: True


def _both(kind: type, *answers: object) -> bool:
    return all(isinstance(answer, kind) for answer in answers)


def _r_aliases_a_level_column(f: Finding) -> bool:
    ours, theirs = f.our_answers["fit"], f.their_answers["fit"]
    if not _both(Numbers, ours, theirs) or ours.rows != theirs.rows:
        return False
    only_in_r = np.isnan(theirs.values[:, 0]) > np.isnan(ours.values[:, 0])
    columns = f.their_answers["model.matrix(fit)"].values[:, only_in_r] if only_in_r.any() else None
    return columns is not None and (columns.std(axis=0) < 1e-3 * abs(columns.mean(axis=0))).any()


def _only_nan_is_spelt_otherwise(f: Finding) -> bool:
    if not _both(Text, f.ours, f.theirs) or "NaN" not in f.theirs.words:
        return False
    ours, theirs = Counter(f.ours.words), Counter(f.theirs.words)
    return (ours - theirs).keys() | (theirs - ours).keys() <= {"NA", "NaN"}


def _only_nan_is_added(f: Finding) -> bool:
    if not _both(Numbers, f.ours, f.theirs) or f.ours.values.shape != f.theirs.values.shape:
        return False
    return not (apart(f.ours.values, f.theirs.values) & ~np.isnan(f.ours.values)).any()


def _cannot_be_estimated(f: Finding) -> bool:
    return _only_nan_is_added(f) and np.isnan(f.their_answers["fit"].values).any()


def _has_no_optimum(f: Finding) -> bool:
    """Theta or a coefficient runs off to infinity, and each system stops where it likes."""
    fit, theta = f.their_answers["fit"], f.their_answers.get("fit$theta")
    return _both(Numbers, fit, theta) and (theta.values > 1e3).any() | (fit.values < -15).any()


def _has_weightless_rows(f: Finding) -> bool:
    fit = f.trial.steps[0].r
    no_trials = "n. - y" in fit and (f.trial.frames["d"]["n."] == 0).any()
    return no_trials or bool(re.search(r"weights = (as.numeric|rank)", fit))


def _has_rank_zero(f: Finding) -> bool:
    fit = f.their_answers["fit"]
    return isinstance(fit, Numbers) and np.isnan(fit.values).all()


def _has_high_degree_contrasts(f: Finding) -> bool:
    names = getattr(f.their_answers["fit"], "rows", ()) + getattr(f.theirs, "columns", ())
    return any("^22" in name for name in names)


def _has_gaps(f: Finding) -> bool:
    return f.trial.frames["d"].isna().any(axis=None)


DEPARTURES = [
    # New rows
    Departure("new rows get what the training rows taught", _NEW_ROWS, _ACROSS_ROWS),
    Departure("new rows can't have the training rows' values", difference="training rows only"),
    Departure("a prediction interval uses the new rows' weights", '"prediction"', "weights = "),
    Departure("a row that can't be estimated is NaN", r"predict\(", when=_cannot_be_estimated),
    Departure(
        "all results for an incomplete new row are NaN",
        "new, (type = .terms|se.fit)",
        when=_only_nan_is_added,
    ),
    Departure(
        "new rows are computed where R's attempt fails",
        _NEW_ROWS,
        r"\b(scale|C|poly|relevel|ifelse)\(",
        "^R refuses: (unused arg|.*contrast|'degree'|'ref'|replacement|non-conf|variable '.*\\()",
    ),
    Departure("a removed variable is not needed for new rows", "xlevels", r" - |1 ?[*/:]"),
    Departure(
        "a removed variable is never a reason to refuse",
        model=" - ",
        difference="^R refuses: (contrasts|factor .* has new)",
    ),
    # Formulas
    Departure(
        "a variable that holds NA is still one", model=rf"{_NA}.*({_NA}|update)|update.*{_NA}"
    ),
    Departure("ave() is missing where the group is", model=r"ave\(", when=_has_gaps),
    Departure("update() keeps the L of 2L", "update", r"\dL\b", "^line"),
    Departure(
        "update() keeps the parentheses of (x <= 1)", "update", r"\([^()]*(\(.*\))?[^()]* <= "
    ),
    Departure(
        "knots on or beyond the boundary are refused",
        difference="knots( tie|.*must lie|, or values)",
    ),
    Departure(
        "contr.poly's zeros are exact", "model.matrix|terms", difference=r"0, in R .*e-\d\d$"
    ),
    Departure("contr.poly stays accurate past 22 levels", when=_has_high_degree_contrasts),
    # Fits
    Departure(
        "a column far from 0 is not aliased with the intercept",
        when=_r_aliases_a_level_column,
    ),
    Departure("a column far from 0 is not aliased with the intercept", "update", "123456789012"),
    Departure("weights that are all 0 are refused", difference="weights is 0 in every row"),
    Departure(
        "a glm's row of weight 0 is absent", model="glm.*(BIC|logLik)", when=_has_weightless_rows
    ),
    Departure("a glm's row of weight 0 is absent", model="= gaussian", difference="R: .*AIC: Inf"),
    Departure(
        "a binomial row of weight 0 keeps its response",
        "resid",
        "binomial",
        when=_has_weightless_rows,
    ),
    Departure(
        "glm.nb is run to convergence",
        model=r"glm\.nb",
        when=lambda f: agree_roughly(f.ours, f.theirs),
    ),
    Departure("glm.nb is run to convergence", model=r"glm\.nb", when=_has_no_optimum),
    Departure(
        "a glm is fitted where R finds no start", difference="^R refuses: (no valid set|inner loop)"
    ),
    Departure("fits to different rows are not compared", difference="fitted to different rows"),
    Departure(
        "a row of weight 0 is absent from a comparison",
        difference="^R refuses: models were",
        when=_has_weightless_rows,
    ),
    Departure("a binomial response has two levels", difference="binomial response has two"),
    Departure("numbers held as text are refused", difference="it holds numbers"),
    # Labels and printing
    Departure("scale()'s attributes are not printed", model=r"\(scale\(y", difference="R: +'attr"),
    Departure("NaN prints as NA does", when=_only_nan_is_spelt_otherwise),
    Departure(
        "a row whose subset= is missing keeps its label", "", "subset = .*exclude", "R: +'.*NA"
    ),
    Departure("an empty model keeps its labels and likelihood", when=_has_rank_zero),
]


def departure_of(finding: Finding) -> str | None:
    texts = (
        finding.step.r,
        f"{finding.trial.steps[0].r} {finding.step.r}".replace("\n", " "),
        finding.difference,
    )
    for name, *patterns, when in DEPARTURES:
        if all(map(re.search, patterns, texts)) and when(finding):
            return name
    return None
