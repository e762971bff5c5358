"""Coordinate descent along a path of penalties (Friedman, Hastie and Tibshirani 2010).

glmnet stops short of the optimum, so its numbers depend on the order of the sweeps and on when
each loop ends. These kernels keep both.
"""

import math
from typing import NamedTuple

import numpy as np

from rstyle.core.arrays import Floats, Ints, Mask
from rstyle.models.penalized.elastic_net.problem import BINOMIAL, GAUSSIAN, POISSON, Problem
from rstyle.numerics.compiled import kernel

# The first automatic penalty, which stands for infinity.
HUGE = 9.9e35
LEAST_ALPHA = 1e-3
LEAST_PROBABILITY = 1e-9
LARGEST_LOGIT = math.log(1 / LEAST_PROBABILITY - 1)
LARGEST_EXPONENT = 700.0

# Where `State.counts` and `State.sums` keep each running figure.
ACTIVE, STRONG, PASSES, SOLVED, CYCLED = range(5)
INTERCEPT, LAST_INTERCEPT, EXPLAINED, WEIGHT = range(4)


class Plan(NamedTuple):
    """The penalties to visit, and when to stop."""

    lambdas: Floats  # if `automatic`, fractions of the largest, until the descent has found it
    automatic: bool
    thresh: float
    maxit: int
    fdev: float
    devmax: float
    mnlam: int
    dfmax: int
    cancelled: Mask  # another thread sets its one element to end the descent
    share_done: Floats  # and reads this one


class State(NamedTuple):
    """The descent's memory, and its results."""

    beta: Floats
    previous: Floats  # `beta` at the last step of IRLS
    curvature: Floats  # each column's weighted mean square, or -1 until it is needed
    norm: Floats
    gradient: Floats  # outside the strong set, a bound on |x'r| for the residual `checked`
    residual: Floats  # with a Gram matrix, X'r
    checked: Floats
    eta: Floats
    weights: Floats
    active: Ints  # the columns that were ever nonzero, in order of entry
    strong: Ints
    is_active: Mask
    is_strong: Mask
    counts: Ints
    sums: Floats
    intercepts: Floats
    slopes: Floats
    dev_ratio: Floats

    @staticmethod
    def start(problem: Problem, steps: int) -> "State":
        """The state of the null model."""
        p, x = len(problem.x), problem.x
        squares = x.diagonal().copy() if problem.gram else np.einsum("ji,ji->j", x, x)
        return State(
            beta=np.zeros(p),
            previous=np.zeros(p),
            curvature=squares,
            norm=np.sqrt(squares),
            gradient=np.full(p, HUGE),
            residual=problem.y.copy(),
            checked=np.zeros_like(problem.y),
            eta=problem.null_eta.copy(),
            weights=np.zeros_like(problem.weights),
            active=np.zeros(p, np.int64),
            strong=np.arange(p, dtype=np.int64),
            is_active=np.zeros(p, bool),
            is_strong=np.full(p, not problem.screened),
            counts=np.array([0, 0 if problem.screened else p, 0, 0, 0], np.int64),
            sums=np.zeros(4),
            intercepts=np.zeros(steps),
            slopes=np.zeros((steps, p)),
            dev_ratio=np.zeros(steps),
        )


