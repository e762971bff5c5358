"""The instruments and the regressors as one design, which has each column once."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.design.design import Design
from rstyle.design.layout import Layout, TermColumns


@dataclass(frozen=True, eq=False)
class Columns:
    """[Z W], as `two_stage` takes them: the instruments, and the regressors that are not such."""

    instruments: Layout
    layout: Layout  # of them all. An intercept comes first, even if it is no instrument
    order: Ints  # where each of [Z W] is in that layout
    regressors: Ints  # where each of X is in [Z W]
    intercept: bool  # whether both Z and X have one

    @classmethod
    def of(cls, design: Design) -> Self:
        x, (z,) = design.layout, design.others or (design.layout,)
        intercept = x.terms.intercept or z.terms.intercept
        names, members, blocks = ["(Intercept)"] * intercept, [], {}
        for layout in (z, x):
            for term, block in zip(layout.terms.members, layout.blocks, strict=True):
                if _key(block) not in blocks:
                    span = slice(len(names), len(names) + block.width)
                    blocks[_key(block)] = replace(block, span=span)
                    names += layout.names[block.span]
                    members.append(term)

        def places(layout: Layout) -> Ints:
            spans = [blocks[_key(block)].span for block in layout.blocks]
            return np.r_[: int(layout.terms.intercept), *spans]

        terms = replace(x.terms, members=tuple(members), intercept=intercept)
        order = np.append(places(z), np.setdiff1d(range(len(names)), places(z))).astype(np.intp)
        both = Layout(terms, tuple(blocks.values()), tuple(names))
        return cls(
            z, both, order, order.argsort()[places(x)], x.terms.intercept & z.terms.intercept
        )

    @property
    def width(self) -> int:
        return len(self.instruments.names)

    def mixing(self, shares: Floats) -> Floats:
        """Shares of the leading columns of [Z W], as shares of the layout's."""
        placed = np.zeros((len(self.order), *shares.shape[1:]))
        placed[self.order[: len(shares)]] = shares
        return placed


def _key(block: TermColumns) -> tuple[object, ...]:
    """A factor's contrasts and its dummies are different columns, though their names may agree."""
    return tuple((variable, coding and coding.suffixes) for variable, coding in block.parts)
