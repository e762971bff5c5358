"""Points of a ROC curve, and what a threshold there achieves."""

from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, type_name
from rstyle.inference.classification.results import Roc
from rstyle.labelled import frame, numbered
from rstyle.rlang.arguments import as_numbers

_AXES = ("threshold", "specificity", "sensitivity")
_COMPLEMENTED = ("specificity", "sensitivity", "accuracy", "npv", "ppv")
_MEASURES = (
    *(*_AXES, "accuracy", "tn", "tp", "fn", "fp", "npv", "ppv", "fdr", "fpr", "tpr", "tnr", "fnr"),
    *(f"1-{name}" for name in _COMPLEMENTED),
    *("precision", "recall", "lr_pos", "lr_neg", "youden", "closest.topleft"),
)
_SYNONYMS = {"tpr": "sensitivity", "recall": "sensitivity", "tnr": "specificity"}
_SYNONYMS |= {"precision": "ppv", "fdr": "1-ppv", "fpr": "1-specificity", "fnr": "1-sensitivity"}


@public
def coords(
    roc: Roc,
    x: Any = "all",
    input: str = "threshold",
    ret: Any = _AXES,
    *,
    best_method: str = "youden",
    best_weights: Any = (1, 0.5),
    transpose: bool = False,
) -> pd.DataFrame:
    """Points of a ROC curve, a row for each.

    x: "all", "best", "local maximas", or values of `input`.
    input: "threshold", "specificity" or "sensitivity". Between points, rates are interpolated.
    ret: the columns, such as "accuracy", "tp", "ppv" or "youden"; or "all".
    best_method: "youden" or "closest.topleft".
    best_weights: the cost of a missed case beside a false alarm, and the prevalence.

    >>> coords(roc("am ~ drat", data("mtcars")), "best")
      threshold specificity sensitivity
    1      3.75   0.8421053   0.8461538
    """
    if not isinstance(roc, Roc):
        raise RStyleError(f"coords() needs a curve from roc(), not a {type_name(roc)}.")
    wanted = np.ravel(ret).tolist()
    names = _MEASURES if wanted == ["all"] else [choice("ret", each, _MEASURES) for each in wanted]
    method = choice("best_method", best_method, ("youden", "closest.topleft"))
    axis, weights = choice("input", input, _AXES), as_numbers(best_weights, "best_weights")
    if weights.shape != (2,) or not (weights[0] > 0 and 0 < weights[1] < 1):
        raise RStyleError("best_weights= must be a positive cost, then a prevalence inside (0, 1).")
    ratio = (1 - weights[1]) / weights.prod()
    points = np.array(roc._points)
    if not isinstance(x, str):
        points = _at(roc, points, axis, as_numbers(x, "x").ravel())
    elif (which := choice("x", x, ("all", "best", "local maximas"))) == "best":
        merit = _measure(method, roc, points, ratio) * (1 if method == "youden" else -1)
        points = points[:, merit >= merit.max() - 1e-14]
    elif which != "all":
        points = points[:, _corners(points)]
    with np.errstate(all="ignore"):
        columns = {name: _measure(name, roc, points, ratio).copy() for name in names}
    table = frame(columns, numbered(points.shape[1]))
    return table.T if transpose else table


def _corners(points: Floats) -> Any:
    """Where neither rate can rise unless the other falls."""
    steps = np.diff(points[1:]) != 0
    along, across = steps if points[1, 0] < points[1, -1] else steps[::-1]
    return np.append(True, along) & np.append(across, True)


def _at(roc: Roc, points: Floats, axis: str, values: Floats) -> Floats:
    if np.isnan(values).any() or (axis != "threshold" and (abs(values - 0.5) > 0.5).any()):
        raise RStyleError(f"x= must be a {axis}: none is missing, and a rate lies from 0 to 1.")
    if axis == "threshold":
        return np.array([values, *roc.rates_at(values)])
    given = _AXES.index(axis)
    if points[given, 0] > points[given, -1]:
        points = points[:, ::-1]
    # Of the points at one rate, the first is now the best on the other rate.
    after = points[given].searchsorted(values - 1e-12)
    found, before = points[:, after], points[:, after - 1]
    between = found[given] - values > 1e-12
    share = (found[given] - values)[between] / (found[given] - before[given])[between]
    found[1:, between] += share * (before[1:] - found[1:])[:, between]
    found[0, between], found[given] = np.nan, values
    return found


def _measure(name: str, roc: Roc, points: Floats, ratio: float) -> Floats:
    name = _SYNONYMS.get(name, name)
    if name.startswith("1-"):
        return 1 - _measure(name[2:], roc, points, ratio)
    if name in _AXES:
        return points[_AXES.index(name)]
    _, specificity, sensitivity = points
    controls, cases = len(roc.controls), len(roc.cases)
    tn, tp = specificity * controls, sensitivity * cases
    measures = {
        "tn": lambda: tn.round(6),
        "tp": lambda: tp.round(6),
        "fn": lambda: (cases - tp).round(6),
        "fp": lambda: (controls - tn).round(6),
        "accuracy": lambda: (tn + tp) / (controls + cases),
        "npv": lambda: tn / (tn + (cases - tp)),
        "ppv": lambda: tp / (tp + (controls - tn)),
        "lr_pos": lambda: sensitivity / (1 - specificity),
        "lr_neg": lambda: (1 - sensitivity) / specificity,
        "youden": lambda: sensitivity + ratio * specificity,
        "closest.topleft": lambda: (1 - sensitivity) ** 2 + ratio * (1 - specificity) ** 2,
    }
    return np.asarray(measures[name]())
