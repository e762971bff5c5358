"""Vectors, wrapped at the console's width."""

from collections.abc import Iterable, Sequence
from itertools import accumulate

from rstyle.core.settings import current
from rstyle.printing.names import backticked
from rstyle.printing.text import display_width, escape_all, justify, widest


def named_vector(cells: Sequence[str], names: Sequence[str], gap: int = 1) -> list[str]:
    """Each formatted cell under its name, all in columns of one width."""
    names = escape_all(names)
    width = max(widest(cells), widest(names))
    per_line = max(1, current().width // (width + gap))
    space = " " * gap
    rows = justify(names, True, width), justify(cells, True, width)
    return [
        space.join(row[start : start + per_line]) + space
        for start in range(0, len(cells), per_line)
        for row in rows
    ]


def plain_vector(cells: Sequence[str], right: bool = True, before: int = 0) -> list[str]:
    """Formatted cells, each line led by the position of its first, such as `[1]`.

    `before` counts the cells that come ahead of these.
    """
    prefix = len(f"[{before + len(cells)}]")
    per_line = max(1, (current().width - prefix) // (widest(cells) + 1))
    padded = justify(cells, right)
    return [
        " ".join([f"[{before + start + 1}]".rjust(prefix), *padded[start : start + per_line]])
        for start in range(0, len(cells), per_line)
    ]


def named_list(parts: Iterable[tuple[str, Sequence[str]]]) -> list[str]:
    """The lines of each part, under its `$name`."""
    return [line for name, lines in parts for line in (f"${backticked(name)}", *lines, "")]


def levels_line(levels: Sequence[str], ordered: bool) -> str:
    """The line under a factor, which leaves out the middle of a long list."""
    levels = escape_all(levels)
    separator = " < " if ordered else " "
    room = current().width - len("Levels: ") - len(" ... ..")
    ends = accumulate(display_width(level) + len(separator) for level in levels)
    fitting = max(1, sum(end <= room for end in ends))
    if fitting >= len(levels):
        return "Levels: " + separator.join(levels)
    shown = [*levels[: fitting - 1], "...", levels[-1]] if fitting > 1 else [levels[0], "..."]
    return f"{len(levels)} Levels: " + separator.join(shown)
