"""One entry to the three searches, which deals with forced columns and with scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.solvers.subsets.columns import (
    EXACT,
    Subset,
    best_of_each_size,
    independent_columns,
    leading_subsets,
    project_out,
)
from rstyle.solvers.subsets.exhaustive import exhaustive
from rstyle.solvers.subsets.stepwise import backward, forward

METHODS = ("exhaustive", "backward", "forward")


@dataclass(frozen=True)
class Search:
    """What to look for. `nvmax` counts every column of a subset; an intercept is forced in.

    Unless `nested`, a stepwise search also tries the first column, the first two, and so on.
    """

    method: str
    nvmax: int
    nbest: int = 1
    force_in: Sequence[int] = ()
    force_out: Sequence[int] = ()
    nested: bool = True
    really_big: bool = False


def search_subsets(triangle: Floats, search: Search) -> list[Subset]:
    """The best subsets that add to the forced columns, in order of size and then of fit.

    `triangle` is any matrix with the cross products of [X y], so it may have fewer rows than
    columns. No subset holds a free column that depends on its other columns.
    """
    norms = np.linalg.norm(triangle, axis=0)
    scaled = triangle / np.where(norms > 0, norms, 1)
    for column in search.force_in:
        project_out(scaled, column)
    forced = {*search.force_in, *search.force_out}
    free = [column for column in range(len(norms) - 1) if column not in forced]
    matrix = scaled[:, [*free, -1]]
    largest = min(search.nvmax - len(search.force_in), len(free), len(triangle))
    if largest < 1:
        return []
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
            tuple(sorted([*search.force_in, *(free[column] for column in columns)])),
            float(rss * norms[-1] ** 2) if rss > 2 * EXACT else 0.0,
        )
        for columns, rss in best_of_each_size(found, search.nbest)
    ]
