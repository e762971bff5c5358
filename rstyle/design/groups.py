"""Groups of rows, such as subjects or firms: factors that get no columns, however many levels."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rstyle.core.arrays import Ints
from rstyle.core.errors import RStyleError, listing, on_behalf_of
from rstyle.design.block import Block
from rstyle.design.evaluate import Evaluated
from rstyle.design.recipes import Input, Recipe, Transform
from rstyle.formulas.terms import Grouping
from rstyle.numerics.factors import sorted_codes
from rstyle.rlang.digits import respelt
from rstyle.rlang.levels import as_coded, as_factor, codes_among
from rstyle.rlang.syntax.deparse import deparse
from rstyle.rlang.syntax.tree import Node
from rstyle.rlang.values import Factor, Value


class Groups(NamedTuple):
    """One way of grouping. In new rows, a code past `levels` is a group that the fit never saw."""

    label: str
    variable: int
    levels: tuple[str, ...]

    def codes(self, block: Block) -> Ints:
        return block.arrays[self.variable][block.rows]

    def among_levels(self, value: Value) -> Factor:
        coded = respelt(as_coded(value), self.levels)
        levels = tuple(dict.fromkeys(self.levels + coded.levels))
        return Factor(codes_among(coded, levels, strict=True), levels)


def evaluated(node: Node, evaluate: Callable[..., Evaluated], *arguments: Any) -> Evaluated:
    """Any variable of a formula. `evaluate` computes those that are expressions."""
    if not isinstance(node, Grouping):
        return evaluate(node, *arguments)
    values, recipes = zip(*(evaluate(each, *arguments) for each in node.operands), strict=True)
    value = on_behalf_of(deparse(node), _cells, *values)
    steps = sum(map(_as_labels, recipes), ())
    return Evaluated(value, (*steps, Transform(_cells, len(values))))


def _as_labels(recipe: Recipe) -> Recipe:
    """A factor of groups has no use for its order, and 308 may name the group "308"."""
    match recipe:
        case [Input(name, Factor() as like)]:
            is_text = like.categories is None or like.categories.dtype.kind == "O"
            named = pd.RangeIndex(0) if is_text else like.categories
            return (Input(name, replace(like, ordered=False, categories=named)),)
    return recipe


def _cells(*values: Value) -> Factor:
    """The combinations that occur, with the first variable's levels varying slowest."""
    if len(set(map(len, values))) > 1:
        raise RStyleError("its variables differ in length.")
    first, *others = (each if isinstance(each, Factor) else as_factor(each) for each in values)
    codes, levels = first.values, first.levels
    for other in others:
        size, known = len(other.levels), (codes >= 0) & (other.values >= 0)
        keys = codes[known].astype(np.int64) * size + other.values[known]
        positions, cells = sorted_codes(keys)
        codes = np.full(len(codes), -1)
        codes[known] = positions
        levels = tuple(f"{levels[c // size]}:{other.levels[c % size]}" for c in cells.tolist())
    if others and len(set(levels)) < len(levels):
        repeated = (level for level, count in Counter(levels).items() if count > 1)
        raise RStyleError(
            f"two groups get the label {listing(repeated, 3)}. Take the ':' out of the levels."
        )
    return Factor(codes, levels)
