"""`model_matrix` and `model_frame`, of a fit or of a formula and its data."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from rstyle.core.verbs import verb_or
from rstyle.design.block import Block
from rstyle.design.frame import ModelFrame
from rstyle.fit.base import Fit
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter


def _model_matrix(
    formula: Any, data: Any = None, contrasts: Mapping[str, Any] | None = None
) -> pd.DataFrame:
    call = Call.record(_model_matrix, Fitter, formula, data=data, contrasts=contrasts)
    return design_matrix(call.bare_frame())


def _model_frame(
    formula: Any, data: Any = None, subset: Any = None, na_action: str | None = None
) -> pd.DataFrame:
    call = Call.record(_model_frame, Fitter, formula, data=data, subset=subset, na_action=na_action)
    return call.bare_frame(has_columns=False).to_pandas()


@verb_or(_model_matrix)
def model_matrix(fit: Fit) -> pd.DataFrame:
    """The design matrix of a fit, or of `model_matrix(formula, data, contrasts=)`.

    >>> model_matrix("~ wt + factor(am)", data("mtcars").head(4))
                   (Intercept)    wt factor(am)1
    Mazda RX4                1 2.620           1
    Mazda RX4 Wag            1 2.875           1
    Datsun 710               1 2.320           1
    Hornet 4 Drive           1 3.215           0
    """
    return design_matrix(fit.frame)


def design_matrix(frame: ModelFrame) -> pd.DataFrame:
    return frame.per_row(Block.x, frame.design.layout.names, padded=False)


@verb_or(_model_frame)
def model_frame(fit: Fit) -> pd.DataFrame:
    """A fit's variables as a frame; or a formula's, by `model_frame(formula, data, subset=)`.

    It takes `na_action` with a formula too.

    >>> model_frame(lm("log(dist) ~ speed", data("cars"))).head(2)
      log(dist) speed
    1 0.6931472     4
    2 2.3025851     4
    """
    return fit.frame.to_pandas()
