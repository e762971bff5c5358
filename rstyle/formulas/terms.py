"""What a formula asks for: its variables, and its terms in R's order."""

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from rstyle.core.errors import RStyleError
from rstyle.core.settings import current
from rstyle.formulas.expansion import Expansion, crossed_in, is_offset
from rstyle.formulas.formula import Formula
from rstyle.formulas.parts import PLAIN, Syntax, rejoined
from rstyle.rlang.syntax.deparse import deparse, label, unquoted
from rstyle.rlang.syntax.tree import Chain, Group, Name, Node, Number, joined, precedence, tightness

Term = tuple[int, ...]  # positions among the variables


class Grouping(Chain):
    """Variables whose values, taken together, divide the rows into groups."""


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

    # What a fitter's `Syntax` has claimed. The terms above are those of the first part.
    syntax: Syntax = PLAIN
    specials: tuple[Node, ...] = ()
    places: tuple[int, ...] = ()  # of the specials, among all the terms as they are written out
    later: tuple["Terms", ...] = ()  # the other parts
    instrumented: tuple["Terms", ...] = ()  # the two sides of a last `w ~ z`

    # What the fitter makes of that, with `beside`.
    others: tuple["Terms", ...] = ()  # further designs, over the same variables
    groups: tuple[tuple[int, ...], ...] = ()  # positions of `Grouping`s among the variables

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

    @functools.cached_property
    def coded(self) -> tuple[int, ...]:
        """The predictors of all the designs."""
        return tuple(sorted({v for each in (self, *self.others) for v in each.predictors}))

    @functools.cached_property
    def explanatory(self) -> tuple[int, ...]:
        """The predictors and the offsets of all the designs, and the groups."""
        offsets = (each.offsets for each in (self, *self.others))
        return tuple(dict.fromkeys(itertools.chain(self.coded, *self.groups, *offsets)))

    def column_name(self, variable: int) -> str:
        """A variable's name in the model frame, where a plain name has no backticks."""
        node = self.variables[variable]
        if isinstance(node, Grouping) and not node.operators:
            node = node.operands[0]
        return unquoted(node)

    def term_tree(self, term: Term) -> Node:
        return joined(":", [self.variables[variable] for variable in term])

    def _trees(self) -> list[Node]:
        trees = [self.term_tree(term) for term in (*self.members, *((v,) for v in self.offsets))]
        for place, special in zip(self.places, self.specials, strict=True):
            trees.insert(place, special)
        return trees

    def _written_out(self) -> Node:
        trees = [Group(tree) if _shows_bar(tree) else tree for tree in self._trees()]
        predictors = joined("+", trees) if trees else Number(1)
        if self.intercept:
            return predictors
        if tightness(predictors) < precedence("-"):
            predictors = Group(predictors)
        return Chain((predictors, Number(1)), ("-",))

    def simplified(self) -> Formula:
        """The formula written out term by term, as R's `update` leaves it."""
        parts = [part._written_out() for part in (self, *self.later)]
        sides = [side._written_out() for side in self.instrumented]
        return Formula(self.formula.response, rejoined(parts, sides))

    @property
    def first_part(self) -> Formula:
        """The formula of these terms alone, without what follows a bar."""
        return replace(self.formula, predictors=self.syntax.split(self.formula.predictors)[0][0])

    def with_first_part(self, predictors: Node) -> Formula:
        parts, sides = self.syntax.split(self.formula.predictors)
        return replace(self.formula, predictors=rejoined([predictors, *parts[1:]], sides))

    def keeping(self, positions: Iterable[int]) -> "Terms":
        """Only the terms at these positions, over the same variables."""
        kept = replace(self, members=tuple(self.members[i] for i in positions), cautions=())
        return replace(kept, formula=kept.simplified())

    def beside(self, *others: "Terms", groups: Sequence["Terms"] = ()) -> "Terms":
        """These terms, with further designs to be built on the same rows.

        Each term of `groups`, such as `firm` or `firm:year`, divides the rows and gets no columns.
        """
        groupings = [each._groupings() for each in groups]
        cautions = itertools.chain(*(each.cautions for each in (self, *others, *groups)))
        variables = self._variables_with(others, itertools.chain(*groupings))
        position = {node: v for v, node in enumerate(variables)}
        return replace(
            self._over(variables),
            cautions=tuple(dict.fromkeys(cautions)),
            others=tuple(other._over(variables) for other in others),
            groups=tuple(tuple(position[node] for node in each) for each in groupings),
        )

    def plus(self, other: "Terms") -> "Terms":
        """One design with the terms of both, and this one's intercept. The formula stays."""
        variables = self._variables_with([other])
        added = other._over(variables)
        members = dict.fromkeys((*self.members, *(tuple(sorted(t)) for t in added.members)))
        return replace(
            self._over(variables),
            members=tuple(sorted(members, key=len)),
            offsets=tuple(sorted({*self.offsets, *added.offsets})),
        )

    def _groupings(self) -> list[Node]:
        if self.offsets:
            offset = self.variable_labels[self.offsets[0]]
            raise RStyleError(f"{offset} can't group the rows. Put it among the predictors.")
        crossed = map(crossed_in, self._trees())
        return [Grouping(tuple(each), (":",) * (len(each) - 1)) for each in crossed]

    def _variables_with(self, others: Iterable["Terms"], more: Iterable[Node] = ()) -> list[Node]:
        theirs = (other.variables for other in others)
        return list(dict.fromkeys(itertools.chain(self.variables, *theirs, more)))

    def _over(self, variables: Sequence[Node]) -> "Terms":
        """The same terms, among other variables."""
        position = {node: v for v, node in enumerate(variables)}
        labels = dict(zip(self.variables, self.variable_labels, strict=True))
        return replace(
            self,
            variables=tuple(variables),
            variable_labels=tuple(labels.get(node) or label(node) for node in variables),
            members=tuple(tuple(position[self.variables[v]] for v in t) for t in self.members),
            offsets=tuple(position[self.variables[v]] for v in self.offsets),
        )


