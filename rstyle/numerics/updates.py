"""The residual sum of squares after columns leave or join a solved problem, without solving it."""

from collections.abc import Sequence

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.numerics.least_squares import Solution


def rss_without(solution: Solution, spans: Sequence[slice]) -> list[float]:
    """The RSS without each span of columns. The solution must have no aliased column."""
    inverse, effects = solution.r_inverse, solution.effects
    # Dropping columns loses the part of the effects that lies along their rows of the inverse.
    singly = (inverse @ effects / np.hypot.reduce(inverse, axis=1, initial=0.0)) ** 2

    def lost(span: slice) -> float:
        if span.stop - span.start == 1:
            return float(singly[span.start])
        along = effects @ np.linalg.qr(inverse[span].T)[0]
        return float(along @ along)

    return [solution.rss + lost(span) for span in spans]


def rss_with_each(
    triangle: Floats, kept: Sequence[int], candidates: Sequence[int], tol: float
) -> Floats:
    """The RSS when each candidate column, alone, joins the `kept` ones, which have full rank.

    NaN where the candidate is, or is close to being, aliased.
    """
    basis, columns = np.linalg.qr(triangle[:, kept])[0], triangle[:, [*candidates, -1]]
    left_over = columns - basis @ (basis.T @ columns)
    norms = np.linalg.norm(left_over[:, :-1], axis=0)
    doubtful = ~(norms > 10 * tol * np.linalg.norm(columns[:, :-1], axis=0))
    directions, residuals = left_over[:, :-1] / np.where(doubtful, 1.0, norms), left_over[:, -1:]
    remaining = residuals - directions * (residuals.T @ directions)
    return np.where(doubtful, np.nan, np.einsum("ij,ij->j", remaining, remaining))
