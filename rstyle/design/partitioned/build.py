"""From a formula and partitioned data to a frame.

The variables are evaluated on no rows, which gives their recipes. One pass then counts the rows
and finds witnesses, and the frame is built from those as from any rows in memory: so it has the
same levels and columns, and the same errors and warnings, as if all the rows were there.
"""

import functools
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Ints
from rstyle.core.errors import RStyleError, silenced
from rstyle.design.block import Block, Outcome
from rstyle.design.build import OutcomeReader, Values, build_frame, complete_rows, expressions
from rstyle.design.dataset import Dataset
from rstyle.design.design import WEIGHTS, Design, label_of, numbers_in
from rstyle.design.evaluate import about
from rstyle.design.frame import ModelFrame
from rstyle.design.levels import codes_among
from rstyle.design.partitioned import witnesses
from rstyle.design.partitioned.data import PartitionedData
from rstyle.design.partitioned.engine import is_partitioned
from rstyle.design.partitioned.evaluate import recipe_of
from rstyle.design.partitioned.frame import PartitionedFrame, RowCounts
from rstyle.design.recipes import Recipe, inputs_of, replay
from rstyle.design.rows import Rows, where_true
from rstyle.design.values import Coded, Logical, Value
from rstyle.formulas.formula import Formula
from rstyle.formulas.parser import parse
from rstyle.formulas.terms import Terms, terms_of
from rstyle.formulas.tree import names_in


@dataclass(frozen=True, eq=False)
class _Plan:
    """How to get from a partition to the values of the rows that are used."""

    terms: Terms
    recipes: dict[int | str, Recipe]
    subset: Recipe | None
    padded: bool = False

    def values(self, data: Dataset) -> Values:
        values = {}
        for key, recipe in self.recipes.items():
            try:
                values[key] = replay(recipe, data)
            except RStyleError as error:
                raise about(label_of(self.terms, key), error) from error.__cause__
        return values

    def rows(self, data: Dataset, values: Values) -> tuple[Rows, Values, Collection[int | str]]:
        chosen = (
            (None, None)
            if self.subset is None
            else where_true(replay(self.subset, data), len(data))
        )
        return complete_rows(self.terms, values, data.labels, *chosen, self.padded)

    def survey(self, data: Dataset) -> tuple[list[Ints], Rows]:
        """The witnesses to all that `build_frame` learns, refuses or warns of."""
        values = self.values(data)
        rows, used, doubtful = self.rows(data, values)
        found = [np.arange(min(len(data), 1))]
        for key, recipe in self.recipes.items():
            if len(recipe) > 1:  # a function may warn of its arguments, or of a NaN that it makes
                inputs = [data.column(name) for name in inputs_of(recipe)]
                given = ~np.any([each.missing() for each in inputs], axis=0)
                found += [
                    *witnesses.extremes(inputs),
                    witnesses.first(values[key].missing() & given),
                ]
        if rows.complete is not None:
            dropped = np.flatnonzero(~rows.complete)
            dropped = dropped if rows.chosen is None else rows.chosen[dropped]
            lacking = (values[key].take(dropped).missing() for key in doubtful)
            found += [dropped[:1], *(dropped[witnesses.first(each)] for each in lacking)]
        among_used = [np.arange(min(len(rows), 1)), *_outcome_witnesses(used)]
        for key, value in used.items():
            if isinstance(value, Coded) and (key == 0 or key in self.terms.predictors):
                among_used += witnesses.distinct([value])
            elif key in doubtful and value.values.dtype.kind == "f":
                among_used += [witnesses.first(np.isinf(c)) for c in witnesses.columns_of(value)]
        positions = rows.positions
        return found + [positions[each] for each in among_used], rows


def _outcome_witnesses(used: Values) -> list[Ints]:
    """The extremes of the weights and the response, and what is furthest from a whole count."""
    response, weights = (
        value if (value := used.get(key)) is not None and value.values.dtype.kind == "f" else None
        for key in (0, WEIGHTS)
    )
    found, prior = [], np.ones(1)
    if weights is not None:
        prior = witnesses.columns_of(weights)[0]
        found += [witnesses.ends(prior), witnesses.first(prior < 0)]
    for y in [] if response is None else witnesses.columns_of(response):
        views = y, np.where(prior > 0, y, np.nan), y - np.rint(y), y * prior - np.rint(y * prior)
        found += map(witnesses.ends, views)
    return found


def _surveyed(plan: _Plan, table: pd.DataFrame) -> tuple[pd.DataFrame, Ints]:
    with silenced():
        found, rows = plan.survey(Dataset(table))
    return witnesses.taken(table, found), np.array([len(rows), rows.omitted])


def _merged(plan: _Plan, one: Any, other: Any) -> tuple[pd.DataFrame, Ints]:
    return witnesses.merged(lambda data: plan.survey(data)[0], one[0], other[0]), one[1] + other[1]


