"""Newton's method for the maximum of a log-likelihood."""

import contextlib
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.threads import serial_blas

Derivatives = tuple[float, Floats, Floats]  # a value, its gradient and its Hessian

# Gains, for each observation.
_LAST_GAIN = 1e-13  # a step that promises no more than this is the last
_NO_GAIN = 1e-24
_HIDDEN_GAIN = 1e-8  # rounding may hide this in a sum whose terms are large and cancel
# Curvatures, as shares of the usual one.
_ROUNDING = 1e-15
_LOST = 1e-12
_FADING = 1e-9

_LONGEST_STEP = 10  # in standard errors of a single observation
_NO_STEP = 1e-7
_MOST_HALVINGS = 40
_TOO_SMALL_FOR_THREADS = range(25, 1000)  # parameters; under these LAPACK starts none


class Point(NamedTuple):
    """The quadratic that matches the function at `parameters`."""

    parameters: Floats
    value: float
    axes: Floats  # as columns
    slopes: Floats  # along each axis
    curvatures: Floats  # of minus the function
    step: Floats  # along each axis
    gain: float  # what the step promises

    @property
    def covariance_root(self) -> Floats:
        return self.axes / np.sqrt(_sizes(self.curvatures))


def _sizes(curvatures: Floats) -> Floats:
    """With these for curvatures, a step climbs even where the function is not concave."""
    return np.maximum(abs(curvatures), _ROUNDING)


class Maximum(NamedTuple):
    point: Point
    steps: int
    converged: bool
    flat: Floats  # the axes along which the function levels off, and so has no maximum


def maximise(
    function: Callable[[Floats], Derivatives],
    start: Floats,
    directions: Floats,
    observations: float,
    maxit: int,
    at_start: Derivatives | None = None,
) -> Maximum | None:
    """Climb from `start` within the span of `directions`. None if the start is out of range.

    Each direction is a column, about as long as a standard error. Out of range, the function's
    value is not finite.
    """
    point = _point(start, at_start or function(start), directions)
    if point is None:
        return None
    before, steps, reach = point, 0, _LONGEST_STEP * math.sqrt(observations)
    converged = point.gain <= _NO_GAIN * observations
    while not converged and steps < maxit:
        length = math.sqrt(point.step @ point.step)
        step = point.axes @ point.step * min(1, reach / length)
        least = point.value - _LAST_GAIN * (observations + abs(point.value))
        if max(point.gain, length**2) < _HIDDEN_GAIN * observations:
            least -= _HIDDEN_GAIN * observations
        if (higher := _climbed(function, point.parameters, step, directions, least)) is None:
            break
        before, point, steps = point, higher, steps + 1
        reach *= 2 if length > reach else 1
        converged = min(before.gain / _LAST_GAIN, point.gain / _NO_GAIN) <= observations
    limit = _LOST
    # Near a maximum each gain is of the order of the last one's square. Towards an asymptote it is
    # a steady share of the last. So it is when only rounding is left, but then the steps are tiny.
    is_moving = point.step @ point.step > _NO_STEP**2 * observations
    if converged and is_moving and point.gain > max(before.gain / 1000, _NO_GAIN * observations):
        limit = max(_FADING, 100 * point.gain / float(point.step @ point.step))
    is_peak = point.curvatures.min(initial=0) > -limit
    flat = point.axes[:, abs(point.curvatures) < limit]
    if converged and not flat.size:  # a step too small to change the value or the curvatures
        point = point._replace(parameters=point.parameters + point.axes @ point.step)
    return Maximum(point, steps, bool(converged and is_peak), flat)


def _climbed(
    function: Callable[[Floats], Derivatives],
    origin: Floats,
    step: Floats,
    directions: Floats,
    least: float,
) -> Point | None:
    """Halve the step until the value is at `least` this."""
    for halvings in range(_MOST_HALVINGS):
        parameters = origin + step / 2**halvings
        found = function(parameters)
        if found[0] >= least and (point := _point(parameters, found, directions)):
            return point
    return None


@np.errstate(all="ignore")
def _point(parameters: Floats, found: Derivatives, directions: Floats) -> Point | None:
    value, gradient, hessian = found
    with serial_blas() if len(parameters) in _TOO_SMALL_FOR_THREADS else contextlib.nullcontext():
        information = -directions.T @ hessian @ directions
        if not math.isfinite(value + gradient.sum() + information.sum()):
            return None
        curvatures, vectors = np.linalg.eigh(information)
        axes = directions @ vectors
    slopes = gradient @ axes
    step = slopes / _sizes(curvatures)
    return Point(parameters, float(value), axes, slopes, curvatures, step, float(slopes @ step) / 2)
