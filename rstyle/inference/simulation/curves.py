"""A simulation's draws beside the values that gave them, as its plots need them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rstyle.core.arguments import as_list, positions_among
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.inference.simulation.results import for_category
from rstyle.inference.simulation.scenario import Scenario
from rstyle.printing.numbers import format_number
from rstyle.rlang.conversion import label_of
from rstyle.rlang.levels import as_coded
from rstyle.rlang.values import Columns, Factor, Numeric, Opaque, Value

if TYPE_CHECKING:
    from rstyle.inference.simulation.sim import Simulation

LABELS = {
    "ev": "E(Y|X)",
    "pv": "Y|X",
    "fd": "E(Y|X1) − E(Y|X)",
    "rr": "P(Y=1|X1) / P(Y=1|X)",
}
NO_EFFECT = {"fd": 0.0, "rr": 1.0}
_MOST_CATEGORIES = 12
_MOST_NAMED = 3  # variables in one entry of a legend


class Side(NamedTuple):
    """Some scenarios of `x` or of `x1`."""

    name: str
    values: dict[str, Value]
    draws: Floats  # draws x scenarios

    def take(self, rows: Any) -> "Side":
        values = {name: value.take(rows) for name, value in self.values.items()}
        return Side(self.name, values, self.draws[:, rows])

    def distinct(self, name: str) -> int:
        return len(np.unique(self.values[name].values)) if name in self.values else 0


def axis_label(qi: str, category: str | None) -> str:
    if qi == "pv" and category is not None:
        return f"I(Y={category})|X"  # 1 for that category, and 0 for the others
    return for_category(LABELS[qi], category)


def sides_of(s: "Simulation", qi: str, category: str | None = None) -> list[Side]:
    """The draws of a quantity: for `x` and `x1`, or for their contrast."""
    quantities = s.qi if category is None else s.qi.by_category()[category]
    draws, _ = quantities.draws(qi)
    first = Side("X", _values(s, s.x), draws)
    if s.x1 is None:
        return [first]
    if qi not in NO_EFFECT:
        return [first, Side("X1", _values(s, s.x1), quantities.draws(f"{qi}1")[0])]
    both = [first, Side("X1", _values(s, s.x1), draws)]
    # What ranges in either scenario tells the contrasts apart; if in both, x's values do.
    ranging = {n: v for rows in both[::-1] for n, v in rows.values.items() if rows.distinct(n) > 1}
    return [Side("X1 against X", ranging, draws)]


def _values(s: "Simulation", scenario: Scenario) -> dict[str, Value]:
    if scenario.variables is None:
        return dict(zip(scenario.names, map(Numeric, scenario.x.T), strict=True))
    given = {name: scenario.variables[name] for name in s.fit.frame.design.inputs}
    return {name: v for name, v in given.items() if not isinstance(v, Columns | Opaque)}


def in_category(s: "Simulation", side: Side, category: str) -> Side:
    """With the response among its values, so that a legend names the category."""
    fixed = Factor(np.zeros(side.draws.shape[1], np.intp), (category,))
    return side._replace(values={s.fit.layout.terms.column_name(0): fixed, **side.values})


def legend_labels(curves: Sequence[Side]) -> list[str]:
    """The values that set each curve apart, such as "sex = man"; failing that, "X" and "X1"."""
    fixed = [name for name in curves[0].values if all(c.distinct(name) == 1 for c in curves)]
    texts = {name: [_text(curve.values[name]) for curve in curves] for name in fixed}
    telling = [name for name in fixed if len(set(texts[name])) > 1]
    labels = [", ".join(f"{n} = {texts[n][i]}" for n in telling) for i in range(len(curves))]
    if 0 < len(telling) <= _MOST_NAMED and len(set(labels)) == len(labels):
        return labels
    repeated = len({curve.name for curve in curves}) < len(curves)
    return [f"{c.name} ({i})" if repeated else c.name for i, c in enumerate(curves, 1)]


def _text(value: Value) -> str:
    if isinstance(value, Numeric):
        return format_number(float(value.values[0]), 4)
    coded = as_coded(value)
    return coded.levels[coded.values[0]]


def chosen_categories(s: "Simulation", given: Any) -> list[str | None]:
    """None stands for a response that has no categories."""
    categories = s.qi.categories
    if given is not None and not categories:
        raise RStyleError("category= is for a response of several categories.")
    if given is not None:  # a number is a category's name, as in factor(gear), and no position
        given = list(map(label_of, as_list(given)))
    chosen = positions_among("category", given, categories)
    if categories and not len(chosen):
        raise RStyleError("category= is empty. Name a category, or leave it out to show them all.")
    if len(chosen) > _MOST_CATEGORIES:
        raise RStyleError(
            f"A plot has room for {_MOST_CATEGORIES} categories. Choose some with category=."
        )
    return [categories[k] for k in chosen] or [None]
