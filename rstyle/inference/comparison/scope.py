"""Which terms may leave or join a model, and the formula and the data that this takes."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError, listing
from rstyle.fit.base import Fit
from rstyle.fit.call import Call
from rstyle.formulas.formula import Formula, as_formula
from rstyle.formulas.terms import Terms, terms_of
from rstyle.rlang.syntax.tree import DOT, Chain, Group, Node, joined

Key = frozenset[str]  # the labels of a term's variables, since a:b is b:a


class NamedTerm(NamedTuple):
    label: str
    variables: tuple[Node, ...]


Scope = dict[Key, NamedTerm]


def scope_of(terms: Terms) -> Scope:
    """A model's terms, in its order."""
    labels, nodes = terms.variable_labels, terms.variables
    return {
        frozenset([labels[v] for v in term]): NamedTerm(label, tuple([nodes[v] for v in term]))
        for term, label in zip(terms.members, terms.term_labels, strict=True)
    }


def read_formula(name: str, given: Any) -> Formula:
    """The right-hand side of a formula, or of a fit's."""
    if isinstance(given, Fit):
        given = given.layout.terms.first_part
    try:
        return Formula(None, as_formula(given).predictors)
    except RStyleError as error:
        if isinstance(given, str) and "~" in given:
            raise
        shown = repr(given[:80]) if isinstance(given, str) else f"a {type(given).__name__}"
        raise RStyleError(
            f'{name} must be a fit or a formula, such as "~ . + x", not {shown}.'
        ) from error


def read_labels(given: Any) -> Scope | None:
    """The terms that a label, or a list of labels, names. None for anything else."""
    labels = [given] if isinstance(given, str) else given
    if not isinstance(labels, Collection) or isinstance(labels, dict):
        return None
    if not all(isinstance(label, str) and "~" not in label for label in labels):
        return None
    scopes = (scope_of(terms_of(as_formula(f"~ {label}"))) for label in labels)
    return {key: term for scope in scopes for key, term in scope.items()}


def edited(terms: Terms, edit: Formula) -> Terms:
    """R's `update`, in which `.` stands for the model's terms."""
    written = terms_of(terms.formula.edited(edit, terms.syntax), None, terms.syntax).simplified()
    found = terms_of(written, None, terms.syntax)
    if [{*scope_of(part)} for part in found.later] != [{*scope_of(part)} for part in terms.later]:
        raise RStyleError(
            "Only the terms before the bar can be added or dropped here. For the others, compare "
            'fits from update(fit, ". ~ . | . + x").'
        )
    return found


def moved(terms: Terms, sign: str, term: NamedTerm) -> Terms:
    """The model with a term added ("+") or dropped ("-")."""
    return edited(terms, Formula(None, Chain((DOT, joined(":", term.variables)), (sign,))))


def _nested(keys: Collection[Key]) -> Iterator[tuple[Key, Key]]:
    """Each term with each term that contains it."""
    holding: dict[str, list[Key]] = {}
    for key in keys:
        for variable in key if len(key) > 1 else ():
            holding.setdefault(variable, []).append(key)
    return ((key, outer) for key in keys for outer in holding.get(min(key), ()) if key < outer)


def droppable(model: Scope, lower: Collection[Key] = ()) -> Scope:
    """A term leaves only after the interactions that contain it."""
    free = {key: term for key, term in model.items() if key not in lower}
    margins = {inner for inner, _ in _nested(free)}
    return {key: term for key, term in free.items() if key not in margins}


def addable(model: Scope, upper: Scope) -> Scope:
    """An interaction joins only after the terms of `upper` that it contains."""
    absent = {key: term for key, term in upper.items() if key not in model}
    waiting = {outer for _, outer in _nested(absent)}
    return {key: term for key, term in absent.items() if key not in waiting}


def require_within(inner: Scope, outer: Scope, complaint: str) -> None:
    """`complaint` has a `{}` for the terms that `outer` lacks."""
    if strays := [term.label for key, term in inner.items() if key not in outer]:
        raise RStyleError(complaint.format(listing(strays)))


def upper_scope(terms: Terms, upper: Formula) -> Scope:
    """The terms of the largest model allowed."""
    scope = scope_of(edited(terms, upper))
    require_within(
        scope_of(terms),
        scope,
        'The upper scope must contain the model, but it lacks {}. Begin it with "~ . +".',
    )
    return scope


def widened(call: Call, terms: Terms, others: Iterable[NamedTerm]) -> Call:
    """The call with the variables of these terms as well, so that its frame holds them all."""
    present = {terms.variables[v] for v in terms.predictors}
    extra = {node: None for term in others for node in term.variables if node not in present}
    predictors = joined("+", [Group(terms.first_part.predictors), *extra])
    formula, data = terms.with_first_part(predictors), call.data.copy()
    # What the fit captured earlier stays as it was then.
    data.capture(
        Caller(),
        [name for name in formula.names if name not in data.variables],
        [name for name in formula.functions if name not in data.functions],
    )
    return replace(call, data=data).with_formula(formula)
