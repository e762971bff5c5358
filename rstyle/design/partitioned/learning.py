"""What a formula's functions learn from the whole of partitioned data.

Each is the function that serves rows in memory, called on witnesses or given the moments.
"""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg

from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError, silenced
from rstyle.design.dataset import Dataset
from rstyle.design.evaluate import Function, Named
from rstyle.design.partitioned import witnesses
from rstyle.design.partitioned.data import PartitionedData
from rstyle.design.recipes import Recipe, inputs_of, replay
from rstyle.models.penalized.elastic_net.moments import Moments, total
from rstyle.numerics.triangle import combine, reduce_rows
from rstyle.rlang.library.registry import (
    BUILTINS,
    Builtin,
    RowWise,
    flag,
    is_row_by_row,
    numbers,
    scalar,
)
from rstyle.rlang.values import Logical, Numeric, Times, Value

Outcome = Value | RowWise
Witnesses = Callable[[Sequence[Value]], list[Ints]]

_REPEATS = 1000

# Those that learn nothing from the rows, beside the ones that are registered as `row_by_row`.
_ROW_WISE = {
    *("as.numeric", "as.double", "as.integer", "unclass", "%in%", "is.element", "findInterval"),
    *("pmin", "pmax", "rowSums", "rowMeans", "difftime", "format"),
    *("substr", "substring", "startsWith", "endsWith", "paste", "paste0"),
}


def inexact(what: str, way_out: str = "Compute it as a column first.") -> RStyleError:
    return RStyleError(
        f"{what} can't be computed exactly from a Dask frame's partitions. {way_out}"
    )


def learns_nothing(name: str) -> bool:
    return name in _ROW_WISE or is_row_by_row(name)


class Lesson(NamedTuple):
    """One call, some of whose arguments have a value for every row of the data."""

    name: str
    function: Function
    arguments: Named
    recipes: dict[int, Recipe]  # of those arguments, by position
    data: PartitionedData

    def learn(self, is_builtin: bool) -> tuple[Outcome, Named]:
        """The function's outcome, and the arguments among which its operands are."""
        if is_builtin and self.name not in _METHODS:
            raise inexact(f"{self.name}()")
        choose, finish = _METHODS[self.name] if is_builtin else (witnesses.extremes, _row_by_row)
        recipes = list(self.recipes.values())
        partitions = self.data.reading(inputs_of(sum(recipes, ())))
        rows = Dataset(witnesses.sift(partitions, functools.partial(_choose, choose, recipes)))
        arguments = [
            (keyword, replay(self.recipes[i], rows) if i in self.recipes else value)
            for i, (keyword, value) in enumerate(self.arguments)
        ]
        outcome, lesson = self.function(arguments), self._replace(arguments=arguments)
        if is_builtin:  # `finish` takes the arguments as the function itself does
            own = functools.wraps(BUILTINS[self.name].function)(
                functools.partial(finish, lesson, outcome)
            )
            return Builtin(own, False)(arguments), arguments
        return finish(lesson, outcome), arguments

    def recipe_of(self, x: Value) -> Recipe:
        """Of the one argument that may have a value for every row."""
        (position, recipe), *others = self.recipes.items()
        if others or self.arguments[position][1] is not x:
            raise inexact(f"{self.name}() of several columns")
        return recipe

    def reduce(self, x: Value, of_value: Callable[[Value], Any], merge: Callable[..., Any]) -> Any:
        recipe = self.recipe_of(x)

        def of_table(table: pd.DataFrame) -> Any:
            with silenced():
                return of_value(replay(recipe, Dataset(table)))

        return self.data.reading(inputs_of(recipe)).reduce(of_table, merge)

    def moments(self, x: Value) -> list[Moments]:
        """Of each column of `x`, where it is not missing."""
        return self.reduce(x, column_moments, add_each)


def column_moments(x: Value) -> list[Moments]:
    present = (column[column == column] for column in witnesses.columns_of(x))
    return [
        Moments.of(np.empty((len(y), 0)), y, np.ones(len(y)))
        if len(y)
        else Moments(0, 0.0, np.zeros(1), np.zeros((1, 1)))
        for y in present
    ]


def add_each(one: list[Any], other: list[Any]) -> list[Any]:
    return list(map(operator.add, one, other))


def _choose(choose: Witnesses, recipes: list[Recipe], data: Dataset) -> list[Ints]:
    return choose([replay(recipe, data) for recipe in recipes])


def _as_it_is(lesson: Lesson, outcome: Outcome, *_: Any, **__: Any) -> Outcome:
    return outcome


def _row_by_row(lesson: Lesson, outcome: Outcome) -> Outcome:
    """The caller's own function, which checks on the witnesses that it looks at no other row."""
    if not isinstance(outcome, RowWise):
        raise inexact(f"{lesson.name}()", "Use mean(), sd(), min() and the like, or a number.")
    like = outcome.transform(*outcome.operands).take(slice(0))
    # One that counts rows, say to pool rare levels, may show it only on more than a partition has.
    repeated = np.arange(len(outcome.operands[0])).repeat(_REPEATS)
    outcome.transform(*(each.take(repeated) for each in outcome.operands))
    return outcome._replace(
        transform=functools.partial(_alike, lesson.name, outcome.transform, like)
    )


