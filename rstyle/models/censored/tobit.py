"""Regression for a response that is censored at a limit."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

import numpy as np

from rstyle.core.arguments import count, number, one_of, public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.design.block import Block
from rstyle.design.outcome import Outcome, numeric_outcome
from rstyle.design.source import is_frame
from rstyle.fit.base import Fit
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter, control_of
from rstyle.fit.maximum_likelihood import MAXIT
from rstyle.fit.starts import starting_values
from rstyle.models.censored.fit import CensoredFit
from rstyle.models.censored.likelihood import DISTS, Censored
from rstyle.rlang.values import Value

_CONTROLS = ("maxiter", "iter_max", "rel_tolerance", "toler_chol", "outer_max")


@public
def tobit(
    formula: Any,
    left: float | None = None,
    right: float | None = None,
    dist: str | None = None,
    subset: Any = None,
    data: Any = None,
    *,
    weights: Any = None,
    na_action: str | None = None,
    init: Any = None,
    scale: float | None = None,
    control: Mapping[str, Any] | None = None,
    maxiter: int | None = None,
    model: bool | None = None,
    x: bool | None = None,
    y: bool | None = None,
) -> Fit:
    """Fit a censored regression, whose response is seen only between two limits, as AER does.

    The coefficients and the predictions are those of the latent, uncensored variable.

    left, right: a response at or beyond one is censored there. They are 0 and infinity by default.
    dist: of the errors. "gaussian" (the default), "logistic" or "extreme".
    weights: how many observations each row stands for.
    init: the coefficients, and perhaps the log of the scale, to start from.
    scale: fixes the scale of the errors, unless it is 0.
    maxiter: the most Newton steps (100). It may also come in `control`.
    model, x, y: accepted, and not needed, as is the rest of `control`.
    The other arguments are those of `lm`. As in R, `data` is not the second, so name it.

    >>> coef(tobit("affairs ~ age + rating", right=4, data=data("Affairs"))).round(3)
    (Intercept)         age      rating
          2.917       0.039      -2.580
    """
    return Call.record(tobit, Tobit, **locals()).run()


def _limit(name: str, given: Any) -> float:
    if is_frame(given):
        raise RStyleError(
            f"{name}= is a limit, and was given a table. Write data= before the data."
        )
    if np.ndim(given):
        raise RStyleError(f"{name}= is one number: a limit for each row is not supported.")
    return number(name, given)


class Tobit(Fitter):
    left: Annotated[float, _limit] = 0.0
    right: Annotated[float, _limit] = math.inf
    dist: Annotated[str, one_of(*DISTS)] = "gaussian"
    scale: Annotated[float, lambda name, given: number(name, given, 0, 1e300)] = 0.0
    init: Any = None
    maxiter: Annotated[int | None, count] = None
    control: Annotated[Any, control_of(*_CONTROLS)] = None

    def for_another_formula(self) -> Fitter:
        return replace(self, init=None)

    def read_outcome(self, response: Value, label: str, weights: Floats | None) -> Outcome:
        if self.left >= self.right:
            raise RStyleError(
                f"left= must be below right=, but they are {self.left:g} and {self.right:g}. "
                "For no limit on the left, write left=-np.inf."
            )
        y = numeric_outcome(response, label, weights).y
        return Outcome(y.clip(self.left, self.right), weights)

    def __call__(self, call: Call) -> CensoredFit:
        likelihood = Censored(left=self.left, right=self.right, dist=self.dist, scale=self.scale)
        frame, control, start = call.model_frame(), self.control or {}, None
        if not frame.total(partial(_uncensored_weight, likelihood)):
            raise RStyleError(
                f"The response {frame.design.label(0)} is censored in every fitted row: none lies "
                f"between left={self.left:g} and right={self.right:g}. Check the limits."
            )
        if self.init is not None:
            start, names = likelihood.start(frame), likelihood.names(frame.design)
            names = names if np.size(self.init) == len(names) else frame.design.layout.names
            start[: len(names)] = starting_values("init", self.init, names)
        most = self.maxiter or control.get("maxiter", control.get("iter_max", MAXIT))
        return CensoredFit.of(call, frame, likelihood, start, count("maxiter", most)).warned()


def _uncensored_weight(likelihood: Censored, block: Block) -> float:
    return block.or_ones(block.weights) @ (likelihood.sides(block.y) == 0)
