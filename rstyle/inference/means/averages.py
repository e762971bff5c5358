"""Averages of a grid over the variables that are not asked for."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from rstyle.core.arguments import choice
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError, warn
from rstyle.inference.means.cells import Cells, Column
from rstyle.rlang.arguments import as_numbers

if TYPE_CHECKING:
    from rstyle.inference.means.grid import EmmGrid

_WEIGHTS = ("equal", "proportional", "outer", "cells", "flat")


def averaged(grid: "EmmGrid", specs: Sequence[str], by: Sequence[str], weights: Any) -> "EmmGrid":
    asked, cells = [*specs, *by], grid.cells
    nests = [outer for name in asked for outer in grid.nests.get(name, ()) if outer not in asked]
    names = list(dict.fromkeys([*specs, *nests, *by]))
    if names and any(term > set(names) for term in grid.terms):
        warn("NOTE: Results may be misleading due to involvement in interactions")
    others = [name for name in cells.columns if name not in names]
    groups = cells.groups(names)
    each = _weights(cells, others, groups, "equal" if weights is None else weights)
    totals = [each[rows].sum() for rows in groups]
    blocks = [(each[None, rows] / (t or 1), rows) for rows, t in zip(groups, totals, strict=True)]
    values = grid.values.weighted(blocks).shifted(np.where(totals, 0, np.nan))
    firsts = np.array([rows[0] for rows in groups])
    shares = np.array([cells.shares[rows].sum() for rows in groups])
    kept = replace(cells.take(firsts, names), counts=cells.total(names)[firsts], shares=shares)
    if not names:
        kept = kept.with_first("1", Column.of(["overall"]))
    return replace(
        grid,
        values=values,
        cells=kept,
        options=replace(grid.options, infer=(True, False), adjust="none", by=tuple(by)),
        heading="emmean" if grid.heading == "prediction" else grid.heading,
        averaged=(*grid.averaged, *(n for n in others if len(cells.columns[n].levels) > 1)),
        terms=tuple(term & set(names) for term in grid.terms),
        parent=None,
        pair_sets=None,
    )


def _weights(cells: Cells, others: list[str], groups: list[Ints], given: Any) -> Floats:
    if not isinstance(given, str):
        numbers, weights = as_numbers(given, "weights"), np.empty(len(cells))
        for rows in groups:
            if numbers.shape != rows.shape or not (np.isfinite(numbers) & (numbers >= 0)).all():
                raise RStyleError(
                    f"weights= must be {len(rows)} numbers, none negative: one for each "
                    "combination of the levels that are averaged over, the first varying fastest."
                )
            weights[rows] = numbers
        return weights
    match choice("weights", given, _WEIGHTS) if others else "equal":
        case "equal":
            return cells.shares
        case "proportional":
            return cells.total(others)
        case "outer":
            return np.prod([cells.total([name]) / (cells.counts.sum() or 1) for name in others], 0)
        case "cells":
            return cells.counts
    return np.sign(cells.counts)
