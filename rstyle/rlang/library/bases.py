"""Functions that make a matrix, such as `scale`, `poly` and `cbind`, or sum across one."""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg

from rstyle.core.arguments import whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.numerics import descriptive
from rstyle.numerics.polynomials import Orthonormal, orthonormal
from rstyle.numerics.triangle import combine, reduce_rows
from rstyle.rlang.arguments import as_python, count, flag, numbers
from rstyle.rlang.library.exporting import exported, printed_like
from rstyle.rlang.library.reductions import AllRows, Reduction, inexact
from rstyle.rlang.library.registry import Registry, RowWise
from rstyle.rlang.values import Columns, Logical, Numeric, Value, numbered_columns

builtin = Registry()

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
    if given is not None and not flag(given, name):
        return np.full(columns.shape[1], off)
    return np.array([statistic(column[~np.isnan(column)]) for column in columns.T])


def _root_mean_square(x: Floats) -> float:
    return math.sqrt(float((x * x).sum()) / max(len(x) - 1, 1))


def _scale_of_all_rows(rows: AllRows, _: RowWise, x: Value, **named: Value) -> RowWise:
    def is_learned(name: str) -> bool:
        return name not in named or (isinstance(named[name], Logical) and flag(named[name], name))

    n, means, squares = rows.moments(x)
    if is_learned("center"):
        named["center"] = Numeric(means)
    if is_learned("scale"):
        squares = squares + n * (means - numbers(named["center"])) ** 2  # FALSE counts as 0
        named["scale"] = Numeric(np.sqrt(squares / np.maximum(n - 1, 1)))
    return scale(x, **named)


@exported(printed_like)
@builtin("scale", reduction=Reduction("extremes", _scale_of_all_rows), keeps="span")
def scale(x: Value, center: Value | None = None, scale: Value | None = None) -> RowWise:
    """Each column centred and divided by its standard deviation, skipping missing values.

    `center` and `scale` may each be False, or a number for each column.

    >>> scale(data("cars")).head(2)
          speed      dist
    1 -2.155969 -1.590260
    2 -2.155969 -1.279814
    """
    columns = _as_matrix(x).values
    centre = _per_column(center, "center", columns, descriptive.mean, 0.0)
    spread = _per_column(scale, "scale", columns - centre, _root_mean_square, 1.0)
    return RowWise(functools.partial(_standardise, centre, spread), [x])


def _powers(degree: int, x: Floats) -> Floats:
    return np.array([x * x if power == 2 else x**power for power in range(1, degree + 1)])


def _orthonormal_on(degree: int, x: Floats) -> Orthonormal:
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


def _poly_of_all_rows(rows: AllRows, basis: RowWise, x: Value, *_: Value, **named: Any) -> RowWise:
    """Polynomials that are orthonormal on the sample, made so on all the rows."""
    if named.get("raw"):
        return basis
    if len(basis.operands) > 1 or len(_as_matrix(x).names) > 1:
        raise inexact("poly() of several variables", "Add raw = TRUE, which gives the same fit.")
    transform = basis.transform

    def r_factor(part: Value) -> Floats:
        return reduce_rows(np.vstack([np.ones(len(part)), transform(part).values.T]))

    r = rows.reduce(x, r_factor, combine)
    mixture = linalg.solve_triangular(r, np.diag(np.sign(r.diagonal())))[:, 1:]
    return basis.then(functools.partial(_mixed, mixture))


def _mixed(mixture: Floats, basis: Value) -> Value:
    return basis.holding(mixture[0] + basis.values @ mixture[1:])


@exported()
@builtin("poly", "polym", reduction=Reduction("spread", _poly_of_all_rows), keeps="span")
def poly(x: Value, *others: Value, degree: int | None = None, raw: bool = False) -> RowWise:
    """Orthonormal polynomials of one or more vectors up to `degree`, or with `raw` their powers.

    As in R, one number after `x` is the degree.

    >>> poly(data("cars").speed, 2).head(2)
               1         2
    1 -0.3079956 0.4162548
    2 -0.3079956 0.4162548
    """
    if len(others) == 1 and len(others[0]) == 1 and degree is None:
        degree, others = as_python(others[0]), ()
    variables = [x, *others]
    if any(len(variable) != len(x) for variable in others):
        raise RStyleError("name the arguments after the degree, as in poly(x, 2, raw = TRUE).")
    highest = 1 if degree is None else whole_number("degree", degree, 1, MAX_DEGREE)
    columns = [column for variable in variables for column in _as_matrix(variable).values.T]
    if math.comb(highest + len(columns), highest) > _MOST_POLYNOMIALS:
        raise RStyleError(f"it has more than the limit of {_MOST_POLYNOMIALS:,} columns.")
    bases: list[Callable[[Floats], Floats]]
    if raw:
        bases = [functools.partial(_powers, highest)] * len(columns)
    else:
        bases = [_orthonormal_on(highest, column) for column in columns]
    degrees = _degrees(len(columns), highest)
    attributes = functools.partial(_poly_attributes, bases, degrees)
    return RowWise(functools.partial(_polynomials, bases, degrees), variables, None, attributes)


def _poly_attributes(bases: list[Any], degrees: list[tuple[int, ...]]) -> dict[str, Any]:
    found: dict[str, Any] = {"degree": list(map(sum, degrees))}
    coefs = tuple(_three_terms(basis) for basis in bases if isinstance(basis, Orthonormal))
    if coefs:
        found = {"coefs": coefs[0], **found} if len(coefs) == 1 else {**found, "coefs": coefs}
    return {**found, "class": ["poly", "matrix"]}


def _three_terms(basis: Orthonormal) -> dict[str, Floats]:
    """The recurrence of the monic polynomials: their centres, and their squared norms."""
    ratios = np.append([1, 1 / basis.constant], basis.recurrence.diagonal(1))
    return {"alpha": basis.centre + basis.recurrence.diagonal(), "norm2": np.cumprod(ratios**2)}


def _degrees(variables: int, highest: int) -> list[tuple[int, ...]]:
    """Each variable's degree in each product, with the first variable varying fastest."""
    choices = itertools.combinations_with_replacement(range(variables + 1), highest)
    cells = [tuple(choice.count(variable) for variable in range(variables)) for choice in choices]
    return sorted(filter(any, cells), key=lambda cell: cell[::-1])


def _side_by_side(names: tuple[str, ...], *parts: Value) -> Columns:
    columns = [column for part in parts for column in _as_matrix(part).values.T]
    return Columns(np.array(np.broadcast_arrays(*columns)).T, names)


@builtin("cbind", keeps="columns")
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


@builtin.whole_column("matrix")
def _matrix(
    data: Value, nrow: Value | None = None, ncol: Value | None = None, byrow: bool = False
) -> Value:
    cells = numbers(data)
    width = count(ncol, "ncol", 0, 1, len(cells))
    height = count(nrow, "nrow", len(cells) // (width or 1), 1, len(cells))
    if not height or len(cells) != height * (width or len(cells) // height):
        raise RStyleError(f"its {len(cells)} values don't fill a matrix of that shape.")
    return numbered_columns(cells.reshape(height, -1, order="C" if byrow else "F"))


def _across(averaged: bool, x: Value, na_rm: bool = False) -> Value:
    cells = _as_matrix(x).values
    counted = ~(np.isnan(cells) & na_rm)
    totals = cells.sum(axis=1, where=counted)
    return Numeric(totals / counted.sum(axis=1) if averaged else totals)


builtin.row_by_row("rowSums")(functools.partial(_across, False))
builtin.row_by_row("rowMeans")(functools.partial(_across, True))
