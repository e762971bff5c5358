"""Tail probabilities and quantiles of the t, F and chi-squared laws, on either scale."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from rstyle.core.arrays import Floats, Mask
from rstyle.numerics import densities

# Below this log probability, the special functions come close to underflow.
_FAR = -300.0
# Past this many degrees of freedom, SciPy's F and noncentral t fail, and their limits hold.
_HUGE_DF = 1e14


class Law(NamedTuple):
    """A distribution: its two tails, their inverses and its log density, as functions of
    (x, *parameters)."""

    lowest: float
    cdf: Callable[..., Floats]
    sf: Callable[..., Floats]
    ppf: Callable[..., Floats]
    isf: Callable[..., Floats]
    logpdf: Callable[..., Floats]

    def unless(self, applies: Callable[..., Mask], other: "Law") -> "Law":
        """This law, but the other for the parameters that it `applies` to."""

        def either(usual: Any, special: Any, x: Floats, *parameters: Floats) -> Any:
            if not (chosen := applies(*parameters)).any():
                return usual(x, *parameters)
            chosen = np.broadcast_to(chosen, np.broadcast(x, *parameters).shape)
            result = np.empty(chosen.shape)
            for function, mask in ((special, chosen), (usual, ~chosen)):
                result[mask] = function(*_picked(mask, x, *parameters))
            return result

        pairs = zip(self[1:], other[1:], strict=True)
        return Law(self.lowest, *(functools.partial(either, *pair) for pair in pairs))


def _in_scipy(name: str, method: str, *arguments: Floats) -> Any:
    from scipy import stats

    try:
        return getattr(getattr(stats, name), method)(*arguments)
    except OverflowError:  # far out in a noncentral law; one such value must not cost the others
        together = np.broadcast(*arguments)
        if together.size == 1:
            return np.full(together.shape, np.nan)
        return np.reshape([_in_scipy(name, method, *each) for each in together], together.shape)


def _scipy_law(name: str, lowest: float) -> Law:
    return Law(lowest, *(functools.partial(_in_scipy, name, each) for each in Law._fields[1:]))


def _reparametrized(law: Law, parameters: Callable[..., tuple[Floats, ...]]) -> Law:
    """The law, with its parameters taken from others."""

    def call(function: Any, x: Floats, *others: Floats) -> Any:
        return function(x, *parameters(*others))

    return Law(law.lowest, *(functools.partial(call, function) for function in law[1:]))


def _constant(value: float, chance_at: float) -> Law:
    """All the mass is at one value, which may be a limit, where R counts `chance_at` of it."""

    def cdf(x: Floats, *_: Floats) -> Floats:
        return np.select([x < value, x == value, x > value], [0, chance_at, 1], np.nan)

    def ppf(p: Floats, *_: Floats) -> Floats:
        return np.where((p >= 0) & (p <= 1), value, np.nan)

    return Law(0, cdf, lambda x, *_: 1 - cdf(x), ppf, ppf, lambda x, *_: x * np.nan)


def _mean_square(chi: Law) -> Law:
    """Chi-squared over its degrees of freedom: F, when the denominator's are infinite."""
    return Law(
        lowest=0,
        cdf=lambda x, df, _, *ncp: chi.cdf(x * df, df, *ncp),
        sf=lambda x, df, _, *ncp: chi.sf(x * df, df, *ncp),
        ppf=lambda p, df, _, *ncp: chi.ppf(p, df, *ncp) / df,
        isf=lambda p, df, _, *ncp: chi.isf(p, df, *ncp) / df,
        logpdf=lambda x, df, _, *ncp: chi.logpdf(x * df, df, *ncp) + np.log(df),
    )


def _reciprocal(f: Law) -> Law:
    """F by way of 1 / F, which has the degrees of freedom the other way round."""
    return Law(
        lowest=0,
        cdf=lambda x, df1, df2: f.sf(1 / x, df2, df1),
        sf=lambda x, df1, df2: f.cdf(1 / x, df2, df1),
        ppf=lambda p, df1, df2: 1 / f.isf(p, df2, df1),
        isf=lambda p, df1, df2: 1 / f.ppf(p, df2, df1),
        logpdf=lambda x, df1, df2: f.logpdf(1 / x, df2, df1) - 2 * np.log(x),
    )


