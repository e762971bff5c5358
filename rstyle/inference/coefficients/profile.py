"""Profile-likelihood intervals, on R's grid so that they have R's digits."""

import math

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.core.progress import progress
from rstyle.fit.capabilities import Profiled
from rstyle.numerics.interpolation import cubic_spline
from rstyle.numerics.significance import critical_value

_STEPS_TO_REACH = 5  # if the likelihood were normal
_MOST_STEPS = 9


def profile_intervals(fit: Profiled, columns: list[int], level: float) -> Floats:
    """For each column, where the signed root of the rise in deviance meets the normal quantiles."""
    covariance = fit.covariance
    errors = covariance.standard_errors(len(fit.estimates))
    grid_df = covariance.df - (len(errors) - fit.rank)  # R's grid charges for aliased columns
    reach = critical_value(1 - (1 - level) / 4, grid_df if grid_df > 0 else covariance.df)
    cutoffs = critical_value(level, math.inf) * np.array([-1, 1])
    bounds, open_ended = np.full((len(columns), 2), np.nan), []
    for row, column in enumerate(progress(columns, "Profiling")):
        if (limits := fit.profile_limits(column, level)) is not None:
            bounds[row] = limits
        elif 0 < (stride := errors[column] * reach / _STEPS_TO_REACH) < math.inf:
            bounds[row] = _crossings(fit, column, stride, reach, cutoffs)
        if column in covariance.kept and np.isnan(bounds[row]).any():
            open_ended.append(fit.parameter_names[column])
    if open_ended:
        warn(
            f"The profile likelihood gives no bound for {listing(open_ended)}, as happens where it "
            "levels off, under separation, or at the edge of the mean's range. Those bounds are NA."
        )
    return bounds


def _crossings(fit: Profiled, column: int, stride: float, reach: float, cutoffs: Floats) -> Floats:
    below, above = (_walk(fit, column, sign * stride, reach) for sign in (-1, 1))
    values, roots = np.array([*below[::-1], (fit.estimates[column], 0.0), *above]).T
    # A spline says nothing about a profile that falls back, or that one step has leapt over.
    leapt = any(abs(root) > reach for _, root in below[:1] + above[:1])
    if len(values) < 2 or leapt or (np.diff(roots) <= 0).any():
        return np.full(2, np.nan)
    grid = np.linspace(values[0], values[-1], 3 * len(values))
    curve = cubic_spline(values, roots, grid)
    order = curve.argsort(kind="stable")
    return np.interp(cutoffs, curve[order], grid[order], np.nan, np.nan)


def _walk(fit: Profiled, column: int, stride: float, reach: float) -> list[tuple[float, float]]:
    """Hold a coefficient ever further from its estimate, until the signed root passes `reach`."""
    beta, root = fit.estimates, fit.covariance.spread(fit.covariance.factor, len(fit.estimates))
    direction = root @ root[column]
    move = stride * direction / direction[column]
    points = []
    for step in range(1, _MOST_STEPS + 1):
        value = float(fit.estimates[column] + step * stride)
        last = beta
        try:
            beta, deviance = fit.holding(column, value, last, last + move)
        except RStyleError:
            break
        move, rise = beta - last, (deviance - fit.residual_deviance) / fit.dispersion
        out_of_range = not math.isclose(beta[column], value, abs_tol=1e-6 * abs(stride))
        if out_of_range or rise < -1e-3:
            break
        points.append((value, math.copysign(math.sqrt(max(rise, 0)), stride)))
        if abs(points[-1][1]) >= reach:
            break
    return points
