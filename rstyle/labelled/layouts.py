"""R's printout of a pandas column or frame."""

import pandas as pd

from rstyle.rformat.matrices import matrix_lines
from rstyle.rformat.numbers import format_numbers
from rstyle.rformat.vectors import named_vector


def labels(index: pd.Index) -> list[str]:
    return [str(label) for label in index]


def _cells(column: pd.Series) -> list[str]:
    if column.dtype.kind == "f":
        return format_numbers(column.to_numpy(float, na_value=float("nan")))
    return [str(value).upper() if isinstance(value, bool) else str(value) for value in column]


def vector_lines(column: pd.Series) -> list[str]:
    return named_vector(_cells(column), labels(column.index))


def frame_lines(frame: pd.DataFrame) -> list[str]:
    cells = [_cells(column) for _, column in frame.items()]
    return matrix_lines(cells, labels(frame.index), labels(frame.columns))
