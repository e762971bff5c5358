"""The margins of a table, and its shares."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rstyle.classical.statistics import statistic_of
from rstyle.classical.tabulation import require_few_cells
from rstyle.core.arguments import as_list, public, whole_number
from rstyle.core.errors import RStyleError, nearest_or_all
from rstyle.labelled import Matrix, Vector, numbered
from rstyle.labelled.cells import labels
from rstyle.labelled.constructors import as_index
from rstyle.labelled.counts import Counts, CrossCounts, counts_table
from rstyle.labelled.flat import FlatTable
from rstyle.labelled.ways import KeepsLayout, axes_of, crossed, ways_of
from rstyle.rlang.arguments import as_numbers
from rstyle.rlang.tables import as_pandas


class Cube(NamedTuple):
    """An array with an axis for each way of a table, a frame, a Series or another array."""

    values: Any
    ways: list[pd.Index]
    source: Any

    @classmethod
    def of(cls, x: Any) -> "Cube":
        x = as_pandas(x)
        if not isinstance(x, pd.Series | pd.DataFrame):
            values = _numbers(x)
            if not values.ndim:
                raise RStyleError("x must be a table, a matrix or a vector, not one value.")
            return cls(values, [numbered(size) for size in values.shape], x)
        if isinstance(x, FlatTable):  # as in R, its margins are its rows and its columns
            return cls(_numbers(x), x.axes, x)
        ways, whole = ways_of(x.axes), x
        require_few_cells([len(way) for way in ways], [way.name for way in ways])
        for k, axis in enumerate(x.axes):  # pandas leaves out the combinations that never occur
            if axis.nlevels > 1 and not isinstance(x, Counts | CrossCounts):
                if not axis.is_unique:
                    raise RStyleError("x has the same labels twice, so it is not a table.")
                every = crossed(ways_of([axis]))
                whole = whole.reindex(**{("index", "columns")[k]: every}, fill_value=0)
        return cls(_numbers(whole).reshape([len(way) for way in ways]), ways, x)

    def axes(self, name: str, given: Any) -> list[int]:
        """The positions of the ways that are given by name, or by number from 1."""
        names = [way.name for way in self.ways]
        found = []
        for way in as_list(given):
            if isinstance(way, str) and way not in names:
                hint = nearest_or_all(way, [str(known) for known in names if known], "They are")
                raise RStyleError(f"{name}= names '{way}', which is not a way of the table.{hint}")
            is_name = isinstance(way, str)
            found.append(
                names.index(way) if is_name else whole_number(name, way, 1, len(names)) - 1
            )
        if len(set(found)) < len(found):
            raise RStyleError(f"{name}= gives a way of the table twice.")
        return found

    def totals(self, kept: Sequence[int]) -> Any:
        """The sums over all other ways, with these in this order."""
        others = [k for k in range(len(self.ways)) if k not in kept]
        return self.values.transpose([*kept, *others]).sum(tuple(range(len(kept), len(self.ways))))

    def like(self, values: Any, ways: Sequence[pd.Index]) -> Any:
        """A table, unless the source was a plain vector, matrix or array."""
        if isinstance(self.source, Counts | CrossCounts) or len(ways) > 2:
            return counts_table(values, ways, [way.name for way in ways])
        return (Vector if len(ways) == 1 else Matrix)(values, *axes_of(ways))


def _numbers(x: Any) -> Any:
    """Counts stay integers."""
    if not isinstance(x, pd.DataFrame):
        as_numbers(x, "x")  # which refuses a factor, and ragged rows
    values = x.to_numpy() if isinstance(x, pd.DataFrame | pd.Series) else np.asarray(x)
    return values if values.dtype in (np.int64, np.float64) else as_numbers(x, "x")


@public
def prop_table(x: Any, margin: Any = None) -> Any:
    """Each cell as a share of the whole table, or of its row (`margin=1`), column (2) or other way.

    >>> round(prop_table(xtabs("~ am + cyl", data("mtcars")), 1), 2)
       cyl
    am     4    6    8
      0 0.16 0.21 0.63
      1 0.62 0.23 0.15
    """
    cube = Cube.of(x)
    kept = cube.axes("margin", margin)
    others = tuple(k for k in range(len(cube.ways)) if k not in kept)
    with np.errstate(all="ignore"):
        shares = cube.values / cube.values.sum(others, keepdims=True)
    if not isinstance(cube.source, pd.Series | pd.DataFrame):
        return shares
    if isinstance(x, KeepsLayout):
        return x.holding(shares)
    return cube.like(shares, cube.ways)


@public
def margin_table(x: Any, margin: Any = None) -> Any:
    """The table of the ways in `margin`, summed over the others; without any, the grand total.

    >>> margin_table(xtabs("~ am + cyl", data("mtcars")), "cyl")
    cyl
     4  6  8
    11  7 14
    """
    cube = Cube.of(x)
    kept = cube.axes("margin", margin)
    totals = cube.totals(kept)
    if not kept:
        return totals.item()
    if not isinstance(cube.source, pd.Series | pd.DataFrame):
        return totals
    return cube.like(totals, [cube.ways[k] for k in kept])


@public
def addmargins(A: Any, margin: Any = None, FUN: Any = None, quiet: bool = False) -> Any:
    """The table with a further level of sums in each way, or in those of `margin`.

    FUN: another function, a dict of several by name, or a list with either for each margin.
    quiet: don't print the order in which `FUN` was applied to several margins.

    >>> addmargins(xtabs("~ am + cyl", data("mtcars")))
         cyl
    am     4  6  8 Sum
      0    3  4 12  19
      1    8  3  2  13
      Sum 11  7 14  32
    """
    if isinstance(A, FlatTable):
        raise RStyleError("Add the margins before flattening the table: ftable(addmargins(t)).")
    cube = Cube.of(A)
    values, ways = cube.values, list(cube.ways)
    chosen = list(range(len(ways))) if margin is None else cube.axes("margin", margin)
    each = FUN if isinstance(FUN, list | tuple) else [FUN] * len(chosen)
    if len(each) != len(chosen):
        raise RStyleError(
            f"FUN= has {len(each)} entries for {len(chosen)} margins. For several functions in "
            'each margin, name them in a dict, such as {"Min": min, "Max": max}.'
        )
    for k, given in zip(chosen, each, strict=True):
        functions = _margin_functions(given)
        added = [np.expand_dims(function(values, k), k) for function in functions.values()]
        values = np.concatenate([values, *added], k)
        ways[k] = as_index([*labels(ways[k]), *functions]).rename(ways[k].name)
        if not ways[k].is_unique:
            raise RStyleError(
                f"Way {k + 1} has the level '{ways[k][ways[k].duplicated()][0]}' already. If that "
                'is no margin, name the new one otherwise: FUN={"Total": sum}.'
            )
    if FUN is not None and len(chosen) > 1 and not quiet:
        order = (f"{i}: {ways[k].name or ''}" for i, k in enumerate(chosen, 1))
        print("Margins computed over dimensions", "in the following order:", *order, sep="\n")
    return cube.like(values, ways)


def _margin_functions(given: Any) -> dict[str, Callable[[Any, int], Any]]:
    """By the label of its level, each function of an array and an axis."""
    if given is None:
        return {"Sum": np.sum}
    if not isinstance(given, Mapping):
        name = given if isinstance(given, str) else getattr(given, "__name__", "<lambda>")
        given = {"Margin" if name == "<lambda>" else name: given}
    return {str(name): functools.partial(_along, statistic_of(f)) for name, f in given.items()}


def _along(statistic: Callable[..., Any], values: Any, axis: int) -> Any:
    lanes = np.moveaxis(values, axis, -1)
    found = [statistic(lanes[cell].copy()) for cell in np.ndindex(lanes.shape[:-1])]
    if any(np.size(each) != 1 for each in found):
        raise RStyleError("FUN= must give one number for a row or a column of the table.")
    return np.reshape(found, lanes.shape[:-1])
