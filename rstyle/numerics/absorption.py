"""Least squares on the dummies of several factors, without the dummies.

With D the dummies and W the weights, the effects in a column x solve D'WD a = D'Wx, so the rows
enter only through their sums by level. The largest factor is eliminated exactly, which leaves the
Schur complement S of the other factors' levels:

- If the table of the largest by the others is small, S is formed and gets a Cholesky factor.
- Otherwise conjugate gradients multiply by S in passes over the rows. With well mixed factors a
  few passes do.
- Where they are slow, as when few units move between groups, S is sparse. It is formed, and then
  an iteration costs next to nothing. If units move only to near groups, iterations would still be
  many, but S is then a narrow band, whose Cholesky factor gives the start.
"""

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rstyle.core.arrays import Floats, Ints, consecutive_spans
from rstyle.core.errors import RStyleError
from rstyle.core.threads import serial_blas
from rstyle.numerics.covariance import column_squares
from rstyle.numerics.factors import components
from rstyle.numerics.least_squares import CONSTANT, TOLERANCE
from rstyle.numerics.semidefinite import DEPENDENT, Cholesky, banded_inverse, conjugate_gradients
from rstyle.numerics.sparse_table import SparseTable

PRECISION = 1e-12  # of the normal equations, as a share of the norm of the sums
_NOISE = 1e-10  # the most of that share which rounding leaves in long sums
_LEAST_GAIN = 4.0  # for each pass over the rows
_MOST_FACTORED = 1000  # levels of a sparse S
_MOST_RANKED = 2500
_MOST_PRODUCTS = 200  # for each row, to form S


class Effects(NamedTuple):
    """The part of some columns that the factors explain."""

    by_factor: list[Floats]  # levels x columns
    spread: Floats  # the weighted norm of that part of each column, about the column's centre
    size: Floats  # the same about zero, roughly

    def remove(self, columns: Floats, codes: Sequence[Ints]) -> Floats:
        """Take it out of columns x rows, in place."""
        for effects, own in zip(self.by_factor, codes, strict=True):
            columns -= effects.take(own, axis=0).T
        return columns

    def limits(self) -> Floats:
        """For each column, the norm under which what is left of it is only rounding."""
        return np.maximum(TOLERANCE * self.spread, CONSTANT * self.size)


