"""The exhaustive search: its limit, its set-up, and the loop that keeps it interruptible."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from scipy.linalg.lapack import dtrtri
from scipy.special import comb

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.progress import Progress
from rstyle.models.subsets.search.columns import TIE, Subset, triangle_of
from rstyle.numerics.least_squares import TOLERANCE

if TYPE_CHECKING:
    from rstyle.models.subsets.search.kernel import Nodes

# Bounds prune well enough to search every size of this many columns; beyond, the number of
# subsets counts. `really_big` chooses the second pair.
_LIMITS = {False: (50, 1e11), True: (100, 1e14)}
_MOST_COLUMNS = 1000
# About a twentieth of a second.
_EFFORT_PER_CALL = 10**8
# Where bounds fail, even 50 columns would take years. This is some minutes of work.
_MOST_EFFORT = 10**12


def exhaustive(matrix: Floats, largest: int, nbest: int, really_big: bool) -> Iterator[Subset]:
    """The `nbest` best subsets of independent columns, of each size up to `largest`."""
    p = matrix.shape[1] - 1
    _check_size(p, largest, really_big)
    from rstyle.models.subsets.search.kernel import Best, Nodes, explore

    nodes = Nodes(
        triangle=np.zeros((largest, p + 1, p + 1)),
        order=np.tile(np.arange(p, dtype=np.int64), (largest, 1)),
        rss=np.zeros((largest, p + 1)),
        cost=np.zeros((largest, p + 1)),
        width=np.full(largest, p, dtype=np.int64),
        child=np.full(largest, -1, dtype=np.int64),
        top=np.full(largest, largest, dtype=np.int64),
    )
    best = Best(
        scores=np.full((largest + 1, nbest), np.inf),
        members=np.zeros((largest + 1, nbest, largest), dtype=np.int64),
    )
    nodes.triangle[0], nodes.child[0] = triangle_of(matrix, range(p)), p
    curvature = _curvature(nodes.triangle[0, :p, :p])
    k, effort, waiting = 0, 0, _count(p, largest)
    with Progress("exhaustive search", waiting) as bar:
        while (k := explore(nodes, best, curvature, k, _EFFORT_PER_CALL)) >= 0:
            effort += _EFFORT_PER_CALL
            if effort > _MOST_EFFORT and not really_big:
                raise RStyleError(
                    f"The exhaustive search is too large to finish: after the limit of "
                    f"{_MOST_EFFORT:.0e} operations, {waiting:.1e} subsets are left. Use "
                    'method="forward" or a smaller nvmax, or lift the limit with really_big=True.'
                )
            before, waiting = waiting, _waiting(nodes, k, largest)
            bar.update(before - waiting)
    for size, rank in np.argwhere(np.isfinite(best.scores)).tolist():
        columns = sorted(best.members[size, rank, :size].tolist())
        yield Subset(tuple(columns), best.scores[size, rank] / (1 + TIE * sum(columns)))


def _count(p: int, largest: int) -> float:
    """How many subsets of p columns have from 1 to `largest` members."""
    return float(comb(p, np.arange(1, largest + 1)).sum())


def _waiting(nodes: "Nodes", k: int, largest: int) -> float:
    """How many subsets have been neither tried nor ruled out."""
    return math.fsum(
        _count(nodes.width[fixed] - 1 - j, largest - j)
        for fixed in range(k + 1)
        for j in range(fixed, nodes.child[fixed] + 1)
    )


def _check_size(p: int, largest: int, really_big: bool) -> None:
    def allowed(columns: int, subsets: float) -> bool:
        return p <= columns or (p <= _MOST_COLUMNS and _count(p, largest) <= subsets)

    columns, subsets = _LIMITS[really_big]
    if not allowed(columns, subsets):
        insist = " To try it anyway, pass really_big=True." if allowed(*_LIMITS[True]) else ""
        raise RStyleError(
            f"An exhaustive search for up to {largest} of {p} columns is too large to finish. The "
            f"limit is {columns} columns, or {subsets:.0e} subsets of up to {_MOST_COLUMNS} "
            f'columns. Use method="forward", or a smaller nvmax.{insist}'
        )


def _curvature(triangle: Floats) -> Floats:
    """A diagonal that X'X exceeds, so that moving the coefficients costs at least that much each.

    The covariance of the coefficients is at most their variances times the largest eigenvalue of
    their correlations. Dependent columns have no such diagonal but zero.
    """
    if np.any(abs(np.diagonal(triangle)) <= TOLERANCE):
        return np.zeros(len(triangle))
    inverse = dtrtri(triangle)[0]
    covariance = inverse @ inverse.T
    variances = np.diagonal(covariance)
    eigenvalue = np.linalg.eigvalsh(covariance / np.sqrt(np.outer(variances, variances)))[-1]
    # The margin covers rounding in the coefficients of nearly dependent columns.
    return 0.999 / (eigenvalue * variances)
