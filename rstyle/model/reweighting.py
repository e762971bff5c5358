"""Iteratively reweighted least squares, with R's start, stopping rule and step halving."""

import contextlib
import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.design.block import Block
from rstyle.design.frame import ModelFrame
from rstyle.model.family import Family, total_weight, weighted_sum
from rstyle.model.model import Inference, Method, Model
from rstyle.numerics.least_squares import Solution, solve
from rstyle.numerics.triangle import of_columns

_MOST_HALVINGS = 40
_NOISE = 1e-7  # a rise in deviance that is too small to count


class Control(NamedTuple):
    epsilon: float = 1e-8
    maxit: int = 25


@dataclass(frozen=True, eq=False)
class Reweighted(Method):
    """The record of the iteration. As in R, the covariance comes from its last weighted solve,
    whose weights are those of the estimate before the last."""

    residual_type = "deviance"

    previous: Floats | None  # that estimate; None for the family's first guess
    last_gain: float  # in deviance, by the last step
    iterations: int
    converged: bool
    boundary: bool  # whether a step left the range of the mean, and was halved
    control: Control

    def working_weights(self, fit: Model, block: Block) -> Floats:
        with np.errstate(all="ignore"):
            return linearised(fit.family, self.previous, block)[1]


class Estimates(NamedTuple):
    """The last three fields of a `Model`."""

    beta: Floats
    method: Reweighted
    inference: Inference


def _eta(family: Family, beta: Floats | None, block: Block) -> Floats:
    return family.linking.of(family.first_guess(block)) if beta is None else block.linear(beta)


def linearised(family: Family, beta: Floats | None, block: Block) -> tuple[Floats, Floats]:
    """The working response and weights at an estimate."""
    eta = _eta(family, beta, block)
    mu, slope = family.linking.mean_and_slope(eta)
    target, weights = eta + (block.y - mu) / slope, slope * slope / family.variance(mu)
    if block.weights is None:
        return target, weights
    absent = block.weights == 0
    return np.where(absent, 0.0, target), np.where(absent, 0.0, weights * block.weights)


def _deviance(family: Family, beta: Floats | None, block: Block) -> float:
    """NaN where the estimate is out of the link's or the family's range."""
    eta = _eta(family, beta, block)
    mu = family.linking.inverse(eta)
    if family.linking.name not in family.safe_links:
        present = slice(None) if block.weights is None else block.weights > 0
        if not (family.linking.allows(eta[present]) and family.allows(mu[present])):
            return math.nan
    return family.deviance(block, mu)


def _step(
    frame: ModelFrame,
    family: Family,
    beta: Floats | None,
    tol: float,
    held: tuple[int, float] | None,
) -> tuple[Solution, Floats]:
    triangle = frame.triangle(functools.partial(linearised, family, beta))
    if not math.isfinite(triangle[-1, -1] + triangle[0, 0]):
        raise _no_estimate(family, "The iteration diverged")
    intercept = frame.design.terms.intercept
    if held is None:
        solution = solve(triangle, tol, intercept)
        return solution, solution.coefficients
    column, value = held
    triangle[:, -1] -= value * triangle[:, column]
    free = [j for j in range(triangle.shape[1] - 1) if j != column]
    solution = solve(of_columns(triangle, free), tol, intercept and column > 0)
    beta = np.full(len(free) + 1, value)
    beta[free] = solution.coefficients
    return solution, beta


def _no_estimate(family: Family, what: str) -> RStyleError:
    return RStyleError(
        f"{what} for the {family.name} family with the {family.link} link. "
        "Give coefficients that keep the means in range as start=, or use another link."
    )


def reweight(
    frame: ModelFrame,
    family: Family,
    control: Control,
    start: Floats | None = None,
    held: tuple[int, float] | None = None,
    downhill: bool = False,
) -> Estimates:
    """Maximise the likelihood. `held` is a column and the value at which its coefficient stays.

    If `downhill`, a step is halved for as long as that lowers the deviance.
    """
    with np.errstate(all="ignore"):
        estimates, overshot = _iterate(frame, family, control, start, held, downhill)
        if downhill or not overshot:
            return estimates
        # R's full steps can run away, and stop at nonsense once the links clamp every mean.
        if start is None:
            start = np.zeros(len(estimates.beta))
            if frame.design.terms.intercept:
                start[0] = family.linking.of(np.array([mean_response(frame)]))[0]
        with contextlib.suppress(RStyleError):  # that start may lie outside the link's range
            careful = _iterate(frame, family, control, start, held, downhill=True)[0]
            return min(estimates, careful, key=lambda each: each.method.deviance)
        return estimates._replace(method=replace(estimates.method, converged=False))


