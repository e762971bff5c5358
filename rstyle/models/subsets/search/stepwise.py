"""Forward and backward selection. Each yields the subsets that it meets, as leaps counts them."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg.lapack import dtrtri

from rstyle.core.arrays import Floats
from rstyle.core.progress import progress
from rstyle.models.subsets.search.columns import (
    TIE,
    Subset,
    independent_columns,
    leading_subsets,
    project_out,
    remove_direction,
    triangle_of,
)
from rstyle.numerics.least_squares import TOLERANCE


def forward(matrix: Floats, largest: int, nbest: int) -> Iterator[Subset]:
    """Add the column that helps most, one at a time. Each step's runners-up are yielded too."""
    left = matrix.copy(order="F")
    x, y = left[:, :-1], left[:, -1]
    chosen: list[int] = []
    for _ in progress(range(largest), "forward selection"):
        squares, products = np.einsum("ij,ij->j", x, x), y @ x
        usable = np.flatnonzero(squares > TOLERANCE**2)
        if len(usable) == 0:
            return
        slopes = products[usable] / squares[usable]
        gains = slopes * products[usable] * (1 - TIE * usable)
        ranked = np.argsort(-gains, kind="stable")[:nbest]
        for column, slope in zip(usable[ranked].tolist(), slopes[ranked], strict=True):
            residuals = y - slope * x[:, column]
            yield Subset(tuple(sorted([*chosen, column])), residuals @ residuals)
        chosen.append(int(usable[ranked[0]]))
        project_out(left, chosen[-1])


def backward(matrix: Floats, largest: int, every_leading: bool) -> Iterator[Subset]:
    """Drop the column that matters least, one at a time, having dropped the dependent ones.

    With `every_leading`, the leading subsets of the columns left at each step are yielded too.
    """
    kept = independent_columns(matrix)
    if not kept:
        return
    triangle = triangle_of(matrix, kept)
    # The coefficients are effects @ root, and their covariance is root.T @ root.
    root, effects = dtrtri(triangle[:-1, :-1])[0].T.copy(order="F"), triangle[:-1, -1]
    dropped: list[int] = []
    for _ in progress(range(len(kept)), "backward selection"):
        variances = np.einsum("ij,ij->j", root, root)
        costs = (effects @ root) ** 2 / variances
        at = int(np.argmin(costs * (1 - TIE * np.array(kept))))
        dropped.append(kept.pop(at))
        unit = root[:, at] / np.sqrt(variances[at])
        root[:, at:-1] = root[:, at + 1 :]
        root = root[:, :-1]
        if kept:
            remove_direction(root, unit)
        if every_leading and at < largest:
            yield from leading_subsets(matrix, kept[:largest])
    yield from leading_subsets(matrix, dropped[::-1][:largest])
