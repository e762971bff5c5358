"""A tree to text, with R's spacing and line breaks."""

import math
from collections.abc import Callable
from decimal import Decimal

from rstyle.printing.names import backticked, is_syntactic
from rstyle.printing.numbers import as_character
from rstyle.printing.text import quote
from rstyle.rlang.syntax.tree import (
    Apply,
    Argument,
    Chain,
    Group,
    Keyword,
    Name,
    Node,
    Number,
    String,
    Subscript,
    Unary,
)

_UNSPACED = {"/", "^", ":", "%%", "%/%"}


def deparse(node: Node) -> str:
    """The expression on one line."""
    return deparse_lines(node, math.inf)[0]


def label(node: Node) -> str:
    """The expression as it labels a term, where R writes `2L` as 2 and `NA_real_` as NA."""
    return deparse_lines(node, math.inf, typed=False)[0]


def unquoted(node: Node, spelt: Callable[[Node], str] = deparse) -> str:
    """As R's `as.character` has it: a name alone has no backticks."""
    return node.name if isinstance(node, Name) else spelt(node)


def deparse_lines(node: Node, cutoff: float = 60, typed: bool = True) -> list[str]:
    """The expression as R prints it: a line breaks at the first chance past `cutoff` bytes."""
    writer = _Writer(cutoff, typed)
    writer.node(node)
    return ["".join(line) for line in writer.lines]


def _spelt(number: float) -> str:
    """As R writes it, unless that would make one long integer of two."""
    text = as_character(float(number))
    return str(number) if isinstance(number, int) and Decimal(text) != number else text


class _Writer:
    def __init__(self, cutoff: float, typed: bool) -> None:
        self.cutoff, self.typed = cutoff, typed
        self.lines: list[list[str]] = [[]]
        self.length = 0
        self.indent = 0

    def write(self, text: str) -> None:
        self.lines[-1].append(text)
        self.length += len(text.encode(errors="replace"))

    def break_if_long(self, indent: int) -> None:
        if self.length > self.cutoff:
            self.lines.append([])
            self.length, self.indent = 0, indent
            self.write("    " * min(indent, 4) + "  " * max(indent - 4, 0))

    def node(self, node: Node) -> None:
        match node:
            case Name(name):
                self.write(backticked(name))
            case Number(value, integer):
                self.write(f"{int(value)}{'L' * self.typed}" if integer else _spelt(value))
            case String(value):
                self.write(quote(value))
            case Keyword(word):
                self.write(word if self.typed else word.partition("_")[0])
            case Group(inner):
                self.arguments("(", (Argument(None, inner),), ")")
            case Unary(operator, operand):
                self.write(operator)
                self.node(operand)
            case Chain():
                self.chain(node)
            case Apply(function, arguments):
                plain = all(map(is_syntactic, function.split("::", 1)))
                self.write(function if plain else backticked(function))
                self.arguments("(", arguments, ")")
            case Subscript(target, "$", [(_, String(member))]):
                self.node(target)
                self.write("$" + backticked(member))
            case Subscript(target, bracket, arguments):
                self.node(target)
                self.arguments(bracket, arguments, "]" * len(bracket))

    def chain(self, chain: Chain) -> None:
        indent = self.indent
        self.node(chain.operands[0])
        for operator, operand in chain.links():
            if operator in _UNSPACED:
                self.write(operator)
            else:
                self.write(f" {operator} ")
                self.break_if_long(indent + 1)
            self.node(operand)
            self.indent = indent

    def arguments(self, opener: str, arguments: tuple[Argument, ...], closer: str) -> None:
        indent = self.indent
        self.write(opener)
        for position, (name, value) in enumerate(arguments):
            if position:
                self.write(", ")
                self.break_if_long(indent + 1)
            if name is not None:
                self.write(f"{backticked(name)} = ")
            if value is not None:
                self.node(value)
        self.write(closer)
        self.indent = indent
