"""`predict` of a mixed model, with the effects of all its terms, of some or of none."""

import functools
from typing import TYPE_CHECKING, Any

import numpy as np

from rstyle.core.arguments import choice
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import shared
from rstyle.design.block import Block
from rstyle.inference.prediction.new_rows import frame_for
from rstyle.inference.prediction.predict import predict
from rstyle.labelled.components import Components
from rstyle.models.mixed.conditional import read_re_form
from rstyle.models.mixed.prediction_errors import PredictionErrors

if TYPE_CHECKING:
    from rstyle.models.mixed.fit import MixedFit


def predict_mixed(
    model: "MixedFit",
    newdata: Any = None,
    *,
    re_form: Any = None,
    random_only: bool = False,
    type: str | None = None,
    allow_new_levels: bool = False,
    se_fit: bool = False,
    interval: str = "none",
    level: float = 0.95,
    vcov: Any = None,
) -> Any:
    fit = model.given(read_re_form(re_form, model.modes), allow_new_levels)
    scale = choice("type", type or "link", ("link", "response"))
    if random_only:
        if se_fit or interval != "none" or vcov is not None or scale != "link":
            raise RStyleError("random_only=True gives just Zb, on the scale of the link.")
        return frame_for(fit, newdata, None, False).per_row(fit.random_part)
    if fit.modes and (interval != "none" or vcov is not None or (se_fit and re_form)):
        raise RStyleError(
            'interval= and vcov= are for a typical group, so pass re_form="~0". se_fit= is for '
            "that, or for all the random effects."
        )
    means = functools.partial(shared(predict), fit, newdata, type=scale, level=level)
    if not se_fit:
        return means(interval=interval, vcov=vcov)
    if not fit.modes:
        found = means(se_fit, interval=interval, vcov=vcov)
        return Components(fit=found.fit, se_fit=found.se_fit)
    errors = PredictionErrors(model)
    of_link = errors.of_fitted_rows if newdata is None else errors.of_new_rows

    def of_rows(block: Block) -> Floats:
        slope = model.family.mu_eta(fit.eta(block)) if scale == "response" else 1.0
        return of_link(block) * np.abs(slope)

    frame = frame_for(fit, newdata, None, False).in_memory("predict(se_fit=True)")
    values = means()
    return Components(fit=values, se_fit=frame.per_row(of_rows) + 0 * values)
