"""Clusters of rows that are in partitions. Only the list of the clusters is ever in one place."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from rstyle.core.arrays import Ints
from rstyle.core.errors import RStyleError
from rstyle.design.block import Block
from rstyle.design.clusters import at_least_two, cluster_variables, missing_cluster
from rstyle.design.dataset import Dataset
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.partitioned.engine import is_partitioned
from rstyle.design.partitioned.evaluate import recipe_of
from rstyle.design.partitioned.frame import PartitionedFrame
from rstyle.design.partitioned.summaries import labels_of, on_used_rows
from rstyle.design.recipes import Recipe, inputs_of
from rstyle.formulas.formula import Formula
from rstyle.rlang.levels import as_coded
from rstyle.rlang.syntax.tree import Name, Node
from rstyle.rlang.values import LONG, Numeric

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class PartitionedClusters:
    frame: PartitionedFrame
    ways: dict[str, Recipe]
    cells: pd.Index

    @classmethod
    def find(cls, frame: PartitionedFrame, ways: dict[str, Recipe]) -> Self:
        cells = frame.reduce_parts(
            lambda part, data: _cells(ways, part, data).unique(), lambda a, b: a.append(b).unique()
        )
        at_least_two(":".join(ways), len(cells))
        return cls(frame, ways, cells)

    @property
    def name(self) -> str:
        return ":".join(self.ways)

    @property
    def size(self) -> int:
        return len(self.cells)

    def crossed(self, other: Self) -> Self:
        return self.find(self.frame, self.ways | other.ways)

    def reduce(self, of_block: Callable[[Block, Ints], T], merge: Callable[[T, T], T]) -> T:
        def of_part(part: MemoryFrame, data: Dataset) -> T:
            codes = np.zeros(len(part), np.int64)
            codes[part.counted] = self.cells.get_indexer(_cells(self.ways, part, data))
            return functools.reduce(merge, (of_block(b, codes[b.rows]) for b in part.blocks))

        return self.frame.reduce_parts(of_part, merge)


def _cells(ways: dict[str, Recipe], part: MemoryFrame, data: Dataset) -> pd.Index:
    """The cluster of each row of positive weight."""
    labels = []
    for name, recipe in ways.items():
        value = on_used_rows(recipe, part, data).take(part.counted)
        if value.missing().any():
            raise missing_cluster(name, part.rows.labels[part.counted][value.missing()])
        if isinstance(value, Numeric):  # this refuses identifiers that have lost digits
            as_coded(value.take(np.abs(value.values) >= LONG))
        labels.append(labels_of(value))
    return pd.MultiIndex.from_arrays(labels) if len(labels) > 1 else pd.Index(labels[0])


def read_clusters(frame: PartitionedFrame, cluster: Any) -> list[PartitionedClusters]:
    data = frame.data.copy()
    nodes: dict[str, Node]
    if isinstance(cluster, str | Formula):
        nodes = cluster_variables(cluster, data)
    elif is_partitioned(cluster):
        data.bind("(cluster)", cluster)
        nodes = {str(cluster.name or "cluster"): Name("(cluster)")}
    else:
        raise RStyleError(
            'With a Dask frame, cluster= must be a formula such as "~ firm" or a Dask series. '
            "For rows that are each a cluster, use vcovHC()."
        )
    ways = {name: recipe_of(node, data).recipe for name, node in nodes.items()}
    frame = frame.also_reading(data, inputs_of(sum(ways.values(), ())))
    return [PartitionedClusters.find(frame, {name: recipe}) for name, recipe in ways.items()]
