"""New responses for a fit's own rows, at its estimates."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rstyle.core.arguments import count
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, warn
from rstyle.core.verbs import verb
from rstyle.design.memory_frame import MemoryFrame
from rstyle.fit.capabilities import Likelihood, Outcomes
from rstyle.fit.categorical import Categorical
from rstyle.fit.linear_predictor import Distribution, LinearPredictor
from rstyle.fit.working_problem import WorkingProblem
from rstyle.labelled.classes import Frame
from rstyle.labelled.constructors import as_index, frame
from rstyle.labelled.unlabelled import by_position
from rstyle.numerics.curves import is_fractional
from rstyle.numerics.random import variates
from rstyle.numerics.random.continuous import normals, uniforms
from rstyle.numerics.random.stream import STREAM, numpy_generator
from rstyle.rlang.arguments import within_limit
from rstyle.rlang.levels import as_factor
from rstyle.rlang.library.random import set_seed
from rstyle.rlang.values import Coded, Columns, Factor


@verb
def simulate(fit: Likelihood, nsim: int = 1, seed: int | None = None) -> pd.DataFrame:
    """`nsim` new responses for the fitted rows, as the columns `sim_1`, `sim_2` and so on.

    The parameters stay at their estimates; `sim` draws those too. A `seed` serves this call alone,
    and leaves the stream where it was.

    >>> simulate(lm("dist ~ speed", data("cars")), nsim=2, seed=1).head(3)
            sim_1      sim_2
    1 -11.4840606   4.273244
    2   0.9748986 -11.262173
    3  -2.9038563  15.194046
    """
    nsim = count("nsim", nsim)
    if not isinstance(fit, Outcomes):
        raise RStyleError(f"simulate() needs a distribution to draw from. {fit.why_not()}")
    if fit.why_no_outcomes:
        raise RStyleError(fit.why_no_outcomes)
    rows = fit.frame.in_memory("simulate()")
    within_limit(nsim * len(rows))
    with seeded(seed):
        return as_responses(_draws(fit, rows, nsim), rows)


@contextlib.contextmanager
def seeded(seed: int | None) -> Iterator[None]:
    """A seed serves only what is drawn within."""
    with STREAM.lock if seed is None else STREAM.borrowed(), np.errstate(all="ignore"):
        if seed is not None:
            set_seed(seed)
        yield


def _weights(rows: MemoryFrame) -> Floats:
    weights = rows.outcome.weights if rows.outcome.trials is None else rows.outcome.trials
    return np.ones(len(rows)) if weights is None else weights


def _draws(fit: Outcomes, rows: MemoryFrame, nsim: int) -> Floats:
    """Simulations x rows."""
    mu = rows.collect(fit.mu)
    if isinstance(fit, Categorical):
        if (_weights(rows) != 1).any():
            warn("The weights are ignored: each row gets one category.")
        chances = uniforms(nsim * len(rows)).reshape(nsim, -1, 1)
        return (mu.cumsum(axis=1)[:, :-1] < chances).sum(axis=2, dtype=float)
    if not (isinstance(fit, Distribution) and fit.family.name in _BY_FAMILY):
        nuisance = np.tile(list(fit.nuisance.values()), (nsim, 1))
        if fit.weights_scale_noise:
            weights = _weights(rows)
            nuisance = nuisance / np.where(weights > 0, weights, np.nan)
        estimates = np.nan_to_num(fit.estimates)[None]
        laws = rows.collect(lambda block: fit.outcome_laws(*fit.regressors(block), estimates)[0])
        return fit.draw_outcomes(laws[None].repeat(nsim, axis=0), nuisance, numpy_generator())
    if not np.isfinite(list(fit.nuisance.values())).all():
        raise RStyleError("The fit has no residual degrees of freedom, so its noise is unknown.")
    return by_family(fit, rows, np.broadcast_to(mu, (nsim, len(rows))))


def by_family(fit: LinearPredictor, rows: MemoryFrame, mu: Floats) -> Floats:
    """A response for each of the means, which are simulations x rows."""
    nsim, weights = len(mu), _weights(rows)
    # A row of weight 0 has no variance to be drawn with, unless the family has no use for weights.
    used = np.isfinite(mu[0]) & ((weights > 0) | (fit.family.name in _UNWEIGHTED))
    if fit.family.name in _UNWEIGHTED and (weights != 1).any():
        warn("The weights are ignored: each row gets one count.")
    found = _BY_FAMILY[fit.family.name](fit, mu[:, used].ravel(), np.tile(weights[used], nsim))
    if used.all():
        return found.reshape(nsim, -1)
    draws = np.full((nsim, len(rows)), np.nan)
    draws[:, used] = found.reshape(nsim, -1)
    return draws


def _gaussian(fit: Any, mu: Floats, weights: Floats) -> Floats:
    by_squares = isinstance(fit, WorkingProblem)  # as in R; a glm's dispersion lags a step behind
    variance = fit.residual_deviance / fit.df_residual if by_squares else fit.dispersion
    sd = np.sqrt(variance / weights)
    if fit.frame.is_weighted:
        return variates.normal(len(mu), mu, sd)
    # R also spends a draw on each row that na.exclude pads.
    padded, _ = fit.frame.rows.padding(np.ones(len(fit.frame)))
    is_fitted = np.tile(padded == 1, len(mu) // len(fit.frame))
    return mu + sd * normals(len(is_fitted))[is_fitted]


def _binomial(fit: Any, mu: Floats, trials: Floats) -> Floats:
    if is_fractional(trials).any():
        raise RStyleError("simulate() needs whole numbers of trials, and these weights are not.")
    return variates.binomial(len(mu), np.rint(trials), mu) / np.rint(trials)


def _gamma(fit: Any, mu: Floats, weights: Floats) -> Floats:
    """As in R, the shape is that of greatest likelihood, not 1 over the usual dispersion."""
    own, deviance = weights[: fit.frame.nobs], fit.residual_deviance
    shape = len(own) / max(deviance, 1e-300)  # the root lies between this and twice it

    def score(shape: float) -> float:
        return own @ (np.log(shape * own) - special.digamma(shape * own)) - deviance / 2

    if shape * own.min() < 1e8:
        from scipy import optimize  # which is slow to load

        shape = optimize.brentq(score, shape / 2, shape * 4, xtol=shape * 1e-14)
    return variates.gamma(len(mu), shape * weights, mu / (shape * weights))


def _inverse_gaussian(fit: Any, mu: Floats, weights: Floats) -> Floats:
    """One of the two roots of a chi-squared draw (Michael, Schucany and Haas 1976)."""
    half = mu * fit.dispersion / weights * normals(len(mu)) ** 2 / 2
    ratio = 1 + half + np.sqrt(half * (half + 2))
    return np.where(uniforms(len(mu)) * (1 + ratio) <= ratio, mu / ratio, mu * ratio)


def _negative_binomial(fit: Any, mu: Floats, _: Floats) -> Floats:
    """As MASS draws them: all the means first, and then the counts."""
    theta = fit.family.theta
    return variates.poisson(len(mu), mu * variates.gamma(len(mu), theta, 1.0) / theta)


_BY_FAMILY: dict[str, Callable[[Any, Floats, Floats], Floats]] = {
    "gaussian": _gaussian,
    "binomial": _binomial,
    "Gamma": _gamma,
    "inverse.gaussian": _inverse_gaussian,
    "poisson": lambda fit, mu, _: variates.poisson(len(mu), mu),
    "negative binomial": _negative_binomial,
}
_UNWEIGHTED = ("poisson", "negative binomial")


def as_responses(draws: Floats, rows: MemoryFrame) -> pd.DataFrame:
    """In the form that the response had: numbers, a factor, or successes and failures."""
    table = _labelled(draws, rows)
    return table if rows.rows.is_labelled else by_position(table)


def _labelled(draws: Floats, rows: MemoryFrame) -> pd.DataFrame:
    response, trials = rows.variables[min(rows.variables)], rows.outcome.trials
    names = [f"sim_{i}" for i in range(1, len(draws) + 1)]
    levels = rows.design.categories
    if not levels and trials is not None and isinstance(response, Columns):
        wins = np.rint(np.nan_to_num(draws) * trials)
        draws = np.stack([wins, trials - wins], axis=1).reshape(-1, len(rows))
        parts = [part or j for j, part in enumerate(response.names, 1)]
        names = [f"{name}.{part}" for name in names for part in parts]
    values, labels = rows.rows.padding(draws.T)
    if not levels and isinstance(response, Coded) and not (draws % 1 > 0).any():
        is_two = isinstance(response, Factor) and len(response.levels) == 2
        levels = tuple((response if is_two else as_factor(response)).levels)
    if not levels:
        return Frame(values, as_index(labels), as_index(names), copy=False)
    kind = pd.CategoricalDtype(levels, isinstance(response, Factor) and response.ordered)
    codes = np.nan_to_num(values.T, nan=-1).astype(int)
    columns = (pd.Categorical.from_codes(each, dtype=kind) for each in codes)
    return frame(dict(zip(names, columns, strict=True)), labels)
