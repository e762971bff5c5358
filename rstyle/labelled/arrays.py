"""R's arrays, lists and matrix columns, as `tapply` and `aggregate` give them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rstyle.labelled import Frame, Matrix, Vector, layouts
from rstyle.labelled.ways import (
    KeepsLayout,
    array_lines,
    on_ways,
    table_cells,
)
from rstyle.printing.text import for_console
from rstyle.printing.vectors import named_list


class LongArray(KeepsLayout, Vector):
    """An array of one way, or of over three."""

    def lines(self) -> list[str]:
        if self.index.nlevels == 1:
            return [str(self.index.name)] * bool(self.index.name) + super().lines()
        return array_lines(self) if 0 < self.size <= layouts.MAX_PRINT else super().lines()


class WideArray(KeepsLayout, Matrix):
    """An array of two or three ways."""

    def lines(self) -> list[str]:
        return array_lines(self) if 0 < self.size <= layouts.MAX_PRINT else super().lines()


def labelled_array(values: Any, levels: Sequence[Sequence[str]], names: Sequence[str]) -> Any:
    """An array with an axis for each way, in the shape that a table of these ways has."""
    return on_ways(values, levels, names, LongArray, WideArray)


class BlockFrame(Frame):
    """A frame in which each block of columns shares a format, as R's matrix columns do."""

    _metadata = ["blocks"]  # noqa: RUF012
    blocks: Sequence[list[str]] = ()

    def lines(self) -> list[str]:
        shown = Frame(self.copy())
        for block in self.blocks:
            if (
                set(block) <= set(self.columns)
                and (values := self[block].to_numpy()).dtype == float
            ):
                shown[block] = table_cells(values, na="NA")
        return shown.lines()


class Results(dict[Any, Any]):
    """A dict that prints as R's named list."""

    def __repr__(self) -> str:
        names = (key if isinstance(key, str) else ".".join(key) for key in self)
        return for_console(named_list(zip(names, map(_shown, self.values()), strict=True)))


def _shown(value: Any) -> list[str]:
    if value is None:
        return ["NULL"]
    if np.isscalar(value) or isinstance(value, list | tuple) or type(value) is np.ndarray:
        return layouts.vector_lines(pd.Series(np.array(value).ravel()), named=False)
    return repr(value).split("\n")
