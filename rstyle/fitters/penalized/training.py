"""From a call to the rows that the solver takes."""

import functools
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Mask
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.design.block import Block
from rstyle.design.frame import ModelFrame
from rstyle.design.matrices import numbers_of
from rstyle.design.outcome import Outcome
from rstyle.design.partitioned.frame import PartitionedFrame
from rstyle.fitters.penalized.calls import PathCall
from rstyle.fitters.penalized.settings import read_family, read_settings
from rstyle.model.call import Call
from rstyle.model.families import Binomial, Poisson
from rstyle.model.family import Family
from rstyle.model.penalized import Training
from rstyle.models.penalized.elastic_net.moments import Moments
from rstyle.models.penalized.elastic_net.problem import BINOMIAL, FAMILIES, Rows
from rstyle.rlang.levels import as_factor
from rstyle.rlang.syntax.tree import Number
from rstyle.rlang.values import Numeric, Value

_FEW_IN_A_CLASS = 8
_MOMENT_COPIES = 12  # for each branch of the tree that merges them, and for each thread


class _Shares(Binomial):
    has_likelihood = False


class _Rates(Poisson):
    has_likelihood = False


# No likelihood is reported, so successes and counts need not be whole, as they must in a glm.
_READ_AS: dict[str, Family] = {"binomial": _Shares(), "poisson": _Rates()}


def read_training(call: Call, **fixed: Any) -> Training:
    """Read the data and check the arguments. `fixed` arguments stand in for the call's."""
    given = {
        name: value for name, value in {**call.arguments, **fixed}.items() if value is not None
    }
    family = read_family(given.get("family", "gaussian"))
    # Rows taken from `x`, for a refit, go by way of its formula.
    from_matrix = isinstance(call, PathCall) and call.from_matrix and call.is_whole
    if from_matrix:
        frame, names, x = _read_matrix(call, family)
        rows: Rows | Moments = _rows(frame, x)
    else:
        frame = read_frame(call, family)
        layout = frame.design.layout
        first = int(layout.terms.intercept)
        names, rows = pd.Index(layout.names[first:]), _rows_or_moments(frame, family)
        if not first and given.setdefault("intercept", False):
            raise RStyleError("intercept=True, but the formula removes the intercept.")
    if not len(names):
        raise RStyleError("A penalized fit needs at least one predictor.")
    settings = read_settings(given, FAMILIES.index(family.name), names)
    if not settings.intercept and (constant := _constant_columns(rows)).any():
        warn(
            f"The column {listing(names[constant], 3)} is constant, so its coefficient is 0 even "
            "with no intercept. To estimate it, use intercept=True."
        )
    by_name = isinstance(call, PathCall) and call.by_name
    return Training(call, frame, family, names, rows, settings, from_matrix, by_name)


def _rows(frame: ModelFrame, x: Floats) -> Rows:
    y, weights, _ = frame.outcome
    offset = np.zeros(len(y)) if frame.offset is None else frame.offset
    return Rows(x, y, np.ones(len(y)) if weights is None else weights, offset)


def _rows_or_moments(frame: ModelFrame, family: Family) -> Rows | Moments:
    """Partitions can give only their moments, which are all that a Gaussian path needs."""
    layout = frame.design.layout
    first, width = int(layout.terms.intercept), len(layout.names)
    if not isinstance(frame, PartitionedFrame):
        layout.require_room(len(frame))
        return _rows(frame, frame.collect(Block.x)[:, first:])
    if family.name != "gaussian":
        raise RStyleError(
            f"A penalized {family.name} fit needs all the rows in memory. With a Dask frame, "
            "use glm(), or fit to data.compute()."
        )
    layout.require_room(width, copies=_MOMENT_COPIES)

    def moments(block: Block) -> Moments:
        y = block.y if block.offset is None else block.y - block.offset
        return Moments.of(block.x()[:, first:], y, block.or_ones(block.weights))

    return frame.total(moments)


def _constant_columns(rows: Rows | Moments) -> Mask:
    """Other than those of zeros."""
    if isinstance(rows, Rows):
        return (np.ptp(rows.x, axis=0) == 0) & (rows.x[0] != 0)
    return ((rows.scatter.diagonal() == 0) & (rows.mean != 0))[:-1]


def read_frame(call: Call, family: Family) -> ModelFrame:
    return call.model_frame(functools.partial(_read_outcome, family))


def _read_outcome(family: Family, response: Value, label: str, weights: Floats | None) -> Outcome:
    """As in glmnet, any two numbers may stand for two classes."""
    if family.name == "binomial" and isinstance(response, Numeric):
        values = response.values
        if (values.min() < 0 or values.max() > 1) and len(np.unique(values)) == 2:
            response = as_factor(response)
    return _READ_AS.get(family.name, family).read_outcome(response, label, weights)


def class_sizes(rows: Rows) -> Floats:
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


def _read_matrix(call: Call, family: Family) -> tuple[ModelFrame, pd.Index, Floats]:
    """`x` skips the formula's machinery, which works column by column."""
    table = call.data.table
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
    frame = read_frame(call.with_formula(replace(call.formula, predictors=Number(1))), family)
    if frame.rows.omitted:
        raise RStyleError(
            f"{listing(frame.rows.incomplete_in)} has missing values. Drop those rows from x and "
            "y, or use a formula and data=, which omits incomplete rows."
        )
    return frame, table.columns, x
