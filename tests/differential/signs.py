"""What can be seen in a finding, for `departures.py` to tell its cause by."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np

from .answers import NUMBER, Numbers, Text, agree_roughly, apart
from .trial import Finding

Sign = Callable[[Finding], bool]


def _both(kind: type, *answers: object) -> bool:
    return all(isinstance(answer, kind) for answer in answers)


def _in_r(f: Finding, step: str) -> np.ndarray:
    """R's numbers for one of the steps that are always taken."""
    return getattr(f.their_answers.get(step), "values", np.empty((0, 1)))


def all_of(*signs: Sign) -> Sign:
    return lambda f: all(sign(f) for sign in signs)


# Of the difference


def only_where(allowed: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Sign:
    """The numbers differ only in cells that are allowed, given rstyle's values and R's."""

    def sign(f: Finding) -> bool:
        if not _both(Numbers, f.ours, f.theirs) or f.ours.values.shape != f.theirs.values.shape:
            return False
        wrong = apart(f.ours.values, f.theirs.values)
        return wrong.any() and not (wrong & ~allowed(f.ours.values, f.theirs.values)).any()

    return sign


nan_is_added = only_where(lambda ours, _: np.isnan(ours))
r_has_nan = only_where(lambda _, theirs: np.isnan(theirs))
zeros_are_exact = only_where(lambda ours, theirs: (ours == 0) & (abs(theirs) < 1e-9))
first_column_agrees = only_where(lambda ours, _: np.arange(ours.shape[1]) > 0)


def same_but_for(pattern: str) -> Sign:
    """The printouts are the same, once white space and this pattern are taken out."""

    def bare(text: Text) -> list[str]:
        return sorted(re.sub(rf"{pattern}|\s", "", "".join(text.lines)))  # it may wrap elsewhere

    return lambda f: _both(Text, f.ours, f.theirs) and bare(f.ours) == bare(f.theirs)


def nan_is_spelt_otherwise(f: Finding) -> bool:
    if not _both(Text, f.ours, f.theirs) or "NaN" not in f.theirs.words:
        return False
    ours, theirs = Counter(f.ours.words), Counter(f.theirs.words)
    return (ours - theirs).keys() | (theirs - ours).keys() <= {"NA", "NaN"}


def tests_on_no_df(f: Finding) -> bool:
    return bool(re.search(r"1 vs 2\b.*?\s0\b(?!\.)", " ".join(getattr(f.theirs, "lines", ()))))


def r_lists_more(f: Finding) -> bool:
    return set(getattr(f.ours, "lines", ())) <= set(getattr(f.theirs, "lines", ()))


def r_has_more_df(f: Finding) -> bool:
    if not _both(Numbers, f.ours, f.theirs) or f.ours.rows != f.theirs.rows:
        return False
    return (f.theirs.values[:, 0] > f.ours.values[:, 0]).any()


def roughly_equal(f: Finding) -> bool:
    return agree_roughly(f.ours, f.theirs)


def only_labels_differ(f: Finding) -> bool:
    return " label " in f.difference and not apart(f.ours.values, f.theirs.values, 1e-5).any()


def only_in_weightless_rows(f: Finding) -> bool:
    weights = np.nan_to_num(_in_r(f, "unname(weights(fit))"), nan=1)
    if len(weights) != len(getattr(f.ours, "values", ())):
        weights = weights[~np.isnan(_in_r(f, "unname(weights(fit))"))][:, None]
    return len(weights) == len(getattr(f.ours, "values", ())) and only_where(
        lambda *_: weights == 0
    )(f)


# Of the fit


def is_aliased(f: Finding) -> bool:
    return np.isnan(_in_r(f, "fit")).any()


def has_rank_zero(f: Finding) -> bool:
    return isinstance(f.their_answers["fit"], Numbers) and np.isnan(_in_r(f, "fit")).all()


def has_weightless_rows(f: Finding) -> bool:
    return (_in_r(f, "unname(weights(fit))") == 0).any()


def has_no_intercept(f: Finding) -> bool:
    return "(Intercept)" not in getattr(f.their_answers["fit"], "rows", ())


def has_residual_df(count: int) -> Sign:
    def sign(f: Finding) -> bool:
        rows = len(_in_r(f, "fit$fitted.values")) - (_in_r(f, "unname(weights(fit))") == 0).sum()
        return rows - np.isfinite(_in_r(f, "fit")).sum() == count

    return sign


def has_leverage_near_one(f: Finding) -> bool:
    hat = _in_r(f, "hatvalues(fit)")
    return ((hat > 1 - 1e-6) & (hat < 1)).any()


def has_non_ascii_names(f: Finding) -> bool:
    return not "".join(f.their_answers["fit"].rows).isascii()


def adds_a_missing_margin(f: Finding) -> bool:
    term = re.search(r"~ \. \+ (.*), test", f.step.r)[1]
    return any(":" in name and term in name for name in f.their_answers["fit"].rows)


def has_gaps(f: Finding) -> bool:
    return f.trial.frames["d"].isna().any(axis=None)


def loses_rows(f: Finding) -> bool:
    return len(_in_r(f, "fit$fitted.values")) < len(f.trial.frames["d"])


def r_aliases_a_level_column(f: Finding) -> bool:
    ours, theirs = f.our_answers["fit"], f.their_answers["fit"]
    if not _both(Numbers, ours, theirs) or ours.rows != theirs.rows:
        return False
    only_in_r = np.isnan(theirs.values[:, 0]) > np.isnan(ours.values[:, 0])
    columns = _in_r(f, "model.matrix(fit)")[:, only_in_r] if only_in_r.any() else None
    return columns is not None and (columns.std(axis=0) < 1e-3 * abs(columns.mean(axis=0))).any()


def has_no_optimum(f: Finding) -> bool:
    """Theta or a coefficient runs off to infinity, and each system stops where it likes."""
    return (_in_r(f, "fit$theta") > 1e3).any() or (_in_r(f, "fit") < -15).any()


def r_stops_higher(f: Finding) -> bool:
    """R's deviance is above rstyle's; far above, if running away has also aliased its columns."""
    ours = [f.our_answers.get(step) for step in ("fit", "deviance(fit)")]
    if not _both(Numbers, *ours, f.their_answers["fit"]):
        return False
    same_columns = np.array_equal(np.isnan(ours[0].values), np.isnan(_in_r(f, "fit")))
    share = 1 - 1e-7 if same_columns else 0.5
    return (ours[1].values < share * _in_r(f, "deviance(fit)")).all()


def r_is_less_likely(f: Finding) -> bool:
    ours = getattr(f.our_answers.get("fit$twologlik"), "values", -np.inf)
    theirs = _in_r(f, "fit$twologlik")
    return bool((ours > theirs + 1e-10 * abs(theirs)).any())


def r_starts_from_another_model(f: Finding) -> bool:
    """The row <none> shows the fit's deviance in rstyle's table, and not in R's."""

    def shows_it(table: Text) -> bool:
        row = " ".join(line for line in table.lines if line.startswith("<none>"))
        numbers = [float(found[0]) for found in NUMBER.finditer(row)]
        return np.isclose(numbers, _in_r(f, "deviance(fit)"), 1e-3, 0).any()

    return _both(Text, f.ours, f.theirs) and shows_it(f.ours) and not shows_it(f.theirs)


def has_one_term(f: Finding) -> bool:
    """In a table of single terms: one row follows <none>."""
    lines = " | ".join(getattr(f.theirs, "lines", ()))
    return len(lines.partition("<none>")[2].partition("| ---")[0].split(" | ")) == 2


def repeats_a_name(f: Finding) -> bool:
    names = getattr(f.their_answers["fit"], "rows", ())
    return len(set(names)) < len(names)


def r_stalls(f: Finding) -> bool:
    return f.theirs.stalled or f.their_answers["fit"].stalled


def r_stops_higher_in_the_null_model(f: Finding) -> bool:
    ours = getattr(f.our_answers.get("fit$null.deviance"), "values", np.inf)
    return bool((ours < _in_r(f, "fit$null.deviance") * (1 - 1e-7)).any())


def has_high_degree_contrasts(f: Finding) -> bool:
    names = getattr(f.their_answers["fit"], "rows", ()) + getattr(f.theirs, "columns", ())
    return any("^22" in name for name in names)
