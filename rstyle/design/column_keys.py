"""Tells that columns of different fits are the same one: `a:b` is `b:a`."""

import re

from rstyle.design.layout import Layout

Key = frozenset[str]


def column_keys(layout: Layout) -> list[Key]:
    """For each column, what each of its variables brings to its name, such as {"x", "gb"}."""
    terms, keys = layout.terms, [frozenset([name]) for name in layout.names]
    for members, block in zip(terms.members, layout.blocks, strict=True):
        # A level may hold a colon too, so a name is cut only before a variable's label.
        pieces = (f"({re.escape(terms.variable_labels[v])}.*)" for v in members)
        pattern = re.compile(":".join(pieces), re.DOTALL)
        for j in range(block.span.start, block.span.stop):
            if found := pattern.fullmatch(layout.names[j]):
                keys[j] = frozenset(found.groups())
    return keys
