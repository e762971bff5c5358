"""Evaluates an expression's tree on a dataset, and records how to do it again on new rows."""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from rstyle.core.errors import RStyleError, about, nearest_or_all, suggestion, warn
from rstyle.core.settings import CONTRAST_NAMES
from rstyle.design import members
from rstyle.design.recipes import (
    Constant,
    Recipe,
    Step,
    TrainingOnly,
    Transform,
    column_in_unit,
    input_of,
)
from rstyle.design.slips import correction
from rstyle.design.source import DataSource
from rstyle.rlang.conversion import is_scalar, to_value
from rstyle.rlang.library import bases, callers, dates, subscripts
from rstyle.rlang.library.catalogue import BUILTINS
from rstyle.rlang.library.registry import Named, RowWise, elementwise
from rstyle.rlang.syntax.deparse import deparse
from rstyle.rlang.syntax.tree import (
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
from rstyle.rlang.values import LONG, Columns, Numeric, Times, Value, logical, number, string

_CONSTANTS: dict[str, Value] = {
    **dict.fromkeys(["TRUE", "T", "True"], logical(True)),
    **dict.fromkeys(["FALSE", "F", "False"], logical(False)),
    **dict.fromkeys(["NA", "NA_character_"], logical(math.nan)),
    "NA_integer_": number(math.nan, integer=True),
    **dict.fromkeys(["NA_real_", "NaN", "np.nan"], number(math.nan)),
    **dict.fromkeys(["Inf", "np.inf"], number(math.inf)),
    **dict.fromkeys(["pi", "np.pi"], number(math.pi)),
    **{name: string(name) for name in CONTRAST_NAMES},
}
_CONTRAST_ABBREVIATIONS = {name.removeprefix("contr.").lower(): name for name in CONTRAST_NAMES}
_PACKAGES = ("base::", "stats::", "splines::", "utils::")
_OTHER_OPERATORS = {
    "&&": "For columns, write &.",
    "||": "For columns, write |.",
    "~": "For 'not', write !.",
}
_ELSEWHERE = {
    "lag": (
        "For a panel, plm() takes lag(x) with index=, and feols() takes l(x) with panel_id=. "
        "Otherwise make the lagged column first, with the rows in time order and no period "
        'skipped. Keep any units apart: d["before"] = d.groupby("unit")["x"].shift(1). '
        "Only for a single series, leave out the groupby."
    ),
    # As a factor, blocks would test a treatment that varies between them on the wrong error.
    "Error": "Error strata are not supported here: they are for aov().",
    **dict.fromkeys(["rownames", "row.names"], "Only a frame's own will do, as in rownames(d)."),
    "dgamma": "Compute it as a column.",  # which is no slip for digamma
    **dict.fromkeys(
        ["s", "lo", "te"],
        "Smoothers are not supported; use ns(x, df) or bs(x, df). For a GAM, use pygam.",
    ),
    "Surv": "Survival models are not supported; for those, use lifelines.",
}

# Nested, so that a long sum does not copy all its earlier steps for each term.
Steps = tuple["Step | Steps", ...]
Function = Callable[[Named], Value | RowWise]


class Evaluated(NamedTuple):
    value: Value
    recipe: Recipe


class Part(NamedTuple):
    """Part of an expression, and the steps that compute it for new rows, if any can."""

    value: Value
    steps: Steps = ()


class UnknownName(RStyleError):
    """Its message is complete, wherever in an expression the name stands."""


def evaluate(node: Node, data: DataSource, key: int | str = 0) -> Evaluated:
    """The value of a variable of a formula, or of an argument, whose `key` is its name."""
    recipe: Recipe
    if isinstance(node, Name) and data.is_column(node.name):  # there is nothing to compute
        value = column_in_unit(data, node.name)
        recipe = (input_of(node.name, value),)
    else:
        place = key if isinstance(key, str) else "", node
        evaluator = (data.own_evaluator() or Evaluator)(data, True, place)
        part = evaluator.name(node.name) if isinstance(node, Name) else evaluator.checked(node)
        value, recipe = part.value, flattened(part.steps) or (TrainingOnly(deparse(node)),)
    if dates.lacks_unit(value):
        raise _needs_unit(node)
    return Evaluated(value, recipe)


def _needs_unit(variable: Node) -> RStyleError:
    match variable:
        case Name(name) if name.startswith("("):  # an argument's array, such as "(weights)"
            return about(name.strip("()"), dates.unit_needed())
        case Apply("I", [(_, inner)]) if inner:
            return about(deparse(variable), dates.unit_needed(deparse(inner)))
    return about(deparse(variable), dates.unit_needed(deparse(variable)))


def flattened(steps: Steps) -> Recipe:
    pending, backwards = list(steps), []
    while pending:
        if isinstance(item := pending.pop(), tuple):
            pending += item
        else:
            backwards.append(item)
    return tuple(backwards[::-1])


def _input(name: str, value: Value) -> Part:
    return Part(value, (input_of(name, value),))


def _in_unit(unit: str, times: Part) -> Part:
    return record(RowWise(functools.partial(dates.in_unit, unit), [times.value]), [times])


class Evaluator:
    has_all_rows = True

    def __init__(self, data: DataSource, as_rows: bool, variable: tuple[str, Node]) -> None:
        self.data = data
        self.variable = variable  # the argument that is being evaluated, if any, and its expression
        self.draws = itertools.count()  # numbers the random calls in it
        self.as_rows = as_rows  # False within a summary or a subscript, which takes a Series whole

    @property
    def whole(self) -> "Evaluator":
        twin = type(self)(self.data, False, self.variable)
        twin.draws = self.draws
        return twin

    def checked(self, node: Node) -> Part:
        """A whole variable, which an error or a warning names."""
        invalid: list[str] = []
        try:
            with np.errstate(
                all="ignore", invalid="call", call=lambda kind, _: invalid.append(kind)
            ):
                part = self.node(node)
        except UnknownName:
            raise
        except RStyleError as error:
            raise about(deparse(node), error) from error.__cause__
        if invalid and isinstance(part.value, Numeric | Columns) and part.value.missing().any():
            warn(f"{deparse(node)} produced NaN, so those rows count as missing.")
        return part

    def node(self, node: Node) -> Part:
        match node:
            case Name():
                return self.name(node.name)
            case Apply():
                return self.call(node.function, node.arguments)
            case Number(value, integer):
                return Part(to_value(value) if abs(value) >= LONG else number(value, integer))
            case String(text):
                return Part(string(text))
            case Keyword(word) if word in _CONSTANTS:
                return Part(_CONSTANTS[word])
            case Group(inner) | Unary("+", inner):
                return self.node(inner)
            case Unary(sign, operand):
                return self.operate("unary -" if sign == "-" else sign, self.node(operand))
            case Chain(operands):
                result = self.node(operands[0])
                for operator, operand in node.links():
                    result = self.operate(operator, result, self.node(operand))
                return result
            case Subscript():
                return self.subscript(node)
        raise RStyleError(f"{deparse(node)} has no value.")

    def operate(self, operator: str, *operands: Part) -> Part:
        if operator not in BUILTINS:
            way_out = _OTHER_OPERATORS.get(operator, "")
            raise RStyleError(f"the operator {operator} is not available here. {way_out}".strip())
        result = record(BUILTINS[operator]([(None, part.value) for part in operands]), operands)
        # A sample can't tell that all the differences are whole days.
        if operator == "-" and self.has_all_rows and dates.is_whole_days(result.value):
            return _in_unit("days", result)
        return result

    def name(self, name: str) -> Part:
        if self.data.is_column(name):
            return _input(name, column_in_unit(self.data, name))
        if name in self.data.variables:
            given = self.data.variables[name]
            value = self.outside(name, given).value
            return Part(value) if is_scalar(given) else _input(name, value)
        if name in _CONSTANTS:
            return Part(_CONSTANTS[name])
        columns = self.data.column_names
        if columns is None:
            hint = suggestion(name, self.data.caller_names) + " If it is a column, pass data=."
            raise UnknownName(f"There is no variable '{name}'.{hint}")
        if name in self.data.labels.names:
            raise UnknownName(f"'{name}' is the data's index. Make it a column with reset_index().")
        hint = nearest_or_all(name, columns, "The columns are", 20)
        raise UnknownName(f"'{name}' is neither a column of the data nor a variable.{hint}")

    def held_by(self, node: Node | None) -> object:
        """The caller's object that a bare name stands for; None for NULL; otherwise the node."""
        if isinstance(node, Keyword) and node.word == "NULL":
            return None
        if not isinstance(node, Name) or self.data.is_column(node.name):
            return node
        return self.data.variables.get(node.name, None if node.name == "None" else node)

    def parts(self, arguments: Sequence[Argument]) -> list[Part | None]:
        """Each argument's value; None for a blank, a NULL or a None."""
        return [
            None if node is None or self.held_by(node) is None else self.node(node)
            for _, node in arguments
        ]

    def call(self, name: str, arguments: Sequence[Argument]) -> Part:
        """The fitter's function, else the caller's own, else R's, else one that was imported."""
        if fitters := self.data.fitter_functions.get(name):
            arguments = fitters.arguments(arguments)
            return self.apply(name, fitters.function, arguments, self.parts(arguments))
        if name in self.data.own_functions:
            return self.python_call(name, arguments)
        plain = name.partition("::")[2] if name.startswith(_PACKAGES) else name
        holder = self.held_by(arguments[0].value) if len(arguments) == 1 else None
        if holder is not None and members.answers(holder, plain):
            return self.outside(f"{name}()", members.result_of(plain, holder))
        if plain == "cbind":
            parts = self.parts(arguments)
            _require_units(arguments, parts)
            return record(bases.cbind(_named_columns(arguments, parts)), parts)
        if plain not in BUILTINS:
            return self.python_call(name, arguments)
        if plain == "C":
            arguments = [_spelling_out_contrasts(*each) for each in enumerate(arguments)]
        builtin = BUILTINS[plain]
        parts = (self.whole if builtin.whole_column else self).parts(arguments)
        if not builtin.any_unit:
            _require_units(arguments, parts)
        if builtin.is_random:
            return Part(self.draw(plain, named_values(arguments, parts)))
        return self.apply(plain, builtin, arguments, parts)

    def draw(self, name: str, named: Named) -> Value:
        """Random values stay with the data, so that every refit sees the same ones."""
        parameters = [(v.values.tobytes(), getattr(v, "levels", ())) for _, v in named if v]
        place = self.variable, next(self.draws)
        return self.data.drawn(place, parameters, lambda: record(BUILTINS[name](named), []).value)

    def apply(
        self, name: str, function: Function, arguments: Sequence[Argument], parts: list[Part | None]
    ) -> Part:
        """Call a function that may learn from the rows."""
        return record(function(named_values(arguments, parts)), parts)

    def python_call(self, name: str, arguments: Sequence[Argument]) -> Part:
        function = self.data.functions.get(name) or callers.numpy_function(name)
        if function is None:
            raise _unknown_function(name)
        parts = self.parts(arguments)
        named = named_values(arguments, parts)
        if callers.is_elementwise(function):
            if [keyword for keyword, value in named if value is not None] != [None] * function.nin:
                raise RStyleError(f"{name}() takes {function.nin} unnamed argument(s).")
            _require_units(arguments, parts)
            transform = functools.partial(elementwise, function)
            return record(RowWise(transform, [part.value for part in parts if part]), parts)
        size = max((len(part.value) for part in parts if part and part.steps), default=0)
        per_row = [bool(part and part.steps and len(part.value) == size) for part in parts]
        if name not in self.data.own_functions:
            callers.require_harmless(name, named, per_row)
        own = functools.partial(
            callers.call, name, function, per_row=per_row, labels=self.data.labels
        )
        result = self.apply(name, own, arguments, parts)
        if isinstance(result.value, Times):  # whose unit would otherwise follow the new rows
            return _in_unit(result.value.unit, result)
        return result

    def subscript(self, node: Subscript) -> Part:
        indices = [part.value if part else None for part in self.whole.parts(node.arguments)]
        holder = self.held_by(node.target)
        if members.has_members(holder):
            if len(indices) not in (1, 2):
                raise RStyleError("a frame takes one or two subscripts.")
            picked = members.member(holder, indices[-1])
            if len(indices) == 1 or indices[0] is None:
                return self.outside(deparse(node), picked)
            column = self.whole.outside(deparse(node), picked).value
            return Part(subscripts.rows_of(column, indices[0]))
        target = (self if indices[:1] == [None] else self.whole).node(node.target)
        if node.bracket == "$":
            raise RStyleError("'$' picks from a frame, a dict or a fit.")
        return record(subscripts.subscript(target.value, indices), [target])

    def outside(self, name: str, given: object) -> Part:
        """Values from one of the caller's objects, which new rows can't supply."""
        value = self.data.vector(name, given, self.as_rows)
        if isinstance(given, pd.Series):
            value = dates.with_unit(value, given.attrs.get("time_units", {}).get(given.name))
        return Part(value)


def _unknown_function(name: str) -> UnknownName:
    if name in _ELSEWHERE:
        hint = f" {_ELSEWHERE[name]}"
    else:
        hint = correction(name.removeprefix("np."), BUILTINS)
    return UnknownName(
        f"There is no function '{name}' in formulas."
        + (hint or " Define it in Python, or compute a column.")
    )


def _require_units(arguments: Sequence[Argument], parts: Sequence[Part | None]) -> None:
    for (_, node), part in zip(arguments, parts, strict=True):
        if node and part and dates.lacks_unit(part.value):
            raise dates.unit_needed(deparse(node))


def _spelling_out_contrasts(position: int, argument: Argument) -> Argument:
    """In `C(g, sum)`, R reads the bare word as the name of a scheme."""
    name, value = argument
    if isinstance(value, Name) and (name == "contr" or (name is None and position == 1)):
        scheme = _CONTRAST_ABBREVIATIONS.get(value.name.lower().removeprefix("contr_"))
        return argument if scheme is None else Argument(name, String(scheme))
    return argument


def named_values(arguments: Sequence[Argument], parts: Sequence[Part | None]) -> Named:
    return [
        (a.name, part.value if part else None) for a, part in zip(arguments, parts, strict=True)
    ]


def _named_columns(
    arguments: Sequence[Argument], parts: Sequence[Part | None]
) -> list[tuple[str, Value]]:
    names = [name or (node.name if isinstance(node, Name) else "") for name, node in arguments]
    return [(name, part.value) for name, part in zip(names, parts, strict=True) if part]


def record(outcome: Value | RowWise, parts: Sequence[Part | None]) -> Part:
    """A function's value, with its steps: those of its operands, and then its own transform."""
    if isinstance(outcome, Value):
        return Part(outcome)
    value = outcome.result()
    size, steps_of = len(value), {id(part.value): part.steps for part in parts if part}
    steps: list[Step | Steps] = []
    follows_rows = False
    for operand in outcome.operands:
        if (own := steps_of[id(operand)]) and len(operand) == size:
            steps.append(own)
            follows_rows = True
        else:
            steps.append(Constant(operand) if len(operand) == 1 else TrainingOnly("a part of it"))
    return Part(value, (*steps, Transform(outcome.transform, len(steps))) if follows_rows else ())
