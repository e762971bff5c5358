"""Curves that find their own start, by a search over the parameters that are not linear."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rstyle.core.arguments import public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.rlang.syntax.deparse import deparse
from rstyle.rlang.syntax.parser import parse
from rstyle.rlang.syntax.tree import Apply, Argument, Chain, Group, Name, Node, Unary

_MOST_ROWS = 200  # that a search looks at
_MULTIPLES = np.geomspace(0.01, 1000, 26)


@public
def SSlogis(input: Any, Asym: Any, xmid: Any, scal: Any) -> Any:
    """The self-starting logistic curve for `nls`: Asym / (1 + exp((xmid - input) / scal)).

    As the whole right side of a formula, it needs no start.

    >>> coef(nls("density ~ SSlogis(log(conc), Asym, xmid, scal)", data("DNase"))).round(3)
     Asym  xmid  scal
    2.485 1.518 1.098
    """
    with np.errstate(over="ignore"):
        return Asym / (1 + np.exp(np.subtract(xmid, input) / scal))


@public
def SSmicmen(input: Any, Vm: Any, K: Any) -> Any:
    """The self-starting Michaelis-Menten curve for `nls`: Vm input / (K + input).

    As the whole right side of a formula, it needs no start.

    >>> coef(nls("rate ~ SSmicmen(conc, Vm, K)", data("Puromycin"))).round(2)
        Vm      K
    190.81   0.06
    """
    return np.multiply(Vm, input) / np.add(K, input)


@public
def SSasymp(input: Any, Asym: Any, R0: Any, lrc: Any) -> Any:
    """The self-starting asymptotic curve for `nls`: Asym + (R0 - Asym) exp(-exp(lrc) input).

    As the whole right side of a formula, it needs no start.

    >>> coef(nls("height ~ SSasymp(age, Asym, R0, lrc)", data("Loblolly"))).round(2)
      Asym     R0    lrc
    102.26  -8.53  -3.25
    """
    return Asym + np.subtract(R0, Asym) * np.exp(np.multiply(-np.exp(lrc), input))


def _best(shapes: Floats, y: Floats) -> tuple[int, float]:
    """Which row of `shapes` has a multiple that comes nearest to y, and that multiple."""
    products = shapes @ y
    slopes = products / np.einsum("ij,ij->i", shapes, shapes)
    gains = slopes * products
    best = int(np.where(np.isfinite(gains), gains, -1).argmax())
    return best, slopes[best]


def _logistic_start(x: Floats, y: Floats) -> list[float]:
    middles = np.append(x[:: max(len(x) // 8, 1)], x[0] + (x[-1] - x[0]) * np.linspace(0, 1.5, 7))
    scales = (x[-1] - x[0]) / np.array([1, 3, 8, 20, 60, -1, -3, -8, -20, -60])
    xmid, scal = np.repeat(middles, len(scales)), np.tile(scales, len(middles))
    best, height = _best(SSlogis(x, 1, xmid[:, None], scal[:, None]), y)
    return [height, xmid[best], scal[best]]


def _michaelis_menten_start(x: Floats, y: Floats) -> list[float]:
    halves = np.abs(x).max() / _MULTIPLES
    best, height = _best(SSmicmen(x, 1, halves[:, None]), y)
    return [height, halves[best]]


def _asymptotic_start(x: Floats, y: Floats) -> list[float]:
    rates = _MULTIPLES / (x[-1] - x[0])
    shapes = np.exp(-rates[:, None] * x)
    centres = shapes.mean(axis=1)
    best, drop = _best(shapes - centres[:, None], y - y.mean())
    asymptote = y.mean() - drop * centres[best]
    return [asymptote, asymptote + drop, np.log(rates[best])]


_CURVES = {
    "SSlogis": (
        ("input", "Asym", "xmid", "scal"),
        "{1} * plogis(({0} - {2})/{3})",
        _logistic_start,
    ),
    "SSmicmen": (("input", "Vm", "K"), "{1} * {0}/({2} + {0})", _michaelis_menten_start),
    "SSasymp": (
        ("input", "Asym", "R0", "lrc"),
        "{2} - ({1} - {2}) * expm1(-exp({3}) * {0})",
        _asymptotic_start,
    ),
}


class SelfStarter(NamedTuple):
    arguments: list[Node]  # the input, and then the parameters
    template: str
    search: Callable[[Floats, Floats], list[float]]

    def written_out(self) -> Node:
        return _filled(parse(self.template.replace("{", "`").replace("}", "`")), self.arguments)

    def start(self, x: Floats, y: Floats) -> Floats:
        finite = np.isfinite(x)
        x, y = (each[finite][:: max(len(x) // (50 * _MOST_ROWS), 1)] for each in (x, y))
        if len(np.unique(x)) < (size := len(self.arguments) - 1):
            raise RStyleError(
                f"This curve has {size} parameters, so {deparse(self.arguments[0])} must have at "
                f"least {size} distinct values."
            )
        order = x.argsort()
        edges = np.linspace(0, len(x), min(len(x), _MOST_ROWS) + 1).astype(int)
        x, y = (np.add.reduceat(each[order], edges[:-1]) / np.diff(edges) for each in (x, y))
        return np.array(self.search(x, y))


def _filled(node: Node, arguments: list[Node]) -> Node:
    """With an argument for each name, which is its position."""
    match node:
        case Name(position):
            return arguments[int(position)]
        case Group(inner):
            return Group(_filled(inner, arguments))
        case Unary(sign, operand):
            return Unary(sign, _filled(operand, arguments))
        case Chain(operands, operators):
            return Chain(tuple(_filled(each, arguments) for each in operands), operators)
        case Apply(function, [(_, operand)]) if operand:
            return Apply(function, (Argument(None, _filled(operand, arguments)),))
    return node


def self_starter(node: Node) -> SelfStarter | None:
    if (
        not isinstance(node, Apply)
        or (name := node.function.removeprefix("stats::")) not in _CURVES
    ):
        return None
    wanted, template, search = _CURVES[name]
    given = {keyword: value for keyword, value in node.arguments if keyword}
    unnamed = [value for keyword, value in node.arguments if not keyword]
    given |= zip([each for each in wanted if each not in given], unnamed, strict=False)
    arguments = [value for each in wanted if (value := given.get(each))]
    if not len(arguments) == len(node.arguments) == len(wanted):
        raise RStyleError(f"Write {name}({', '.join(wanted)}), with your own names.")
    return SelfStarter(arguments, template, search)
