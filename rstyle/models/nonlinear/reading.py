"""From a nonlinear formula to its curve, and to the model frame of the columns that it needs."""

import contextlib
import functools
from collections.abc import Mapping, Sequence, Set
from typing import Any

import numpy as np

from rstyle.core.errors import RStyleError, listing, on_behalf_of
from rstyle.design.dataset import Dataset
from rstyle.design.evaluate import UnknownName, evaluate
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.rows import UsedRows
from rstyle.fit.call import Call
from rstyle.formulas.terms import Terms
from rstyle.models.nonlinear.curve import (
    ARITHMETIC,
    RULES,
    BlackBox,
    Column,
    Curve,
    Operation,
    Parameter,
    Step,
)
from rstyle.models.nonlinear.self_starting import self_starter
from rstyle.rlang.arguments import numbers_in, scalar
from rstyle.rlang.conversion import to_value
from rstyle.rlang.library import callers
from rstyle.rlang.library.catalogue import BUILTINS, ignores_other_rows
from rstyle.rlang.library.registry import RowWise
from rstyle.rlang.misread import refuse_misread_numbers
from rstyle.rlang.syntax.deparse import deparse, label
from rstyle.rlang.syntax.tree import (
    Apply,
    Argument,
    Chain,
    Group,
    Name,
    Node,
    Number,
    Subscript,
    Unary,
    names_in,
    walk,
)
from rstyle.rlang.values import Coded, Columns, Logical, Numeric, Text, Value

_AS_IN_R = {"maximum": "pmax", "minimum": "pmin", "where": "ifelse", "arctan": "atan"}


def rows_first(call: Call, data: Dataset, parameters: Set[str]) -> UsedRows | None:
    """Unlike `lm`, R's `nls` drops rows before it computes `y/max(y)`. These are the rows that the
    bare variables leave; None if the order makes no difference."""
    nodes = [n for n in walk(call.formula.tree) if isinstance(n, Apply | Subscript)]
    nodes = [node for node in nodes if parameters.isdisjoint(names_in(node))]
    if all(map(ignores_other_rows, nodes)):
        return None
    names: list[Node] = [Name(n) for n in names_in(call.formula.tree) if n not in parameters]
    names += [n for n in nodes if isinstance(n, Subscript) and n.bracket == "$"]
    shapes: dict[Node, tuple[int, ...]] = {}
    for node in names:
        with contextlib.suppress(RStyleError):  # the name of a frame; any other is refused later
            shapes[node] = evaluate(node, data).value.values.shape
    lengths = [shape[0] for shape in shapes.values() if len(shape) == 1]
    size = len(data) if data.column_names else max(lengths, default=0)
    if size < 2 or not (bare := tuple(n for n, shape in shapes.items() if shape == (size,))):
        return None
    terms = Terms(call.formula, bare, tuple(map(deparse, bare)), (), (), False)
    rows = data.model_frame(terms, **call.arguments._asdict(), read_outcome=None).rows
    return None if rows.kept is None else rows


