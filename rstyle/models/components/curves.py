"""Errors by number of components: those of cross-validation, and the table that `RMSEP` gives."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Ints
from rstyle.core.verbs import verb_method
from rstyle.design.memory_frame import MemoryFrame
from rstyle.graphics.canvas import Axes
from rstyle.labelled import vector
from rstyle.labelled.classes import Printed
from rstyle.models.components.layouts import size_labels, spaced
from rstyle.models.components.plots import error_curves
from rstyle.models.components.segments import HeldOutErrors
from rstyle.printing.numbers import format_numbers
from rstyle.printing.vectors import named_vector

_DIGITS = 4


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Printed):
    """R's `fit$validation`."""

    _frame: MemoryFrame
    _type: str
    _segments: list[Ints]
    _found: HeldOutErrors

    @property
    def segments(self) -> list[list[int]]:
        """Positions among the fitted rows, from 1."""
        return [(segment + 1).tolist() for segment in self._segments]

    @property
    def pred(self) -> Any:
        """Each row's prediction from the other segments."""
        values = self._found.predictions[1:].T.copy()
        return self._frame.labelled(values, self._labels, padded=False)

    @property
    def PRESS(self) -> pd.Series:
        residuals = self._found.predictions[1:] - self._frame.outcome.y
        return vector(np.einsum("ij,ij->i", residuals, residuals), self._labels)

    @property
    def PRESS0(self) -> float:
        """That of the mean. As in R, it leaves out one row at a time, whatever the segments."""
        n = len(self._frame)
        return float(self._frame.outcome.y.var() * n**3 / (n - 1) ** 2)

    @property
    def _labels(self) -> list[str]:
        return size_labels(range(1, len(self._found.predictions)))

    def _mean_squares(self, training: Floats) -> dict[str, Floats]:
        """The adjustment for fitting to fewer rows is Davison and Hinkley's, as in `cv_glm`."""
        raw = np.append(self.PRESS0, self.PRESS) / len(self._frame)
        return {"CV": raw, "adjCV": raw + np.append(0, (training - self._found.overall)[1:])}

    def lines(self) -> list[str]:
        return [f"Cross-validated using {len(self._segments)} {self._type} segments."]


@dataclass(frozen=True, eq=False, repr=False)
class ErrorCurves(Printed):
    """`val` has a row for each estimate, and a column for each of `comps`."""

    val: pd.DataFrame
    type: str
    comps: list[int]
    _response: str

    def __array__(self, dtype: Any = None, copy: Any = None) -> Floats:
        return np.array(self.val, dtype)

    def lines(self) -> list[str]:
        if min(self.val.shape) > 1:
            return spaced(self.val, _DIGITS)
        values = self.val.iloc[0] if len(self.val) == 1 else self.val.iloc[:, 0]
        cells = format_numbers(values, _DIGITS)
        return named_vector(cells, [*values.index], gap=2) if cells[1:] else [f"[1]  {cells[0]}"]

    @verb_method
    def plot(self, *, legendpos: str | None = None, ax: Any = None, **graphics: Any) -> Axes:
        titles = {"main": self._response, "ylab": self.type}
        return error_curves(self.comps, self.val, legendpos, ax, graphics, titles)
