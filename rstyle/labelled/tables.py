"""Frames with a heading or a layout of their own, which an operation on them drops."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rstyle.labelled.cells import labels
from rstyle.labelled.classes import Frame
from rstyle.labelled.constructors import Labels, as_index
from rstyle.printing.coefficients import anova_lines
from rstyle.printing.matrices import matrix_lines


class Table(Frame):
    """A frame that prints `heading`, then `body()`. What is computed from it is a plain `Frame`.

    A subclass overrides `body`, and adds its own attributes to `_metadata` so that they pickle.
    """

    _metadata = ["heading"]  # noqa: RUF012
    heading: Sequence[str] = ()

    def body(self) -> list[str]:
        """The lines under the heading."""
        return super().lines()

    def lines(self) -> list[str]:
        return [line for text in self.heading for line in text.split("\n")] + self.body()


class AnovaTable(Table):
    """An analysis of variance or of deviance."""

    def body(self) -> list[str]:
        if not len(self) and self.heading:
            return matrix_lines([[]] * self.shape[1], [], labels(self.columns))
        if self.empty or any(dtype.kind not in "iuf" for dtype in self.dtypes):
            return super().body()
        return anova_lines(self.to_numpy(), labels(self.index), labels(self.columns))


def anova_table(columns: Mapping[str, Any], rows: Labels, heading: Sequence[str]) -> AnovaTable:
    """An ANOVA table. `heading` holds the strings of R's attribute of that name."""
    values = np.array(list(columns.values()), dtype=float).T
    result = AnovaTable(values, as_index(rows), as_index(list(columns)), copy=False)
    result.heading = tuple(heading)
    return result
