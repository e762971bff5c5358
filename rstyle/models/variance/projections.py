"""The treatments and the response, [X y], projected on each stratum of an error model."""

import itertools
import math

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import warn
from rstyle.design.block import Block
from rstyle.design.frame import ModelFrame
from rstyle.design.layout import too_many_columns
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.reduction import MAX_TRIANGLE
from rstyle.models.variance.partition import INTERCEPT
from rstyle.numerics.grouped import group_sums
from rstyle.numerics.least_squares import TOLERANCE, solve
from rstyle.numerics.triangle import combine, of_columns, reduce_rows

Part = tuple[Floats, int]  # a root of the projection's cross-products, and the stratum's df


def projections_of(frame: ModelFrame) -> list[tuple[str, Floats, int]]:
    """For each stratum that has degrees of freedom: its name and its `Part`."""
    error = frame.design.others[0]
    parts = (isinstance(frame, MemoryFrame) and _by_sweeping(frame)) or _by_reduction(frame)
    if sum(df for _, df in parts[:-1]) < len(error.names):
        warn("The Error() model is singular: some of its cells are empty, or repeat others.")
    names = [*[INTERCEPT] * error.terms.intercept, *error.terms.term_labels, "Within"]
    return [(name, root, df) for name, (root, df) in zip(names, parts, strict=True) if df]


def _by_sweeping(frame: MemoryFrame) -> list[Part] | None:
    """Takes out each term's cell means in turn, if the terms are nested or evenly crossed."""
    layout, error, shapes = frame.design.layout, frame.design.others[0].terms, frame.design.shapes
    if any(shapes[v].contrasts is None for v in error.predictors):
        return None
    terms = [*[()] * error.intercept, *error.members]
    cells = [_cells(frame, term) for term in terms]
    if all(set(outer) <= set(inner) for outer, inner in itertools.pairwise(terms)):
        degrees = np.diff([0, *(each.max() + 1 for each in cells)]).tolist()
    else:
        counts = np.bincount(_cells(frame, error.predictors))
        levels = {v: len(shapes[v].names) for v in error.predictors}
        if len(counts) < math.prod(levels.values()) or counts.min() < counts.max():
            return None
        degrees = _crossed_degrees(terms, levels)
    rest, parts = frame.collect(lambda block: block.beside(block.y, layout).T).T, []
    for cell, df in zip(cells, degrees, strict=True):
        sizes = np.bincount(cell)
        means = group_sums(rest, cell, len(sizes)) / sizes
        rest -= means[:, cell]
        parts.append((reduce_rows(means * np.sqrt(sizes)), df))
    return [*parts, (reduce_rows(rest), len(frame) - sum(degrees))]


def _cells(frame: MemoryFrame, variables: tuple[int, ...]) -> Ints:
    """Each row's place among the combinations of levels that occur."""
    cells = np.zeros(len(frame), dtype=np.intp)
    for v in variables:
        crossed = cells * len(frame.design.shapes[v].names) + frame.arrays[v]
        cells = np.unique(crossed, return_inverse=True)[1]
    return cells


def _crossed_degrees(terms: list[tuple[int, ...]], levels: dict[int, int]) -> list[int]:
    """A term brings the interactions among its factors that no earlier one did."""
    degrees, seen = [], set[tuple[int, ...]]()
    for term in terms:
        within = {part for k in range(len(term) + 1) for part in itertools.combinations(term, k)}
        degrees.append(sum(math.prod(levels[v] - 1 for v in part) for part in within - seen))
        seen |= within
    return degrees


def _by_reduction(frame: ModelFrame) -> list[Part]:
    """The triangle of the error design beside [X y] has a run of rows for each stratum."""
    layout, error = frame.design.layout, frame.design.others[0]
    width, intercept = len(error.names), error.terms.intercept
    if width > MAX_TRIANGLE:
        raise too_many_columns("Error()", width, MAX_TRIANGLE)

    def of_block(block: Block) -> Floats:
        columns = np.vstack([block.columns(error), block.beside(block.y, layout)])
        return reduce_rows(columns, None, intercept)

    triangle = frame.reduce(of_block, combine)
    kept = solve(triangle[: width + 1, : width + 1], TOLERANCE, intercept).kept
    if (rank := len(kept)) < width:
        triangle = of_columns(triangle, [*kept, *range(width, triangle.shape[1] - 1)])
    terms = range(not intercept, len(error.blocks) + 1)
    runs = [triangle[:rank, rank:][error.assign[kept] == term] for term in terms]
    return [*((run, len(run)) for run in runs), (triangle[rank:, rank:], len(frame) - rank)]
