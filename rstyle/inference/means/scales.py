"""The scale of a linear predictor, and the way back through a link and a transformation."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.design.recipes import replay
from rstyle.families.links import LINKS
from rstyle.fit.base import Fit
from rstyle.fit.linear_predictor import LinearPredictor
from rstyle.inference.quantities.variables import Setting
from rstyle.printing.numbers import format_number, signif
from rstyle.rlang.syntax.deparse import deparse
from rstyle.rlang.syntax.tree import Apply, Chain, Group, Name, Node, Number, Unary
from rstyle.rlang.values import Numeric


class Step(NamedTuple):
    """One thing that was done to the response: a link, or "+", "*" or "^" with a constant."""

    name: str
    constant: float = 0

    def undone(self, eta: Floats, centre: Floats) -> tuple[Floats, Floats]:
        """The inverse and its slope. A value stays on the branch on which its `centre` lies."""
        match self:
            case "+", shift:
                return eta - shift, np.ones_like(eta)
            case "*", factor:
                return eta / factor, np.full_like(eta, 1 / factor)
            case "^", power:
                sign = np.copysign(1, eta if power > 0 else centre) if power % 2 == 1 else 1
                size = np.maximum(sign * eta, 0)
                return sign * size ** (1 / power), size ** (1 / power - 1) / power
            case "log", _:
                return np.exp(eta), np.exp(eta)
            case "loglog", _:
                return np.exp(-np.exp(-eta)), np.exp(-eta - np.exp(-eta))
            case "exp", _:
                return np.log(np.maximum(eta, 0)), 1 / eta
            case "asin", _:
                return np.sin(eta.clip(-math.pi / 2, math.pi / 2)), np.cos(eta)
            case "asinh", _:
                return np.sinh(eta), np.cosh(eta)
            case "atanh", _:
                return np.tanh(eta), np.cosh(eta) ** -2
        return LINKS[self.name].linkinv(eta), LINKS[self.name].mu_eta(eta)


_LOG = Step("log")
_STEPS = {  # of each link and function, from the outside in
    **{name: (Step(name),) for name in ("log", "exp", "asin", "asinh", "atanh")},
    **{name: (Step(name),) for name in ("logit", "probit", "cauchit", "cloglog", "loglog")},
    "sqrt": (Step("^", 0.5),),
    "inverse": (Step("^", -1),),
    "1/mu^2": (Step("^", -2),),
    "log2": (Step("*", 1 / math.log(2)), _LOG),
    "log10": (Step("*", 1 / math.log(10)), _LOG),
    "log1p": (_LOG, Step("+", 1)),
    "qlogis": (Step("logit"),),
    "qnorm": (Step("probit"),),
}


@dataclass(frozen=True)
class Scale:
    name: str
    steps: tuple[Step, ...] = ()  # none if the way back is not known
    heading: str = "response"  # of the column of values that were taken back
    inner: "Scale | None" = None  # a transformed response, inside a link

    @classmethod
    def of_link(cls, link: str, heading: str = "response", inner: "Scale | None" = None) -> "Scale":
        return cls(link, _STEPS[link], heading, inner)

    @property
    def full_name(self) -> str:
        return self.name if self.inner is None else f"{self.inner.name}[{self.name}]"

    @np.errstate(all="ignore")
    def back(self, eta: Floats, centre: Floats | None = None) -> tuple[Floats, Floats]:
        """The response and its slope in eta, which may be a bound of an interval about `centre`."""
        slope, centre = np.ones_like(eta), eta if centre is None else centre
        for step in self.steps + (self.inner.steps if self.inner else ()):
            (eta, own), centre = step.undone(eta, centre), step.undone(centre, centre)[0]
            slope = slope * own
        return eta, slope

    def of_differences(self) -> "Scale | None":
        """A difference of logs is the log of a ratio. On other scales it has no way back."""
        if self.inner is not None:
            return None
        if self.steps == _STEPS["logit"] or self.name in ("clr", "log odds ratio"):
            return Scale("log odds ratio", (_LOG,), "odds.ratio")
        if self.steps[-1:] == (_LOG,) and all(step.name in "+*" for step in self.steps[:-1]):
            return Scale(self.name, tuple(s for s in self.steps if s.name != "+"), "ratio")
        return None


def scale_of(fit: LinearPredictor) -> Scale | None:
    family, link = fit.family.name, fit.family.link
    is_share = family in ("binomial", "quasibinomial")
    response = None if is_share else response_scale(fit)
    if link == "identity":
        return response
    heading = "prob" if is_share else "rate" if family.endswith("poisson") else "response"
    return Scale.of_link(link, heading, response if response and response.steps else None)


def response_scale(fit: Fit) -> Scale | None:
    node = _bare(fit.layout.terms.variables[0])
    if isinstance(node, Apply) and node.function == "scale":
        return _standardised(fit, node)
    layers = list(_layers(node))
    # A unit, as in log(y / 1000), is kept.
    while layers and [step.name for step in layers[-1][0]] == ["*"]:
        layers.pop()
    if all(step.name in "+*" for steps, _ in layers for step in steps):
        match fit.layout.terms.variables[0]:
            case Apply("I"):
                return Scale("identity", (Step("*", 1),))
            case Apply(function):
                return Scale(function)
        return None
    name = "mu"
    for _, template in reversed(layers):
        name = template.replace("mu", name)
    name = name.replace(" * ", "*").removesuffix("(mu)" * (name.count("(") == 1))
    return Scale(name, tuple(step for steps, _ in layers for step in steps))


def _standardised(fit: Fit, node: Apply) -> Scale:
    if not isinstance(variable := node.arguments[0].value, Name):
        return Scale("scale")
    ends = Setting({variable.name: Numeric(np.array([0, 1e100]))}, 2)
    shift, far = replay(fit.frame.design.recipes[0], ends).values.ravel()
    factor = (far - shift) / 1e100
    centre, spread = (format_number(signif(x, 3)) for x in (-shift / factor, 1 / factor))
    name = f"scale({centre}, {spread})"
    return Scale(name, (Step("+", shift), Step("*", factor)))


def _bare(node: Node) -> Node:
    match node:
        case Group(inner) | Apply("I", [(_, inner)]) if inner:
            return _bare(inner)
    return node


def _constant(node: Node | None) -> float | None:
    match node and _bare(node):
        case Number(value):
            return value
        case Unary("-", operand) if size := _constant(operand):
            return -size
        case Chain([top, bottom], ["/"]) if (a := _constant(top)) and (b := _constant(bottom)):
            return a / b
    return None


def _layers(node: Node) -> Iterator[tuple[tuple[Step, ...], str]]:
    """Each operation that can be undone, from the outside in, and its text with `mu` inside."""
    match _bare(node):
        case Apply(name, [(_, inner)]) if inner and name.removeprefix("np.") in _STEPS:
            yield _STEPS[name.removeprefix("np.")], f"{name.removeprefix('np.')}(mu)"
        case Apply("log", [(None, inner), (_, base)]) if inner and (c := _constant(base)):
            yield (Step("*", 1 / math.log(c)), _LOG), f"log(mu, {c:g})"
        case Apply("bcPower", [(None, inner), (_, p)]) if inner and (c := _constant(p)) is not None:
            power = Step("*", 1 / (c or 1)), Step("+", -1), Step("^", c)
            yield power if c else (_LOG,), f"bcPower(mu, {c:g})"
        case Unary("-", inner):
            yield (Step("*", -1),), "-mu"
        case Chain(operands, operators) if operators[-1] in ("+", "-", "*", "/", "^"):
            left = Chain(operands[:-1], operators[:-1]) if operators[1:] else operands[0]
            right, operator, mu = operands[-1], operators[-1], Name("mu")
            if c := _constant(right):
                inner, sides = left, (mu, right)
                step = {"-": Step("+", -c), "/": Step("*", 1 / c)}.get(operator, Step(operator, c))
                steps: tuple[Step, ...] = (step,)
            elif (c := _constant(left)) and operator != "^":
                inner, sides = right, (left, mu)  # type: ignore[assignment]
                turned = {"-": (Step("+", c), Step("*", -1)), "/": (Step("*", c), Step("^", -1))}
                steps = turned.get(operator, (Step(operator, c),))
            else:
                return
            yield steps, deparse(Chain(sides, (operator,)))
        case _:
            return
    yield from _layers(inner)
