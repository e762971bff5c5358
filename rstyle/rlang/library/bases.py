"""Functions that make a matrix, such as `scale`, `poly` and `cbind`, or sum across one."""

import functools
import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.numerics import descriptive
from rstyle.numerics.polynomials import orthonormal
from rstyle.rlang.library.registry import RowWise, builtin, count, flag, numbers
from rstyle.rlang.values import Columns, Logical, Numeric, Value, numbered_columns

MAX_DEGREE = 100
_MOST_POLYNOMIALS = 5_000


def _as_matrix(x: Value) -> Columns:
    return x if isinstance(x, Columns) else Columns(numbers(x)[:, None], ("",))


def _standardise(centre: Floats, spread: Floats, x: Value) -> Columns:
    matrix = _as_matrix(x)
    centred = matrix.values - centre
    return Columns(np.divide(centred, spread, out=centred), matrix.names)


def _per_column(
    given: Value | None,
    name: str,
    columns: Floats,
    statistic: Callable[[Floats], float],
    off: float,
) -> Floats:
    if given is not None and not isinstance(given, Logical):
        if numbers(given).shape != columns.shape[1:]:
            raise RStyleError(f"{name}= must be TRUE, FALSE or one number for each column.")
        return numbers(given)
    if not flag(given, name, True):
        return np.full(columns.shape[1], off)
    return np.array([statistic(column[~np.isnan(column)]) for column in columns.T])


def _root_mean_square(x: Floats) -> float:
    return math.sqrt(float((x * x).sum()) / max(len(x) - 1, 1))


@builtin("scale")
def scale(x: Value, center: Value | None = None, scale: Value | None = None) -> RowWise:
    columns = _as_matrix(x).values
    centre = _per_column(center, "center", columns, descriptive.mean, 0.0)
    spread = _per_column(scale, "scale", columns - centre, _root_mean_square, 1.0)
    return RowWise(functools.partial(_standardise, centre, spread), [x])


def _powers(degree: int, x: Floats) -> Floats:
    return np.array([x * x if power == 2 else x**power for power in range(1, degree + 1)])


def _orthonormal_on(degree: int, x: Floats) -> Callable[[Floats], Floats]:
    if not np.isfinite(x).all():
        raise RStyleError(
            "orthogonal polynomials can't have missing or infinite values. "
            "Drop those rows from the data first, or use raw = TRUE."
        )
    if not any(len(pd.unique(part)) > degree for part in (x[:1000], x)):
        raise RStyleError(f"degree {degree} needs more than {degree} distinct values. Lower it.")
    return orthonormal(x, degree)[0]


def _polynomials(
    bases: Sequence[Callable[[Floats], Floats]],
    degrees: Sequence[tuple[int, ...]],
    *variables: Value,
) -> Columns:
    columns = [column for variable in variables for column in _as_matrix(variable).values.T]
    powers = [basis(column) for basis, column in zip(bases, columns, strict=True)]
    names = tuple(".".join(map(str, cell)) for cell in degrees)
    if len(powers) == 1:
        return Columns(powers[0].T, names)
    products = [
        math.prod(power[degree - 1] for power, degree in zip(powers, cell, strict=True) if degree)
        for cell in degrees
    ]
    return Columns(np.array(products).T, names)


@builtin("poly", "polym")
def poly(
    x: Value, *others: Value, degree: Value | None = None, raw: Value | None = None
) -> RowWise:
    if len(others) == 1 and len(others[0]) == 1 and degree is None:
        degree, others = others[0], ()
    variables = [x, *others]
    if any(len(variable) != len(x) for variable in others):
        raise RStyleError("name the arguments after the degree, as in poly(x, 2, raw = TRUE).")
    highest = count(degree, "degree", 1, 1, MAX_DEGREE)
    columns = [column for variable in variables for column in _as_matrix(variable).values.T]
    if math.comb(highest + len(columns), highest) > _MOST_POLYNOMIALS:
        raise RStyleError(f"it has more than the limit of {_MOST_POLYNOMIALS:,} columns.")
    bases: list[Callable[[Floats], Floats]]
    if flag(raw, "raw", False):
        bases = [functools.partial(_powers, highest)] * len(columns)
    else:
        bases = [_orthonormal_on(highest, column) for column in columns]
    degrees = _degrees(len(columns), highest)
    return RowWise(functools.partial(_polynomials, bases, degrees), variables)


def _degrees(variables: int, highest: int) -> list[tuple[int, ...]]:
    """Each variable's degree in each product, with the first variable varying fastest."""
    choices = itertools.combinations_with_replacement(range(variables + 1), highest)
    cells = [tuple(choice.count(variable) for variable in range(variables)) for choice in choices]
    return sorted(filter(any, cells), key=lambda cell: cell[::-1])


def _side_by_side(names: tuple[str, ...], *parts: Value) -> Columns:
    columns = [column for part in parts for column in _as_matrix(part).values.T]
    return Columns(np.array(np.broadcast_arrays(*columns)).T, names)


def cbind(parts: Sequence[tuple[str, Value]]) -> RowWise:
    """Columns side by side. Each part comes with the name that a vector would take."""
    if not parts:
        raise RStyleError("it needs at least one column.")
    names = [
        n for name, part in parts for n in (part.names if isinstance(part, Columns) else [name])
    ]
    if not any(names):
        names = [str(j + 1) for j in range(len(names))]
    return RowWise(functools.partial(_side_by_side, tuple(names)), [part for _, part in parts])


@builtin("matrix", whole_column=True)
def _matrix(
    data: Value, nrow: Value | None = None, ncol: Value | None = None, byrow: Value | None = None
) -> Value:
    cells = numbers(data)
    width = count(ncol, "ncol", 0, 1, len(cells))
    height = count(nrow, "nrow", len(cells) // (width or 1), 1, len(cells))
    if not height or len(cells) != height * (width or len(cells) // height):
        raise RStyleError(f"its {len(cells)} values don't fill a matrix of that shape.")
    return numbered_columns(
        cells.reshape(height, -1, order="C" if flag(byrow, "byrow", False) else "F")
    )


def _across(averaged: bool, skip_missing: bool, x: Value) -> Value:
    cells = _as_matrix(x).values
    counted = ~(np.isnan(cells) & skip_missing)
    totals = cells.sum(axis=1, where=counted)
    return Numeric(totals / counted.sum(axis=1) if averaged else totals)


def _row_summary(averaged: bool, x: Value, na_rm: Value | None = None) -> RowWise:
    return RowWise(functools.partial(_across, averaged, flag(na_rm, "na.rm", False)), [x])


builtin("rowSums")(functools.partial(_row_summary, False))
builtin("rowMeans")(functools.partial(_row_summary, True))
