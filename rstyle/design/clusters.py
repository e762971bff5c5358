"""Reads `cluster=`: which cluster each fitted row is in, for each way of clustering."""

from collections.abc import Callable, Mapping, Sized
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Ints
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError, listing
from rstyle.core.threads import cores, in_parallel
from rstyle.design.block import Block
from rstyle.design.evaluate import evaluate
from rstyle.design.rows import UsedRows
from rstyle.design.source import DataSource
from rstyle.formulas.formula import Formula, as_one_sided
from rstyle.formulas.parts import is_divided
from rstyle.formulas.terms import terms_of
from rstyle.labelled.matching import by_label
from rstyle.labelled.unlabelled import has_labels
from rstyle.numerics.factors import counted_codes
from rstyle.rlang.levels import as_coded, as_factor
from rstyle.rlang.syntax.tree import Node
from rstyle.rlang.tables import Foreign, as_pandas
from rstyle.rlang.values import LONG, Numeric, Text, Value

if TYPE_CHECKING:
    from rstyle.design.memory_frame import MemoryFrame

T = TypeVar("T")

MAX_WAYS = 8  # every intersection of the ways takes a pass over the rows


@dataclass(frozen=True, eq=False)
class Clusters:
    name: str
    frame: "MemoryFrame"
    codes: Ints  # from 0, for each fitted row of nonzero weight; 0 for the others
    size: int  # how many clusters there are

    def crossed(self, other: Self) -> "Clusters":
        """The clusters of rows that share both."""
        return _coded(
            self.frame, f"{self.name}:{other.name}", self.codes * other.size + other.codes
        )

    def reduce(self, of_block: Callable[[Block, Ints], T], merge: Callable[[T, T], T]) -> T:
        """As `ModelFrame.reduce`, with the codes of each block's rows."""
        return self.frame.reduce(lambda block: of_block(block, self.codes[block.rows]), merge)

    def sums(self, of_block: Callable[[Block], Floats], width: int) -> Floats:
        """Of `width` x rows of values, by cluster. Only a few blocks' values exist at a time."""
        sums, blocks, step = np.zeros((width, self.size)), self.frame.blocks, 2 * cores()
        for some in (blocks[i : i + step] for i in range(0, len(blocks), step)):
            for block, values in zip(some, in_parallel(of_block, some), strict=True):
                for total, row in zip(sums, values, strict=True):
                    np.add.at(total, self.codes[block.rows], row)
        return sums


def read_clusters(frame: "MemoryFrame", cluster: Any, data: DataSource) -> list[Clusters]:
    """From a formula, one vector, or a frame, dict or list of them. None is each row alone."""
    ways = (
        {"rows": np.arange(len(frame))} if cluster is None else _ways(frame, cluster, data, _plain)
    )
    return [_coded(frame, name, values) for name, values in ways.items()]


def read_ranks(frame: "MemoryFrame", given: Any, data: DataSource, argument: str) -> list[Ints]:
    """For each variable that is given as clusters are, each counted row's place among its sorted
    values, from 0."""
    found = []
    for name, values in _ways(frame, given, data, _sortable).items():
        values = pd.Series(values[frame.counted], copy=False)
        if values.hasnans:
            rows = listing(frame.rows.labels[frame.counted][values.isna()], 3)
            raise RStyleError(
                f"{argument}= has no {name} for row {rows}. Fill it in, or refit without such rows."
            )
        if values.dtype.kind == "O" and not isinstance(values.dtype, pd.CategoricalDtype):
            codes, texts = pd.factorize(values)
            values = pd.Series(_in_order(Text(codes, tuple(map(str, texts)))).values)
        found.append(pd.factorize(values, sort=True)[0])
    return found


def _ways(
    frame: "MemoryFrame", given: Any, data: DataSource, read: Callable[[Value], Any]
) -> dict[str, Any]:
    if isinstance(given, str | Formula):
        data = data.copy()
        nodes = cluster_variables(given, data)
        vectors = {name: read(evaluate(node, data).value) for name, node in nodes.items()}
    else:
        vectors = _vectors(given)
    require_few_ways(vectors)
    return {name: _on_fitted_rows(frame.rows, values) for name, values in vectors.items()}


def require_few_ways(ways: Sized) -> None:
    if not 1 <= len(ways) <= MAX_WAYS:
        raise RStyleError(
            f'Clustering takes from 1 to {MAX_WAYS} variables, as in "~ firm + year", '
            f"not {len(ways)}."
        )