def _f_cdf(x: Floats, df1: Floats, df2: Floats) -> Floats:
    p = special.fdtr(df1, df2, x)
    if (endless := x == np.inf).any():  # SciPy 1.13 gives NaN there
        return np.where(endless & (df1 > 0) & (df2 > 0), 1, p)
    return p


def _t_ppf(p: Floats, df: Floats) -> Floats:
    """SciPy's search gives out far in the tail, where p falls as |t| to the power -df."""
    t = np.where(p == 0.5, 0, special.stdtrit(df, p))  # SciPy 1.13's median is 1e-16
    if not np.any(p < 1e-8):
        return t
    log_size = np.log(df) / 2 - (np.log(p) + np.log(df) + special.betaln(df / 2, 0.5)) / df
    return np.where((log_size > 25) & (df < 1000), -np.exp(log_size), t)


def _no_df_tail(tail: Callable[..., Floats], end: int, x: Floats, _: Floats, ncp: Floats) -> Floats:
    """With no degrees of freedom, chi-squared is at most x exactly as often as one with two,
    and x for its noncentrality, exceeds `ncp`: both compare the same two Poisson counts."""
    is_sure = ((x == np.inf) | (ncp == 0)) & (ncp >= 0) & (x == x)
    return np.where(is_sure, end, np.where(ncp < 0, np.nan, tail(ncp, 2, np.minimum(x, 1e18))))


def _inverse(tail: Callable[..., Floats], sign: int, p: Floats, *parameters: Floats) -> Floats:
    """The least x from 0 at which a tail reaches p. Doubles are in the order of their bits."""
    at_zero = tail(np.zeros_like(p), *parameters)
    low, high = (np.full(p.shape, end).view(np.int64) for end in (0.0, 1e18))
    for _ in range(63):
        middle = low + (high - low) // 2
        reached = sign * tail(middle.view(float), *parameters) >= sign * p
        low, high = np.where(reached, low, middle), np.where(reached, middle, high)
    x = np.where(sign * at_zero >= sign * p, 0, high.view(float))
    return np.where((p >= 0) & (p <= 1) & (at_zero == at_zero), x, np.nan)


_NORMAL = Law(
    lowest=-np.inf,
    cdf=lambda x, mean: special.ndtr(x - mean),
    sf=lambda x, mean: special.ndtr(mean - x),
    ppf=lambda p, mean: mean + special.ndtri(p),
    isf=lambda p, mean: mean - special.ndtri(p),
    logpdf=functools.partial(_in_scipy, "norm", "logpdf"),
)
STUDENT = Law(
    lowest=-np.inf,
    cdf=lambda x, df: special.stdtr(df, x),
    sf=lambda x, df: special.stdtr(df, -x),
    ppf=_t_ppf,
    isf=lambda p, df: 0 - _t_ppf(p, df),
    logpdf=densities.student,
)
CHI_SQUARED = Law(
    lowest=0,
    cdf=lambda x, df: special.chdtr(df, x),
    sf=lambda x, df: special.chdtrc(df, x),
    ppf=lambda p, df: 2 * special.gammaincinv(df / 2, p),
    isf=lambda p, df: special.chdtri(df, p),
    logpdf=densities.chi_squared,
).unless(
    lambda df: (df == 0) | (df == np.inf),
    _constant(0, chance_at=0).unless(np.isinf, _constant(np.inf, chance_at=1)),
)
_LIMIT_OF_F = (
    _mean_square(CHI_SQUARED)
    .unless(np.greater, _reciprocal(_mean_square(CHI_SQUARED)))
    .unless(lambda df1, df2: np.isinf(df1) & np.isinf(df2), _constant(1, chance_at=0.5))
    .unless(lambda df1, df2: (df1 <= 0) | (df2 <= 0), _constant(np.nan, chance_at=np.nan))
)
FISHER = Law(
    lowest=0,
    cdf=_f_cdf,
    sf=lambda x, df1, df2: _f_cdf(1 / x, df2, df1),
    ppf=lambda p, df1, df2: special.fdtri(df1, df2, p),
    isf=lambda p, df1, df2: 1 / special.fdtri(df2, df1, p),
    logpdf=densities.fisher,
).unless(lambda df1, df2: df1 + df2 > _HUGE_DF, _LIMIT_OF_F)

