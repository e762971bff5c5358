"""Z, the design of the random effects, which never exists as a matrix.

A vector of effects has a span for each term, and in that a run of all the levels for each of the
term's columns. Z'WZ has a small block for each pair of levels that share a row.
"""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Ints
from rstyle.core.room import require_dense_room
from rstyle.core.threads import serial_blas
from rstyle.design.block import Block
from rstyle.design.memory_frame import MemoryFrame
from rstyle.models.mixed.terms import RandomTerm, random_terms
from rstyle.numerics.factors import is_nested

PerRow = Callable[[Block], Floats]

_WORTH_THREADS = 2000
_MOST_KEPT_CELLS = 2_000_000  # of the terms' columns; more are built afresh on each pass


class Meetings(NamedTuple):
    """The pairs of levels, one of each of two groupings, that occur in the same row."""

    of_rows: Ints  # each row's pair
    first: Ints  # each pair's levels
    second: Ints


class Pair(NamedTuple):
    """Two terms, or one twice. Their blocks are held as first's columns x second's x meetings."""

    first: int
    second: int
    meetings: Meetings


class RandomDesign:
    def __init__(self, frame: MemoryFrame, terms: Sequence[RandomTerm] | None = None) -> None:
        self.frame, self.terms = frame, terms or random_terms(frame)
        self._levels = {term.groups.variable: term.levels for term in self.terms}
        self._meetings = functools.cache(self._meetings_of)
        nested = max(map(self._nested_from, range(len(self.terms))), key=self._size_of)
        order = nested + [t for t in range(len(self.terms)) if t not in nested]
        self.size, self.sparse_size = self._size_of(order), self._size_of(nested)
        dense = self.size - self.sparse_size
        require_dense_room(
            dense,
            dense,
            "It holds the random effects that are crossed with the largest grouping. Drop one of "
            "those terms, or their slopes; if groups are in truth nested, write (1 | outer/inner).",
            copies=2,
        )
        starts = {t: self._size_of(order[:place]) for place, t in enumerate(order)}
        self.spans = [slice(starts[t], starts[t] + self._size_of([t])) for t in sorted(order)]
        self.pairs = [
            Pair(s, t, self._meetings(self.terms[s].groups.variable, self.terms[t].groups.variable))
            for s, t in itertools.combinations_with_replacement(order, 2)
        ]
        del self._meetings
        is_small = len(frame) * sum(term.width for term in self.terms) <= _MOST_KEPT_CELLS
        self._kept = {block: self._built(block) for block in frame.blocks} if is_small else {}

    def threads(self) -> contextlib.AbstractContextManager[None]:
        """BLAS keeps its threads only for a dense block that is large enough to gain by them."""
        is_large = self.size - self.sparse_size > _WORTH_THREADS
        return contextlib.nullcontext() if is_large else serial_blas()

    def _size_of(self, terms: Sequence[int]) -> int:
        return sum(self.terms[t].levels * self.terms[t].width for t in terms)

    def _meetings_of(self, one: int, other: int) -> Meetings:
        if (-self._levels[one], one) > (-self._levels[other], other):
            of_rows, second, first = self._meetings(other, one)
            return Meetings(of_rows, first, second)
        codes, others = self.frame.arrays[one], self.frame.arrays[other]
        own, size = self._levels[one], self._levels[other]
        if is_nested(codes, own, others):
            homes = np.arange(own)
            if one != other:
                homes[codes] = others
            return Meetings(codes, np.arange(own), homes)
        of_rows, keys = pd.factorize(codes.astype(np.int64) * size + others)
        return Meetings(of_rows, *np.divmod(keys, size))

    def _nested_from(self, innermost: int) -> list[int]:
        """Terms of which each is nested in the next. In this order they factor without fill."""
        chain = [innermost]
        for t, outer in enumerate(self.terms):
            inner = self.terms[chain[-1]]
            meetings = self._meetings(inner.groups.variable, outer.groups.variable)
            if t != innermost and len(meetings.first) == inner.levels:
                chain.append(t)
        return chain

    def _built(self, block: Block) -> list[Floats]:
        return [term.columns(block) for term in self.terms]

    def columns(self, block: Block) -> list[Floats]:
        """Each term's, transposed. They must only be read."""
        return self._kept.get(block) or self._built(block)

    def by_term(self, effects: Floats) -> Iterator[Floats]:
        """Views of a vector of effects, or of columns of them: a term's columns x its levels."""
        for term, span in zip(self.terms, self.spans, strict=True):
            yield effects[span].reshape(term.width, term.levels, *effects.shape[1:])

    def mixed(self, matrices: Sequence[Floats], effects: Floats) -> Floats:
        """The effects of each level, times the matrix of its term: Λu, or with transposes Λ'u."""
        out = np.empty(effects.shape)
        for matrix, span in zip(matrices, self.spans, strict=True):
            shape = len(matrix), -1
            matrix.dot(effects[span].reshape(shape), out=out[span].reshape(shape))
        return out

    def times(self, block: Block, effects: Floats) -> Floats:
        """These rows of Z, times a vector of effects or columns of them."""
        parts = zip(self.terms, self.columns(block), self.by_term(effects), strict=True)
        total = np.zeros((block.size, *effects.shape[1:]))
        for term, z, own in parts:
            total += np.einsum("ai,ai...->i...", z, own.take(term.groups.codes(block), axis=1))
        return total

    def transposed_times(self, columns: PerRow, count: int = 1) -> Floats:
        """Z' times `count` columns, of which each block gives its part, transposed."""
        require_dense_room(self.size, count, "Use fewer fixed effects.", copies=4)
        totals = [np.zeros((term.levels, term.width, count)) for term in self.terms]
        for block in self.frame.blocks:
            right = np.ascontiguousarray(columns(block)).reshape(count, -1)
            for term, z, total in zip(self.terms, self.columns(block), totals, strict=True):
                _add_products(total, term.groups.codes(block), z, right)
        out = np.empty((self.size, count))
        for own, total in zip(self.by_term(out), totals, strict=True):
            own[:] = total.transpose(1, 0, 2)
        return out

    def products(self, weights: Callable[[Block], Floats | None]) -> list[Floats]:
        """The blocks of Z'WZ, for each of the `pairs`."""
        totals = [
            np.zeros((len(meetings.first), self.terms[s].width, self.terms[t].width))
            for s, t, meetings in self.pairs
        ]
        for block in self.frame.blocks:
            z, w = self.columns(block), weights(block)
            weighted = z if w is None else [each * w for each in z]
            for (s, t, meetings), total in zip(self.pairs, totals, strict=True):
                _add_products(total, meetings.of_rows[block.rows], weighted[s], z[t])
        return [np.ascontiguousarray(total.transpose(1, 2, 0)) for total in totals]

    def quadratic_forms(self, block: Block, blocks: Sequence[Floats]) -> Floats:
        """z'Az for each of these rows of Z. A is symmetric, and `blocks` are its `pairs`'."""
        z, total = self.columns(block), np.zeros(block.size)
        for (s, t, meetings), own in zip(self.pairs, blocks, strict=True):
            by_row = own.take(meetings.of_rows[block.rows], axis=2)
            total += (1 + (s != t)) * np.einsum("ai,abi,bi->i", z[s], by_row, z[t])
        return total

    def positions(self, pair: Pair) -> tuple[Ints, Ints]:
        """The row and the column in Z'WZ of each entry of a pair's blocks."""

        def of(t: int, levels: Ints) -> Ints:
            term = self.terms[t]
            return self.spans[t].start + term.levels * np.arange(term.width)[:, None] + levels

        rows, columns = of(pair.first, pair.meetings.first), of(pair.second, pair.meetings.second)
        return np.repeat(rows, len(columns), 0).ravel(), np.tile(columns, (len(rows), 1)).ravel()

    def __reduce__(self) -> tuple[type["RandomDesign"], tuple[object, ...]]:
        return RandomDesign, (self.frame, self.terms)


def _add_products(totals: Floats, cells: Ints, left: Floats, right: Floats) -> None:
    from rstyle.models.mixed.kernels import add_products

    add_products(totals, cells.astype(np.intp), left, right)
