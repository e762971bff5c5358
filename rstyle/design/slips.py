"""Slips of spelling, as against other names that only look alike, such as logit and log."""

import re
from collections.abc import Iterable

from rstyle.core.errors import suggestion

_FEWEST_LETTERS = 3


def _folded(name: str) -> str:
    return re.sub(r"[._ ]", "", name).casefold()


def _slips(name: str) -> set[str]:
    """A name with a letter swapped with the next or, past the first, doubled or dropped."""
    found = {name}
    for i, letter in enumerate(name):
        if letter.isalpha() and len(name) >= _FEWEST_LETTERS:
            before, after = name[:i], name[i + 1 :]
            found.add(before + after[:1] + letter + after[1:])
            if before:
                found.add(before + 2 * letter + after)
            if before and after and len(name) > _FEWEST_LETTERS:
                found.add(before + after)
    return found


def correction(name: str, known: Iterable[str]) -> str:
    """Like `suggestion`, where following a wrong one would fit or predict something else."""
    typed = _folded(name)
    near = (each for each in known if abs(len(_folded(each)) - len(typed)) <= 1)
    return suggestion(name, (each for each in near if typed in _slips(_folded(each))))
