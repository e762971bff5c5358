"""What the searches share. Each works on a matrix of scaled columns, with the response last."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dger

from rstyle.core.arrays import Floats
from rstyle.numerics.least_squares import TOLERANCE
from rstyle.numerics.triangle import of_columns

# A sum of squares counts as this share larger for each step to a later column, so that a tie goes
# to the earlier columns, whatever the rounding.
TIE = 1e-12
# A residual sum of squares up to this share of the response's is an exact fit.
EXACT = 1e-28


class Subset(NamedTuple):
    """Some columns, in ascending order, and the residual sum of squares of their fit."""

    columns: tuple[int, ...]
    rss: float


def project_out(matrix: Floats, column: int) -> bool:
    """Make every column orthogonal to this one, in place, unless next to nothing is left of it."""
    norm = np.linalg.norm(matrix[:, column])
    if norm <= TOLERANCE:
        return False
    remove_direction(matrix, matrix[:, column] / norm)
    return True


def remove_direction(matrix: Floats, unit: Floats) -> None:
    """Make every column orthogonal to a unit vector, in place. Column-major order saves a copy."""
    matrix[:] = dger(-1.0, unit, unit @ matrix, a=matrix, overwrite_a=True)


def triangle_of(matrix: Floats, columns: Sequence[int]) -> Floats:
    """The square triangle of these columns and the response."""
    rows = of_columns(matrix, columns)
    return np.vstack([rows, np.zeros((len(columns) + 1 - len(rows), len(columns) + 1))])


def independent_columns(matrix: Floats) -> list[int]:
    """The columns that do not depend on those before them."""
    everything = range(matrix.shape[1] - 1)
    if len(matrix) >= len(everything):
        diagonal = np.diagonal(triangle_of(matrix, everything))[:-1]
        if np.all(abs(diagonal) > TOLERANCE):
            return list(everything)
    left = matrix.copy(order="F")
    return [column for column in everything if project_out(left[:, column:], 0)]


def leading_subsets(matrix: Floats, columns: Sequence[int]) -> Iterator[Subset]:
    """The first of these independent columns, the first two, and so on."""
    rss = np.cumsum(triangle_of(matrix, columns)[::-1, -1] ** 2)[::-1]
    for size in range(1, len(columns) + 1):
        yield Subset(tuple(sorted(columns[:size])), rss[size])


def best_of_each_size(subsets: Iterable[Subset], nbest: int) -> list[Subset]:
    """The best distinct subsets, in order of size and then of fit."""
    distinct = {subset.columns: subset for subset in subsets}.values()
    by_size: dict[int, list[Subset]] = {}
    for subset in sorted(distinct, key=lambda s: max(s.rss * (1 + TIE * sum(s.columns)), EXACT)):
        by_size.setdefault(len(subset.columns), []).append(subset)
    return [subset for size in sorted(by_size) for subset in by_size[size][:nbest]]
