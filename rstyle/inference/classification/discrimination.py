"""ROC curves, their areas, and DeLong's interval and test."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr

from rstyle.classical.htest import HTest, htest, read_alternative, sided_p
from rstyle.core.arguments import choice, confidence_level, public
from rstyle.core.arrays import Floats, Mask
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.design.dataset import Dataset
from rstyle.design.evaluate import evaluate
from rstyle.fit.base import Fit
from rstyle.formulas.formula import Formula, as_formula
from rstyle.formulas.terms import terms_of
from rstyle.inference.classification.classes import is_second, scored_by, two_levels
from rstyle.inference.classification.results import AreaInterval, Roc, Scored
from rstyle.labelled.constructors import is_count, is_made_up
from rstyle.numerics.roc import area, area_variance, placements
from rstyle.rlang.arguments import name_of, numbers_in, paired
from rstyle.rlang.conversion import label_of
from rstyle.rlang.syntax.deparse import deparse_lines
from rstyle.rlang.syntax.tree import Apply, Argument, Keyword
from rstyle.rlang.values import Factor, Value


@public
def roc(
    response: Any,
    predictor: Any = None,
    *,
    data: Any = None,
    newdata: Any = None,
    levels: Sequence[Any] | None = None,
    direction: str | None = None,
) -> Roc:
    """The ROC curve of `(response, predictor)`, of `("y ~ score", data)`, or of a fit.

    The cases are the second class, or the second of `levels`. A higher score means a case, unless
    `direction` is ">", or is "auto" and the controls have the higher median. A fit is judged on its
    own rows or on `newdata`. Rows with a missing value are left out.

    >>> round(roc(glm("am ~ wt", binomial, data("mtcars"))).auc, 4)
    0.9332
    """
    shown: dict[str | None, str]
    if predictor is not None and (data is not None or newdata is not None):
        raise RStyleError(
            "roc() takes data= or newdata= in place of a second argument, not with it."
        )
    if isinstance(response, Fit) and data is None and levels is None:
        scored = scored_by("roc", response, predictor if newdata is None else newdata)
        method, shown = "roc", {None: name_of(response, "<fit>")}
    elif isinstance(response, str | Formula) and newdata is None:
        formula, table = as_formula(response), predictor if data is None else data
        scored = _scored(*_from_formula(formula, Dataset(table)), levels)
        method, shown = "roc.formula", {"formula": formula.text}
        shown |= {} if table is None else {"data": Caller().name_of(table) or "<frame>"}
    elif predictor is not None and not isinstance(response, Fit):
        names = [name_of(response, "response"), name_of(predictor, "predictor")]
        scored = _scored(*paired({"response": response, "predictor": predictor}), names, levels)
        method, shown = "roc.default", {"response": names[0], "predictor": names[1]}
    else:
        raise RStyleError(
            'roc() takes (response, predictor) or ("y ~ score", data), with levels= if need be; '
            "or a fit, with newdata= if need be."
        )
    known = scored.scores == scored.scores
    controls, cases = (
        np.sort(scored.scores.compress(known & (scored.actual == k))) for k in (0, 1)
    )
    if not len(controls) or not len(cases):
        raise RStyleError(
            f"A ROC curve needs both classes, but no row with a score has {scored.response} "
            f"{listing([scored.levels[bool(len(controls))]])}."
        )
    if direction is not None:
        shown["direction"] = f'"{direction}"'
        direction = choice("direction", direction, ("auto", "<", ">"))
    if direction == ">" or (direction == "auto" and np.median(controls) > np.median(cases)):
        scored = replace(scored, scores=-scored.scores, is_reversed=True)
        controls, cases = -controls[::-1], -cases[::-1]
    call = Apply(method, tuple(Argument(name, Keyword(text)) for name, text in shown.items()))
    return Roc(scored, controls, cases, area(controls, cases), deparse_lines(call))


def _from_formula(formula: Formula, data: Dataset) -> tuple[pd.Index, list[Value], list[str]]:
    data.capture(Caller(), formula.names, formula.functions)
    terms = terms_of(formula, data.column_names)
    if not terms.has_response or len(terms.variables) != 2:
        raise RStyleError('roc() needs one score, as in "y ~ score". For several, fit a glm.')
    values = [evaluate(node, data).value for node in terms.variables]
    if len(values[0]) != len(values[1]):
        raise RStyleError(f"The variables of {formula.text} differ in length.")
    return data.labels, values, list(terms.variable_labels)


def _scored(labels: pd.Index, values: list[Value], names: list[str], given: Any) -> Scored:
    response, score = values
    if given is None:
        levels = two_levels(response, names[0])
    elif np.shape(given) == (2,) and given[0] != given[1]:
        levels = label_of(given[0]), label_of(given[1])
    else:
        raise RStyleError("levels= must be two classes: the controls', then the cases'.")
    if isinstance(score, Factor) and score.ordered:
        scores = np.where(score.missing(), np.nan, score.values + 1)
    else:
        scores = numbers_in(score, names[1]).copy()
    return Scored(
        labels, is_second(response, levels, False).copy(), scores, levels, names[0], names[1]
    )


def _curve(given: Any, predictor: Any = None, **arguments: Any) -> Roc:
    is_curve = isinstance(given, Roc) and predictor is None and not arguments
    return given if is_curve else roc(given, predictor, **arguments)


@public
def auc(x: Any, predictor: Any = None, **arguments: Any) -> float:
    """The area under a ROC curve, or under the one that `roc` makes of these arguments.

    >>> auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.75
    """
    return _curve(x, predictor, **arguments).auc


@public
def ci_auc(
    x: Any, predictor: Any = None, *, conf_level: float = 0.95, **arguments: Any
) -> pd.Series:
    """DeLong's interval for the area under a ROC curve: its lower limit, the area, its upper limit.

    It takes a curve, or the arguments of `roc`.

    >>> ci_auc(roc("am ~ mpg", data("mtcars")))
    95% CI: 0.6783-0.9816 (DeLong)
    """
    curve = _curve(x, predictor, **arguments)
    level = confidence_level(conf_level, "conf_level")
    variance = area_variance(*_placements(curve.scored))
    if curve.auc in (0, 1):
        warn("The classes do not overlap, so DeLong's interval has no width, and misleads.")
    shares = (0.5 - level / 2, 0.5, 0.5 + level / 2)
    limits = (curve.auc + ndtri(shares) * math.sqrt(variance)).clip(0, 1)
    interval = AreaInterval(limits, [f"{100 * share:.7g}%" for share in shares])
    interval.conf_level = level
    return interval


def _usable(scored: Scored) -> Mask:
    return ~(np.isnan(scored.actual) | np.isnan(scored.scores))


def _placements(scored: Scored, rows: Any = None) -> tuple[Floats, Floats]:
    rows = _usable(scored) if rows is None else rows
    is_case = scored.actual[rows] == 1
    if not 2 <= is_case.sum() <= len(is_case) - 2:
        raise RStyleError("DeLong's variance needs at least two cases and two controls.")
    return placements(scored.scores[rows], is_case)


def _shared_rows(first: Scored, second: Scored) -> tuple[Any, Any] | None:
    """Where each has the rows that both score, if they are the same rows of the same response."""
    if len(first.labels) > len(second.labels):
        shared = _shared_rows(second, first)
        return None if shared is None else shared[::-1]
    labels, order = first.labels, np.arange(len(first.labels))
    is_labelled = not (is_made_up(labels) or is_made_up(second.labels))
    if is_labelled and not labels.equals(second.labels) and second.labels.is_unique:
        found = second.labels.get_indexer(labels)
        order = found if found.min() >= 0 else order
    # Some of the other's rows are known by their labels, but not by a count, which any sample has.
    is_part = len(labels) < len(second.labels)
    if is_part and (is_count(labels) or not labels.equals(second.labels[order])):
        return None
    rows = np.flatnonzero(_usable(first) & _usable(second)[order])
    same = len(rows) and np.array_equal(first.actual[rows], second.actual[order[rows]])
    # Two counts, from 0 and from 1, are the same rows if the responses say so.
    is_named = is_labelled and not (is_count(labels) and is_count(second.labels))
    is_astray = not labels.equals(second.labels[order]) and labels.isin(second.labels).any()
    if same and is_named and is_astray:
        raise RStyleError(
            "The two curves share some row labels, but not row for row, so they can't be "
            "paired. Make both on the same rows."
        )
    return (rows, order[rows]) if same else None


@public
def roc_test(
    roc1: Any,
    roc2: Any,
    *,
    alternative: str = "two.sided",
    paired: bool | None = None,
    conf_level: float = 0.95,
) -> HTest:
    """DeLong's test that two ROC curves, or two fits, have the same area.

    Curves of the same response are paired, on the rows that both score, unless `paired=False`.

    >>> mtcars = data("mtcars")
    >>> round(roc_test(roc("am ~ mpg", mtcars), roc("am ~ drat", mtcars)).p_value, 2)
    0.32
    """
    side = read_alternative(alternative)
    level = confidence_level(conf_level, "conf_level")
    first, second = _curve(roc1).scored, _curve(roc2).scored
    shared = _shared_rows(first, second) if paired is None or paired else None
    if paired and shared is None:
        raise RStyleError("paired=True needs two curves of the same response on the same rows.")
    one, other = map(_placements, (first, second), shared or (None, None))
    areas = [float(one[0].mean()), float(other[0].mean())]
    difference, parameter, interval = areas[0] - areas[1], None, None
    if shared:
        variance, df = area_variance(one[0] - other[0], one[1] - other[1]), math.inf
        interval = difference + ndtri([0.5 - level / 2, 0.5 + level / 2]) * math.sqrt(variance)
    else:
        parts = [(area_variance(*each), sum(map(len, each)) - 1) for each in (one, other)]
        variance = sum(part for part, _ in parts)
        df = variance**2 / sum(part**2 / n for part, n in parts) if variance else math.inf
        parameter = {"df": df}
    with np.errstate(divide="ignore"):
        z = float(difference / np.sqrt(variance)) if difference else 0.0
    p = sided_p(side, stdtr(df, z), stdtr(df, -z))
    names = f"{name_of(roc1, 'roc1')} and {name_of(roc2, 'roc2')}"
    return htest(
        f"DeLong's test for two {'correlated ' * bool(shared)}ROC curves",
        names,
        p,
        {"Z" if shared else "D": z},
        parameter,
        estimate=dict(zip(("AUC of roc1", "AUC of roc2"), areas, strict=True)),
        null_value={"difference in AUC": 0},
        conf_int=interval,
        conf_level=level,
        alternative=side,
        data_names=names,
    )
