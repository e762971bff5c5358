"""`hypothesis=`: functions of the estimates in a table of effects."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice
from rstyle.core.errors import RStyleError, listing
from rstyle.core.room import require_room
from rstyle.inference.coefficients.derivatives import Tangent, tangent
from rstyle.inference.effects.changes import PAIRINGS, pairs_of
from rstyle.inference.quantities.delta import Linearised
from rstyle.labelled.cells import labels as labels_of
from rstyle.rlang.syntax.parser import parse

_FORMULA = re.compile(r"\s*(\w*)\s*~\s*(\w+)\s*(?:\|(.+))?")
_DEVIATIONS = {"meandev": "Mean", "meanotherdev": "Mean (other)"}


class Tested(NamedTuple):
    keys: pd.DataFrame  # the hypotheses, and then the columns within which they are formed
    values: Linearised
    null: float = 0.0


def tested(hypothesis: Any, keys: pd.DataFrame, values: Linearised) -> Tested:
    """`keys` has the columns that tell the estimates apart."""
    if not isinstance(hypothesis, str):
        return _weighted(hypothesis, values)
    if "~" in hypothesis:
        return _compared(hypothesis, keys, values)
    return _equation(hypothesis, keys, values)


def _weighted(given: Any, values: Linearised) -> Tested:
    size = len(values.estimate)
    try:
        weights = np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        weights = np.empty(0)
    if weights.shape[:1] != (size,) or weights.ndim > 2 or not np.isfinite(weights).all():
        raise RStyleError(
            'hypothesis= must be a number, an equation such as "b1 = b2", a formula such as '
            f'"~ pairwise", or weights with a row for each of the {size} estimates.'
        )
    weights = weights.reshape(size, -1).T
    names = list(map(str, given.columns)) if isinstance(given, pd.DataFrame) else "custom"
    used = weights.any(axis=0)  # one that can't be estimated must not spoil the others
    combined = Linearised(*(weights[:, used] @ part[used] for part in values))
    return Tested(pd.DataFrame({"term": names}, range(len(weights))), combined)


def _equation(text: str, keys: pd.DataFrame, values: Linearised) -> Tested:
    sides = re.split("==?", text)
    if len(sides) != 2 or re.search("[<>!]", text):
        raise RStyleError(f'hypothesis= must be one equation, such as "b1 = b2", not {text!r}.')
    size = len(values.estimate)
    terms = keys["term"].tolist() if "term" in keys else []

    def look_up(name: str) -> Tangent:
        if terms.count(name) == 1:
            row = terms.index(name)
        elif re.fullmatch(r"b[1-9]\d*", name) and int(name[1:]) <= size:
            row = int(name[1:]) - 1
        else:
            single = [term for term in terms if terms.count(term) == 1]
            raise RStyleError(
                f"hypothesis= has '{name}', which is not one estimate. They are b1 to b{size} in "
                f"the order of the rows{f', or by name {listing(single)}' if single else ''}."
            )
        return Tangent(values.estimate[row], values.jacobian[row])

    estimate, gradient, _ = tangent(parse("({}) - ({})".format(*sides)), look_up)
    difference = Linearised(np.array([estimate]), gradient + np.zeros_like(values.jacobian[:1]))
    return Tested(pd.DataFrame({"hypothesis": ["".join(text.split())]}), difference)


def _compared(text: str, keys: pd.DataFrame, values: Linearised) -> Tested:
    if not (match := _FORMULA.fullmatch(text.strip())):
        raise RStyleError(
            f'hypothesis= must be a formula such as "~ pairwise" or "ratio ~ reference | g", not '
            f"{text!r}."
        )
    left = choice("Left of ~, hypothesis", match[1] or "difference", ("difference", "ratio"))
    scheme = choice("Right of ~, hypothesis", match[2], (*PAIRINGS, *_DEVIATIONS))
    within = [name.strip(" `") for name in match[3].split("+")] if match[3] else []
    if lacking := [name for name in within if name not in keys]:
        raise RStyleError(
            f"hypothesis= compares within {listing(lacking)}, which does not tell the estimates "
            "apart. Name it in by= too."
        )
    names = _row_names(keys.drop(columns=within))
    both = np.column_stack(values)  # each estimate, and then its gradient
    groups = keys.groupby(within or np.zeros(len(keys)), sort=False, observed=True, dropna=False)
    parts, sign = [], "/" if left == "ratio" else "-"
    for rows in sorted(groups.indices.values(), key=min):
        if (size := len(rows)) < 2:
            raise RStyleError("hypothesis= compares estimates, but there is only one to compare.")
        if scheme in _DEVIATIONS:
            high, total = both[rows], both[rows].sum(axis=0)
            low = (total + 0 * high) / size if scheme == "meandev" else (total - high) / (size - 1)
            labels = [f"({names[row]}) {sign} {_DEVIATIONS[scheme]}" for row in rows]
        else:
            count = size * (size - 1) // 2 if "pairwise" in scheme else size
            require_room(count * (3 * both.shape[1] + 100), f"{count:,} pairs", "Average with by=.")
            first, second = rows[np.array(pairs_of(scheme, size))].T
            low, high = both[first], both[second]
            labels = [
                f"({names[b]}) {sign} ({names[a]})" for a, b in zip(first, second, strict=True)
            ]
        table = keys[within].iloc[[rows[0]] * len(labels)]
        table.insert(0, "hypothesis", labels)
        parts.append((table, high, low))
    tables, highs, lows = zip(*parts, strict=True)
    high, low, table = np.vstack(highs), np.vstack(lows), pd.concat(tables)
    if left == "difference":
        return Tested(table, Linearised(high[:, 0] - low[:, 0], high[:, 1:] - low[:, 1:]))
    with np.errstate(all="ignore"):
        ratio = high[:, :1] / low[:, :1]
        return Tested(table, Linearised(ratio[:, 0], (high - ratio * low)[:, 1:] / low[:, :1]), 1)


def _row_names(keys: pd.DataFrame) -> list[str]:
    telling = [labels_of(pd.Index(column)) for _, column in keys.items() if column.nunique() > 1]
    names = list(map(" ".join, zip(*telling, strict=True)))
    return names if names else [f"b{row}" for row in range(1, len(keys) + 1)]
