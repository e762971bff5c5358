"""SAS's hypotheses of types I, II and III: for each term, rows that multiply the coefficients.

Satterthwaite's denominator depends on the rows and not just on their span, so these are scaled as
lmerTest scales them.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import linalg

from rstyle.core.arrays import Floats, Ints
from rstyle.design.frame import ModelFrame
from rstyle.design.layout import Layout, TermColumns, layout_of
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.rank import rank_of
from rstyle.numerics.triangle import of_columns
from rstyle.rlang.contrasts import Contrasts, dummies
from rstyle.rlang.values import Columns


def term_hypotheses(frame: MemoryFrame, kept: Ints, numeral: str) -> list[Floats]:
    """`frame` has no weights but 0 and 1, and `kept` are its columns that are not aliased."""
    terms, owners = frame.design.terms, frame.design.layout.assign[kept]
    numbered = range(1, len(terms.members) + 1)
    if numeral == "III" and len(numbered) > 1:
        return _balanced(frame, kept)
    triangle, found = rank_of(frame).triangle, []
    # As in lmerTest, type II takes a matrix, such as ns(x, 3), as it does a factor.
    matrices = [v for v, value in frame.variables.items() if isinstance(value, Columns)]
    for term in numbered:
        is_own, is_above = owners == term, np.isin(owners, _containing(frame, term, matrices))
        if numeral == "II" and not is_above.any() and len(numbered) > 1:
            found.append(np.eye(len(kept))[is_own])
            continue
        order = np.argsort(is_own + 2 * is_above if numeral == "II" else owners, kind="stable")
        r = of_columns(triangle, kept[order])[: len(kept), :-1]
        found.append((r / r.diagonal()[:, None])[is_own[order]][:, np.argsort(order)])
    return found


def _containing(frame: ModelFrame, term: int, matrices: Sequence[int] = ()) -> list[int]:
    """The terms that are this one crossed with factors or `matrices`. All are counted from 1."""
    members, shapes = frame.design.terms.members, frame.design.shapes
    own = set(members[term - 1])
    return [
        position
        for position, other in enumerate(members, 1)
        if own < set(other) and all(shapes[v].contrasts for v in set(other) - own - set(matrices))
    ]


def _balanced(frame: ModelFrame, kept: Ints) -> list[Floats]:
    """Type III. Written in a parameter for every cell, a term's hypothesis is orthogonal to those
    of the terms that contain it. That weighs the cells alike, whatever the contrasts."""
    terms = frame.design.terms
    shapes = (frame.design.shapes[v] for v in terms.predictors)
    treatment = layout_of(
        terms, tuple(x._replace(contrasts=x.contrasts and Contrasts()) for x in shapes)
    )
    columns = rank_of(frame.with_layout(treatment)).kept
    owners, solution = treatment.assign[columns], rank_of(frame.with_columns(kept))

    def in_own_columns(layout: Layout) -> Floats:
        inverse = solution.r_inverse
        return inverse @ frame.total(
            lambda b: (b.x()[:, kept] @ inverse).T * b.or_ones(b.weights) @ b.columns(layout).T
        )

    to_treatment = linalg.inv(in_own_columns(treatment)[:, columns])
    cells = to_treatment @ in_own_columns(_with_every_level(frame))
    found = []
    for term in range(1, len(terms.members) + 1):
        is_own, is_above = owners == term, np.isin(owners, _containing(frame, term))
        shares = np.linalg.lstsq(cells[is_above].T, cells[is_own].T, rcond=None)[0]
        found.append(to_treatment[is_own] - shares.T @ to_treatment[is_above])
    return found


def _with_every_level(frame: ModelFrame) -> Layout:
    """The design with a column for each cell of each term."""
    terms, shapes = frame.design.terms, frame.design.shapes
    blocks, start = [], int(terms.intercept)
    for term in terms.members:
        parts = tuple((v, dummies(shapes[v].names) if shapes[v].contrasts else None) for v in term)
        width = math.prod(len(shapes[v].names) for v in term)
        blocks.append(TermColumns(parts, slice(start, start := start + width)))
    return Layout(terms, tuple(blocks), ("",) * start)
