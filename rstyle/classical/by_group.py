"""A statistic for each group of rows: `tapply` and `aggregate`."""

import functools
import itertools
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rstyle.classical.formula_columns import formula_columns
from rstyle.classical.statistics import statistic_of
from rstyle.classical.tabulation import levelled, named_columns, require_few_cells
from rstyle.core.arguments import or_formula, public
from rstyle.core.arrays import Ints
from rstyle.core.errors import RStyleError
from rstyle.formulas.formula import as_formula, is_formula
from rstyle.labelled import Frame, numbered
from rstyle.labelled.arrays import BlockFrame, Results, labelled_array
from rstyle.labelled.cells import shown_level
from rstyle.labelled.constructors import from_columns
from rstyle.labelled.ways import grid
from rstyle.printing.names import make_unique
from rstyle.rlang.arguments import paired
from rstyle.rlang.conversion import is_scalar, to_array
from rstyle.rlang.levels import as_factor
from rstyle.rlang.values import Factor, Logical, Numeric, Text, Value

Named = list[tuple[str, Any]]


@public
def tapply(
    X: Any, INDEX: Any, FUN: Any, *args: Any, default: Any = None, simplify: bool = True, **kw: Any
) -> Any:
    """`FUN` of the values of `X` in each cell of a factor, or of a list, dict or frame of them.

    `FUN` gets an array, and then any other arguments. A cell without rows holds `default`, or is
    missing. If a result is more than one value, or `simplify` is false, the results are a dict.

    >>> tg = data("ToothGrowth")
    >>> tapply(tg["len"], tg[["supp", "dose"]], mean)
        dose
    supp   0.5     1     2
      OJ 13.23 22.70 26.06
      VC  7.98 16.77 26.14
    """
    statistic, groupings = statistic_of(FUN), _named(INDEX)
    (x,), groups = _together("INDEX", [("X", X)], groupings)
    factors, names = list(map(_factor, groups)), [name for name, _ in groupings]
    levels = [factor.levels for factor in factors]
    shape = list(map(len, levels))
    require_few_cells(shape, names)
    cells, order, ends = _sorted_by_cell(factors)
    found = [statistic(part, *args, **kw) for part in _parts(x, order, ends)]
    is_simple = simplify and all(map(is_scalar, found))
    if simplify and not is_simple and all(is_scalar(each) or _holds_one(each) for each in found):
        is_simple, found = True, [each if is_scalar(each) else next(iter(each)) for each in found]
    every = [default] * math.prod(shape)
    for cell, result in zip(cells.tolist(), found, strict=True):
        every[cell] = result
    if is_simple:
        shown = [list(map(shown_level, each)) for each in levels]
        return labelled_array(_column(every).reshape(shape, order="F"), shown, names)
    keys = (key[::-1] if len(key) > 1 else key[0] for key in itertools.product(*levels[::-1]))
    return Results(zip(keys, every, strict=True))


@or_formula
@public
def aggregate(
    x: Any,
    by: Any = None,
    FUN: Any = None,
    *args: Any,
    data: Any = None,
    subset: Any = None,
    na_action: str | None = None,
    drop: bool = True,
    **kw: Any,
) -> Frame:
    """A frame of `FUN` in each group: of `("y ~ a + b", data)`, or of `(columns, by=factors)`.

    Several responses are "cbind(y, z) ~ a" or ". ~ a". A formula drops the rows with any missing
    value, unless `na_action="na.pass"`. `drop=False` keeps the combinations that have no rows.

    >>> aggregate("weight ~ group", data("PlantGrowth"), mean)
      group weight
    1  ctrl  5.032
    2  trt1  4.661
    3  trt2  5.526
    """
    statistic = statistic_of(FUN)
    if is_formula(by) and "~" in str(by) and data is None:
        x, by = by, x
    if is_formula(x):
        if by is not None and data is not None:
            raise RStyleError("A formula gives the groups, so leave by= out.")
        source, action = by if data is None else data, na_action or "na.omit"
        columns, groups = formula_columns(as_formula(x), source, subset, action)
        if not columns:
            raise RStyleError('aggregate() needs a response in its formula, as in "y ~ group".')
        names, titles = list(groups), list(columns)
        values, keys = list(columns.values()), list(groups.values())
    elif by is None or any(given is not None for given in (data, subset, na_action)):
        raise RStyleError(
            'Write aggregate("y ~ g", data, mean), or aggregate(y, by=[g], FUN=mean). '
            "data=, subset= and na_action= go with the formula."
        )
    else:
        is_column = isinstance(by, pd.Series) and by.name is not None  # as R's d["g"]
        given, groupings = _named(x), _named({by.name: by} if is_column else by)
        names = [name or f"Group.{k}" for k, (name, _) in enumerate(groupings, 1)]
        titles = [n or ("x" if len(given) == 1 else f"V{k}") for k, (n, _) in enumerate(given, 1)]
        values, keys = _together("by", given, groupings)

    factors = list(map(_factor, keys))
    whole = Factor(np.zeros(len(values[0]), np.intp), ("",))
    cells, order, ends = _sorted_by_cell(factors or [whole])
    if not len(cells):
        raise RStyleError("There are no rows to aggregate.")
    firsts = order[ends[:-1]]
    rows: Ints = np.arange(len(cells))
    keys = [key.take(firsts) for key in keys]
    if not drop and keys:
        rows, keys = _all_combinations(keys, names)
    made, blocks = list(map(to_array, keys)), []
    for title, value in zip(titles, values, strict=True):
        start, found = len(made), [statistic(p, *args, **kw) for p in _parts(value, order, ends)]
        for suffix, results in _spread(found):
            names.append(title + suffix)
            made.append(_column([None if row < 0 else results[row] for row in rows.tolist()]))
        blocks += [names[start:]] * (len(made) - start > 1)
    named = dict(zip(make_unique(names), made, strict=True))
    result = from_columns(BlockFrame, named, numbered(len(rows)), copy=False)
    result.blocks = blocks
    return result


