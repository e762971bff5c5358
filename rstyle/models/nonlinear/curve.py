"""A mean that is any expression of parameters and columns, and its derivatives in the parameters.

The expression is a list of steps. A pass forwards gives its value, and a pass backwards the chain
rule, whatever the number of parameters (Griewank and Walther's reverse mode).
"""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rstyle.core.arrays import Floats, Mask
from rstyle.core.errors import RStyleError
from rstyle.inference.coefficients.derivatives import FUNCTIONS

_STEP = 6e-6  # the cube root of the machine's epsilon, as suits a central difference


class Rule(NamedTuple):
    """A function, and for each operand the chain rule: from the mean's derivative `d` in the
    result `v`, and the operands, to its derivative in that operand."""

    function: Callable[..., Any]
    chain: Sequence[Callable[..., Any]]


def _of_one(function: Callable[..., Any], derivative: Callable[..., Any]) -> Rule:
    return Rule(function, [lambda d, v, a: d * derivative(a)])


def _flat(*operands: Any) -> float:
    return 0.0


def _jump(test: Callable[..., Any]) -> Rule:
    return Rule(lambda a, b: test(a, b) * 1.0, [_flat, _flat])


_EXTREME = [lambda d, v, a, b: d * (v == a), lambda d, v, a, b: d * (v != a)]
_TESTS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_TESTS |= {"==": np.equal, "!=": np.not_equal, "&": np.logical_and, "|": np.logical_or}  # type: ignore[dict-item]
ARITHMETIC = {
    **{name: _of_one(*pair) for name, pair in FUNCTIONS.items()},
    "exp": Rule(np.exp, [lambda d, v, a: d * v]),
    "negative": Rule(operator.neg, [lambda d, v, a: -d]),
    "+": Rule(operator.add, [lambda d, v, a, b: d, lambda d, v, a, b: d]),
    "-": Rule(operator.sub, [lambda d, v, a, b: d, lambda d, v, a, b: -d]),
    "*": Rule(operator.mul, [lambda d, v, a, b: d * b, lambda d, v, a, b: d * a]),
    "/": Rule(operator.truediv, [lambda d, v, a, b: d / b, lambda d, v, a, b: -d * v / b]),
    "^": Rule(
        operator.pow,
        [
            lambda d, v, a, b: d * b * a ** (b - 1),
            lambda d, v, a, b: d * v * np.log(a + (a == 0)),  # a power of 0 is flat
        ],
    ),
}
RULES = ARITHMETIC | {
    **{name: _jump(test) for name, test in _TESTS.items()},
    "pmax": Rule(np.maximum, _EXTREME),
    "pmin": Rule(np.minimum, _EXTREME),
    "ifelse": Rule(
        lambda test, yes, no: np.where(test, yes, no),
        [_flat, lambda d, v, test, *_: d * (test != 0), lambda d, v, test, *_: d * (test == 0)],
    ),
}


@dataclass(frozen=True)
class BlackBox:
    """A function that has no rule, such as the user's own. It gets central differences."""

    name: str
    function: Callable[..., Any]
    keywords: tuple[str | None, ...]

    def __call__(self, *operands: Any) -> Any:
        if draws := max(len(each) if np.ndim(each) == 2 else 0 for each in operands):
            rows = ([_in_draw(each, i) for each in operands] for i in range(draws))
            return np.array([np.atleast_1d(self(*row)) for row in rows])
        given = list(zip(self.keywords, (each.copy() for each in operands), strict=True))
        try:
            named = {keyword: value for keyword, value in given if keyword}
            found = np.asarray(self.function(*(v for k, v in given if not k), **named), float)
        except (OverflowError, ZeroDivisionError):
            return np.float64(np.nan)
        except Exception as error:
            raise RStyleError(f"{self.name}() raised {type(error).__name__}: {error}") from error
        if found.shape != np.broadcast_shapes(*map(np.shape, operands)):
            raise RStyleError(f"{self.name}() must give one number for each row.")
        return found[()]

    def rule(self) -> Rule:
        def chain(k: int) -> Callable[..., Any]:
            def slope(d: Any, v: Any, *operands: Any) -> Any:
                before, (at, *after) = operands[:k], operands[k:]
                return d * _central(lambda x: self(*before, x, *after), at)

            return slope

        return Rule(self, [chain(k) for k in range(len(self.keywords))])


def _in_draw(operand: Any, draw: int) -> Any:
    return operand[draw].squeeze()[()] if np.ndim(operand) == 2 else operand


def _central(function: Callable[[Any], Any], at: Any) -> Any:
    step = _STEP * (np.abs(at) + (at == 0))
    return (function(at + step) - function(at - step)) / (2 * step)


class Column(NamedTuple):
    position: int


class Parameter(NamedTuple):
    position: int
    by: int | None = None  # the column whose level codes count on from that position


class Operation(NamedTuple):
    name: str | BlackBox
    operands: tuple[int, ...]  # earlier steps


Step = np.float64 | Column | Parameter | Operation


