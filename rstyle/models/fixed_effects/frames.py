"""From fixest's formula to the rows and the columns that are fitted."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rstyle.core.arrays import Floats, Ints, Mask
from rstyle.core.errors import RStyleError, silenced
from rstyle.core.settings import na_action_name
from rstyle.design.groups import Groups
from rstyle.design.layout import Layout, Shape, layout_of
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.reduction import require_triangle
from rstyle.design.rows import UsedRows
from rstyle.design.subset import Positions
from rstyle.fit.call import Call
from rstyle.formulas.expansion import crossed_in
from rstyle.formulas.terms import Terms
from rstyle.models.fixed_effects.functions import Indicators, Spelt
from rstyle.numerics.absorption import Absorption
from rstyle.numerics.factors import perfectly_fitted
from rstyle.rlang.syntax.deparse import deparse
from rstyle.rlang.syntax.tree import Apply, Argument, Chain, Group, Name, Node, Number, Subscript


def with_powers(node: Node) -> Node:
    """fixest reads `x^2` as a power, and not as a term crossed with itself."""
    match node:
        case Chain([Name() | Apply() as base, Number()], ["^"]) if base != Name("."):
            return Apply("I", (Argument(None, node),))
        case Chain(operands, operators) if type(node) is Chain:
            return Chain(tuple(map(with_powers, operands)), operators)
        case Group(inner):
            return Group(with_powers(inner))
    return node


def designs_of(terms: Terms) -> Terms:
    """The regressors, with the endogenous ones first; beside the first stage's, and the effects."""
    for node in (each for part in terms.later for each in (*part.variables[1:], *part.specials)):
        if any(isinstance(each, Subscript) and each.bracket == "[" for each in crossed_in(node)):
            raise RStyleError(
                f"Varying slopes, as in {deparse(node)}, are not supported. For a slope in each "
                "group, put i(group, x) among the regressors."
            )
    if not terms.instrumented:
        return terms.beside(groups=terms.later)
    endogenous, instruments = terms.instrumented
    if not endogenous.members:
        raise RStyleError("Name the endogenous regressors left of the second '~'.")
    for one, other in ((endogenous, terms), (endogenous, instruments), (instruments, terms)):
        if twice := sorted(set(one.term_labels) & set(other.term_labels)):
            raise RStyleError(
                f"{twice[0]} is in two parts of the formula. In y ~ x | w ~ z, each term is just "
                "one of an exogenous regressor x, an endogenous one w, and an instrument z."
            )
    return _led_by(endogenous, terms).beside(_led_by(instruments, terms), groups=terms.later)


def _led_by(first: Terms, terms: Terms) -> Terms:
    both = terms.plus(first)
    own = set(terms.members)
    return replace(both, members=tuple(sorted(both.members, key=own.__contains__)))


def absorbed(frame: MemoryFrame) -> tuple[Groups, ...]:
    return frame.design.groups[0] if frame.design.groups else ()


def absorbed_names(frame: MemoryFrame) -> list[str]:
    variables = frame.design.terms.variables
    return [spelt(variables[each.variable]) for each in absorbed(frame)]


def spelt(grouping: Node) -> str:
    parts = crossed_in(grouping) if getattr(grouping, "operators", ()) else None
    return "^".join(map(deparse, parts)) if parts else deparse(grouping)


def absorption_of(frame: MemoryFrame, weights: Floats | None, maxit: int) -> Absorption:
    return Absorption(*_codes_and_sizes(frame), weights, maxit)


def _codes_and_sizes(frame: MemoryFrame) -> tuple[list[Ints], list[int]]:
    groups = absorbed(frame)
    return [frame.arrays[each.variable] for each in groups], [len(each.levels) for each in groups]


def fitted_exactly(
    frame: MemoryFrame, unusable: Mask | None, singletons: bool, all_zero: bool
) -> Mask | None:
    """The rows that their own effects fit exactly, once the `unusable` ones are gone."""
    codes, sizes = _codes_and_sizes(frame)
    counts = frame.outcome.y if all_zero else None
    if unusable is None:
        return perfectly_fitted(codes, sizes, singletons, counts)
    used, removed = ~unusable, np.zeros(len(frame), dtype=bool)
    counts = None if counts is None else counts[used]
    found = perfectly_fitted([own[used] for own in codes], sizes, singletons, counts)
    if found is None:
        return None
    removed[used] = found
    return removed


def emptied_levels(frame: MemoryFrame, removed: Mask) -> list[list[str]]:
    """For each effect, the levels that only these rows have."""
    emptied = []
    for groups in absorbed(frame):
        codes, size = frame.arrays[groups.variable], len(groups.levels)
        is_lost = np.bincount(codes[removed], minlength=size) == np.bincount(codes)
        emptied.append([groups.levels[level] for level in is_lost.nonzero()[0].tolist()])
    return emptied


def without_rows(call: Call, rows: UsedRows, removed: Mask) -> MemoryFrame:
    """The frame built again, so that it has only the levels of the other rows. The removed ones
    count as incomplete."""
    if removed.all():
        raise RStyleError(
            "No row is left to fit: the fixed effects fit each one exactly, as when every group "
            "has one row. Absorb coarser effects."
        )
    complete = np.ones(len(rows), dtype=bool) if rows.complete is None else rows.complete.copy()
    complete[complete.copy()] = ~removed
    rows = replace(
        rows,
        complete=complete,
        padded=na_action_name(call.arguments.na_action or "na.omit") == "na.exclude",
    )
    narrower = replace(call, arguments=call.arguments._replace(subset=Positions(rows.positions)))
    with silenced():  # its warnings have been given
        return replace(narrower.model_frame().in_memory(""), rows=rows)


def fixest_layout(frame: MemoryFrame, layout: Layout) -> tuple[Layout, frozenset[str]]:
    """The columns under fixest's names, without the intercept that effects replace and the level
    that a constant displaces; and the indicators of levels that only other rows have."""
    require_triangle(layout, len(frame))
    terms, shapes = layout.terms, dict(frame.design.shapes)
    labels = list(terms.variable_labels)
    for v in terms.predictors:
        value, node = frame.variables[v], terms.variables[v]
        if isinstance(value, Spelt) and isinstance(node, Apply) and node.function in set("ilfd"):
            labels[v], shapes[v] = "", Shape(value.names)
    if "" in labels:
        bare = replace(terms, variable_labels=tuple(labels))
        names = layout_of(bare, tuple(shapes[v] for v in terms.predictors)).names
        layout = replace(layout, names=names)
    dropped = [0] if terms.intercept and absorbed(frame) else []
    unused: list[str] = []
    for (v, *others), block in zip(terms.members, layout.blocks, strict=True):
        if not others and not labels[v] and isinstance(value := frame.variables[v], Indicators):
            occurs = value.occurs if frame.rows.kept is None else value.values.any(axis=0)
            unused += np.array(value.names)[np.greater(value.occurs, occurs)].tolist()
            if value.is_complete and (terms.intercept or absorbed(frame)):
                dropped.append(block.span.start + int(np.argmax(occurs)))
    if dropped:
        layout = layout.with_columns([j for j in range(len(layout.names)) if j not in dropped])
        layout = replace(layout, terms=replace(layout.terms, formula=terms.formula))
    return layout, frozenset(unused)


def columns_of(layout: Layout, labels: Sequence[str]) -> Ints:
    """The columns of these terms, whichever way round an interaction is written."""
    wanted = {frozenset(label.split(":")) for label in labels}
    is_wanted = [frozenset(label.split(":")) in wanted for label in layout.terms.term_labels]
    return np.flatnonzero(np.append(False, is_wanted)[layout.assign])
