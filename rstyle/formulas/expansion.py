"""The algebra of `+ - * : / ^ %in%` on sets of variables."""

from collections.abc import Collection, Iterable

from rstyle.core.errors import RStyleError
from rstyle.rlang.syntax.deparse import deparse
from rstyle.rlang.syntax.tree import (
    Apply,
    Chain,
    Group,
    Keyword,
    Name,
    Node,
    Number,
    String,
    Subscript,
    Unary,
    joined,
)

ONE_TILDE = "A formula has one '~', between the response and the predictors."
MAX_TERMS = 50_000
_MAX_STEPS = 1_000_000
_STEPS_A_VARIABLE = 8
_OPERATORS = {"+", "-", "*", ":", "/", "^", "%in%"}
_INTERCEPT_MARKS: dict[Node, bool] = {
    **{Number(value, integer): bool(value) for value in (0, 1) for integer in (False, True)},
    Keyword("FALSE"): False,
    Keyword("TRUE"): True,
}

Term = frozenset[int]  # positions among the variables
TermSet = dict[Term, None]  # a set that keeps its order


def is_offset(node: Node) -> bool:
    return isinstance(node, Apply) and node.function in ("offset", "stats::offset")


class DotPower(Chain):
    """`.^2` with its dot filled in. It asks for interactions, even of a single term."""


def ungrouped(node: Node) -> Node:
    return ungrouped(node.inner) if isinstance(node, Group) else node


