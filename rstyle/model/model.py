"""The state of a fit. `Fit` adds the verbs to it, as methods."""

import functools
import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rstyle.core.arrays import Floats, Mask
from rstyle.core.errors import RStyleError
from rstyle.design.frame import Block, ModelFrame
from rstyle.design.layout import Layout
from rstyle.model.call import Call
from rstyle.model.family import Family
from rstyle.solvers.least_squares import Solution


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
        return math.sqrt(self.dispersion) * self.solution.r_inverse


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
        """The number of coefficients that were estimated."""
        return int(np.count_nonzero(self.beta == self.beta))

    @property
    def is_linear(self) -> bool:
        """Whether this is a least-squares fit, as opposed to a glm or a penalized one."""
        return isinstance(self.method, LeastSquares)

    @property
    def df_residual(self) -> int:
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
        return self.family.linking.inverse(self.eta(block))

    def working_weights(self, block: Block) -> Floats | None:
        return self.method.working_weights(self, block)

    def estimable(self, x: Floats) -> Mask:
        """Which rows of a design have a prediction that aliasing does not leave open."""
        if self.inference is None or self.rank == len(self.beta):
            return np.ones(len(x), dtype=bool)
        with np.errstate(all="ignore"):
            return self.inference.solution.estimable(x, self._typical_weight)

    @functools.cached_property
    def _typical_weight(self) -> float:
        total = self.frame.total(lambda block: block.or_ones(self.working_weights(block)).sum())
        return total / self.frame.nobs
