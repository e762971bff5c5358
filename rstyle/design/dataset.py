"""Data whose rows are in memory."""

import itertools
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from rstyle.core.arrays import Ints
from rstyle.core.errors import RStyleError
from rstyle.design.alignment import Alignment
from rstyle.design.source import DataSource, snapshot
from rstyle.labelled.unlabelled import has_labels
from rstyle.rlang.conversion import from_stored, is_scalar, to_value
from rstyle.rlang.tables import as_table, is_polars, listed, polars_array, stored_array
from rstyle.rlang.values import Value

if TYPE_CHECKING:
    from rstyle.design.design import Design, NewWeights
    from rstyle.design.memory_frame import MemoryFrame
    from rstyle.formulas.terms import Terms


class Dataset(DataSource):
    """Each column is converted to an R vector on first use."""

    def __init__(self, data: Any = None, argument: str = "data", is_kept: bool = True) -> None:
        """Unless it `is_kept` after the user's call returns, it needs no snapshot."""
        table: Any = data if data is None or is_polars(data) else as_table(data, argument)
        held = snapshot(table) if is_kept else table
        if isinstance(table, pd.DataFrame):
            labels = held.index
            rows = Alignment(len(labels), labels if has_labels(data) else None)
            super().__init__(listed(table.columns), rows, argument)
            if notes := table.attrs:
                self.time_units.update(notes.get("time_units", ()))
                self.variable_labels.update(notes.get("variable_labels", ()))
        elif is_polars(table):
            super().__init__(table.columns, Alignment(len(table)), argument)
        else:
            super().__init__(None if table is None else list(table), _rows_of(table), argument)
        self._hold(held)

    def _hold(self, table: Any) -> None:
        self._held = table
        self._positions = dict(zip(self.column_names or (), itertools.count(), strict=False))
        self._converted: dict[str, Value] = {}

    @property
    def table(self) -> Any:
        """The snapshot, as a pandas frame or a dict."""
        return as_table(self._held, self.argument) if is_polars(self._held) else self._held

    def in_memory(self, needed_by: str) -> Self:
        return self

    def model_frame(self, terms: "Terms", **arguments: Any) -> "MemoryFrame":
        from rstyle.design.build import build_frame  # which evaluates on a dataset

        return build_frame(terms, self, **arguments)

    def new_frame(self, design: "Design", weights: "NewWeights | None" = None) -> "MemoryFrame":
        return design.on(self, None if weights is None else weights.read(self))

    def column(self, name: str) -> Value:
        if (value := self._converted.get(name)) is None:
            value = self._converted[name] = self._convert(name)
        return value if self._chosen is None else self._chosen_rows(value)

    def release(self) -> None:
        """Free the converted columns. They are converted again if they are wanted."""
        self._converted.clear()

    def _convert(self, name: str) -> Value:
        assert self.column_names is not None
        if len(self._keys) < len(self.column_names) and self.column_names.count(name) > 1:
            raise RStyleError(
                f"{self.argument} has a duplicate column name: '{name}'. Rename or drop one."
            )
        if isinstance(self._held, pd.DataFrame):
            return from_stored(stored_array(self._held, self._positions[name]))
        given = self._held[self._keys[name]]
        if is_polars(self._held):
            return to_value(polars_array(given))
        if is_scalar(given):
            return to_value(given).take(np.zeros(self._rows.size or 0, np.intp))
        return to_value(self.aligned(name, given, as_rows=False))

    def aligned(self, name: str, given: Any, as_rows: bool) -> Any:
        is_lazy = hasattr(type(given), "compute")  # its labels show only once it is computed
        return self._rows.aligned(name, given.compute() if is_lazy else given, as_rows)

    def take(self, positions: Ints) -> Self:
        """These rows, of the columns and of every captured vector that has one value a row.

        Nothing is copied: each vector is cut as it is handed over.
        """
        twin = self.copy()
        twin._chosen = positions if self._chosen is None else self._chosen[positions]
        return twin

    def trimmed(self, names: Iterable[str]) -> Self:
        twin = super().trimmed(wanted := set(names))
        twin._keys = {name: key for name, key in self._keys.items() if name in wanted}
        twin._trimmed = self._trimmed | (self._keys.keys() - wanted)
        if (table := self.table) is not None:
            keys = list(twin._keys.values())
            is_frame = isinstance(table, pd.DataFrame)
            table = table[keys] if is_frame else {key: table[key] for key in keys}
            twin.column_names = list(twin._keys)
        twin._hold(table)
        return twin


def _rows_of(table: Mapping[Any, Any] | None) -> Alignment:
    rows = Alignment()
    if table is not None:
        rows.adopt(table.values())
        if rows.size is None:  # a dict of scalars is one row
            rows.size = 1
    return rows
