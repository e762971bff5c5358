"""Polynomials fitted around given centres, by least squares with tricube weights.

Points are columns here: an array of them is predictors by rows.
"""

import itertools
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rstyle.core.arrays import Floats, Ints, Mask, pieces_of
from rstyle.core.errors import RStyleError, warn
from rstyle.core.frozen import Frozen
from rstyle.core.threads import in_parallel

_CELLS = 65_536  # centres times rows in one piece, which then stays in cache
_WELL_POSED = 1e-6  # the least ratio of eigenvalues at which normal equations keep ten digits
_SINGULAR = 100 * np.finfo(float).eps  # as a ratio of singular values


def monomials(degree: int, drops_square: Mask) -> list[tuple[int, ...]]:
    """The predictors multiplied in each column: none, then each alone, then pairs."""
    every = range(len(drops_square))
    found = (itertools.combinations_with_replacement(every, k) for k in range(degree + 1))
    dropped = [(j, j) for j in every if drops_square[j]]
    return [each for each in itertools.chain(*found) if each not in dropped]


class Neighbourhoods(Frozen):
    x: Floats
    weights: Floats
    span: float
    columns: list[tuple[int, ...]]  # monomials
    local: Ints  # the predictors that count in a distance

    @property
    def size(self) -> int:
        """The rows in each, of which the farthest has no weight."""
        return min(int(len(self.weights) * self.span + 1e-5), len(self.weights))

    def fit(self, centres: Floats, y: Floats) -> "LocalFits":
        """Along one predictor a neighbourhood is a run of the sorted rows, and no other is read."""
        among, order, firsts = self, np.arange(centres.shape[1]), None
        if len(self.local) == 1 and len(y) * len(order) > _CELLS:
            rows, order = self.x[self.local[0]].argsort(), centres[self.local[0]].argsort()
            among, y = replace(self, x=self.x.take(rows, 1), weights=self.weights[rows]), y[rows]
            firsts = among._firsts(centres[self.local[0]])

        def fit_some(chosen: slice) -> tuple[Floats, Floats, Floats, Ints]:
            some = order[chosen]
            if firsts is None:
                return among._fit(centres[:, some], y, slice(0, len(y)), slice(None))
            start, stop = firsts[some[0]], firsts[some[-1]] + self.size
            ends = np.add.outer(firsts[some], [0, self.size - 1])
            return among._fit(centres[:, some], y, slice(start, stop), ends)

        pieces = list(
            pieces_of(max(len(order), 1), _CELLS // (len(y) if firsts is None else self.size + 100))
        )
        found = (in_parallel if len(pieces) > 8 else map)(fit_some, pieces)
        back = order.argsort()
        radii, roots, coefficients, ranks = (
            np.concatenate(each)[back] for each in zip(*found, strict=True)
        )
        return LocalFits(self, centres, radii, roots, coefficients, ranks < len(self.columns))

    def _firsts(self, centres: Floats) -> Ints:
        """Where each run starts: it moves on once the row after it is nearer than its first."""
        along = self.x[self.local[0]]
        return ((along[: -self.size] + along[self.size :]) / 2).searchsorted(centres)

    def _fit(
        self, centres: Floats, y: Floats, near: slice, edges: slice | Ints
    ) -> tuple[Floats, Floats, Floats, Ints]:
        """Only the `near` rows have weight, and each centre's farthest is among its `edges`."""
        radii, p = self._radii(centres, edges), len(self.columns)
        gram, moments = np.zeros((len(radii), p, p)), np.zeros((len(radii), p))
        for rows in pieces_of(near.stop, _CELLS // max(len(radii), 1), near.start):
            design, weighted, _ = self.around(centres, radii, rows)
            gram += weighted @ design.transpose(0, 2, 1)
            moments += weighted @ y[rows]
        norms = np.sqrt(np.einsum("cjj->cj", gram))
        if not (norms[:, 0] > 0).all():
            raise _too_narrow(self.span)
        norms[norms == 0] = 1
        values, vectors = np.linalg.eigh(gram / norms[:, None] / norms[..., None])
        is_delicate = values[:, 0] < _WELL_POSED * values[:, -1]
        values[is_delicate] = 1
        roots = vectors / np.sqrt(values)[:, None] / norms[..., None]
        coefficients = (roots @ (moments[:, None] @ roots).transpose(0, 2, 1))[..., 0]
        ranks = np.full(len(radii), p)
        for i in np.flatnonzero(is_delicate):
            roots[i], coefficients[i], ranks[i] = self._by_svd(centres[:, i], radii[i], norms[i], y)
        return radii, roots, coefficients, ranks

    def _by_svd(
        self, centre: Floats, radius: float, norms: Floats, y: Floats
    ) -> tuple[Floats, Floats, int]:
        """Where the columns are dependent, the shortest solution."""
        (design,), _, (weights,) = self.around(centre[:, None], np.array([radius]), slice(None))
        near = weights > 0
        root = np.sqrt(weights[near])
        u, values, vt = np.linalg.svd((design[:, near] * root).T / norms, full_matrices=False)
        rank = int((values > _SINGULAR * values[0]).sum())
        factor = np.zeros((len(norms), len(norms)))
        factor[:, :rank] = vt[:rank].T / values[:rank] / norms[:, None]
        return factor, factor[:, :rank] @ (root * y[near] @ u[:, :rank]), rank

    def _radii(self, centres: Floats, edges: slice | Ints) -> Floats:
        """Squared."""
        squares = _sum_of_squares([self.x[j][edges] - centres[j, :, None] for j in self.local])
        squares.partition(farthest := min(self.size, squares.shape[1]) - 1)
        radii = squares[:, farthest] * max(self.span, 1)
        if not radii.all():
            raise _too_narrow(self.span)
        return radii

    def around(
        self, centres: Floats, radii: Floats, rows: Ints | slice
    ) -> tuple[Floats, Floats, Floats]:
        """The design and the same times the weights, as centres by columns by rows; and the
        weights. They are one allocation, since the system would take several back each time."""
        x, p = self.x[:, None, rows], len(self.columns)
        room = np.empty((2 * p + 2 + len(x) * (p == 1), len(radii), x.shape[2]))
        (near, weights), design, weighted = room[:2], room[2 : 2 + p], room[2 + p : 2 + 2 * p]
        gaps = np.subtract(x, centres[..., None], out=design[1 : 1 + len(x)] if p > 1 else room[4:])
        np.square(gaps[self.local[0]], out=near)
        for j in self.local[1:]:
            near += np.square(gaps[j], out=weights)
        near /= radii[:, None]
        np.minimum(near, 1, out=near)
        near *= np.sqrt(near, out=weights)
        np.subtract(1, near, out=near)
        np.square(near, out=weights)
        weights *= near
        weights *= self.weights[rows]
        design[0] = 1
        for k, factors in enumerate(self.columns):
            if len(factors) == 2:
                np.multiply(gaps[factors[0]], gaps[factors[1]], out=design[k])
        np.multiply(design, weights, out=weighted)
        return design.swapaxes(0, 1), weighted.swapaxes(0, 1), weights


class LocalFits(NamedTuple):
    among: Neighbourhoods
    centres: Floats
    radii: Floats
    roots: Floats  # each times its transpose is the inverse of a centre's X'WX
    coefficients: Floats
    is_singular: Mask

    def around_some(self, chosen: Ints | slice) -> "LocalFits":
        by_centre: list[Any] = [each[chosen] for each in self[2:]]
        return LocalFits(self.among, self.centres[:, chosen], *by_centre)

    def operator(self, rows: Ints | slice, leading: int) -> Floats:
        """What each row's response adds to the leading coefficients: centres by those by rows."""
        weighted = self.among.around(self.centres, self.radii, rows)[1]
        return self.roots[:, :leading] @ (self.roots.transpose(0, 2, 1) @ weighted)

    def warned(self) -> "LocalFits":
        if singular := int(self.is_singular.sum()):
            warn(
                f"In {singular} of {len(self.radii)} neighbourhoods the predictors take too few "
                "values to determine the polynomial, so a pseudoinverse was used. Raise span=, or "
                "lower degree=."
            )
        return self


def _sum_of_squares(gaps: list[Floats]) -> Floats:
    total = np.square(gaps[0])
    for gap in gaps[1:]:
        total += gap * gap
    return total


def _too_narrow(span: float) -> RStyleError:
    return RStyleError(
        f"span={span:g} holds too few points: ties or weights of zero leave a neighbourhood with "
        "no width or no weight. Raise span=."
    )