def cluster_variables(given: str | Formula, data: DataSource) -> dict[str, Node]:
    """The ways that a formula names. `data` captures what it needs of the caller's."""
    formula = as_one_sided(given)
    terms = None if "." in formula.names or is_divided(formula.predictors) else terms_of(formula)
    if terms is None or terms.has_response or any(len(term) > 1 for term in terms.members):
        raise RStyleError(
            f'Can\'t cluster by "{formula.text}". Write "~ a" for one way, "~ a + b" for two, '
            'or "~ interaction(a, b, drop = TRUE)" for the cells that two variables form.'
        )
    data.capture(Caller(), formula.names, formula.functions)
    require_few_ways(terms.predictors)
    return {terms.variable_labels[v]: terms.variables[v] for v in terms.predictors}


def _sortable(value: Value) -> Any:
    return _plain(_in_order(value) if isinstance(value, Text) else value)


def _in_order(text: Text) -> Value:
    """Text that spells numbers goes by those, so that "10" follows "9"."""
    numbers = pd.to_numeric(np.array(text.levels, object), errors="coerce").astype(float)
    is_numeric = (np.abs(numbers) < LONG).all() and len(set(numbers)) == len(numbers)
    return Numeric(text.lookup(numbers, np.nan)) if is_numeric else as_factor(text)


def _plain(value: Value) -> Any:
    if isinstance(value, Numeric) and (np.abs(value.values) >= LONG).any():
        value = as_coded(value)  # as doubles, such identifiers would merge
    missing = value.missing()
    return np.where(missing, np.nan, value.values) if missing.any() else value.values


def _vectors(cluster: Any) -> dict[str, Any]:
    if isinstance(cluster, Foreign):  # which has no labels, so it goes by position
        return {name: values.array for name, values in _vectors(as_pandas(cluster)).items()}
    if isinstance(cluster, pd.DataFrame | Mapping):
        return {str(name): values for name, values in cluster.items()}
    if isinstance(cluster, np.ndarray) and cluster.ndim == 2:
        cluster = list(cluster.T)
    if isinstance(cluster, list | tuple) and cluster and np.ndim(cluster[0]):
        return {f"cluster {i}": values for i, values in enumerate(cluster, 1)}
    return {str(getattr(cluster, "name", None) or "cluster"): cluster}


def _on_fitted_rows(rows: UsedRows, given: Any) -> Any:
    """A Series goes by label. An array has a value for each row of the data, or each one fitted."""
    is_matched = isinstance(given, pd.Series) and rows.is_labelled and has_labels(given)
    if is_matched and not given.index.equals(rows.data_labels):
        return by_label(rows.labels, given, "cluster").array
    if np.ndim(given) != 1:
        raise RStyleError(
            'cluster= must be a formula such as "~ firm", a vector or a frame, '
            f"not this {type(given).__name__}."
        )
    values = pd.Series(given, copy=False).array
    if len(values) == len(rows.data_labels):
        return values if rows.kept is None else values[rows.kept]
    if len(values) == len(rows):
        return values
    if rows.complete is not None and len(values) == len(rows.complete):
        return values[rows.complete]
    raise RStyleError(
        f"cluster has {len(values)} values, but the data has {len(rows.data_labels)} rows and "
        f'the fit uses {len(rows)}. To name a column, write cluster="~ column".'
    )


def _coded(frame: "MemoryFrame", name: str, values: Any) -> Clusters:
    counted, codes = frame.counted, np.zeros(len(frame), dtype=np.int64)
    codes[counted], size = _numbered(values[counted])
    if codes.min() < 0:
        raise missing_cluster(name, frame.rows.labels[codes < 0])
    return Clusters(name, frame, codes, at_least_two(name, size))


def _numbered(values: Any) -> tuple[Ints, int]:
    """Codes from 0, or -1 where missing, and how many there are. Small integers need no hashing."""
    if values.dtype.kind in "if" and (counted := counted_codes(np.asarray(values))):
        return counted[0], len(counted[1])
    codes, distinct = pd.factorize(
        values if isinstance(values, pd.Series | np.ndarray) else pd.Series(values)
    )
    return codes, len(distinct)


def missing_cluster(name: str, labels: pd.Index) -> RStyleError:
    return RStyleError(
        f"The cluster variable {name} is missing in row {listing(labels, 3)}. "
        "Fill it in, or refit without those rows."
    )


def at_least_two(name: str, size: int) -> int:
    if size < 2:
        raise RStyleError(f"{name} forms one cluster, and clustering needs at least two.")
    return size
