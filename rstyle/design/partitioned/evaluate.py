"""Evaluates an expression on partitioned data: for a few rows, with what is learned from all."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from rstyle.core.errors import RStyleError
from rstyle.design.evaluate import (
    Evaluated,
    Evaluator,
    Function,
    Part,
    evaluate,
    flattened,
    named_values,
    record,
)
from rstyle.design.partitioned.data import PartitionedData, unmatched
from rstyle.design.partitioned.engine import is_partitioned
from rstyle.design.partitioned.learning import PartitionedCall
from rstyle.design.recipes import TrainingOnly
from rstyle.rlang.library.reductions import LEARNS_NOTHING, inexact
from rstyle.rlang.library.registry import Builtin, Named, RowWise
from rstyle.rlang.syntax.deparse import deparse
from rstyle.rlang.syntax.tree import Argument, Node, Subscript, names_in
from rstyle.rlang.values import Value


class Learned(NamedTuple):
    transform: Callable[..., Value]
    operands: list[int]  # their positions among the arguments


class PartitionedEvaluator(Evaluator):
    has_all_rows = False
    data: PartitionedData

    def subscript(self, node: Subscript) -> Part:
        picks_rows = node.arguments and node.arguments[0].value is not None
        if picks_rows and any(map(self.data.is_column, names_in(node))):
            raise inexact("a subscript of rows")
        return super().subscript(node)

    def operate(self, operator: str, *operands: Part) -> Part:
        if operator == ":" and any(part.steps for part in operands):
            raise inexact("':' of columns", "For factors write interaction().")
        if operator == "%in%" and operands[1].steps:
            raise inexact("%in% a column")
        return super().operate(operator, *operands)

    def name(self, name: str) -> Part:
        """The caller's vectors can only be parameters, such as knots."""
        if not self.data.is_column(name) and is_partitioned(self.data.variables.get(name)):
            self.data.bind(name, self.data.variables[name])
        part = super().name(name)
        return part if self.data.is_column(name) else Part(part.value)

    def draw(self, name: str, named: Named) -> Value:
        raise RStyleError(
            f"{name}() draws in memory, which can't be matched to the rows of a Dask frame. "
            "Make the draws a column first."
        )

    def apply(
        self, name: str, function: Function, arguments: Sequence[Argument], parts: list[Part | None]
    ) -> Part:
        recipes = {i: flattened(part.steps) for i, part in enumerate(parts) if part and part.steps}
        named = named_values(arguments, parts)
        if not recipes:
            return record(function(named), parts)
        if isinstance(function, Builtin) and function.reduction is LEARNS_NOTHING:
            returned = function(named)
            assert isinstance(returned, RowWise)
            _operands(name, returned, named, recipes)
            return record(returned, parts)
        key = name, tuple(arguments)
        if key not in self.data.learned:
            returned, given = PartitionedCall(name, named, recipes, self.data).learn(function)
            self.data.learned[key] = (
                Learned(returned.transform, _operands(name, returned, given, recipes))
                if isinstance(returned, RowWise)
                else returned
            )
        learned = self.data.learned[key]
        if isinstance(learned, Learned):
            learned = RowWise(learned.transform, [named[i][1] for i in learned.operands])  # type: ignore[misc]
        return record(learned, parts)


def recipe_of(node: Node, data: PartitionedData) -> Evaluated:
    """An expression's recipe, which any partition can replay, and its value on no rows."""
    found = evaluate(node, data)
    if any(isinstance(step, TrainingOnly) for step in found.recipe):
        raise unmatched(deparse(node))
    return found


def _operands(name: str, returned: RowWise, named: Named, columns: Iterable[int]) -> list[int]:
    """Where the operands stand among the arguments. Every column must be one of them."""
    position = {id(value): i for i, (_, value) in enumerate(named)}
    operands = [position[id(operand)] for operand in returned.operands]
    if not set(columns) <= set(operands):
        raise inexact(f"{name}() with a column among its settings")
    return operands
