"""Reads `subset=`: a condition, a mask, labels or R's row numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Ints, Mask
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError, listing, on_behalf_of
from rstyle.design.evaluate import evaluate
from rstyle.design.source import DataSource
from rstyle.labelled.constructors import is_made_up
from rstyle.rlang.conversion import to_value
from rstyle.rlang.library.subscripts import positions_of
from rstyle.rlang.syntax.parser import parse
from rstyle.rlang.syntax.tree import Name, names_in
from rstyle.rlang.values import Logical, Numeric, Text, Value


@dataclass(frozen=True, eq=False)
class Positions:
    """Rows by position from 0, which only the package itself gives as a subset."""

    values: Ints


def subset_positions(subset: Any, data: DataSource, caller: Caller) -> Ints:
    """The rows that a subset chooses, less those for which its condition is missing."""
    if isinstance(subset, str):
        data.capture_for(caller, parse(subset))
    chosen, undecided = read_subset(subset, data, data.labels)
    return chosen if undecided is None else chosen[~undecided]


def read_subset(subset: Any, data: DataSource, labels: pd.Index) -> tuple[Ints, Mask | None]:
    """The chosen positions and, among them, where the condition itself is missing."""
    if isinstance(subset, Positions):
        return subset.values, None
    if isinstance(subset, str):
        node = parse(subset)
        if isinstance(node, Name) and node.name in data.variables:
            return read_subset(data.variables[node.name], data, labels)
        value = evaluate(node, data).value
        if isinstance(value, Numeric):
            from_python = any(name in data.variables for name in names_in(node))
            if from_python and not _counts_from(labels, 1):
                raise _ambiguous_integers()
            _refuse_flags(value, labels)
            return on_behalf_of("subset", positions_of, value, len(labels)), None
    elif isinstance(subset, pd.Index) and subset.dtype != bool:
        return _by_label(subset, labels), None
    else:
        value = to_value(subset)
        if isinstance(value, Logical) and len(value):
            value = data.vector("(subset)", subset, as_rows=True)
        elif isinstance(value, Numeric):
            _refuse_flags(value, labels)
            if not (_counts_from(labels, 1) or _counts_from(labels, 0)):
                raise _ambiguous_integers()
        if isinstance(value, Numeric | Text) or not len(value):
            return _by_label(pd.Index(np.atleast_1d(subset)), labels), None
    if not isinstance(value, Logical) or len(value) not in (1, len(labels)):
        raise RStyleError(
            f"subset must be a condition, a mask of {len(labels)} values or an Index of row "
            f"labels, but it is {value.kind} of length {len(value)}."
        )
    return where_true(value, len(labels))


def where_true(condition: Value, size: int) -> tuple[Ints, Mask | None]:
    truth = condition.values if len(condition) == size else np.broadcast_to(condition.values, size)
    chosen = (truth != 0).nonzero()[0]
    unknown = np.isnan(truth[chosen])
    return chosen, unknown if unknown.any() else None


def _counts_from(labels: pd.Index, first: int) -> bool:
    return labels.equals(pd.RangeIndex(first, first + len(labels)))


def _ambiguous_integers() -> RStyleError:
    return RStyleError(
        "subset holds integers, but the rows are not labelled 1..n or 0..n-1, so R would read "
        "positions and pandas labels. For labels write subset=pd.Index(rows); for positions from 0 "
        "write subset=d.index[rows]; for R's sample(n, k), write sample(d.index, k)."
    )


def _refuse_flags(value: Value, labels: pd.Index) -> None:
    if len(value) == len(labels) > 2 and np.isin(value.values[~value.missing()], (0, 1)).all():
        raise RStyleError(
            "subset holds a 0 or a 1 for each row, which would be read as row numbers. "
            "Make it a condition, such as flag == 1."
        )


def _by_label(wanted: pd.Index, labels: pd.Index) -> Ints:
    if not labels.is_unique:
        raise RStyleError(
            "subset names rows by label, but the data's labels repeat. "
            "For every row that has one of them, write subset=d.index.isin(rows)."
        )
    positions = labels.get_indexer(wanted)
    if (positions < 0).any():
        way_out = ""
        if wanted.dtype.kind in "if" and (wanted < 0).all():
            way_out = ' To leave out rows by position, put R\'s text in quotes: subset="-c(1, 5)".'
            if not is_made_up(labels):
                way_out += " By label, write subset=d.index.drop([1, 5])."
        elif is_made_up(labels):
            way_out = " Rows without labels count from 1; a mask of True and False also chooses."
        raise RStyleError(
            f"subset has the label {listing(wanted[positions < 0], 3)}, which is not in the data's "
            f"index.{way_out}"
        )
    return positions
