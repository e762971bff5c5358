"""Linear restrictions L b = c on the coefficients: reading them, and writing them out."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.inference.coefficients.derivatives import (
    Tangent,
    coordinate,
    tangent,
    unknown_coefficient,
)
from rstyle.printing.numbers import as_character
from rstyle.rlang.syntax.parser import parse

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


def read_restrictions(given: Any, rhs: Any, names: Sequence[str]) -> tuple[Floats, Floats]:
    """L and c, from equations as text or from a matrix."""
    if isinstance(given, pd.Series | pd.DataFrame) and set(given.keys()) == set(names):
        given = given[list(names)]
    rows = np.atleast_1d(np.array(given, dtype=object))
    if rows.ndim == 1 and len(rows) and all(isinstance(row, str) for row in rows):
        equations = np.array([_equation(text, names) for text in rows])
        combinations, constants = equations[:, :-1], equations[:, -1]
        if rhs is not None and any("=" in _marked(text, names) for text in rows):
            raise RStyleError("Give the right-hand side after '=' or as rhs=, but not both.")
    else:
        combinations = np.atleast_2d(_numbers(rows))
        constants = np.zeros(len(combinations))
    if combinations.shape[1:] != (len(names),) or not combinations.size:
        raise RStyleError(
            'The hypothesis must be equations such as "a = b", or a matrix with a column for '
            f"each of the {len(names)} coefficients."
        )
    if rhs is not None:
        values = _numbers(rhs).ravel()
        if len(values) not in (1, len(constants)):
            raise RStyleError(f"rhs= must be one number for each of {len(constants)} hypotheses.")
        constants = constants + values
    if not (np.isfinite(combinations).all() and np.isfinite(constants).all()):
        raise RStyleError("The hypothesis and rhs= must hold finite numbers.")
    return combinations, constants


def eliminated(combinations: Floats, constants: Floats, errors: Floats) -> tuple[Floats, Floats]:
    """The same hypothesis in echelon form. Each row's largest share of the variance is taken out
    of the later rows, where it would drown coefficients that are in smaller units."""
    rows = np.column_stack([combinations, constants])
    scale = np.where(errors > 0, errors, 1)
    for i, row in enumerate(rows):
        if not row[:-1].any():
            raise RStyleError("A hypothesis is empty, or follows from the others. Leave it out.")
        pivot = np.abs(row[:-1] * scale).argmax()
        later = i + 1 + rows[i + 1 :, pivot].nonzero()[0]
        taken = np.outer(rows[later, pivot] / row[pivot], row)
        left = rows[later] - taken
        rows[later] = np.where(abs(left) > 1e-13 * abs(taken), left, 0)
    return rows[:, :-1], rows[:, -1]


def _numbers(given: Any) -> Floats:
    try:
        return np.array(given, dtype=float)
    except (TypeError, ValueError):
        return np.array(np.nan)


def _marked(text: str, names: Sequence[str]) -> str:
    """The text as an R expression: a coefficient becomes `#position`, and "2 x" becomes "2 * x".

    Names such as `x:gb` and `g>10` are not R's syntax, so they are found first, longest first.
    """
    # Spaces are free in a name, as they are between names.
    spellings = {"".join(name.split()): j for j, name in enumerate(names)}
    spellings = {f"`{name.replace('`', '')}`": j for name, j in spellings.items()} | spellings
    exact = {name: j for j, name in enumerate(names)}
    squeezed = "".join(text.split())
    present = sorted((name for name in spellings if name in squeezed), key=len, reverse=True)
    any_name = "|".join(r"\s*".join(map(re.escape, name)) for name in present) or "(?!)"
    # The number is taken whole, so that the `e` of 1e-2 is never a coefficient.
    piece = re.compile(rf"(?:((?>{_NUMBER}))\s*)??({any_name})(?![\w.(])|{_NUMBER}|[\w.]+")

    def mark(match: re.Match[str]) -> str:
        factor, name = match.groups()
        if name is None:
            return match.group()
        position = exact.get(name, spellings["".join(name.split())])
        if names.count(names[position]) > 1:
            raise RStyleError(f"Two coefficients are named '{name}'. Give a matrix instead.")
        return f"{factor} * `#{position}`" if factor else f"`#{position}`"

    return piece.sub(mark, text)


def _equation(text: str, names: Sequence[str]) -> Floats:
    """A row of L, then its entry of c."""

    def look_up(name: str) -> Tangent:
        if not (name.startswith("#") and name[1:].isdecimal() and int(name[1:]) < len(names)):
            raise unknown_coefficient(name, dict.fromkeys(names))
        return coordinate(0, int(name[1:]), len(names))

    left, *right = re.split("==?", _marked(text, names), maxsplit=1)
    try:
        sides = [tangent(parse(side), look_up) for side in (left, *(right or ["0"]))]
    except RStyleError as error:
        cause = str(error)
        if not cause.startswith("The fit has no"):
            cause = 'Write one equation, such as "2*a - b = 1", with the names that coef() prints.'
        raise RStyleError(f'Can\'t read the hypothesis "{text[:200]}". {cause}') from None
    if not all(side.is_linear for side in sides):
        raise RStyleError(f'The hypothesis "{text}" is not linear. Use deltaMethod(..., rhs=).')
    with np.errstate(all="ignore"):
        row = np.zeros(len(names)) + sides[0].gradient - sides[1].gradient
        return np.append(row, sides[1].value - sides[0].value)


def equation_text(row: Floats, constant: float, names: Sequence[str]) -> str:
    """One restriction, spaced as car prints it."""
    text = ""
    for j in row.nonzero()[0].tolist():
        sign = " - " if row[j] < 0 else "  + " if text else ""
        size = as_character(abs(row[j]))
        text += sign + (names[j] if size == "1" else f"{size} {names[j]}")
    return f"{text.strip()} = {'- ' if constant < 0 else ''}{as_character(abs(constant))}"
