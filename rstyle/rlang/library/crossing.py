"""Combinations of factors: `interaction`, and `ave`'s means within them."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rstyle.core.arrays import Ints
from rstyle.core.errors import RStyleError, listing
from rstyle.rlang.levels import codes_among
from rstyle.rlang.library.factors import group_means, keeping_levels
from rstyle.rlang.library.reductions import FROM_LEVELS
from rstyle.rlang.library.registry import Registry, RowWise, require_one_length
from rstyle.rlang.values import Factor, Numeric, Value

builtin = Registry()

_MOST_EMPTY_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class _Cells:
    """Combinations of several factors' levels, in order, with the first varying fastest."""

    parts: list[tuple[str, ...]]  # each factor's levels
    keys: Ints  # each cell's position among all the combinations

    @classmethod
    def of(cls, factors: Sequence[Value], drop: bool) -> tuple["_Cells", Ints]:
        """All the cells, or with `drop` those that occur; and each row's position among them."""
        coded = list(map(keeping_levels, factors))
        parts = [each.levels for each in coded]
        size = math.prod(map(len, parts))
        if size >= 2**63:
            raise RStyleError("it has too many combinations, past the limit. Cross fewer factors.")
        if not drop and size > len(coded[0]) + _MOST_EMPTY_CELLS:
            raise RStyleError(
                f"it has {size:,} combinations, past the limit of {_MOST_EMPTY_CELLS:,} empty "
                "ones. Keep those that occur, with interaction(..., drop = TRUE)."
            )
        require_one_length(factors)
        keys = _keys(parts, [each.values for each in coded])
        cells = cls(parts, np.unique(keys[keys >= 0]) if drop else np.arange(size))
        return cells, cells._positions(keys)

    def find(self, *factors: Value) -> Ints:
        """Each new row's position among the cells."""
        codes = [codes_among(x, own, True) for own, x in zip(self.parts, factors, strict=True)]
        keys = _keys(self.parts, codes)
        if len(new := np.setdiff1d(keys[keys >= 0], self.keys)):
            raise RStyleError(
                f"it has the new level {listing(replace(self, keys=new).labels('.'))}, a "
                "combination that the fit never saw. Recode or drop those rows."
            )
        return self._positions(keys)

    def _positions(self, keys: Ints) -> Ints:
        return np.where(keys < 0, -1, self.keys.searchsorted(keys))

    def labels(self, joiner: str, direction: int = 1) -> tuple[str, ...]:
        columns, keys = [], self.keys
        for levels in self.parts:
            keys, codes = np.divmod(keys, len(levels))
            columns.append([levels[code] for code in codes.tolist()])
        return tuple(map(joiner.join, zip(*columns[::direction], strict=True)))


def _keys(parts: list[tuple[str, ...]], each: list[Ints]) -> Ints:
    codes = np.array(np.broadcast_arrays(*each))
    strides = np.cumprod([1, *map(len, parts[:-1])], dtype=np.int64)
    return np.where((codes < 0).any(axis=0), -1, strides @ codes)


def _cross(cells: _Cells, labels: tuple[str, ...], *factors: Value) -> Factor:
    return Factor(cells.find(*factors), labels)


@builtin("interaction", reduction=FROM_LEVELS)
def interaction(
    first: Value, *others: Value, sep: str = ".", drop: bool = False, lex_order: bool = False
) -> RowWise:
    """The first factor varies fastest or, in lexical order, slowest."""
    direction = -1 if lex_order else 1
    factors = [first, *others][::direction]
    cells, codes = _Cells.of(factors, drop)
    labels = cells.labels(sep, direction)
    if len(set(labels)) < len(labels):
        raise RStyleError(
            'two combinations get the same label. Choose another joiner, as in sep = "|".'
        )
    return RowWise(functools.partial(_cross, cells, labels), factors, Factor(codes, labels))


def _mean_of_group(means: Value, cells: _Cells, *groups: Value) -> Value:
    return means.pick(cells.find(*groups))


@builtin("ave")
def _group_mean(x: Value, group: Value, *others: Value) -> RowWise:
    """New rows get the training mean of their group."""
    groups = [group, *others]
    cells, codes = _Cells.of(groups, drop=True)
    means = Numeric(group_means(x, codes, len(cells.keys)))
    return RowWise(functools.partial(_mean_of_group, means, cells), groups, means.pick(codes))