def _alike(name: str, transform: Callable[..., Value], like: Value, *columns: Value) -> Value:
    """Dates count days only if all are at midnight, which a partition can't know."""
    result = transform(*columns) if len(columns[0]) else like
    if not (isinstance(like, Times) and isinstance(result, Times)):
        return result
    if (like.unit, result.unit) == ("days", "seconds"):
        raise inexact(f"{name}(), which gives a time of day in some rows only,")
    return like.holding(result.counted_in(like.unit))


def _mean(lesson: Lesson, outcome: Value, x: Value, trim: Value | None, *_: Any) -> Value:
    if trim is not None and scalar(trim, "trim") > 0:
        raise inexact("a trimmed mean")
    if not np.isfinite(outcome.values).all():  # the witnesses hold any infinity
        return outcome
    return outcome.holding(total(lesson.moments(x)).mean)


def _spread(power: float, lesson: Lesson, outcome: Value, x: Value, *_: Any) -> Value:
    moments = total(lesson.moments(x))
    if moments.rows < 2:
        return outcome
    return outcome.holding((moments.scatter[0] / (moments.rows - 1)) ** power)


def _additive(lesson: Lesson, outcome: Value, x: Value, *others: Value, **named: Any) -> Value:
    """A sum or a count, which is the sum of those of the partitions."""
    if others:
        raise inexact(f"{lesson.name}() of several arguments", "Add their sums.")
    function: Callable[..., Any] = BUILTINS[lesson.name].function
    return outcome.holding(
        lesson.reduce(x, lambda part: function(part, **named).values, operator.add)
    )


def _scale(lesson: Lesson, _: Outcome, x: Value, center: Value | None, scale: Value | None) -> Any:
    def is_wanted(given: Value | None) -> bool:
        return given is None or (isinstance(given, Logical) and bool(given.values[0]))

    rows, means, scatter = np.array(
        [[m.rows, m.mean[0], m.scatter[0, 0]] for m in lesson.moments(x)]
    ).T
    center = Numeric(means) if center is None or is_wanted(center) else center
    if is_wanted(scale):
        squares = scatter + rows * (means - numbers(center)) ** 2  # FALSE counts as 0
        scale = Numeric(np.sqrt(squares / np.maximum(rows - 1, 1)))
    return BUILTINS["scale"].function(x, center, scale)


def _spline(
    lesson: Lesson, outcome: Outcome, x: Value, df: Value | None, knots: Value | None, *_: Any
) -> Outcome:
    if df is not None and knots is None:
        raise inexact("the quantiles that df= places knots at", "Give knots=.")
    return outcome


def _poly(lesson: Lesson, outcome: RowWise, x: Value, *_: Any, **named: Any) -> Outcome:
    """Polynomials that are orthonormal on the witnesses, made so on all the rows."""
    if flag(named.get("raw"), "raw", False):
        return outcome
    if len(outcome.operands) > 1 or len(witnesses.columns_of(x)) > 1:
        raise inexact("poly() of several variables", "Add raw = TRUE, which gives the same fit.")
    basis = outcome.transform

    def triangle(part: Value) -> Floats:
        return reduce_rows(np.vstack([np.ones(len(part)), basis(part).values.T]))

    r = lesson.reduce(x, triangle, combine)
    mixture = linalg.solve_triangular(r, np.diag(np.sign(r.diagonal())))[:, 1:]
    return outcome.then(functools.partial(_mixed, mixture))


def _mixed(mixture: Floats, basis: Value) -> Value:
    return basis.holding(mixture[0] + basis.values @ mixture[1:])


_OF_LEVELS = (
    *("factor", "as.factor", "ordered", "as.ordered", "droplevels", "relevel", "addNA"),
    *("levels", "nlevels", "C", "interaction"),
)
_METHODS: dict[str, tuple[Witnesses, Callable[..., Outcome]]] = {
    **dict.fromkeys(_OF_LEVELS, (witnesses.distinct, _as_it_is)),
    **dict.fromkeys(["min", "max", "range", "cut"], (witnesses.extremes, _as_it_is)),
    **dict.fromkeys(["sum", "length", "nrow", "NROW"], (witnesses.extremes, _additive)),
    **dict.fromkeys(["bs", "ns"], (witnesses.spread, _spline)),
    **dict.fromkeys(["poly", "polym"], (witnesses.spread, _poly)),
    "mean": (witnesses.extremes, _mean),
    "var": (witnesses.extremes, functools.partial(_spread, 1)),
    "sd": (witnesses.extremes, functools.partial(_spread, 0.5)),
    "scale": (witnesses.extremes, _scale),
}
