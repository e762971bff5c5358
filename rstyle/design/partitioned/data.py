"""A dataset whose rows are in partitions."""

import functools
from collections.abc import Iterable
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_object_dtype

from rstyle.core.arrays import Ints
from rstyle.core.errors import RStyleError
from rstyle.design.alignment import Alignment
from rstyle.design.dataset import Dataset
from rstyle.design.design import Design, NewWeights
from rstyle.design.evaluate import Evaluator
from rstyle.design.frame import ModelFrame
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.partitioned.engine import Partitions, is_partitioned
from rstyle.design.partitioned.frame import PartitionedFrame
from rstyle.design.partitioned.samples import first, sample_of
from rstyle.design.recipes import Input, inputs_of, replay
from rstyle.design.source import DataSource, needs_all_rows
from rstyle.formulas.terms import Terms
from rstyle.rlang.conversion import is_scalar, to_value
from rstyle.rlang.values import Times, Value


def unmatched(what: str) -> RStyleError:
    return RStyleError(
        f"Can't use {what}: values in memory can't be matched to the rows of a Dask frame. "
        "Use its columns, or a Dask series."
    )


class PartitionedData(DataSource):
    """An expression is evaluated on a sample of its rows, which is empty until `showing` gives
    one. Each column has the type and the levels that it has in the whole data."""

    def __init__(self, table: Any, argument: str = "data") -> None:
        self.partitions = Partitions.of(table)
        self._shown = Dataset(empty := self.partitions.empty, argument)
        super().__init__(empty.columns.tolist(), Alignment(0, empty.index), argument)
        self.time_units = self._shown.time_units
        self._kinds: dict[str, Value] = {}
        self._series: dict[str, Any] = {}  # those that have become columns
        self.learned: dict[Any, Any] = {}  # by each call of a function that has been evaluated

    def in_memory(self, needed_by: str) -> NoReturn:
        raise needs_all_rows(needed_by)

    def own_evaluator(self) -> type[Evaluator]:
        from rstyle.design.partitioned.evaluate import PartitionedEvaluator  # which reads this

        return PartitionedEvaluator

    def model_frame(self, terms: Terms, **arguments: Any) -> ModelFrame:
        from rstyle.design.partitioned.build import partitioned_frame  # which evaluates on this

        return partitioned_frame(terms, self, **arguments)

    def new_frame(self, design: Design, weights: NewWeights | None = None) -> ModelFrame:
        """The partitions are not read, or counted, until a result is computed."""
        read = functools.partial(_new_rows, weights)
        read(design, Dataset(self.partitions.empty, self.argument))  # a lacking column shows now
        names = [*design.inputs, *inputs_of(weights.recipe if weights else ())]
        return PartitionedFrame(design, self, self.reading(names), read)

    def copy(self) -> Self:
        twin = super().copy()
        twin.learned = dict(self.learned)
        return twin

    def showing(self, rows: pd.DataFrame) -> Self:
        twin = self.copy()
        twin._shown = Dataset(rows)
        twin._rows = Alignment(len(rows), rows.index)
        return twin

    def bind(self, name: str, given: Any) -> None:
        """A Dask series becomes a column, though not one that a `.` stands for."""
        if not is_partitioned(given):
            if name.startswith("(") and not is_scalar(given):  # such as "(weights)"
                raise unmatched(name.strip("()"))
            super().bind(name, given)
            return
        if not given.ndim:
            super().bind(name, given.compute())
            return
        if given.ndim != 1:
            raise RStyleError(f"{name.strip('()')} is a Dask frame. Name its columns instead.")
        self.partitions = self.partitions.with_column(name, given)
        self._series = {**self._series, name: given}
        self._keys, self._shown = {**self._keys, name: name}, Dataset(self.partitions.empty)
        self._kinds = {known: kind for known, kind in self._kinds.items() if known != name}

    def around(self, twin: DataSource) -> DataSource:
        """A Dask series is matched to the rows of other partitions only if it is used again."""
        twin = super().around(twin)
        for name, series in self._series.items():
            twin.variables[name] = series if isinstance(twin, PartitionedData) else series.compute()
        return twin

    def aligned(self, name: str, given: Any, as_rows: bool) -> Any:
        """What is in memory can only be a parameter, such as knots, so its labels mean nothing."""
        return given

    def reading(self, names: Iterable[str]) -> Partitions:
        """The partitions of these columns. Without any column, Dask would lose count of rows."""
        keys = [self._keys[name] for name in dict.fromkeys(names) if name in self._keys]
        return self.partitions.select(keys or list(self._keys.values())[:1])

    def column(self, name: str) -> Value:
        if name not in self._kinds:
            self._kinds[name] = self._kind_of(name)
        return replay((Input(name, self._kinds[name]),), self._shown)

    def _kind_of(self, name: str) -> Value:
        declared = self._shown.column(name)
        dtype = self.partitions.empty[self._keys[name]].dtype
        if isinstance(dtype, pd.CategoricalDtype):
            merge = functools.partial(_shared_categories, name)
            dtype = self.reading([name]).reduce(_categories, merge) or dtype
            return to_value(pd.Series([], dtype=dtype))
        if is_object_dtype(dtype) or isinstance(declared, Times):
            declared = Dataset(sample_of(self.reading([name]), _kind_sample)).column(name)
        return declared.take(slice(0))


def _new_rows(weights: NewWeights | None, design: Design, data: Dataset) -> MemoryFrame:
    return data.new_frame(design, weights)


def source_of(data: Any, argument: str = "data", is_kept: bool = True) -> DataSource:
    """For work that can be done on rows in memory and on partitions alike."""
    if isinstance(data, DataSource):
        return data
    is_frame = is_partitioned(data) and data.ndim == 2
    return PartitionedData(data, argument) if is_frame else Dataset(data, argument, is_kept)


def _categories(table: pd.DataFrame) -> Any:
    return table.iloc[:, 0].astype("category").dtype if len(table) else None


def _shared_categories(name: str, one: Any, other: Any) -> Any:
    """Categories that differ were found in each partition alone, so they are sorted again."""
    if one is None or other is None or one.categories.equals(other.categories):
        return one or other
    for most, fewer in ((one, other), (other, one)):
        if most.categories[most.categories.isin(fewer.categories)].equals(fewer.categories):
            return most
    if one.ordered:
        raise RStyleError(
            f"The ordered categories of '{name}' differ between partitions. "
            "Give them once, with astype(pd.CategoricalDtype([...], ordered=True))."
        )
    return pd.CategoricalDtype(one.categories.union(other.categories))


def _kind_sample(data: Dataset) -> list[Ints]:
    """The first value of each Python type, and the first with a time of day."""
    assert isinstance(data.table, pd.DataFrame)
    column = data.table.iloc[:, 0]
    value = to_value(column)
    found = [first(~value.missing())]
    if is_object_dtype(column):
        found.append(np.flatnonzero(~column.map(type).duplicated()))
    if isinstance(value, Times):
        found.append(first(value.counted_in("days") % 1 > 0))
    return found
