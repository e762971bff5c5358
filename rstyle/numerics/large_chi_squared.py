"""Chi-squared with very many degrees of freedom, as a Poisson count with a large mean needs.

Well below the mean, SciPy cuts a series short: at 2e9 degrees of freedom, a tail of 1e-10 comes out
a third of that. There the first two terms of Temme's (1979) expansion have ten digits.
"""

import numpy as np
from scipy import special

from rstyle.core.arrays import Floats, Mask
from rstyle.numerics import densities, tails

_MANY = 2e5
_FAR = 4  # standard deviations


def _is_far(x: Floats, df: Floats) -> Mask:
    return (x > df / 2) & (x < df - _FAR * np.sqrt(2 * df))


def _cdf(x: Floats, df: Floats) -> Floats:
    z = np.sqrt(2 * densities.half_deviance(df / 2, x / 2))
    correction = np.exp(-z * z / 2) / np.sqrt(2 * np.pi) * (np.sqrt(2 * df) / (df - x) - 1 / z)
    return np.where(_is_far(x, df), special.ndtr(-z) + correction, special.chdtr(df, x))


def _sf(x: Floats, df: Floats) -> Floats:
    return np.where(_is_far(x, df), 1 - _cdf(x, df), special.chdtrc(df, x))


def _ppf(p: Floats, df: Floats) -> Floats:
    x = tails.CHI_SQUARED.ppf(p, df)
    for _ in range(4):  # Newton's method, on the log scale
        found = _cdf(x, df)
        step = np.log(p / found) * found / np.exp(densities.chi_squared(x, df))
        x = np.where(_is_far(x, df) & np.isfinite(step), x + step, x)
    return x


def _isf(p: Floats, df: Floats) -> Floats:
    return np.where(p > 0.5, _ppf(1 - p, df), special.chdtri(df, p))


CHI_SQUARED = tails.CHI_SQUARED.unless(
    lambda df: (df > _MANY) & (df < np.inf),
    tails.Law(0, _cdf, _sf, _ppf, _isf, densities.chi_squared),
)
