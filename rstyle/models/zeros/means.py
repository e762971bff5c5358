"""What can be predicted of a row: its mean, or something of one part."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.fit.base import Prediction
from rstyle.inference.means.modes import Mode
from rstyle.inference.means.scales import Scale
from rstyle.models.zeros.likelihood import COUNT, ZERO, Hurdle

if TYPE_CHECKING:
    from rstyle.models.zeros.fit import TwoPartFit


def _of_predictors(fit: "TwoPartFit", function: Callable[[list[Floats]], Floats]) -> Prediction:
    @np.errstate(all="ignore")
    def predicted(x: Floats, offset: Floats | None, draws: Floats) -> Floats:
        return function(fit.predictors(x, offset, draws))

    return predicted


def other_predictions(fit: "TwoPartFit") -> dict[str, Prediction]:
    likelihood = fit.likelihood
    return {
        "count": _of_predictors(fit, lambda etas: np.exp(etas[COUNT])),
        "zero": _of_predictors(fit, likelihood.zero_prediction),
        "prob0": _of_predictors(fit, lambda etas: np.exp(likelihood.distribution(etas).log_zero)),
    }


def modes(fit: "TwoPartFit") -> dict[str, Mode]:
    # R's emmeans gives t tests for a hurdle, though not for a zero-inflated model.
    is_hurdle = isinstance(fit.likelihood, Hurdle)
    df, others = fit.df_residual if is_hurdle else None, fit.other_predictions

    def linear(part: int, link: str, heading: str) -> Mode:
        eta = _of_predictors(fit, lambda etas: etas[part])
        return Mode(eta, scale=Scale.of_link(link, heading), df=df, design=part)

    return {
        "response": Mode(fit.expected, df=df),
        "count": Mode(others["count"], df=df, design=COUNT, linear=linear(COUNT, "log", "count")),
        "zero": Mode(
            others["zero"],
            df=df,
            design=None if is_hurdle else ZERO,  # a hurdle's is a ratio of the two parts
            linear=linear(ZERO, fit.link or "log", "prob" if fit.link else "count"),
        ),
        "prob0": Mode(others["prob0"], df=df),
    }
