"""From a call to the rows that the solver takes."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Mask
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.design.block import Block
from rstyle.design.frame import ModelFrame
from rstyle.design.matrices import numbers_of
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.source import needs_all_rows
from rstyle.families.family import Family
from rstyle.fit.call import Call
from rstyle.models.penalized.elastic_net.problem import BINOMIAL, Observations, Settings
from rstyle.models.penalized.settings import PenaltyArguments
from rstyle.numerics.moments import Moments
from rstyle.rlang.syntax.tree import Number

_FEW_IN_A_CLASS = 8
_MOMENT_COPIES = 12  # for each branch of the tree that merges them, and for each thread


@dataclass(frozen=True, eq=False, repr=False)
class Training:
    """A call, read into what the solver takes."""

    call: Call
    frame: ModelFrame  # where `x` was given as a matrix, it has no predictors
    penalty: PenaltyArguments
    names: pd.Index  # of the columns of `x`
    observed: Observations | Moments
    settings: Settings
    from_matrix: bool

    @property
    def rows(self) -> Observations:
        if not isinstance(self.observed, Observations):
            raise needs_all_rows("Cross-validation, or a check of x=,")
        return self.observed


def read_training(call: Call, penalty: PenaltyArguments) -> Training:
    """Read the data, and check the arguments against it."""
    # Rows taken from `x`, for a refit, go by way of its formula.
    from_matrix = call.is_of_matrix and call.data.is_whole
    if from_matrix:
        frame, names, x = _read_matrix(call)
        rows: Observations | Moments = _rows(frame.in_memory("x="), x)
    else:
        frame = read_frame(call)
        layout = frame.design.layout
        first = int(layout.terms.intercept)
        names, rows = pd.Index(layout.names[first:]), _rows_or_moments(frame, penalty.family)
        if not first and penalty.intercept:
            raise RStyleError("intercept=True, but the formula removes the intercept.")
        penalty = penalty if first else replace(penalty, intercept=False)
    if not len(names):
        raise RStyleError("A penalized fit needs at least one predictor.")
    settings = penalty.settings(names)
    if not settings.intercept and (constant := _constant_columns(rows)).any():
        warn(
            f"The column {listing(names[constant], 3)} is constant, so its coefficient is 0 even "
            "with no intercept. To estimate it, use intercept=True."
        )
    return Training(call, frame, penalty, names, rows, settings, from_matrix)


def _rows(frame: MemoryFrame, x: Floats) -> Observations:
    y, weights = frame.outcome.y, frame.outcome.weights
    offset = np.zeros(len(y)) if frame.offset is None else frame.offset
    return Observations(x, y, np.ones(len(y)) if weights is None else weights, offset)


def _rows_or_moments(frame: ModelFrame, family: Family) -> Observations | Moments:
    """Partitions can give only their moments, which are all that a Gaussian path needs."""
    layout = frame.design.layout
    first, width = int(layout.terms.intercept), len(layout.names)
    if frame.is_in_memory or family.name != "gaussian":
        frame = frame.in_memory(f"A penalized {family.name} fit")
        layout.require_room(len(frame))
        return _rows(frame, frame.collect(Block.x)[:, first:])
    layout.require_room(width, copies=_MOMENT_COPIES)

    def moments(block: Block) -> Moments:
        return Moments.of(block.x()[:, first:], block.y_less_offset(), block.or_ones(block.weights))

    return frame.total(moments)


def _constant_columns(rows: Observations | Moments) -> Mask:
    """Other than those of zeros."""
    if isinstance(rows, Observations):
        return (np.ptp(rows.x, axis=0) == 0) & (rows.x[0] != 0)
    return ((rows.scatter.diagonal() == 0) & (rows.mean != 0))[:-1]


def read_frame(call: Call) -> ModelFrame:
    frame = call.model_frame()
    return frame.without_backticks() if call.is_of_matrix else frame


def class_sizes(rows: Observations) -> Floats:
    """For each of the two classes, how many observations each row holds."""
    counted = np.sign(rows.weights) if np.isin(rows.y, (0, 1)).all() else rows.weights
    return np.array([1 - rows.y, rows.y]) * counted


def require_both_classes(training: Training) -> None:
    if training.settings.family == BINOMIAL:
        fewest = class_sizes(training.rows).sum(axis=1).min()
        if fewest <= 1:
            raise RStyleError(
                f"One class of the response has {fewest:g} observations, so the response is "
                "constant or nearly so. A binomial fit needs at least 2 in each class."
            )
        if fewest < _FEW_IN_A_CLASS:
            warn(f"One class has fewer than {_FEW_IN_A_CLASS} observations, so the fit is fragile.")


def _read_matrix(call: Call) -> tuple[ModelFrame, pd.Index, Floats]:
    """`x` skips the formula's machinery, which works column by column."""
    table = call.data.in_memory("x=").table
    assert isinstance(table, pd.DataFrame)
    x = numbers_of(table, "x")
    with np.errstate(all="ignore"):
        doubtful = np.flatnonzero(~np.isfinite(x.sum(axis=0)))
    for test, what in ((np.isnan, "missing"), (np.isinf, "infinite")):
        if len(columns := doubtful[test(x[:, doubtful]).any(axis=0)]):
            raise RStyleError(
                f"x has {what} values, in the column {listing(table.columns[columns], 3)}. Drop "
                "those rows from x and y, or use a formula and data=, which omits incomplete rows."
            )
    frame = read_frame(call.with_formula(replace(call.formula, predictors=Number(1))))
    if frame.omitted:
        raise RStyleError(
            f"{listing(frame.incomplete_in)} has missing values. Drop those rows from x and "
            "y, or use a formula and data=, which omits incomplete rows."
        )
    return frame, table.columns, x
