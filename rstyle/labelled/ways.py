"""An array of any number of ways on the one or two axes of pandas, and R's printout of it."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np
import pandas as pd

from rstyle.labelled.cells import cells, labels, r_class
from rstyle.labelled.constructors import as_index
from rstyle.printing.matrices import matrix_lines
from rstyle.printing.numbers import format_numbers
from rstyle.printing.text import escape, justify


class KeepsLayout:
    """As in R, arithmetic and rounding leave the kind of object as it is, and its `_metadata`."""

    axes: list[pd.Index]

    def holding(self, values: Any) -> Any:
        """Other values in the same cells."""
        shaped = values.reshape([len(axis) for axis in self.axes])
        return cast(Any, type(self))(shaped, *self.axes).__finalize__(self)

    def _kept(self, result: Any) -> Any:
        axes = getattr(result, "axes", ())
        if len(axes) != len(self.axes) or not all(map(pd.Index.equals, axes, self.axes)):
            return result
        return cast(Any, type(self))(result).__finalize__(self)

    def _arith_method(self, other: Any, op: Any) -> Any:
        return self._kept(cast(Any, super())._arith_method(other, op))

    def round(self, *args: Any, **kwargs: Any) -> Any:
        return self._kept(cast(Any, super()).round(*args, **kwargs))


def ways_of(axes: Sequence[pd.Index]) -> list[pd.Index]:
    """Each level of each axis, with its labels in their order of appearance."""
    return [
        _levels(axis, level) if axis.nlevels > 1 else axis
        for axis in axes
        for level in range(axis.nlevels)
    ]


def _levels(axis: pd.MultiIndex, level: int) -> pd.Index:
    """As `axis.unique(level)`, which is slow to find that they are the levels as they stand."""
    found = axis.levels[level]
    in_order = pd.unique(axis.codes[level]).tolist() == list(range(len(found)))
    return found.rename(axis.names[level]) if in_order else axis.unique(level)


def grid(shape: Sequence[int]) -> tuple[Any, ...]:
    """Each cell's position along each way, with the first way varying fastest."""
    return tuple(np.indices(shape[::-1]).reshape(len(shape), math.prod(shape))[::-1])


def axes_of(ways: Sequence[pd.Index]) -> list[pd.Index]:
    """The axes of a Series for one way or over three, and otherwise those of a frame."""
    return [crossed(ways[:-1]), ways[-1]] if len(ways) in (2, 3) else [crossed(ways)]


def crossed(ways: Sequence[pd.Index]) -> pd.Index:
    """Every combination, the last way varying fastest. Unlike pandas' product, it sorts nothing."""
    if len(ways) == 1:
        return ways[0]
    codes = grid([len(way) for way in ways[::-1]])[::-1]
    return pd.MultiIndex(ways, codes, names=[way.name for way in ways], verify_integrity=False)


def on_ways(
    values: Any, levels: Sequence[Sequence[str]], names: Sequence[str | None], long: Any, wide: Any
) -> Any:
    """An array with an axis for each way, as a `long` kind of Series or a `wide` kind of frame."""
    ways = [as_index(way) for way in levels]
    for way, name in zip(ways, names, strict=True):
        way.name = name or None
    axes = axes_of(ways)
    return (long if len(axes) == 1 else wide)(values.reshape([len(axis) for axis in axes]), *axes)


def table_cells(cube: Any, na: str) -> Any:
    """All the numbers in one format, with `na` for the missing."""
    values = cube.ravel()
    if cube.dtype.kind in "iu":
        return np.reshape(justify(list(map(str, values.tolist())), right=True), cube.shape)
    texts = np.array(format_numbers(values, na=na or "NA"), object)
    if not na:
        texts[np.isnan(values)] = ""
    return texts.reshape(cube.shape)


def layer_lines(
    cube: Any, ways: Sequence[pd.Index], columns_of: Callable[[Any], Any], titled: bool
) -> list[str]:
    """A matrix of the first two ways for each cell of the others, the third varying fastest."""
    rows, columns, *others = ways
    titles = (rows.name or "", columns.name or "") if titled else None
    headings = [
        [f"{way.name or ''} = " * titled + escape(level) for level in labels(way)] for way in others
    ]
    layers, lines = cube.reshape(len(rows), len(columns), -1, order="F"), []
    for k, heading in enumerate(itertools.product(*headings[::-1])):
        layer = matrix_lines(
            columns_of(layers[..., k]), labels(rows), labels(columns), titles=titles
        )
        lines += [", , " + ", ".join(heading[::-1]), "", *layer, ""] if others else layer
    return lines


def array_lines(array: Any, titled: bool = False) -> list[str]:
    """Unlike a table's, each column of each layer has its own format."""
    ways = ways_of(array.axes)

    def columns_of(layer: Any) -> list[list[str]]:
        columns = (pd.Series(column).infer_objects() for column in layer.T)
        return [cells(column, r_class(column), quoted=True) for column in columns]

    cube = array.to_numpy().reshape([len(way) for way in ways])
    return layer_lines(cube, ways, columns_of, titled or any(way.name for way in ways))
