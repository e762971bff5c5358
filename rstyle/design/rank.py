"""The rank of a design that holds a variable far from 0, such as a clock time.

Such a variable is within the tolerance of a constant, and its interactions are within it of their
margins. Whether they really add nothing shows once the variable is centred.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.design.block import Block
from rstyle.design.frame import ModelFrame
from rstyle.design.outcome import Outcome
from rstyle.design.reduction import observed, triangle_of
from rstyle.numerics.least_squares import CONSTANT, TOLERANCE, Solution, solve
from rstyle.numerics.triangle import of_columns

_FAR = 1000  # a variable's range is at most so many tolerances of its size


def solve_design(
    frame: ModelFrame, triangle: Floats, tol: float, columns: Sequence[int] | None = None
) -> Solution:
    """Least squares on the frame's triangle, or on these of its columns."""
    intercept = frame.design.terms.intercept

    def solved(whole: Floats, tol: float | Floats) -> Solution:
        return solve(whole if columns is None else of_columns(whole, columns), tol, intercept)

    solution = solved(triangle, tol)
    if not solution.is_doubtful or not (origins := _far_origins(frame, tol)):
        return solution
    tolerances = np.full(len(solution.coefficients), tol)
    tolerances[solved(_centred_triangle(frame, origins), tol).kept] = CONSTANT
    wider = solved(triangle, tolerances)
    # Several such columns may leave enough of each other, and yet together no digit of the fit.
    return solution if len(wider.without_digits) else wider


def rank_of(frame: ModelFrame, tol: float = TOLERANCE) -> Solution:
    """Which columns are aliased, whatever the response is."""
    return solve_design(frame, frame.triangle(_without_response), tol)


def _without_response(block: Block) -> tuple[Floats, Floats | None]:
    # Any target will do that the columns do not fit, which would cost the quick way to reduce.
    return np.cos(np.arange(block.size)), block.weights


def _far_origins(frame: ModelFrame, tol: float) -> dict[int, Floats]:
    """What to subtract from each variable that is nearly constant, but more than rounding."""
    origins = {}
    for variable, shape in frame.design.shapes.items():
        if shape.contrasts is None:
            merge: Any = np.maximum
            high, minus_low = frame.reduce(functools.partial(_extremes, variable), merge)
            middle, spread = (high - minus_low) / 2, high + minus_low
            is_far = (CONSTANT * abs(middle) < spread) & (spread < _FAR * tol * abs(middle))
            if is_far.any():
                origins[variable] = middle * is_far
    return origins


def _extremes(variable: int, block: Block) -> Floats:
    values = block.arrays[variable][block.rows][block.or_ones(block.weights) > 0]
    return np.array([side.max(axis=0, initial=-np.inf) for side in (values, -values)])


def _centred_triangle(frame: ModelFrame, origins: dict[int, Floats]) -> Floats:
    def centred(block: Block) -> Block:
        arrays = {v: values[block.rows] - origins.get(v, 0) for v, values in block.arrays.items()}
        outcome = Outcome(*_without_response(block))
        return Block(block.layout, arrays, outcome, None, slice(0, block.size))

    def reduce(of_block: Callable[[Block], Any], merge: Callable[[Any, Any], Any]) -> Any:
        return frame.reduce(lambda block: of_block(centred(block)), merge)

    return triangle_of(frame.design.layout, len(frame), reduce, observed)
