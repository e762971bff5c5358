"""Minimises a deviance over covariance matrices, and any free parameters beside them.

Each step is Fisher's scoring, kept to positive semi-definite matrices. Unlike their Cholesky
factors, the matrices have no false stationary point at 0, and a step lands on the boundary exactly.
Near the minimum, secant updates bring the expected information close to the observed.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.progress import Progress
from rstyle.models.mixed.cone import constrained_step
from rstyle.models.mixed.roots import Root, congruence, entries, packed_spans, unpacked

MAXIT = 500
STATIONARY = 1e-4  # the most that a step may still promise to take off a converged deviance
_MOST_SECANTS = 12


class Slope(NamedTuple):
    """In each term's packed covariance along its root's axes, and then in the free parameters."""

    gradient: Floats
    information: Floats  # any positive definite stand-in for the Hessian


class Point(Protocol):
    """The deviance at some parameters; infinite if they are not allowed."""

    @property
    def deviance(self) -> float: ...

    def slope(self) -> Slope: ...


P = TypeVar("P", bound=Point)
Objective = Callable[[Sequence[Root], Floats], P]


class Minimum(NamedTuple, Generic[P]):
    point: P
    roots: Sequence[Root]
    free: Floats
    promise: float  # what another step would take off the deviance, by its slope
    iterations: int

    @property
    def has_converged(self) -> bool:
        return self.promise < STATIONARY


class Chart:
    """Coordinates about a point, in each of which the information is about 1."""

    def __init__(self, roots: Sequence[Root], free: Floats, slope: Slope) -> None:
        self.roots, self.free, self.spans = roots, free, packed_spans(roots)
        self.units = np.maximum(slope.information.diagonal(), 1e-200) ** -0.5
        self.here, self.lengths = np.zeros(len(self.units)), []
        for root, span in zip(roots, self.spans, strict=True):
            width = len(root.scales)
            self.lengths.append(lengths := np.sqrt(self.units[span][:width]))
            self.units[span] = entries(np.multiply.outer(lengths, lengths))
            self.here[span][:width] = (root.scales / lengths) ** 2
        self.rest = slice(self.spans[-1].stop, None)
        self.gradient = slope.gradient * self.units
        self.information = slope.information * np.multiply.outer(self.units, self.units)

    @property
    def negligible(self) -> float:
        """A fall in the deviance that would move the parameters in about their seventh digit."""
        return min(1e-15 * (1 + self.here.dot(self.here)) ** 2, 1e-9)

    def parameters(self, step: Floats) -> tuple[list[Root], Floats]:
        roots = []
        for root, lengths, span in zip(self.roots, self.lengths, self.spans, strict=True):
            values, vectors = np.linalg.eigh(unpacked(self.here[span] + step[span]))
            values[values < 1e-12 * (1 + values[-1] + self.here[span].max())] = 0
            roots.append(Root.of((root.axes * lengths).dot(vectors * np.sqrt(values))))
        return roots, self.free + step[self.rest] * self.units[self.rest]

    def transition(self, old: "Chart") -> Floats:
        """What takes a step in the old coordinates to these."""
        matrix = np.diag(old.units / self.units)
        for t, span in enumerate(self.spans):
            turn = self.roots[t].axes.T.dot(old.roots[t].axes)
            matrix[span, span] = congruence(turn * old.lengths[t] / self.lengths[t][:, None])
        return matrix


def lowest_minimum(
    objective: Objective[P],
    roots: Sequence[Root],
    free: Floats | None = None,
    restarts: Iterable[Sequence[Root]] = (),
) -> Minimum[P]:
    """There may be several minima. A restart is followed to its end only if it gets lower."""
    best = minimise(objective, roots, free)
    for start in restarts:
        rough = minimise(objective, start, free, enough=1e-3)
        if rough.point.deviance < best.point.deviance - 1e-8:
            best = minimise(objective, rough.roots, rough.free)
    return best


def minimise(
    objective: Objective[P],
    roots: Sequence[Root],
    free: Floats | None = None,
    maxit: int = MAXIT,
    enough: float = 0.0,
) -> Minimum[P]:
    """It stops early if a step promises less than `enough`."""
    free = np.zeros(0) if free is None else free
    if (point := objective(roots, free)).deviance == np.inf:
        return Minimum(point, roots, free, np.inf, 0)
    chart = Chart(roots, free, point.slope())
    steps: Floats = np.zeros((0, len(chart.here)))
    changes, promise = steps, 0.0
    with Progress("Fitting") as bar:
        for iteration in range(1, maxit + 1):  # noqa: B007
            hessian = _updated(chart.information, steps, changes)
            step = constrained_step(chart.here, chart.gradient, hessian, chart.spans)
            before, promise = promise, -chart.gradient.dot(step)
            # What this step will leave, at the latest rate of progress.
            left = promise * max(promise / before, 1e-4) if 0 < promise < before else promise
            is_last = promise < enough or left < chart.negligible
            if (found := _descend(objective, chart, step, point.deviance, is_last)) is None:
                if not len(steps):
                    break
                steps = changes = steps[:0]
                continue
            point, roots, free, step = found
            if is_last:
                promise = left
                break
            old, chart = chart, Chart(roots, free, point.slope())
            steps, changes = _secants(old, chart, np.vstack([steps, step]), changes)
            bar.update()
    return Minimum(point, roots, free, float(promise), iteration)


def _descend(
    objective: Objective[P], chart: Chart, step: Floats, deviance: float, is_last: bool
) -> tuple[P, list[Root], Floats, Floats] | None:
    """Shorten the step until the deviance falls, or rises by no more than its rounding."""
    rounding = 1e-12 * (1000 + abs(deviance))
    for _ in range(1 if is_last else 25):
        roots, free = chart.parameters(step)
        point, promise = objective(roots, free), -chart.gradient.dot(step)
        rise = point.deviance - deviance
        if rise <= rounding - 0.05 * promise:
            return point, roots, free, step
        if promise < rounding:
            break
        step = step * max(0.1, promise / (2 * (rise + promise)))  # a parabola's lowest point
    return None


def _secants(old: Chart, new: Chart, steps: Floats, changes: Floats) -> tuple[Floats, Floats]:
    """The latest steps and the changes of the gradient over them, in the new coordinates.

    A step so long that the information changed much over it says nothing of the curvature here.
    """
    transition = new.transition(old)
    before = steps[-1].dot(old.information).dot(steps[-1])
    steps = steps.dot(transition.T)
    if not 0.5 * before < steps[-1].dot(new.information).dot(steps[-1]) < 2 * before:
        return steps[:0], changes[:0]
    changes = np.linalg.solve(transition.T, np.vstack([changes, -old.gradient]).T).T
    changes[-1] += new.gradient
    return steps[-_MOST_SECANTS:], changes[-_MOST_SECANTS:]


def _updated(information: Floats, steps: Floats, changes: Floats) -> Floats:
    """Symmetric updates of rank one, since on a boundary the Hessian need not be positive definite.

    The result is kept within a factor of the information, and that above a floor.
    """
    values, vectors = np.linalg.eigh(information)
    lengths = np.sqrt(np.maximum(abs(values), 1e-6))
    root: Floats = vectors * lengths
    if len(steps):
        ratio = np.eye(len(root))
        for step, change in zip(steps.dot(root), changes.dot(vectors / lengths), strict=True):
            error = change - ratio.dot(step)
            if (along := error.dot(step)) ** 2 > 1e-8 * error.dot(error) * step.dot(step):
                ratio += np.multiply.outer(error, error / along)
        factors, axes = np.linalg.eigh(ratio)
        root = root.dot(axes * np.sqrt(factors.clip(3e-3, 30)))
    return root.dot(root.T)