def _named(given: Any) -> Named:
    """The vectors in a frame, a dict, a matrix or a list; or one vector. A name may be empty."""
    if (columns := named_columns(given)) is not None:
        return columns
    if isinstance(given, np.ndarray) and given.ndim == 2:
        return [("", column) for column in given.T]
    is_nested = isinstance(given, list | tuple) and len(given) > 0 and not is_scalar(given[0])
    return [("", vector) for vector in (given if is_nested else [given])]


def _together(argument: str, columns: Named, groups: Named) -> tuple[list[Value], list[Value]]:
    if not columns or not groups or any(is_scalar(vector) for _, vector in groups):
        raise RStyleError(
            f'{argument} must hold the groups\' values, as d["g"] or d[["a", "b"]] do.'
        )
    told = [name or "x" for name, _ in columns] + [name or argument for name, _ in groups]
    vectors = (vector for _, vector in columns + groups)
    _, values = paired(dict(zip(make_unique(told), vectors, strict=True)))
    return values[: len(columns)], values[len(columns) :]


def _factor(value: Value) -> Factor:
    if isinstance(value, Factor):
        return value
    return as_factor(value) if isinstance(value, Text) else levelled(value)


def _sorted_by_cell(factors: Sequence[Factor]) -> tuple[Ints, Ints, Ints]:
    """The cells that have rows, the first factor varying fastest; the rows in the order of their
    cells; and the bounds of each cell among those."""
    size = math.prod(len(factor.levels) for factor in factors)
    gaps = functools.reduce(operator.or_, (factor.missing() for factor in factors))
    if size < 2**62:  # narrow integers are sorted by radix
        cells = np.zeros(len(gaps), np.min_scalar_type(-size - 1))
        for factor in factors[::-1] if size else ():
            cells *= len(factor.levels)
            cells += factor.values.astype(cells.dtype)
    else:  # only their order matters then
        codes = np.column_stack([factor.values for factor in factors[::-1]])
        cells = np.unique(codes, axis=0, return_inverse=True)[1].ravel()
    cells[gaps] = -1
    order = cells.argsort(kind="stable")
    ordered = cells.take(order)
    starts = np.flatnonzero(ordered != np.concatenate([[-1], ordered[:-1]], dtype=ordered.dtype))
    return ordered[starts], order, np.append(starts, len(order))


def _parts(value: Value, order: Ints, ends: Ints) -> list[Any]:
    is_double = isinstance(value, Numeric) and not value.integer and value.exact is None
    if is_double or (isinstance(value, Logical) and value.missing().any()):
        values = value.values.take(order)
    else:
        values = to_array(value).take(order)
    return [values[start:end] for start, end in itertools.pairwise(ends.tolist())]


def _holds_one(result: Any) -> bool:
    """Whether it is a vector of one value, such as one quantile under its name."""
    is_vector = isinstance(result, list | tuple) or getattr(result, "ndim", None) == 1
    return is_vector and len(result) == 1 and is_scalar(next(iter(result)))


def _column(results: list[Any]) -> Any:
    """An array of single values, of which None is missing."""
    if set(map(type, results)) <= {float, np.float64, type(None)}:
        return np.array(results, float)
    column = pd.Series([r[()] if isinstance(r, np.ndarray) else r for r in results])
    return column.to_numpy(copy=True)


def _all_combinations(keys: Sequence[Value], names: Sequence[str]) -> tuple[Ints, list[Value]]:
    """From the keys of the groups: each combination's group, or -1, and the keys of all."""
    factors = list(map(_factor, keys))
    shape = [len(factor.levels) for factor in factors]
    require_few_cells(shape, names)
    groups = np.full(shape, -1)
    groups[tuple(factor.values for factor in factors)] = np.arange(len(keys[0]))
    every = [
        key.holding(at)
        if isinstance(key, Factor)
        else key.take(np.unique(factor.values, return_index=True)[1][at])
        for key, factor, at in zip(keys, factors, grid(shape), strict=True)
    ]
    return groups.ravel("F"), every


def _spread(found: list[Any]) -> list[tuple[str, Sequence[Any]]]:
    """A column for each value that the statistic gives, with what it adds to the name."""
    if all(map(is_scalar, found)):
        return [("", found)]
    parts = [pd.Series(each) for each in found]
    if len(sizes := set(map(len, parts))) > 1:
        raise RStyleError(
            f"FUN gives from {min(sizes)} to {max(sizes)} values for a group, so they fill no "
            "frame. tapply() keeps such results apart."
        )
    first = parts[0]
    names = numbered(len(first)) if isinstance(first.index, pd.RangeIndex) else first.index
    columns = zip(*(part.tolist() for part in parts), strict=True)
    return [(f".{n}" * (len(names) > 1), c) for n, c in zip(names, columns, strict=True)]
