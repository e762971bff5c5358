"""The simplex method for a quantile, after Barrodale and Roberts (1973), compiled.

`x` is the design as columns by rows, nearly orthonormal. A vertex is held in four arrays:

basis: the rows that the fit passes through. -1 marks a coefficient that is not yet in the fit.
edges: row k is the change in the coefficients that raises the fit by 1 at basis[k] alone.
residuals: of every row.
scores: tau for a row above the fit, tau - 1 for one below, and 0 in the basis. A row that ties
    with the fit keeps the side that it was given.
"""

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.numerics.compiled import kernel

UNBOUNDED = -1
_TIE = 1e-9


@kernel
def descend(
    x: Floats,
    tau: float,
    tilt: Floats,
    basis: Ints,
    edges: Floats,
    residuals: Floats,
    scores: Floats,
    most: int,
) -> int:
    """Minimise the loss less `tilt` times the coefficients. Returns the number of pivots."""
    p, n = x.shape
    pull, rates = np.empty(p), np.empty(n)
    steps, sizes = np.empty(n), np.empty(n)
    for pivots in range(most):
        _pull(x, scores, tilt, pull)
        k, sign, fall = _steepest(tau, pull, basis, edges)
        if k < 0:
            return pivots
        flat = _flat(edges[k])
        _rates(x, edges[k], sign, rates)
        count = _crossings(residuals, scores, rates, steps, sizes)
        if not count and fall <= flat:  # a new coefficient on level ground may go either way
            sign = -sign
            _rates(x, edges[k], sign, rates)
            count = _crossings(residuals, scores, rates, steps, sizes)
        step, fall = _weighted_quantile(steps, sizes, count, fall - flat)
        if step == np.inf:
            return UNBOUNDED
        # The rows that the fit passes change sides, and the one at which it stops joins the basis.
        row = -1
        for i in range(n):
            reached = _step_to(residuals[i], scores[i], rates[i])
            if reached <= step:
                if reached == step:
                    if row >= 0 and fall <= 0:
                        continue
                    row, fall = i, fall - abs(rates[i])
                scores[i] = tau - 1 if scores[i] > 0 else tau
        _pivot(x, tau, basis, edges, residuals, scores, rates, k, sign, row, step)
    return most


@kernel
def descend_each(
    x: Floats, y: Floats, r: Floats, tau: float, rows: Ints, weights: Floats, bases: Ints
) -> None:
    """The basis of each resample of rows and weights, from zero. It is -1 where none was found."""
    p, size = len(x), rows.shape[1]
    own, edges, level = np.empty((p, size)), np.empty((p, p)), np.zeros(p)
    residuals, scores, most = np.empty(size), np.empty(size), 50 + 10 * p
    for b in range(len(rows)):
        for i in range(size):
            residuals[i] = y[rows[b, i]] * weights[b, i]
            scores[i] = tau - 1 if residuals[i] < 0 else tau
        for j in range(p):
            bases[b, j] = -1
            for k in range(p):
                edges[j, k] = r[k, j]
            for i in range(size):
                own[j, i] = x[j, rows[b, i]] * weights[b, i]
        if not 0 <= descend(own, tau, level, bases[b], edges, residuals, scores, most) < most:
            bases[b, 0] = -1


@kernel
def rank_limit(
    x: Floats,
    tau: float,
    aim: Floats,
    critical: float,
    basis: Ints,
    edges: Floats,
    residuals: Floats,
    scores: Floats,
) -> float:
    """How far `aim` times the coefficients can rise before the rank test rejects (Koenker 1994).

    The test's statistic is the tilt along `aim` under which a vertex is best, so the tilt grows
    and the vertex follows. As in quantreg, the limit is interpolated between the last two vertices
    that are accepted, each placed at the tilt that ends it.
    """
    p, n = x.shape
    pull, rates, level = np.empty(p), np.empty(n), np.zeros(p)
    rise = last_rise = last_tilt = 0.0
    for _ in range(50 * n):
        _pull(x, scores, level, pull)
        k, chosen, tilt = -1, 0.0, np.inf
        for j in range(p):
            along = _dot(aim, edges[j])
            if abs(along) > _flat(edges[j]):
                turn = ((1 - tau if along > 0 else -tau) - _dot(pull, edges[j])) / along
                # Edges tie when tau times the rows is whole. Rounding must not choose between them.
                if turn < tilt + (_TIE if along > chosen + _TIE * abs(chosen) else -_TIE):
                    k, chosen, tilt = j, along, turn
        sign = np.sign(chosen)
        _rates(x, edges[k], sign, rates)
        row, step = -1, np.inf
        for i in range(n):
            reached = _step_to(residuals[i], scores[i], rates[i])
            if reached < step:
                row, step = i, reached
        if step > 0:  # among ties, a pivot may leave the vertex where it is
            if tilt > critical:
                return last_rise + (rise - last_rise) * (critical - last_tilt) / (tilt - last_tilt)
            if row < 0:
                return np.inf
            last_rise, last_tilt, rise = rise, tilt, rise + step * abs(_dot(aim, edges[k]))
        _pivot(x, tau, basis, edges, residuals, scores, rates, k, sign, row, step)
    return np.nan


