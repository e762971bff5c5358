"""The first pass over a model's partitions: it counts the rows, and takes a sample of them."""

import functools
import itertools
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Ints, Mask
from rstyle.core.errors import RStyleError, about, on_behalf_of, silenced
from rstyle.design.build import Values, complete_rows
from rstyle.design.dataset import Dataset
from rstyle.design.design import WEIGHTS, variable_label
from rstyle.design.layout import MAX_COLUMNS
from rstyle.design.outcome import MAX_CATEGORIES
from rstyle.design.partitioned import samples
from rstyle.design.partitioned.checksums import checksum
from rstyle.design.partitioned.engine import Partitions
from rstyle.design.recipes import Input, Recipe, inputs_of, replay
from rstyle.design.rows import UsedRows
from rstyle.design.source import DataSource
from rstyle.design.subset import where_true
from rstyle.formulas.terms import Terms
from rstyle.rlang.digits import ranks
from rstyle.rlang.misread import COUNTED_ROWS, as_number
from rstyle.rlang.values import Coded, Opaque, Text, Value


@dataclass(frozen=True, eq=False)
class PartitionReader:
    """How to get from a partition to the values of the rows that are used."""

    terms: Terms
    recipes: dict[int | str, Recipe]
    subset: Recipe | None
    padded: bool = False

    @property
    def columns(self) -> list[Input]:
        steps = itertools.chain(*self.recipes.values(), self.subset or ())
        return list({step.name: step for step in steps if isinstance(step, Input)}.values())

    def values(self, data: DataSource) -> Values:
        values = {}
        for key, recipe in self.recipes.items():
            try:
                values[key] = replay(recipe, data)
            except RStyleError as error:
                raise about(variable_label(self.terms, key), error) from error.__cause__
        return values

    def rows(self, data: Dataset, values: Values) -> tuple[UsedRows, Values, Collection[int | str]]:
        chosen, undecided = None, None
        if self.subset is not None:
            chosen, undecided = where_true(replay(self.subset, data), len(data))
        return complete_rows(self.terms, values, data.labels, chosen, undecided, self.padded)

    def sample(self, data: Dataset) -> tuple[list[Ints], UsedRows]:
        """The rows from which `build_frame` learns, refuses and warns as it would from all."""
        values = self.values(data)
        rows, used, doubtful = self.rows(data, values)
        found: list[Ints] = [np.arange(min(len(data), 1))]
        for key, recipe in self.recipes.items():
            if len(recipe) > 1:  # a function may warn of its arguments, or of a NaN that it makes
                inputs = [data.column(name) for name in inputs_of(recipe)]
                given = ~np.any([each.missing() for each in inputs], axis=0)
                found += [
                    *samples.extremes(inputs),
                    samples.first(values[key].missing() & given),
                ]
        if rows.complete is not None:  # a message names the variables that have missing values
            dropped: Ints = np.flatnonzero(~rows.complete)
            dropped = dropped if rows.chosen is None else rows.chosen[dropped]
            lacking = (values[key].take(dropped).missing() for key in doubtful)
            found += [dropped[:1], *(dropped[samples.first(each)] for each in lacking)]
        among_used = [np.arange(min(len(rows), 1)), *_outcome_sample(used)]
        for key, value in used.items():
            if any(key in each for each in self.terms.groups):
                label = variable_label(self.terms, key)
                among_used += on_behalf_of(label, samples.distinct, [value])
            elif isinstance(value, Coded) and (key == 0 or key in self.terms.coded):
                among_used += samples.distinct([value], enough=MAX_COLUMNS + 1)
                among_used += _words_among_numbers(value)
            elif key in doubtful and value.values.dtype.kind == "f":
                among_used += [samples.first(np.isinf(c)) for c in samples.columns_of(value)]
        positions = rows.positions
        return found + [positions[each] for each in among_used], rows


def _words_among_numbers(value: Coded) -> list[Ints]:
    """Enough of them that a common word, such as "other", does not pass for a stray cell."""
    if not isinstance(value, Text):
        return []
    is_word = np.isnan(list(map(as_number, value.levels)))
    return [np.flatnonzero(is_word[value.values])[: len(is_word)]]


def _outcome_sample(used: Values) -> list[Ints]:
    """The rows that a check of the response or the weights could turn on: each category, the
    extremes, the counts that are furthest from whole, and enough odd values to tell how rare."""
    response, weights = (
        value if (value := used.get(key)) is not None and value.values.dtype.kind == "f" else None
        for key in (0, WEIGHTS)
    )
    found: list[Ints] = []
    if isinstance(classes := used.get(0), Coded):
        earlier = pd.Series(classes.values).groupby(classes.values).cumcount().to_numpy()
        found.append(np.flatnonzero(earlier <= COUNTED_ROWS)[: 2 * MAX_COLUMNS])
    prior: Floats = np.ones(1)
    if weights is not None:
        prior = samples.columns_of(weights)[0]
        found += [samples.ends(prior), samples.first(prior < 0)]
    if 0 in used:
        found += _categories(used[0], np.broadcast_to(prior > 0, len(used[0])))
    for y in [] if response is None else samples.columns_of(response):
        counted = np.where(prior > 0, y, np.nan)
        found += map(samples.ends, (y, counted, y - np.rint(y), y * prior - np.rint(y * prior)))
        low, high = (end.reduce(counted, initial=np.nan) for end in (np.fmin, np.fmax))
        found.append(samples.first((counted > low) & (counted < high)))
        found.append(np.flatnonzero((counted < 0) | (counted > 1))[: COUNTED_ROWS + 1])
    return found


def _categories(response: Value, counted: Mask) -> list[Ints]:
    """A row of each value that a fitter could take for a category, with weight and without."""
    if response.values.ndim == 2:
        totals = response.values.sum(axis=1)
        return [samples.ends(totals), samples.ends(np.where(counted, totals, np.nan))]
    if isinstance(response, Opaque):
        return []
    [values] = ranks(response)
    return [_first_of_each(values, rows) for rows in (counted, ~counted) if rows.any()]


def _first_of_each(values: Floats, among: Mask) -> Ints:
    """The leading rows mostly show every value, or that there are too many, and spare the rest."""
    rows = np.flatnonzero(among[: 2 * MAX_CATEGORIES])
    seen, first = np.unique(values[rows], return_index=True)
    if len(seen) <= MAX_CATEGORIES:
        rows = np.append(rows[first], np.flatnonzero(among & ~np.isin(values, seen)))
        first = np.unique(values[rows], return_index=True)[1]
    return np.sort(rows[first])[: MAX_CATEGORIES + 1]


def _of_partition(reader: PartitionReader, table: pd.DataFrame) -> tuple[pd.DataFrame, Floats]:
    with silenced():
        found, rows = reader.sample(data := Dataset(table))
    totals = np.array([len(rows), rows.omitted, *checksum(reader.columns, data)], dtype=float)
    return samples.taken(table, found), totals


def _merged(reader: PartitionReader, one: Any, other: Any) -> tuple[pd.DataFrame, Floats]:
    return samples.merged(lambda data: reader.sample(data)[0], one[0], other[0]), one[1] + other[1]


def first_pass(reader: PartitionReader, partitions: Partitions) -> tuple[pd.DataFrame, Floats]:
    """The sample; and, in one array, the numbers of rows used and omitted, then the checksum."""
    return partitions.reduce(
        functools.partial(_of_partition, reader), functools.partial(_merged, reader)
    )
