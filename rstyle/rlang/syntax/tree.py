"""The syntax tree of an R expression."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Number:
    value: float  # an int if it was written with more digits than R keeps
    integer: bool = False


@dataclass(frozen=True)
class String:
    value: str


@dataclass(frozen=True)
class Keyword:
    """A reserved constant such as `TRUE` or `NA`; or text that is only ever printed."""

    word: str


@dataclass(frozen=True)
class Group:
    """An expression in parentheses, which R keeps and prints."""

    inner: "Node"


@dataclass(frozen=True)
class Unary:
    operator: str
    operand: "Node"


@dataclass(frozen=True)
class Chain:
    """Operands joined, left to right, by operators of one precedence.

    A flat chain keeps the tree shallow however many terms a formula has.
    """

    operands: tuple["Node", ...]
    operators: tuple[str, ...]

    def links(self) -> Iterator[tuple[str, "Node"]]:
        """Each operator with the operand on its right."""
        return zip(self.operators, self.operands[1:], strict=True)


class Argument(NamedTuple):
    name: str | None
    value: "Node | None"  # None is a blank, as in `x[, 1]`


@dataclass(frozen=True)
class Apply:
    function: str
    arguments: tuple[Argument, ...]


@dataclass(frozen=True)
class Subscript:
    target: "Node"
    bracket: str  # "[", "[[" or "$"
    arguments: tuple[Argument, ...]


Node = Name | Number | String | Keyword | Group | Unary | Chain | Apply | Subscript

DOT = Name(".")

# `%` stands for every `%op%`, and `±` for a sign.
_LOOSEST_FIRST = ["~", "| ||", "& &&", "!", "== != < > <= >=", "+ -", "* /", "%", ":", "±", "^"]
_PRECEDENCE = {op: rank for rank, ops in enumerate(_LOOSEST_FIRST, 1) for op in ops.split()}
TIGHTEST = len(_LOOSEST_FIRST) + 1


def precedence(operator: str, unary: bool = False) -> int:
    """How tightly an operator binds; 0 for anything that is not one."""
    if unary and operator in ("+", "-"):
        return _PRECEDENCE["±"]
    return _PRECEDENCE.get("%" if operator.startswith("%") else operator, 0)


def tightness(node: Node) -> int:
    """The precedence of the operator at the top of an expression."""
    if isinstance(node, Chain):
        return precedence(node.operators[0])
    return precedence(node.operator, unary=True) if isinstance(node, Unary) else TIGHTEST


def joined(operator: str, operands: Sequence[Node]) -> Node:
    """The operands in a chain, in parentheses where they would otherwise come apart."""
    if len(operands) == 1:
        return operands[0]
    binds = precedence(operator)
    guarded = tuple(Group(node) if tightness(node) <= binds else node for node in operands)
    return Chain(guarded, (operator,) * (len(operands) - 1))


def children(node: Node) -> list[Node]:
    match node:
        case Group(inner) | Unary(_, inner):
            return [inner]
        case Chain(operands):
            return list(operands)
        case Apply(_, arguments):
            return [value for _, value in arguments if value is not None]
        case Subscript(target, _, arguments):
            return [target, *(value for _, value in arguments if value is not None)]
    return []


def walk(node: Node) -> Iterator[Node]:
    """Every node, in the order of the text."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(children(node)))


def names_in(node: Node) -> list[str]:
    """The variables that an expression mentions, in order, as R's `all.vars`."""
    return list({found.name: None for found in walk(node) if isinstance(found, Name)})


def functions_in(node: Node) -> list[str]:
    """The functions that an expression calls."""
    return list({found.function: None for found in walk(node) if isinstance(found, Apply)})
