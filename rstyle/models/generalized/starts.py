"""Coefficients to start from, where R's start leads out of range or to a poor optimum."""

from collections.abc import Iterator

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.design.block import Block
from rstyle.design.frame import ModelFrame
from rstyle.families.family import Family, mean_response
from rstyle.numerics.least_squares import TOLERANCE, solve


def flat_starts(frame: ModelFrame, family: Family) -> Iterator[Floats]:
    """Coefficients that give every row about the mean response, and then others that allow for
    the least offset and for the greatest. Any of them may be out of range."""
    constant = np.zeros(len(frame.design.layout.names))  # those of a linear predictor of 1
    if frame.design.terms.intercept:
        constant[0] = 1
    else:
        yield np.zeros_like(constant)
        constant = np.nan_to_num(solve(frame.triangle(_ones), TOLERANCE, False).coefficients)
    level = family.linkfun(np.array([mean_response(frame)]))[0]
    yield level * constant
    minus_least, greatest = frame.reduce(_offset_extremes, lambda a, b: np.maximum(a, b))
    for offset in (-minus_least, greatest):
        yield (level - offset) * constant


def _ones(block: Block) -> tuple[Floats, Floats]:
    ones = np.ones(block.size)
    return ones if block.offset is None else ones + block.offset, block.or_ones(block.weights)


def _offset_extremes(block: Block) -> Floats:
    offset = np.zeros(1) if block.offset is None else block.offset
    return np.array([-offset.min(initial=np.inf), offset.max(initial=-np.inf)])
