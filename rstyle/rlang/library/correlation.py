"""Variances, covariances and correlations of vectors and of the columns of tables."""

import functools
import itertools
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, warn
from rstyle.core.room import require_dense_room
from rstyle.labelled import Matrix, matrix, numbered
from rstyle.labelled.matching import on_shared_rows
from rstyle.numerics import descriptive
from rstyle.rlang.arguments import Numbers, as_numbers
from rstyle.rlang.library.reductions import AllRows, Reduction, inexact
from rstyle.rlang.library.registry import Registry
from rstyle.rlang.tables import as_pandas
from rstyle.rlang.values import Columns, Value

builtin = Registry()

_USES = ("everything", "all.obs", "complete.obs", "na.or.complete", "pairwise.complete.obs")

# Takes two matrices, which may be the same object, and gives a value for each pair of columns.
Association: TypeAlias = Callable[[Floats, Floats], Floats]


def variance_of_all_rows(rows: AllRows, found: Value, x: Value, **named: Any) -> Value:
    if isinstance(found, Columns) or named.keys() & {"y", "use"}:
        raise inexact("var() of several columns, or with use=,")
    n, _, squares = rows.moments(x, pooled=True)
    return found.holding(squares / (n - 1)) if n.item() > 1 else found


@builtin.whole_column("var", reduction=Reduction("extremes", variance_of_all_rows))
@public
def var(
    x: Numbers, y: Numbers = None, na_rm: bool = False, use: str | None = None
) -> float | Matrix:
    """The variance of a vector, the covariance of two, or the covariances of a table's columns.

    It divides by n - 1. `use` is as in `cor`, and `na_rm=True` means "na.or.complete".

    >>> var([1, 2, 3]), var([1, 2, 3], [2, 4, 9])
    (1.0, 3.5)
    """
    return _between(x, y, use or ("na.or.complete" if na_rm else "everything"), _covariance)


@builtin.whole_column("cov")
@public
def cov(
    x: Numbers, y: Numbers = None, use: str = "everything", method: str = "pearson"
) -> float | Matrix:
    """The covariance of two vectors, or of the columns of one or two tables.

    `use` and `method` are as in `cor`. Spearman's is the covariance of the ranks, and Kendall's is
    the concordant less the discordant pairs of rows, each counted in both orders.

    >>> cov([1, 2, 3], [2, 4, 9])
    3.5
    """
    if y is None and np.ndim(x) < 2:
        raise RStyleError("cov() needs both x and y, or a frame or matrix as x.")
    return _between(x, y, use, _COVARIANCES[choice("method", method, list(_COVARIANCES))])


@builtin.whole_column("cor")
@public
def cor(
    x: Numbers, y: Numbers = None, use: str = "everything", method: str = "pearson"
) -> float | Matrix:
    """The correlation of two vectors, or of the columns of one or two tables.

    `method` is "pearson", "spearman" or "kendall". A missing value makes its correlations missing,
    unless `use` is "complete.obs" (drop incomplete rows), "na.or.complete" (the same, but missing
    if none is left), "pairwise.complete.obs" (drop them pair by pair) or "all.obs" (refuse).

    >>> cor(data("cars"))
              speed      dist
    speed 1.0000000 0.8068949
    dist  0.8068949 1.0000000
    """
    association = _METHODS[choice("method", method, list(_METHODS))]
    if y is None and np.ndim(x) < 2:
        raise RStyleError("cor() needs both x and y, or a frame or matrix as x.")
    return _between(x, y, use, functools.partial(_correlation, association))


def _between(x: Any, y: Any, use: str, association: Association) -> float | Matrix:
    use = choice("use", use, _USES)
    if y is not None:
        x, y = on_shared_rows({"x": x, "y": y})[1].values()
    x, y = as_pandas(x), as_pandas(y)
    left = _columns(x, "x")
    right = left if y is None else _columns(y, "y")
    if len(left) != len(right):
        raise RStyleError(f"x and y differ in length: {len(left)} and {len(right)}.")
    way_out = "Pass fewer columns; the variables go in columns, not in rows."
    require_dense_room(left.shape[1], right.shape[1], way_out)
    if use == "pairwise.complete.obs":
        table: Floats = np.empty((left.shape[1], right.shape[1]))
        for i, j in np.ndindex(table.shape):
            if y is None and j < i:
                table[i, j] = table[j, i]
            else:
                table[i, j] = association(*_complete_rows(left[:, [i]], right[:, [j]])).item()
    elif use == "everything":
        table = association(left, right)
    else:
        kept = _complete_rows(left, right)
        if use == "all.obs" and len(kept[0]) < len(left):
            raise RStyleError("Values are missing: pass use='complete.obs' to leave them out.")
        if use == "complete.obs" and not len(kept[0]):
            has_pairs = left.shape[1] + right.shape[1] > 2
            way_out = " use='pairwise.complete.obs' drops rows pair by pair." * has_pairs
            raise RStyleError(f"No row is complete.{way_out}")
        table = association(*kept)
    if np.ndim(x) < 2 and np.ndim(y) < 2:
        return table.item()
    rows, columns = _labels(x, len(table)), _labels(x if y is None else y, table.shape[1])
    return matrix(table, rows, columns)


