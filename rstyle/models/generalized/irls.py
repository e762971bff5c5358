"""Iteratively reweighted least squares, with R's start, stopping rule and step halving."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, warn
from rstyle.design.block import Block, Predictor
from rstyle.design.frame import ModelFrame
from rstyle.design.reduction import Reducer, reducer_of
from rstyle.families.family import Family, null_deviance
from rstyle.models.generalized.starts import flat_starts
from rstyle.numerics.least_squares import Solution, coefficients_of, solve
from rstyle.numerics.triangle import reduce_rows

_MOST_HALVINGS = 40
_WORTH_LEAVING = 1e-5  # R's optimum, for one whose deviance is lower by this share
_NOISE = 1e-7  # a rise in deviance that is too small to count

Held = tuple[int, float]  # a column, and the value at which its coefficient stays


class Control(NamedTuple):
    epsilon: float = 1e-8
    maxit: int = 25

    @property
    def tol(self) -> float:
        return min(1e-7, self.epsilon / 1000)


class Point(NamedTuple):
    eta: Predictor | None  # None for the family's `mustart`
    deviance: float  # NaN out of the link's or the family's range
    triangle: Floats | None = None  # of the next step, if the same pass over the rows found it


class Step(NamedTuple):
    """As in R, the covariance comes from the last solve, whose weights are its origin's."""

    origin: Point
    eta: Predictor
    deviance: float
    triangle: Floats  # which it solved
    left_range: bool  # whether this step or an earlier one did, and so was halved
    rose: bool  # above the least deviance so far

    @property
    def gain(self) -> float:
        return abs(self.deviance - self.origin.deviance)


class Iteration(NamedTuple):
    last: Step
    steps: int
    converged: bool


def working_response(family: Family, eta: Predictor | None, block: Block) -> tuple[Floats, Floats]:
    """The target and the weights of the least-squares problem at an estimate."""
    linear = _at_mustart(family, block) if eta is None else eta(block)
    return _working(family, block, linear, *family.link_functions.mu_and_mu_eta(linear))


def _at_mustart(family: Family, block: Block) -> Floats:
    return family.linkfun(family.mustart(block))


def _working(
    family: Family, block: Block, linear: Floats, mu: Floats, mu_eta: Floats
) -> tuple[Floats, Floats]:
    target, weights = linear + (block.y - mu) / mu_eta, family.working_weights(mu, mu_eta)
    if block.weights is None:
        return target, weights
    absent = block.weights == 0
    return np.where(absent, 0.0, target), np.where(absent, 0.0, weights * block.weights)


def _deviance(family: Family, block: Block, linear: Floats, mu: Floats) -> float:
    if family.link not in family.safe_links:
        present = slice(None) if block.weights is None else block.weights > 0
        if not (family.valideta(linear[present]) and family.validmu(mu[present])):
            return math.nan
    return family.deviance(block, mu)


def _deviance_alone(family: Family, eta: Predictor, block: Block) -> float:
    linear = eta(block)
    return _deviance(family, block, linear, family.linkinv(linear))


def _deviance_and_rows(
    family: Family, eta: Predictor | None, reducer: Reducer, block: Block
) -> tuple[float, Any]:
    linear = _at_mustart(family, block) if eta is None else eta.computed(block)
    mu, mu_eta = family.link_functions.mu_and_mu_eta(linear)
    reduced = reducer.of_rows(block, *_working(family, block, linear, mu, mu_eta))
    return _deviance(family, block, linear, mu), reduced


def _merged(reducer: Reducer, one: tuple[float, Any], other: tuple[float, Any]) -> Any:
    return one[0] + other[0], reducer.merge(one[1], other[1])


