"""Contrasts among the rows of a grid, within each of its groups."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from rstyle.core.arguments import as_list
from rstyle.core.errors import RStyleError, listing
from rstyle.core.room import require_dense_room
from rstyle.inference.means.cells import Cells, Column
from rstyle.inference.means.combinations import total_weights
from rstyle.inference.means.families import METHODS, method_name, named_contrasts, own_contrasts

if TYPE_CHECKING:
    from rstyle.inference.means.grid import EmmGrid

_NUMBER = re.compile(r"-?\d+\.?\d*(e[-+]\d+)?")
_STILL = (
    "Note: contrasts are still on the {} scale. Consider using\n"
    "      regrid() if you want contrasts of back-transformed estimates."
)


def _level_labels(cells: Cells, names: Sequence[str]) -> tuple[list[str], list[str]]:
    """Of each row: its levels, and the same with a variable's name before a bare number."""
    plain = [cells.columns[name].labels() for name in names]
    shown = [
        [name + label for label in labels] if all(map(_NUMBER.fullmatch, set(labels))) else labels
        for name, labels in zip(names, plain, strict=True)
    ]
    return cells.labels(names), [*map(" ".join, zip(*shown, strict=True))]


def contrasted(
    grid: "EmmGrid", method: Any, by: Sequence[str], name: str, ratios: bool, own: dict[str, Any]
) -> "EmmGrid":
    is_ratio = grid.options.is_response and grid.scale is not None
    cells, is_named = grid.cells.as_ratios() if is_ratio else grid.cells, isinstance(method, str)
    compared = [each for each in cells.columns if each not in by]
    if not compared or name in by:
        raise RStyleError(
            f"The grid has a variable '{name}' already. Give the contrasts another name=."
            if compared
            else "Every variable is in by=, so nothing is left to compare. Pass by=None."
        )
    if own and not is_named:
        raise RStyleError(f"{listing(own)} goes with a named family, not with coefficients.")
    levels, shown = _level_labels(cells, compared)
    shown = [f"({label})" if re.search(r"[-+/*]", label) else label for label in shown]
    groups, blocks, labels, made = cells.groups(by), [], [], {}
    if is_named and max(map(len, groups)) > 1:  # a nest may hold one level, such as a control
        groups = [rows for rows in groups if len(rows) > 1]
    for rows in groups:
        key = tuple(levels[row] for row in rows.tolist())
        if key not in made and is_named:
            texts = [shown[row] for row in rows.tolist()]
            aliases = _aliases(key, texts, own)
            made[key] = named_contrasts(method_name(method), list(key), texts, **aliases)
        elif key not in made:
            made[key] = own_contrasts(method(list(key)) if callable(method) else method, key)
        labels += made[key][0]
        blocks.append((made[key][1], rows))
    require_dense_room(len(labels), len(grid.values.fit.estimates), "Compare fewer means.", 3)

    scale, notes = grid.scale, grid.notes
    if grid.scale is not None:
        sums_to_zero = not any(total_weights(weights).any() for weights, _ in blocks)
        if not (scale := grid.scale.of_differences() if ratios and sums_to_zero else None):
            notes = (*notes, _STILL.format(grid.scale.name))
    sizes = [len(weights) for weights, _ in blocks]
    firsts = np.repeat([rows[0] for rows in groups], sizes)
    sets = np.repeat(np.c_[range(len(sizes)), sizes], sizes, 0)
    adjust = METHODS[method_name(method)].adjust if is_named else "none"
    options = replace(grid.options, infer=(False, True), adjust=adjust, by=tuple(by), null=0.0)
    return replace(
        grid,
        values=grid.values.weighted(blocks),
        cells=cells.take(firsts, by).with_first(name, Column.of(labels)._replace(is_contrast=True)),
        options=replace(options, delta=0.0, side=0, cross_adjust="none"),
        heading="estimate",
        scale=scale,
        notes=notes,
        terms=(),
        nests={},
        parent=grid,
        blocks=blocks,
        pair_sets=sets if adjust == "tukey" else None,
    )


def _aliases(levels: Sequence[str], shown: Sequence[str], own: dict[str, Any]) -> dict[str, Any]:
    """A level may be picked as it is shown, as "cyl4" for "4"."""
    plain = dict(zip(shown, levels, strict=True)) | dict(zip(levels, levels, strict=True))
    picks = {
        name: [plain.get(each, each) for each in as_list(own[name])]
        for name in own.keys() & {"ref", "exclude", "include"}
        if own[name] is not None
    }
    return own | picks


def interaction_contrasts(
    grid: "EmmGrid", methods: Any, by: Sequence[str], ratios: bool, own: dict[str, Any]
) -> "EmmGrid":
    """Contrasts of contrasts, one variable at a time."""
    names = [name for name in grid.cells.columns if name not in by]
    if not isinstance(methods, Mapping):
        listed = list(methods) if isinstance(methods, list | tuple) else [methods]
        methods = {name: listed[k % len(listed)] for k, name in enumerate(names)} if listed else {}
    methods = dict(zip(grid.cells.named(list(methods)), methods.values(), strict=True))
    if not names or set(methods) != set(names):
        raise RStyleError(f"interaction= needs a method for each of {listing(names) or 'none'}.")
    result = grid
    for name, method in reversed(methods.items()):
        others = [each for each in result.cells.columns if each != name]
        label = f"{name}_{method if isinstance(method, str) else 'custom'}"
        result = contrasted(result, method, others, label, ratios, own)
    options = replace(result.options, adjust="none", by=tuple(by))
    return replace(result, options=options, parent=None, pair_sets=None)
