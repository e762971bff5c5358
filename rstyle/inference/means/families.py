"""Families of contrasts. Each gives a label and a row of coefficients for every contrast."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rstyle.core.arguments import checked, choice, positions_among, whole_number
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.core.room import require_dense_room
from rstyle.numerics.polynomials import orthonormal
from rstyle.rlang.arguments import as_numbers

Contrasts = tuple[list[str], Floats]
DEGREES = ("linear", "quadratic", "cubic", "quartic")


def degree_name(degree: int) -> str:
    return DEGREES[degree - 1] if degree <= len(DEGREES) else f"degree {degree}"


def differences(levels: Sequence[str], first: Ints, second: Ints, reverse: bool) -> Contrasts:
    require_dense_room(len(first), len(levels), "Compare fewer means.")
    first, second = (second, first) if reverse else (first, second)
    rows, each = np.zeros((len(first), len(levels))), np.arange(len(first))
    rows[each, first], rows[each, second] = 1, -1
    pairs = zip(first.tolist(), second.tolist(), strict=True)
    return [f"{levels[i]} - {levels[j]}" for i, j in pairs], rows


def pairwise(levels: Sequence[str], /, *, reverse: bool = False) -> Contrasts:
    size = len(levels)
    require_dense_room(size * (size - 1) // 2, size, "Compare fewer means.")
    first, second = np.tril_indices(size, -1) if reverse else np.triu_indices(size, 1)
    return differences(levels, first, second, False)


def revpairwise(levels: Sequence[str], /) -> Contrasts:
    return pairwise(levels, reverse=True)


def against_control(
    levels: Sequence[str], /, *, ref: Sequence[int], reverse: bool = False
) -> Contrasts:
    others = [k for k in range(len(levels)) if k not in ref]
    rows = np.eye(len(levels))[others]
    rows[:, ref] = -1 / len(ref)
    control = levels[ref[0]] if len(ref) == 1 else f"avg({','.join(levels[k] for k in ref)})"
    if reverse:
        return [f"{control} - {levels[k]}" for k in others], -rows
    return [f"{levels[k]} - {control}" for k in others], rows


def consecutive(levels: Sequence[str], /, *, reverse: bool = False) -> Contrasts:
    return differences(levels, np.arange(1, len(levels)), np.arange(len(levels) - 1), reverse)


def mean_change(levels: Sequence[str], /, *, reverse: bool = False) -> Contrasts:
    before = np.tri(len(levels) - 1, len(levels))
    rows = averaging(1 - before) - averaging(before)
    labels = [f"{a}|{b}" for a, b in itertools.pairwise(levels)]
    return labels, -rows if reverse else rows


def averaging(weights: Floats) -> Floats:
    return weights / weights.sum(axis=-1, keepdims=True)


def effects(levels: Sequence[str], /) -> Contrasts:
    return [f"{level} effect" for level in levels], np.eye(len(levels)) - 1 / len(levels)


def deleted_effects(levels: Sequence[str], /) -> Contrasts:
    labels, rows = effects(levels)
    return labels, rows * len(levels) / (len(levels) - 1)


def helmert(levels: Sequence[str], /) -> Contrasts:
    rows = np.diag(np.arange(len(levels))) - np.tri(len(levels), k=-1)
    return [f"{level} vs earlier" for level in levels[1:]], rows[1:]


def identity(levels: Sequence[str], /) -> Contrasts:
    return list(levels), np.eye(len(levels))


def orthonormal_trends(
    levels: Sequence[str], /, *, max_degree: int = 6, scores: Any = None
) -> Contrasts:
    at = np.arange(len(levels), dtype=float) if scores is None else as_numbers(scores, "scores")
    if at.shape != (len(levels),) or len(np.unique(at[np.isfinite(at)])) < len(levels):
        raise RStyleError(f"scores= must be {len(levels)} different numbers, one for each level.")
    degree = min(whole_number("max_degree", max_degree, 1), len(levels) - 1)
    return [degree_name(d + 1) for d in range(degree)], orthonormal(at, degree)[1]


def whole_trends(levels: Sequence[str], /, *, max_degree: int = 6) -> Contrasts:
    """In the smallest whole numbers, as in printed tables. The recurrence is Gram's."""
    size, labels = len(levels), orthonormal_trends(levels, max_degree=max_degree)[0]
    x = np.array([Fraction(2 * i + 1 - size, 2) for i in range(size)])
    rows, before, last = [], 0 * x, x**0
    for k in range(len(labels)):
        before, last = last, x * last - Fraction(k**2 * (size**2 - k**2), 16 * k**2 - 4) * before
        whole = [int(each) for each in last * math.lcm(*(each.denominator for each in last))]
        rows.append(np.array(whole, dtype=float) / math.gcd(*whole))
    return labels, np.array(rows)


