"""Tail probabilities and quantiles of the t, F and chi-squared laws, on either scale."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from rstyle.core.arrays import Floats, Mask

# Below this log probability, the special functions come close to underflow.
_FAR = -300.0


class Law(NamedTuple):
    """A distribution: its two tails and their inverses, as functions of (x, *parameters)."""

    name: str  # in scipy.stats
    lowest: float
    cdf: Callable[..., Floats]
    sf: Callable[..., Floats]
    ppf: Callable[..., Floats]
    isf: Callable[..., Floats]


def _f_cdf(x: Floats, df1: Floats, df2: Floats) -> Floats:
    p = np.where(x == np.inf, 1, special.fdtr(df1, df2, x))  # SciPy 1.13 gives NaN there
    if np.isfinite(df1 + df2).all():
        return p
    limits = [special.chdtr(df1, x * df1), special.chdtrc(df2, df2 / x)]
    return np.select([np.isinf(df2), np.isinf(df1)], limits, p)


def _f_ppf(p: Floats, df1: Floats, df2: Floats) -> Floats:
    if np.isfinite(df1 + df2).all():
        return special.fdtri(df1, df2, p)
    limits = [CHI_SQUARED.ppf(p, df1) / df1, df2 / CHI_SQUARED.isf(p, df2)]
    return np.select([np.isinf(df2), np.isinf(df1)], limits, special.fdtri(df1, df2, p))


def _t_ppf(p: Floats, df: Floats) -> Floats:
    """SciPy's search gives out far in the tail, where p falls as |t| to the power -df."""
    t = special.stdtrit(df, p)
    if not np.any(p < 1e-8):
        return t
    log_size = np.log(df) / 2 - (np.log(p) + np.log(df) + special.betaln(df / 2, 0.5)) / df
    return np.where((log_size > 25) & (df < 1000), -np.exp(log_size), t)


STUDENT = Law(
    "t",
    lowest=-np.inf,
    cdf=lambda x, df: special.stdtr(df, x),
    sf=lambda x, df: special.stdtr(df, -x),
    ppf=_t_ppf,
    isf=lambda p, df: -_t_ppf(p, df),
)
CHI_SQUARED = Law(
    "chi2",
    lowest=0,
    # With no degrees of freedom it is always 0, where SciPy has no answer.
    cdf=lambda x, df: np.where((df == 0) & (x == 0), 0, special.chdtr(df, x)),
    sf=lambda x, df: np.where((df == 0) & (x == 0), 1, special.chdtrc(df, x)),
    ppf=lambda p, df: np.where(
        (df == 0) & (p * (1 - p) > 0), 0, 2 * special.gammaincinv(df / 2, p)
    ),
    isf=lambda p, df: np.where((df == 0) & (p * (1 - p) > 0), 0, special.chdtri(df, p)),
)
FISHER = Law(
    "f",
    lowest=0,
    cdf=_f_cdf,
    sf=lambda x, df1, df2: _f_cdf(1 / x, df2, df1),
    ppf=_f_ppf,
    isf=lambda p, df1, df2: 1 / _f_ppf(p, df2, df1),
)


def _in_scipy(name: str) -> Any:
    from scipy import stats

    return getattr(stats, name)


def noncentral(law: Law) -> Law:
    """The law with a noncentrality as its last parameter."""
    shifted = _in_scipy({"t": "nct", "f": "ncf", "chi2": "ncx2"}[law.name])
    return Law(shifted.name, law.lowest, shifted.cdf, shifted.sf, shifted.ppf, shifted.isf)


def probability(law: Law, lower: bool, log: bool, x: Floats, *parameters: Floats) -> Floats:
    """The chance of a value below `x` (or above it), or its logarithm."""
    x = np.maximum(x, law.lowest)
    tail, rest = (law.cdf, law.sf) if lower else (law.sf, law.cdf)
    p = tail(x, *parameters)
    if not log:
        return p
    log_p = np.where(p < 0.5, np.log(p), np.log1p(-rest(x, *parameters)))
    far = (log_p < _FAR) & (x > law.lowest) & np.isfinite(x)
    if far.any():
        integrated, _ = _far_tail(law, lower, *_picked(far, x, *parameters))
        log_p[far] = np.where(np.isnan(integrated), log_p[far], integrated)
    return log_p


def quantile(law: Law, lower: bool, log: bool, p: Floats, *parameters: Floats) -> Floats:
    """The inverse of `probability`."""
    tail, rest = (law.ppf, law.isf) if lower else (law.isf, law.ppf)
    impossible, certain = (p == -np.inf, p == 0) if log else (p == 0, p == 1)
    p = np.where(impossible | certain, np.nan, p)
    if log:
        from_tail = tail(np.exp(np.maximum(p, _FAR)), *parameters)
        x = np.where(p < -1, from_tail, rest(-np.expm1(np.maximum(p, -1)), *parameters))
        far = (p < _FAR) & np.isfinite(x) & (x != 0)
        if far.any():
            x[far] = _far_quantile(law, lower, *_picked(far, x, p, *parameters))
    else:
        x = tail(p, *parameters)
    ends = (law.lowest, np.inf) if lower else (np.inf, law.lowest)
    return np.select([impossible, certain], ends, x)


def _picked(mask: Mask, *arrays: Floats) -> list[Floats]:
    return [np.broadcast_to(array, mask.shape)[mask] for array in arrays]


def _far_tail(law: Law, lower: bool, x: Floats, *parameters: Floats) -> tuple[Floats, Floats]:
    """The log of a tiny tail, and its slope against log |x|.

    Over log |x| the density there decays almost exponentially, which suits Laguerre's quadrature.
    """
    log_pdf = _in_scipy(law.name).logpdf

    def log_density(shift: Floats | float) -> Floats:
        return log_pdf(x * np.exp(shift), *parameters) + np.log(np.abs(x)) + shift

    outward = np.where(lower & (x > 0), -1, 1)
    start = log_density(0)
    decay = (start - log_density(1e-6 * outward)) / 1e-6
    nodes, weights = (column[:, None] for column in special.roots_laguerre(16))
    heights = log_density(outward * nodes / decay) + nodes
    log_tail = special.logsumexp(heights, axis=0, b=weights) - np.log(decay)
    return log_tail, -outward * np.exp(start - log_tail)


def _far_quantile(law: Law, lower: bool, x: Floats, log_p: Floats, *parameters: Floats) -> Floats:
    """Newton's method over log |x|, from a quantile `x` that is less extreme."""
    for _ in range(400):
        log_tail, slope = _far_tail(law, lower, x, *parameters)
        step = ((log_p - log_tail) / slope).clip(-2, 2)
        x = x * np.exp(step)
        if not (np.abs(step) > 1e-12).any():
            break
    return x
