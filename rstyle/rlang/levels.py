"""Turning any vector into text or a factor, with R's labels in R's order."""

import functools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.core.settings import current
from rstyle.numerics.factors import counted_codes
from rstyle.printing.collation import collation_key
from rstyle.printing.numbers import as_character
from rstyle.rlang.conversion import label_of, text_of, to_array
from rstyle.rlang.digits import long_levels, require_all_digits, respelt
from rstyle.rlang.values import Coded, Factor, Logical, Numeric, Text, Times, Value, all_integers

MAX_LEVELS = 50_000  # of those that are generated, as by cut(); the data's own have no limit
_MOST_FRACTIONS = 1_000_000  # so many are measurements, and spelling them takes seconds
TRUTH_LEVELS = ("FALSE", "TRUE")


def as_coded(value: Value) -> Coded:
    """R's `as.character`. Numbers and dates get their levels in increasing order."""
    if isinstance(value, Coded):
        return value
    if isinstance(value, Logical):
        return Text(np.where(value.missing(), -1, value.values).astype(np.intp), TRUTH_LEVELS)
    if not isinstance(value, Numeric | Times):
        raise RStyleError(f"it is {value.kind}, which has no levels.")
    if isinstance(value, Numeric) and value.exact is not None:
        return long_levels(value)
    codes, distinct = _sorted_codes(value)
    if isinstance(value, Times) and not value.span:
        return text_of(codes, list(map(label_of, pd.Index(to_array(value.holding(distinct))))))
    integer, scipen = all_integers(value), current().scipen
    if not ((distinct == np.rint(distinct)) & (abs(distinct) < 1e15)).all():
        return text_of(codes, [_spelling(x, integer, scipen) for x in distinct.tolist()])
    labels = list(map(str, distinct.astype(np.int64).tolist()))
    if not integer:  # only a round double may be shorter as 1e+05, unless `scipen` favours that
        for level in ((distinct % 10_000 == 0) | (scipen < 0)).nonzero()[0]:
            labels[level] = _spelling(float(distinct[level]), integer, scipen)
    return Text(codes, tuple(labels))


def _sorted_codes(value: Value) -> tuple[Ints, Floats]:
    """Each number's position among the distinct ones in order, or -1; and those."""
    if counted := counted_codes(value.values):
        return counted[0], counted[1].astype(float)
    codes, seen = pd.factorize(value.values)
    if len(seen) > _MOST_FRACTIONS and isinstance(value, Numeric) and (seen % 1 > 0).any():
        raise RStyleError(
            f"it has fractions, and {len(seen):,} distinct values, past the limit of "
            f"{_MOST_FRACTIONS:,} levels. If they are measurements, use them as numbers."
        )
    order = seen.argsort()
    return np.append(order.argsort(), -1)[codes], seen[order]


@functools.lru_cache(maxsize=1024)
def _spelling(x: float, integer: bool, scipen: int) -> str:
    """`scipen` is part of the cache's key because it changes how a double is spelt."""
    require_all_digits(x, integer)
    return str(int(x)) if integer and x.is_integer() else as_character(x)


def as_factor(value: Value) -> Factor:
    """R's `factor`: the values that occur, sorted; a factor keeps its order."""
    coded = as_coded(value)
    if isinstance(value, Numeric):
        return Factor(coded.values, coded.levels)  # its levels all occur, and are in order
    present = coded.counts().nonzero()[0].tolist()
    if isinstance(value, Text):
        present.sort(key=lambda level: collation_key(coded.levels[level]))
    if isinstance(value, Factor) and value.contrasts and len(present) < len(value.levels):
        absent = (value.levels[level] for level in (value.counts() == 0).nonzero()[0])
        warn(
            f"No row has the level {listing(absent)}, so its own contrasts give way to the default."
        )
    return with_levels(coded, present)


def with_levels(coded: Coded, kept: list[int]) -> Factor:
    """Only these levels, in this order. Other rows become missing, and contrasts lapse."""
    size = len(coded.levels)
    if kept == list(range(size)):
        return coded if isinstance(coded, Factor) else Factor(coded.values, coded.levels)
    positions = [-1] * (size + 1)  # the last is for the missing
    for position, level in enumerate(kept):
        positions[level] = position
    codes = np.array(positions)[coded.values]
    levels = tuple(map(coded.levels.__getitem__, kept))
    if not isinstance(coded, Factor):
        return Factor(codes, levels)
    stored = coded.categories  # a grouping's are empty, and only say that numbers may name it
    if stored is not None and not stored.empty:
        is_plain_text = stored.dtype.name == "str" and stored.name is None  # as the levels are
        stored = None if is_plain_text else stored[kept]
    return Factor(codes, levels, coded.ordered, None, stored)


def codes_among(value: Value, levels: Sequence[str], strict: bool) -> Ints:
    """Each row's position among `levels`. Another label is missing or, if `strict`, refused."""
    coded = as_coded(value)
    if coded.levels == levels:
        return coded.values
    coded = respelt(coded, levels)
    position = {level: i for i, level in enumerate(levels)}
    found = np.array([*(position.get(level, -1) for level in coded.levels), -1])
    is_known = not strict or all(map(position.__contains__, coded.levels))
    if not is_known and len(new := ((found[:-1] < 0) & (coded.counts() > 0)).nonzero()[0]):
        raise RStyleError(
            f"it has the new level {listing(coded.levels[level] for level in new)}, which the fit "
            f"never saw. Its levels are {listing(levels)}: recode or drop the other rows."
        )
    return found[coded.values]