def _shows_bar(term: Node) -> bool:
    """R's `update` puts such a term in parentheses, however deep in it the bar is."""
    return not isinstance(term, Name) and "|" in deparse(term)


def terms_of(
    formula: Formula, columns: Sequence[str] | None = None, syntax: Syntax = PLAIN
) -> Terms:
    """Expand a formula. `columns` are the data's, for `.` to stand for."""
    has_dot = "." in formula.names and columns is not None
    return _cached_terms(
        formula, tuple(columns or ()) if has_dot else None, syntax, current().scipen
    )


@functools.lru_cache(maxsize=256)
def _cached_terms(
    formula: Formula, columns: tuple[str, ...] | None, syntax: Syntax, scipen: int
) -> Terms:
    """`scipen` is part of the cache's key because it changes how a label spells a number."""
    parts, sides = syntax.split(formula.predictors)
    if len(parts) == 1 and not sides:
        return replace(_expand(formula, columns, syntax.specials_in(0)), syntax=syntax)
    found: list[Terms] = []
    for position, predictors in enumerate(parts):
        part, specials = replace(formula, predictors=predictors), syntax.specials_in(position)
        if found and syntax.dot_is_previous and "." in part.names:
            part = _expand(found[-1].formula.edited(part), columns, specials).simplified()
        found.append(_expand(part, columns, specials))
    instrumented = [_expand(replace(formula, predictors=side), columns, ()) for side in sides]
    filled = ([each.formula.predictors for each in some] for some in (found, instrumented))
    return replace(
        found[0],
        formula=replace(formula, predictors=rejoined(*filled)),
        cautions=tuple(dict.fromkeys(c for each in found + instrumented for c in each.cautions)),
        syntax=syntax,
        later=tuple(found[1:]),
        instrumented=tuple(instrumented),
    )


def _expand(formula: Formula, columns: Sequence[str] | None, specials: Sequence[str]) -> Terms:
    if "." in formula.names:
        if columns is None:
            raise RStyleError("'.' in a formula stands for the columns of data=, so pass data=.")
        formula = formula.over(columns)
    expansion = Expansion(specials)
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
            raise _not_alone(expansion.variables[offset])
    members = sorted((tuple(sorted(term)) for term in found if not term & offsets), key=len)
    terms = Terms(
        formula,
        tuple(expansion.variables),
        tuple(deparse(v) if v is formula.response else label(v) for v in expansion.variables),
        tuple(members),
        tuple(sorted(offsets)),
        expansion.intercept,
        tuple(expansion.cautions),
    )
    return _with_specials_apart(terms, expansion.is_special) if specials else terms


def _with_specials_apart(terms: Terms, is_special: Callable[[Node], bool]) -> Terms:
    special = {
        v for v, node in enumerate(terms.variables) if v >= terms.has_response and is_special(node)
    }
    places = [place for place, term in enumerate(terms.members) if not special.isdisjoint(term)]
    nodes = tuple(terms.variables[min(special.intersection(terms.members[p]))] for p in places)
    for place, node in zip(places, nodes, strict=True):
        if len(terms.members[place]) > 1:
            raise _not_alone(node)
    ordinary = replace(terms, members=tuple(filter(special.isdisjoint, terms.members)))
    variables = [node for v, node in enumerate(terms.variables) if v not in special]
    return replace(ordinary._over(variables), specials=nodes, places=tuple(places))


def _not_alone(node: Node) -> RStyleError:
    return RStyleError(f"{deparse(node)} can't be part of an interaction. Add it with '+'.")
