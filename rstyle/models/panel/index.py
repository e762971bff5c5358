"""Which columns are the unit and the time."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from rstyle.core.errors import RStyleError, nearest_or_all
from rstyle.design.dataset import Dataset
from rstyle.rlang.values import Numeric

_EXAMPLE = 'as in index=["firm", "year"]'


def read_index(name: str, given: Any) -> tuple[str, ...]:
    if isinstance(given, Real):
        raise RStyleError(
            f"{name}= names columns. For a balanced panel of {given} units whose rows are in "
            f"order, fit to pdata_frame(data, index={given})."
        )
    names = tuple(given) if isinstance(given, list | tuple) else (given,)
    if (
        not all(isinstance(each, str) for each in names)
        or not 1 <= len(set(names)) == len(names) < 3
    ):
        raise RStyleError(f"{name}= names the column of units and that of times, {_EXAMPLE}.")
    return names


def index_of(data: Dataset, given: tuple[str, ...] | None, taken: Sequence[str]) -> tuple[str, ...]:
    """By default the first two columns, unless one is plainly no label: `taken`, or fractions."""
    columns = data.column_names
    if columns is None:
        raise RStyleError("A panel needs data=, with a column of units and one of times.")
    moved = " For the levels of a pandas index, call reset_index() first." * any(
        not str(name).startswith(("None", "(")) for name in data.labels.names
    )
    for name in given or ():
        if name not in columns:
            hint = moved or nearest_or_all(name, columns, "Its columns are")
            raise RStyleError(f"index= names '{name}', which is not a column of the data.{hint}")
    names = given or tuple(columns[:2])
    if given is None and (
        len(names) < 2 or any(n in taken or _has_fractions(data, n) for n in names)
    ):
        raise RStyleError(
            f"The first two columns of the data are not a unit and a time. Name them, {_EXAMPLE}."
            + moved
        )
    return names


def _has_fractions(data: Dataset, name: str) -> bool:
    column = data.column(name)
    return isinstance(column, Numeric) and bool((np.floor(column.values) < column.values).any())
