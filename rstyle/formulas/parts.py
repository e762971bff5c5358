"""The parts that bars set off in a formula, and its special terms: what a fitter may claim."""

from collections.abc import Sequence
from typing import NamedTuple

from rstyle.core.errors import RStyleError
from rstyle.rlang.syntax.tree import Chain, Node, joined


class Syntax(NamedTuple):
    """What a fitter claims beyond one sum of terms. Whatever it does not claim is refused.

    A special term is named by its function or operator: "Error", "|" and "||" for `(x | g)`, or
    "^" for `a^b`.
    """

    parts: int = 1  # the most, as 2 for `y ~ x | z`
    specials: tuple[tuple[str, ...], ...] = ()  # those that each part may hold
    has_instruments: bool = False  # whether `| w ~ z` may follow the parts
    dot_is_previous: bool = False  # whether a later part's `.` is the part before, not the data

    def specials_in(self, part: int) -> tuple[str, ...]:
        return self.specials[part] if part < len(self.specials) else ()

    def split(self, predictors: Node) -> tuple[list[Node], list[Node]]:
        """The parts; and the two sides of a last `w ~ z`, if there is one."""
        match predictors:
            case Chain([left, instruments], ["~"]) if self.has_instruments and is_divided(left):
                *parts, endogenous = _between_bars(left)
                sides = [endogenous, instruments]
            case _ if self.parts > 1:
                parts, sides = _between_bars(predictors), []
            case _:
                return [predictors], []
        if len(parts) > self.parts:
            raise RStyleError(
                f"The formula has {len(parts)} parts between bars, and this model takes up to "
                f"{self.parts}. For a logical OR, write I(a | b)."
            )
        return parts, sides


PLAIN = Syntax()


def is_divided(node: Node) -> bool:
    return isinstance(node, Chain) and set(node.operators) == {"|"}


def _between_bars(node: Node) -> list[Node]:
    return list(node.operands) if isinstance(node, Chain) and is_divided(node) else [node]


def rejoined(parts: Sequence[Node], sides: Sequence[Node]) -> Node:
    """Undoes `Syntax.split`."""
    left = joined("|", [*parts, *sides[:1]])
    return Chain((left, sides[1]), ("~",)) if sides else left