@dataclass(frozen=True, eq=False)
class Curve:
    steps: tuple[Step, ...]  # the last gives the mean
    names: tuple[str, ...]  # of the parameters
    sizes: dict[int, int]  # of each vector of parameters, by its first position

    def __reduce__(self) -> Any:
        return Curve, (self.steps, self.names, self.sizes)

    @cached_property
    def rules(self) -> dict[int, Rule]:
        return {
            k: step.name.rule() if isinstance(step.name, BlackBox) else RULES[step.name]
            for k, step in enumerate(self.steps)
            if isinstance(step, Operation)
        }

    @cached_property
    def varying(self) -> dict[int, Any]:
        """The steps that depend on the parameters."""
        found: dict[int, Any] = {}
        for k, step in enumerate(self.steps):
            if isinstance(step, Parameter) or (
                isinstance(step, Operation) and not found.keys().isdisjoint(step.operands)
            ):
                found[k] = step
        return found

    @property
    def black_boxes(self) -> list[str]:
        operations = (step.name for step in self.steps if isinstance(step, Operation))
        return [each.name for each in operations if isinstance(each, BlackBox)]

    @cached_property
    def linear(self) -> Mask:
        """Parameters in which, together, the mean is linear when the others are held."""
        firsts = {step.position for step in self.steps if isinstance(step, Parameter)}
        chosen = np.zeros(len(self.names), bool)
        for first in sorted(firsts):
            own = slice(first, first + self.sizes.get(first, 1))
            chosen[own] = True
            chosen[own] = self._degree(chosen) <= 1
        return chosen

    def _degree(self, chosen: Mask) -> int:
        degrees = [0] * len(self.steps)
        for k, step in self.varying.items():
            if isinstance(step, Parameter):
                degrees[k] = int(chosen[step.position])
                continue
            of = [degrees[j] for j in step.operands]
            if step.name == "*":
                degrees[k] = sum(of)
            elif step.name in ("+", "-", "negative") or (step.name == "/" and not of[1]):
                degrees[k] = max(of)
            else:
                degrees[k] = 2 * any(of)
        return degrees[-1]


class CurveOnRows:
    """A curve on some rows, with all that the parameters don't affect computed once.

    Its values may be infinite or NaN, so call it with NumPy's warnings off.
    """

    def __init__(self, curve: Curve, columns: Sequence[Floats] | Floats, size: int) -> None:
        self.curve, self.size = curve, size
        self.fixed: list[Any] = list(curve.steps)
        self.positions: dict[int, Any] = {}  # among the parameters: one, or one for each row
        for k, step in enumerate(curve.steps):
            if isinstance(step, Column):
                self.fixed[k] = np.asarray(columns[step.position], float)
            elif isinstance(step, Parameter):
                self.positions[k] = step.position
                if step.by is not None:
                    self.positions[k] += _codes(columns[step.by], curve.sizes[step.position])
            elif isinstance(step, Operation) and k not in curve.varying:
                self.fixed[k] = curve.rules[k].function(*[self.fixed[j] for j in step.operands])

    def _forwards(self, parameters: Floats) -> list[Any]:
        values, rules = self.fixed.copy(), self.curve.rules
        for k, step in self.curve.varying.items():
            if k in rules:
                values[k] = rules[k].function(*[values[j] for j in step.operands])
            elif parameters.ndim == 1:
                values[k] = parameters[self.positions[k]]
            else:
                values[k] = parameters[:, np.atleast_1d(self.positions[k])]
        return values

    def mean(self, parameters: Floats) -> Floats:
        """For each row; or as draws x rows, for rows of parameters."""
        return self._forwards(parameters)[-1] + np.zeros(self.size)

    def tangent(self, parameters: Floats) -> Floats:
        """The derivative in each parameter and then the mean, as columns by rows."""
        values, varying, rules = self._forwards(parameters), self.curve.varying, self.curve.rules
        out = np.zeros((len(parameters) + 1, self.size))
        out[-1] = values[-1]
        slopes: dict[int, Any] = {len(values) - 1: 1.0}
        for k, step in reversed(varying.items()):
            slope = slopes.pop(k)  # the steps are a tree, so each is the operand of one other
            if k in rules:
                operands = [values[j] for j in step.operands]
                for j, chain in zip(step.operands, rules[k].chain, strict=True):
                    if j in varying:
                        slopes[j] = chain(slope, values[k], *operands)
            elif step.by is None:
                out[step.position] += slope
            else:
                out[self.positions[k], np.arange(self.size)] += slope
        return out

    def mended_tangent(self, parameters: Floats) -> Floats:
        """With differences where the chain rule meets 0 x Inf, as at a dose of 0 on a log scale."""
        out = self.tangent(parameters)
        for j in np.flatnonzero(~np.isfinite(out[:-1].sum(axis=1))):
            own = np.arange(len(parameters)) == j
            slopes = _central(lambda x: self.mean(np.where(own, x, parameters)), parameters[j])  # noqa: B023
            out[j] = np.where(np.isfinite(out[j]), out[j], slopes)
        return out


def _codes(column: Floats, levels: int) -> Any:
    if column.dtype.kind == "f" and not np.isin(column, np.arange(levels)).all():
        raise RStyleError(f"A column that indexes parameters holds level codes, 0 to {levels - 1}.")
    return column.astype(np.intp)
