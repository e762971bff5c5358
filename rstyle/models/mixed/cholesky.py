"""The Cholesky factor of Λ'Z'WZΛ + I, and the derivatives of its determinant.

The rows of the largest grouping, and of those that it is nested in, are as sparse in the factor as
in Z'WZ. The rest, which are crossed with them, are dense (Bates, Alday and Kokandakar 2025).
Importing this module loads numba.
"""

import itertools
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from rstyle.core.arrays import Floats
from rstyle.models.mixed import kernels
from rstyle.models.mixed.optimiser import Slope
from rstyle.models.mixed.random_design import RandomDesign
from rstyle.models.mixed.roots import Root, kronecker, packed, packing, spans_for

_STEPS_A_CALL = 200_000_000  # of a kernel, which Ctrl-C can't reach


class Pattern:
    """Where the entries of Z'WZ lie in the factor's storage: its sparse rows, then the tail."""

    def __init__(self, z: RandomDesign) -> None:
        self.z, sparse, self.dense = z, z.sparse_size, z.size - z.sparse_size
        positions = list(map(z.positions, z.pairs))
        sizes = [len(rows) for rows, _ in positions]
        self.ends = list(itertools.accumulate(sizes))
        self.rows, self.columns = map(np.concatenate, zip(*positions, strict=True))
        self.on_diagonal = self.rows == self.columns
        self.between_terms = np.repeat([s != t for s, t, _ in z.pairs], sizes)
        upper, right = np.minimum(self.rows, self.columns), np.maximum(self.rows, self.columns)
        is_sparse = upper < sparse
        keys, places = np.unique((upper * z.size + right)[is_sparse], return_inverse=True)
        self.starts = keys.searchsorted(np.arange(sparse + 1) * z.size)
        self.sparse_columns = keys % z.size
        self.places = len(keys) + (upper - sparse) * self.dense + right - sparse
        self.places[is_sparse] = places
        tail = len(keys) + np.arange(self.dense) * (self.dense + 1)
        self.diagonal = np.append(self.starts[:-1], tail)
        calls = np.cumsum(np.diff(self.starts) ** 2) // _STEPS_A_CALL
        self.runs = list(itertools.pairwise([0, *np.flatnonzero(np.diff(calls)).tolist(), sparse]))

    def storage(self) -> tuple[Floats, Floats]:
        """Zeros, and a view of their tail."""
        values = np.zeros(len(self.sparse_columns) + self.dense**2)
        return values, values[len(self.sparse_columns) :].reshape(self.dense, self.dense)


