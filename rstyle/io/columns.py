"""What the readers of text and of sheets share: names, classes and row names for the columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, whole_number
from rstyle.core.errors import RStyleError, suggestion, warn
from rstyle.io.cells import CLASSES
from rstyle.io.totals import refuse_totals
from rstyle.labelled import Frame, numbered
from rstyle.printing.names import make_names


@dataclass(frozen=True)
class Header:
    """The columns' names, as the file writes them and as the frame will have them."""

    written: list[str]
    names: list[str]

    @classmethod
    def of(cls, written: list[str], col_names: Sequence[str] | None, check_names: bool) -> "Header":
        if col_names is not None:
            written = _one_each("col_names", col_names, written)
        return cls(written, make_names(written) if check_names else written)

    def position(self, argument: str, column: Any) -> int:
        """Where the column is that has this name, as R or the file spells it, or this number."""
        if not isinstance(column, str):
            return whole_number(argument, column, 1, len(self.names)) - 1
        if column not in (*self.names, *self.written):
            hint = suggestion(column, self.names)
            raise RStyleError(f"{argument}= names no column: '{column}'.{hint}")
        return (self.names if column in self.names else self.written).index(column)

    def classes(self, given: Any) -> dict[int, str]:
        """`colClasses=`, by position."""
        if isinstance(given, Mapping):
            by_position = {self.position("colClasses", c): kind for c, kind in given.items()}
        else:
            kinds = [given] * len(self.names) if np.ndim(given) == 0 else given
            by_position = dict(enumerate(_one_each("colClasses", kinds, self.names)))
        return {
            position: choice("colClasses", kind, CLASSES)
            for position, kind in by_position.items()
            if kind is not None
        }

    def frame(self, columns: dict[int, Any], row_names: Any, is_whole: bool) -> Frame:
        """The frame of these columns. A whole table, as against its first rows, may have totals."""
        written, names = self.written, self.names
        # A spreadsheet saves the empty columns around a table as well.
        columns = {
            i: values for i, values in columns.items() if written[i] or not pd.isna(values).all()
        }
        if not columns:
            raise RStyleError("colClasses= leaves no column to read.")
        if is_whole:
            refuse_totals({names[position]: values for position, values in columns.items()})
        first = min(columns)
        index = numbered(len(columns[first]))
        if row_names is None and not written[first]:
            if _can_label(columns[first]):
                index = pd.Index(columns.pop(first))
            else:
                warn(
                    "The unnamed first column has repeats or gaps, so it is kept as "
                    f"'{names[first]}'."
                )
        elif row_names is not None and row_names is not False:
            position = self.position("row_names", row_names)
            if not _can_label(columns.get(position, [None])):
                raise RStyleError(
                    f"row_names= needs a column without repeats or gaps, not '{names[position]}'."
                )
            index = pd.Index(columns.pop(position))
        table = Frame(columns, index, copy=True)  # this joins like columns, so rows are quick
        table.columns = [names[position] for position in columns]
        return table


def _one_each(argument: str, values: Any, names: list[str]) -> list[Any]:
    if np.ndim(values) != 1 or len(values) != len(names):
        raise RStyleError(f"{argument}= must list one item for each of the {len(names)} columns.")
    return list(values)


def _can_label(values: Any) -> bool:
    labels = pd.Index(values)
    return labels.is_unique and not labels.hasnans
