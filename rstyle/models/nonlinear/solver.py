"""Least squares within bounds, by Levenberg and Marquardt's method with Moré's trust region.

Where that fails it is tried again with the linear parameters solved for at every point (Golub and
Pereyra's variable projection), and last with short first steps.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from rstyle.core.arrays import Floats, Mask, pieces_of
from rstyle.design.memory_frame import MemoryFrame
from rstyle.models.nonlinear.curve import Curve, CurveOnRows
from rstyle.numerics.least_squares import column_norms
from rstyle.numerics.triangle import combine, of_columns, reduce_rows

_EPSILON = float(np.finfo(float).eps)
_CHUNK = 8192  # rows at a time, so that the steps' values stay in a core's cache
_NEAR_ENOUGH = 1e-5  # R's tolerance, which will do where the iteration can go no further
_SINGULAR = 1e-8  # a singular value of the gradient, with its columns of unit length
SINGULAR, STALLED = "singular gradient", "no step lowers the sum of squares"


class Control(NamedTuple):
    maxiter: int = 1000
    tol: float = 1e-8
    scaleOffset: float = 0.0
    warnOnly: bool = False


class Point(NamedTuple):
    parameters: Floats
    triangle: Floats  # of the weighted gradient beside the residuals
    rss: float  # infinite where the mean or its gradient is not finite


class Result(NamedTuple):
    point: Point
    iterations: int
    offset: float  # Bates and Watts's: what a step can remove of the residuals, to the rest
    failure: str | None = None


class SumOfSquares:
    """Of the rows whose weight is positive."""

    def __init__(self, curve: Curve, frame: MemoryFrame) -> None:
        counted, weights = frame.counted, frame.outcome.weights
        columns = [frame.arrays[v][counted] for v in frame.design.terms.predictors]
        self.curve, self.y = curve, frame.outcome.y[counted]
        roots = None if weights is None else np.sqrt(weights[counted])
        self.size = float(np.linalg.norm(self.y if roots is None else self.y * roots))
        centred = self.y - (self.y.mean() if roots is None else np.average(self.y, None, roots**2))
        self.about_mean = float(np.linalg.norm(centred if roots is None else centred * roots)) ** 2
        self.chunks = []
        for rows in pieces_of(len(self.y), _CHUNK):
            y = self.y[rows]
            on_rows = CurveOnRows(curve, [each[rows] for each in columns], len(y))
            self.chunks.append((on_rows, y, None if roots is None else roots[rows]))

    def at(self, parameters: Floats) -> Point:
        triangles = []
        for on_rows, y, roots in self.chunks:
            for tangent in (on_rows.tangent, on_rows.mended_tangent):
                columns = tangent(parameters)
                np.subtract(y, columns[-1], out=columns[-1])
                if roots is not None:
                    columns *= roots
                triangle = reduce_rows(columns)
                if math.isfinite(np.vdot(triangle, triangle)):
                    break
            else:
                return Point(parameters, triangle, math.inf)
            triangles.append(triangle)
        triangle = functools.reduce(combine, triangles)
        return Point(parameters, triangle, float(triangle[:, -1].dot(triangle[:, -1])))


def undetermined(gradient: Floats) -> Mask:
    """The parameters that can move, alone or together, and leave the mean as it is."""
    lengths = column_norms(gradient)
    _, values, directions, _ = lapack.dgesvd(gradient / np.where(lengths > 0, lengths, 1))
    return (np.abs(directions[values < _SINGULAR]) > 1e-3).any(axis=0)


def _step_within(radius: float, gradient: Floats, residuals: Floats) -> Floats:
    """Gauss and Newton's step or, if that is too long, the ridge step of about this length."""
    left, values, right, _ = lapack.dgesvd(gradient)
    pull = values * residuals.dot(left)
    pull[values <= _EPSILON * values[0]] = 0
    squares = values * values + 1e-300
    step = pull / squares
    for _ in range(30):  # Newton's method on the reciprocal of the length, which is nearly linear
        length = math.sqrt(step.dot(step))
        if not length > 1.1 * radius:
            break
        squares += (length / radius - 1) * length * length / step.dot(step / squares)
        step = pull / squares
    return step.dot(right)


