"""The layouts of R's pls."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from rstyle.labelled import Matrix, Vector
from rstyle.labelled.unlabelled import has_labels
from rstyle.printing import numbers
from rstyle.printing.matrices import matrix_lines, numeric_matrix


def size_labels(sizes: Iterable[int]) -> list[str]:
    return [f"{size} comps" if size else "(Intercept)" for size in sizes]


def component_labels(count: int) -> list[str]:
    return [f"Comp {k + 1}" for k in range(count)]


def spaced(table: pd.DataFrame, digits: int) -> list[str]:
    """With two spaces between columns."""
    columns = [numbers.format_numbers(column, digits) for column in table.to_numpy().T]
    cells = [[f" {cell}" for cell in column] for column in columns]
    return matrix_lines(cells, [*table.index], [f" {name}" for name in table])


def _layer_lines(table: pd.DataFrame, response: str) -> list[str]:
    lines, rows = [], [*map(str, table.index)]
    for name, column in table.items():
        layer = numeric_matrix(column.to_numpy()[:, None], rows, [response])
        lines += [f", , {name}", "", *layer, ""]
    return lines


class _Layer(Vector):
    _metadata = [*pd.Series._metadata, "_response"]  # noqa: RUF012
    _response: str

    def lines(self) -> list[str]:
        return _layer_lines(self.to_frame(), self._response)


class _Layers(Matrix):
    _metadata = ["_response"]  # noqa: RUF012
    _response: str

    def lines(self) -> list[str]:
        return _layer_lines(self, self._response)


def layered(table: pd.DataFrame, response: str) -> Any:
    """R's array of rows x 1 response x sizes: a column for each size, or a vector for one."""
    result = table.iloc[:, 0] if table.shape[1] == 1 else table
    if not has_labels(table):
        return result
    result = (_Layer if result.ndim == 1 else _Layers)(result, copy=False)
    result._response = response
    return result


class Loadings(Matrix):
    """Prints as R's loadings do: to three decimals, and blank below 0.1."""

    def lines(self) -> list[str]:
        values, names = self.to_numpy(), [*self.columns]
        cells = np.reshape(numbers.format_numbers(values.round(3).ravel()), values.shape)
        cells[np.abs(values) < 0.1] = " " * len(cells[0, 0])
        squares = np.square(values).sum(axis=0)
        totals = np.array([squares, squares / len(values), squares.cumsum() / len(values)])
        rows = ["SS loadings", "Proportion Var", "Cumulative Var"][: 2 + (len(names) > 1)]
        return [
            *("", "Loadings:"),
            *matrix_lines(cells.T.tolist(), [*self.index], names, right=False),
            "",
            *numeric_matrix(totals[: len(rows)].round(3), rows, names),
        ]
