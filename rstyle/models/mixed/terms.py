"""Random-effects terms: from the bars of a formula to each term's columns and groups."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.design.block import Block
from rstyle.design.groups import Groups
from rstyle.design.layout import Layout
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.rank import rank_of
from rstyle.formulas.formula import Formula
from rstyle.formulas.parts import Syntax
from rstyle.formulas.terms import Terms, terms_of
from rstyle.rlang.syntax.deparse import deparse
from rstyle.rlang.syntax.tree import Apply, Chain, Node, Number, joined, walk

SYNTAX = Syntax(specials=(("|", "||", "us", "diag", "cs", "ar1"),))
MOST_TERMS = 50
MOST_PARAMETERS = 1000  # variances and correlations


class Bar(NamedTuple):
    """`effects | group`, with one way of grouping and one covariance matrix."""

    effects: Node
    group: Node

    @property
    def tree(self) -> Node:
        return Chain((self.effects, self.group), ("|",))

    @property
    def group_key(self) -> frozenset[str]:
        """Equal for `a:b` and `b:a`."""
        return frozenset(_side(self.group).variable_labels)

    @property
    def effect_keys(self) -> list[frozenset[str]]:
        """The same for each of the effects' terms. The intercept's is empty."""
        terms = _side(self.effects)
        members = [()] * terms.intercept + list(terms.members)
        return [frozenset(terms.variable_labels[v] for v in term) for term in members]


def mixed_designs(terms: Terms) -> Terms:
    """A design and a grouping for each random term."""
    bars = bars_of(terms)
    effects, groups = ([_side(bar[side]) for bar in bars] for side in (0, 1))
    return terms.beside(*effects, groups=groups)


def bars_of(terms: Terms) -> list[Bar]:
    """The random terms written out: `(x || a/b)` is four."""
    bars = [bar for special in terms.specials for bar in _written_out(special)]
    if len(bars) > MOST_TERMS:
        raise RStyleError(f"The formula has more than the limit of {MOST_TERMS} random terms.")
    return bars


def _side(node: Node) -> Terms:
    return terms_of(Formula(None, node))


def _written_out(special: Node) -> Iterator[Bar]:
    if isinstance(special, Apply):
        raise RStyleError(
            f"rstyle lacks lme4's {special.function}(). Write (x | g) for any covariance, or "
            "(x || g) for uncorrelated effects."
        )
    assert isinstance(special, Chain)
    (left, right), written = special.operands, f"({deparse(special)})"
    effects, groups = _side(left), _side(right)
    if effects.offsets or groups.offsets:
        raise RStyleError(f"{written} can't hold an offset. Put that among the fixed terms.")
    if not groups.members:
        raise RStyleError(f"{written} names no groups. Right of the bar goes a variable.")
    if not effects.members and not effects.intercept:
        raise RStyleError(f"{written} has no effects. For an intercept in each group, write 1.")
    sides = [left]
    if special.operators == ("||",):
        slopes = [joined("+", [Number(0), effects.term_tree(term)]) for term in effects.members]
        sides = [Number(1)] * effects.intercept + slopes
    # lme4 names nested groups from the inside out.
    order = -1 if any(isinstance(n, Chain) and "/" in n.operators for n in walk(right)) else 1
    for side in sides:
        for term in groups.members[::order]:
            yield Bar(side, groups.term_tree(term[::order]))


class RandomTerm(NamedTuple):
    """The work is done on orthonormal combinations of its columns, and so depends on no scale."""

    bar: Bar
    groups: Groups
    layout: Layout
    basis: Floats  # the layout's columns x the combinations: fewer, if some are aliased

    @property
    def names(self) -> tuple[str, ...]:
        return self.layout.names

    @property
    def width(self) -> int:
        return self.basis.shape[1]

    @property
    def levels(self) -> int:
        return len(self.groups.levels)

    def columns(self, block: Block) -> Floats:
        """The combinations, transposed. In an average group their cross-product is the identity."""
        return self.basis.T.dot(block.columns(self.layout))


def random_terms(frame: MemoryFrame) -> tuple[RandomTerm, ...]:
    """In lme4's order: those with the most groups first."""
    design = frame.design
    if not design.others:
        raise RStyleError(
            "The formula has no random term. Add one, such as + (1 | group) for an intercept in "
            "each group, or fit it with lm() or glm()."
        )
    if sum(len(x.names) * (len(x.names) + 1) // 2 for x in design.others) > MOST_PARAMETERS:
        raise RStyleError(
            f"The random terms have more than the limit of {MOST_PARAMETERS:,} variances and "
            "correlations. A factor left of a bar has a column for each level: the groups go right."
        )
    terms = [_term(frame, position, bar) for position, bar in enumerate(bars_of(design.terms))]
    if any(first.levels < second.levels for first, second in itertools.pairwise(terms)):
        terms = sorted(terms, key=lambda term: term.levels)[::-1]  # so ties change places
    return tuple(terms)


def _term(frame: MemoryFrame, position: int, bar: Bar) -> RandomTerm:
    [groups], layout = frame.design.groups[position], frame.design.others[position]
    if occupied_levels(frame, groups) < 2:
        raise RStyleError(
            f"{groups.label} has only one level in the rows that are fitted, and a variance "
            f"between groups needs several. Take ({deparse(bar.tree)}) out of the formula."
        )
    solution = rank_of(frame.other(position))
    if not solution.rank:
        raise RStyleError(f"The effects of ({deparse(bar.tree)}) are 0 in every row.")
    basis = np.zeros((len(layout.names), solution.rank))
    basis[solution.kept] = solution.r_inverse * len(groups.levels) ** 0.5
    return RandomTerm(bar, groups, layout, basis)


def occupied_levels(frame: MemoryFrame, groups: Groups) -> int:
    """How many groups have a row of positive weight."""
    if frame.nobs == len(frame):
        return len(groups.levels)
    return len(np.unique(frame.arrays[groups.variable][frame.counted]))
