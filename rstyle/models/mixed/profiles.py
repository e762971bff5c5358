"""Profile-likelihood bounds of fixed effects, standard deviations and correlations.

The deviance is minimised with a stiff spring that pulls one parameter towards a target. Wherever
that ends is a point of the profile, and the spring's tension is the profile's slope there, so
Newton's method finds the bound. The fit's own optimiser does the work, and keeps to the boundary.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.progress import progress
from rstyle.core.threads import serial_blas
from rstyle.models.mixed.optimiser import Chart, Point, Slope, minimise
from rstyle.models.mixed.roots import Root, packed, packed_spans
from rstyle.numerics.significance import critical_value

if TYPE_CHECKING:
    from rstyle.models.mixed.fit import MixedFit

_GIVE, _LEAST_GIVE = 0.03, 3e-5  # a spring's, as a share of the parameter's own variance
_NEAR = 1e-3  # in the root of the rise in deviance. One more step then leaves about its square
_SETTLED = 1e-7  # what a search may still promise
_MOST_STEPS = 50


class Measure(NamedTuple):
    """A smooth function of the parameters, which gives its value and its gradient."""

    at: Callable[[Sequence[Root], Floats], tuple[float, Floats]]
    shown: Callable[[float], float] = float  # from the value to what is reported
    limits: tuple[float, float] = (-math.inf, math.inf)
    needs: tuple[int, ...] = ()  # the standard deviations without which it has no value


class Profile:
    def __init__(self, fit: "MixedFit") -> None:
        """Of a fit by maximum likelihood. Its measures are its `nuisance`, and then β."""
        self.fit, self.surface = fit, fit.surface()
        self.measures = [*self._of_spread(), *self._of_mean()]
        self.start = self.surface.objective()(fit.roots, self.surface.free)

    def bounds(self, wanted: Sequence[int], level: float) -> Floats:
        """NaN where none is found."""
        cutoff = float(critical_value(level, math.inf))

        @functools.cache
        def bound(position: int, side: int) -> float:
            measure = self.measures[position]
            if any(bound(needed, -1) == 0 for needed in measure.needs):
                return side  # beside a variance of 0, every correlation is as good
            return measure.shown(self._bound(measure, side, cutoff))

        with np.errstate(all="ignore"), serial_blas():
            found = [[bound(j, -1), bound(j, 1)] for j in progress(wanted, "Profiling")]
        return np.reshape(found, (-1, 2))

    def _bound(self, measure: Measure, side: int, cutoff: float) -> float:
        roots, free, point = self.fit.roots, self.surface.free, self.start
        value, gradient = measure.at(roots, free)
        limit = measure.limits[side > 0]
        if not gradient.any():  # of a column that is always 0
            return value
        inside, outside, slope, root, share = value, side * math.inf, 0.0, 0.0, _GIVE
        for _ in range(_MOST_STEPS):
            variance = _variance(gradient, Chart(roots, free, point.slope()))
            # Near a variance of 0 the profile may rise as its root, and so by twice the tangent.
            left = side * (limit - value)
            if left < 0.01 * math.sqrt(variance) and root**2 + 2 * abs(slope) * left < cutoff**2:
                return limit
            if side * slope > 0 and root > 0.01:
                step, tension = 2 * root * (cutoff - root) / slope, slope * cutoff / root
                if abs(cutoff - root) < _NEAR:
                    return float(np.clip(value + step, *measure.limits))
            else:
                step = side * (cutoff - root) * math.sqrt(variance)
                tension = 2 * side * cutoff / math.sqrt(variance)
            if not measure.limits[0] and step < 0 < value:  # a variance falls by a factor
                step = value * math.expm1(step / value)
            if not side * inside < side * (aim := value + step) < side * outside:
                aim, tension = (inside + outside) / 2, slope
            give = share * variance
            spring = functools.partial(_Pulled, measure, aim + tension * give / 2, give)
            objective = functools.partial(spring, self.surface.objective())
            found = minimise(objective, roots, free, _MOST_STEPS, _SETTLED)
            if abs(found.point.value - aim) > abs(value - aim) / 2:
                share = max(share / 10, _LEAST_GIVE)
            roots, free, point = found.roots, found.free, found.point.own
            value, gradient, slope = found.point.value, found.point.gradient, found.point.tension
            root = math.sqrt(max(point.deviance - self.start.deviance, 0))
            inside, outside = (value, outside) if root < cutoff else (inside, value)
        return math.nan

    def _of_spread(self) -> Iterator[Measure]:
        first = 0
        for t, term in enumerate(self.fit.z.terms):
            size = len(term.names)
            for i in range(size):
                yield Measure(functools.partial(self._variance, t, i), math.sqrt, (0, math.inf))
            for i, j in itertools.combinations(range(size), 2):
                at = functools.partial(self._correlation, t, i, j)
                yield Measure(at, float, (-1, 1), (first + i, first + j))
            first += size * (size + 1) // 2
        if (sigma := self.fit.residual_deviation) is not None:
            last = np.eye(len(self.surface.free))[-1]
            yield Measure(self._linear(last), lambda x: sigma * math.exp(x / 2))

    def _of_mean(self) -> Iterator[Measure]:
        estimates = self.fit.estimates[~np.isnan(self.fit.estimates)]
        for estimate, row in zip(estimates, self.surface.to_beta, strict=True):
            weights = np.pad(row, (0, len(self.surface.free) - len(row)))
            yield Measure(self._linear(weights), float(estimate).__add__)

    def _linear(self, weights: Floats) -> Callable[[Sequence[Root], Floats], tuple[float, Floats]]:
        gradient = np.pad(weights, (packed_spans(self.fit.roots)[-1].stop, 0))
        return lambda roots, free: (float(weights.dot(free - self.surface.free)), gradient)

    def _covariance(
        self, t: int, i: int, j: int, roots: Sequence[Root], free: Floats
    ) -> tuple[float, Floats]:
        """An entry of a term's, over σ²."""
        spans, loadings = packed_spans(roots), self.fit.z.terms[t].basis.dot(roots[t].axes)
        gradient = np.zeros(spans[-1].stop + len(free))
        gradient[spans[t]] = packed(np.multiply.outer(loadings[i], loadings[j]))
        return float((loadings[i] * loadings[j]).dot(roots[t].scales ** 2)), gradient

    def _variance(
        self, t: int, i: int, roots: Sequence[Root], free: Floats
    ) -> tuple[float, Floats]:
        value, gradient = self._covariance(t, i, i, roots, free)
        if self.fit.residual_deviation is None:
            return value, gradient
        gradient[-1], scale = value, self.fit.dispersion * float(np.exp(free[-1]))
        return value * scale, gradient * scale

    def _correlation(
        self, t: int, i: int, j: int, roots: Sequence[Root], free: Floats
    ) -> tuple[float, Floats]:
        entries = (self._covariance(t, a, b, roots, free) for a, b in ((i, j), (i, i), (j, j)))
        (both, of_both), (one, of_one), (other, of_other) = entries
        scale = np.sqrt(one * other)
        return both / scale, (of_both - both * (of_one / one + of_other / other) / 2) / scale


def _variance(gradient: Floats, chart: Chart) -> float:
    """Of the estimate of a function, by the information."""
    values, vectors = np.linalg.eigh(chart.information)
    return float(2 * np.sum((gradient * chart.units).dot(vectors) ** 2 / abs(values).clip(1e-6)))


class _Pulled:
    """The deviance, plus the energy of a spring between a measure and a target."""

    def __init__(
        self,
        measure: Measure,
        target: float,
        give: float,
        objective: Callable[[Sequence[Root], Floats], Point],
        roots: Sequence[Root],
        free: Floats,
    ) -> None:
        self.own, self.give = objective(roots, free), give
        self.value, self.gradient = measure.at(roots, free)
        self.tension = 2 * (target - self.value) / give
        total = self.own.deviance + self.tension * (target - self.value) / 2
        self.deviance = total if total == total else math.inf

    def slope(self) -> Slope:
        gradient, information = self.own.slope()
        stiffness = np.multiply.outer(self.gradient, 2 * self.gradient / self.give)
        return Slope(gradient - self.tension * self.gradient, information + stiffness)
