"""Profile-likelihood intervals, on R's grid so that they have R's digits."""

import math
from dataclasses import replace

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.model.model import Model
from rstyle.model.reweighting import control_of, reweight
from rstyle.solvers.interpolation import cubic_spline
from rstyle.solvers.significance import critical_value

_STEPS_TO_REACH = 5  # if the likelihood were normal
_MOST_STEPS = 9


def profile_intervals(fit: Model, columns: list[int], level: float) -> Floats:
    """For each column, where the signed root of the rise in deviance meets the normal quantiles."""
    inference = fit.inference_for("confint")
    kept = inference.solution.kept.tolist()
    errors = np.linalg.norm(inference.root, axis=1)
    reach = critical_value(1 - (1 - level) / 4, inference.df)
    cutoffs = critical_value(level, math.inf) * np.array([-1, 1])
    bounds = np.full((len(columns), 2), np.nan)
    # An aliased column must go, or it would make up for the one that is held.
    reduced = (
        fit
        if len(kept) == len(fit.beta)
        else replace(fit, frame=fit.frame.with_columns(kept), beta=fit.beta[kept])
    )
    for row, column in enumerate(columns):
        if (
            column in kept
            and 0 < (stride := errors[kept.index(column)] * reach / _STEPS_TO_REACH) < math.inf
        ):
            below, above = (
                _walk(reduced, kept.index(column), sign * stride, reach) for sign in (-1, 1)
            )
            values, roots = np.array([*below[::-1], (fit.beta[column], 0.0), *above]).T
            if len(values) > 1:
                grid = np.linspace(values[0], values[-1], 3 * len(values))
                curve = cubic_spline(values, roots, grid)
                order = curve.argsort(kind="stable")
                bounds[row] = np.interp(cutoffs, curve[order], grid[order], np.nan, np.nan)
    return bounds


def _walk(fit: Model, column: int, stride: float, reach: float) -> list[tuple[float, float]]:
    """Hold a coefficient ever further from its estimate, until the signed root passes `reach`."""
    dispersion, beta = fit.inference_for("confint").dispersion, fit.beta
    points = []
    for step in range(1, _MOST_STEPS + 1):
        value = float(fit.beta[column] + step * stride)
        try:
            beta, method, _ = reweight(
                fit.frame, fit.family, control_of(fit), beta, (column, value)
            )
        except RStyleError:
            break
        rise = (method.deviance - fit.method.deviance) / dispersion
        if rise < -1e-3:
            raise RStyleError(
                "The profile found a better fit, so the glm had not converged. Raise maxit=."
            )
        if not math.isclose(
            beta[column], value, abs_tol=1e-6 * abs(stride)
        ):  # out of the link's range
            break
        points.append((value, math.copysign(math.sqrt(max(rise, 0)), stride)))
        if abs(points[-1][1]) >= reach:
            break
    return points
