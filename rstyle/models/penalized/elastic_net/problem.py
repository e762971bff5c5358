"""What is to be solved, and its standardized form, on which the penalty acts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit, logsumexp, xlogy

from rstyle.core.arrays import Floats, Ints, Mask
from rstyle.core.errors import RStyleError
from rstyle.models.penalized.elastic_net.workers import Monitor, run_jobs
from rstyle.numerics.least_squares import CONSTANT
from rstyle.numerics.moments import Moments, total

FAMILIES = ("gaussian", "binomial", "poisson")
GAUSSIAN, BINOMIAL, POISSON = range(3)

# From this many columns glmnet screens a Gaussian path by the strong rule.
SCREENED_COLUMNS = 500
# Beyond this many, forming all the cross-products costs more than it saves.
MOST_GRAM_COLUMNS = 2500
BLOCK_ROWS = 4096


@dataclass(frozen=True)
class Settings:
    """glmnet's arguments, other than the data."""

    family: int
    alpha: float
    penalty_factor: Floats
    lower: Floats  # the limits of the slopes
    upper: Floats
    standardize: bool = True
    intercept: bool = True
    lambdas: Floats | None = None  # decreasing; None asks for the automatic sequence
    nlambda: int = 100
    lambda_min_ratio: float | None = None
    thresh: float = 1e-7
    maxit: int = 100_000
    fdev: float = 1e-5
    devmax: float = 0.999
    mnlam: int = 5
    dfmax: int = 2**53


@dataclass(frozen=True)
class Observations:
    """The rows of a fit. A binomial `y` is the share of successes."""

    x: Floats
    y: Floats
    weights: Floats
    offset: Floats

    def __getitem__(self, rows: Ints | slice) -> "Observations":
        if isinstance(rows, slice) or not self.x.flags.f_contiguous:
            x = self.x[rows]
        else:
            x = self.x.T.take(rows, axis=1).T
        return Observations(x, self.y[rows], self.weights[rows], self.offset[rows])

    def by_column(self) -> "Observations":
        """The same rows with each column contiguous, as coordinate descent reads them."""
        return replace(self, x=np.asfortranarray(self.x))

    def moments(self, groups: Sequence[Ints] | None = None) -> list[Moments]:
        """The moments of all the rows, or of each group. The response is less its offset."""

        def of_block(block: Ints | slice, monitor: Monitor) -> Moments:
            rows = self[block]
            moments = Moments.of(rows.x, rows.y - rows.offset, rows.weights)
            monitor.track()[0] = 1
            return moments

        def blocks_of(group: Ints | None) -> list[Ints | slice]:
            starts = range(0, len(self.y if group is None else group), BLOCK_ROWS)
            spans = [slice(start, start + BLOCK_ROWS) for start in starts]
            return [span if group is None else group[span] for span in spans]

        split = [blocks_of(None)] if groups is None else list(map(blocks_of, groups))
        jobs = [partial(of_block, block) for blocks in split for block in blocks]
        parts = iter(run_jobs(jobs, "Cross-products", self.x.size * self.x.shape[1]))
        return [total(islice(parts, len(blocks))) for blocks in split]

    def suits_moments(self, family: int) -> bool:
        """Whether the path is quicker from the moments than from the rows."""
        n, p = self.x.shape
        return family == GAUSSIAN and (p < SCREENED_COLUMNS or p <= min(n, MOST_GRAM_COLUMNS))


class Problem(NamedTuple):
    """A standardized problem, as the kernels take it.

    Gaussian rows carry the square roots of their weights, and need no intercept. With `gram`,
    `x` holds X'X and `y` holds X'y.
    """

    family: int
    gram: bool
    screened: bool
    intercept: bool
    x: Floats  # one row for each column of the design
    y: Floats
    weights: Floats  # these sum to 1
    null_eta: Floats
    saturated_loss: float
    penalty: Floats
    alpha: float
    lower: Floats = np.empty(0)  # `standardized` gives each column its limits
    upper: Floats = np.empty(0)

    def mean_squares(self) -> Floats:
        """Each column's weighted mean square."""
        if self.family != GAUSSIAN:
            return np.einsum("ji,ji,i->j", self.x, self.x, self.weights)
        return self.x.diagonal().copy() if self.gram else np.einsum("ji,ji->j", self.x, self.x)