@kernel
def descend(problem: Problem, plan: Plan, state: State) -> tuple[bool, float]:
    """Solve at each penalty in turn. Returns whether all converged, and the mean null deviance."""
    gaussian, lambdas, dev_ratio = problem.family == GAUSSIAN, plan.lambdas, state.dev_ratio
    null_deviance = 1.0
    if not gaussian:
        _update_irls_weights(problem, state)
        null_deviance = _deviance(problem, state)
    tolerance = plan.thresh * (1.0 if gaussian else null_deviance / 2)
    # glmnet renews only the gradients that it has screened out, and ridge screens out none.
    scaling_step = 0 if problem.screened and problem.alpha == 0 else min(1, len(lambdas) - 1)
    for step in range(len(lambdas)):
        if plan.automatic and step == scaling_step:
            largest = _largest_lambda(problem, state)
            for k in range(len(lambdas)):
                lambdas[k] *= largest
        lam = HUGE if plan.automatic and step == 0 else lambdas[step]
        _grow_strong_set(problem, state, 2 * lam - (lambdas[step - 1] if step else 0.0))
        # Once a Gaussian path has cycled its active set, each later penalty starts by doing so.
        cycling, solved = gaussian and state.counts[CYCLED] > 0, False
        while not solved:
            if not _sweep_to_convergence(problem, plan, state, lam, tolerance, cycling):
                return False, null_deviance
            cycling = False
            solved = gaussian or _update_irls_weights(problem, state) < tolerance
            solved = solved and not _grow_strong_set(problem, state, lam)

        for k in range(state.counts[ACTIVE]):
            state.slopes[step, state.active[k]] = state.beta[state.active[k]]
        state.intercepts[step] = state.sums[INTERCEPT]
        dev_ratio[step] = (
            state.sums[EXPLAINED] if gaussian else 1 - _deviance(problem, state) / null_deviance
        )
        if not math.isfinite(dev_ratio[step]):
            return False, null_deviance
        state.counts[SOLVED] += 1
        plan.share_done[0] = (step + 1) / len(lambdas)
        if plan.automatic and step + 1 >= plan.mnlam and step > 0:
            lag = max(plan.mnlam - 1, 1) if problem.family == POISSON else 1
            gain = dev_ratio[step] - dev_ratio[step - lag]
            relative_to = 1.0 if problem.family == BINOMIAL else dev_ratio[step]
            if problem.family == POISSON:
                relative_to *= 10
            if gain < plan.fdev * relative_to or dev_ratio[step] > plan.devmax:
                break
            if state.counts[ACTIVE] > plan.dfmax and np.count_nonzero(state.beta) > plan.dfmax:
                break
    return True, null_deviance


@kernel
def _sweep_to_convergence(
    problem: Problem, plan: Plan, state: State, lam: float, tolerance: float, cycling: bool
) -> bool:
    """Sweep the strong set until it is still, cycling the active set in between.

    Returns False if stopped first. The sweep is written in line, since on a small problem a call
    with all this state costs more than the sweep.
    """
    x, beta, residual = problem.x, state.beta, state.residual
    weights, eta, counts, sums = state.weights, state.eta, state.counts, state.sums
    n, lasso, ridge = len(residual), lam * problem.alpha, lam * (1 - problem.alpha)
    while counts[PASSES] < plan.maxit and not plan.cancelled[0]:
        counts[PASSES] += 1
        largest = 0.0
        for k in range(counts[ACTIVE if cycling else STRONG]):
            j = state.active[k] if cycling else state.strong[k]
            gradient = residual[j] if problem.gram else _inner_product(x, j, residual)
            threshold = lasso * problem.penalty[j]
            if beta[j] == 0 and abs(gradient) <= threshold:
                continue
            curvature = state.curvature[j]
            if curvature < 0:
                curvature = 0.0
                for i in range(n):
                    curvature += weights[i] * x[j, i] * x[j, i]
                state.curvature[j] = curvature
            target = gradient + curvature * beta[j]
            shrink = 1 / (curvature + ridge * problem.penalty[j])
            updated = math.copysign(max(abs(target) - threshold, 0.0), target) * shrink
            updated = min(max(updated, problem.lower[j]), problem.upper[j])
            if updated == beta[j]:
                continue
            change, beta[j] = updated - beta[j], updated
            if not state.is_active[j]:
                state.is_active[j], state.active[counts[ACTIVE]] = True, j
                counts[ACTIVE] += 1
            largest = max(largest, curvature * change * change)
            if problem.family == GAUSSIAN:
                sums[EXPLAINED] += change * (2 * gradient - change * curvature)
                for i in range(n):
                    residual[i] -= change * x[j, i]
            else:
                for i in range(n):
                    moved = change * x[j, i]
                    residual[i] -= moved * weights[i]
                    eta[i] += moved
        if problem.intercept:
            largest = max(largest, _move_intercept(residual, weights, eta, sums))
        if largest < tolerance and not cycling:
            return True
        cycling, counts[CYCLED] = largest >= tolerance, 1
    return False


