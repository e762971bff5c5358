"""The squared norm of each row of X S, such as a leverage, without a large factor's dummies."""

from collections.abc import Callable

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.design.block import Block
from rstyle.design.layout import Layout
from rstyle.design.reduction import coding_by_level, largest_factor
from rstyle.numerics.covariance import column_squares


def squared_norms(layout: Layout, kept: Ints, root: Floats) -> Callable[[Block], Floats]:
    """`root`, S, has a row for each of the `kept` columns of the design."""
    if len(kept) < len(layout.names):
        layout = layout.with_columns(kept)
    factor = largest_factor(layout)
    if factor is None:
        return lambda block: column_squares(root.T @ block.columns(layout))
    from scipy import sparse

    (variable, _), span = factor.parts[0], factor.span
    # A row of X S is its level's row plus what the other columns give, which lies in a small
    # space. The part of the level's row that is outside that space is the same for all its rows.
    by_level = sparse.csr_array(coding_by_level(factor).T) @ root[span]
    columns = np.r_[: span.start, span.stop : len(root)]
    others, (space, triangle) = layout.with_columns(columns), np.linalg.qr(root[columns].T)
    inside = space.T @ by_level.T
    outside = column_squares(by_level.T - space @ inside)

    def of_block(block: Block) -> Floats:
        levels, rest = block.arrays[variable][block.rows], triangle @ block.columns(others)
        return outside[levels] + column_squares(inside[:, levels] + rest)

    return of_block