# SciPy's noncentral laws have no answer at the ends of their parameters, so the limits stand in.
_SCIPY_NCX2 = _scipy_law("ncx2", 0)
_NO_DF_CDF = functools.partial(_no_df_tail, _SCIPY_NCX2.sf, 1)
_NO_DF_SF = functools.partial(_no_df_tail, _SCIPY_NCX2.cdf, 0)
_NO_DF = Law(
    lowest=0,
    cdf=_NO_DF_CDF,
    sf=_NO_DF_SF,
    ppf=functools.partial(_inverse, _NO_DF_CDF, 1),
    isf=functools.partial(_inverse, _NO_DF_SF, -1),
    logpdf=lambda x, _, ncp: _SCIPY_NCX2.logpdf(ncp, 4, x),
)
NONCENTRAL_STUDENT = _scipy_law("nct", -np.inf).unless(
    lambda df, _: df > _HUGE_DF, _reparametrized(_NORMAL, lambda _, ncp: (ncp,))
)
NONCENTRAL_CHI_SQUARED = _SCIPY_NCX2.unless(lambda df, _: df == 0, _NO_DF).unless(
    lambda df, ncp: (df == np.inf) & (ncp >= 0), _reparametrized(CHI_SQUARED, lambda df, _: (df,))
)
NONCENTRAL_FISHER = (
    _scipy_law("ncf", 0)
    .unless(lambda df1, df2, _: (df1 > 0) & (df2 > _HUGE_DF), _mean_square(_SCIPY_NCX2))
    .unless(
        lambda df1, _, ncp: (ncp == 0) | ((df1 == np.inf) & (ncp > 0)),
        _reparametrized(FISHER, lambda df1, df2, _: (df1, df2)),
    )
)


def probability(law: Law, lower: bool, log: bool, x: Floats, *parameters: Floats) -> Floats:
    """The chance of a value below `x` (or above it), or its logarithm."""
    p = _tail(law, lower, x, *parameters)
    if not log:
        return p
    log_p = np.where(p < 0.5, np.log(p), np.log1p(-_tail(law, not lower, x, *parameters)))
    far = (log_p < _FAR) & (x > law.lowest) & np.isfinite(x)
    if far.any():
        integrated, _ = _far_tail(law, lower, *_picked(far, x, *parameters))
        log_p[far] = np.where(np.isnan(integrated), log_p[far], integrated)
    return log_p


def _tail(law: Law, lower: bool, x: Floats, *parameters: Floats) -> Floats:
    p = (law.cdf if lower else law.sf)(np.maximum(x, law.lowest), *parameters)
    below = x < law.lowest  # not the same as at it, where a law may have mass
    return np.where(below & (p == p), not lower, p) if below.any() else p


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
    first, last = (law.lowest, np.inf) if lower else (np.inf, law.lowest)
    return np.where(impossible, first, np.where(certain, last, x))


def _picked(mask: Mask, *arrays: Floats) -> list[Floats]:
    return [np.broadcast_to(array, mask.shape)[mask] for array in arrays]


def _far_tail(law: Law, lower: bool, x: Floats, *parameters: Floats) -> tuple[Floats, Floats]:
    """The log of a tiny tail, and its slope against log |x|.

    Over log |x| the density there decays almost exponentially, which suits Laguerre's quadrature.
    """

    def log_density(shift: Floats | float) -> Floats:
        return law.logpdf(x * np.exp(shift), *parameters) + np.log(np.abs(x)) + shift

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
