"""The minimum of a convex quadratic over covariance matrices, which may be singular."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.models.mixed.roots import congruence, entries, packed, unpacked

_MOST_STEPS = 50


def constrained_step(
    here: Floats, gradient: Floats, hessian: Floats, spans: Sequence[slice]
) -> Floats:
    """The step to the minimum at which each span is a packed positive semi-definite matrix.

    It is the point that a projected gradient step leaves in place. Newton's method finds that, and
    the forward-backward envelope guards it (Patrinos and Bemporad 2013).
    """
    step = -np.linalg.solve(hessian, gradient)
    if all(np.linalg.eigvalsh(unpacked((here + step)[span]))[0] > 0 for span in spans):
        return step
    rate, identity = 0.9 / np.linalg.eigvalsh(hessian)[-1], np.eye(len(here))

    def from_step(step: Floats) -> _Trial:
        slope = gradient + hessian.dot(step)
        projection, derivative = _projected(here + step - rate * slope, spans)
        move = projection - here - step
        envelope = (gradient + slope).dot(step) / 2 + slope.dot(move) + move.dot(move) / (2 * rate)
        return _Trial(step, move, derivative, envelope)

    best = from_step(np.zeros(len(here)))
    for _ in range(_MOST_STEPS):
        jacobian = identity - best.derivative.dot(identity - rate * hessian)
        newton = np.linalg.solve(jacobian, best.move)
        if abs(newton).max() <= 1e-4 * abs(best.step).max() + 1e-12 * abs(here).max():
            break
        for length in 0.25 ** np.arange(12):
            trial = from_step(best.step + length * newton)
            if trial.envelope < best.envelope or abs(trial.move).max() < abs(best.move).max() / 1e3:
                best = trial
                break
        else:
            break
    return best.step + best.move


class _Trial(NamedTuple):
    step: Floats
    move: Floats  # of a projected gradient step from there
    derivative: Floats  # of the projection
    envelope: float


def _projected(point: Floats, spans: Sequence[slice]) -> tuple[Floats, Floats]:
    """The nearest point whose matrices have no negative eigenvalue, and its derivative."""
    nearest, derivative = point.copy(), np.eye(len(point))
    for span in spans:
        values, vectors = np.linalg.eigh(unpacked(point[span]))
        if values[0] < 0:
            kept = np.maximum(values, 0)
            nearest[span] = packed((vectors * kept).dot(vectors.T))
            shares = np.add.outer(kept, kept) / (np.add.outer(abs(values), abs(values)) + 1e-300)
            turn = congruence(vectors)
            derivative[span, span] = (turn * entries(shares)).dot(turn.T)
    return nearest, derivative
