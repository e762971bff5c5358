"""The differences that rstyle makes on purpose, and how to recognise each.

Each is in docs/differences-from-r.md. A crash is never one.
"""

import functools
import re
from typing import NamedTuple

from . import signs
from .expressions import ACROSS_ROWS
from .signs import Sign, all_of, has_residual_df, has_weightless_rows, same_but_for
from .trial import Finding

_SLOT = re.compile(r"\\\{.*?\\\}")  # in a template that has been escaped
_FILLING = r'(`[^`]+`|"[^"]*"|[\w.]+)'
_LEARNING = "|".join(_FILLING.join(_SLOT.split(re.escape(text))) for text in ACROSS_ROWS)
_ACROSS_ROWS = f"~.*({_LEARNING}).*, data = d"
_NEW_ROWS = r"predict\(fit, new"
_NA = r"\bNA(_real_)?\b"
_COUNTS_ROWS = r"confint\(fit, 1|vcovHC|vcovCL|extractAIC|drop1|add1|step\(|bptest|cv\.glm\("
_WITHOUT_A_ROW = "rstudent|dffits|dfbetas|covratio|influence|augment"
_ANSWERS = "^(?!R refuses|rstyle refuses)"  # both systems do


class Departure(NamedTuple):
    """It applies when each pattern is found, and `when` holds."""

    name: str
    step: str = ""  # in the step's R code
    model: str = ""  # in the fit's R code, followed by the step's
    difference: str = ""
    when: Sign = lambda _: True


_way = functools.partial(Departure, "")


def _named(name: str, *ways: Departure) -> list[Departure]:
    """One departure that shows in several ways."""
    return [way._replace(name=name) for way in ways]