class Cholesky:
    """Of M = Λ'Z'WZΛ + I. Where rounding leaves M no factor, `log_determinant` is infinite."""

    def __init__(self, pattern: Pattern, products: Sequence[Floats], roots: Sequence[Root]) -> None:
        self.pattern, self.z, self.roots = pattern, pattern.z, roots
        self._matrices = [root.axes * root.divisors for root in roots]
        transposes = [matrix.T for matrix in self._matrices]
        self._entries = np.concatenate(self._between(transposes, products), axis=None)
        self._values, self._tail = values, tail = pattern.storage()
        values[pattern.places] = self._entries
        values[pattern.diagonal] += 1
        self._sparse = pattern.starts, pattern.sparse_columns, values
        for run in pattern.runs:
            kernels.eliminate(*self._sparse, tail, *run)
        failed = len(tail) and lapack.dpotrf(tail.T, lower=1, clean=0, overwrite_a=1)[1]
        pivots = values[pattern.diagonal]
        pivots[self.z.sparse_size :] **= 2
        is_sound = not failed and pivots.min() > 0
        self.log_determinant = float(np.log(pivots).sum()) if is_sound else np.inf

    def _between(self, matrices: Sequence[Floats], blocks: Sequence[Floats]) -> list[Floats]:
        """Each block, with its first term's matrix on the left and its second's on the right."""
        return [
            kronecker(matrices[s], matrices[t])
            .dot(own.reshape(-1, own.shape[2]))
            .reshape(own.shape)
            for (s, t, _), own in zip(self.z.pairs, blocks, strict=True)
        ]

    def to_spherical(self, sides: Floats) -> Floats:
        """Λ' times a vector, or columns, such as Z'Wy."""
        return self.z.mixed([matrix.T for matrix in self._matrices], sides)

    def to_effects(self, spherical: Floats) -> Floats:
        """b = Λu."""
        return self.z.mixed([root.matrix for root in self.roots], spherical)

    def solve(self, sides: Floats) -> Floats:
        """The inverse of M, times a vector or columns."""
        solution = sides.reshape(len(sides), -1).copy()
        kernels.forward(*self._sparse, solution)
        if len(self._tail):
            crossed = solution[self.z.sparse_size :]
            crossed[:] = lapack.dpotrs(self._tail.T, crossed, lower=1)[0]
        kernels.backward(*self._sparse, solution)
        return solution.reshape(sides.shape)

    @cached_property
    def _inverse(self) -> Floats:
        """The entries of M's inverse where Z'WZ has one."""
        inverse, tail = self.pattern.storage()
        if len(tail):
            tail[:] = self._tail
            lapack.dpotri(tail.T, lower=1, overwrite_c=1)
        for run in reversed(self.pattern.runs):
            kernels.invert(*self._sparse, inverse, tail, *run)
        return inverse[self.pattern.places]

    def _blocks(self, entries: Floats) -> list[Floats]:
        terms, edges = self.z.terms, itertools.pairwise([0, *self.pattern.ends])
        return [
            entries[start:end].reshape(terms[s].width, terms[t].width, -1)
            for (s, t, _), (start, end) in zip(self.z.pairs, edges, strict=True)
        ]

    def conditional_covariances(self) -> list[Floats]:
        """The blocks of Λ M⁻¹ Λ', for each of the design's `pairs`."""
        return self._between([root.matrix for root in self.roots], self._blocks(self._inverse))

    def _explained(self) -> Floats:
        """The entries of I - M⁻¹, which is Λ'Z'V⁻¹ZΛ."""
        pattern, inverse = self.pattern, self._inverse
        entries = pattern.on_diagonal - inverse
        if len(lost := np.flatnonzero(pattern.on_diagonal & (entries < 1e-3))):
            # The same is (M - I) M⁻¹, in which a variance near 0 loses no digits.
            shares, size = self._entries * inverse, self.z.size
            sums = np.bincount(pattern.rows, shares, size)
            sums += np.bincount(pattern.columns, shares * pattern.between_terms, size)
            entries[lost] = sums[pattern.rows[lost]]
        return entries

    def slope(self) -> Slope:
        """The gradient of log det M in the covariances, each along its own axes; and the expected
        information of a Gaussian deviance, but for the pairs of levels that share no row."""
        blocks = self._blocks(self._explained())
        for (s, t, _), own in zip(self.z.pairs, blocks, strict=True):
            own /= np.multiply.outer(self.roots[s].divisors, self.roots[t].divisors)[..., None]
        return traces(self.z, blocks)

    def outer_sums(self, left: Floats, right: Floats) -> Floats:
        """The gradient of a'ZΣZ'b in the covariances Σ, summed over columns, from Λ'Z'a and Λ'Z'b.

        The penalized sum of squares has the gradient `-outer_sums(u, u)`.
        """
        sums = []
        for root, span in zip(self.roots, self.z.spans, strict=True):
            a, b = (each[span].reshape(len(root.scales), -1) for each in (left, right))
            sums.append(packed(a.dot(b.T) / np.multiply.outer(root.divisors, root.divisors)))
        return np.concatenate(sums)


def traces(z: RandomDesign, blocks: Sequence[Floats]) -> Slope:
    """tr(A E) and tr(A E A F), for the A with these blocks and changes E and F of covariances."""
    spans = spans_for(term.width for term in z.terms)
    single, double = np.empty(spans[-1].stop), np.empty((spans[-1].stop,) * 2)
    for (s, t, _), own in zip(z.pairs, blocks, strict=True):
        if s == t:
            single[spans[s]] = packed(own.sum(axis=2))
        (a, b, _), flat = own.shape, own.reshape(-1, own.shape[2])
        sums = flat.dot(flat.T).reshape(a, b, a, b).transpose(0, 2, 1, 3).reshape(a * a, -1)
        double[spans[s], spans[t]] = block = packing(a).dot(sums).dot(packing(b).T)
        double[spans[t], spans[s]] = block.T
    return Slope(single, double)
