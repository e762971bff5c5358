"""R's rules for names: which need no backticks, and how other text is made into one."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from rstyle.printing.text import escape

RESERVED = frozenset(
    {
        *("if", "else", "repeat", "while", "function", "for", "in", "next", "break"),
        *("TRUE", "FALSE", "NULL", "Inf", "NaN"),
        *("NA", "NA_integer_", "NA_real_", "NA_character_", "NA_complex_"),
    }
)


def is_syntactic(name: str) -> bool:
    """Whether R reads this name without backticks."""
    return make_name(name) == name


def backticked(name: str) -> str:
    return name if is_syntactic(name) else "`" + escape(name).replace("`", "\\`") + "`"


def make_name(text: str) -> str:
    """R's `make.names` for one string: "Sale Price" becomes "Sale.Price" and "2nd" "X2nd"."""
    starts_well = text[:1].isalpha() or (text[:1] == "." and not text[1:2].isdecimal())
    name = "".join(c if _is_name_character(c) else "." for c in text)
    name = name if starts_well else "X" + name
    return name + "." if name in RESERVED else name


def make_names(texts: Iterable[str]) -> list[str]:
    """R's `make.names(unique = TRUE)`. A name that needed no repair has first claim to itself."""
    given = list(texts)
    names = [make_name(text) for text in given]
    order = sorted(range(len(names)), key=lambda i: names[i] != given[i])
    unique = dict(zip(order, make_unique(names[i] for i in order), strict=True))
    return [unique[i] for i in range(len(names))]


def make_unique(texts: Iterable[str]) -> list[str]:
    """R's `make.unique`: the repeats of "a" become "a.1", "a.2" and so on."""
    names = list(texts)
    taken = set(names)
    last_suffix: dict[str, int] = {}
    for position, name in enumerate(names):
        if name not in last_suffix:
            last_suffix[name] = 0
            continue
        while names[position] in taken:
            last_suffix[name] += 1
            names[position] = f"{name}.{last_suffix[name]}"
        taken.add(names[position])
    return names


def _is_name_character(character: str) -> bool:
    # Spacing marks are the vowel signs of Indic scripts.
    category = unicodedata.category(character)
    return character in "._" or category[0] == "L" or category in ("Nd", "Nl", "Mc")


def abbreviate(names: Sequence[str], shortest: int = 4) -> list[str]:
    """R's `abbreviate`: the `shortest` length, or as much more as tells the names apart."""
    short = {name: _shortened(name, shortest) for name in names}
    for length in range(shortest + 1, max(map(len, names), default=0) + 1):
        counts = Counter(short.values())
        short |= {name: _shortened(name, length) for name in short if counts[short[name]] > 1}
    return [short[name] for name in names]


def _shortened(name: str, length: int) -> str:
    """Drop vowels, then lower case, then anything: from the right, and never a word's first."""
    if len(name) <= length:
        return name
    words = [list(word) for word in name.split()]
    excess = sum(map(len, words)) - length
    vowel = "aeiouàáâãäåèéêëìíîïòóôõöøùúûü".__contains__
    for droppable, last_only in (
        *((kind, last) for kind in (vowel, str.islower) for last in (True, False)),
        (bool, False),
    ):
        for word in reversed(words):
            for i in range(len(word) - 1, 0, -1):
                if excess > 0 and droppable(word[i]) and (i == len(word) - 1 or not last_only):
                    del word[i]
                    excess -= 1
    return "".join(map("".join, words))
