"""Runs the reductions that a formula's functions declare, over the partitions of the data."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import silenced
from rstyle.design.dataset import Dataset
from rstyle.design.evaluate import Function
from rstyle.design.partitioned import samples
from rstyle.design.partitioned.data import PartitionedData
from rstyle.design.recipes import Recipe, inputs_of, replay
from rstyle.numerics.moments import Moments, total
from rstyle.rlang.library.reductions import inexact
from rstyle.rlang.library.registry import Builtin, Named, RowWise
from rstyle.rlang.values import Times, Value

Returned = Value | RowWise
Sampler = Callable[[Sequence[Value]], list[Ints]]  # the positions of the rows to keep

_SAMPLERS: dict[str, Sampler] = {
    "distinct": samples.distinct,
    "extremes": samples.extremes,
    "spread": samples.spread,
}
_REPEATS = 1000


class PartitionedCall(NamedTuple):
    """One call, some of whose arguments have a value for every row of the data."""

    name: str
    arguments: Named
    recipes: dict[int, Recipe]  # of those arguments, by position
    data: PartitionedData

    def learn(self, function: Function) -> tuple[Returned, Named]:
        """What the function gives on all the rows, and the arguments that stood in for them."""
        if not isinstance(function, Builtin):
            arguments = self._on_sample(samples.extremes)
            return _checked_row_by_row(self.name, function(arguments)), arguments
        if function.reduction is None or function.reduction.sample is None:
            raise inexact(f"{self.name}()")
        arguments = self._on_sample(_SAMPLERS[function.reduction.sample])
        returned = function(arguments)
        if correct := function.reduction.correct:
            leading, named = function.read(arguments)
            returned = correct(self._replace(arguments=arguments), returned, *leading, **named)
        return returned, arguments

    def _on_sample(self, sampler: Sampler) -> Named:
        recipes = list(self.recipes.values())
        partitions = self.data.reading(inputs_of(sum(recipes, ())))
        rows = Dataset(samples.sample_of(partitions, functools.partial(_choose, sampler, recipes)))
        return [
            (keyword, replay(self.recipes[i], rows) if i in self.recipes else value)
            for i, (keyword, value) in enumerate(self.arguments)
        ]

    def recipe_of(self, x: Value) -> Recipe:
        """The recipe of `x`, which must be the only argument with a value for every row."""
        (position, recipe), *others = self.recipes.items()
        if others or self.arguments[position][1] is not x:
            raise inexact(f"{self.name}() of several columns")
        return recipe

    def reduce(self, x: Value, of_part: Callable[[Value], Any], merge: Callable[..., Any]) -> Any:
        recipe = self.recipe_of(x)

        def of_table(table: pd.DataFrame) -> Any:
            with silenced():
                return of_part(replay(recipe, Dataset(table)))

        return self.data.reading(inputs_of(recipe)).reduce(of_table, merge)

    def moments(self, x: Value, pooled: bool = False) -> Floats:
        each = self.reduce(x, column_moments, add_each)
        each = [total(each)] if pooled else each
        return np.array([[m.rows, m.mean[0], m.scatter[0, 0]] for m in each]).T


def column_moments(x: Value) -> list[Moments]:
    present = (column[column == column] for column in samples.columns_of(x))
    return [
        Moments.of(np.empty((len(y), 0)), y, np.ones(len(y)))
        if len(y)
        else Moments(0, 0.0, np.zeros(1), np.zeros((1, 1)))
        for y in present
    ]


def add_each(one: list[Any], other: list[Any]) -> list[Any]:
    return list(map(operator.add, one, other))


def _choose(sampler: Sampler, recipes: list[Recipe], data: Dataset) -> list[Ints]:
    return sampler([replay(recipe, data) for recipe in recipes])


def _checked_row_by_row(name: str, returned: Returned) -> Returned:
    """The caller's own function is accepted if, on the sample, no row's value depends on others."""
    if not isinstance(returned, RowWise):
        raise inexact(f"{name}()", "Use mean(), sd(), min() and the like, or a number.")
    like = returned.transform(*returned.operands).take(slice(0))
    # One that counts rows, say to pool rare levels, may show it only on more than a partition has.
    repeated = np.arange(len(returned.operands[0])).repeat(_REPEATS)
    returned.transform(*(each.take(repeated) for each in returned.operands))
    return returned._replace(
        transform=functools.partial(_in_one_unit, name, returned.transform, like)
    )


def _in_one_unit(name: str, transform: Callable[..., Value], like: Value, *columns: Value) -> Value:
    """Times are held as days only if all are at midnight, so partitions could differ in unit."""
    result = transform(*columns) if len(columns[0]) else like
    if not (isinstance(like, Times) and isinstance(result, Times)):
        return result
    if (like.unit, result.unit) == ("days", "seconds"):
        raise inexact(f"{name}(), which gives a time of day in some rows only,")
    return like.holding(result.counted_in(like.unit))
