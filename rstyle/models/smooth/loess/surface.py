"""The fitted surface, and what its operator L, which turns responses into fits, says of it.

L is never held whole for long data. Its traces are those of W^½ L W^-½, under which the errors have
one variance; rows of weight zero are no part of it.
"""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from rstyle.core.arrays import Floats, Ints, Mask, pieces_of
from rstyle.core.frozen import Frozen
from rstyle.core.room import require_dense_room
from rstyle.core.threads import serial_blas
from rstyle.models.smooth.loess.local import LocalFits, Neighbourhoods
from rstyle.models.smooth.loess.tree import Tree, grow

_POINTS = 8192  # that are interpolated at once
_CELLS = 250_000  # of an operator at once
_MOST_FOR_DENSE = 2000  # rows, up to which a direct surface's second delta is exact
_MOST_UNBANDED = 200  # values and slopes at the vertices of one predictor
_RUN = 64  # of those, along a run of rows


class Traces(NamedTuple):
    hat: float  # of L
    enp: float  # of L L'
    one_delta: float  # of (I - L)(I - L)'


class Direct(Frozen):
    """A local fit at every point that is asked for."""

    among: Neighbourhoods
    y: Floats

    def refitted(self, y: Floats, weights: Floats) -> Self:
        return replace(self, y=y, among=replace(self.among, weights=weights))

    @cached_property
    def fits(self) -> LocalFits:
        return self.among.fit(self.among.x, self.y)

    @cached_property
    def fitted(self) -> Floats:
        return self.fits.coefficients[:, 0].copy()

    def at(self, points: Floats) -> Floats:
        values, known = np.full(points.shape[1], np.nan), np.isfinite(points).all(axis=0)
        values[known] = self.among.fit(points[:, known], self.y).warned().coefficients[:, 0]
        return values

    @cached_property
    def _deviations(self) -> Floats:
        """Of the errors, in units of sigma; 0 for a row that has no weight."""
        weights = self.among.weights
        return np.divide(1, np.sqrt(weights), out=np.zeros(len(weights)), where=weights > 0)

    def _rows_of_operator(self, fits: LocalFits, chosen: slice) -> Floats:
        return fits.around_some(chosen).operator(slice(None), 1)[:, 0] * self._deviations

    def _variances_of(self, fits: LocalFits) -> Floats:
        found = np.empty(len(fits.radii))
        for chosen in pieces_of(len(found), _CELLS // 8 // len(self.y)):
            rows = self._rows_of_operator(fits, chosen)
            found[chosen] = np.einsum("ij,ij->i", rows, rows)
        return found

    def variances(self, points: Floats, robust: Neighbourhoods) -> Floats:
        """Of the surface at these points, in units of sigma squared.

        As in R, a direct surface uses the `robust` fits for this, and an interpolated one does not.
        """
        found, known = np.full(points.shape[1], np.nan), np.isfinite(points).all(axis=0)
        found[known] = self._variances_of(robust.fit(points[:, known], self.y))
        return found

    @cached_property
    def traces(self) -> Traces:
        weights = self.among.weights
        hat = weights @ np.square(self.fits.roots[:, 0]).sum(axis=1)
        return self._traces(hat, weights @ self._variances_of(self.fits))

    def _traces(self, hat: Any, enp: Any) -> Traces:
        rows = np.count_nonzero(self.among.weights)
        return Traces(float(hat), float(enp), float(rows - 2 * hat + enp))

    @cached_property
    def two_delta(self) -> float:
        """The trace of the square of (I - L)(I - L)'.

        That takes n^3 steps. On long data, its small distance from the first delta is taken from
        an interpolated surface instead.
        """
        among, n = self.among, len(self.y)
        if n > _MOST_FOR_DENSE:
            near = Interpolated.of(among, self.y, 0.1)
            return self.traces.one_delta + near.two_delta - near.traces.one_delta
        pieces = pieces_of(n, _CELLS // n)
        rest = np.vstack([self._rows_of_operator(self.fits, chosen) for chosen in pieces])
        rest *= -np.sqrt(among.weights)[:, None]
        rest[np.diag_indices(n)] += among.weights > 0
        return float(np.square(rest @ rest.T).sum())


class Interpolated(Direct):
    """Local fits at the vertices only. So L = B V, where V gives the values and the slopes there,
    and B interpolates them; every trace comes from the small matrices B'B, V V' and V B."""

    tree: Tree

    @classmethod
    def of(cls, among: Neighbourhoods, y: Floats, cell: float) -> Self:
        tree = grow(among.x, among.local, int(len(y) * among.span * cell))
        return cls(among=among, y=y, tree=tree)

    @cached_property
    def fits(self) -> LocalFits:
        return self.among.fit(self.tree.vertices, self.y)

    @cached_property
    def fitted(self) -> Floats:
        return self.at(self.among.x)

    @property
    def _leading(self) -> int:
        """A value and the slopes, of which a local constant has none."""
        return min(len(self.among.x) + 1, len(self.among.columns))

    def at(self, points: Floats) -> Floats:
        """NaN beyond the range of the data."""
        values, known = np.zeros(points.shape[1]), self.fits.coefficients.T[: self._leading]
        with np.errstate(invalid="ignore", over="ignore"):
            for rows in pieces_of(len(values), _POINTS):
                for vertices, weights in self.tree.shares(points[:, rows]):
                    for coefficient, weight in zip(known, weights, strict=False):
                        values[rows] += coefficient[vertices] * weight
        values[~self.tree.holds(points)] = np.nan
        return values

    def _basis(self, points: Floats, is_wanted: Mask | bool = False) -> tuple[Ints, Ints, Floats]:
        """Rows of B, on the vertices that they use and any others that are wanted: those vertices,
        their columns, and the values."""
        shares, each = list(self.tree.shares(points)), np.arange(points.shape[1])
        is_used = np.full(len(self.fits.radii), is_wanted)
        for vertices, _ in shares:
            is_used[vertices] = True
        used, place = np.flatnonzero(is_used), is_used.cumsum() - 1
        basis = np.zeros((len(each), len(used), self._leading))
        for vertices, weights in shares:
            basis[each, place[vertices]] += weights[: self._leading].T
        return used, np.flatnonzero(is_used.repeat(self._leading)), basis.reshape(len(each), -1)

    def _products_of(self, rows: Ints | slice, is_near: Mask | bool) -> tuple[Ints, list[Floats]]:
        """What some rows add to B'B, V V' and V B, and in which rows and columns of them."""
        used, columns, b = self._basis(self.among.x[:, rows], is_near)
        b *= np.sqrt(self.among.weights[rows, None])
        v = self.fits.around_some(used).operator(rows, self._leading).reshape(len(columns), -1)
        v *= self._deviations[rows]
        return columns, [b.T @ b, v @ v.T, v @ b]

    @cached_property
    @serial_blas()
    def _products(self) -> Any:
        """B'B, V V' and V B."""
        size = len(self.fits.radii) * self._leading
        if len(self.among.x) == 1 and size > _MOST_UNBANDED:
            return self._banded_products(size)
        require_dense_room(size, size, "Raise span= or cell=, for fewer vertices.", copies=6)
        products = np.zeros((3, size, size))
        for rows in pieces_of(len(self.y), max(_CELLS // 4 // size, 128)):
            for total, part in zip(products, self._products_of(rows, True)[1], strict=True):
                total += part
        return products

    def _banded_products(self, size: int) -> list[Any]:
        """Under a small span, a run of the sorted rows bears on only the few vertices near it."""
        from scipy.sparse import csr_array

        (x,), (centres,), reach = self.among.x, self.fits.centres, np.sqrt(self.fits.radii)
        order, cells = x.argsort(), []
        for piece in pieces_of(len(x), min(len(x) * _RUN // size, _CELLS // _RUN)):
            first, last = x[order[piece][[0, -1]]]
            is_near = (centres + reach >= first) & (centres - reach <= last)
            columns, parts = self._products_of(order[piece], is_near)
            i, j = np.nonzero(np.any(parts, axis=0))
            cells.append([columns[i], columns[j], *(part[i, j] for part in parts)])
        i, j, *products = map(np.concatenate, zip(*cells, strict=True))
        return [csr_array((values, (i, j)), (size, size)) for values in products]

    @serial_blas()
    def variances(self, points: Floats, robust: Neighbourhoods) -> Floats:
        inside, covariance = self.tree.holds(points), self._products[1]
        found, wanted = np.full(len(inside), np.nan), np.flatnonzero(inside)
        for rows in pieces_of(len(wanted), max(_CELLS // covariance.shape[0], 128)):
            _, columns, basis = self._basis(points[:, wanted[rows]])
            spread = basis @ covariance[columns][:, columns]
            found[wanted[rows]] = np.einsum("ij,ij->i", spread, basis)
        return found

    @cached_property
    def traces(self) -> Traces:
        bb, vv, vb = self._products
        return self._traces(vb.trace(), (bb * vv).sum())

    @cached_property
    def two_delta(self) -> float:
        (bb, vv, vb), (hat, enp, one_delta) = self._products, self.traces
        both = vv @ bb
        fourth = ((both - 4 * vb) * both.T + 2 * vb * vb.T).sum()
        return float(one_delta - 2 * hat + 3 * enp + fourth)
