"""The optimum at one penalty, to full precision.

Coordinate descent comes close, and Newton's method finishes: with the signs of the nonzero
coefficients held, and those at a limit left there, the objective is smooth.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.core.progress import progress
from rstyle.models.penalized.elastic_net.path import descend_through
from rstyle.models.penalized.elastic_net.problem import (
    GAUSSIAN,
    Observations,
    Problem,
    Settings,
    inverse_link,
    standardized,
    variance,
)
from rstyle.models.penalized.elastic_net.workers import run_jobs
from rstyle.numerics.moments import Moments

WARM_STARTS = 12
WARM_THRESH = 1e-9
# Added to the Hessian's diagonal, in proportion, so that dependent columns leave it invertible.
DAMPING = 1e-13
# A gradient counts as zero at this share of its column's length times the response's.
TOLERANCE = 1e-12
# Large coefficients that cancel blur it further, by this share of their size.
ROUNDING = 1e-15
# After a Newton step that gains so little, the next would be lost in rounding.
LEAST_GAIN = 1e-19
# Under separation the gain vanishes too, but the linear predictor keeps moving.
LEAST_STRIDE = 1e-5
# Beyond those that add or drop a column. Only a fit with no optimum needs so many.
MOST_STEPS = 100


def optimum(data: Observations | Moments, settings: Settings, lam: float) -> Floats:
    """The intercept and slopes that minimise the penalized deviance, in the data's units."""
    problem, scaling = standardized(data, settings)
    unpenalized = np.count_nonzero(scaling.x_factor[lam * problem.penalty == 0])
    if unpenalized + settings.intercept > scaling.rows:
        raise RStyleError(
            f"{unpenalized} columns with no penalty have no single best fit to {scaling.rows} "
            "rows. Choose a positive lambda."
        )
    lam /= scaling.y_scale
    start: Floats = np.zeros(len(problem.x) + problem.intercept)
    if problem.alpha * lam > 0 or problem.family != GAUSSIAN:
        start = _warm_start(problem, settings, lam)
    with np.errstate(over="ignore", invalid="ignore"):  # steps that diverge end in a refusal
        beta = _newton(problem, lam, start)
    intercept = beta[-1] if problem.intercept else 0.0
    return np.append(*scaling.restore(intercept, beta[: len(problem.x)]))


def _warm_start(problem: Problem, settings: Settings, lam: float) -> Floats:
    from rstyle.models.penalized.elastic_net.descent import SOLVED

    largest = np.abs(_Loss(problem, np.zeros(len(problem.x))).gradient).max()
    top = max(largest / max(problem.alpha, 0.01), lam, 1e-300)
    lambdas = np.append(np.geomspace(top, max(lam, top * 1e-4), WARM_STARTS), lam)
    warm = replace(settings, lambdas=lambdas, thresh=WARM_THRESH, maxit=Settings.maxit)
    job = partial(descend_through, problem, lambdas, warm)
    ((state, _, _),) = run_jobs([job], "glmnet", problem.x.size * warm.maxit)
    last = state.counts[SOLVED] - 1
    slopes = state.slopes[last]
    return np.append(slopes, state.intercepts[last]) if problem.intercept else slopes


class _Loss:
    """The unpenalized half of the objective, near `beta`."""

    def __init__(self, problem: Problem, beta: Floats) -> None:
        self.problem, x = problem, problem.x
        self.weights: Floats = np.ones(x.shape[1])
        if problem.gram:
            self.gradient = x @ beta - problem.y
        elif problem.family == GAUSSIAN:
            self.gradient = x @ (beta @ x - problem.y)
        else:
            self.eta = problem.null_eta + beta @ x
            mu = inverse_link(problem.family, self.eta)
            self.weights = problem.weights * variance(problem.family, mu)
            self.gradient = x @ (problem.weights * (mu - problem.y))

    def solve(self, free: Ints, ridge: Floats, gradient: Floats) -> Floats:
        """Newton's step for the `free` coefficients."""
        if self.problem.gram:
            hessian = self.problem.x[np.ix_(free, free)]
        else:
            x = self.problem.x[free] * np.sqrt(self.weights)
            if np.count_nonzero(ridge) > x.shape[1]:
                return -_solve_wide(x, ridge, gradient)
            hessian = x @ x.T
        hessian[np.diag_indices(len(free))] += ridge + DAMPING * hessian.diagonal() + 1e-300
        return -np.linalg.solve(hessian, gradient)

    def stride(self, step: Floats) -> float:
        """The step's length, where 1 is as far as the quadratic approximation is trusted."""
        if self.problem.family == GAUSSIAN:
            return 0.0
        return float(np.max(np.abs(step @ self.problem.x) / (1 + np.abs(self.eta) / 2)))


