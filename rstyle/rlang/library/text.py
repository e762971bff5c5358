"""Functions of text, which work once on each distinct string."""

import functools
import operator
from collections.abc import Callable

import numpy as np
import pandas as pd

from rstyle.core.errors import RStyleError
from rstyle.rlang.conversion import text_of
from rstyle.rlang.levels import as_coded
from rstyle.rlang.library.registry import RowWise, builtin, count, row_by_row, word
from rstyle.rlang.values import Logical, Numeric, Text, Value, string

_LONGEST = 10_000


def _edited(edit: Callable[[str], str], x: Value) -> Text:
    coded = as_coded(x)
    return text_of(coded.values, list(map(edit, coded.levels)))


row_by_row("tolower")(functools.partial(_edited, str.lower))
row_by_row("toupper")(functools.partial(_edited, str.upper))
row_by_row("trimws")(functools.partial(_edited, str.strip))


def _sliced(part: slice, x: Value) -> Text:
    return _edited(lambda text: text[part], x)


@builtin("substr", "substring")
def _substring(x: Value, start: Value, stop: Value | None = None) -> RowWise:
    first, last = count(start, "start", 1, 0, 10**9), count(stop, "stop", 10**9, 0, 10**9)
    return RowWise(functools.partial(_sliced, slice(max(first - 1, 0), last)), [x])


@row_by_row("nchar")
def _character_count(x: Value) -> Value:
    coded = as_coded(x)
    return Numeric(coded.lookup(list(map(len, coded.levels)), np.nan), integer=True)


def _passing(test: Callable[[str, str], bool], part: str, x: Value) -> Value:
    coded = as_coded(x)
    return Logical(coded.lookup([test(level, part) for level in coded.levels], np.nan))


def _affix_test(test: Callable[[str, str], bool], x: Value, prefix: Value) -> RowWise:
    return RowWise(functools.partial(_passing, test, word(prefix, "prefix", "")), [x])


builtin("startsWith")(functools.partial(_affix_test, str.startswith))
builtin("endsWith")(functools.partial(_affix_test, str.endswith))


def _pasted(joiner: str, *parts: Value) -> Text:
    """As in R, a missing value is pasted as "NA"."""
    texts = [as_coded(part) for part in parts]
    if sum(len(joiner) + max(map(len, text.levels), default=0) for text in texts) > _LONGEST:
        raise RStyleError(f"its labels are past the limit of {_LONGEST:,} characters.")
    cells = pd.MultiIndex.from_arrays(np.broadcast_arrays(*(text.values for text in texts)))
    codes, distinct = pd.factorize(cells.to_numpy())  # pandas 2 can't with an empty MultiIndex
    spellings = [(*text.levels, "NA") for text in texts]
    labels = [joiner.join(map(operator.getitem, spellings, cell)) for cell in distinct]
    return text_of(codes, labels)


@builtin("paste")
def _paste(first: Value, *others: Value, sep: Value | None = None) -> RowWise:
    return RowWise(functools.partial(_pasted, word(sep, "sep", " ")), [first, *others])


@builtin("paste0")
def _paste_tightly(first: Value, *others: Value) -> RowWise:
    return _paste(first, *others, sep=string(""))
