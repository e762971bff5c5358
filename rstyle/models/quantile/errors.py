"""The sampling error of a quantile's coefficients. See Koenker (2005), chapter 3."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import ndtri

from rstyle.core.arguments import choice, whole_number
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError, warn
from rstyle.models.quantile.solver import Programme, Vertex
from rstyle.numerics.descriptive import quantiles
from rstyle.numerics.random.sampling import sample_positions
from rstyle.numerics.triangle import reduce_rows
from rstyle.rlang.library.distributions import rexp

_DRAWS_AT_ONCE = 100_000
_NUDGE = 2.0**-26


def _normal_density(z: Any) -> Any:
    return np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)


def bandwidth(tau: float, n: int, hall_sheather: bool) -> float:
    """In units of tau: Hall and Sheather's (1988), or Bofinger's (1975)."""
    z = ndtri(tau)
    shape = _normal_density(z) ** 2 / (2 * z**2 + 1)
    if hall_sheather:
        return (1.5 * shape * ndtri(0.975) ** 2 / n) ** (1 / 3)
    return (4.5 * shape**2 / n) ** (1 / 5)


def _inner_bandwidth(tau: float, n: int, hall_sheather: bool) -> float:
    h = bandwidth(tau, n, hall_sheather)
    while h >= min(tau, 1 - tau):
        h /= 2
    return h


def sparsity(vertex: Vertex, tau: float, hall_sheather: bool) -> float:
    """The slope of the errors' quantile function: of a median line through the least residuals."""
    residuals, p = vertex.residuals, len(vertex.basis)
    n, zeros = len(residuals), np.count_nonzero(residuals == 0)
    count = max(p + 1, math.ceil(n * bandwidth(tau, n, hall_sheather))) + 1
    if zeros + count > n:
        raise RStyleError(
            f'se="iid" needs {count} rows that lie off the fit, but there are {n - zeros}.'
        )
    ranks = np.arange(zeros, zeros + count)
    fractions, powers = np.frexp(np.abs(residuals))
    sizes = np.ldexp(fractions.round(10), powers)  # or rounding error would choose among ties
    least = np.sort(residuals[sizes.argsort(kind="stable")[ranks]])
    line = Programme.of(np.array([np.ones(count), (ranks + 1) / (n - p)]), least)
    if not (slope := line.coefficients(line.solve(0.5))[1]) > 1e-10 * np.abs(least).max():
        raise RStyleError('se="iid" fails, since the residuals near zero are tied. Use "boot".')
    return slope


def local_densities(
    programme: Programme, tau: float, hall_sheather: bool, is_nudged: bool = True
) -> Floats:
    """At each row, from the gap between two nearby quantiles (Hendricks and Koenker 1992)."""
    p, n = programme.q.shape
    h = _inner_bandwidth(tau, n, hall_sheather)
    below, above = (programme.solve(tau + way * h).residuals for way in (-1, 1))
    gaps = below - above
    gaps[np.abs(gaps) <= 1e-9 * (np.abs(below) + np.abs(above))] = 0
    # quantreg takes this off every gap, which shows in a large t. In small units it would matter.
    if is_nudged and np.abs(gaps).mean() > 1e5 * _NUDGE:
        gaps[gaps > 2 * _NUDGE] -= _NUDGE
    densities = np.divide(2 * h, gaps, out=np.zeros(n), where=gaps > 0)
    # Two fits often share a few rows of their bases, which is no cause for alarm.
    if densities.any() and ((gaps < 0).any() or np.count_nonzero(gaps == 0) > p):
        warn(
            f"The quantiles on either side of tau = {tau:g} meet or cross at "
            f"{np.count_nonzero(gaps <= 0)} of {n} rows, whose density is taken as zero. If that "
            'is many, prefer the standard errors "ker" or "boot".'
        )
    return densities