DEPARTURES = [
    # New rows
    *_named(
        "new rows get what the training rows taught",
        _way(step=_NEW_ROWS + r"|cv\.glm\(", model=_ACROSS_ROWS),
        _way(difference="training rows only"),
    ),
    *_named(
        "a prediction interval uses the new rows' weights",
        _way(step='"prediction"', model="weights = ", when=signs.first_column_agrees),
        _way(
            step='"prediction"',
            model="weights = ",
            when=all_of(signs.is_aliased, has_weightless_rows),
        ),
        _way(step='"prediction"', model="weights = ", difference="^rstyle refuses.*weight"),
    ),
    *_named(
        "a row that can't be estimated is not predicted",
        _way(step=r"predict\(", when=all_of(signs.nan_is_added, signs.is_aliased)),
        _way(step=r"cv\.glm\(", difference="predicted from the training|missing from the training"),
    ),
    Departure(
        "all results for an incomplete new row are NaN",
        "new, (type = .terms|se.fit)",
        when=signs.nan_is_added,
    ),
    Departure(
        "new rows are computed where R's attempt fails",
        _NEW_ROWS + r"|cv\.glm\(",
        r"\b(scale|C|poly|relevel|ifelse)\(",
        "^R refuses: (unused arg|.*contrast|'degree'|'ref'|replacement|non-conf|variable '.*\\()",
    ),
    *_named(
        "a removed variable is not needed",
        _way(step="xlevels", model=r" - |1 ?[*/:]", when=signs.r_lists_more),
        _way(model=" - ", difference="^R refuses: (contrasts|factor .* has new)"),
    ),
    # Formulas
    Departure(
        "a variable that holds NA is still one", model=rf"{_NA}.*({_NA}|update)|update.*{_NA}"
    ),
    Departure("ave() is missing where the group is", model=r"ave\(", when=signs.has_gaps),
    *_named(
        "update() keeps each term as it was written",
        _way(step=r"update|step\(", model=r"\dL\b", when=same_but_for("L")),
        _way(step=r"update|step\(|add1", model=r"\([^()]*(\(.*\))?[^()]* <= "),
    ),
    Departure(
        "knots on or beyond the boundary are refused",
        difference="knots( tie|.*must lie|, or values)",
    ),
    Departure("an exact zero is not rounding error", when=signs.zeros_are_exact),
    Departure("contr.poly stays accurate past 22 levels", when=signs.has_high_degree_contrasts),
    # Fits
    *_named(
        "a column far from 0 is not aliased with the intercept",
        _way(when=signs.r_aliases_a_level_column),
        _way(step="update.*123456789012"),
    ),
    Departure("weights that are all 0 are refused", difference="weights is 0 in every row"),
    *_named(
        "a row of weight 0 is absent",
        _way(step=_COUNTS_ROWS, when=has_weightless_rows),
        _way(model="glm.*(BIC|logLik|glance)", when=has_weightless_rows),
        _way(model="= gaussian", difference="R: .*AIC: Inf", when=has_weightless_rows),
        _way(difference="^R refuses: models were", when=has_weightless_rows),
        _way(
            difference="rstyle: .*Inf.*R: .*NaN|inf, in R nan",
            when=all_of(has_weightless_rows, signs.has_no_intercept),
        ),
        _way(step="augment", when=signs.only_in_weightless_rows),
        _way(
            step=f"hatvalues|rstandard|cooks|dfbeta|{_WITHOUT_A_ROW}",
            model="na.exclude",
            when=all_of(has_weightless_rows, signs.loses_rows),
        ),
    ),
    Departure(
        "a binomial row of weight 0 keeps its response",
        "resid",
        "binomial",
        when=signs.only_in_weightless_rows,
    ),
    *_named(
        "glm.nb is run to convergence",
        _way(model=r"glm\.nb", when=signs.roughly_equal),
        _way(model=r"glm\.nb", when=signs.has_no_optimum),
        _way(model=r"glm\.nb", difference="^line|values", when=signs.r_is_less_likely),
    ),
    *_named(
        "a glm is fitted where R's iteration fails or stops short",
        _way(difference="^R refuses: (no valid set|inner loop|NA/NaN/Inf in 'x')", model="glm"),
        _way(model=r"glm\.nb|confint", difference="^R refuses: (missing value wh|need at least)"),
        _way(model=r"<- glm\(", when=signs.r_stops_higher),
        _way(
            step=r"^fit$|null|summary\(fit|nova|glance|drop1|step\(|update",
            model="offset",
            when=signs.r_stops_higher_in_the_null_model,
        ),
    ),
    Departure("R warns that it did not converge", model="<- glm", when=signs.r_stalls),
    Departure("fits to different rows are not compared", difference="fitted to different rows"),
    Departure("a binomial response has two levels", difference="binomial response has two"),
    Departure("numbers held as text are refused", difference="it holds numbers"),
    # Diagnostics and tests
    Departure(
        "one residual df leaves no sigma without a row",
        _WITHOUT_A_ROW,
        difference=_ANSWERS,
        when=has_residual_df(1),
    ),
    Departure(
        "no residual df leaves no influence or tests",
        f"{_WITHOUT_A_ROW}|Anova|vcovCL|linearHyp",
        difference="^rstyle refuses.*(degrees of freedom|more rows)|values",
        when=has_residual_df(0),
    ),
    Departure("vif needs no residual df", "vif", when=all_of(signs.r_has_nan, has_residual_df(0))),
    Departure(
        "a leverage within rounding error of 1 is 1",
        f"hatvalues|rstandard|cooks|dfbeta|vcovHC|{_WITHOUT_A_ROW}",
        difference=_ANSWERS,
        when=signs.has_leverage_near_one,
    ),
    Departure(
        "Anova of an aliased fit keeps its rows and offset",
        "Anova",
        r"<- lm\(.*(offset|subset) = ",
        _ANSWERS,
        signs.is_aliased,
    ),
    Departure("Wald tests of an aliased fit are always refused", "Anova", "", "fit with aliased"),
    Departure(
        "bptest and step refuse a perfect fit", difference="perfect, so bptest|perfectly, so"
    ),
    Departure("a profile that gives no bound is NA", r"confint\(fit, 1", when=signs.nan_is_added),
    Departure(
        "fits of the same size get no test",
        r"anova\(fit, upd",
        r"glm\.nb",
        "LR stat",
        when=signs.tests_on_no_df,
    ),
    Departure(
        "an empty model's sigma leaves the row out", _WITHOUT_A_ROW, when=signs.has_rank_zero
    ),
    Departure("a term has no more df than columns", '"Wald"', when=signs.r_has_more_df),
    Departure(
        "a tiny p-value keeps its digits",
        r"anova\(fit, upd",
        r"glm\.nb",
        r"rstyle: .*e-(1[3-9]|[2-9]\d|\d{3})' +R",
    ),
    Departure(
        "an answer is given where car, broom or R fails",
        "drop1|add1",
        difference="^R refuses: missing value",
        when=has_residual_df(0),
    ),
    Departure(
        "two coefficients of one name stay apart",
        "confint|coefci|tidy|columns",
        when=signs.repeats_a_name,
    ),
    Departure(
        "a test of nothing is refused",
        difference="with a term to test|predictor for the variance|forms one cluster",
    ),
    Departure(
        "a negative variance without a row is NaN",
        _WITHOUT_A_ROW,
        "<- glm",
        when=all_of(signs.nan_is_added, signs.loses_rows),
    ),
    Departure(
        "dropping the last term keeps the offset",
        "drop1",
        r"<- lm\(.*offset",
        "^line",
        all_of(signs.has_no_intercept, signs.has_one_term),
    ),
    Departure(
        "a row of weight 0 is absent",
        f"rstandard|cooks|dfbeta|{_WITHOUT_A_ROW}",
        "<- glm",
        "^rows label|^shape",
        has_weightless_rows,
    ),
    Departure("R crashes", difference="^R refuses: R crashes"),
    Departure(
        "a leverage within rounding error of 1 is 1",
        "vcovHC",
        "",
        "nan, in R -?inf|NaN NaN NaN' +R: .* Inf ",
    ),
    Departure("an undefined measure is not flagged", "is.inf", when=signs.r_has_nan),
    *_named(
        "bptest uses the fit's residuals and a constant",
        _way(step="bptest", model="offset"),
        _way(step="bptest", when=signs.has_no_intercept),
    ),
    *_named(
        "add1 and step compare the models that update fits",
        _way(step=r"add1|step\(", when=signs.has_no_intercept),
        _way(step="add1", when=signs.r_starts_from_another_model),
        _way(step="add1", when=signs.adds_a_missing_margin),
        _way(step=r"add1|step\(", difference="^R refuses: upper scope"),
    ),
    Departure("the score test is not centred", '"Rao"', when=signs.has_no_intercept),
    Departure(
        "models are compared on the same rows", r"add1|step\(|cv\.glm\(", when=signs.loses_rows
    ),
    Departure(
        "a response that each fold rescales is refused", difference="each fold would predict"
    ),
    *_named(
        "an answer is given where car, broom or R fails",
        _way(step="Anova|linearHyp", difference="^R refuses: residual (sum of sq|df)"),
        _way(step="Anova", difference="^R refuses: (object '|invalid (type|model)|<text>)"),
        _way(step="Anova", difference="^R refuses: (Lapack|system is|arguments imp|replacement)"),
        _way(step="bptest", model="na.exclude", difference="^R refuses: incompatible dim"),
        _way(step="augment", difference="^R refuses: (Assigned data|Must specify|Can't subset)"),
    ),
    # Labels and printing
    Departure(
        "names that are not ASCII are abbreviated as others are",
        "influence",
        difference="^columns label",
        when=signs.has_non_ascii_names,
    ),
    Departure("scale()'s attributes are not printed", model=r"\(scale\(y", difference="R: +'attr"),
    Departure("NaN prints as NA does", when=signs.nan_is_spelt_otherwise),
    *_named(
        "an excluded row keeps its label",
        _way(model="subset = .*exclude", difference="R: +'.*NA"),
        _way(model="exclude", difference="R: +'NA", when=signs.only_labels_differ),
    ),
    Departure(
        "an empty model keeps its labels and likelihood",
        difference="^(R refuses|line|shape|one is)|label|(inf|nan)$",
        when=signs.has_rank_zero,
    ),
]


def departure_of(finding: Finding) -> str | None:
    if finding.difference.startswith("rstyle crashes"):
        return None
    texts = (finding.step.r, f"{finding.trial.steps[0].r} {finding.step.r}", finding.difference)
    texts = [text.replace("\n", " ") for text in texts]
    for name, *patterns, when in DEPARTURES:
        if all(map(re.search, patterns, texts)) and when(finding):
            return name
    return None
