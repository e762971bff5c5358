"""The order in which R sorts text in a UTF-8 locale, which decides a factor's baseline.

That is the Unicode Collation Algorithm with ICU's root order: texts are compared by their base
characters, then by their accents, then by case. The orders below were observed from R's `sort()`.
"""

import functools
import unicodedata
from collections.abc import Callable

_SPACES = "\t\n\v\f\r\x85\u2028\u2029 "
_PUNCTUATION = "_-‐‒–—―,;:!¡?¿.·'‘’‚‛‹›\"“”„‟«»()[]{}‖§¶@*/\\&#%‰‱†‡•‣‧′‵‸"
_SYMBOLS = "`´¨^¯¸°©®←→↑↓↔+±÷×<=>¬|¦~−⁄√∝∞≈≡≤≥"
_CURRENCIES = "¤¢$£¥₩₪₫€₭₮₱₲₴₵₸₹₺₼₽"
_LATIN = (
    "aɐɑɒbƀɓƃcȼƈɕdɖɗƌȡeɇǝəɛɘɚɜɝɞɤfƒgɡɢǥɠɣƣhƕɦɧiıɪɨɩjȷɉɟʄkƙlƚɫɬɭȴɮƛʎmɱnɴɲƞɳȵŋoɶɔɵɷȣpƥɸqɋĸ"
    "rʀɍɹɺɻɼɽɾɿʁsʂȿʃƪʅʆtŧƫƭʈȶʇuʉɥɯɰʊvʋʌwʍxyʏɏƴȝzƶȥʐʑɀʒƹƺþƿƻƨƽƅɂǀǁǂǃ"
)
_GREEK = "αβγδεζηθικλμνξοπρστυφχψω"
_CYRILLIC = (
    "аәӕбвгғҕӷдђҙеєжҗзѕӡиҋійјкқӄҡҟҝлӆљмӎнӊңӈҥњоөпҧҁрҏсҫтҭћуүұѹфхҳһѡѿѽѻцҵчҷӌҹҽҿџшщъыьҍѣэюя"
    "ѥѧѫѩѭѯѱѳѵҩӏ"
)
_ACCENTS = (
    "\u0332\u0313\u0314\u0301\u0300\u0306\u0302\u030c\u030a\u0342\u0308\u030b\u0303\u0307"
    "\u0338\u0327\u0328\u0304\u0335\u0305\u0309\u030f\u0310\u0311\u031b"
)
# Letters that sort as other letters with an accent, though Unicode does not decompose them.
_LATE = "\u0363"
_SPELLINGS = {
    "æ": f"a{_LATE}e",
    "œ": f"o{_LATE}e",
    "ß": f"s{_LATE}s",
    "ð": f"d{_LATE}",
    "ґ": f"г{_LATE}",
    "đ": "d\u0335",
    "ħ": "h\u0335",
    "ł": "l\u0335",
    "ø": "o\u0338",
    "ς": "σ",
}

# A character that is not listed follows the listed ones of its group, in code point order.
_GROUPS = {
    "Z": _SPACES,
    "P": _PUNCTUATION,
    "S": _SYMBOLS,
    "Sc": _CURRENCIES,
    "N": "0123456789",
    "LATIN": _LATIN,
    "GREEK": _GREEK,
    "CYRILLIC": _CYRILLIC,
    "other": "",
}
_GROUP_WEIGHTS = {group: chr(rank) for rank, group in enumerate(_GROUPS)}
_LISTED = {
    character: _GROUP_WEIGHTS[group] + "\0" + chr(rank)
    for group, characters in _GROUPS.items()
    for rank, character in enumerate(characters)
}


@functools.lru_cache(maxsize=1024)
def collation_key(text: str) -> tuple[str, str, str, str]:
    """A sort key that puts text in R's order.

    >>> sorted(["Zed", "Öl", "oz", "Apple", "apple", "10", "2", "_x"], key=collation_key)
    ['_x', '10', '2', 'apple', 'Apple', 'Öl', 'oz', 'Zed']
    """
    composed = unicodedata.normalize("NFC", text)
    return composed.translate(_BASES), composed.translate(_MARKS), composed.translate(_CASES), text


def _spelling(character: str) -> str:
    """The character as small base characters and accents; nothing for a control character."""
    if character.lower() in _LISTED:
        return character.lower()
    if unicodedata.category(character) in ("Cc", "Cf"):
        return ""
    parts = unicodedata.normalize("NFKD", character).lower()
    return "".join(_SPELLINGS.get(part, part) for part in parts)


def _base_weight(part: str, character: str) -> str:
    if unicodedata.combining(part):
        return ""
    if part.isdecimal():
        part = str(int(part))
    if part in _LISTED:
        return _LISTED[part]
    category = unicodedata.category(part)
    script = unicodedata.name(part, "").partition(" ")[0]
    group = next(name for name in (category, category[0], script, "other") if name in _GROUPS)
    return _GROUP_WEIGHTS[group] + "\1" + part


def _accent_weight(part: str, character: str) -> str:
    if not unicodedata.combining(part):
        return "\0"
    return chr(1 + _ACCENTS.index(part)) if part in _ACCENTS else part


def _case_weight(part: str, character: str) -> str:
    """Small, then capital, each followed by variants such as ligatures; then raised or final."""
    if unicodedata.combining(part):
        return "\0"
    if character == "ς" or unicodedata.decomposition(character).startswith(("<super", "<sub")):
        return "\4"
    variant = not unicodedata.is_normalized("NFKC", character)
    return chr(2 * (character != character.lower()) + variant)


class _Weights(dict[int, str]):
    """A table for `str.translate` that works out each character's weights on first sight."""

    def __init__(self, weigh: Callable[[str, str], str]) -> None:
        self._weigh = weigh

    def __missing__(self, code: int) -> str:
        character = chr(code)
        self[code] = "".join(self._weigh(part, character) for part in _spelling(character))
        return self[code]


_BASES, _MARKS, _CASES = _Weights(_base_weight), _Weights(_accent_weight), _Weights(_case_weight)
