"""Where the root of the rise in the sum of squares, in units of sigma, meets a t quantile."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, warn
from rstyle.core.threads import serial_blas
from rstyle.models.nonlinear.solver import Control, Solver
from rstyle.numerics.significance import critical_value

if TYPE_CHECKING:
    from rstyle.models.nonlinear.fit import NonlinearFit

_MOST_REFITS = 80
_FURTHEST = 1e6  # in half-widths of the Wald interval


@np.errstate(all="ignore")
def holding(
    fit: "NonlinearFit", index: int, value: float, last: Floats, ahead: Floats
) -> tuple[Floats, float]:
    lower, upper = (each.copy() for each in fit.bounds)
    lower[index] = upper[index] = value
    starts = (fit.squares.at(each.clip(lower, upper)) for each in (last, ahead))
    start = min(starts, key=lambda point: point.rss)
    if math.isfinite(start.rss):
        found = Solver(fit.squares, lower, upper, Control(100, 1e-5)).minimum(start)
        if found.failure is None:
            return found.point.parameters, found.point.rss
    raise RStyleError(f"nls() did not converge with {fit.curve.names[index]} = {value:g}.")


@np.errstate(all="ignore")
def limits(fit: "NonlinearFit", index: int, level: float) -> list[float]:
    if not fit.has_converged:
        raise RStyleError("The fit has not converged, so it has no profile intervals.")
    cutoff, estimate = critical_value(level, fit.df_residual), fit.estimates[index]
    root, bounds = fit.covariance.factor, [each[index] for each in fit.bounds]
    error = float(np.linalg.norm(root[index]))
    if fit.residual_deviance <= (1e-10 * fit.squares.size) ** 2:  # so the tangent plane is exact
        return [estimate - cutoff * error, estimate + cutoff * error]
    ends = []
    for sign, bound in zip((-1, 1), bounds, strict=True):
        move = sign * cutoff * root @ root[index] / error
        room = abs((bound - estimate) / move[index])
        to_zero = -estimate / move[index] if -estimate / move[index] > 1e-4 else math.inf
        with serial_blas():
            distance = _crossing(_profile(fit, index, move, cutoff), cutoff, room, to_zero)
        ends.append(bound if distance == room else estimate + distance * move[index])
    return ends


def _profile(
    fit: "NonlinearFit", index: int, move: Floats, cutoff: float
) -> Callable[[float], float]:
    """The root of the rise, by multiples of `move`. Each refit starts from the nearest."""
    known = {0.0: fit.estimates}

    def root_at(distance: float) -> float:
        nearest = min(known, key=lambda each: abs(each - distance))
        trend = (known[nearest] - fit.estimates) / nearest if nearest else move
        ahead = fit.estimates + distance * trend
        found, rss = holding(fit, index, ahead[index], known[nearest], ahead)
        rise = (rss - fit.residual_deviance) / fit.dispersion
        if rise < -1e-3:
            start = {k: float(f"{v:.6g}") for k, v in zip(fit.curve.names, found, strict=True)}
            warn(f"Profiling found a lower sum of squares, at {start}. Fit again from there.")
            raise RStyleError("The fit is only a local minimum.")
        if rise < 4 * cutoff**2:
            known[distance] = found
        return math.sqrt(max(rise, 0))

    return root_at


def _crossing(
    root_at: Callable[[float], float], cutoff: float, room: float, to_zero: float
) -> float:
    """The distance from the estimate, in half-widths of the Wald interval, up to a bound at `room`.

    It is NaN if the profile levels off below the cutoff, or can't be followed that far.
    """
    inside, outside, distance = 0.0, math.inf, min(1.0, room, to_zero / 2)
    last, last_root, is_bracketed = 0.0, 0.0, False
    for _ in range(_MOST_REFITS if room else 0):
        try:
            root = root_at(distance)
        except RStyleError:
            root = math.nan
        if abs(root - cutoff) < 1e-7 * cutoff or (distance == room and root < cutoff):
            return distance
        if root < cutoff:
            inside = distance
        else:
            outside, is_bracketed = distance, root > cutoff
        if inside > _FURTHEST or outside - inside < 1e-9 * inside:
            return distance if is_bracketed else math.nan
        slope = (root - last_root) / (distance - last)
        last, last_root = distance, root
        distance = last + (cutoff - root) / slope if slope > 0 else math.inf  # the secant
        if math.isinf(outside):
            distance = min(distance, 3 * inside, room)
            # A profile that bends may have a pole where the parameter is 0. Don't leap over it.
            if inside < 0.999 * to_zero and abs(root / (cutoff * inside) - 1) > 0.02:
                distance = min(distance, (inside + to_zero) / 2)
        elif not inside < distance < outside:
            distance = (inside + outside) / 2
    return math.nan if room else 0.0
