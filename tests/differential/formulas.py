"""Random right-hand sides, over the whole algebra of terms."""

from .dice import Dice
from .expressions import ACROSS_ROWS, PLAIN, ROW_BY_ROW, Vocabulary, lines

OFFSETS = lines("log({p}) ; {x}/{x.high} ; 0.5 * {b} ; -{p}/{p.mid}")

# Each @ is a variable, and the same one may turn up again.
_SHAPES = lines("""
@ ; @ ; @ ; @ ; @ ; @ ; @ + @ ; @ + @ ; @:@ ; @ * @ ; @ * @ ; @/@ ; @ %in% @ ; @ + @ %in% @ ; @:@:@
(@ + @)^2 ; (@ + @ + @)^2 ; (@ + @) * @ ; @:(@ + @) ; @/(@ + @) ; (@ + @)/@ ; @/@/@ ; @ * @ * @
@ * @ - @ ; (@ + @ + @)^2 - @:@ ; (@ + @) %in% @ ; @ * (@ - 1) ; (@ + @ - @) ; +@ ; (@ + @:@)^2
@ * @ %in% @ ; @:@/@ ; ((@)) ; @ - (@ - @) ; (@ + @)**2 ; @:(@ + 1) ; (@ + 0):@
""")
_DOTS = lines(". ; . ; . - @ ; . + @:@ ; . - @ + @ ; @ + . ; . * @ ; .:@ ; (.)")
_INTERCEPTS = lines("0 + @ ; @ - 1 ; -1 + @ ; @ + 0 ; 1 + @ ; @ - 0 ; 0 + @ + 1 ; @ + -1")


def random_predictors(dice: Dice, words: Vocabulary) -> str:
    if dice.chance(0.015):
        return dice.pick(["1", "1", "0"])
    long = dice.chance(0.1)
    kinds = dice.pick([[PLAIN], [PLAIN, ROW_BY_ROW], [PLAIN, ROW_BY_ROW, ROW_BY_ROW, ACROSS_ROWS]])
    variables = [words.fill(dice.pick(kinds)) for _ in range(12 if long else 4)]
    shapes = ["@"] * 9 if long else dice.some(_SHAPES, 1, 2)
    if dice.chance(0.08):
        shapes = [dice.pick(_DOTS)]
    shape = " + ".join(shapes)
    if dice.chance(0.2):
        shape = dice.pick(_INTERCEPTS).replace("@", shape)
    first, *others = shape.split("@")
    drawn = variables + [dice.pick(variables) for _ in others]
    text = first + "".join(drawn[dice.pick([i, i, -i - 1])] + rest for i, rest in enumerate(others))
    if dice.chance(0.08):
        text += f" + offset({words.fill(OFFSETS, '0 * y')})"
    return text
