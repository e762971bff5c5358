"""The distribution of a count, given the logs of its mean and of theta.

A log theta of None means the Poisson. The negative binomial is written so that it keeps its digits
as theta grows, and so runs smoothly into that.
"""

import functools

import numpy as np
from scipy import special

from rstyle.core.arrays import Floats
from rstyle.families.standard import Poisson
from rstyle.numerics.row_derivatives import RowDerivatives

_SUMMED = 1000  # counts up to this are looked up


def log_probability(y: Floats | float, eta: Floats, log_theta: Floats | None) -> Floats:
    """Broadcast over `y` and `eta`. Theta is one number, unless `y` is 0."""
    if log_theta is None:
        value = -np.exp(eta)
    else:
        theta = np.exp(log_theta)
        value = -(y + theta) * np.log1p(np.exp(eta - log_theta))
        if np.ndim(y):
            value = value + _rising_sums(np.asarray(y), theta.item())[0]
    return value + y * eta - _log_factorial(np.asarray(y)) if np.ndim(y) else value


def count_derivatives(
    y: Floats | None, eta: Floats, log_theta: Floats | None, at: int, theta_at: int | None
) -> RowDerivatives:
    """Of `log_probability`, by eta as the predictor `at`, and by log theta unless that is fixed.
    A `y` of None is 0 in every row."""
    mu, count = np.exp(eta), 0.0 if y is None else y
    shared = 0.0 if y is None else y * eta - _log_factorial(y)
    if log_theta is None:
        return RowDerivatives.by(at, shared - mu, count - mu, -mu)
    theta = np.exp(log_theta).item()
    sums = (0.0, 0.0, 0.0) if y is None else _rising_sums(y, theta)
    q, decay, size = theta / (theta + mu), np.log1p(mu / theta), count + theta
    p, slope = mu * q / theta, (count - mu) * q
    rows = RowDerivatives.by(at, shared + sums[0] - size * decay, slope, -size * p * q)
    if theta_at is not None:
        rows.first[theta_at] = count * p + (gap := theta * (p - decay)) - sums[1]
        rows.second[at, theta_at] = slope * p
        rows.second[theta_at, theta_at] = sums[2] + gap - slope * p
    return rows


def _rising_sums(y: Floats, theta: float) -> Floats:
    """Over k below y: the sum of log(1 + k/theta), then minus its derivative by log theta, then
    its second. Beyond the table, Euler and Maclaurin's midpoint formula continues them."""
    largest = int(y.max(initial=0))
    k = np.arange(min(largest, _SUMMED))
    share = k / (theta + k)
    table = np.zeros((3, len(k) + 1))
    np.cumsum([np.log1p(k / theta), share, share * (1 - share)], axis=1, out=table[:, 1:])
    sums = table.take(y.astype(np.intp), axis=1, mode="clip")
    if largest > _SUMMED:
        far = y > _SUMMED
        ends = _primitives(np.append(y[far], _SUMMED) - 0.5, theta)
        sums[:, far] += ends[:, :-1] - ends[:, -1:]
    return sums


def _primitives(u: Floats, theta: float) -> Floats:
    log, total = np.log1p(u / theta), theta + u
    integrals = [total * log - u, u - theta * log, theta * (log - u / total)]
    slopes = [1 / total, theta / total**2, theta * (theta - u) / total**3]
    return np.array(integrals) - np.array(slopes) / 24


def _log_factorial(y: Floats) -> Floats:
    if y.max(initial=0) > _SUMMED:
        return special.gammaln(y + 1)
    return _log_factorials().take(y.astype(np.intp))


@functools.cache
def _log_factorials() -> Floats:
    return special.gammaln(np.arange(1.0, _SUMMED + 2))


def positive_counts(mu: Floats, theta: Floats, generator: np.random.Generator) -> Floats:
    """Draws given that they are not 0: the time of a first event in the unit interval, the rate
    given that, and the events of the time that is left."""
    theta = np.minimum(theta, 1e30)
    some = -np.expm1(-theta * np.log1p(mu / theta))
    waited = theta * np.expm1(-np.log1p(-some * generator.random(mu.shape)) / theta)  # times mu
    left = generator.gamma(theta + 1) / (theta + waited) * np.maximum(mu - waited, 0)
    return 1 + Poisson().draw(left, theta, generator)
