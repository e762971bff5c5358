"""Evaluates an expression's tree on a dataset, and records how to do it again on new rows."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rstyle.core.errors import RStyleError, listing, suggestion, warn
from rstyle.core.settings import CONTRAST_NAMES
from rstyle.design.conversion import is_scalar
from rstyle.design.dataset import Dataset
from rstyle.design.functions import bases, callers, operators, vectors
from rstyle.design.functions.registry import BUILTINS, RowWise
from rstyle.design.recipes import Constant, Input, Recipe, TrainingOnly, Transform
from rstyle.design.values import Columns, Numeric, Value, logical, number, string
from rstyle.formulas.deparse import deparse
from rstyle.formulas.tree import (
    Apply,
    Argument,
    Chain,
    Group,
    Keyword,
    Name,
    Node,
    Number,
    String,
    Subscript,
    Unary,
)

_CONSTANTS: dict[str, Value] = {
    **dict.fromkeys(["TRUE", "T", "True"], logical(True)),
    **dict.fromkeys(["FALSE", "F", "False"], logical(False)),
    **dict.fromkeys(["NA", "NA_character_"], logical(math.nan)),
    **dict.fromkeys(["NA_real_", "NA_integer_", "NaN", "np.nan"], number(math.nan)),
    **dict.fromkeys(["Inf", "np.inf"], number(math.inf)),
    **dict.fromkeys(["pi", "np.pi"], number(math.pi)),
    **{name: string(name) for name in CONTRAST_NAMES},
}
_NULLS = (Keyword("NULL"), Name("None"))
_CONTRAST_ABBREVIATIONS = {name.removeprefix("contr.").lower(): name for name in CONTRAST_NAMES}
_PACKAGES = ("base::", "stats::", "splines::")
_NUMPY_FUNCTIONS = {
    "clip",
    "max",
    "mean",
    "median",
    "min",
    "quantile",
    "round",
    "std",
    "sum",
    "var",
}


class Evaluated(NamedTuple):
    value: Value
    recipe: Recipe

    @property
    def is_constant(self) -> bool:
        return len(self.recipe) == 1 and isinstance(self.recipe[0], Constant)


class UnknownName(RStyleError):
    """Its message is complete, wherever in an expression the name stands."""


def evaluate(node: Node, data: Dataset) -> Evaluated:
    """The value of a variable of a formula, or of an argument such as `weights`."""
    evaluator = _Evaluator(data)
    if isinstance(node, Name):
        return evaluator.name(node.name)
    invalid: list[str] = []
    try:
        with np.errstate(all="ignore", invalid="call", call=lambda kind, _: invalid.append(kind)):
            result = evaluator.node(node)
    except UnknownName:
        raise
    except RStyleError as error:
        raise about(deparse(node), error) from error.__cause__
    if invalid and isinstance(result.value, Numeric | Columns) and result.value.missing().any():
        warn(f"{deparse(node)} produced NaN, so those rows count as missing.")
    return Evaluated(result.value, (TrainingOnly(deparse(node)),)) if result.is_constant else result


def about(label: str, error: RStyleError) -> RStyleError:
    """An error from within a variable, with the variable named."""
    return RStyleError(f"Can't use {label[:200]}: {error}")


def _constant(value: Value) -> Evaluated:
    return Evaluated(value, (Constant(value),))


def _input(name: str, value: Value) -> Evaluated:
    return Evaluated(value, (Input(name, value.take(np.empty(0, np.intp))),))


class _Evaluator:
    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.as_rows = True  # False within a summary, which takes a longer Series whole

    def node(self, node: Node) -> Evaluated:
        match node:
            case Name(name):
                return self.name(name)
            case Number(value, integer):
                return _constant(number(value, integer))
            case String(text):
                return _constant(string(text))
            case Keyword(word) if word in _CONSTANTS:
                return _constant(_CONSTANTS[word])
            case Group(inner) | Unary("+", inner):
                return self.node(inner)
            case Unary(sign, operand) if sign != "~":
                return self.operator("negative" if sign == "-" else "!", self.node(operand))
            case Chain(operands):
                result = self.node(operands[0])
                for operator, operand in node.links():
                    result = self.operator(operator, result, self.node(operand))
                return result
            case Apply(function, arguments):
                return self.call(function, arguments)
            case Subscript():
                return self.subscript(node)
        raise RStyleError(f"{deparse(node)} has no value.")

    def name(self, name: str) -> Evaluated:
        if self.data.is_column(name):
            return _input(name, self.data.column(name))
        if name in self.data.variables:
            given = self.data.variables[name]
            value = self.data.vector(name, given, self.as_rows)
            return _constant(value) if is_scalar(given) else _input(name, value)
        if name in _CONSTANTS:
            return _constant(_CONSTANTS[name])
        raise self.unknown(name)

    def unknown(self, name: str) -> UnknownName:
        columns = self.data.column_names
        if columns is None:
            hint = suggestion(name, self.data.caller_names) or " If it is a column, pass data=."
            return UnknownName(f"There is no variable '{name}'.{hint}")
        hint = suggestion(name, columns) or f" The columns are {listing(columns, 20)}."
        return UnknownName(f"'{name}' is neither a column of the data nor a variable.{hint}")

    def optional(self, node: Node | None) -> Evaluated | None:
        is_none = isinstance(node, Name) and self.data.variables.get(node.name, True) is None
        return None if node is None or node in _NULLS or is_none else self.node(node)

    def operator(self, operator: str, *operands: Evaluated) -> Evaluated:
        if operator not in BUILTINS:
            single = f" For columns, write {operator[0]}." if operator in ("&&", "||") else ""
            raise RStyleError(f"the operator {operator} is not available here.{single}")
        return _record(BUILTINS[operator]([(None, part.value) for part in operands]), operands)

    def call(self, name: str, arguments: Sequence[Argument]) -> Evaluated:
        own = name in self.data.own_functions
        plain = name.partition("::")[2] if name.startswith(_PACKAGES) else name
        builtin = None if own else BUILTINS.get(plain)
        function = None if builtin or (plain == "cbind" and not own) else self.function(name)
        if builtin and plain == "C":
            arguments = [
                _spelling_out_contrasts(i, argument) for i, argument in enumerate(arguments)
            ]
        outer = self.as_rows
        self.as_rows = outer and not (builtin and builtin.whole_column)
        parts = [self.optional(value) for _, value in arguments]
        self.as_rows = outer
        named = [(a.name, part and part.value) for a, part in zip(arguments, parts, strict=True)]
        if builtin:
            return _record(builtin(named), parts)
        if function is None:
            return _record(bases.cbind(_named_columns(arguments, parts)), parts)
        if isinstance(function, np.ufunc) and function.nout == 1 and not function.signature:
            if [name for name, value in named if value is not None] != [None] * function.nin:
                raise RStyleError(f"{name}() takes {function.nin} unnamed argument(s).")
            transform = functools.partial(operators.elementwise, function)
            return _record(RowWise(transform, [part.value for part in parts if part]), parts)
        columns = [part for part in parts if part and not part.is_constant]
        size = max((len(part.value) for part in columns), default=0)
        per_row = [bool(p and not p.is_constant and len(p.value) == size) for p in parts]
        # So formula text can't hand a file name or a command to a function that is only imported.
        if not own and not (per_row and per_row[0] and arguments[0].name is None):
            raise RStyleError(f"{name}() is imported, so its first argument must be a column.")
        return _record(callers.call(name, function, named, per_row), parts)

    def function(self, name: str) -> Callable[..., Any]:
        if name in self.data.functions:
            return self.data.functions[name]
        package, _, member = name.partition(".")
        found = vars(np).get(member) if package in ("np", "numpy") else None
        if found is not None and (isinstance(found, np.ufunc) or member in _NUMPY_FUNCTIONS):
            return found
        hint = suggestion(member or name, BUILTINS) or " Define it in Python, or compute a column."
        raise UnknownName(f"There is no function '{name}' in formulas.{hint}")

    def subscript(self, node: Subscript) -> Evaluated:
        outer, self.as_rows = self.as_rows, False
        indices = [part and part.value for part in (self.optional(i) for _, i in node.arguments)]
        table = self.data.variables.get(node.target.name) if isinstance(node.target, Name) else None
        if isinstance(table, pd.DataFrame | Mapping):
            self.as_rows = outer
            return self.from_table(node, table, indices)
        if node.bracket == "$":
            raise RStyleError("'$' picks a column of a frame or a dict.")
        self.as_rows = outer and indices[:1] == [None]
        target = self.node(node.target)
        self.as_rows = outer
        return _record(vectors.subscript(target.value, indices), [target])

    def from_table(self, node: Subscript, table: Any, indices: list[Value | None]) -> Evaluated:
        """`d$x`, `d[["x"]]` and `d[rows, columns]`, for one of the caller's frames."""
        if len(indices) not in (1, 2):
            raise RStyleError("a frame takes one or two subscripts.")
        keys = list(table)
        chosen = [
            keys[j] for j in vectors.positions_of(indices[-1], len(keys), list(map(str, keys)))
        ]
        given = (
            table[chosen[0]] if len(chosen) == 1 else pd.DataFrame({k: table[k] for k in chosen})
        )
        rows = indices[0] if len(indices) == 2 else None
        value = self.data.vector(deparse(node), given, self.as_rows and rows is None)
        return _constant(
            value if rows is None else value.take(vectors.positions_of(rows, len(value)))
        )


