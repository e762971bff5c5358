"""Each distribution's density, probabilities and quantiles, for parameters within their ranges.

The gamma, the beta and the counts are chi-squared or F in another guise, and so share the far
tails and the noncentral forms of those.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from rstyle.core.arrays import Floats
from rstyle.numerics import densities, large_chi_squared, tails

Function = Callable[..., Floats]


class Curves(NamedTuple):
    log_density: Function  # of (x, *parameters)
    probability: Function  # of (lower, log, x, *parameters)
    quantile: Function  # of (lower, log, p, *parameters)


def _of_law(central: tails.Law, noncentral: tails.Law, count: int, density: Function) -> Curves:
    """A parameter past the usual `count` is the noncentrality."""

    def log_density(x: Floats, *parameters: Floats) -> Floats:
        if len(parameters) == count:
            return density(x, *parameters)
        is_outside = np.isinf(x) | (x < central.lowest)
        found = np.where(is_outside, -np.inf, noncentral.logpdf(x, *parameters))
        # At the lowest value, only the first term of the Poisson mixture is left.
        first = density(x, *parameters[:-1]) - parameters[-1] / 2
        return np.where(x == central.lowest, first, found)

    def probability(lower: bool, log: bool, x: Floats, *parameters: Floats) -> Floats:
        law = central if len(parameters) == count else noncentral
        return tails.probability(law, lower, log, x, *parameters)

    def quantile(lower: bool, log: bool, p: Floats, *parameters: Floats) -> Floats:
        if len(parameters) > count:
            return tails.quantile(noncentral, lower, log, p, *parameters)
        x = tails.quantile(central, lower, log, p, *parameters)
        if not log:
            return x
        # The search for a far quantile is lost when it leaves the range of doubles.
        is_lost = np.isnan(x) & (p < -1) & np.isfinite(functools.reduce(np.minimum, parameters))
        return np.where(is_lost, central.lowest if lower else np.inf, x)

    return Curves(log_density, probability, quantile)


STUDENT = _of_law(tails.STUDENT, tails.NONCENTRAL_STUDENT, 1, densities.student)
FISHER = _of_law(tails.FISHER, tails.NONCENTRAL_FISHER, 2, densities.fisher)
CHI_SQUARED = _of_law(
    large_chi_squared.CHI_SQUARED, tails.NONCENTRAL_CHI_SQUARED, 1, densities.chi_squared
)
GAMMA = Curves(
    densities.gamma,
    lambda lower, log, x, a, scale: CHI_SQUARED.probability(lower, log, 2 * x / scale, 2 * a),
    lambda lower, log, p, a, scale: CHI_SQUARED.quantile(lower, log, p, 2 * a) * (scale / 2),
)


def _certain(lower: bool, log: bool, is_below: Any) -> Floats:
    p = np.asarray(is_below == lower, float)
    return np.log(p) if log else p


def _log_rest(log_p: Floats) -> Floats:
    """log(1 - p)."""
    return np.where(log_p > -0.7, np.log(-np.expm1(log_p)), np.log1p(-np.exp(log_p)))


def _shifted(z: Floats, location: Floats, scale: Floats) -> Floats:
    found = location + scale * z
    return np.where(np.isinf(z), z, found) if np.isnan(found).any() else found


def _normal_probability(lower: bool, log: bool, x: Floats, mean: Floats, sd: Floats) -> Floats:
    z = (x - mean) / (sd if lower else -sd)
    if not sd.all():
        z = np.where((sd == 0) & (x == mean), np.inf if lower else -np.inf, z)
    return (special.log_ndtr if log else special.ndtr)(z)


def _standard_quantile(lower: bool, log: bool, p: Floats) -> Floats:
    z = (special.ndtri_exp if log else special.ndtri)(p)
    return z if lower else -z


def _normal_quantile(lower: bool, log: bool, p: Floats, mean: Floats, sd: Floats) -> Floats:
    return _shifted(_standard_quantile(lower, log, p), mean, sd)


NORMAL = Curves(densities.normal, _normal_probability, _normal_quantile)
LOG_NORMAL = Curves(
    densities.log_normal,
    lambda lower, log, x, *rest: _normal_probability(lower, log, np.log(np.maximum(x, 0)), *rest),
    lambda *arguments: np.exp(_normal_quantile(*arguments)),
)


def _logistic_probability(lower: bool, log: bool, x: Floats, at: Floats, scale: Floats) -> Floats:
    z = (x - at) / np.where(scale > 0, scale if lower else -scale, np.nan)
    return special.log_expit(z) if log else 1 / (1 + np.exp(-z))


def _logistic_quantile(lower: bool, log: bool, p: Floats, at: Floats, scale: Floats) -> Floats:
    z = p - _log_rest(p) if log else np.log(p / (1 - p))
    return _shifted(z if lower else -z, at, scale)


LOGISTIC = Curves(densities.logistic, _logistic_probability, _logistic_quantile)


def _uniform_probability(lower: bool, log: bool, x: Floats, low: Floats, width: Floats) -> Floats:
    below = x - low
    p = np.clip((below if lower else width - below) / width, 0, 1)
    if not width.all():
        p = np.where((width == 0) & (below == 0), lower, p)
    return np.log(p) if log else p


def _uniform_quantile(lower: bool, log: bool, p: Floats, low: Floats, width: Floats) -> Floats:
    share = (np.exp(p) if lower else -np.expm1(p)) if log else (p if lower else 1 - p)
    return np.where((share >= 0) & (share <= 1), low + share * width, np.nan)


UNIFORM = Curves(densities.uniform, _uniform_probability, _uniform_quantile)


def _from_hazard(lower: bool, log: bool, hazard: Floats) -> Floats:
    """The cumulative hazard is minus the log of the upper tail."""
    if lower:
        return _log_rest(-hazard) if log else -np.expm1(-hazard)
    return 0 - hazard if log else np.exp(-hazard)


def _to_hazard(lower: bool, log: bool, p: Floats) -> Floats:
    log_upper = (_log_rest(p) if lower else p) if log else (np.log1p(-p) if lower else np.log(p))
    return np.where(log_upper <= 0, 0 - log_upper, np.nan)


EXPONENTIAL = Curves(
    densities.exponential,
    lambda lower, log, x, rate: _from_hazard(lower, log, np.where(x <= 0, 0, x * rate)),
    lambda lower, log, p, rate: _to_hazard(lower, log, p) / rate,
)
WEIBULL = Curves(
    densities.weibull,
    lambda lower, log, x, a, scale: _from_hazard(lower, log, (np.maximum(x, 0) / scale) ** a),
    lambda lower, log, p, a, scale: scale * _to_hazard(lower, log, p) ** (1 / a),
)


def _beta_point(a: Floats, b: Floats) -> tuple[Any, Floats]:
    """Whether a shape of 0 or infinity leaves all the mass at one point, and the point."""
    is_point = ((a == 0) != (b == 0)) | np.isinf(a + b)
    return is_point, np.where(a == b, 0.5, a > b)


def _beta_density(x: Floats, a: Floats, b: Floats, *ncp: Floats) -> Floats:
    found = densities.beta(x, a, b)
    if ncp:
        inside = FISHER.log_density(x / (1 - x) * b / a, 2 * a, 2 * b, *ncp)
        at_ends = np.where(x == 0, -ncp[0] / 2, np.log1p(ncp[0] / (2 * a))) + found
        found = np.where((x > 0) & (x < 1), inside + np.log(b / a) - 2 * np.log1p(-x), at_ends)
    is_point, point = _beta_point(a, b)
    return np.where(is_point, densities.spike(x, point), found) if is_point.any() else found


def _beta_probability(lower: bool, log: bool, x: Floats, a: Floats, b: Floats, *ncp: Any) -> Floats:
    odds = np.maximum(x, 0) / np.maximum(1 - x, 0)
    found = FISHER.probability(lower, log, odds * (b / a), 2 * a, 2 * b, *ncp)
    is_point, point = _beta_point(a, b)
    if is_point.any():
        return np.where(is_point & (x == x), _certain(lower, log, x >= point), found)
    return found


def _beta_quantile(lower: bool, log: bool, p: Floats, a: Floats, b: Floats, *ncp: Any) -> Floats:
    found = 1 / (1 + b / a / FISHER.quantile(lower, log, p, 2 * a, 2 * b, *ncp))
    is_point, point = _beta_point(a, b)
    if is_point.any():
        z = _standard_quantile(lower, log, p)
        return np.where(is_point, np.where(np.isfinite(z), point, z.clip(0, 1)), found)
    return found


BETA = Curves(_beta_density, _beta_probability, _beta_quantile)


def _once_each(function: Function, k: Floats, *parameters: Floats) -> Floats:
    """A function of whole numbers, which mostly repeat, worked out once for each."""
    if k.size > 64 and all(values.size == 1 for values in parameters):
        least, most = k.min(), k.max()
        if most - least < k.size / 2 and most < 2**53:
            table = function(np.arange(least, most + 1), *(v.reshape(()) for v in parameters))
            return table[(k - least).astype(np.intp)]
    return function(k, *parameters)


def _of_counts(log_mass: Function, tail: Function, moments: Callable[..., Any]) -> Curves:
    """`tail` need only serve counts below the greatest. `moments` gives the mean, the variance and
    the greatest count."""

    def log_density(x: Floats, *parameters: Floats) -> Floats:
        k = np.rint(x)
        found = _once_each(log_mass, k, *parameters)
        return np.where((k < 0) | (k == np.inf) | is_fractional(x), -np.inf, found)

    def of_whole(lower: bool, log: bool, k: Floats, *parameters: Floats) -> Floats:
        mean, _, greatest = moments(*parameters)
        is_sure = (k < 0) | (k >= greatest) | (mean == 0)
        found = tail(lower, log, np.where(is_sure, np.nan, k), *parameters)
        return np.where(np.isnan(k), k, np.where(is_sure, _certain(lower, log, k >= 0), found))

    def probability(lower: bool, log: bool, x: Floats, *parameters: Floats) -> Floats:
        return _once_each(functools.partial(of_whole, lower, log), np.floor(x + 1e-7), *parameters)

    def quantile(lower: bool, log: bool, p: Floats, *parameters: Floats) -> Floats:
        mean, variance, greatest = moments(*parameters)
        z = _standard_quantile(lower, log, p)
        # Cornish and Fisher's correction. In all three laws, the first two moments give the third.
        skew = np.where(variance > 1, variance / mean / 3 - 1 / 6, 0) * (np.minimum(z * z, 25) - 1)
        guess = np.clip(np.rint(mean + np.sqrt(variance) * z + skew), 0, greatest)
        # A probability that falls short of p only by rounding error has reached it.
        slack = 1e-13 * -p if log else 1e-13 * np.minimum(p, 1 - p) + 4e-16 * p

        goal = p - slack if lower else p + slack

        def reaches(k: Floats) -> Any:
            found = probability(lower, log, k, *parameters)
            return ~(found < goal if lower else found > goal)

        is_open = np.isfinite(z) & np.isfinite(guess)
        least = _least(reaches, np.where(is_open, guess, 0), is_open)
        ends = np.where((z == -np.inf) | ((mean == 0) & np.isinf(greatest)), 0, greatest)
        return np.where(is_open, least, np.where(np.isinf(z), ends, np.nan))

    return Curves(log_density, probability, quantile)


def is_fractional(x: Any) -> Any:
    """By more than rounding error."""
    return np.abs(x - np.rint(x)) > 1e-9 * np.maximum(np.abs(x), 1)


def _least(holds: Callable[[Floats], Any], guess: Floats, is_open: Any) -> Floats:
    """The least count from which a condition holds: steps that double from a guess, then halve."""
    low, high = np.where(is_open, -1.0, np.nan), np.full(guess.shape, np.inf)
    trial, step = guess, np.maximum(1, np.spacing(guess))
    while (is_open := (low < trial) & (trial < high)).any():
        held = holds(trial)
        low, high = np.where(is_open & ~held, trial, low), np.where(is_open & held, trial, high)
        middle = np.floor((low + high) / 2)
        onward = np.where(held, np.maximum(high - step, middle), np.minimum(low + step, middle))
        trial, step = np.where(is_open, onward, trial), 2 * step
    return high


BINOMIAL = _of_counts(
    densities.binomial,
    lambda lower, log, k, n, prob: _beta_probability(not lower, log, prob, k + 1, n - k),
    lambda n, prob: (n * prob, n * prob * (1 - prob), n),
)
POISSON = _of_counts(
    densities.poisson,
    lambda lower, log, k, mean: CHI_SQUARED.probability(not lower, log, 2 * mean, 2 * k + 2),
    lambda mean: (mean, mean, np.inf),
)
NEGATIVE_BINOMIAL = _of_counts(
    densities.negative_binomial,
    lambda lower, log, k, size, mean: FISHER.probability(
        lower, log, (k + 1) / mean, 2 * size, 2 * k + 2
    ),
    lambda size, mean: (mean * (size > 0), np.where(size > 0, mean + mean**2 / size, 0), np.inf),
)
