"""The state of a fit. `Fit` adds the verbs to it, as methods."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rstyle.core.arrays import Floats, Mask
from rstyle.core.errors import RStyleError
from rstyle.design.block import Block
from rstyle.design.frame import ModelFrame
from rstyle.design.layout import Layout
from rstyle.model.call import Call
from rstyle.model.family import Family
from rstyle.numerics.least_squares import Solution


@dataclass(frozen=True, eq=False)
class Method:
    """How the coefficients were found. Verbs that differ by fitter dispatch on its class."""

    residual_type: ClassVar[str] = "working"  # what `resid` gives unless asked
    why_no_inference: ClassVar[str] = ""

    deviance: float

    def working_weights(self, fit: "Model", block: Block) -> Floats | None:
        """The weights of the last least-squares solve."""
        return block.weights


@dataclass(frozen=True, eq=False)
class LeastSquares(Method):
    """One weighted least-squares solve, as in `lm`."""


@dataclass(frozen=True, eq=False)
class Inference:
    """The coefficients' covariance is `dispersion` times the solution's unscaled one."""

    solution: Solution
    dispersion: float
    df: float  # of the t distribution for tests; infinite where the dispersion is known

    @property
    def covariance(self) -> Floats:
        """Over the columns that are not aliased."""
        return self.dispersion * self.solution.unscaled_covariance

    @property
    def root(self) -> Floats:
        """A matrix S with S S' the covariance. Through it, a variance can't come out negative."""
        inverse = self.solution.r_inverse
        # Its signs depend on how the rows were split, which seeded draws must not.
        return inverse * np.copysign(math.sqrt(self.dispersion), inverse.diagonal())


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    call: Call
    frame: ModelFrame
    family: Family
    beta: Floats  # NaN where aliased
    method: Method
    inference: Inference | None

    @property
    def layout(self) -> Layout:
        return self.frame.design.layout

    @functools.cached_property
    def rank(self) -> int:
        """The number of coefficients that were estimated; under a penalty, that are not zero."""
        return int(np.count_nonzero(self.beta == self.beta if self.inference else self.beta))

    @property
    def is_linear(self) -> bool:
        """Whether this is a least-squares fit, as opposed to a glm or a penalized one."""
        return isinstance(self.method, LeastSquares)

    @property
    def df_residual(self) -> int:
        self.inference_for("df_residual")
        return self.frame.nobs - self.rank

    def inference_for(self, verb: str) -> Inference:
        """The one gate through which every verb that needs standard errors passes."""
        if self.inference is None:
            raise RStyleError(f"{verb}() needs standard errors. {self.method.why_no_inference}")
        return self.inference

    def eta(self, block: Block) -> Floats:
        """The linear predictor."""
        return block.linear(self.beta)

    def mu(self, block: Block) -> Floats:
        """The fitted mean."""
        if self.is_linear:
            return self.eta(block)
        with np.errstate(all="ignore"):  # a row of weight 0 may lie outside the link's range
            return self.family.linking.inverse(self.eta(block))

    def working_weights(self, block: Block) -> Floats | None:
        return self.method.working_weights(self, block)

    @functools.cached_property
    def estimable(self) -> Callable[[Floats], Mask]:
        """Tells which rows of a design have a prediction that aliasing does not leave open."""
        if self.inference is None or self.rank == len(self.beta):
            return _every_row
        total = self.frame.total(lambda block: block.or_ones(self.working_weights(block)).sum())
        return functools.partial(_estimable, self.inference.solution, total / self.frame.nobs)


def _every_row(x: Floats) -> Mask:
    return np.ones(len(x), dtype=bool)


def _estimable(solution: Solution, typical_weight: float, x: Floats) -> Mask:
    with np.errstate(all="ignore"):
        return solution.estimable(x, typical_weight)
