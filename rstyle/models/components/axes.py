"""The singular value decomposition of a data matrix, with the signs that LAPACK gives R."""

import functools

import numpy as np
from scipy.linalg import lapack

from rstyle.core.arrays import Floats, pieces_of
from rstyle.core.threads import in_parallel
from rstyle.numerics.triangle import combine, reduce_rows

_BLOCK_CELLS = 250_000
_PANEL = 32


def row_blocks(rows: int, columns: int, first: int = 0) -> list[slice]:
    step = max(_BLOCK_CELLS // columns, 4 * columns)
    return list(pieces_of(rows, step, first))


def condensed(x: Floats, center: Floats) -> Floats:
    """At most 2p rows that have the cross-products of `x - center`.

    The first p are kept as they are. Householder's reflections take their signs from those alone,
    so the singular vectors have the signs that the whole matrix would give them.
    """
    n, p = x.shape
    if n <= 2 * p:
        return x - center
    triangles = in_parallel(lambda rows: reduce_rows((x[rows] - center).T), row_blocks(n, p, p))
    return np.vstack([x[:p] - center, functools.reduce(combine, triangles)])


def principal_axes(x: Floats) -> tuple[Floats, Floats]:
    """The singular values, and the right singular vectors as columns."""
    n, p = x.shape
    if p < 2 * n:
        _, singular, axes = np.linalg.svd(x, full_matrices=False)
        return singular, axes.T
    # LAPACK's own route for a wide matrix, by way of its quicker, recursive QR.
    reflectors, factors, _ = lapack.dgeqrt(min(_PANEL, n), x.T)
    _, singular, within = np.linalg.svd(np.triu(reflectors[:n]).T)
    axes = np.zeros((p, n), order="F")
    axes[:n] = within.T
    return singular, lapack.dgemqrt(reflectors, factors, axes, overwrite_c=True)[0]