class Method(NamedTuple):
    contrasts: Callable[..., Contrasts]
    adjust: str = "none"
    title: str = "contrasts"


_CONTROL = Method(against_control, "dunnettx", "differences from control")
METHODS = {
    "pairwise": Method(pairwise, "tukey", "pairwise differences"),
    "revpairwise": Method(revpairwise, "tukey", "pairwise differences"),
    "tukey": Method(pairwise, "tukey", "pairwise differences"),
    **dict.fromkeys(("trt.vs.ctrl", "trt.vs.ctrl1", "trt.vs.ctrlk", "dunnett"), _CONTROL),
    "consec": Method(consecutive, "mvt", "changes between consecutive levels"),
    "mean_chg": Method(mean_change, "mvt", "mean after minus mean before"),
    "eff": Method(effects, "fdr", "differences from grand mean"),
    "del.eff": Method(deleted_effects, "fdr", "differences from mean of others"),
    "poly": Method(whole_trends, title="polynomial contrasts"),
    "opoly": Method(orthonormal_trends, title="normalized polynomial contrasts"),
    "helmert": Method(helmert, title="Helmert contrasts"),
    "identity": Method(identity, title="Identity"),
}
ARGUMENTS = ("ref", "reverse", "exclude", "include", "max_degree", "scores")


def method_name(given: str) -> str:
    spelt = given if given in METHODS else given.replace("_", ".")
    return choice("method", spelt if spelt in METHODS else given, tuple(METHODS))


def named_contrasts(
    name: str,
    levels: list[str],
    shown: list[str],
    exclude: Any = None,
    include: Any = None,
    **own: Any,
) -> Contrasts:
    """Arguments pick among `levels`, by name or by position from 1. Labels are made of `shown`."""
    if exclude is not None and include is not None:
        raise RStyleError("Give exclude= or include=, but not both.")
    left_out = [] if exclude is None else positions_among("exclude", exclude, levels)
    kept = sorted(set(positions_among("include", include, levels)) - set(left_out))
    if len(kept) < 2 and name != "identity":
        raise RStyleError(f"A contrast needs at least 2 means in each group, not {len(kept)}.")
    if METHODS[name] is _CONTROL:
        ref = positions_among("ref", own.get("ref", len(levels) if name[-1] == "k" else 1), levels)
        if not ref or not set(ref) < set(kept):
            raise RStyleError("ref= must be some of the levels that are compared, and not all.")
        own["ref"] = [kept.index(k) for k in dict.fromkeys(ref)]
    require_dense_room(len(kept), len(levels), "Compare fewer means.")
    labels, some = checked(name, METHODS[name].contrasts)([shown[k] for k in kept], **own)
    if len(kept) == len(levels):
        return labels, some
    rows = np.zeros((len(some), len(levels)))
    rows[:, kept] = some
    return labels, rows


def own_contrasts(given: Any, levels: Sequence[str]) -> Contrasts:
    """From coefficients by name. A Series, or a dict, that names levels is matched to them."""
    if not isinstance(given, Mapping | pd.DataFrame) or not len(given):
        raise RStyleError(
            'method= must name a family, such as "pairwise", or be a dict of coefficients, '
            'such as {"a - b": [1, -1, 0]}.'
        )
    rows = []
    for label, own in given.items():
        is_named = isinstance(own, Mapping) or (
            isinstance(own, pd.Series) and own.index.dtype.kind == "O"
        )
        if is_named:
            places = positions_among(f"The contrast '{label}'", map(str, own.keys()), levels)
            own = np.bincount(places, as_numbers(list(dict(own).values()), str(label)), len(levels))
        rows.append(as_numbers(own, f"The contrast '{label}'"))
        if rows[-1].shape != (len(levels),) or not np.isfinite(rows[-1]).all():
            raise RStyleError(
                f"The contrast '{label}' needs {len(levels)} finite coefficients, one for each "
                f"mean of a group, in the order in which they are printed."
            )
    return [str(label) for label in given], np.array(rows)