class Reading:
    """`parameters` has the names of each one's elements. Every other name is of the data."""

    def __init__(self, data: Dataset, parameters: Mapping[str, Sequence[str]]) -> None:
        self.data, self.parameters = data, parameters
        self.names = tuple(name for each in parameters.values() for name in each)
        self.first = {name: self.names.index(each[0]) for name, each in parameters.items()}
        self.steps: list[Step] = []
        self.columns: dict[Node, int] = {}
        self.indexed: list[tuple[str, Node]] = []

    def frame(self, call: Call) -> MemoryFrame:
        """Of all that has been added."""
        response = call.formula.response
        assert response is not None
        labels = deparse(response), *map(label, self.columns)
        members = tuple((v,) for v in range(1, len(labels)))
        terms = Terms(call.formula, (response, *self.columns), labels, members, (), False)
        frame = self.data.model_frame(terms, **call.arguments._asdict())
        for name, node in self.indexed:
            levels, size = frame.design.shapes[self.columns[node] + 1].names, self.parameters[name]
            if len(levels) != len(size):
                raise RStyleError(
                    f"start= has {len(size)} value(s) for '{name}', but it needs one for each of "
                    f"the {len(levels)} levels of {deparse(node)} in the fitted rows: "
                    f"{listing(levels)}."
                )
        return frame

    def curve(self) -> Curve:
        sizes = {self.first[name]: len(self.parameters[name]) for name, _ in self.indexed}
        return Curve(tuple(self.steps), self.names, sizes)

    def add(self, node: Node) -> int:
        """The step that gives this expression."""
        match node:
            case Number(value):
                return self._step(np.float64(value))
            case Group(inner) | Unary("+", inner) | Apply("I", [(None, inner)]) if inner:
                return self.add(inner)
            case Unary("-", operand):
                return self._operation("negative", [operand])
            case Name(name) if name in self.parameters:
                if len(self.parameters[name]) > 1:
                    raise RStyleError(
                        f"start= has several values for '{name}', so the formula must pick one: "
                        f"{name}[1], or {name}[g] for a factor g."
                    )
                return self._step(Parameter(self.first[name]))
            case Subscript(Name(name), "[", [(None, index)]) if name in self.parameters and index:
                return self._element(name, index)
            case Chain(operands, operators) if set(operators) <= self._rules_for(node).keys():
                result = self.add(operands[0])
                for operator, operand in node.links():
                    result = self._step(Operation(operator, (result, self.add(operand))))
                return result
            case Apply():
                return self._call(node)
        return self._of_data(node)

    def _has_parameters(self, node: Node) -> bool:
        return not self.parameters.keys().isdisjoint(names_in(node))

    def _rules_for(self, node: Node) -> Mapping[str, Any]:
        """A comparison of data alone may be of text, which is the evaluator's business."""
        is_plain = isinstance(node, Chain) and node.operators[0] in ARITHMETIC
        return RULES if not is_plain and self._has_parameters(node) else ARITHMETIC

    def _step(self, step: Step) -> int:
        self.steps.append(step)
        return len(self.steps) - 1

    def _operation(self, name: str | BlackBox, operands: Sequence[Node]) -> int:
        return self._step(Operation(name, tuple(map(self.add, operands))))

    def _column(self, node: Node) -> int:
        return self.columns.setdefault(node, len(self.columns))

    def _value(self, node: Node) -> Value:
        if self._has_parameters(node):
            raise RStyleError(
                f"Can't use {deparse(node)[:200]}: a parameter takes arithmetic, comparisons and "
                "functions that work row by row."
            )
        try:
            return evaluate(node, self.data).value
        except UnknownName as error:
            advice = " If it is a parameter, give it a value in start=." * isinstance(node, Name)
            raise UnknownName(f"{error}{advice}") from None

    def _of_data(self, node: Node) -> int:
        value = self._value(node)
        if isinstance(value, Columns) and value.values.shape[1] == 1:  # as scale(x) is
            return self._of_data(Apply("as.numeric", (Argument(None, node),)))
        if isinstance(value, Text):
            on_behalf_of(deparse(node), refuse_misread_numbers, value)
        if not isinstance(value, Numeric | Logical):
            hint = f" To give each level a parameter, write a[{deparse(node)}]."
            raise RStyleError(
                f"{deparse(node)} is {value.kind}, but a nonlinear formula computes with "
                f"numbers.{hint * isinstance(value, Coded)}"
            )
        if len(value) != 1 or (isinstance(node, Name) and self.data.is_column(node.name)):
            return self._step(Column(self._column(node)))
        return self._step(np.float64(scalar(value, deparse(node))))

    def _element(self, name: str, index: Node) -> int:
        value, size = self._value(index), len(self.parameters[name])
        if len(value) == 1:
            if (position := scalar(value, deparse(index))) not in range(1, size + 1):
                raise RStyleError(f"start= has no {name}[{deparse(index)}]: they go 1 to {size}.")
            return self._step(Parameter(self.first[name] + int(position) - 1))
        if isinstance(value, Numeric):
            index = Apply("factor", (Argument(None, index),))
        self.indexed.append((name, index))
        return self._step(Parameter(self.first[name], self._column(index)))

    def _call(self, node: Apply) -> int:
        name, keywords = node.function, tuple(keyword for keyword, _ in node.arguments)
        operands = [value for _, value in node.arguments if value is not None]
        if name not in self.data.own_functions:
            if starter := self_starter(node):
                return self.add(starter.written_out())
            plain = name.removeprefix("np.")
            rule = self._rules_for(node).get(plain := _AS_IN_R.get(plain, plain))
            if rule and keywords == (None,) * len(rule.chain) and len(operands) == len(keywords):
                return self._operation(plain, operands)
        if not self._has_parameters(node) or len(operands) < len(keywords):
            return self._of_data(node)
        return self._operation(BlackBox(name, self._function(node), keywords), operands)

    def _function(self, node: Apply) -> Any:
        """The caller's own, else R's, else one that was imported."""
        name = node.function
        if name in self.data.own_functions:
            return self.data.functions[name]
        if name in BUILTINS:
            if not BUILTINS[name].row_by_row:
                self._value(node)  # which refuses it
            return functools.partial(_builtin, name)
        function = self.data.functions.get(name) or callers.numpy_function(name)
        if function is None:
            evaluate(Apply(name, ()), self.data)  # which refuses it
        if not callers.is_elementwise(function):
            first = node.arguments[0].value
            is_column = first is not None and any(map(self.data.is_column, names_in(first)))
            named = [(keyword, None) for keyword, _ in node.arguments]
            callers.require_harmless(name, named, [is_column] * len(named))
        return function


def _builtin(name: str, /, *positional: Any, **named: Any) -> Any:
    given = [*((None, each) for each in positional), *named.items()]
    found = BUILTINS[name]([(keyword, to_value(each)) for keyword, each in given])
    values = numbers_in(found.result() if isinstance(found, RowWise) else found, name)
    return values if any(np.ndim(each) for _, each in given) else values[0]
