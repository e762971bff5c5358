"""The value and the exact gradient of an expression in the coefficients."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from rstyle.core.errors import RStyleError, nearest_or_all
from rstyle.rlang.syntax.deparse import deparse
from rstyle.rlang.syntax.tree import Apply, Chain, Group, Name, Node, Number, Unary


class Tangent(NamedTuple):
    """An expression at a point. A constant's `gradient` is the plain number 0."""

    value: Any
    gradient: Any = 0
    is_linear: bool = True

    @property
    def is_constant(self) -> bool:
        return not np.ndim(self.gradient)


def _density(x: float) -> float:
    return np.exp(-x * x / 2) / math.sqrt(2 * math.pi)


# Each function, with its derivative.
FUNCTIONS: dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    "exp": (np.exp, np.exp),
    "expm1": (np.expm1, np.exp),
    "log": (np.log, np.reciprocal),
    "log1p": (np.log1p, lambda x: 1 / (1 + x)),
    "log2": (np.log2, lambda x: 1 / (x * math.log(2))),
    "log10": (np.log10, lambda x: 1 / (x * math.log(10))),
    "sqrt": (np.sqrt, lambda x: 0.5 / np.sqrt(x)),
    "abs": (np.abs, np.sign),
    "sin": (np.sin, np.cos),
    "cos": (np.cos, lambda x: -np.sin(x)),
    "tan": (np.tan, lambda x: np.cos(x) ** -2),
    "asin": (np.arcsin, lambda x: (1 - x * x) ** -0.5),
    "acos": (np.arccos, lambda x: -((1 - x * x) ** -0.5)),
    "atan": (np.arctan, lambda x: 1 / (1 + x * x)),
    "sinh": (np.sinh, np.cosh),
    "cosh": (np.cosh, np.sinh),
    "tanh": (np.tanh, lambda x: np.cosh(x) ** -2),
    "pnorm": (special.ndtr, _density),
    "dnorm": (_density, lambda x: -x * _density(x)),
    "qnorm": (special.ndtri, lambda p: 1 / _density(special.ndtri(p))),
    "plogis": (special.expit, lambda x: special.expit(x) * special.expit(-x)),
    "qlogis": (special.logit, lambda p: 1 / (p * (1 - p))),
    "gamma": (special.gamma, lambda x: special.gamma(x) * special.digamma(x)),
    "lgamma": (special.gammaln, special.digamma),
    "digamma": (special.digamma, lambda x: special.polygamma(1, x)),
}


def coordinate(value: float, position: int, size: int) -> Tangent:
    """One of `size` coefficients."""
    return Tangent(np.float64(value), np.eye(1, size, position)[0])


@np.errstate(all="ignore")
def tangent(node: Node, look_up: Callable[[str], Tangent]) -> Tangent:
    match node:
        case Name(name):
            return look_up(name)
        case Number(value):
            return Tangent(np.float64(value))
        case Group(inner) | Unary("+", inner):
            return tangent(inner, look_up)
        case Unary("-", operand):
            return _combined("-", Tangent(0.0), tangent(operand, look_up))
        case Chain(operands, operators) if set(operators) <= set("+-*/^"):
            result = tangent(operands[0], look_up)
            for operator, operand in node.links():
                result = _combined(operator, result, tangent(operand, look_up))
            return result
        case Apply(name, [(None, argument)]) if argument and name.removeprefix("np.") in FUNCTIONS:
            function, derivative = FUNCTIONS[name.removeprefix("np.")]
            x = tangent(argument, look_up)
            return Tangent(function(x.value), _scaled(derivative(x.value), x), x.is_constant)
    raise RStyleError(
        f"Can't use {deparse(node)[:200]}. Write a coefficient's name as coef() prints it, in "
        "`backticks` if it has symbols, and combine them with + - * / ^ and functions of one "
        "argument such as exp, log and sqrt."
    )


def _scaled(factor: Any, x: Tangent) -> Any:
    return 0 if x.is_constant else factor * x.gradient


def _combined(operator: str, left: Tangent, right: Tangent) -> Tangent:
    a, b = left.value, right.value
    if operator == "+":
        value, slopes, linear = a + b, (1, 1), True
    elif operator == "-":
        value, slopes, linear = a - b, (1, -1), True
    elif operator == "*":
        value, slopes, linear = a * b, (b, a), left.is_constant or right.is_constant
    elif operator == "/":
        value, slopes, linear = a / b, (1 / b, -a / b**2), right.is_constant
    else:
        value, slopes = a**b, (b * a ** (b - 1), a**b * np.log(a))
        linear = left.is_constant and right.is_constant
    gradient = _scaled(slopes[0], left) + _scaled(slopes[1], right)
    return Tangent(value, gradient, linear and left.is_linear and right.is_linear)


def unknown_coefficient(name: str, known: Mapping[str, Any]) -> RStyleError:
    hint = nearest_or_all(name, known, "Its coefficients are", 20)
    return RStyleError(f"The fit has no coefficient '{name}'.{hint}")