def _iterate(
    frame: ModelFrame,
    family: Family,
    control: Control,
    beta: Floats | None,
    held: tuple[int, float] | None,
    downhill: bool,
) -> tuple[Estimates, bool]:
    """The estimates, and whether overshooting spoiled them."""

    def deviance_at(beta: Floats | None) -> float:
        return frame.total(functools.partial(_deviance, family, beta))

    empty = not frame.design.layout.names
    beta = np.empty(0) if empty else beta
    deviance, halved, boundary, rose = deviance_at(beta), False, False, False
    if not math.isfinite(deviance):
        raise _no_estimate(family, "There is no valid starting point")
    least = deviance if beta is not None and held is None else math.inf  # of any true estimate
    for iteration in range(1, control.maxit + 1):  # noqa: B007
        previous, before = beta, deviance
        solution, beta = _step(frame, family, previous, min(1e-7, control.epsilon / 1000), held)
        ceiling = least * (1 + _NOISE) + _NOISE
        if not math.isfinite(deviance := deviance_at(beta)) and previous is not None:
            beta, deviance = _halve(
                deviance_at, previous, beta, lambda now, _: not math.isfinite(now)
            )
            halved = boundary = True
        if not math.isfinite(deviance):
            raise _no_estimate(family, "No valid coefficients were found")
        if downhill and previous is not None:
            beta, deviance = _halve(
                deviance_at, previous, beta, functools.partial(_too_far, ceiling)
            )
            halved = True
        rose = rose or deviance > ceiling
        least, gain = min(least, deviance), abs(deviance - before)
        meets_rule = gain / (abs(deviance) + 0.1) < control.epsilon
        converged = meets_rule and _has_settled(family, gain, deviance, previous, beta)
        if converged:
            break
    assert beta is not None
    if halved and held is None:
        beta = np.where(np.isnan(solution.coefficients), np.nan, beta)
    method = Reweighted(
        deviance, previous, gain, 0 if empty else iteration, converged, boundary, control
    )
    overshot = deviance > ceiling or (rose and not converged)
    return Estimates(beta, method, _inference(frame, family, solution, beta, previous)), overshot


def _halve(
    deviance_at: Callable[[Floats], float],
    origin: Floats,
    beta: Floats,
    too_far: Callable[[float, float], bool],
) -> tuple[Floats, float]:
    """Halve a step while it goes `too_far`, by its deviance and that of its half."""
    deviance = deviance_at(beta)
    for _ in range(_MOST_HALVINGS):
        half = np.nan_to_num([beta, origin]).sum(axis=0) / 2
        if not too_far(deviance, at_half := deviance_at(half)):
            break
        beta, deviance = half, at_half
    return beta, deviance


def _too_far(ceiling: float, deviance: float, at_half: float) -> bool:
    return not deviance <= ceiling or at_half < deviance * (1 - 1e-12)


def _has_settled(
    family: Family, gain: float, deviance: float, previous: Floats | None, beta: Floats
) -> bool:
    """The 0.1 in R's rule stops at once if the response's units make the deviance tiny."""
    if family.edges or gain <= 1e-5 * deviance or family.is_least_squares:
        return True
    return previous is not None and np.allclose(
        beta, previous, 1e-7, 1e-12 * np.nanmax(abs(beta), initial=0), equal_nan=True
    )


def _inference(
    frame: ModelFrame, family: Family, solution: Solution, beta: Floats, previous: Floats | None
) -> Inference:
    if not family.has_dispersion:
        return Inference(solution, 1.0, math.inf)
    df = frame.nobs - solution.rank
    pearson = frame.total(functools.partial(_pearson, family, beta, previous))
    return Inference(solution, pearson / df if df else math.nan, df)


def _pearson(family: Family, beta: Floats, previous: Floats | None, block: Block) -> float:
    weights = linearised(family, previous, block)[1]
    residuals = linearised(family, beta, block)[0] - block.linear(beta)
    return float(weights @ np.where(weights > 0, residuals, 0.0) ** 2)


def mean_response(frame: ModelFrame) -> float:
    total, weight = frame.total(lambda b: np.array([weighted_sum(b, b.y), total_weight(b)]))
    return total / weight


def control_of(fit: Model) -> Control:
    return fit.method.control if isinstance(fit.method, Reweighted) else Control()
