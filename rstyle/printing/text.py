"""Text as R's console shows it: its width on screen, padding, and escapes."""

import sys
import unicodedata
from collections.abc import Sequence
from itertools import repeat

_PLAIN_QUOTES = str.maketrans("‘’", "''")
_ESCAPES = dict(zip("\\\a\b\f\n\r\t\v\0", ("\\" + letter for letter in "\\abfnrtv0"), strict=True))


def display_width(text: str) -> int:
    """Columns on screen: two for an East Asian character, none for a combining mark."""
    return len(text) if text.isascii() else sum(map(_character_width, text))


def _character_width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf") and character != "\xad":
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def widest(texts: Sequence[str]) -> int:
    """The largest display width."""
    return max(map(len if "".join(texts).isascii() else display_width, texts), default=0)


def justify(texts: Sequence[str], right: bool = False, width: int = 0) -> list[str]:
    """Pad every text to the width of the widest, and to at least `width`."""
    pad = str.rjust if right else str.ljust
    if "".join(texts).isascii():
        return list(map(pad, texts, repeat(max(width, max(map(len, texts), default=0)))))
    width = max(width, widest(texts))
    return [pad(text, width + len(text) - display_width(text)) for text in texts]


def escape(text: str) -> str:
    """Text as `print()` shows it, with backslashes and control characters spelt out."""
    if text.isprintable() and "\\" not in text:
        return text
    return "".join(map(_escape_character, text))


def escape_all(texts: Sequence[str]) -> Sequence[str]:
    """Every text escaped, after one quick look for anything to escape."""
    joined = "".join(texts)
    return texts if escape(joined) == joined else [escape(text) for text in texts]


def _escape_character(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    if unicodedata.category(character) not in ("Cc", "Cs", "Zl", "Zp"):
        return character
    return f"\\{ord(character):03o}" if character.isascii() else f"\\u{ord(character):04x}"


def quote(text: str) -> str:
    """A string as `print()` shows it, in double quotes."""
    return '"' + escape(text).replace('"', '\\"') + '"'


def for_console(lines: Sequence[str]) -> str:
    """Lines as one text. What the console can't show becomes a plain quote or an escape."""
    text, encoding = "\n".join(lines), getattr(sys.stdout, "encoding", None) or "utf-8"
    if text.isascii() or encoding.lower().startswith("utf"):
        return text
    return text.translate(_PLAIN_QUOTES).encode(encoding, "backslashreplace").decode(encoding)
