"""Text to tokens, and errors that point at one."""

import re
from typing import NamedTuple

from rstyle.core.errors import RStyleError

# Word processors put these in place of the characters that R reads.
_TYPOGRAPHIC = {"‘": "'", "’": "'", "“": '"', "”": '"', "−": "-", "–": "-", "×": "*", "∼": "~"}
_LETTER = rf"(?:[A-Za-z_]|[^\x00-\x7f\s{''.join(_TYPOGRAPHIC)}])"
_NAME = rf"(?:{_LETTER}|\.(?![0-9]))(?:{_LETTER}|[0-9.])*"
_TOKEN = re.compile(
    rf"""
      (?P<space>\s+|\#[^\n]*)
    | (?P<number>(?:0[xX][0-9a-fA-F]{{1,16}}|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)L?)
    | (?P<name>{_NAME}(?:::{_NAME})?)
    | (?P<string>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')
    | (?P<quoted>`(?:[^`\\]|\\.)++`)
    | (?P<symbol>%[^%\s]*%|\*\*|<-|[<>=!]=|&&|\|\||\[\[|[-+*/^:~<>!&|()\[\],=$])
    | (?P<stray>.)
    """,
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(
    r"""\\(?: (?P<octal>[0-7]{1,3})
           | (?P<hex>x[0-9a-fA-F]{1,2} | u[0-9a-fA-F]{1,4} | U000[0-9a-fA-F]{5})
           | (?P<other>.))""",
    re.VERBOSE | re.DOTALL,
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r", "a": "\a", "b": "\b", "f": "\f", "v": "\v"}


class Token(NamedTuple):
    kind: str  # a group of _TOKEN, or "end"
    text: str
    start: int


def tokenize(text: str) -> list[Token]:
    tokens = []
    for match in _TOKEN.finditer(text):
        token = Token(match.lastgroup or "", match.group(), match.start())
        if token.kind == "stray":
            raise syntax_error(text, token, _stray_problem(token.text))
        if not token.text.isascii() or "\\u" in token.text.lower():
            _require_characters(text, token)
        if token.kind != "space":
            tokens.append(token)
    return [*tokens, Token("end", "", len(text))]


def _require_characters(text: str, token: Token) -> None:
    if _SURROGATE.search(_ESCAPE.sub(_unescaped, token.text)):
        raise syntax_error(text, token, "This holds half of a UTF-16 pair, which is no character")


def _stray_problem(character: str) -> str:
    if character in "'\"`":
        return f"This {character} is never closed"
    if character in _TYPOGRAPHIC:
        return f"Type a plain {_TYPOGRAPHIC[character]} in place of {character}"
    if character == "%":
        return "Unexpected '%'; the remainder is written %%"
    return f"Unexpected {character!r}; a name that holds it goes in `backticks`"


def unquote(text: str) -> str:
    """The contents of a string or a backticked name."""
    return _ESCAPE.sub(_unescaped, text[1:-1])


def _unescaped(escape: re.Match[str]) -> str:
    if escape["other"]:
        return _CONTROLS.get(escape["other"], escape["other"])
    return chr(int(escape["octal"], 8) if escape["octal"] else int(escape["hex"][1:], 16))


def syntax_error(text: str, token: Token, problem: str) -> RStyleError:
    """An error that shows the text around the token, with a mark under it."""
    first = max(0, token.start - 60)
    excerpt = re.sub(r"\s", " ", text[first : token.start + 40])
    mark = " " * (token.start - first) + "^" * min(max(len(token.text), 1), 40)
    return RStyleError(f"{problem}, at character {token.start + 1}:\n  {excerpt}\n  {mark}")