def kernel_densities(vertex: Vertex, tau: float, hall_sheather: bool) -> Floats:
    """Powell's (1991), with a normal kernel."""
    residuals = vertex.residuals
    h = _inner_bandwidth(tau, len(residuals), hall_sheather)
    lower, upper = quantiles(residuals, (0.25, 0.75))
    spread = min(residuals.std(ddof=1), (upper - lower) / 1.34)
    width = (ndtri(tau + h) - ndtri(tau - h)) * spread
    return _normal_density(residuals / width) / width if width else np.zeros(len(residuals))


def hessian_root(programme: Programme, densities: Floats, se: str) -> Floats:
    """S, with S S' the inverse of q diag(densities) q'."""
    values, vectors = np.linalg.eigh((programme.q * densities) @ programme.q.T)
    if not values[0] > 1e-12 * values[-1]:
        raise RStyleError(
            f'The standard errors "{se}" need the density of the response at the quantile, and '
            "there are too few distinct values near it to estimate that. For the bootstrap's, "
            'write summary(fit, se="boot"), or pass vcov="boot" to other functions.'
        )
    return vectors / np.sqrt(values)


def rank_bounds(
    programme: Programme, vertex: Vertex, tau: float, critical: float, hessian: Floats | None
) -> Floats:
    """How far below and above each coefficient the rank test accepts. With the root of a Hessian,
    the errors need not be alike (Koenker and Machado 1999)."""
    from rstyle.models.quantile.pivots import rank_limit

    bounds = np.empty((len(vertex.basis), 2))
    for j, row in enumerate(programme.r_inverse):
        size = np.hypot.reduce(row)
        aim, limit = row / size, critical * math.sqrt(tau * (1 - tau))
        if hessian is not None:
            pulled = hessian @ (aim @ hessian)
            limit *= np.hypot.reduce(pulled) / (aim @ pulled)
        for side, way in enumerate((-1, 1)):
            rise = rank_limit(programme.q, tau, way * aim, limit, *vertex.copy())
            bounds[j, side] = way * size * rise
    return bounds


def bootstrap(
    programme: Programme,
    taus: Sequence[float],
    R: Any = 200,
    bsmethod: Any = "xy",
    mofn: Any = None,
) -> Floats:
    """Quantiles x resamples x coefficients, on R's random stream, scaled to the whole sample."""
    (p, n), count = programme.q.shape, whole_number("R", R, 2, 1_000_000)
    is_weighted = choice("bsmethod", bsmethod, ("xy", "wxy")) == "wxy"
    if is_weighted and mofn is not None:
        raise RStyleError('mofn= goes with bsmethod="xy".')
    size = n if mofn is None else whole_number("mofn", mofn, p + 1, n)
    batch, batches = max(_DRAWS_AT_ONCE // size, 1), []
    for done in range(0, count, batch):
        shape = min(batch, count - done), size
        rows: Ints
        if is_weighted:
            rows, weights = np.tile(np.arange(n), shape[0]), np.asarray(rexp(math.prod(shape)))
        else:
            rows, weights = sample_positions(n, math.prod(shape), True), np.ones(math.prod(shape))
        resamples = rows.reshape(shape), weights.reshape(shape)
        batches.append([programme.resampled(tau, *resamples) for tau in taus])
    found = np.concatenate(batches, axis=1)
    found = found[:, ~np.isnan(found).any(axis=(0, 2))]
    if (solved := found.shape[1]) < count:
        lost = (
            f"{count - solved} of {count} resamples leave a coefficient undetermined, as when "
            'a rare level is not drawn. With bsmethod="wxy", each resample has every row.'
        )
        if solved < max(count / 2, 2):
            raise RStyleError(lost)
        warn(f"{lost} Those were left out.")
    return found * math.sqrt(size / n)


def root_of_draws(draws: Floats) -> Floats:
    """Of the covariance of rows of coefficients."""
    root = np.zeros((draws.shape[1],) * 2)
    triangle = reduce_rows((draws - draws.mean(axis=0)).T.copy())
    root[: len(triangle)] = triangle
    return root.T / math.sqrt(len(draws) - 1)
