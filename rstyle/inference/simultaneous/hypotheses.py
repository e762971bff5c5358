"""The hypotheses of `glht`: equations or a matrix in the coefficients, or comparisons of levels."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, nearest_or_all, warn
from rstyle.design.block import Block
from rstyle.design.outcome import Outcome
from rstyle.fit.capabilities import HasCovariance
from rstyle.inference.coefficients.restrictions import read_restrictions
from rstyle.inference.means import families
from rstyle.inference.means.families import averaging
from rstyle.rlang.syntax.deparse import deparse
from rstyle.rlang.syntax.parser import parse

RELATIONS = {"two.sided": "==", "less": ">=", "greater": "<="}  # of the null hypothesis
_TYPES = ("Tukey", "Dunnett", "Sequen", "GrandMean", "AVE", "Changepoint", "Williams", "McDermott")


class Hypotheses(NamedTuple):
    labels: list[str]
    rows: Floats
    rhs: Floats
    alternative: str | None = None  # if the equations say
    terms: Sequence[str] = ()  # of comparisons: each one's factor
    types: Sequence[str] = ()


@dataclass(frozen=True)
class Comparisons:
    factors: dict[str, Any]
    interaction_average: bool


@public
def mcp(factors: Any = None, /, *, interaction_average: bool = False, **named: Any) -> Comparisons:
    """Comparisons among the levels of some factors, for `glht`.

    Each factor gets a family ("Tukey", "Dunnett", "Sequen", "GrandMean", "AVE", "Changepoint",
    "Williams" or "McDermott"), equations in its levels, or coefficients with a row for each
    comparison. A name that is no Python word goes in a dict: mcp({"factor(cyl)": "Tukey"}).
    interaction_average: average over the factors with which it interacts.

    >>> fit = lm("breaks ~ tension", data("warpbreaks"))
    >>> coef(glht(fit, mcp(tension=["M - L = 0", "H - M = 0"])))
         M - L      H - M
    -10.000000  -4.722222
    """
    if not isinstance(factors, dict | None) or not (factors or named):
        raise RStyleError('mcp() needs a factor and its comparisons, as in mcp(group="Tukey").')
    return Comparisons((factors or {}) | named, interaction_average)


def linear_hypotheses(given: Any, names: Sequence[str]) -> Hypotheses:
    if isinstance(given, dict):
        given = pd.DataFrame.from_dict(given, orient="index")
    if isinstance(given, pd.DataFrame) and set(given.columns) != set(names):
        if all(isinstance(column, str) for column in given.columns):
            if unknown := [column for column in given.columns if column not in names]:
                hint = nearest_or_all(unknown[0], names)
                raise RStyleError(f"The hypotheses name '{unknown[0]}', which is unknown.{hint}")
            given = given.reindex(columns=list(names))
        else:
            given = given.set_axis(list(names), axis=1) if given.shape[1] == len(names) else given
    texts = [given] if isinstance(given, str) else given
    if isinstance(texts, list | tuple) and texts and all(isinstance(each, str) for each in texts):
        return _equations(texts, names)
    if isinstance(given, pd.DataFrame):
        rows, rhs = read_restrictions(given.fillna(0), None, names)
        is_named = not isinstance(given.index, pd.RangeIndex)
        return Hypotheses([*map(str, given.index if is_named else given.index + 1)], rows, rhs)
    rows, rhs = read_restrictions(given, None, names)
    return Hypotheses([str(k + 1) for k in range(len(rows))], rows, rhs)


def _equations(texts: Sequence[str], names: Sequence[str]) -> Hypotheses:
    sides = [
        re.fullmatch(r"(.*?)(==|<=|>=|=)([^=A-Za-z]*(?:[eE][-+]?\d+)?\s*)", text) for text in texts
    ]
    if None in sides:
        raise RStyleError(
            f'Can\'t read the hypothesis "{texts[sides.index(None)][:200]}". It needs one of '
            '==, <= and >=, and a number to the right, as in "a - b == 0".'
        )
    lefts, relations, rights = zip(*(side.groups() for side in sides if side), strict=True)
    alternative = _only(k for k, own in RELATIONS.items() for r in relations if own.startswith(r))
    rows, moved = read_restrictions(list(lefts), None, names)
    if moved.any():
        raise RStyleError('Put the constants of a hypothesis on its right, as in "a - b == 1".')
    rhs = read_restrictions([f"x = {right}" for right in rights], None, ["x"])[1]
    return Hypotheses([*map(_spaced, lefts)], rows, rhs, alternative)


def _only(alternatives: Iterable[str | None]) -> str | None:
    if len(stated := set(alternatives) - {None}) > 1:
        raise RStyleError("The hypotheses must all have the same one of ==, <= and >=.")
    return next(iter(stated), None)


def _spaced(text: str) -> str:
    try:
        return deparse(parse(text)).replace("`", "")
    except RStyleError:  # a coefficient's name need not be R's syntax
        return text.strip()


def _family(type: str, levels: Sequence[str], sizes: Floats) -> families.Contrasts:
    """An average of levels is weighted by their sizes."""
    each, upto = np.eye(len(levels)), np.tri(len(levels) - 1, len(levels))
    earlier, later = averaging(upto * sizes), averaging((1 - upto) * sizes)
    match type:
        case "Tukey":
            return families.differences(levels, *np.triu_indices(len(levels), 1), True)
        case "Dunnett":
            return families.against_control(levels, ref=[0])
        case "Sequen":
            return families.consecutive(levels)
        case "GrandMean":
            return list(levels), each - averaging(sizes)
    rows = {
        "AVE": each - averaging((1 - each) * sizes),
        "Changepoint": later - earlier,
        "Williams": later[::-1] - each[0],
        "McDermott": each[1:] - earlier,
    }[type]
    return [f"C {k + 1}" for k in range(len(rows))], rows


def comparisons_of(fit: HasCovariance, wanted: Comparisons) -> Hypotheses:
    frame, terms = fit.frame.in_memory("mcp()"), fit.layout.terms
    shapes = frame.design.shapes
    factors = {
        terms.column_name(v): v for v, *more in terms.members if not more and shapes[v].contrasts
    }
    spellings = {name.replace(".", "_"): name for name in factors} | {n: n for n in factors}
    parts = []
    for given, how in wanted.factors.items():
        if (name := spellings.get(given)) is None:
            hint = nearest_or_all(str(given), factors, "Its factors are")
            raise RStyleError(f"mcp() names '{given}', which is not a factor of the model.{hint}")
        levels = shapes[factors[name]].names
        if isinstance(how, str) and "=" not in how:
            type = choice(name, how, _TYPES)
            codes = frame.arrays[factors[name]][frame.counted].astype(np.intp)
            if not (sizes := np.bincount(codes, minlength=len(levels))).all():
                raise RStyleError(
                    f"The level '{levels[sizes.argmin()]}' of {name} has no weight, so its "
                    "comparisons can't be estimated. Refit without its rows."
                )
            labels, rows = _family(type, levels, sizes.astype(float))
            own = Hypotheses(labels, rows, np.zeros(len(rows)), types=[type])
        else:
            own = linear_hypotheses(how, levels)._replace(types=["User-defined"])
        prefix = f"{name}: " if len(wanted.factors) > 1 else ""
        labels = [prefix + label for label in own.labels]
        rows = own.rows @ _level_effects(fit, factors[name], wanted.interaction_average)
        parts.append(own._replace(labels=labels, rows=rows, terms=[name] * len(labels)))
    texts, matrices, rhs, alternatives, names, types = zip(*parts, strict=True)
    stacked = np.vstack(matrices), np.hstack(rhs), _only(alternatives)
    return Hypotheses([*chain(*texts)], *stacked, [*chain(*names)], [*chain(*types)])


def _level_effects(fit: HasCovariance, factor: int, averages: bool) -> Floats:
    """Levels x parameters: what its own term adds, or all its terms of factors on average."""
    layout, frame = fit.layout, fit.frame.in_memory("mcp()")
    shapes, members, columns = frame.design.shapes, layout.terms.members, fit.parameter_columns
    if len(set(columns[columns >= 0])) < np.count_nonzero(columns >= 0):
        raise RStyleError(
            "The factor has several sets of coefficients in this model. Use emmeans()."
        )
    within = [k for k, term in enumerate(members) if factor in term]
    used = [
        k
        for k in within
        if all(v == factor or (averages and shapes[v].contrasts) for v in members[k])
    ]
    if used != within:
        warn(
            "Covariate interactions found: the levels are compared where the other terms of the "
            "interaction are 0, which might be inappropriate. emmeans() averages over them."
        )
    effects = np.zeros((size := len(shapes[factor].names), len(layout.names)))
    for k in used:
        varied = [factor, *(v for v in members[k] if v != factor)]
        codes = np.indices([len(shapes[v].names) for v in varied]).reshape(len(varied), -1)
        first = np.zeros(codes.shape[1], np.intp)
        arrays = {v: each[first] for v, each in frame.arrays.items()}
        arrays.update(zip(varied, codes, strict=True))
        x = Block(layout, arrays, Outcome(first * 0.0, None), None, slice(0, len(first))).x()
        effects += x.reshape(size, -1, x.shape[1]).mean(axis=1) * (layout.assign == k + 1)
    return effects[:, columns] * (columns >= 0)
