"""The rows to predict for: their model frame, their weights, and whether they can be estimated."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError, warn
from rstyle.design.dataset import Dataset
from rstyle.design.design import WEIGHTS, numbers_in
from rstyle.design.evaluate import evaluate
from rstyle.design.frame import Block, ModelFrame
from rstyle.design.values import Numeric, Value
from rstyle.formulas.parser import parse
from rstyle.formulas.tree import Name, functions_in, names_in
from rstyle.model.model import Model

PerRow = Callable[[Block], Floats]


def frame_for(fit: Model, newdata: Any, weights: Any, needs_weights: bool) -> ModelFrame:
    if newdata is None and weights is None:
        return fit.frame
    if newdata is None:
        data = fit.call.data.take(fit.frame.rows.positions)
        return fit.frame.with_weights(_new_weights(fit, data, weights).values)
    data = newdata if isinstance(newdata, Dataset) else Dataset(newdata, "newdata")
    if weights is None and not (needs_weights and fit.frame.is_weighted):
        return fit.frame.design.on(data)
    return fit.frame.design.on(data, _new_weights(fit, data, weights))


def _new_weights(fit: Model, data: Dataset, weights: Any) -> Value:
    if weights is None:
        try:
            value = fit.frame.design.value_on(WEIGHTS, data)
        except RStyleError:
            raise RStyleError(
                "A weighted fit's prediction interval needs the weights of the new rows, and the "
                "fit's own can't be evaluated on newdata. Pass weights= to predict."
            ) from None
    else:
        data = data.copy()
        if isinstance(weights, str):
            node = parse(weights.strip().removeprefix("~"))
            data.capture(Caller(), names_in(node), functions_in(node))
        else:
            node = Name(WEIGHTS)
            data.bind(WEIGHTS, weights)
        value = evaluate(node, data).value
    found = numbers_in(value, "weights")
    if len(found) not in (1, len(data)) or (found < 0).any():
        raise RStyleError(f"The new rows need one weight or {len(data)}, none of them negative.")
    return Numeric(np.broadcast_to(found, len(data)))


def estimable_only(fit: Model, frame: ModelFrame) -> PerRow:
    """The linear predictor on new rows; NaN, with a warning, where aliasing leaves it open."""
    if fit.inference is None or fit.rank == len(fit.beta):
        return fit.eta

    def eta(block: Block) -> Floats:
        with np.errstate(all="ignore"):
            return np.where(fit.estimable(block.x()), fit.eta(block), np.nan)

    if lost := frame.total(lambda block: int(np.isnan(eta(block)).sum())):
        warn(
            f"{lost} of the predictions can't be estimated, and are NaN: the fit has aliased "
            "columns, and these rows break the dependency that the training rows obey."
        )
    return eta
