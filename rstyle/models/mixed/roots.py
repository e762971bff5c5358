"""A term's covariance, relative to the residual variance, and symmetric matrices as vectors."""

import functools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rstyle.core.arrays import Floats, consecutive_spans

_NEGLIGIBLE = 1e-20


class Root(NamedTuple):
    """The covariance's principal axes, and the standard deviation along each, the largest first.

    On the boundary the last are exactly 0.
    """

    axes: Floats
    scales: Floats

    @classmethod
    def of(cls, matrix: Floats) -> "Root":
        """From any T, where the covariance is T T'. Each column of zeros stays a scale of 0."""
        axes, scales, _ = np.linalg.svd(matrix)
        scales[np.count_nonzero(matrix.any(axis=0)) :] = 0
        return cls(axes, scales)

    @property
    def matrix(self) -> Floats:
        return self.axes * self.scales

    @property
    def divisors(self) -> Floats:
        """The scales, with zero raised by less than any sum can show. Derivatives in the covariance
        are those in its root over these, and so are found on the boundary as anywhere else."""
        return np.maximum(self.scales, _NEGLIGIBLE)


@functools.cache
def packing(size: int) -> Floats:
    """Orthonormal rows that take a flattened symmetric matrix to a vector: its diagonal first."""
    rows, columns = (np.append(np.arange(size), each) for each in np.tril_indices(size, -1))
    basis, entries = np.zeros((len(rows), size, size)), np.arange(len(rows))
    basis[entries, rows, columns] = basis[entries, columns, rows] = np.where(
        rows == columns, 1, 0.5**0.5
    )
    return basis.reshape(len(rows), -1)


def packed(matrix: Floats) -> Floats:
    return packing(len(matrix)).dot(matrix.ravel())


def entries(matrix: Floats) -> Floats:
    """A symmetric matrix's, as they are, in the packed order."""
    return (packing(len(matrix)) ** 2).dot(matrix.ravel())


def unpacked(vector: Floats) -> Floats:
    size = int((2 * len(vector)) ** 0.5)
    return vector.dot(packing(size)).reshape(size, size)


def kronecker(left: Floats, right: Floats) -> Floats:
    """`np.kron`, in a tenth of its time."""
    return (left[:, None, :, None] * right[:, None]).reshape(len(left) * len(right), -1)


def congruence(matrix: Floats) -> Floats:
    """What takes a packed A to the packed M A M'."""
    basis = packing(len(matrix))
    return basis.dot(kronecker(matrix, matrix)).dot(basis.T)


def packed_spans(roots: Sequence[Root]) -> list[slice]:
    """Where each term stands in a gradient."""
    return spans_for(len(root.scales) for root in roots)


def spans_for(widths: Iterable[int]) -> list[slice]:
    return consecutive_spans(len(packing(width)) for width in widths)
