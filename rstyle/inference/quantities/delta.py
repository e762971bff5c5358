"""The delta method, for any quantity that `draw_quantity` can draw."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.fit.capabilities import HasCovariance
from rstyle.inference.quantities.quantity import Quantity
from rstyle.numerics.covariance import Covariance, checked_errors

_STEP = 1e-3  # in standard errors
_LEAST_SCALE = 1e-5  # as a share of an estimate, so that a step is not lost in its rounding
_STEPS: WeakKeyDictionary[HasCovariance, tuple[Floats, Floats]] = WeakKeyDictionary()


class Linearised(NamedTuple):
    """Some values at the estimates, and their derivatives in the parameters."""

    estimate: Floats
    jacobian: Floats  # values x parameters; 0 for the aliased ones

    def standard_errors(self, covariance: Covariance) -> Floats:
        return checked_errors(covariance.variances_of(self.jacobian))


def linearised(quantity: Quantity, fit: HasCovariance) -> Linearised:
    """By central differences, in one call of the quantity. Its values come flattened."""
    steps, inverse = _STEPS.get(fit) or _STEPS.setdefault(fit, _steps(fit))
    errors = np.vstack([np.zeros(len(fit.estimates)), steps, -steps])
    with np.errstate(all="ignore"):
        values = quantity(fit, np.nan_to_num(fit.estimates) + errors).reshape(len(errors), -1)
        above, below = np.split(values[1:], 2)
        return Linearised(values[0], (inverse @ (above - below) / 2).T)


def _steps(fit: HasCovariance) -> tuple[Floats, Floats]:
    """A step along each principal axis of the estimates' errors, and the inverse of that matrix.

    A step in one collinear coefficient alone would move a prediction far, and cost its digits.
    """
    covariance, size = fit.covariance, len(fit.estimates)
    factor = np.nan_to_num(covariance.factor, posinf=0, neginf=0)
    errors = np.hypot.reduce(factor, axis=1, initial=0.0)
    unit = factor / np.where(errors > 0, errors, 1)[:, None]
    padded = np.pad(unit, [(0, 0), (0, max(len(unit) - unit.shape[1], 0))])
    axes, lengths, _ = np.linalg.svd(padded, full_matrices=False)
    lengths[lengths < 1e-12] = 1  # no variance here, though another covariance may have some
    scales = np.maximum(errors, _LEAST_SCALE * np.abs(fit.estimates[covariance.kept]))
    scales = _STEP * np.where(scales > 0, scales, 1)[:, None]
    steps, inverse = scales * axes * lengths, axes / lengths / scales
    return covariance.spread(steps, size, 0.0).T, covariance.spread(inverse, size, 0.0)
