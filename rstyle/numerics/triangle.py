"""Rows of [X y] reduced to the triangle R of their QR factorisation.

R'R equals [X y]'[X y], so the triangle holds all that least squares needs, and the triangles of
two sets of rows combine into that of both. With fewer rows than columns it is a trapezoid.
"""

import functools
from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack

from rstyle.core.arrays import Floats, Ints

_PANEL = 16  # columns that LAPACK reflects at a time
_UNTHREADED = 8192  # cells; up to here one reflection at a time is quicker, and wakes no thread
_TALL = 1000  # rows from which the Gram matrix is worth a try
_NARROW = 12  # columns
_MOST_INFLATION = 1000


def reduce_rows(columns: Floats, weights: Floats | None = None, intercept: bool = False) -> Floats:
    """The triangle of some rows. `columns` is [X y] transposed, and is overwritten.

    With an `intercept` the first column is all ones, and the others are centred first. That only
    changes the triangle's first row, which is put right afterwards, and it keeps the digits of a
    column whose values are large beside their spread.
    """
    centre = None
    if intercept:
        mass = columns[0] if weights is None else weights
        totals = columns.dot(mass)
        centre = totals[1:] / (totals[0] or 1.0)
        others = columns[1:]
        others -= centre[:, None]
    if weights is not None:
        columns *= np.sqrt(weights)
    is_large = columns.size > _UNTHREADED and columns.shape[1] >= max(_TALL, len(columns))
    triangle = _by_cholesky(columns) if is_large else None
    if triangle is None:
        triangle = _by_householder(columns.T)
    if centre is not None:
        first = triangle[0, 1:]
        first += triangle[0, 0] * centre
    return triangle


def _gram(columns: Floats) -> Floats:
    """Its upper half, at least. BLAS pads a matrix product of few columns, at twice the cost."""
    width, size = columns.shape
    if width > _NARROW or size < 4 * _TALL:
        return columns @ columns.T
    gram = np.zeros((width, width))
    for j, column in enumerate(columns):
        gram[j, j:] = columns[j:].dot(column)
    return gram


@np.errstate(all="ignore")
def _by_cholesky(columns: Floats) -> Floats | None:
    """A shortcut that squares the condition number, so it is taken only where that is small."""
    gram = _gram(columns)
    squares = gram.diagonal()
    if not all(1e-200 < square < 1e200 for square in squares.tolist()):
        return None
    triangle, failed = lapack.dpotrf(gram)
    if failed:
        return None
    inverse, _ = lapack.dtrtri(triangle / np.sqrt(squares))
    # With unit columns, the squares in a row of the inverse sum to a variance inflation factor.
    inflation = np.square(inverse).sum(axis=1).max()
    return triangle if inflation < _MOST_INFLATION else None


def _by_householder(rows: Floats) -> Floats:
    height = min(rows.shape)
    if not height:
        return np.zeros((0, rows.shape[1]))
    if rows.size <= _UNTHREADED:
        factored = lapack.dgeqrf(rows, overwrite_a=True)[0][:height]
    else:
        factored = lapack.dgeqrt(min(_PANEL, height), rows, overwrite_a=True)[0][:height]
    return factored * _upper(*factored.shape) if factored.size < 4096 else np.triu(factored)


@functools.lru_cache(maxsize=64)
def _upper(height: int, width: int) -> Floats:
    return np.asfortranarray(np.triu(np.ones((height, width))))


def combine(first: Floats, second: Floats) -> Floats:
    """The triangle of two sets of rows, from the triangle of each."""
    size = first.shape[1]
    if len(first) + len(second) < size or not len(second):
        return _by_householder(np.vstack([first, second]))
    if len(first) < size:
        first = np.vstack([first, np.zeros((size - len(first), size))])
    return lapack.dtpqrt(len(second), min(_PANEL, size), first, second)[0]


def of_columns(triangle: Floats, columns: Sequence[int] | Ints) -> Floats:
    """The triangle of these columns of X, in this order, and y."""
    return _by_householder(triangle.T.take([*columns, -1], axis=0).T)
