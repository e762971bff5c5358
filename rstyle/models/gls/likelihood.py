"""The likelihood of the errors' parameters, with beta and sigma profiled out, and its maximum."""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from rstyle.core.arrays import Floats
from rstyle.core.frozen import Frozen
from rstyle.models.gls.correlations import Autoregressive
from rstyle.models.gls.errors import Errors
from rstyle.numerics.newton import Derivatives, maximise
from rstyle.numerics.triangle import reduce_rows

_STEP = 1e-6  # of differences, in the standard errors that one row would give
_MOST_STEPS = 100
_AMPLE = 8  # rows for each parameter
_WIDEST_LOG_RATIO = 28  # of two standard deviations; past it the lighter rows are lost in rounding
_LEVEL = 1e-3  # a slope, for each standard error, that is nearly none


class Profile(NamedTuple):
    value: float  # the log-likelihood
    triangle: Floats  # of the whitened [X y], where D is scaled to a determinant of 1
    log_scale: float  # the mean of log D
    scaled: Floats  # [X y] over that D


class Optimum(NamedTuple):
    free: Floats
    value: float
    triangle: Floats
    log_scale: float
    covariance: Floats | None  # of the free parameters, if the likelihood has a peak
    is_bounded: bool = True
    unsettled: tuple[str, ...] = ()  # the parameters that keep it from having one


class ProfiledLikelihood(Frozen):
    columns: Floats  # [X y] transposed, in the errors' order
    errors: Errors
    is_restricted: bool

    @property
    def size(self) -> int:
        """The number of independent residuals."""
        return self.columns.shape[1] - self.is_restricted * (len(self.columns) - 1)

    def at(self, free: Floats) -> Profile | None:
        errors, scaled, log_scale, log_det = self.errors, self.columns, 0.0, 0.0
        if errors.spread is not None:
            logs = errors.log_deviations(free)
            if not np.ptp(logs) < _WIDEST_LOG_RATIO:
                return None
            log_scale = float(logs.mean())
            scaled = scaled * np.exp(log_scale - logs)
        if errors.correlation is None:
            white = scaled.copy()
        else:
            white, log_det = errors.correlation.whitened(errors.rho(free), scaled)
        if not math.isfinite(log_det):
            return None
        triangle = reduce_rows(white)
        *of_x, of_y = 2 * np.log(abs(triangle.diagonal()))
        log_det += sum(of_x) * self.is_restricted
        value = -(self.size * (of_y + 1 + math.log(2 * math.pi / self.size)) + log_det) / 2
        return Profile(value, triangle, log_scale, scaled)

    def slopes(self, free: Floats) -> tuple[float, Floats]:
        """With V = D R D, the gradient is that of -(log det V + tr M' V^-1 M) / 2 at a fixed M:
        the residuals over sigma and, under REML, a basis of X that is orthonormal under V."""
        errors, gradient = self.errors, np.zeros(len(free))
        if (profile := self.at(free)) is None:
            return math.nan, gradient + math.nan
        mixtures = lapack.dtrtri(profile.triangle)[0].T
        mixtures[-1] *= math.sqrt(self.size)
        solved = m = (mixtures if self.is_restricted else mixtures[-1:]) @ profile.scaled
        if (correlation := errors.correlation) is not None:
            solved, slope = correlation.solved(rho := errors.rho(free), m)
            rate = (rho - correlation.lowest) * (1 - rho) / (1 - correlation.lowest)
            gradient[: errors.rho_count] = -slope * rate / 2
        if (spread := errors.spread) is not None:
            by_row = (np.einsum("ji,ji->i", m, solved) - 1) * spread.covariate
            gradient[errors.rho_count :] = np.bincount(spread.strata, by_row)[spread.free]
        return profile.value, gradient

    def _units(self) -> Floats:
        """About a standard error of each parameter."""
        errors, rows = self.errors, self.columns.shape[1]
        information = np.full(errors.rho_count, rows / 4)
        if (spread := errors.spread) is not None:
            covariate = spread.covariate - spread.covariate.mean() * (len(spread.names) == 1)
            squares = 2 * np.bincount(spread.strata, covariate**2)[spread.free]
            information = np.append(information, np.where(squares > 1e-20, squares, 1))
        return information**-0.5

    def _starts(self) -> list[Floats]:
        """The likeliest first."""
        errors = self.errors
        free = errors.spread.start[errors.spread.free] if errors.spread else np.zeros(0)
        if not (errors.rho_count and errors.correlation and errors.structure):
            return [free]
        given = [errors.structure.value] if isinstance(errors.structure.value, float) else []
        rhos = [*given, *errors.correlation.starts()]
        points = [np.append(errors.correlation.unconstrained(rho), free) for rho in rhos]
        return sorted(points, key=lambda each: -round(getattr(self.at(each), "value", -1e300), 6))

    def highest(self) -> Optimum | None:
        """The highest peak. With few rows there are often several, so then every start is tried."""
        found: list[Optimum] = []
        width, rows = self.columns.shape
        for start in self._starts():
            found += filter(None, [self.maximum(start)])
            if found and found[-1].is_bounded and rows > _AMPLE * (width + len(start)):
                break
        return max(found, key=lambda each: (each.is_bounded, round(each.value, 8)), default=None)

    def maximum(self, start: Floats) -> Optimum | None:
        """By Newton's method, with the Hessian from differences of the gradient. None if the
        start is out of range."""
        units, rows = self._units(), self.columns.shape[1]
        steps = units * _STEP * math.sqrt(rows)

        def derivatives(free: Floats) -> Derivatives:
            value, gradient = self.slopes(free)
            ahead = np.array([self.slopes(free + step)[1] for step in np.diag(steps)])
            hessian = (ahead - gradient) / steps[:, None]
            return value, gradient, (hessian + hessian.T) / 2

        if not len(start):
            profile = self.at(start)
            return profile and Optimum(start, *profile[:3], np.zeros((0, 0)))
        if (found := maximise(derivatives, start, np.diag(units), rows, _MOST_STEPS)) is None:
            return None
        point, correlation = found.point, self.errors.correlation
        if (profile := self.at(point.parameters)) is None:
            return None
        free, root = point.parameters.copy(), point.covariance_root
        if isinstance(correlation, Autoregressive) and correlation.hides_sign:
            turned = (free < 0) & (np.arange(len(free)) < self.errors.rho_count)
            free[turned], root[turned] = -free[turned], -root[turned]
        is_bounded = bool(abs(point.slopes).max() < _LEVEL)
        is_level = (point.curvatures < 1e-7) | (abs(point.slopes) >= _LEVEL)
        if not is_level.any():
            return Optimum(free, *profile[:3], root @ root.T)
        moving = abs(point.axes[:, is_level] / units[:, None]).max(axis=1) > 0.1
        names = tuple(np.compress(moving, self.errors.names).tolist())
        return Optimum(free, *profile[:3], None, is_bounded, names)

    def log_sigma_slopes(self, free: Floats) -> Floats:
        """How the estimate of log sigma moves with each parameter."""

        def log_sigma(point: Floats) -> float:
            profile = self.at(point)
            return (
                math.log(abs(profile.triangle[-1, -1])) - profile.log_scale if profile else math.nan
            )

        steps = self._units() * _STEP * math.sqrt(self.columns.shape[1])
        rises = [log_sigma(free + step) - log_sigma(free - step) for step in np.diag(steps)]
        return np.array(rises) / (2 * steps)