def _spelling_out_contrasts(position: int, argument: Argument) -> Argument:
    """In `C(g, sum)`, R reads the bare word as the name of a scheme."""
    name, value = argument
    if isinstance(value, Name) and (name == "contr" or (name is None and position == 1)):
        scheme = _CONTRAST_ABBREVIATIONS.get(value.name.lower().removeprefix("contr_"))
        return argument if scheme is None else Argument(name, String(scheme))
    return argument


def _named_columns(
    arguments: Sequence[Argument], parts: Sequence[Evaluated | None]
) -> list[tuple[str, Value]]:
    names = [name or (node.name if isinstance(node, Name) else "") for name, node in arguments]
    return [(name, part.value) for name, part in zip(names, parts, strict=True) if part]


def _record(outcome: Value | RowWise, parts: Sequence[Evaluated | None]) -> Evaluated:
    """Finish a function's work, and add it to the recipes of the arguments that it keeps."""
    if isinstance(outcome, Value):
        return _constant(outcome)
    sizes = {len(operand) for operand in outcome.operands}
    if len(sizes - {1}) > 1:
        raise RStyleError(f"its vectors have different lengths: {sorted(sizes - {1})}.")
    value = outcome.result()
    by_identity = {id(part.value): part for part in parts if part}
    operands = [by_identity[id(operand)] for operand in outcome.operands]
    if all(part.is_constant or len(part.value) != len(value) for part in operands):
        return _constant(value)
    recipe: Recipe = ()
    for part in operands:
        if len(part.value) != len(value):
            recipe += (Constant(part.value),)
        elif part.is_constant and len(value) != 1:
            recipe += (TrainingOnly("a part of it"),)
        else:
            recipe += part.recipe
    return Evaluated(value, (*recipe, Transform(outcome.transform, len(operands))))
