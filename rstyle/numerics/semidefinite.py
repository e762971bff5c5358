"""Solving a positive semi-definite system: directly, or by conjugate gradients."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from rstyle.core.arrays import Floats, Ints
from rstyle.numerics.covariance import column_squares

DEPENDENT = 1e-11  # the scaled pivot under which the other unknowns determine one
_WIDEST_BAND, _MOST_BAND_CELLS = 200, 20_000_000
_ASTRAY = 1e6  # times the least squared residual so far


def conjugate_gradients(
    product: Callable[[Floats], Floats],
    right: Floats,
    inverse_diagonal: Floats,
    goal: Floats,
    noise: Floats,
    maxit: int,
    least_gain: float = 0.0,
) -> tuple[Floats, bool]:
    """Solve a positive semi-definite system; and tell whether it was solved.

    A column is done when its squared residual, scaled by the diagonal, is under its `goal`.
    Rounding can put a singular system's right side just outside its range. The residual then
    stalls and grows again, and the best iterate counts as a solution if it is within `noise`.
    It gives up once the steps divide the residual by less than `least_gain` each.
    """
    scale, residual = inverse_diagonal[:, None], right.copy()
    solution, best, direction = np.zeros_like(right), np.zeros_like(right), residual * scale
    root = np.sqrt(scale)
    least = squares = column_squares(residual * root)
    pace, active = squares * 1.0, squares > goal
    for _ in range(maxit):
        if not active.any():
            break
        image = product(direction)
        curvature = np.einsum("ij,ij->j", direction, image)
        active &= curvature > 0
        step = np.divide(squares, curvature, np.zeros_like(squares), where=active)
        solution += step * direction
        residual -= step * image
        before, squares = squares, column_squares(residual * root)
        np.copyto(best, solution, where=squares < least)
        least = np.minimum(least, squares)
        active &= (least > goal) & ((least > noise) | (squares < _ASTRAY * least))
        if (
            least_gain
            and (active & (squares > least_gain**2 * (pace := pace / least_gain**2))).any()
        ):
            break
        direction *= np.divide(squares, before, np.zeros_like(squares), where=active)
        direction += residual * scale
    return best, bool((least <= np.maximum(goal, noise)).all())


class Cholesky(NamedTuple):
    """Pivoted, so that the unknowns which the others determine come last, and are 0."""

    triangle: Floats
    free: Ints
    scale: Floats

    @classmethod
    def of(cls, complement: Floats, scale: Floats) -> "Cholesky":
        scaled = complement * scale * scale[:, None]
        triangle, order, rank, _ = lapack.dpstrf(scaled, DEPENDENT)
        rank *= scaled.diagonal().max() > DEPENDENT  # LAPACK does not test the first pivot
        free = order[:rank] - 1
        return cls(np.asfortranarray(triangle[:rank, :rank]), free, scale[free, None])

    def solve(self, right: Floats) -> Floats:
        found = np.zeros_like(right)
        if len(self.free):
            scaled = right[self.free] * self.scale
            found[self.free] = lapack.dpotrs(self.triangle, scaled)[0] * self.scale
        return found

    def inverse_root(self, size: int) -> Floats:
        root = np.zeros((size, len(self.free)))
        if len(self.free):
            root[self.free] = np.triu(lapack.dtrtri(self.triangle)[0]) * self.scale
        return root


def banded_inverse(matrix: Any, ridge: Floats) -> Callable[[Floats], Floats] | None:
    """Solves with a sparse matrix plus a little `ridge`, if some order makes it a narrow band."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    order = reverse_cuthill_mckee(matrix, symmetric_mode=True)
    places, entries = order.argsort(), matrix.tocoo()
    rows, columns = places[entries.row], places[entries.col]
    width, is_lower = int((rows - columns).max(initial=0)) + 1, rows >= columns
    if width > _WIDEST_BAND or width * len(order) > _MOST_BAND_CELLS:
        return None
    band = np.zeros((width, len(order)), order="F")
    band[(rows - columns)[is_lower], columns[is_lower]] = entries.data[is_lower]
    band[0] += ridge[order]
    factor, failed = lapack.dpbtrf(band, lower=1, overwrite_ab=1)
    return None if failed else lambda right: lapack.dpbtrs(factor, right[order], lower=1)[0][places]
