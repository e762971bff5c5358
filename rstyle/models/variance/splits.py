"""`split=`: a term's sum of squares, shown in parts, such as a linear and a quadratic trend."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from rstyle.core.arguments import positions_among
from rstyle.core.arrays import Ints
from rstyle.core.errors import RStyleError
from rstyle.design.layout import Layout

Splits = dict[int, dict[str, Ints]]  # by term: the columns of the design in each named part


def read_splits(fit: Any, split: Any, expand: bool) -> Splits:
    """With `expand`, an interaction is split as its factors are."""
    if split is None:
        return {}
    if not isinstance(split, Mapping) or not all(isinstance(x, Mapping) for x in split.values()):
        raise RStyleError('split= must be a dict of dicts, such as {"dose": {"linear": 1}}.')
    layout: Layout = fit.layout
    terms, own = layout.terms, {}
    for k, parts in zip(
        positions_among("split", split, terms.term_labels), split.values(), strict=True
    ):
        names = layout.names[layout.blocks[k].span]
        own[k] = {name: positions_among("split", each, names) for name, each in parts.items()}
    by_factor = {terms.members[k]: parts for k, parts in own.items()} if expand else {}
    found: Splits = {}
    for k, block in enumerate(layout.blocks):
        columns = np.arange(block.span.start, block.span.stop)
        if k in own:
            found[k + 1] = {name: columns[places] for name, places in own[k].items()}
            continue
        widths = [
            len(c.suffixes if c else fit.frame.design.shapes[v].names) for v, c in block.parts
        ]
        places = np.unravel_index(columns - block.span.start, widths, order="F")
        choices = [
            {name: np.isin(place, each) for name, each in by_factor[v,].items()}
            for (v, coding), place in zip(block.parts, places, strict=True)
            if (v,) in by_factor and coding and len(coding.suffixes) < coding.size
        ]
        for cell in itertools.product(*(each.items() for each in choices[::-1])) if choices else ():
            names, masks = zip(*cell[::-1], strict=True)
            found.setdefault(k + 1, {})[".".join(names)] = columns[np.all(masks, axis=0)]
    return found