class Expansion:
    """Expands a right-hand side, noting its variables and what it says of the intercept."""

    def __init__(self, specials: Collection[str] = ()) -> None:
        self._specials = specials
        self.variables: list[Node] = []
        self._positions: dict[Node, int] = {}
        self.intercept = True
        self.cautions: list[str] = []
        self._steps = 0

    def position(self, variable: Node) -> int:
        position = self._positions.setdefault(variable, len(self.variables))
        if position == len(self.variables):
            self.variables.append(variable)
        return position

    def _spend(self, steps: int) -> None:
        """Count work against the limit: terms that merge or cancel take time, yet leave few."""
        self._steps += steps
        if self._steps > _MAX_STEPS:
            raise _too_many_terms()

    def is_special(self, node: Node) -> bool:
        """Whether this is a term that the fitter reads itself."""
        if isinstance(node, Apply):
            return node.function in self._specials
        if not isinstance(node, Chain) or node.operators[0] not in self._specials:
            return False
        is_power = node.operators[0] == "^"
        return all(map(_is_variable, crossed_in(node))) if is_power else len(node.operands) == 2

    def expand(self, node: Node, adding: bool = True) -> TermSet:
        match node:
            case _ if self._specials and self.is_special(node):
                return {frozenset([self.position(node)]): None}
            case Group(inner) | Unary("+", inner):
                return self.expand(inner, adding)
            case Unary("-", inner):
                return self._remove({}, self.expand(inner, not adding))
            case Chain([base, _], ["^"]):
                return self._power(self.expand(base, adding), node)
            case Chain(operands, operators) if _OPERATORS.issuperset(operators):
                terms = self.expand(operands[0], adding)
                for operator, operand in node.links():
                    right = self.expand(operand, adding != (operator == "-"))
                    terms = _within_limit(self._combine(terms, operator, right))
                return terms
            case Keyword("NULL"):
                return {}
            case Number() | Keyword() if node in _INTERCEPT_MARKS:
                self.intercept = _INTERCEPT_MARKS[node] == adding
                return {}
        _require_variable(node)
        self._spend(_STEPS_A_VARIABLE)
        return {frozenset([self.position(node)]): None}

    def _combine(self, left: TermSet, operator: str, right: TermSet) -> TermSet:
        if operator == "+":
            left.update(right)
            return left
        if operator == "-":
            return self._remove(left, right)
        self._spend(len(left))
        if right and not left and operator != "%in%":
            self.cautions.append(f"No term stands left of '{operator}', so its right is dropped.")
            return {}
        if operator == ":":
            return self._cross(left, right)
        if operator == "*":
            return left | right | self._cross(left, right)
        if operator == "/":
            return left | self._cross([frozenset[int]().union(*left)], right)
        return self._cross(left, [frozenset[int]().union(*right)])

    def _remove(self, terms: TermSet, unwanted: TermSet) -> TermSet:
        for term in unwanted:
            if term not in terms and len(term) == 1 and is_offset(self.variables[min(term)]):
                raise RStyleError(
                    f"There is no {deparse(self.variables[min(term)])} to remove. To subtract an "
                    "offset, put the minus inside it, around the whole: + offset(-(...))."
                )
            terms.pop(term, None)
        return terms

    def _cross(self, left: Iterable[Term], right: TermSet | list[Term]) -> TermSet:
        crossed: TermSet = {}
        longest = max(map(len, right), default=0)
        for first in left:
            self._spend(1 + len(right) * (1 + (len(first) + longest) // 16))
            crossed.update({first | second: None for second in right})
            _within_limit(crossed)
        return crossed

    def _power(self, terms: TermSet, power: Chain) -> TermSet:
        base, exponent = power.operands
        is_arithmetic = not (isinstance(power, DotPower) or _is_algebra(ungrouped(base)))
        if not isinstance(exponent, Number) or not exponent.value >= 2:
            raise RStyleError(
                "In a formula, '^' crosses terms, and takes a number from 2 up."
                + (f" For a power, write I({deparse(power)})." if is_arithmetic else "")
            )
        if len(terms) == 1 and is_arithmetic:
            written = deparse(power)
            self.cautions.append(
                f"In a formula, {written} is just {deparse(base)}. For a power, write I({written})."
            )
        crossed = terms
        for _ in range(int(min(exponent.value, len(terms) + 1)) - 1):
            crossed = self._cross(terms, crossed)
        return crossed


def crossed_in(node: Node) -> list[Node]:
    """The variables of `a:b` or `a^b`."""
    if isinstance(node, Chain) and node.operators[0] in (":", "^"):
        return [variable for operand in node.operands for variable in crossed_in(operand)]
    return [node]


def _is_variable(node: Node) -> bool:
    return isinstance(node, Name | Apply | Subscript)


def _is_algebra(node: Node) -> bool:
    return isinstance(node, Chain) and _OPERATORS.issuperset(node.operators)


def _require_variable(node: Node) -> None:
    match node:
        case String(name):
            way_out = f"For a column, write {deparse(Name(name))}."
        case Number() | Keyword():
            way_out = "Only 0 and 1 stand alone; arithmetic goes inside I(), as in I(2 * x)."
        case Chain(_, ["~", *_]) | Unary("~"):
            way_out = ONE_TILDE
        case Chain(operands, ["|" | "||", *_]):
            way_out = _instead_of_bar(operands)
        case _:
            return
    raise RStyleError(f"{deparse(node)[:200]} can't be a term of a formula. {way_out}")


def _instead_of_bar(operands: tuple[Node, ...]) -> str:
    """R's `lm` reads a bar as OR, which whoever knows fixest, lme4 or ivreg does not mean."""
    sides = list(map(ungrouped, operands))
    has_terms = any(_is_algebra(side) or isinstance(side, Number) for side in sides)
    either = "a | b" if has_terms else deparse(joined("|", operands))
    group = deparse(sides[1]) if len(sides) == 2 and isinstance(sides[1], Name) else "group"
    return (
        "A bar for groups, random effects or instruments is not supported here. For random "
        f"effects, use lmer(), as with + (1 | {group}). For a fixed intercept in each group, use "
        f"feols(), as with y ~ x | {group}, or add + factor({group}). For instruments, use "
        f"ivreg(), as with y ~ w | z. For a logical OR, write I({either})."
    )


def _within_limit(terms: TermSet) -> TermSet:
    if len(terms) > MAX_TERMS:
        raise _too_many_terms()
    return terms


def _too_many_terms() -> RStyleError:
    return RStyleError(
        f"The formula expands past the limit of {MAX_TERMS:,} terms, or of {_MAX_STEPS:,} "
        "steps on the way. Cross fewer variables, or use a lower power."
    )
