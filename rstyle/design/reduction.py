"""How the blocks of a layout become one triangle."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.design.block import Block
from rstyle.design.layout import Layout, TermColumns, too_many_columns
from rstyle.numerics.grouped import Grouped, assemble, combine_groups, reduce_groups
from rstyle.numerics.triangle import combine, reduce_rows

MAX_TRIANGLE = 6_000
_MANY_LEVELS = 24

Working = Callable[[Block], tuple[Floats, Floats | None]]  # a block's target and weights
Reduce = Callable[[Callable[[Block], Any], Callable[[Any, Any], Any]], Any]


def observed(block: Block) -> tuple[Floats, Floats | None]:
    return block.y, block.weights


class Reducer(NamedTuple):
    """The way to a triangle, for a pass over the rows that may also do something else."""

    of_rows: Callable[[Block, Floats, Floats | None], Any]  # given their target and weights
    merge: Callable[[Any, Any], Any]
    finished: Callable[[Any], Floats] = np.asarray


def require_triangle(layout: Layout, size: int) -> None:
    width = len(layout.names)
    if width * min(width, size) > MAX_TRIANGLE**2:
        widest = max(layout.blocks, key=lambda term: term.width)
        label = layout.terms.term_labels[layout.blocks.index(widest)]
        raise too_many_columns(label, widest.width, MAX_TRIANGLE)


def triangle_of(layout: Layout, size: int, reduce: Reduce, working: Working) -> Floats:
    """The triangle of `size` rows, which `reduce` goes through."""
    of_rows, merge, finished = reducer_of(layout, size)
    return finished(reduce(lambda block: of_rows(block, *working(block)), merge))


def reducer_of(layout: Layout, size: int) -> Reducer:
    require_triangle(layout, size)
    width = len(layout.names)
    if width > _MANY_LEVELS and size > 4 * width and (factor := largest_factor(layout)):
        return _by_groups(layout, factor)

    def of_rows(block: Block, target: Floats, weights: Floats | None) -> Floats:
        return reduce_rows(block.beside(target, layout), weights, layout.terms.intercept)

    return Reducer(of_rows, combine)


def _by_groups(layout: Layout, factor: TermColumns) -> Reducer:
    (variable, coding), intercept = factor.parts[0], layout.terms.intercept
    assert coding is not None
    others = layout.with_columns(
        np.r_[int(intercept) : factor.span.start, factor.span.stop : len(layout.names)]
    )

    def of_rows(block: Block, target: Floats, weights: Floats | None) -> Grouped:
        groups = block.arrays[variable][block.rows]
        return reduce_groups(block.beside(target, others), weights, groups, coding.size)

    def finished(grouped: Grouped) -> Floats:
        return assemble(grouped, coding_by_level(factor), factor.span, intercept)

    return Reducer(of_rows, combine_groups, finished)


def largest_factor(layout: Layout) -> TermColumns | None:
    """The factor with the most columns, if it has so many that its dummies are worth avoiding."""
    factors = (term for term in layout.blocks if term.is_factor and term.width >= _MANY_LEVELS)
    return max(factors, key=lambda term: term.width, default=None)


def coding_by_level(factor: TermColumns) -> Floats:
    """A factor's columns x its levels."""
    variable, coding = factor.parts[0]
    assert coding is not None
    return factor.compute({variable: np.arange(coding.size)}, slice(None))
