"""Cross-validation of a subset search. One pass over the rows gives every fold's triangle."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import at_most_one, whole_number
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.core.progress import progress
from rstyle.core.threads import serial_blas
from rstyle.design.block import Block
from rstyle.design.folds import given_folds, random_folds
from rstyle.labelled import matrix, numbered
from rstyle.models.subsets.search.search import Search, search_subsets
from rstyle.models.subsets.summary import ErrorBySize
from rstyle.numerics.folds import all_but_each
from rstyle.numerics.least_squares import TOLERANCE, solve
from rstyle.numerics.triangle import combine, of_columns, reduce_rows

if TYPE_CHECKING:
    from rstyle.models.subsets.result import Subsets

_DEFAULT_FOLDS = 10


def error_by_size(found: "Subsets", nfolds: int | None, foldid: Any) -> ErrorBySize:
    frame = found.frame.in_memory("Cross-validation")
    at_most_one("the folds", nfolds=nfolds, foldid=foldid)
    if foldid is None:
        count = min(_DEFAULT_FOLDS, len(frame)) if nfolds is None else nfolds
        labels = numbered(whole_number("nfolds", count, 2, len(frame)))
        folds = random_folds(frame.rows, len(labels))
    else:
        folds, labels = given_folds(found.call.data, frame.rows, foldid)
    weights = np.bincount(folds, frame.outcome.weights)
    used = np.flatnonzero(weights).tolist()
    if len(used) < 2:
        raise RStyleError("Cross-validation needs two or more folds with rows of positive weight.")
    triangles = frame.reduce(functools.partial(_triangles, folds), _merged)
    rss = _held_out_rss([triangles[fold] for fold in used], found.search, found.intercept)
    sizes = np.unique(found.sizes)
    errors = rss[:, sizes + found.intercept] / weights[used, None]
    if np.isnan(errors).any(axis=0).all():
        raise RStyleError("Some fold leaves too few rows to fit any model. Use more folds.")
    return ErrorBySize(matrix(errors, labels[used], pd.Index(sizes)))


@serial_blas()
def _held_out_rss(folds: Sequence[Floats], search: Search, intercept: bool) -> Floats:
    """By fold and number of columns, the RSS there of the best subset found on the other folds."""
    rss = np.full((len(folds), search.nvmax + 1), np.nan)
    trainings = all_but_each(folds, combine)
    for fold, training in enumerate(progress(trainings, "cross-validation", len(folds))):
        full = solve(training, TOLERANCE, intercept)
        for columns, _ in search_subsets(full, replace(search, nbest=1)):
            beta = solve(of_columns(training, columns), TOLERANCE, intercept).coefficients
            residuals = folds[fold][:, -1] - folds[fold][:, columns] @ np.nan_to_num(beta)
            rss[fold, len(columns)] = residuals @ residuals
    return rss


def _triangles(folds: Ints, block: Block) -> dict[int, Floats]:
    columns, own = np.vstack([block.x().T, block.y_less_offset()]), folds[block.rows]
    triangles = {}
    for fold in np.unique(own).tolist():
        rows = np.flatnonzero(own == fold)
        weights = None if block.weights is None else block.weights[rows]
        triangles[fold] = reduce_rows(columns.take(rows, 1), weights, block.layout.terms.intercept)
    return triangles


def _merged(first: dict[int, Floats], second: dict[int, Floats]) -> dict[int, Floats]:
    shared = {fold: combine(first[fold], second[fold]) for fold in first.keys() & second.keys()}
    return first | second | shared