class Absorption:
    """Factors, as codes from 0 with every level present, and positive weights for the rows."""

    def __init__(
        self,
        codes: Sequence[Ints],
        sizes: Sequence[int],
        weights: Floats | None = None,
        maxit: int = 10_000,
    ) -> None:
        self.codes, self.sizes, self.weights, self.maxit = codes, sizes, weights, maxit
        self._mass = [
            np.bincount(own, weights, size) * 1.0 for own, size in zip(codes, sizes, strict=True)
        ]
        order = sorted(range(len(sizes)), key=lambda q: -sizes[q])
        self._largest, self._others = order[:1], order[1:]
        widths = [sizes[q] for q in self._others]
        self._spans = dict(zip(self._others, consecutive_spans(widths), strict=True))
        self._width, rows = sum(widths), len(codes[0]) if codes else 0
        cells = max(sizes, default=0) * self._width
        self._is_dense = cells < 2 * rows + 3e5 and cells * self._width < 200 * rows + 3e7
        self._is_slow = False

    def reweighted(self, weights: Floats) -> "Absorption":
        twin = Absorption(self.codes, self.sizes, weights, self.maxit)
        twin._is_slow = self._is_slow
        return twin

    def demeaned(self, columns: Floats) -> Floats:
        """The residuals of columns x rows, as a new array. An absorbed column is exactly 0."""
        effects = self.effects([(slice(None), columns.copy())])
        left = effects.remove(columns.copy(), self.codes)
        weighted = left if self.weights is None else left * np.sqrt(self.weights)
        left[np.sqrt(column_squares(weighted.T)) <= effects.limits()] = 0
        return left

    def effects(
        self,
        pieces: Iterable[tuple[slice, Floats]],
        start: Sequence[Floats] | None = None,
        precision: float = PRECISION,
    ) -> Effects:
        """`pieces` are runs of rows, each with its columns x rows, which are overwritten.
        `start` is a guess at the result's `by_factor`. A rough `precision` saves passes."""
        sums, centre = self._sums(pieces)
        if not self.codes:
            return Effects([], centre * 0, centre * 0)
        # In units of each column's largest sum, so that no square overflows.
        unit = np.max([np.abs(each).max(axis=0) for each in sums], axis=0)
        unit[unit == 0] = 1
        for each in sums:
            each /= unit
        guess = None if start is None else [each / unit for each in start]
        with serial_blas():
            found = self._solved(sums, guess, precision)
        explained = sum(np.einsum("ij,ij->j", a, b) for a, b in zip(found, sums, strict=True))
        spread = np.sqrt(np.abs(explained)) * unit
        found = [np.ascontiguousarray(each * unit) for each in found]
        found[self._largest[0]] += centre
        return Effects(found, spread, np.hypot(spread, centre * self._mass[0].sum() ** 0.5))

    def _sums(self, pieces: Iterable[tuple[slice, Floats]]) -> tuple[list[Floats], Floats]:
        """The weighted sums by level, about a centre, which keeps the digits of a large mean."""
        sums: list[Floats] = []
        centre = np.empty(0)
        for rows, columns in pieces:
            weights = None if self.weights is None else self.weights[rows]
            if not len(centre):
                totals = columns.sum(axis=1) if weights is None else columns @ weights
                centre = totals / (columns.shape[1] if weights is None else weights.sum())
                sums = [np.zeros((len(columns), size)) for size in self.sizes]
            columns -= centre[:, None]
            if weights is not None:
                columns *= weights
            for totals, own in zip(sums, self.codes, strict=True):
                for total, column in zip(totals, columns, strict=True):
                    np.add.at(total, own[rows], column)
        return [each.T for each in sums], centre

    def _solved(
        self, sums: list[Floats], start: list[Floats] | None, precision: float
    ) -> list[Floats]:
        (largest,) = self._largest
        mass = self._mass[largest][:, None]
        means = sums[largest] / mass
        if not self._others:
            return [means]
        right = np.vstack([sums[q] for q in self._others]) - self._collected(means)
        if self._is_dense:
            rest = self._cholesky.solve(right)
        else:
            scaled = (
                each / own[:, None] ** 0.5 for each, own in zip(sums, self._mass, strict=True)
            )
            norms = sum(map(column_squares, scaled))
            guess = None if start is None else np.vstack([start[q] for q in self._others])
            rest = self._iterated(right, guess, norms, precision)
        found = {q: rest[span] for q, span in self._spans.items()}
        found[largest] = means - self._spread(rest) / mass
        return [found[q] for q in range(len(sums))]

    def _iterated(self, right: Floats, start: Floats | None, norms: Any, rough: float) -> Floats:
        def improved(
            product: Callable[[Floats], Floats], inverse: Floats, gain: float
        ) -> tuple[Floats, bool]:
            left = right if start is None else right - product(start)
            bounds = (rough if gain else PRECISION) ** 2 * norms, _NOISE**2 * norms
            step, done = conjugate_gradients(product, left, inverse, *bounds, self.maxit, gain)
            return step if start is None else start + step, done

        if not self._is_slow:
            start, done = improved(self._product, 1 / self._other_mass, _LEAST_GAIN)
            if done:
                return start
            self._is_slow = True
        if self._complement is None:
            start, done = improved(self._product, 1 / self._other_mass, 0)
        elif self._width <= _MOST_FACTORED:
            return self._cholesky.solve(right)
        else:
            if inverse := banded_inverse(self._complement, DEPENDENT * self._other_mass):
                start = inverse(right)
                for _ in range(2):  # which undoes the ridge
                    start += inverse(right - self._complement @ start)
            diagonal = self._complement.diagonal()
            is_free = diagonal > DEPENDENT * self._other_mass
            start, done = improved(
                self._complement.dot, is_free / np.where(is_free, diagonal, 1), 0
            )
        if not done:
            raise RStyleError(
                f"Demeaning did not converge in {self.maxit:,} iterations: the fixed effects are "
                "barely connected. Allow more with fixef_iter=, or absorb fewer effects."
            )
        return start

    @functools.cached_property
    def _other_mass(self) -> Floats:
        return np.concatenate([self._mass[q] for q in self._others])

    @functools.cached_property
    def _tables(self) -> dict[tuple[int, int], Any]:
        """The weights, tabulated by each pair of factors. A sparse table is just the rows."""
        codes, sizes, tables = self.codes, self.sizes, {}
        for p, q in itertools.combinations(self._largest + self._others, 2):
            table: Any
            shape, size = (sizes[p], sizes[q]), sizes[p] * sizes[q]
            if self._is_dense or size <= len(codes[p]):
                cells = np.bincount(codes[p] * sizes[q] + codes[q], self.weights, size)
                table = cells.astype(float, copy=False).reshape(shape)
            else:
                table = SparseTable.of(self.weights, codes[p], codes[q], shape)
            tables[p, q], tables[q, p] = table, table.T
        return tables

    def _spread(self, rest: Floats) -> Floats:
        """The other factors' effects, summed within each level of the largest."""
        parts = (self._tables[self._largest[0], q] @ rest[span] for q, span in self._spans.items())
        return functools.reduce(np.add, parts)

    def _collected(self, means: Floats) -> Floats:
        """The largest factor's effects, summed within each level of the others."""
        return np.vstack([self._tables[q, self._largest[0]] @ means for q in self._others])

    def _product(self, rest: Floats) -> Floats:
        means = self._spread(rest) / self._mass[self._largest[0]][:, None]
        product = self._other_mass[:, None] * rest - self._collected(means)
        for p, q in itertools.permutations(self._others, 2):
            product[self._spans[p]] += self._tables[p, q] @ rest[self._spans[q]]
        return product

    @functools.cached_property
    def _complement(self) -> Any:
        """S; or None if it is too full to form."""
        (largest,), others = self._largest, self._others
        scale = self._mass[largest][:, None] ** -0.5
        if self._is_dense:
            cross = np.hstack([self._tables[largest, q] for q in others]) * scale
            gram = np.diag(self._other_mass)
            for p, q in itertools.permutations(others, 2):
                gram[self._spans[p], self._spans[q]] = self._tables[p, q]
            return gram - cross.T @ cross
        from scipy import sparse

        def compressed(p: int, q: int) -> Any:
            table = self._tables[p, q]
            return table.tocsr() if isinstance(table, SparseTable) else sparse.csr_array(table)

        cross = sparse.hstack([compressed(largest, q) for q in others], "csr")
        if np.square(np.diff(cross.indptr) * 1.0).sum() > _MOST_PRODUCTS * len(self.codes[0]):
            return None
        cross = sparse.diags_array(scale[:, 0]) @ cross
        blocks = [
            [compressed(p, q) if p != q else sparse.diags_array(self._mass[p]) for q in others]
            for p in others
        ]
        return sparse.block_array(blocks, format="csr") - cross.T.tocsr() @ cross

    @functools.cached_property
    def _cholesky(self) -> Cholesky:
        complement = self._complement if self._is_dense else self._complement.toarray()
        return Cholesky.of(complement, self._other_mass**-0.5)

    def leverages(self) -> Callable[[slice], Floats]:
        """For a run of rows, the diagonal of the dummies' hat matrix."""
        if self._width > _MOST_RANKED or (self._others and self._complement is None):
            raise RStyleError(
                f"Leverages need at most {_MOST_RANKED:,} effects beside the largest factor's. "
                'Use vcov="hetero".'
            )
        # With S^- = L L', a row adds the squares of its rows of L, less their mean in its group.
        root = self._cholesky.inverse_root(self._width) if self._others else np.empty((0, 0))
        totals = self._spread(root) if self._others else np.empty((max(self.sizes, default=0), 0))

        def of_rows(rows: slice) -> Any:
            if not self.codes:
                return 0.0
            group = self.codes[self._largest[0]][rows]
            mass, hat = self._mass[self._largest[0]][group], np.zeros(len(group))
            for j in range(root.shape[1]):
                own = sum(root[span, j][self.codes[q][rows]] for q, span in self._spans.items())
                hat += np.square(own - totals[group, j] / mass)
            return (hat + 1 / mass) * (1 if self.weights is None else self.weights[rows])

        return of_rows

    def inverse_products(self, rows: Sequence[Ints]) -> Floats:
        """d'(D'WD)^- d for each pair of some rows, whose levels these are: the covariance of their
        sums of effects, for given slopes and unit variance."""
        dummies: list[Floats] = [
            np.equal.outer(np.arange(size), own) * 1.0
            for own, size in zip(rows, self.sizes, strict=True)
        ]
        with serial_blas():
            solved = self._solved(dummies, None, PRECISION)
        return functools.reduce(np.add, (a[own] for a, own in zip(solved, rows, strict=True)))

    def components(self, first: int, second: int) -> tuple[Ints, Ints]:
        """The connected component of each level of two of the factors."""
        sizes = self.sizes[first], self.sizes[second]
        return components(self.codes[first], self.codes[second], sizes)

    def rank(self) -> int:
        """How many effects are free. Each component of a pair of factors repeats one, which is all
        there is to two factors. With more, and thousands of levels, this is an upper bound."""
        count = len(self.sizes)
        repeats = np.zeros((count, count), dtype=int)
        for p, q in itertools.combinations(range(count), 2):
            repeats[p, q] = repeats[q, p] = self.components(p, q)[1].max() + 1
        joined, bound = [0], sum(self.sizes)
        while len(joined) < count:  # along the tree of pairs that repeats the most
            links = repeats[joined].max(axis=0)
            links[joined] = 0
            joined.append(int(links.argmax()))
            bound -= int(links.max())
        is_worth_forming = repeats.max(initial=0) > 1 and self._width <= _MOST_RANKED
        if count > 2 and (self._is_dense or is_worth_forming) and self._complement is not None:
            return min(bound, max(self.sizes) + len(self._cholesky.free))
        return bound
