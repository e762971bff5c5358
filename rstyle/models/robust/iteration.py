"""M-estimation by IRLS: a scale from the residuals, weights from both, then least squares."""

import functools
import math
import sys
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dnrm2

from rstyle.core.arrays import Floats, Mask
from rstyle.design.block import Block
from rstyle.models.robust.psi import Psi
from rstyle.models.robust.sample import Sample
from rstyle.numerics.least_squares import CONSTANT, Solution, solve

# The normal's upper quartile and its inverse, as R rounds them. Its printed digits depend on both.
_QUARTILE, _INVERSE_QUARTILE = 0.6745, 1.4826
_ROUNDING = 8 * sys.float_info.epsilon
_FURTHER_STEPS = 500


class Control(NamedTuple):
    psi: Psi
    k2: float | None  # the constant of Huber's proposal 2, or None for the MAD
    maxit: int
    acc: float
    watches_weights: bool  # and not the residuals


class Iteration(NamedTuple):
    beta: Floats
    scale: float  # from the residuals before the last step, as the weights are
    weights: Floats  # psi's, of the sample's rows
    changes: list[float]  # what the stopping rule saw at each step
    converged: bool
    undetermined: Mask  # the coefficients that the last step's weights left open


def iterate(sample: Sample, start: Floats, control: Control) -> Iteration:
    """The sample's frame has no aliased column.

    R stops at a step that is small beside the residuals, which one wild row can make any step.
    So if that step was still large beside the scale, this goes on until one is not.
    """
    beta, raw = start, sample.raw_residuals(start)
    residuals, changes = sample.alike(raw), list[float]()
    weights: Floats = np.ones(len(residuals))
    undetermined = np.zeros(len(beta), bool)
    factor = 1 / _QUARTILE if sample.has_cases else _INVERSE_QUARTILE
    scale = math.nan if control.k2 is None else factor * sample.median(abs(residuals))
    rounding, root_n = _Rounding(sample), math.sqrt(len(residuals))
    limit, is_overruled, converged = control.maxit, False, False
    while not converged and len(changes) < limit:
        scale = _next_scale(sample, residuals, scale, len(beta), control.k2)
        if rounding.hides(scale, beta):
            exact = abs(residuals) <= 1000 * rounding.size(beta)
            return Iteration(beta, 0.0, 1.0 * exact, changes, True, undetermined & False)
        old_residuals, old_weights = residuals, weights
        weights = control.psi.weights(residuals / scale)
        step = weighted_solve(sample, raw, weights).coefficients
        undetermined = np.isnan(step)
        beta = beta + np.where(undetermined, 0.0, step)
        residuals = sample.alike(raw := sample.raw_residuals(beta))

        distance = dnrm2(residuals - old_residuals)
        if control.watches_weights:
            counts = 1.0 if sample.counts is None else sample.counts
            before = old_weights * counts
            changes.append(dnrm2(weights * counts - before) / (dnrm2(before) or 1))
        else:
            changes.append(distance / dnrm2(old_residuals))
        # In units of the scale, the distance is about the step in standard errors.
        if is_overruled:
            converged = distance / scale <= control.acc * root_n
        elif changes[-1] <= control.acc:
            converged = distance / scale <= max(0.1, 10 * control.acc * root_n)
            limit, is_overruled = limit + _FURTHER_STEPS, True
    return Iteration(beta, scale, weights, changes, converged, undetermined)


def weighted_solve(sample: Sample, raw: Floats, weights: Floats) -> Solution:
    """Regress the residuals, and not the response, so that each step mends the last's rounding."""
    frame = sample.frame
    triangle = frame.triangle(functools.partial(_working, raw, sample.weighted(weights)))
    return solve(triangle, CONSTANT, frame.design.terms.intercept)


def _working(raw: Floats, weights: Floats, block: Block) -> tuple[Floats, Floats]:
    target = raw[block.rows]
    return target if block.offset is None else target + block.offset, weights[block.rows]


def _next_scale(
    sample: Sample, residuals: Floats, last: float, rank: int, k2: float | None
) -> float:
    """The MAD about zero, or one step toward Huber's proposal 2."""
    if sample.size <= rank or last == 0:
        return 0.0
    if k2 is None:
        return sample.median(abs(residuals)) / _QUARTILE
    inside, density = math.erf(k2 / math.sqrt(2)), math.exp(-(k2**2) / 2) / math.sqrt(2 * math.pi)
    at_normal = inside + k2**2 * (1 - inside) - 2 * k2 * density  # the mean of the clipped squares
    clipped = sample.total(np.minimum(abs(residuals) / last, k2) ** 2)
    return last * math.sqrt(clipped / (at_normal * (sample.size - rank)))


class _Rounding:
    """How large a typical residual is if it holds only rounding error."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._sizes = abs(sample.alike(sample.frame.collect(lambda block: block.y)))
        self._suspect = 1e-8 * float(self._sizes.max())

    def hides(self, scale: float, beta: Floats) -> bool:
        return not scale or (scale < self._suspect and scale <= self.size(beta))

    def size(self, beta: Floats) -> float:
        """From the terms that are summed. They may shrink to 0, so the response counts too."""
        sample, nonzero = self._sample, self._sizes[self._sizes > 0]
        terms = sample.alike(sample.frame.collect(lambda block: abs(block.x()) @ abs(beta)))
        response = float(np.median(nonzero)) if len(nonzero) else 0.0
        return _ROUNDING * max(sample.median(terms), response)