class Scaling(NamedTuple):
    """The way back from a standardized problem to the data's units."""

    x_centre: Floats
    x_factor: Floats  # zero for a column that is constant or excluded
    y_centre: float
    y_scale: float
    weight: float
    rows: int

    def restore(self, intercepts: Any, slopes: Floats) -> tuple[Any, Floats]:
        """Standardized coefficients, with a row of `slopes` for each fit, in the data's units."""
        slopes = slopes * (self.y_scale * self.x_factor)
        return self.y_centre + intercepts - slopes @ self.x_centre, slopes


def reduced(data: Observations | Moments, family: int) -> Observations | Moments:
    """The data in the form from which the path is quickest."""
    return (
        data.moments()[0] if isinstance(data, Observations) and data.suits_moments(family) else data
    )


def most_work(data: Observations | Moments, settings: Settings) -> float:
    """The multiplications in the longest descent that the settings allow."""
    return (data.x if isinstance(data, Observations) else data.scatter).size * settings.maxit


def standardized(data: Observations | Moments, settings: Settings) -> tuple[Problem, Scaling]:
    """Centre and scale as glmnet does."""
    data = reduced(data, settings.family)
    if isinstance(data, Observations):
        problem, scaling = _from_rows(data, settings)
    else:
        problem, scaling = _from_moments(data, settings)
    unit = scaling.y_scale * np.where(scaling.x_factor > 0, scaling.x_factor, 1.0)
    return problem._replace(lower=settings.lower / unit, upper=settings.upper / unit), scaling


def inverse_link(family: int, eta: Floats) -> Floats:
    """The mean that a linear predictor implies."""
    if family == GAUSSIAN:
        return eta
    with np.errstate(over="ignore"):
        return expit(eta) if family == BINOMIAL else np.exp(eta)


def variance(family: int, mu: Floats) -> Floats:
    """The binomial or Poisson variance, which for their links is also the slope of the mean."""
    return mu * (1 - mu) if family == BINOMIAL else mu


def _from_moments(moments: Moments, settings: Settings) -> tuple[Problem, Scaling]:
    products = moments.scatter / moments.weight
    factor = _column_factors(products.diagonal()[:-1], moments.mean[:-1], settings)
    centre = moments.mean * settings.intercept
    if not settings.intercept:
        products += np.outer(moments.mean, moments.mean)
    y_scale = _response_scale(products[-1, -1], centre[-1])
    gram = products[:-1, :-1] * factor
    gram *= factor[:, None]
    problem = _gaussian(True, gram, products[-1, :-1] * factor / y_scale, settings)
    return problem, Scaling(centre[:-1], factor, centre[-1], y_scale, moments.weight, moments.rows)


def _from_rows(rows: Observations, settings: Settings) -> tuple[Problem, Scaling]:
    weight = float(rows.weights.sum())
    weights = rows.weights / weight
    x, mean = _centred(rows.x.T, weights)
    factor = _column_factors(np.einsum("ji,ji,i->j", x, x, weights), mean, settings)
    if not settings.intercept:
        x += mean[:, None]
    x *= factor[:, None]
    y_scale = 1.0
    if settings.family == GAUSSIAN:
        y, y_centre = rows.y - rows.offset, 0.0
        if settings.intercept:
            (y,), (y_centre,) = _centred(y[None], weights)
        y_scale = _response_scale(float(weights @ y**2), y_centre)
        x *= np.sqrt(weights)
        problem = _gaussian(False, x, y * np.sqrt(weights) / y_scale, settings)
    else:
        y = np.array(rows.y)
        y_centre = null_intercept(rows, settings)
        entropy = xlogy(1 - y, 1 - y) if settings.family == BINOMIAL else -y
        problem = Problem(
            family=settings.family,
            gram=False,
            screened=True,
            intercept=settings.intercept,
            x=x,
            y=y,
            weights=weights,
            null_eta=rows.offset + y_centre,
            saturated_loss=-float(weights @ (xlogy(y, y) + entropy)),
            penalty=_penalties(settings),
            alpha=settings.alpha,
        )
    return problem, Scaling(mean * settings.intercept, factor, y_centre, y_scale, weight, len(y))