@dataclass(frozen=True)
class Irls:
    frame: ModelFrame
    family: Family
    control: Control
    held: Held | None = None

    @np.errstate(all="ignore")
    def maximise(self, start: Floats | None = None, downhill: bool = False) -> Iteration:
        """If `downhill`, a step is halved for as long as that lowers the deviance."""
        found, overshot = self._iterate(start, downhill)
        # The inverse link's pole gives a sum of squares several minima.
        has_rivals = (self.family.name, self.family.link) == ("gaussian", "inverse")
        if downhill or not (overshot or (has_rivals and start is None)):
            return found
        # R's full steps can run away, and stop at nonsense once the links clamp every mean.
        if (careful := self._descend(start)) is None:
            return found._replace(converged=False) if overshot else found
        margin = 0 if overshot else _WORTH_LEAVING * (found.last.deviance + 0.1)
        return careful if careful.last.deviance < found.last.deviance - margin else found

    @np.errstate(all="ignore")
    def maximise_unaided(self) -> Iteration:
        """For a null model or a submodel, to which the user can give no start."""
        try:
            return self.maximise()
        except RStyleError:
            if not self.frame.design.layout.names:
                return self._empty()
            if (found := self._descend(None)) is None:
                raise RStyleError(
                    "A null model or a submodel has no coefficients that were found to keep its "
                    f"means in the range of {self._model}. Use another link."
                ) from None
        if found.last.left_range and self.solution(found.last).rank > 1:
            warn("A submodel met the edge of the mean's range, so its deviance may be too high.")
        return found

    def solution(self, step: Step) -> Solution:
        return solve(step.triangle, self.control.tol, self._has_intercept)

    def _descend(self, start: Floats | None) -> Iteration | None:
        """Downhill from `start`, or else from the first flat start that is in range."""
        for each in flat_starts(self.frame, self.family) if start is None else [start]:
            with contextlib.suppress(RStyleError):
                return self._iterate(each, downhill=True)[0]
        return None

    def _empty(self) -> Iteration:
        """A model without coefficients whose mean is out of range: its deviance is not finite."""
        eta = Predictor(np.empty(0))
        deviance = self.frame.total(functools.partial(null_deviance, self.family, None))
        step = Step(Point(eta, deviance), eta, deviance, np.zeros((1, 1)), False, False)
        return Iteration(step, 0, True)

    def _iterate(self, start: Floats | None, downhill: bool) -> tuple[Iteration, bool]:
        """Step until the stopping rule is met. Also tells whether overshooting spoiled that."""
        is_empty, ever_rose = not self.frame.design.layout.names, False
        steps = self._steps(np.empty(0) if is_empty else start, downhill)
        for count, step in enumerate(steps, 1):
            converged, ever_rose = self._has_converged(step), ever_rose or step.rose
            if converged or count == self.control.maxit:
                break
        overshot = step.rose or (ever_rose and not converged)
        return Iteration(step, 0 if is_empty else count, converged), overshot

    def _has_converged(self, step: Step) -> bool:
        """R's rule, whose 0.1 would stop at once if the response's units made the deviance tiny."""
        if not step.gain / (abs(step.deviance) + 0.1) < self.control.epsilon:
            return False
        if self.family.edges or step.gain <= 1e-5 * step.deviance or self.family.is_least_squares:
            return True
        if self.family.name == "Gamma" or self.solution(step).rank == self.frame.nobs:
            return True  # the deviance has no units, or is 0
        beta, previous = step.eta.beta, step.origin.eta
        rounding = 1e-12 * np.nanmax(abs(beta), initial=0)
        return previous is not None and np.allclose(
            beta, previous.beta, 1e-7, rounding, equal_nan=True
        )

    def _steps(self, start: Floats | None, downhill: bool) -> Iterator[Step]:
        """Each weighted solve, halved back into range and, if `downhill`, until it descends."""
        reducer, left_range = reducer_of(self.frame.design.layout, len(self.frame)), False
        origin = self._with_triangle(None if start is None else Predictor(start), reducer)
        if not math.isfinite(origin.deviance):
            raise self._no_estimate("There is no valid starting point")
        least = math.inf
        while True:
            if is_feasible := self._is_feasible(origin.eta):
                least = min(least, origin.deviance)
            triangle = origin.triangle
            if triangle is None:
                triangle = self._with_triangle(origin.eta, reducer).triangle
            assert triangle is not None
            solved, beta = self._solve(triangle)
            point = self._after(origin, triangle, Predictor(beta), reducer)
            ceiling = least * (1 + _NOISE) + _NOISE
            if origin.eta is not None and not math.isfinite(point.deviance):
                point, left_range = self._halved(origin.eta, triangle, point, _is_outside), True
            if not math.isfinite(point.deviance):
                raise self._no_estimate("No valid coefficients were found")
            if downhill and is_feasible and origin.eta is not None:
                too_far = functools.partial(_is_too_far, ceiling)
                point = self._halved(origin.eta, triangle, point, too_far)
            assert point.eta is not None
            rose = point.deviance > ceiling
            yield Step(origin, point.eta, point.deviance, solved, left_range, rose)
            origin = point

    def _is_feasible(self, eta: Predictor | None) -> bool:
        """Until a held coefficient has reached its value, the deviance may have to rise."""
        return eta is not None and (self.held is None or eta.beta[self.held[0]] == self.held[1])

    def _after(self, origin: Point, triangle: Floats, eta: Predictor, reducer: Reducer) -> Point:
        """Where a step lands. If it is expected to gain too little for another to follow, the next
        triangle is left out: a wrong guess only costs time."""
        if origin.eta is not None:
            moved = triangle[:, :-1].dot(eta.known - origin.eta.known)
            if moved.dot(moved) < self.control.epsilon * (origin.deviance + 0.1):
                return self._at(eta)
        return self._with_triangle(eta, reducer)

    def _at(self, eta: Predictor) -> Point:
        return Point(eta, self.frame.total(functools.partial(_deviance_alone, self.family, eta)))

    def _with_triangle(self, eta: Predictor | None, reducer: Reducer) -> Point:
        deviance, reduced = self.frame.reduce(
            functools.partial(_deviance_and_rows, self.family, eta, reducer),
            functools.partial(_merged, reducer),
        )
        return Point(eta, deviance, reducer.finished(reduced))

    def _solve(self, triangle: Floats) -> tuple[Floats, Floats]:
        """The triangle of the columns that are free, and all the coefficients."""
        if not math.isfinite(triangle[-1, -1] + triangle[0, 0]):
            raise self._no_estimate("The iteration diverged")
        intercept, tol = self._has_intercept, self.control.tol
        if self.held is None:
            return triangle, coefficients_of(triangle, tol, intercept)
        column, value = self.held
        others = np.concatenate([triangle.T[:column], triangle.T[column + 1 :]])
        others[-1] -= value * triangle[:, column]
        found = coefficients_of(reduced := reduce_rows(others), tol, intercept)
        return reduced, np.concatenate([found[:column], [value], found[column:]])

    @property
    def _has_intercept(self) -> bool:
        """Among the columns that are free."""
        return self.frame.design.layout.terms.intercept and not (self.held and self.held[0] == 0)

    def _halved(
        self, eta: Predictor, triangle: Floats, point: Point, too_far: Callable[..., bool]
    ) -> Point:
        """Halve a step from `eta` while it goes `too_far`, by its deviance and that of its half."""
        assert point.eta is not None
        origin = eta.known
        if origin[np.isnan(point.eta.beta)].any():  # the columns that are kept must carry it all
            columns = triangle[:, :-1]
            origin = self._solve(np.column_stack([columns, columns.dot(origin)]))[1]
        for _ in range(_MOST_HALVINGS):
            assert point.eta is not None
            half = self._at(Predictor((point.eta.beta + origin) / 2))
            if not too_far(point.deviance, half.deviance):
                break
            point = half
        return point

    def _no_estimate(self, what: str) -> RStyleError:
        if not self.frame.design.layout.names:
            return RStyleError(
                f"Without coefficients, the mean is outside the range of {self._model}. "
                "Add an intercept, or an offset that is in range."
            )
        return RStyleError(
            f"{what} for {self._model}. "
            "Give coefficients that keep the means in range as start=, or use another link."
        )

    @property
    def _model(self) -> str:
        return f"the {self.family.name} family with the {self.family.link} link"


def _is_outside(deviance: float, at_half: float) -> bool:
    return not math.isfinite(deviance)


def _is_too_far(ceiling: float, deviance: float, at_half: float) -> bool:
    return not deviance <= ceiling or at_half < deviance * (1 - 1e-12)
