"""The rows of a robust fit, as its prior weights present them."""

import functools
import math

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.design.block import Block, Predictor
from rstyle.design.memory_frame import MemoryFrame


class Sample:
    """An array here has a value for each row of positive weight: the others are absent.

    Inverse variances rescale the residuals, so that all are alike. Case weights count them.
    """

    def __init__(self, frame: MemoryFrame, has_cases: bool) -> None:
        self.frame, self._counted = (
            frame,
            slice(None) if frame.nobs == len(frame) else frame.counted,
        )
        self.prior: Floats | None = None
        if frame.is_weighted:
            self.prior = frame.collect(lambda block: block.or_ones(block.weights))[self._counted]
        self.has_cases, self.counts = has_cases, self.prior if has_cases else None
        self._roots = None if has_cases or self.prior is None else np.sqrt(self.prior)
        self.size: float = frame.nobs
        if self.counts is not None:
            total = float(self.counts.sum())
            self.size = round(total) if math.isclose(total, round(total), rel_tol=1e-12) else total

    def raw_residuals(self, beta: Floats) -> Floats:
        """Of all the frame's rows."""
        return self.frame.collect(functools.partial(_residuals, Predictor(beta)))

    def alike(self, values: Floats) -> Floats:
        """From a value in the response's units for each of the frame's rows."""
        return values[self._counted] if self._roots is None else values[self._counted] * self._roots

    def spread(self, values: Floats, fill: float = 0.0) -> Floats:
        """Over all the frame's rows."""
        if len(values) == len(self.frame):
            return values
        full = np.full(len(self.frame), fill)
        full[self._counted] = values
        return full

    def weighted(self, values: Floats) -> Floats:
        """Times the prior weights, over all the frame's rows."""
        return self.spread(values if self.prior is None else values * self.prior)

    def total(self, values: Floats) -> float:
        return float(values.sum() if self.counts is None else values @ self.counts)

    def median(self, values: Floats) -> float:
        """With case weights, that of the rows repeated. It may reorder the values."""
        if self.counts is None:
            values.partition(half := len(values) // 2)
            return float(
                values[half] if len(values) % 2 else (values[:half].max() + values[half]) / 2
            )
        order = values.argsort()
        below = self.counts[order].cumsum()
        ends = below.searchsorted(below[-1] / 2 * np.array([1 - 1e-13, 1 + 1e-13]))
        return float(values[order[ends]].mean())


def _residuals(eta: Predictor, block: Block) -> Floats:
    return block.y - eta(block)
