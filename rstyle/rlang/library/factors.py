"""Functions that make factors and set their contrasts."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError, listing
from rstyle.core.settings import current
from rstyle.labelled.cells import MISSING_LEVEL, as_categories
from rstyle.rlang.arguments import count, numbers, strings
from rstyle.rlang.contrasts import Contrasts, as_contrasts
from rstyle.rlang.conversion import text_of
from rstyle.rlang.digits import respelt
from rstyle.rlang.levels import as_coded, as_factor, codes_among, with_levels
from rstyle.rlang.library.exporting import exported
from rstyle.rlang.library.reductions import FROM_LEVELS
from rstyle.rlang.library.registry import Registry, RowWise
from rstyle.rlang.values import Coded, Columns, Factor, Text, Value, number

builtin = Registry()

_NA: Any = math.nan


def _recode(known: tuple[str, ...], like: Factor, strict: bool, x: Value) -> Factor:
    """A row whose label is `known[i]` gets the level that is `like`'s i-th value."""
    return like.pick(codes_among(x, known, strict))


def _fixing_levels(factor: Factor, x: Value) -> RowWise:
    """`factor` was made from `x`. New rows get its levels, and must each have one of them."""
    like = factor.holding(np.arange(len(factor.levels)))
    return RowWise(functools.partial(_recode, factor.levels, like, True), [x], factor)


def keeping_levels(x: Value) -> Factor:
    """R's `as.factor`, which keeps a factor's unused levels."""
    return x if isinstance(x, Factor) else as_factor(x)


def _occurring(x: Value) -> Factor:
    """R's `factor`, which drops them, and the factor's own contrasts without a warning."""
    return as_factor(replace(x, contrasts=None) if isinstance(x, Factor) else x)


def _require_distinct(levels: Sequence[str | None]) -> None:
    if len(set(levels)) < len(levels):
        raise RStyleError("levels= names a level twice.")


@exported()
@builtin("factor", reduction=FROM_LEVELS, keeps="columns")
def factor(
    x: Value,
    levels: Value | None = None,
    labels: Value | None = None,
    *,
    exclude: Value | None = _NA,
    ordered: bool | None = None,
) -> RowWise:
    """A categorical with R's level order. A Series gives a Series, and anything else a Categorical.

    The values in `exclude` become missing. If no missing value is among them, as with
    `exclude=None`, the rows that were missing get a level of their own, "NA", shown as <NA>.

    >>> list(factor(["b", "A", "a"]).categories)
    ['a', 'A', 'b']
    """
    is_ordered = isinstance(x, Factor) and x.ordered if ordered is None else bool(ordered)
    if exclude is not _NA:
        return _excluding(x, levels, labels, exclude, is_ordered)
    if levels is None:
        found = _occurring(x)
        known = found.levels
        if labels is None:
            return _fixing_levels(Factor(found.values, known, is_ordered), x)
    else:
        known = tuple(strings(levels))
        _require_distinct(known)
    named = level_names(known, labels)
    like = Factor(named.values, named.levels, is_ordered)
    return RowWise(functools.partial(_recode, known, like, levels is None), [x])


def _excluding(
    x: Value, levels: Value | None, labels: Value | None, exclude: Value | None, ordered: bool
) -> RowWise:
    """None stands for the level of the missing values."""
    every: list[str | None]
    if levels is None:
        found = _occurring(x)
        every = [*found.levels, *[None] * bool(x.missing().any())]
    else:
        every = _labels_or_none(levels)
    known = tuple(level for level in every if level is not None)
    excluded = () if exclude is None else set(_labels_or_none(respelt(as_coded(exclude), known)))
    kept = [level for level in every if level not in excluded]
    _require_distinct(every)
    if labels is None and {None, "NA"} <= set(kept):
        raise RStyleError("it has a level called 'NA' already. Rename that level.")
    named = level_names(tuple(MISSING_LEVEL if level is None else level for level in kept), labels)
    code_of = dict(zip(kept, named.values.tolist(), strict=True))
    codes = np.array([code_of.get(level, -1) for level in (*known, None)])
    like = Factor(codes, named.levels, ordered, categories=as_categories(named.levels))
    return RowWise(functools.partial(_recode_missing_too, known, like, levels is None), [x])


def _labels_or_none(values: Value) -> list[str | None]:
    coded = as_coded(values)
    return [coded.levels[code] if code >= 0 else None for code in coded.values.tolist()]


def _recode_missing_too(known: tuple[str, ...], like: Factor, strict: bool, x: Value) -> Factor:
    """As `_recode`, and a missing row gets `like`'s last value."""
    return like.pick(np.where(x.missing(), len(known), codes_among(x, known, strict)))


