"""A small design in extended precision, for fits that would magnify the rounding of the data.

A double stands for the shortest decimal that rounds to it, which is what was typed, and arithmetic
such as `I(x^9)` is done again on that. No value moves by more than its own rounding error.
"""

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.design.dataset import Dataset
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.recipes import TrainingOnly, inputs_of, run
from rstyle.rlang.syntax.tree import functions_in
from rstyle.rlang.values import Numeric


def extended_design(frame: MemoryFrame, data: Dataset) -> tuple[Floats, Floats]:
    """The design matrix and the response."""
    layout = frame.design.layout
    arrays = {v: _again(frame, v, data, values) for v, values in frame.arrays.items()}
    x = np.empty((len(layout.names), len(frame)), np.longdouble)
    layout.fill(x, arrays, slice(None))
    return x.T, _again(frame, 0, data, frame.outcome.y)


def _again(frame: MemoryFrame, variable: int, data: Dataset, values: Floats) -> Floats:
    """A variable that is plain arithmetic on numeric columns; any other stays as it is."""
    recipe, node = frame.design.recipes[variable], frame.design.terms.variables[variable]
    if not isinstance(frame.variables[variable], Numeric) or set(functions_in(node)) - {"I"}:
        return values
    columns = {name: data.column(name) for name in inputs_of(recipe) if data.is_column(name)}
    typed = {
        name: Numeric(column.values[frame.rows.positions].astype(str).astype(np.longdouble))
        for name, column in columns.items()
        if isinstance(column, Numeric)
    }
    if len(typed) < len(inputs_of(recipe)) or TrainingOnly in map(type, recipe):
        return values
    again = run(recipe, lambda step: typed[step.name]).values
    # A comparison or a remainder can jump when its operands move.
    return again if np.allclose(again, values, rtol=1e-13, atol=0) else values