@kernel
def _move_intercept(residual: Floats, weights: Floats, eta: Floats, sums: Floats) -> float:
    change = 0.0
    for i in range(len(residual)):
        change += residual[i]
    change /= sums[WEIGHT]
    for i in range(len(residual)):
        residual[i] -= change * weights[i]
        eta[i] += change
    sums[INTERCEPT] += change
    return sums[WEIGHT] * change * change


@kernel
def _grow_strong_set(problem: Problem, state: State, level: float) -> bool:
    """Add to the strong set each column whose gradient passes `level`. Returns whether any did.

    This is the strong rule before a solve and the KKT check after it (Tibshirani et al. 2012).
    Most inner products are skipped: if r = c r0 + e, then |x'r| <= |c| |x'r0| + |x| |e|.
    """
    residual, checked, gradient = state.residual, state.checked, state.gradient
    if state.counts[STRONG] == len(gradient):
        return False
    along, length, drift = 0.0, 1e-300, 0.0
    for i in range(len(residual)):
        along += residual[i] * checked[i]
        length += checked[i] * checked[i]
    along /= length
    for i in range(len(residual)):
        drift += (residual[i] - along * checked[i]) ** 2
        checked[i] = residual[i]
    drift, count = math.sqrt(drift), 0
    for j in range(len(gradient)):
        if not state.is_strong[j]:
            limit = level * problem.alpha * problem.penalty[j]
            gradient[j] = abs(along) * gradient[j] + state.norm[j] * drift
            if problem.gram or gradient[j] > limit:
                gradient[j] = abs(
                    residual[j] if problem.gram else _inner_product(problem.x, j, residual)
                )
            state.is_strong[j] = gradient[j] > limit
        if state.is_strong[j]:
            state.strong[count] = j
            count += 1
    grew = count > state.counts[STRONG]
    state.counts[STRONG] = count
    return grew


@kernel
def _largest_lambda(problem: Problem, state: State) -> float:
    """The smallest penalty at which every penalized coefficient is zero."""
    largest = 0.0
    for j in range(len(problem.penalty)):
        if problem.penalty[j] > 0:
            gradient = (
                state.residual[j] if problem.gram else _inner_product(problem.x, j, state.residual)
            )
            largest = max(largest, abs(gradient) / problem.penalty[j])
    return largest / max(problem.alpha, LEAST_ALPHA)


@kernel
def _update_irls_weights(problem: Problem, state: State) -> float:
    """Renew the quadratic approximation. Returns the largest change since the last one."""
    total = 0.0
    for i in range(len(state.eta)):
        eta = state.eta[i]
        if problem.family == POISSON:
            mean = variance = math.exp(min(eta, LARGEST_EXPONENT))
        else:
            mean = 1 / (1 + math.exp(-eta)) if abs(eta) <= LARGEST_LOGIT else 1.0 * (eta > 0)
            variance = mean * (1 - mean)
        state.weights[i] = problem.weights[i] * variance
        state.residual[i] = problem.weights[i] * (problem.y[i] - mean)
        total += state.weights[i]
    largest = total * (state.sums[INTERCEPT] - state.sums[LAST_INTERCEPT]) ** 2
    state.sums[WEIGHT], state.sums[LAST_INTERCEPT] = total, state.sums[INTERCEPT]
    for j in range(len(state.beta)):
        largest = max(largest, state.curvature[j] * (state.beta[j] - state.previous[j]) ** 2)
        state.previous[j], state.curvature[j] = state.beta[j], -1.0
    return largest


@kernel
def _deviance(problem: Problem, state: State) -> float:
    loss = 0.0
    for i in range(len(state.eta)):
        eta = state.eta[i]
        if problem.family == POISSON:
            loss += state.weights[i] - problem.weights[i] * problem.y[i] * eta
        else:
            eta = min(max(eta, -LARGEST_LOGIT), LARGEST_LOGIT)
            loss += problem.weights[i] * (math.log(1 + math.exp(eta)) - problem.y[i] * eta)
    return 2 * (loss - problem.saturated_loss)


@kernel
def _inner_product(x: Floats, j: int, residual: Floats) -> float:
    product = 0.0
    for i in range(len(residual)):
        product += x[j, i] * residual[i]
    return product
