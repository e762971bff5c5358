"""The rows to predict for: their model frame, their weights, and whether they can be estimated."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats, Mask
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError, warn
from rstyle.design.block import Block
from rstyle.design.dataset import Dataset
from rstyle.design.design import WEIGHTS, Design, NewWeights
from rstyle.design.evaluate import Evaluated, evaluate
from rstyle.design.frame import ModelFrame
from rstyle.design.matrices import as_matrix
from rstyle.design.partitioned.data import source_of
from rstyle.design.recipes import replay
from rstyle.design.source import DataSource
from rstyle.fit.base import Fit
from rstyle.labelled.unlabelled import as_given
from rstyle.rlang.arguments import numbers_in
from rstyle.rlang.syntax.parser import parse
from rstyle.rlang.syntax.tree import Name
from rstyle.rlang.values import Numeric, Value

PerRow = Callable[[Block], Floats]


def frame_for(fit: Fit, newdata: Any, weights: Any, needs_weights: bool) -> ModelFrame:
    if newdata is None and weights is None:
        return fit.frame
    if newdata is None:
        frame = fit.frame.in_memory(needed_by := "predict() with weights= but no newdata=")
        own = fit.call.data.in_memory(needed_by).take(frame.rows.positions)
        return frame.with_weights(_checked(_given_weights(own, weights).value, own).values)
    if isinstance(newdata, np.ndarray) and newdata.ndim == 2:  # for a fit to such a matrix
        newdata = as_given(as_matrix(newdata, "newdata"), newdata)
    design = fit.mean_design
    data = source_of(fit.call.data.respelt(newdata, design.inputs), "newdata", is_kept=False)
    if weights is not None:
        found = _given_weights(data := data.copy(), weights)
        read = functools.partial(_own_weights, found)
        return data.new_frame(design, NewWeights(read, found.recipe))
    if needs_weights and fit.frame.is_weighted:
        read = functools.partial(_fit_weights, design)
        return data.new_frame(design, NewWeights(read, design.recipes[WEIGHTS]))
    return data.new_frame(design)


def _fit_weights(design: Design, data: Dataset) -> Value:
    try:
        value = design.value_on(WEIGHTS, data)
    except RStyleError:
        raise RStyleError(
            "A weighted fit's prediction interval needs the weights of the new rows, and the "
            "fit's own can't be evaluated on newdata. Pass weights= to predict."
        ) from None
    return _checked(value, data)


def _given_weights(data: DataSource, weights: Any) -> Evaluated:
    if isinstance(weights, str):
        node = parse(weights.strip().removeprefix("~"))
        data.capture_for(Caller(), node)
    else:
        node = Name(WEIGHTS)
        data.bind(WEIGHTS, weights)
    return evaluate(node, data)


def _own_weights(found: Evaluated, data: Dataset) -> Value:
    """Partitioned data gives a recipe but no values, so each partition computes its own."""
    return _checked(found.value if len(found.value) else replay(found.recipe, data), data)


def _checked(value: Value, data: Dataset) -> Value:
    found = numbers_in(value, "weights")
    if len(found) not in (1, len(data)) or (found < 0).any():
        raise RStyleError(f"The new rows need one weight or {len(data)}, none of them negative.")
    return Numeric(np.broadcast_to(found, len(data)))


def refuse_errors(
    fit: Fit, se_fit: bool = False, interval: str = "none", level: float = 0.95, vcov: Any = None
) -> None:
    """For a prediction that has no standard errors of its own."""
    if se_fit or interval != "none" or level != 0.95 or vcov is not None:
        asked = "se_fit=" if se_fit else "interval=" if vcov is None else "vcov="
        raise RStyleError(
            f"predict() has no {asked} for a fit from {fit.call.function.__name__}(). For "
            "intervals, use sim(fit, newdata)."
        )


def estimable_only(fit: Fit, frame: ModelFrame, predicted: PerRow) -> PerRow:
    """Predictions for new rows; NaN, with a warning, where aliasing leaves them open."""
    if not np.isnan(fit.estimates).any():
        return predicted
    of_rows = fit.estimable  # this may go through the rows, which a block must not do

    def estimable(block: Block) -> Mask:
        return of_rows(fit.regressors(block)[0])

    def where_known(block: Block) -> Floats:
        with np.errstate(all="ignore"):
            return np.where(estimable(block), predicted(block).T, np.nan).T

    if lost := frame.total(lambda block: int((~estimable(block)).sum())):
        warn(
            f"{lost} of the predictions can't be estimated, and are NaN: the fit has aliased "
            "columns, and these rows break the dependency that the training rows obey."
        )
    return where_known