def _solve_wide(x: Floats, ridge: Floats, right: Floats) -> Floats:
    """Solve (x x' + diag(ridge)) b = right through u = x'b, which has one entry a row of data."""
    held, n = ridge > 0, x.shape[1]
    shrunk, loose = x[held] / ridge[held, None], x[~held]
    damping = np.diag(DAMPING * (loose**2).sum(axis=1))
    system = np.block([[np.eye(n) + x[held].T @ shrunk, -loose.T], [loose, damping]])
    solved = np.linalg.solve(system, np.append(right[held] @ shrunk, right[~held]))
    b = np.empty_like(right)
    b[held], b[~held] = right[held] / ridge[held] - shrunk @ solved[:n], solved[n:]
    return b


def _newton(problem: Problem, lam: float, beta: Floats) -> Floats:
    if problem.intercept:
        x = np.vstack([problem.x, np.ones(problem.x.shape[1])])
        lower, upper = np.append(problem.lower, -np.inf), np.append(problem.upper, np.inf)
        penalty = np.append(problem.penalty, 0.0)
        problem = problem._replace(x=x, penalty=penalty, lower=lower, upper=upper)
    lasso, ridge = np.outer([problem.alpha, 1 - problem.alpha], lam * problem.penalty)
    norm = np.sqrt(problem.mean_squares())
    size = 1.0 if problem.family == GAUSSIAN else np.sqrt(problem.weights @ problem.y**2)
    steps, settled = 0, False
    for _ in progress(iter(range(MOST_STEPS * len(beta))), "Newton steps"):
        loss, sign = _Loss(problem, beta), np.sign(beta)
        gradient = loss.gradient + ridge * beta
        tolerance = norm * (TOLERANCE * size + ROUNDING * (norm @ np.abs(beta)))
        can_fall, can_rise = beta > problem.lower, beta < problem.upper
        free = (norm > 0) & ((beta != 0) | (lasso == 0)) & can_fall & can_rise
        if settled:
            by_falling = can_fall * (gradient + np.where(beta > 0, lasso, -lasso))
            by_rising = can_rise * (np.where(beta < 0, lasso, -lasso) - gradient)
            excess = np.where(free, 0, np.maximum(by_falling, by_rising) - tolerance)
            entering = np.argmax(excess)
            if excess[entering] <= 0:
                return beta
            free[entering], sign[entering], steps = (
                True,
                sign[entering] or -np.sign(gradient[entering]),
                0,
            )
        gradient += lasso * sign
        step = np.zeros_like(beta)
        step[free] = loss.solve(np.flatnonzero(free), ridge[free], gradient[free])
        stride = loss.stride(step)
        step /= max(stride, 1.0)
        # The step ends where the first coefficient would change sign, or pass a limit.
        floor = np.where(lasso * sign > 0, 0.0, problem.lower)
        ceiling = np.where(lasso * sign < 0, 0.0, problem.upper)
        if len(crossing := np.flatnonzero((beta + step < floor) | (beta + step > ceiling))):
            ends = np.where(step < 0, floor, ceiling)[crossing]
            shares = (ends - beta[crossing]) / step[crossing]
            first = np.argmin(shares)
            beta = (beta + step * shares[first]).clip(floor, ceiling)
            beta[crossing[first]], settled = ends[first], False
            continue
        beta, steps = beta + step, steps + 1
        flat = (np.abs(gradient) <= tolerance)[free].all()
        settled = stride < LEAST_STRIDE and (flat or abs(gradient @ step) <= LEAST_GAIN * size)
        if steps > MOST_STEPS:
            break
    raise RStyleError(
        "No optimum can be found at this lambda: the predictors separate the response, or are too "
        "nearly dependent. Choose a larger lambda, and a positive penalty_factor for each column."
    )
