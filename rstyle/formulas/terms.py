"""What a formula asks for: its variables, and its terms in R's order."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from rstyle.core.errors import RStyleError
from rstyle.core.settings import current
from rstyle.formulas.expansion import Expansion, is_offset
from rstyle.formulas.formula import Formula
from rstyle.rlang.syntax.deparse import deparse, label
from rstyle.rlang.syntax.tree import Chain, Group, Name, Node, Number, joined, precedence, tightness

Term = tuple[int, ...]  # positions among the variables, ascending


@dataclass(frozen=True, eq=False, repr=False)
class Terms:
    """R's `terms` object. A response, if there is one, is the first variable."""

    formula: Formula  # with its dots filled in
    variables: tuple[Node, ...]
    variable_labels: tuple[str, ...]
    members: tuple[Term, ...]
    offsets: tuple[int, ...]
    intercept: bool
    cautions: tuple[str, ...] = ()  # warnings for whoever fits it

    def __repr__(self) -> str:
        return repr(self.formula)

    @property
    def has_response(self) -> bool:
        return self.formula.response is not None

    @functools.cached_property
    def term_labels(self) -> tuple[str, ...]:
        return tuple(":".join(self.variable_labels[v] for v in term) for term in self.members)

    @functools.cached_property
    def predictors(self) -> tuple[int, ...]:
        """The variables that some term uses."""
        return tuple(sorted({variable for term in self.members for variable in term}))

    def column_name(self, variable: int) -> str:
        """A variable's name in the model frame, where a plain name has no backticks."""
        node = self.variables[variable]
        return node.name if isinstance(node, Name) else deparse(node)

    def term_tree(self, term: Term) -> Node:
        return joined(":", [self.variables[variable] for variable in term])

    def simplified(self) -> Formula:
        """The formula written out term by term, as R's `update` leaves it."""
        parts = [self.term_tree(term) for term in (*self.members, *((v,) for v in self.offsets))]
        parts = [Group(part) if _shows_bar(part) else part for part in parts]
        predictors = joined("+", parts) if parts else Number(1)
        if not self.intercept:
            if tightness(predictors) < precedence("-"):
                predictors = Group(predictors)
            predictors = Chain((predictors, Number(1)), ("-",))
        return Formula(self.formula.response, predictors)

    def keeping(self, positions: Iterable[int]) -> "Terms":
        """Only the terms at these positions, over the same variables."""
        kept = replace(self, members=tuple(self.members[i] for i in positions), cautions=())
        return replace(kept, formula=kept.simplified())


def _shows_bar(term: Node) -> bool:
    """R's `update` puts such a term in parentheses, however deep in it the bar is."""
    return not isinstance(term, Name) and "|" in deparse(term)


def terms_of(formula: Formula, columns: Sequence[str] | None = None) -> Terms:
    """Expand a formula. `columns` are the data's, for `.` to stand for."""
    if "." not in formula.names:
        return _expand(formula, None, current().scipen)
    if columns is None:
        raise RStyleError("'.' in a formula stands for the columns of data=, so pass data=.")
    return _expand(formula, tuple(columns), current().scipen)


@functools.lru_cache(maxsize=256)
def _expand(formula: Formula, columns: tuple[str, ...] | None, scipen: int) -> Terms:
    """`scipen` is part of the cache's key because it changes how a label spells a number."""
    if columns is not None:
        formula = formula.over(columns)
    expansion = Expansion()
    if formula.response is not None:
        expansion.position(formula.response)
    found = expansion.expand(formula.predictors)
    if formula.response is not None and frozenset([0]) in found:
        del found[frozenset([0])]
        response = deparse(formula.response)
        expansion.cautions.append(f"The response {response} is dropped from the predictors.")
    offsets = {v for term in found for v in term if is_offset(expansion.variables[v])}
    for offset in offsets:
        if frozenset([offset]) not in found:
            written = deparse(expansion.variables[offset])
            raise RStyleError(f"{written} can't be part of an interaction. Add it with '+'.")
    members = sorted((tuple(sorted(term)) for term in found if not term & offsets), key=len)
    return Terms(
        formula,
        tuple(expansion.variables),
        tuple(deparse(v) if v is formula.response else label(v) for v in expansion.variables),
        tuple(members),
        tuple(sorted(offsets)),
        expansion.intercept,
        tuple(expansion.cautions),
    )
