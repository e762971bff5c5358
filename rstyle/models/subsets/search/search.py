"""One entry to the three searches, which deals with forced columns and with scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from rstyle.core.errors import RStyleError
from rstyle.core.threads import serial_blas
from rstyle.models.subsets.search.columns import (
    EXACT,
    Subset,
    best_of_each_size,
    independent_columns,
    leading_subsets,
    project_out,
)
from rstyle.models.subsets.search.exhaustive import exhaustive
from rstyle.models.subsets.search.stepwise import backward, forward
from rstyle.numerics.least_squares import TOLERANCE, Solution

METHODS = ("exhaustive", "backward", "forward")


@dataclass(frozen=True)
class Search:
    """What to look for. `nvmax` counts every column of a subset; an intercept is forced in.

    Unless `nested`, a stepwise search also tries the first column, the first two, and so on.
    """

    method: str
    nvmax: int
    nbest: int
    force_in: Sequence[int]
    force_out: Sequence[int]
    nested: bool
    really_big: bool


@serial_blas()
def search_subsets(full: Solution, search: Search) -> list[Subset]:
    """The best subsets that add to the forced columns, in order of size and then of fit.

    `full` is the solution with every column, of which there may be more than rows. No subset
    holds a free column that depends on its other columns.
    """
    triangle = full.triangle
    # On this scale, every column is aliased under the same tolerance.
    norms = np.append(full.limits / TOLERANCE, np.hypot.reduce(triangle[:, -1]))
    scaled = triangle / np.where(norms > 0, norms, 1)
    for column in search.force_in:
        project_out(scaled, column)
    forced = {*search.force_in, *search.force_out}
    free = [column for column in range(len(norms) - 1) if column not in forced]
    matrix = scaled[:, [*free, -1]]
    largest = min(search.nvmax - len(search.force_in), len(free), full.rank)
    if largest < 1:
        return []
    if search.method == "backward" and len(triangle) < len(free) + len(search.force_in):
        raise RStyleError(
            "Backward selection starts from the model with every column, which needs as many "
            'rows as columns. Use method="forward".'
        )
    if search.method == "exhaustive":
        found = exhaustive(matrix, largest, search.nbest, search.really_big)
    else:
        if search.method == "forward":
            found = forward(matrix, largest, search.nbest)
        else:
            found = backward(matrix, largest, not search.nested)
        if not search.nested:
            found = chain(found, leading_subsets(matrix, independent_columns(matrix)[:largest]))
    return [
        Subset(
            tuple(sorted([*search.force_in, *map(free.__getitem__, columns)])),
            float(rss * norms[-1] ** 2) if rss > 2 * EXACT else 0.0,
        )
        for columns, rss in best_of_each_size(found, search.nbest)
    ]
