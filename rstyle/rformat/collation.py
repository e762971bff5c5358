"""The order in which R sorts text in a UTF-8 locale, which decides a factor's baseline."""

import unicodedata

_ORDER = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz"
_RANKS = {ord(character): rank for rank, character in enumerate(_ORDER)}


def collation_key(text: str) -> tuple[str, str, str]:
    """A sort key that compares letters first, then accents, then case."""
    decomposed = unicodedata.normalize("NFD", text)
    letters = "".join(c for c in decomposed if not unicodedata.combining(c))
    return letters.lower().translate(_RANKS), decomposed.lower(), text.swapcase()
