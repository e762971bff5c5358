"""A linear model of a latent variable that is seen only between two limits (Tobin 1958).

The parameters are the coefficients and then, unless it is fixed, the log of the scale.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.design.design import Design
from rstyle.design.frame import ModelFrame
from rstyle.design.rank import solve_design
from rstyle.families.family import total_weight
from rstyle.fit.row_likelihood import TOLERANCE
from rstyle.fit.several_predictors import SeveralPredictors
from rstyle.numerics.latent import METHODS, Latent
from rstyle.numerics.row_derivatives import RowDerivatives

_MEAN, _LOG_SCALE = range(2)
NO_ERROR = 1e-13  # a scale that is this share of the response's size is rounding
FITS_EXACTLY = (
    "The model fits the uncensored rows exactly, so the scale is 0 and the likelihood has no "
    "maximum. Fit a smaller model, or fix scale=."
)


class Errors(NamedTuple):
    title: str
    law: Latent
    bend: Callable[[Floats], Floats]  # the second derivative of the log density, from its first


DISTS = {
    "gaussian": Errors("Gaussian", METHODS["probit"], lambda slope: np.full_like(slope, -1)),
    "logistic": Errors("Logistic", METHODS["logistic"], lambda slope: (slope**2 - 1) / 2),
    "extreme": Errors("Extreme value", METHODS["cloglog"], lambda slope: slope - 1),
}


class Censored(SeveralPredictors):
    left: float
    right: float
    dist: str
    scale: float  # 0 if it is estimated

    def names(self, design: Design) -> tuple[str, ...]:
        return *design.layout.names, *["Log(scale)"] * (not self.scale)

    def start(self, frame: ModelFrame) -> Floats:
        """Least squares, as if nothing were censored."""
        solution = solve_design(frame, frame.triangle(), TOLERANCE)
        log_scale = []
        if not self.scale:
            if solution.rss**0.5 <= NO_ERROR * np.hypot.reduce(solution.triangle[:, -1]):
                raise RStyleError(FITS_EXACTLY)
            log_scale = [math.log(solution.rss / frame.total(total_weight)) / 2]
        return np.append(np.nan_to_num(solution.coefficients), log_scale)

    def sides(self, y: Floats) -> Floats:
        """1 where the latent variable lies below y, -1 where it lies above, and otherwise 0."""
        return np.subtract(y <= self.left, y >= self.right, dtype=float)

    def by_row(self, y: Floats, predictors: list[Floats]) -> RowDerivatives:
        errors, sides = DISTS[self.dist], self.sides(y)
        scale = self.scale or np.exp(predictors[_LOG_SCALE])
        z, censored = (y - predictors[_MEAN]) / scale, (sides != 0).nonzero()[0]
        value, slope = errors.law.log_density(z)
        value, bend = value - np.log(scale), errors.bend(slope)
        tails = errors.law.tail_derivatives(z[censored], sides[censored])
        value[censored], slope[censored], bend[censored] = tails
        rows = RowDerivatives.by(_MEAN, value, slope / -scale, bend / scale / scale)
        if not self.scale:
            rows.first[_LOG_SCALE] = -z * slope - (sides == 0)
            rows.second[_MEAN, _LOG_SCALE] = (mixed := slope + z * bend) / scale
            rows.second[_LOG_SCALE, _LOG_SCALE] = z * mixed
        return rows
