"""The linear programme of a quantile, solved to a vertex."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import lapack

from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.core.threads import serial_blas
from rstyle.numerics.covariance import column_squares
from rstyle.numerics.triangle import reduce_rows

_MOST_ROWS_AT_ONCE = 3000  # beyond this, most rows are set aside by a sample's fit
_ROUNDING = 2e-15  # of a residual, as a share of the terms that it is the difference of


class Vertex(NamedTuple):
    """See `pivots`."""

    basis: Ints
    edges: Floats
    residuals: Floats
    scores: Floats

    def copy(self) -> "Vertex":
        return Vertex(*(each.copy() for each in self))  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class Programme:
    """Weighted rows. Pivots are made on orthonormal columns, so units and origins don't matter."""

    x: Floats  # columns by rows, and of full rank
    y: Floats
    r: Floats  # x' = q' r
    q: Floats

    @classmethod
    def of(cls, x: Floats, y: Floats, r: Floats | None = None) -> Self:
        r = reduce_rows(x.copy()) if r is None else r
        return cls(x, np.ascontiguousarray(y), r, lapack.dtrtri(r)[0].T @ x)

    def on_rows(self, rows: Ints) -> "Programme":
        return Programme(self.x.take(rows, 1), self.y[rows], self.r, self.q.take(rows, 1))

    def weighted(self, weights: Floats) -> "Programme":
        return Programme(self.x * weights, self.y * weights, self.r, self.q * weights)

    @cached_property
    def r_inverse(self) -> Floats:
        return lapack.dtrtri(self.r)[0]

    @cached_property
    def norms(self) -> Floats:
        return np.sqrt(column_squares(self.q))

    def solve(self, tau: float) -> Vertex:
        if (vertex := self.attempt(tau)) is None:
            raise RStyleError("The columns are too nearly collinear to fit a quantile.")
        return vertex

    def attempt(self, tau: float) -> Vertex | None:
        """None if the rows leave a coefficient undetermined, as those of a resample may."""
        p, n = self.q.shape
        if n > max(_MOST_ROWS_AT_ONCE, 40 * p) and (vertex := self._from_a_sample(tau)):
            return vertex
        scores = np.where(self.y < 0, tau - 1, tau)
        zero = Vertex(np.full(p, -1), self.r.T.copy(), self.y.copy(), scores)
        return self.descended(zero, tau, np.zeros(p))

    def coefficients(self, vertex: Vertex) -> Floats:
        """From the data's own numbers, so that the fit passes through the basis."""
        rows, heights = self.x[:, vertex.basis].T, self.y[vertex.basis]
        found = lapack.dgesv(rows, heights)[2]
        # Tied data often give a coefficient of zero, which rounding should not hide.
        found[np.abs(rows * found).max(axis=0) <= _ROUNDING * np.abs(heights).min()] = 0
        return found

    def resampled(self, tau: float, rows: Ints, weights: Floats) -> Floats:
        """The coefficients for each row of positions and weights; NaN where undetermined."""
        from rstyle.models.quantile.pivots import descend_each

        bases = np.full((len(rows), len(self.q)), -1)
        if rows.shape[1] <= _MOST_ROWS_AT_ONCE:
            descend_each(self.q, self.y, np.array(self.r, order="C"), tau, rows, weights, bases)
        for b in np.flatnonzero(bases[:, 0] < 0):
            if vertex := self.on_rows(rows[b]).weighted(weights[b]).attempt(tau):
                bases[b] = vertex.basis
        found, is_solved = np.full(bases.shape, np.nan), bases[:, 0] >= 0
        through = np.take_along_axis(rows, bases, 1)[is_solved]
        found[is_solved] = np.linalg.solve(self.x.T[through], self.y[through, None])[..., 0]
        return found

    def duals(self, vertex: Vertex) -> Floats:
        """The scores, with those in the basis that balance the rest."""
        scores = vertex.scores.copy()
        scores[vertex.basis] = -vertex.edges @ (self.q @ scores)
        return scores

    def is_unique(self, vertex: Vertex, tau: float) -> bool:
        """A level edge may be blocked by ties. It is open if a slight tilt moves the fit."""
        duals = self.duals(vertex)[vertex.basis]
        slack = 1e-9 * np.sqrt(column_squares(vertex.edges.T))
        if (np.minimum(tau - duals, duals - (tau - 1)) > slack).all():
            return True
        tilt = 1e-7 * np.sin(np.arange(1, len(duals) + 1) ** 2)
        tilted = (self.descended(vertex.copy(), tau, way * tilt) for way in (1, -1))
        return not any(each and vertex.residuals[each.basis].any() for each in tilted)

    def descended(self, vertex: Vertex, tau: float, tilt: Floats) -> Vertex | None:
        """The best vertex, from this one, which is used up. None if the loss has no floor."""
        from rstyle.models.quantile.pivots import UNBOUNDED, descend

        most = 50 + 10 * len(tilt)
        for rounds in range(100):
            pivots = descend(self.q, tau, tilt, *vertex, most)
            if pivots in (0, UNBOUNDED):
                return None if pivots else vertex
            # Afresh, without the pivots' rounding. If rounding keeps parting ties, allow for more.
            slack = min(2.0**rounds, 1e4)
            vertex = self._through(vertex.basis, tau, vertex.scores, slack)
            if pivots == most:
                self._part_ties(vertex)
                descend(self.q, tau, tilt, *vertex, 10 * most)
                vertex = self._through(vertex.basis, tau, vertex.scores, slack)
        raise RStyleError("Rounding keeps the fit from settling. Centre the variables.")

    def _through(self, basis: Ints, tau: float, sides: Floats, slack: float = 1) -> Vertex:
        """The vertex of a basis. Rows that tie with it go to the side of their sign in `sides`."""
        edges = np.ascontiguousarray(lapack.dgesv(self.q[:, basis], np.eye(len(basis)))[2])
        heights = self.y[basis]
        residuals = self.y - (heights @ edges) @ self.q
        size = np.hypot.reduce(np.abs(heights) @ np.abs(edges))
        residuals[np.abs(residuals) <= slack * _ROUNDING * size * self.norms] = 0
        residuals[basis] = 0
        scores = tau - (np.where(residuals == 0, sides, residuals) < 0)
        scores[basis] = 0
        return Vertex(basis, edges, residuals, scores)

    def _part_ties(self, vertex: Vertex) -> None:
        """Among many ties the pivots can stall. Move each a hair to its own side, at random."""
        residuals = vertex.residuals
        tied = residuals == 0
        hair = 1e-6 * np.abs(residuals[~tied]).min(initial=np.abs(self.y).max() or 1.0)
        shares = np.random.default_rng(int(vertex.basis.sum())).uniform(0.1, 1, tied.sum())
        residuals[tied] = hair * shares * np.sign(vertex.scores[tied])

    @serial_blas()
    def _from_a_sample(self, tau: float) -> Vertex | None:
        """Portnoy and Koenker (1997): rows far from a sample's fit will keep their sides, and so
        only tilt the problem of the near ones. Any that do change sides join those."""
        p, n = self.q.shape
        size = min(int((n * p) ** (2 / 3)), n // 4)
        generator = np.random.default_rng(0)
        # Rows of high leverage, such as those of a rare level, must not be missed.
        drawn = np.flatnonzero(
            generator.random(n) * n < size * np.fmax(self.norms**2 * n / 4 / p, 1)
        )
        if (start := self.on_rows(drawn).attempt(tau)) is None:
            return None
        sides: Floats = generator.uniform(tau - 1, tau, (n,))  # for ties
        vertex = self._through(drawn[start.basis], tau, sides)
        distances = np.abs(vertex.residuals) / np.fmax(self.norms, math.ulp(1))
        is_near = np.zeros(n, dtype=bool)
        while size < n:
            is_near |= distances <= np.partition(distances, size)[size]
            near = np.flatnonzero(is_near)
            basis, edges, residuals, scores = vertex
            part = Vertex(near.searchsorted(basis), edges.copy(), residuals[near], scores[near])
            tilt = self.q @ (scores * ~is_near)
            if (found := self.on_rows(near).descended(part, tau, tilt)) is None:
                size *= 2
                continue
            sides = scores.copy()
            sides[near] = found.scores
            moved = self._through(near[found.basis], tau, sides)
            crossed = moved.scores != sides
            if not crossed.any():
                return moved
            if crossed.sum() > size // 4:
                size *= 2
            else:
                vertex, is_near = moved, is_near | crossed
        return self.descended(vertex, tau, np.zeros(p))
