"""The degrees of freedom of marginal means. Where errors are correlated, a contrast between
groups has far fewer than the residuals do."""

import functools
import math
from typing import TYPE_CHECKING

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.inference.means.modes import Mode
from rstyle.inference.means.scales import scale_of
from rstyle.numerics.satterthwaite import Curvature

if TYPE_CHECKING:
    from rstyle.models.gls.fit import GlsFit

_STEP = 1e-4  # in standard errors


def modes(fit: "GlsFit") -> dict[str, Mode]:
    count = len(fit.errors.names)
    by_method = {
        "satterthwaite": functools.partial(_satterthwaite, fit),
        "df.error": max(fit.df_residual - count, 1),
        "asymptotic": math.inf,
    }
    if fit.optimum.covariance is None:  # the likelihood has no peak, and so no curvature
        del by_method["satterthwaite"]
    elif not count:
        by_method = {"df.error": fit.df_residual} | by_method
    return {n: Mode(None, scale=scale_of(fit), df=df, df_method=n) for n, df in by_method.items()}


def _satterthwaite(fit: "GlsFit", combinations: Floats) -> Floats:
    return fit.curvature.df_of(combinations @ fit.least_squares.r_inverse)


def curvature(fit: "GlsFit") -> Curvature:
    """For the coefficients of the likelihood's orthonormal columns."""
    likelihood, optimum = fit.likelihood, fit.optimum
    assert optimum.covariance is not None

    def covariance_at(free: Floats) -> Floats:
        r = (likelihood.at(free) or optimum).triangle
        root = np.linalg.inv(r[:-1, :-1]) * r[-1, -1]
        return root @ root.T

    variances, axes = np.linalg.eigh(optimum.covariance)
    changes = [
        (covariance_at(optimum.free + step) - covariance_at(optimum.free - step)) / (2 * _STEP)
        for step in _STEP * (axes * np.sqrt(variances.clip(0))).T
    ]
    covariance = covariance_at(optimum.free)
    of_sigma = covariance * math.sqrt(2 / likelihood.size)  # what profiling it out has hidden
    return Curvature(covariance, np.array([*changes, of_sigma]))
