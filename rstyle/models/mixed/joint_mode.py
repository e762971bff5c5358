"""lme4's nAGQ=0: Laplace's approximation at the mode of the fixed and random effects together.

That mode ignores the determinant, and leaves only the covariances to search for.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.linalg import cho_solve, lapack

from rstyle.core.arrays import Floats
from rstyle.models.mixed.laplace import Approximation, Laplace
from rstyle.models.mixed.optimiser import Slope
from rstyle.models.mixed.roots import Root

_MOST_STEPS = 50
_MOST_HALVINGS = 30
_AT_MODE = 1e-18  # what a Newton step may still promise
_NEAR_MODE = 1e-8  # from here a step that promises no less than a tenth of the last is the end


class JointSearch:
    """An objective in the covariances. Each mode is sought from that of the best point so far."""

    def __init__(self, model: Laplace, free: Floats) -> None:
        self.model, self.free = model, free
        self.best: JointMode | None = None

    def __call__(self, roots: Sequence[Root], _: Floats) -> "JointMode":
        free, near = (self.best.free, self.best.mode) if self.best else (self.free, None)
        point = JointMode(self.model, roots, free, near).settled()
        if point.deviance < (self.best.deviance if self.best else math.inf):
            self.best = point
        return point


class JointMode(Approximation):
    def settled(self) -> "JointMode":
        """By Newton's method in the fixed effects, which the random ones follow."""
        point, before = self, math.inf
        for _ in range(_MOST_STEPS if self.deviance < math.inf else 0):
            pull = self.model.x.dot(point.mode.rows.scores)
            promise = pull.dot(step := point._solved(pull)[0])
            if promise < _AT_MODE or before / 10 < promise < _NEAR_MODE:
                break
            ceiling, before = point.penalized + _NEAR_MODE * (1 + point.penalized), promise
            for halvings in range(_MOST_HALVINGS):
                free = point.free + step / 2**halvings
                trial = JointMode(self.model, self.roots, free, point.mode)
                if trial.deviance < math.inf and trial.penalized <= ceiling:
                    break
            else:
                break
            point = trial
        return point

    def _solved(self, side: Floats) -> tuple[Floats, Floats]:
        """The side over the observed information of the fixed effects or, where that is not
        positive, the expected; and how far such a step lowers the spherical effects."""
        x, (_, rows, _, factor) = self.model.x, self.mode
        if not len(x):
            return side, np.zeros(self.model.z.size)
        weighted = x * rows.observed
        sides = self.model.z.transposed_times(lambda block: weighted[:, block.rows], len(x))
        made_up = factor.solve(sides := factor.to_spherical(sides))
        triangle, failed = lapack.dpotrf(weighted.dot(x.T) - sides.T.dot(made_up))
        step = cho_solve((self.triangle if failed else triangle, False), side, check_finite=False)
        return step, made_up.dot(step)

    def slope(self) -> Slope:
        """The fixed effects follow the covariances, and the determinant follows them."""
        information = self.of_determinant.information
        of_covariances, of_free = np.split(self.gradient(), [len(information)])
        followed = self.factor.outer_sums(self._solved(of_free)[1], self.mode.spherical)
        return Slope(of_covariances - followed, information)
