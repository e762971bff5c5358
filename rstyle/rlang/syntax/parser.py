"""Tokens to a tree, by precedence climbing. Nothing here evaluates anything."""

import functools
import math

from rstyle.core.errors import RStyleError
from rstyle.rlang.syntax.tokens import Token, syntax_error, tokenize, unquote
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
    children,
    precedence,
)

MAX_LENGTH = 500_000
MAX_DEPTH = 100
_SIXTEEN_DIGITS = 1e15

_KEYWORDS = {
    *("TRUE", "FALSE", "NULL", "Inf", "NaN"),
    *("NA", "NA_real_", "NA_integer_", "NA_character_"),
}
_PYTHON_OPERATORS = {"**": "^", "and": "&", "or": "|"}
_HINTS = {
    "=": "a comparison is written ==, and a response is followed by ~",
    "<-": "a formula can't assign, and 'less than minus' needs a space: < -",
    "in": "membership is written I(x %in% c(...))",
    "if": "a choice is written ifelse(test, yes, no)",
}


@functools.lru_cache(maxsize=256)
def parse(text: str) -> Node:
    """The tree of one R expression."""
    if len(text) > MAX_LENGTH:
        raise RStyleError(
            f"The formula's length, {len(text):,} characters, is past the limit of "
            f"{MAX_LENGTH:,}. Write '.' for every column of the data."
        )
    parser = _Parser(text)
    tree = parser.expression()
    parser.expect("")
    if _depth(tree) > MAX_DEPTH:
        raise _too_deep()
    return tree


def _depth(tree: Node) -> int:
    """Subscripts and looser operators deepen a tree without deepening the parser's stack."""
    level, depth = [tree], 0
    while level:
        level, depth = [child for node in level for child in children(node)], depth + 1
    return depth


def _number(text: str) -> Number:
    digits = text.removesuffix("L")
    is_hex = digits[:2] in ("0x", "0X")
    value = float(int(digits, 16) if is_hex else digits)
    integer = digits != text and value.is_integer()
    if (is_hex or digits.isdigit()) and _SIXTEEN_DIGITS <= value < math.inf:
        return Number(int(digits.lstrip("0xX"), 16 if is_hex else 10), integer)
    return Number(value, integer)


def _too_deep() -> RStyleError:
    return RStyleError(
        f"The formula is nested past the depth limit of {MAX_DEPTH} levels. "
        "Compute the inner parts as columns of the data."
    )


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = tokenize(text)[::-1]
        self.depth = 0

    @property
    def ahead(self) -> Token:
        return self.tokens[-1]

    def accept(self, symbol: str) -> bool:
        found = self.ahead.text == symbol
        if found:
            self.tokens.pop()
        return found

    def expect(self, symbol: str, opener: Token | None = None) -> None:
        if self.accept(symbol):
            return
        if opener and self.ahead.kind == "end":
            raise syntax_error(self.text, opener, f"This '{opener.text}' is never closed")
        raise self.unexpected(self.ahead)

    def unexpected(self, token: Token) -> RStyleError:
        if token.kind == "end":
            return syntax_error(self.text, token, "The expression ends too early")
        hint = _HINTS.get(token.text)
        if self.text[: token.start + 1].endswith("//"):
            hint = "whole division is written %/%"
        if hint is None and token.kind != "symbol":
            hint = "an operator is missing, or a name needs `backticks`"
        problem = f"Unexpected '{token.text[:40]}'" + (f" ({hint})" if hint else "")
        return syntax_error(self.text, token, problem)

    def operator_ahead(self) -> str:
        operator = _PYTHON_OPERATORS.get(self.ahead.text, self.ahead.text)
        return "" if operator in ("!", "±") else operator

    def expression(self, loosest: int = 1) -> Node:
        """Read on while operators bind at least as tightly as `loosest`."""
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise _too_deep()
        left = self.operand()
        while (binds := precedence(self.operator_ahead())) >= loosest:
            operands, operators = [left], list[str]()
            while precedence(operator := self.operator_ahead()) == binds:
                token = self.tokens.pop()
                if operators and binds == precedence("=="):
                    raise syntax_error(self.text, token, "Join two comparisons with &")
                operators.append(operator)
                operands.append(self.expression(binds if operator == "^" else binds + 1))
            left = Chain(tuple(operands), tuple(operators))
        self.depth -= 1
        return left

    def operand(self) -> Node:
        token = self.tokens.pop()
        if token.text in ("-", "+", "!", "~"):
            return Unary(token.text, self.expression(precedence(token.text, unary=True) + 1))
        node = self.atom(token)
        while (bracket := self.ahead.text) in ("[", "[[", "$"):
            opener = self.tokens.pop()
            if bracket == "$":
                arguments: tuple[Argument, ...] = (Argument(None, String(self.member())),)
            else:
                arguments = self.arguments(opener, "]")
                if bracket == "[[":
                    self.expect("]", opener)
            node = Subscript(node, bracket, arguments)
        return node

    def member(self) -> str:
        token = self.tokens.pop()
        if token.kind not in ("name", "quoted", "string"):
            raise self.unexpected(token)
        return token.text if token.kind == "name" else unquote(token.text)

    def atom(self, token: Token) -> Node:
        if token.kind == "number":
            return _number(token.text)
        if token.kind == "string":
            return String(unquote(token.text))
        if token.text in _KEYWORDS:
            return Keyword(token.text)
        if token.kind in ("name", "quoted"):
            name = token.text if token.kind == "name" else unquote(token.text)
            if self.ahead.text != "(":
                return Name(name)
            if name.startswith("__"):
                raise syntax_error(self.text, token, f"A formula is R, so it can't call {name}")
            return self.call(name)
        if token.text == "(":
            inner = self.expression()
            self.expect(")", token)
            return Group(inner)
        if token.text == "[":  # a Python list
            return Apply("c", self.arguments(token, "]"))
        raise self.unexpected(token)

    def call(self, function: str) -> Node:
        arguments = self.arguments(self.tokens.pop(), ")")
        match function, arguments:
            case "Q", [(None, String(name))] if name:  # how Python's formula packages quote a name
                return Name(name)
        return Apply(function, arguments)

    def arguments(self, opener: Token, closer: str) -> tuple[Argument, ...]:
        if self.accept(closer):
            return ()
        found = []
        while True:
            name = None
            if self.ahead.kind != "end" and self.tokens[-2].text == "=":
                name = self.member()
                self.tokens.pop()
            blank = self.ahead.text in (",", closer)
            found.append(Argument(name, None if blank else self.expression()))
            if not self.accept(","):
                self.expect(closer, opener)
                return tuple(found)
