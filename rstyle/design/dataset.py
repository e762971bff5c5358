"""Data whose rows are in memory."""

import functools
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from rstyle.core.arrays import Ints
from rstyle.core.errors import RStyleError
from rstyle.design.alignment import Alignment
from rstyle.design.small_frames import SmallFrame
from rstyle.design.source import DataSource, snapshot
from rstyle.labelled.unlabelled import has_labels
from rstyle.rlang.conversion import is_scalar, to_value
from rstyle.rlang.tables import as_table
from rstyle.rlang.values import Numeric, Value

if TYPE_CHECKING:
    from rstyle.design.design import Design, NewWeights
    from rstyle.design.memory_frame import MemoryFrame
    from rstyle.formulas.terms import Terms

_MANY = 100  # columns read one at a time


class Dataset(DataSource):
    """Each column is converted to an R vector on first use."""

    def __init__(self, data: Any = None, argument: str = "data") -> None:
        table = None if data is None else as_table(data, argument)
        self._small: SmallFrame | None = None
        self._converted: dict[str, Value] = {}
        if isinstance(table, pd.DataFrame):
            labels, keys = table.index.view(), table.columns.tolist()
            rows = Alignment(len(labels), labels if has_labels(data) else None)
            super().__init__(keys, rows, argument)
            self._small = SmallFrame.of(table, labels, keys)
            self.time_units.update(table.attrs.get("time_units", ()))
            self.variable_labels.update(table.attrs.get("variable_labels", ()))
        else:
            super().__init__(None if table is None else list(table), _rows_of(table), argument)
        if self._small is None or not self._small.is_exact:
            self.table = snapshot(table)

    @functools.cached_property
    def table(self) -> Any:
        """The snapshot. That of a small frame of doubles is made into a frame only when asked."""
        assert self._small is not None
        return self._small.to_pandas()

    @functools.cached_property
    def _positions(self) -> dict[str, int]:
        return {name: j for j, name in enumerate(self.column_names or ())}

    def in_memory(self, needed_by: str) -> Self:
        return self

    def model_frame(self, terms: "Terms", **arguments: Any) -> "MemoryFrame":
        from rstyle.design.build import build_frame  # which evaluates on a dataset

        return build_frame(terms, self, **arguments)

    def new_frame(self, design: "Design", weights: "NewWeights | None" = None) -> "MemoryFrame":
        return design.on(self, None if weights is None else weights.read(self))

    def column(self, name: str) -> Value:
        if name not in self._converted:
            self._converted[name] = self._convert(name)
        return self._chosen_rows(self._converted[name])

    def release(self) -> None:
        """Free the converted columns. They are converted again if they are wanted."""
        self._converted.clear()

    def _convert(self, name: str) -> Value:
        assert self.column_names is not None
        if len(self._keys) < len(self.column_names) and self.column_names.count(name) > 1:
            raise RStyleError(
                f"{self.argument} has a duplicate column name: '{name}'. Rename or drop one."
            )
        if (
            len(self._converted) == _MANY
            and not self._small
            and isinstance(self.table, pd.DataFrame)
        ):
            keys = self.table.columns.tolist()  # as `y ~ .` does, it may read them all
            self._small = SmallFrame.of(self.table, self.table.index, keys, len(keys) // 8)
        quick = self._small and self._small.column(self._positions[name])
        if isinstance(quick, Numeric):
            return quick
        given = self.table[self._keys[name]]
        if isinstance(self.table, pd.DataFrame):
            return to_value(given)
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
        twin._converted, twin._small = {}, None
        vars(twin).pop("_positions", None)
        if self.table is not None:
            keys = list(twin._keys.values())
            is_frame = isinstance(self.table, pd.DataFrame)
            twin.table = self.table[keys] if is_frame else {key: self.table[key] for key in keys}
            twin.column_names = list(twin._keys)
        return twin


def _rows_of(table: Mapping[Any, Any] | None) -> Alignment:
    rows = Alignment()
    if table is not None:
        rows.adopt(table.values())
        if rows.size is None:  # a dict of scalars is one row
            rows.size = 1
    return rows