def _gaussian(gram: bool, x: Floats, y: Floats, settings: Settings) -> Problem:
    screened, unused, penalty = len(x) >= SCREENED_COLUMNS, np.empty(0), _penalties(settings)
    return Problem(
        GAUSSIAN, gram, screened, False, x, y, unused, unused, 0.0, penalty, settings.alpha
    )


def _centred(variables: Floats, weights: Floats) -> tuple[Floats, Floats]:
    # Taking away one observation first leaves a constant variable exactly zero.
    origin = variables[:, np.argmax(weights)]
    centred = np.subtract(variables, origin[:, None], order="C")
    shift = np.einsum("ji,i->j", centred, weights)
    centred -= shift[:, None]
    return centred, origin + shift


def _column_factors(variances: Floats, means: Floats, settings: Settings) -> Floats:
    if not np.isfinite(variances).all():
        raise RStyleError("A predictor is too large to square. Rescale it.")
    # Scaled to unit variance, rounding error would pass for a predictor.
    varies = np.sqrt(np.maximum(variances, 0)) > CONSTANT * np.abs(means)
    used: Mask = varies & np.isfinite(settings.penalty_factor)
    if not used.any():
        raise RStyleError("Every predictor is constant or excluded, so there is nothing to fit.")
    return used / np.sqrt(np.where(used & settings.standardize, variances, 1.0))


def _penalties(settings: Settings) -> Floats:
    factors = np.where(np.isfinite(settings.penalty_factor), settings.penalty_factor, 1.0)
    return factors * (len(factors) / factors.sum())


def _response_scale(mean_square: float, centre: float) -> float:
    if not np.isfinite(mean_square):
        raise RStyleError("The response is too large to square. Rescale it.")
    if np.sqrt(max(mean_square, 0)) <= CONSTANT * abs(centre):
        raise _constant_response()
    return float(np.sqrt(mean_square))


def _constant_response() -> RStyleError:
    return RStyleError(
        "The response is constant, so there is nothing for a penalized fit to explain."
    )


def null_intercept(rows: Observations | Moments, settings: Settings) -> float:
    """The intercept of the model with no predictors."""
    if isinstance(rows, Moments):
        return float(rows.mean[-1]) * settings.intercept
    weights = rows.weights / rows.weights.sum()
    if settings.family == GAUSSIAN:
        return float(weights @ (rows.y - rows.offset)) * settings.intercept
    mean = float(weights @ rows.y)
    seen = rows.y[weights > 0]
    # Equal counts still differ in their rates, where the offsets do.
    rates_differ = settings.family == POISSON and mean > 0 and np.ptp(rows.offset) > 0
    if np.ptp(seen) == 0 and not rates_differ:
        raise _constant_response()
    if not settings.intercept:
        return 0.0
    if settings.family == POISSON:
        return float(np.log(mean) - logsumexp(rows.offset, b=weights))
    low, high = logit(mean) - rows.offset.max(), logit(mean) - rows.offset.min()
    if low == high:
        return float(low)
    from scipy.optimize import brentq

    return float(
        brentq(lambda a: weights @ expit(a + rows.offset) - mean, low - 1, high + 1, xtol=1e-15)
    )