def level_names(levels: tuple[str, ...], labels: Value | None) -> Text:
    """The name of each level. Levels that are given the same name merge."""
    names = list(levels) if labels is None else strings(labels)
    if len(names) == 1 < len(levels):
        names = [f"{names[0]}{i + 1}" for i in range(len(levels))]
    if len(names) != len(levels):
        raise RStyleError(
            f"labels= has {len(names)} values for {len(levels)} levels: {listing(levels)}."
        )
    return text_of(np.arange(len(names)), names)


@builtin("ordered", "as.ordered", reduction=FROM_LEVELS)
def _ordered(
    x: Value,
    levels: Value | None = None,
    labels: Value | None = None,
    *,
    exclude: Value | None = _NA,
) -> RowWise:
    return factor(x, levels, labels, exclude=exclude, ordered=True)


@builtin("as.factor", reduction=FROM_LEVELS, keeps="columns")
def _as_factor(x: Value) -> RowWise:
    return _fixing_levels(keeping_levels(x), x)


@builtin("droplevels", reduction=FROM_LEVELS)
def _drop_levels(x: Value) -> RowWise:
    return factor(x)


@exported()
@builtin("relevel", reduction=FROM_LEVELS, keeps="columns")
def relevel(x: Value, ref: Value) -> RowWise:
    """A factor with the level `ref` first, which makes it the baseline.

    >>> list(relevel(data("iris").Species, "virginica").cat.categories)
    ['virginica', 'setosa', 'versicolor']
    """
    if not isinstance(x, Coded) or getattr(x, "ordered", False):
        raise RStyleError(
            "it works on an unordered factor. Write relevel(factor(x, ordered = FALSE), "
            'ref = "level"), in quotes even for a number, which alone is a position.'
        )
    old = replace(keeping_levels(x), contrasts=None)
    if isinstance(ref, Coded):
        ref = respelt(ref, old.levels)
        if len(ref) != 1 or not set(strings(ref)) & set(old.levels):
            raise RStyleError(
                f"ref= is {listing(strings(ref))}, but the levels are {listing(old.levels)}."
            )
        first = old.levels.index(strings(ref)[0])
    else:
        first = count(ref, "ref", 1, 1, len(old.levels)) - 1
    others = [i for i in range(len(old.levels)) if i != first]
    return _fixing_levels(with_levels(old, [first, *others]), x)


@builtin("reorder")
def _reorder(x: Value, X: Value, *, decreasing: bool = False) -> RowWise:
    """The levels in the order of their means of `X`."""
    old = keeping_levels(x)
    means = group_means(X, old.values, len(old.levels)) * (-1 if decreasing else 1)
    return _fixing_levels(with_levels(old, np.argsort(means, kind="stable").tolist()), x)


def group_means(x: Value, groups: Ints, size: int) -> Floats:
    if len(x) != len(groups):
        raise RStyleError("the values and their groups differ in length.")
    totals, counts = (np.bincount(groups + 1, each, size + 1)[1:] for each in (numbers(x), None))
    return totals / counts


def _missing_as_level(like: Factor, x: Value) -> Factor:
    return like.holding(codes_among(x, like.levels[:-1], strict=True) % len(like.levels))


@builtin("addNA", reduction=FROM_LEVELS)
def _add_missing_level(x: Value) -> RowWise:
    old = keeping_levels(x)
    if "NA" in old.levels:
        raise RStyleError("it has a level called 'NA' already. Rename that level.")
    levels = (*old.levels, MISSING_LEVEL)
    like = Factor(old.values[:0], levels, old.ordered, categories=as_categories(levels))
    return RowWise(functools.partial(_missing_as_level, like), [x])


@builtin.whole_column("levels", reduction=FROM_LEVELS)
def _levels(x: Value) -> Value:
    levels = keeping_levels(x).levels
    return Text(np.arange(len(levels)), levels)


@builtin.whole_column("nlevels", reduction=FROM_LEVELS)
def _level_count(x: Value) -> Value:
    return number(len(_levels(x)), integer=True)


@builtin("C", reduction=FROM_LEVELS)
def _with_contrasts(
    object: Value,
    contr: Value | None = None,
    how_many: Value | None = None,
    *,
    base: Value | None = None,
) -> RowWise:
    coded = keeping_levels(object)
    if contr is None and how_many is None and base is None:
        return _fixing_levels(coded, object)
    if isinstance(contr, Text) and len(contr) == 1:
        scheme = as_contrasts(strings(contr)[0])
    elif contr is not None:
        scheme = as_contrasts(numbers(contr, matrix=True))
        if isinstance(contr, Columns):
            scheme = replace(scheme, column_names=contr.names)
    else:
        scheme = Contrasts(current().contrasts[coded.ordered])
    if base is not None and scheme.name != "contr.treatment":
        raise RStyleError("base= goes with treatment contrasts only.")
    size = len(coded.levels)
    scheme = replace(
        scheme,
        base=count(base, "base", 1, 1, size),
        how_many=count(how_many, "how.many", 0, 1, size) or None,
    )
    return _fixing_levels(replace(coded, contrasts=scheme), object)