@dataclass(frozen=True)
class Solver:
    squares: SumOfSquares
    lower: Floats
    upper: Floats
    control: Control
    report: Callable[[Point, float], None] | None = None

    @functools.cached_property
    def _is_bounded(self) -> bool:
        return bool(np.isfinite([self.lower, self.upper]).any())

    @functools.cached_property
    def _linear(self) -> Mask:
        return self.squares.curve.linear & (self.lower < self.upper)

    def minimum(self, start: Point) -> Result:
        """The best of the attempts. One that converges is the last, unless a constant would fit
        better, as it does at most of the minima that lie beyond a pole."""
        attempts = []
        for projects, reach in ((False, math.inf), (True, 0.1), (False, 0.01)):
            if not projects or self._linear.any():
                found = self._descent(start, projects, reach)
                if found.failure is None and found.point.rss <= self.squares.about_mean:
                    return found
                attempts.append(found)
            if not self.control.maxiter:  # which asks for the start as it is
                break
        return min(attempts, key=lambda each: (bool(each.failure), each.point.rss))

    def projected(self, point: Point) -> Point:
        """With the best values of the linear parameters, given the others."""
        if math.isinf(point.rss):
            return point
        parameters, gradient = point.parameters.copy(), point.triangle[:, :-1][:, self._linear]
        lengths = np.maximum(column_norms(gradient), 1e-300)
        step = np.linalg.lstsq(gradient / lengths, point.triangle[:, -1], rcond=None)[0]
        parameters[self._linear] += step / lengths
        solved = self.squares.at(parameters.clip(self.lower, self.upper))
        return solved if solved.rss <= point.rss else point

    def _free(self, point: Point) -> tuple[Mask | slice, Floats]:
        """The parameters that no bound holds back, and the triangle of those."""
        if not self._is_bounded:
            return slice(None), point.triangle
        downhill, at = point.triangle[:, -1].dot(point.triangle[:, :-1]), point.parameters
        free = np.where(downhill > 0, at < self.upper, at > self.lower)
        return free, of_columns(point.triangle, free.nonzero()[0])

    def _descent(self, point: Point, projects: bool, reach: float) -> Result:
        """`reach` is the longest first step, as a share of the parameters."""
        control, size = self.control, len(point.parameters)
        point = self.projected(point) if projects else point
        floor = (len(self.squares.y) - size) * control.scaleOffset**2
        scales, radius, failure = np.zeros(size), None, None
        free, triangle = self._free(point)
        for iteration in range(control.maxiter + 1):
            lengths = column_norms(point.triangle[:, :-1])
            # Rounding in the response and in the parameters moves the residuals by about this.
            rounding = _EPSILON * (self.squares.size + lengths.dot(np.abs(point.parameters)))
            removable, rest = _removable(triangle), math.sqrt(triangle[-1, -1] ** 2 + floor)
            offset = removable / rest if rest else math.inf if removable else 0.0
            if self.report:
                self.report(point, offset)
            if offset <= control.tol or removable <= rounding:
                break
            if iteration == control.maxiter:
                failure = f"number of iterations exceeded maximum of {control.maxiter}"
                break
            scales = np.maximum(scales, lengths)
            if projects:  # which leaves them all but undamped
                scales[self._linear] = 1e-6 * lengths[self._linear]
            units = np.where(scales > 0, scales, 1)
            if radius is None:
                radius = reach * (float(np.linalg.norm(units * point.parameters)) or 1)
            moved = self._advance(point, free, triangle, units, radius, rounding, projects)
            if moved is None:
                failure = STALLED
                break
            point, radius = moved
            free, triangle = self._free(point)
        if offset <= _NEAR_ENOUGH or removable <= 100 * rounding:
            failure = None if failure == STALLED or control.tol == Control().tol else failure
        movable = point.triangle[:-1, :-1][:, self.lower < self.upper]
        if movable.size and undetermined(movable).any():
            failure = SINGULAR
        return Result(point, iteration, offset, failure)

    def _advance(
        self,
        point: Point,
        free: Mask | slice,
        triangle: Floats,
        units: Floats,
        radius: float,
        rounding: float,
        projects: bool,
    ) -> tuple[Point, float] | None:
        """A better point and the next radius, if any step gives one."""
        gradient, residuals = triangle[:-1, :-1] / units[free], triangle[:-1, -1]
        blur = 8 * rounding * math.sqrt(point.rss)  # of a sum of squares
        for _ in range(200):
            step = _step_within(radius, gradient, residuals)
            parameters, length = point.parameters.copy(), math.sqrt(step.dot(step))
            parameters[free] += step / units[free]
            if self._is_bounded:
                parameters = parameters.clip(self.lower, self.upper)
                step = ((parameters - point.parameters) * units)[free]
            change = gradient.dot(step)
            if not length > 0 or (parameters == point.parameters).all():
                break
            trial = self.squares.at(parameters)
            trial = self.projected(trial) if projects else trial
            hoped, gained = change.dot(2 * residuals - change), point.rss - trial.rss
            if abs(hoped) <= blur and gained >= -blur:  # so only the gradient can show progress
                if _removable(self._free(trial)[1]) < _removable(triangle):
                    return trial, radius
                if change.dot(change) < 1e-4 * residuals.dot(residuals):
                    break
            elif gained > 1e-4 * hoped > 0:
                if gained < hoped / 4:
                    return trial, length / 2
                return trial, max(radius, 2 * length) if gained > 3 * hoped / 4 else radius
            radius = length / (4 if gained > -10 * point.rss else 10)
        return None


def _removable(triangle: Floats) -> float:
    """The length of the residuals' projection on the tangent plane."""
    return math.sqrt(triangle[:-1, -1].dot(triangle[:-1, -1]))