def _columns(values: Any, name: str) -> Floats:
    array = as_numbers(values, name)
    if array.ndim > 2:
        raise RStyleError(f"{name} must be a vector or a table, not {array.ndim}-dimensional.")
    return array if array.ndim == 2 else array.reshape(-1, 1)


def _labels(values: Any, count: int) -> pd.Index:
    return pd.Index(values.columns) if hasattr(values, "columns") else numbered(count)


def _complete_rows(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    complete = ~(np.isnan(x).any(axis=1) | np.isnan(y).any(axis=1))
    return (x, y) if complete.all() else _both(lambda block: block[complete], x, y)


def _both(transform: Callable[[Floats], Floats], x: Floats, y: Floats) -> tuple[Floats, Floats]:
    first = transform(x)
    return first, first if y is x else transform(y)


def _centred(x: Floats) -> Floats:
    return x - np.array([descriptive.mean(column) for column in x.T])


def _standardised(x: Floats) -> Floats:
    centred = _centred(x)
    centred /= np.sqrt(np.einsum("ij,ij->j", centred, centred))
    return centred


def _ranked(x: Floats) -> Floats:
    return pd.DataFrame(x).rank().to_numpy()


@np.errstate(all="ignore")
def _covariance(x: Floats, y: Floats) -> Floats:
    x, y = _both(_centred, x, y)
    return x.T @ y / (len(x) - 1 if len(x) > 1 else np.nan)


@np.errstate(all="ignore")
def _pearson(x: Floats, y: Floats) -> Floats:
    x, y = _both(_standardised, x, y)
    return x.T @ y


def _spearman(x: Floats, y: Floats) -> Floats:
    return _pearson(*_both(_ranked, x, y))


def _kendall(x: Floats, y: Floats) -> Floats:
    from scipy.stats import kendalltau

    taus = [kendalltau(a, b).statistic for a, b in itertools.product(x.T, y.T)]
    return np.reshape(taus, (x.shape[1], y.shape[1]))


def _rank_covariance(x: Floats, y: Floats) -> Floats:
    return _covariance(*_both(_ranked, x, y))


def _kendall_covariance(x: Floats, y: Floats) -> Floats:
    if len(x) < 2:
        return _covariance(x, y)
    left, right = _both(lambda block: np.apply_along_axis(_untied_pairs, 0, block), x, y)
    scale = np.sqrt(np.outer(left, right))
    return np.where(scale == 0, 0.0, _kendall(x, y) * scale).round()


def _untied_pairs(x: Floats) -> float:
    ties = np.unique(x, return_counts=True)[1].astype(float)
    return np.nan if np.isnan(x).any() else float(len(x) ** 2 - ties @ ties)


_COVARIANCES: dict[str, Association] = {
    "pearson": _covariance,
    "kendall": _kendall_covariance,
    "spearman": _rank_covariance,
}
_METHODS: dict[str, Association] = {"pearson": _pearson, "kendall": _kendall, "spearman": _spearman}


def _correlation(association: Association, x: Floats, y: Floats) -> Floats:
    if len(x) < 2:
        return np.full((x.shape[1], y.shape[1]), np.nan)
    table = association(x, y).clip(-1, 1)
    if np.isnan(table).any() and any((block == block[0]).all(axis=0).any() for block in (x, y)):
        warn("A variable is constant: its standard deviation is zero, so it has no correlation.")
    if y is x:
        np.fill_diagonal(table, 1)
    return table


@public
def cov2cor(V: Any) -> Any:
    """The correlations that go with a covariance matrix, under the same labels.

    >>> cov2cor(vcov(lm("dist ~ speed", data("cars"))))
                (Intercept)      speed
    (Intercept)   1.0000000 -0.9468008
    speed        -0.9468008  1.0000000
    """
    values = as_numbers(V, "V")
    if values.ndim != 2 or values.shape[0] != values.shape[1]:
        raise RStyleError(f"V must be a square matrix, but its shape is {values.shape}.")
    variances = values.diagonal()
    if not (is_valid := np.isfinite(variances) & (variances > 0)).all():
        warn("V has a variance that is missing or not positive, so its correlations are missing.")
    scales = 1 / np.sqrt(np.where(is_valid, variances, np.nan))
    result = values * np.outer(scales, scales)
    np.fill_diagonal(result, 1)
    return matrix(result, V.index, V.columns) if isinstance(V, pd.DataFrame) else result
