"""What the fits share that trade bias for variance."""

from functools import cached_property
from typing import ClassVar, NoReturn, Self

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb_method
from rstyle.design.block import Block
from rstyle.fit.linear_predictor import Distribution


class ShrunkenFit(Distribution):
    """It has no covariance and no likelihood, so the verbs that need those refuse it."""

    noun: ClassVar[str]
    cause: ClassVar[str]  # of the bias

    residual_deviance: float
    null_deviance: float  # where the most shrinkage would leave the fit

    def why_not(self) -> str:
        return (
            f"{self.noun} has none: {self.cause} biases its coefficients, so the usual "
            "standard errors, tests and intervals do not hold. Use the bootstrap, as in "
            "sim(fit, x, bootstrap=True) or boot(), or fit with lm() or glm()."
        )

    @property
    def residual_type(self) -> str:
        return "working" if self.family.is_least_squares else "deviance"

    def working_weights(self, block: Block) -> Floats:
        return block.or_ones(block.weights) * self.family.variance(self.mu(block))

    def nuisance_of(self, refit: Self) -> list[float]:
        """The error variance, for one bootstrap refit.

        The fit has no residual degrees of freedom to make up for overfitting. The squared
        distance from its fitted values to the refit's is about as large, and is added to the RSS.
        """
        if not self.family.has_dispersion:
            return []
        original = self._fitted_by_position[refit.frame.in_memory("A resample").rows.positions]
        moved = refit.frame.total(
            lambda b: b.or_ones(b.weights) @ (refit.mu(b) - original[b.rows]) ** 2
        )
        return [(self.residual_deviance + moved) / self.frame.nobs]

    @cached_property
    def _fitted_by_position(self) -> Floats:
        frame = self.frame.in_memory("A resample")
        fitted = np.empty(len(frame.rows.data_labels))
        fitted[frame.rows.positions] = frame.collect(self.mu)
        return fitted

    @property
    def df_residual(self) -> NoReturn:
        raise RStyleError(f"df_residual needs standard errors. {self.why_not()}")

    @verb_method
    def deviance(self) -> float:
        return self.residual_deviance