@kernel
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def _flat(edge: Floats) -> float:
    """A slope along the edge that is under this is rounding."""
    return 1e-10 * _dot(edge, edge) ** 0.5


@kernel
def _pull(x: Floats, scores: Floats, tilt: Floats, pull: Floats) -> None:
    """Minus the gradient of the loss of the rows outside the basis."""
    for j in range(len(x)):
        pull[j] = tilt[j] + _dot(x[j], scores)


@kernel
def _steepest(tau: float, pull: Floats, basis: Ints, edges: Floats) -> tuple[int, float, float]:
    """The edge to follow, which way, and how fast the loss falls. New coefficients come first."""
    is_growing = False
    for row in basis:
        is_growing |= row < 0
    best, sign, fastest = -1, 0.0, -1.0
    for k in range(len(basis)):
        if is_growing and basis[k] >= 0:
            continue
        along = _dot(pull, edges[k])
        up, down = (along, -along) if is_growing else (along - (1 - tau), -along - tau)
        fall, flat = max(up, down), _flat(edges[k])
        if (is_growing or fall > flat) and (best < 0 or fall > fastest + flat):
            best, sign, fastest = k, 1.0 if up >= down - flat else -1.0, fall
    return best, sign, fastest


@kernel
def _rates(x: Floats, edge: Floats, sign: float, rates: Floats) -> None:
    """How fast the fit moves at each row."""
    for i in range(len(rates)):
        rates[i] = 0.0
    for j in range(len(x)):
        column, factor = x[j], sign * edge[j]
        for i in range(len(rates)):
            rates[i] += factor * column[i]
    least = 0.01 * _flat(edge)
    for i in range(len(rates)):
        rates[i] *= abs(rates[i]) > least


@kernel
def _step_to(residual: float, score: float, rate: float) -> float:
    return max(residual / rate, 0.0) if score * rate > 0 else np.inf


@kernel
def _crossings(
    residuals: Floats, scores: Floats, rates: Floats, steps: Floats, sizes: Floats
) -> int:
    """Gather where the fit meets each row that it nears, and what that adds to the slope."""
    for i in range(len(rates)):
        steps[i] = _step_to(residuals[i], scores[i], rates[i])
    count = 0
    for i in range(len(rates)):
        step = steps[i]
        steps[count], sizes[count] = step, abs(rates[i])
        count += step < np.inf
    return count


@kernel
def _weighted_quantile(
    steps: Floats, sizes: Floats, count: int, wanted: float
) -> tuple[float, float]:
    """The least step by which the sizes sum to `wanted`, and what is wanted just before it."""
    while count:
        a, b, c = steps[count // 4], steps[count // 2], steps[3 * count // 4]
        guess = max(min(a, b), min(max(a, b), c))
        before, at, earlier = 0.0, 0.0, 0
        for i in range(count):
            before += sizes[i] * (steps[i] < guess)
            at += sizes[i] * (steps[i] == guess)
            earlier += steps[i] < guess
        way = -1.0 if earlier and before >= wanted else 1.0
        if way > 0:
            if before + at >= wanted:
                return guess, wanted - before
            wanted -= before + at
        kept = 0
        for i in range(count):
            step = steps[i]
            steps[kept], sizes[kept] = step, sizes[i]
            kept += way * step > way * guess
        count = kept
    return np.inf, wanted


@kernel
def _pivot(
    x: Floats,
    tau: float,
    basis: Ints,
    edges: Floats,
    residuals: Floats,
    scores: Floats,
    rates: Floats,
    k: int,
    sign: float,
    row: int,
    step: float,
) -> None:
    """Move along edge k to `row`, which takes that place in the basis."""
    for i in range(len(rates)):
        moved = residuals[i] - step * rates[i]
        residuals[i] = moved * (abs(moved) > 1e-11 * abs(residuals[i]))  # a tie stays exact
    if basis[k] >= 0:
        scores[basis[k]] = tau - 1 if sign > 0 else tau
    basis[k], scores[row], residuals[row] = row, 0.0, 0.0
    p = len(basis)
    for j in range(p):
        edges[k, j] /= sign * rates[row]
    for other in range(p):
        if other != k:
            rate = 0.0
            for j in range(p):
                rate += edges[other, j] * x[j, row]
            for j in range(p):
                edges[other, j] -= rate * edges[k, j]
