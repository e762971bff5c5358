"""A design: the terms, and all that they learned from the training data."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from rstyle.core.errors import RStyleError, about
from rstyle.design.dataset import Dataset
from rstyle.design.groups import Groups
from rstyle.design.layout import Layout, Shape
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.outcome import Outcome
from rstyle.design.recipes import Recipe, inputs_of, replay
from rstyle.design.rows import UsedRows, find_missing
from rstyle.formulas.terms import Terms
from rstyle.rlang.arguments import numbers_in
from rstyle.rlang.levels import codes_among
from rstyle.rlang.values import Factor, Value

WEIGHTS, OFFSET = "(weights)", "(offset)"


class NewWeights(NamedTuple):
    """How to get the weights of new rows, from the columns that `recipe` needs."""

    read: Callable[[Dataset], Value]
    recipe: Recipe


@dataclass(frozen=True, eq=False)
class Design:
    layout: Layout
    recipes: Mapping[int | str, Recipe]  # by position among the variables, WEIGHTS or OFFSET
    shapes: Mapping[int, Shape]  # of the predictors
    categories: tuple[str, ...] = ()  # of the response
    others: tuple[Layout, ...] = ()  # one for each of `terms.others`
    groups: tuple[tuple[Groups, ...], ...] = ()  # as in `terms.groups`

    @property
    def terms(self) -> Terms:
        return self.layout.terms

    @property
    def offset_keys(self) -> list[int | str]:
        return [*self.terms.offsets, *([OFFSET] if OFFSET in self.recipes else [])]

    @property
    def explanatory_keys(self) -> list[int | str]:
        """Those of the predictors, the groups and the offsets."""
        return [*self.terms.explanatory, *([OFFSET] if OFFSET in self.recipes else [])]

    @property
    def inputs(self) -> list[str]:
        """The columns that new data must have."""
        return inputs_of(tuple(step for key in self.explanatory_keys for step in self.recipes[key]))

    def other(self, position: int) -> "Design":
        """One of the others by itself. The `offset` argument belongs to the first design."""
        layout = self.others[position]
        recipes = {key: recipe for key, recipe in self.recipes.items() if key != OFFSET}
        shapes = {v: self.shapes[v] for v in layout.terms.predictors}
        return Design(layout, recipes, shapes, self.categories)

    def without_others(self) -> "Design":
        terms = replace(self.terms, others=())
        shapes = {v: self.shapes[v] for v in terms.predictors}
        return replace(self, layout=replace(self.layout, terms=terms), shapes=shapes, others=())

    def label(self, key: int | str) -> str:
        return variable_label(self.terms, key)

    def value_on(self, key: int | str, data: Dataset) -> Value:
        """One variable on new rows; a factor is coded by the training levels."""
        is_array_offset = key == OFFSET and inputs_of(self.recipes[key]) == [OFFSET]
        if is_array_offset and OFFSET not in data.variables:
            raise RStyleError(
                "The offset was given as an array, which has no values for new rows. "
                'Fit with an expression of the columns, such as offset="log(exposure)".'
            )
        try:
            value = replay(self.recipes[key], data)
            if len(value) != len(data):
                raise RStyleError(f"it has {len(value)} values for {len(data)} rows.")
            for groups in itertools.chain(*self.groups):
                if groups.variable == key:
                    return groups.among_levels(value)
            shape = self.shapes.get(key) if isinstance(key, int) else None
            if shape is None or shape.contrasts is None:
                return value
            return Factor(codes_among(value, shape.names, strict=True), shape.names)
        except RStyleError as error:
            raise about(self.label(key), error) from error.__cause__

    def on(self, newdata: Any, weights: Value | None = None) -> MemoryFrame:
        """The model frame of new rows. Results for incomplete rows are padded with NaN."""
        data = newdata if isinstance(newdata, Dataset) else Dataset(newdata, "newdata")
        values = {key: self.value_on(key, data) for key in self.explanatory_keys}
        missing, _ = find_missing(values)
        rows = UsedRows(data.labels, None, None if missing is None else ~missing, padded=True)
        if weights is not None:
            values[WEIGHTS] = weights
        if rows.kept is not None:
            values = {key: value.take(rows.kept) for key, value in values.items()}
        outcome = Outcome.unobserved(len(rows), None if weights is None else values[WEIGHTS].values)
        return self.frame(rows, values, outcome)

    def frame(
        self, rows: UsedRows, values: Mapping[int | str, Value], outcome: Outcome
    ) -> MemoryFrame:
        variables = {key: value for key, value in values.items() if isinstance(key, int)}
        extras = {key: value for key, value in values.items() if isinstance(key, str)}
        arrays = {variable: variables[variable].values for variable in self.terms.explanatory}
        for other in self.terms.others:
            arrays |= {v: numbers_in(variables[v], self.label(v)) for v in other.offsets}
        offset = None
        for key in self.offset_keys:
            part = numbers_in(values[key], self.label(key))
            offset = part if offset is None else offset + part
        return MemoryFrame(self, rows, variables, arrays, outcome, offset, extras)


def variable_label(terms: Terms, key: int | str) -> str:
    return key.strip("()") if isinstance(key, str) else terms.variable_labels[key]