@dataclass(frozen=True, eq=False)
class _TrainingReader:
    plan: _Plan
    witnessed: Values  # the witnesses' values, whose levels are those of the whole data
    read_outcome: OutcomeReader | None

    def __call__(self, design: Design, data: Dataset) -> ModelFrame:
        with silenced():  # the witnesses have given each warning once
            rows, values, _ = self.plan.rows(data, self.plan.values(data))
            for key, like in self.witnessed.items():
                if isinstance(like, Coded):
                    values[key] = like.holding(codes_among(values[key], like.levels, strict=True))
            return design.frame(rows, values, self._outcome(values, len(rows)))

    def _outcome(self, values: Values, size: int) -> Outcome:
        """Read with the witnesses behind it, a part of the response passes as the whole did."""
        if self.read_outcome is None:
            return Outcome(np.broadcast_to(np.nan, size))
        both = {
            key: like.holding(np.concatenate([values[key].values, like.values]))
            for key in (0, WEIGHTS)
            if (like := self.witnessed.get(key)) is not None
        }
        weights = numbers_in(both[WEIGHTS], "weights") if WEIGHTS in both else None
        y, *others = self.read_outcome(both[0], self.plan.terms.variable_labels[0], weights)
        return Outcome(y[:size], *(None if each is None else each[:size] for each in others))


def partitioned_frame(
    formula: Formula,
    data: PartitionedData,
    *,
    read_outcome: OutcomeReader | None,
    subset: Any = None,
    **arguments: Any,
) -> PartitionedFrame:
    """Takes the arguments of `build_frame`."""
    data, terms = data.copy(), terms_of(formula, data.column_names)
    if is_partitioned(subset):
        data.bind("(subset)", subset)
        subset = "`(subset)`"
    nodes = expressions(terms, arguments["weights"], arguments["offset"])
    with silenced():
        recipes = {key: recipe_of(node, data).recipe for key, node in nodes.items()}
        plan = _Plan(terms, recipes, None if subset is None else _condition(subset, data))
    trees = [*nodes.values(), *([] if subset is None else [parse(subset)])]
    partitions = data.reading(name for tree in trees for name in names_in(tree))
    shown, (used, omitted) = partitions.reduce(
        functools.partial(_surveyed, plan), functools.partial(_merged, plan)
    )
    sample = build_frame(
        formula, data.showing(shown), subset=subset, read_outcome=read_outcome, **arguments
    )
    plan = replace(plan, padded=sample.rows.padded)
    counts = RowCounts(int(used), int(used), int(omitted), sample.rows.incomplete_in)
    read = _TrainingReader(plan, _witnessed(sample), read_outcome)
    frame = PartitionedFrame(sample.design, counts, data=data, partitions=partitions, read=read)
    if not sample.is_weighted:
        return frame
    counted, low, high = frame.reduce(
        _weights, lambda a, b: (a[0] + b[0], min(a[1], b[1]), max(a[2], b[2]))
    )
    return replace(frame, rows=replace(counts, counted=counted, weight_range=(low, high)))


def _condition(subset: Any, data: PartitionedData) -> Recipe:
    found = recipe_of(parse(subset), data) if isinstance(subset, str) else None
    if found is None or not isinstance(found.value, Logical):
        raise RStyleError(
            'With a Dask frame, subset must be a condition, such as "x > 0" or data.x > 0.'
        )
    return found.recipe


def _witnessed(sample: ModelFrame) -> Values:
    """The response and the weights, and the levels of the other factors."""
    values: Values = {**sample.variables, **(sample.extras or {})}  # type: ignore[dict-item]
    levels: Values = {key: values[key].take(slice(0)) for key in sample.design.shapes}
    return levels | {key: values[key] for key in (0, WEIGHTS) if key in values}


def _weights(block: Block) -> tuple[int, float, float]:
    weights = block.or_ones(block.weights)
    return int(np.count_nonzero(weights)), weights.min(), weights.max()


def new_frame(
    design: Design,
    data: Dataset,
    weights: Callable[[Dataset], Value] | None = None,
    recipe: Recipe = (),
) -> ModelFrame:
    """The frame of new rows, whose `weights` need the columns that `recipe` does.

    Partitions are not read, or counted, until a result is computed.
    """
    read = functools.partial(_read_new_rows, weights)
    if not isinstance(data, PartitionedData):
        return read(design, data)
    read(design, Dataset(data.partitions.empty, data.argument))  # a lacking column shows at once
    partitions = data.reading([*design.inputs, *inputs_of(recipe)])
    return PartitionedFrame(design, RowCounts(), data=data, partitions=partitions, read=read)


def _read_new_rows(
    weights: Callable[[Dataset], Value] | None, design: Design, data: Dataset
) -> ModelFrame:
    return design.on(data, None if weights is None else weights(data))
