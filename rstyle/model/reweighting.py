"""Iteratively reweighted least squares, with R's start, stopping rule and step halving."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.design.frame import Block, ModelFrame
from rstyle.model.family import Family, total_weight, weighted_sum
from rstyle.model.model import Inference, Method, Model
from rstyle.solvers.least_squares import Solution, solve

M = TypeVar("M", bound=Model)


class Control(NamedTuple):
    epsilon: float = 1e-8
    maxit: int = 25


@dataclass(frozen=True, eq=False)
class Reweighted(Method):
    """The record of the iteration. As in R, the covariance comes from its last weighted solve,
    whose weights are those of the estimate before the last."""

    residual_type = "deviance"

    previous: Floats | None  # that estimate; None for the family's first guess
    iterations: int
    converged: bool
    boundary: bool  # whether a step had to be halved
    control: Control

    def working_weights(self, fit: Model, block: Block) -> Floats:
        with np.errstate(all="ignore"):
            return _working(fit.family, self.previous, block)[1]


class Estimates(NamedTuple):
    """The last three fields of a `Model`."""

    beta: Floats
    method: Reweighted
    inference: Inference


def _eta(family: Family, beta: Floats | None, block: Block) -> Floats:
    return family.linking.of(family.first_guess(block)) if beta is None else block.linear(beta)


def _working(family: Family, beta: Floats | None, block: Block) -> tuple[Floats, Floats]:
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
    triangle = frame.triangle(functools.partial(_working, family, beta))
    if not math.isfinite(triangle[-1, -1] + triangle[0, 0]):
        raise _no_estimate(family, "The iteration diverged")
    intercept = frame.design.terms.intercept
    if held is None:
        solution = solve(triangle, tol, intercept)
        return solution, solution.coefficients
    column, value = held
    triangle[:, -1] -= value * triangle[:, column]
    triangle[:, column] = 0.0  # which makes it aliased
    solution = solve(triangle, tol, intercept and column > 0)
    return solution, np.where(
        np.arange(len(solution.coefficients)) == column, value, solution.coefficients
    )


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
) -> Estimates:
    """Maximise the likelihood. `held` is a column and the value at which its coefficient stays."""
    with np.errstate(all="ignore"):
        return _iterate(frame, family, control, start, held)


def _iterate(
    frame: ModelFrame,
    family: Family,
    control: Control,
    beta: Floats | None,
    held: tuple[int, float] | None,
) -> Estimates:
    def deviance_at(beta: Floats | None) -> float:
        return frame.total(functools.partial(_deviance, family, beta))

    empty = not frame.design.layout.names
    beta = np.empty(0) if empty else beta
    deviance, boundary = deviance_at(beta), False
    if not math.isfinite(deviance):
        raise _no_estimate(family, "There is no valid starting point")
    for iteration in range(1, control.maxit + 1):  # noqa: B007
        previous, before = beta, deviance
        solution, beta = _step(frame, family, previous, min(1e-7, control.epsilon / 1000), held)
        for _ in range(control.maxit + 1):
            if math.isfinite(deviance := deviance_at(beta)) or previous is None:
                break
            beta, boundary = (np.nan_to_num(beta) + np.nan_to_num(previous)) / 2, True
        if not math.isfinite(deviance):
            raise _no_estimate(family, "No valid coefficients were found")
        if converged := abs(deviance - before) / (abs(deviance) + 0.1) < control.epsilon:
            break
    assert beta is not None
    if boundary and held is None:
        beta = np.where(np.isnan(solution.coefficients), np.nan, beta)
    method = Reweighted(deviance, previous, 0 if empty else iteration, converged, boundary, control)
    if not family.has_dispersion:
        return Estimates(beta, method, Inference(solution, 1.0, math.inf))
    df = frame.nobs - solution.rank
    pearson = frame.total(functools.partial(_pearson, family, beta, previous))
    return Estimates(beta, method, Inference(solution, pearson / df if df else math.nan, df))


def _pearson(family: Family, beta: Floats, previous: Floats | None, block: Block) -> float:
    weights = _working(family, previous, block)[1]
    residuals = _working(family, beta, block)[0] - block.linear(beta)
    return float(weights @ np.where(weights > 0, residuals, 0.0) ** 2)


def control_of(fit: Model) -> Control:
    return fit.method.control if isinstance(fit.method, Reweighted) else Control()


def submodel(fit: M, columns: Sequence[int] | Ints) -> M:
    """A glm fitted again, on the same rows, with only these columns of its design."""
    frame = fit.frame.with_columns(columns)
    beta, method, inference = reweight(frame, fit.family, control_of(fit))
    return replace(fit, frame=frame, beta=beta, method=method, inference=inference)


def null_deviance(fit: Model) -> float:
    """The deviance of the intercept alone, or of nothing, beside the offset."""
    family, frame, intercept = fit.family, fit.frame, fit.layout.terms.intercept
    if intercept and frame.design.offset_keys:
        return submodel(fit, [0]).method.deviance
    with np.errstate(all="ignore"):
        if not intercept:
            zero = np.zeros(len(fit.beta))
            return frame.total(lambda b: family.deviance(b, family.linking.inverse(b.linear(zero))))
        total, weight = frame.total(lambda b: np.array([weighted_sum(b, b.y), total_weight(b)]))
        return frame.total(
            lambda block: family.deviance(block, np.full(block.size, total / weight))
        )


def score_statistic(smaller: Model, larger: ModelFrame) -> float:
    """Rao's statistic, before dividing by the dispersion: what the larger design explains of the
    smaller model's working residuals."""

    def working(block: Block) -> Any:
        residuals = _working(smaller.family, smaller.beta, block)[0] - smaller.eta(block)
        return np.column_stack([residuals, block.or_ones(smaller.working_weights(block))])

    with np.errstate(all="ignore"):
        residuals, weights = smaller.frame.collect(working).T
    triangle = larger.triangle(
        lambda b: (residuals[b.rows] + (0 if b.offset is None else b.offset), weights[b.rows])
    )
    intercept = larger.design.terms.intercept
    effects = solve(triangle, 1e-11, intercept).effects[int(intercept) :]
    return float(effects @ effects)
