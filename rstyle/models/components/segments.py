"""Cross-validation of the number of components, on the segments that R's pls would draw."""

import itertools
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from rstyle.core.arguments import whole_number
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.core.progress import progress
from rstyle.core.threads import in_parallel
from rstyle.design.rows import UsedRows
from rstyle.models.components.paths import squared_errors
from rstyle.numerics.folds import all_but_each
from rstyle.numerics.random.sampling import sample_positions
from rstyle.numerics.triangle import reduce_rows

SEGMENT_TYPES = ("random", "consecutive", "interleaved")
_STACK_CELLS = 200_000  # of the training sets that are fitted together
_WORTH_THREADS = 1_000_000  # cells

Pieces = list[Floats]  # of a root, not yet stacked


def drawn_segments(rows: UsedRows, type: str, count: Any, length: Any) -> list[Ints]:
    """The copies of a row in a resample share a segment, or it would be tested on itself."""
    distinct, copies = np.unique(rows.positions, return_inverse=True)
    n = len(distinct)
    if type == "leave-one-out":
        count = n
    elif length is not None:
        count = -(-n // whole_number("length_seg", length, 1, n - 1))
    count = whole_number("segments", 10 if count is None else count, 2, n)
    order = sample_positions(n) if type == "random" else np.arange(n)
    if type == "consecutive":
        segments = np.array_split(order, count)
    else:
        segments = [order[k::count] for k in range(count)]
    if n < len(rows):
        return [np.flatnonzero(np.isin(copies, segment)) for segment in segments]
    return segments


def given_segments(given: Iterable[Any], n: int) -> list[Ints]:
    segments = [np.asarray(segment) for segment in given]
    is_listed = len(segments) > 1 and all(
        each.ndim == 1 and each.size and each.dtype.kind in "iuf" for each in segments
    )
    if not is_listed or not np.array_equal(np.sort(np.concatenate(segments)), np.arange(1, n + 1)):
        raise RStyleError(
            "segments= must be a number, or two or more lists of positions that hold each of the "
            f"fitted rows, 1 to {n}, once. Such lists can't serve a refit to other rows."
        )
    return [segment.astype(np.intp) - 1 for segment in segments]


def _condensed(pieces: Pieces) -> Pieces:
    if sum(map(len, pieces)) <= 2 * pieces[0].shape[1]:
        return pieces
    return [reduce_rows(np.concatenate(pieces).T)]


def root_of(columns: Floats) -> Floats:
    """A root of [1 X y], which comes transposed and may be overwritten."""
    return columns.T if columns.shape[1] <= len(columns) else reduce_rows(columns, intercept=True)


def _stacked(sets: list[Pieces]) -> Floats:
    heights = [sum(map(len, pieces)) for pieces in sets]
    stack = np.zeros((len(sets), max(heights), sets[0][0].shape[1]))
    for root, pieces, height in zip(stack, sets, heights, strict=True):
        np.concatenate(pieces, out=root[:height])
    return stack


class HeldOutErrors(NamedTuple):
    root: Floats  # of all the rows
    predictions: Floats  # (0, 1, ... components) x rows
    overall: Floats  # the segments' models' mean squared error on all the rows, averaged


def cross_validated(
    columns: Floats, segments: list[Ints], count: int, fitted: Callable[[Floats, int], Floats]
) -> HeldOutErrors:
    """`columns` is [1 X y] transposed. `fitted` gives the coefficients of a stack of training
    sets, and is told which segment the first of them leaves out."""
    width, n = columns.shape
    each: Any = in_parallel if columns.size > _WORTH_THREADS else map

    def root_of_segment(rows: Ints) -> Floats:
        return root_of(columns.take(rows, 1))

    parts = list(each(root_of_segment, segments))
    root = np.concatenate(_condensed(parts))
    trainings = all_but_each([[part] for part in parts], lambda a, b: _condensed(a + b))
    step = max(_STACK_CELLS // (width * min(n, 2 * width)), 1)
    predictions, overall = np.empty((n, count + 1)), np.zeros(count + 1)
    starts = range(0, len(segments), step)
    for first in progress(starts, "cross-validation", len(starts)):
        coefficients = fitted(_stacked(list(itertools.islice(trainings, step))), first)
        left_out = segments[first : first + step]
        overall += np.array([*map(len, left_out)]) @ squared_errors(root, coefficients) / n**2
        for rows, own in zip(left_out, coefficients, strict=True):
            predictions[rows] = columns[:-1].take(rows, 1).T @ own.T
    return HeldOutErrors(root, predictions.T, overall)
