"""Functions of text, which work once on each distinct string."""

import functools
import operator
from collections.abc import Callable

import numpy as np
import pandas as pd

from rstyle.core.arguments import whole_number
from rstyle.core.errors import RStyleError
from rstyle.rlang.arguments import LARGEST_INTEGER
from rstyle.rlang.conversion import text_of
from rstyle.rlang.levels import as_coded
from rstyle.rlang.library.registry import Registry
from rstyle.rlang.values import Logical, Numeric, Text, Value

builtin = Registry()

_LONGEST_LABEL = 10_000


def _edited(edit: Callable[[str], str], x: Value) -> Text:
    coded = as_coded(x)
    return text_of(coded.values, list(map(edit, coded.levels)))


builtin.row_by_row("tolower")(functools.partial(_edited, str.lower))
builtin.row_by_row("toupper")(functools.partial(_edited, str.upper))
builtin.row_by_row("trimws")(functools.partial(_edited, str.strip))


@builtin.row_by_row("substr", "substring")
def _substring(x: Value, start: int, stop: int = LARGEST_INTEGER) -> Text:
    first, last = whole_number("start", start, 0), whole_number("stop", stop, 0)
    return _edited(lambda text: text[max(first - 1, 0) : last], x)


@builtin.row_by_row("nchar")
def _character_count(x: Value) -> Value:
    coded = as_coded(x)
    return Numeric(coded.lookup(list(map(len, coded.levels)), np.nan), integer=True)


def _has_affix(test: Callable[[str, str], bool], x: Value, prefix: str) -> Value:
    coded = as_coded(x)
    return Logical(coded.lookup([test(level, prefix) for level in coded.levels], np.nan))


builtin.row_by_row("startsWith")(functools.partial(_has_affix, str.startswith))
builtin.row_by_row("endsWith")(functools.partial(_has_affix, str.endswith))


@builtin.row_by_row("paste")
def _paste(first: Value, *others: Value, sep: str = " ") -> Text:
    """As in R, a missing value is pasted as "NA"."""
    texts = [as_coded(part) for part in (first, *others)]
    if sum(len(sep) + max(map(len, text.levels), default=0) for text in texts) > _LONGEST_LABEL:
        raise RStyleError(f"its labels are past the limit of {_LONGEST_LABEL:,} characters.")
    cells = pd.MultiIndex.from_arrays(np.broadcast_arrays(*(text.values for text in texts)))
    codes, distinct = pd.factorize(cells.to_numpy())  # pandas 2 can't with an empty MultiIndex
    spellings = [(*text.levels, "NA") for text in texts]
    labels = [sep.join(map(operator.getitem, spellings, cell)) for cell in distinct]
    return text_of(codes, labels)


@builtin.row_by_row("paste0")
def _paste_tightly(first: Value, *others: Value) -> Text:
    return _paste(first, *others, sep="")
