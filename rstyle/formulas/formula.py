"""A model formula: reading one, printing it, and filling in its dots."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rstyle.core.errors import RStyleError
from rstyle.formulas.expansion import ONE_TILDE, DotPower, ungrouped
from rstyle.formulas.parts import PLAIN, Syntax, is_divided, rejoined
from rstyle.printing.text import for_console
from rstyle.rlang import via_formulaic
from rstyle.rlang.syntax.deparse import deparse, deparse_lines
from rstyle.rlang.syntax.parser import parse
from rstyle.rlang.syntax.tree import (
    DOT,
    Apply,
    Argument,
    Chain,
    Group,
    Keyword,
    Name,
    Node,
    Number,
    Unary,
    functions_in,
    joined,
    names_in,
    precedence,
    tightness,
)


@dataclass(frozen=True, eq=False, repr=False)
class Formula:
    """`response ~ predictors`. It prints as in R, and any fitter accepts it."""

    response: Node | None
    predictors: Node

    @property
    def tree(self) -> Node:
        if self.response is None:
            return Unary("~", self.predictors)
        return Chain((self.response, self.predictors), ("~",))

    @functools.cached_property
    def text(self) -> str:
        """The formula on one line."""
        return deparse(self.tree)

    @functools.cached_property
    def names(self) -> list[str]:
        return names_in(self.tree)

    @functools.cached_property
    def functions(self) -> list[str]:
        return functions_in(self.tree)

    def __repr__(self) -> str:
        return for_console(deparse_lines(self.tree))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Formula) and self.tree == other.tree

    def __hash__(self) -> int:
        return hash(self.text)

    def over(self, columns: Sequence[str]) -> "Formula":
        """With `.` standing for every column that the response does not use."""
        taken = set() if self.response is None else set(names_in(self.response))
        others = [Name(column) for column in columns if column not in taken]
        # Among other terms, a 1 for no columns would add or remove the intercept.
        nothing = Number(1) if self.predictors == DOT else Keyword("NULL")
        everything = joined("+", others) if others else nothing
        predictors = _substitute(_with_dot_powers(self.predictors), everything, in_calls=False)
        return replace(self, predictors=predictors)

    def edited(self, edit: "Formula", syntax: Syntax = PLAIN) -> "Formula":
        """`edit`, with each `.` standing for the same side or part of this formula.

        A part that `edit` does not reach stays as it is.
        """
        response = edit.response or self.response
        if edit.response and self.response:
            response = _substitute(edit.response, self.response, in_calls=True)
        pairs = zip(syntax.split(self.predictors), syntax.split(edit.predictors), strict=True)
        return Formula(response, rejoined(*itertools.starmap(_edited_parts, pairs)))


def _edited_parts(parts: list[Node], edits: list[Node]) -> list[Node]:
    if all(edit == DOT for edit in edits[len(parts) :]):
        edits = edits[: len(parts)]
    fillings = itertools.chain(parts, itertools.repeat(Number(1)))
    edited = [
        _substitute(_with_dot_powers(edit), filling, in_calls=True)
        for edit, filling in zip(edits, fillings, strict=False)
    ]
    return edited + parts[len(edits) :]


def is_formula(given: object) -> bool:
    """Whether `as_formula` takes this kind of thing."""
    return isinstance(given, str | Formula) or via_formulaic.is_formula(given)


def as_formula(given: object) -> Formula:
    """A formula from text, or from rstyle's or formulaic's formula object."""
    if isinstance(given, str):
        return _read(given)
    if isinstance(given, Formula):
        return given
    if via_formulaic.is_formula(given):
        return _read(via_formulaic.formula_text(given))
    raise RStyleError(
        f'The formula comes first and is text, such as "y ~ x", not a {type(given).__name__}.'
    )


def as_one_sided(given: object) -> Formula:
    """The same, where "a + b" stands for "~ a + b"."""
    return as_formula(f"~ {given}" if isinstance(given, str) and "~" not in given else given)


@functools.lru_cache(maxsize=256)
def _read(text: str) -> Formula:
    match parse(text):
        case Unary("~", predictors):
            return Formula(None, predictors)
        case Chain([response, predictors], ["~"]):
            return Formula(response, predictors)
        case Chain([response, left, instruments], ["~", "~"]) if is_divided(left):
            return Formula(response, Chain((left, instruments), ("~",)))
        case Chain(_, ["~", *_]) | Chain([Unary("~"), *_]):
            raise RStyleError(ONE_TILDE)
    raise RStyleError(
        f'The formula "{text[:80]}" has no \'~\'. Write it as "response ~ predictors".'
    )


def _with_dot_powers(node: Node) -> Node:
    """Mark each `.^2` among the terms, before its dot is filled in and it looks like `x^2`."""
    match node:
        case Chain([base, _], ["^"]) if ungrouped(base) == DOT:
            return DotPower(node.operands, node.operators)
        case Chain(operands):
            return replace(node, operands=tuple(map(_with_dot_powers, operands)))
        case Group(inner):
            return Group(_with_dot_powers(inner))
    return node


def _substitute(node: Node, filling: Node, in_calls: bool, binds: int = 0) -> Node:
    """Put `filling` for each dot, in parentheses if it is no tighter than `binds`."""
    match node:
        case Name() if node == DOT:
            return Group(filling) if tightness(filling) <= binds else filling
        case Group(inner):
            return Group(_substitute(inner, filling, in_calls))
        case Unary(operator, operand):
            binds = precedence(operator, unary=True)
            return Unary(operator, _substitute(operand, filling, in_calls, binds))
        case Chain([first, *rest], operators):
            binds = precedence(operators[0])
            operands = [_substitute(first, filling, in_calls, binds - (operators[0] == "+"))]
            operands += [_substitute(operand, filling, in_calls, binds) for operand in rest]
            return replace(node, operands=tuple(operands))
        case Apply(function, arguments) if in_calls:
            filled = (
                Argument(name, value and _substitute(value, filling, in_calls))
                for name, value in arguments
            )
            return Apply(function, tuple(filled))
    return node
