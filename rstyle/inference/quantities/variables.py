"""A model's original variables: what was observed, what is typical, and what a user may give."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError, listing, suggestion
from rstyle.design.alignment import Alignment
from rstyle.design.dataset import Dataset
from rstyle.design.design import WEIGHTS, Design
from rstyle.design.recipes import Input, inputs_of, replay
from rstyle.fit.base import Fit
from rstyle.fit.capabilities import Outcomes
from rstyle.formulas.terms import Terms
from rstyle.printing.numbers import format_number
from rstyle.rlang.digits import respelt
from rstyle.rlang.levels import as_coded, as_factor, codes_among
from rstyle.rlang.library.dates import times_like
from rstyle.rlang.syntax.tree import names_in
from rstyle.rlang.values import Coded, Columns, Factor, Logical, Numeric, Text, Times, Value

Average = Callable[[Floats], Any]

_MOST_LISTED = 40


class Setting(Dataset):
    """Rows whose variables are R vectors already."""

    def __init__(self, values: Mapping[str, Value], size: int) -> None:
        super().__init__(None, "x")
        self.variables, self._rows = dict(values), Alignment(size)

    def is_column(self, name: str) -> bool:
        return name in self.variables

    def column(self, name: str) -> Value:
        return self.variables[name]


def weights_scale_noise(fit: Fit) -> bool:
    return isinstance(fit, Outcomes) and fit.weights_scale_noise


def terms_in_mean(fit: Fit) -> list[Terms]:
    """Those of each design that `expected` takes: not of instruments, say, or of a variance."""
    terms = fit.layout.terms
    return [terms, *terms.others] if len(fit.regressor_names) > len(fit.layout.names) else [terms]


class Variables:
    """The columns from which a design is computed, over the rows of a fit.

    The design is the fit's own, unless a refit has chosen other terms.
    """

    def __init__(self, fit: Fit, design: Design | None = None) -> None:
        self._design = design = design or fit.frame.design
        self._keys = design.explanatory_keys
        keys = [*self._keys, WEIGHTS] if weights_scale_noise(fit) else self._keys
        self._inputs = {
            step.name: step
            for key in keys
            for step in design.recipes[key]
            if isinstance(step, Input)
        }
        self.names = list(self._inputs)
        self._fit = fit

    @functools.cached_property
    def data(self) -> Dataset:
        """The fitted rows that have some weight."""
        needed_by = "A quantity that is averaged over the observed rows"
        frame, data = self._fit.frame.in_memory(needed_by), self._fit.call.data.in_memory(needed_by)
        is_whole = frame.rows.kept is None and not frame.is_weighted
        return data if is_whole else data.take(frame.counted_positions)

    def named(self, given: Any) -> str:
        """The variable that a name means: `class_` is `class`, and `Air_Flow` is `Air.Flow`."""
        text = str(given)
        if text in self._inputs:
            return text
        for name in self.names:
            if text.strip("`").removesuffix("_") in (name, name.strip("()").replace(".", "_")):
                return name
        if text in names_in(self._design.terms.variables[0]):
            raise RStyleError(f"'{text}' is the response. Name a predictor.")
        known = [name.strip("()") for name in self.names]
        raise RStyleError(
            f"'{text}' is not a variable of the model.{suggestion(text, known)} "
            f"Its variables are {listing(known, _MOST_LISTED) or 'none'}."
        )

    def observed(self, name: str) -> Value:
        return replay((self._inputs[name],), self.data)

    def present(self, name: str) -> Value:
        """Without missing values, which a term such as `is.na(x)` lets into the fitted rows."""
        value = self.observed(name)
        missing = value.missing()
        return value.take(~missing) if missing.any() else value

    @functools.cached_property
    def _keys_by_input(self) -> dict[str, list[int | str]]:
        keys: dict[str, list[int | str]] = {}
        for key in self._keys:
            for name in inputs_of(self._design.recipes[key]):
                keys.setdefault(name, []).append(key)
        return keys

    def _uses(self, name: str) -> list[int | str]:
        return self._keys_by_input.get(name, [])

    def _factor_uses(self, name: str) -> list[int]:
        uses = self._uses(name)
        return [
            key for key, shape in self._design.shapes.items() if key in uses and shape.contrasts
        ]

    def only_groups(self, name: str) -> bool:
        """Whether a variable does nothing but say which group a row is in."""
        groups = {each.variable for part in self._design.groups for each in part}
        uses = set(self._uses(name))
        return bool(uses) and uses <= groups - self._design.shapes.keys()

    def factors_of(self, name: str) -> list[str]:
        """The labels of the model's factors that are computed from a variable."""
        return [self._design.label(key) for key in self._factor_uses(name)]

    def as_levels(self, name: str) -> Factor | None:
        """The level of each present value, if the model treats the variable as categories."""
        value = self.present(name)
        if isinstance(value, Coded | Logical):
            return as_factor(value)
        recipes, shapes = self._design.recipes, self._design.shapes
        factors = self._factor_uses(name)
        if not factors:
            return as_factor(value) if self.only_groups(name) else None
        if self._is_only_in_own_factors(name):
            coded = [replay(recipes[key], Setting({name: value}, len(value))) for key in factors]
            return _cells(value, list(map(as_factor, coded)))
        # Beside other uses, as in `factor(cyl) + cyl:wt`, a mean would be no level at all.
        most = max(len(shapes[key].names) for key in factors)
        few = isinstance(value, Numeric | Times) and len(pd.unique(value.values)) <= most
        return as_factor(value) if few else None

    def _is_only_in_own_factors(self, name: str) -> bool:
        uses, recipes = self._uses(name), self._design.recipes
        return self._factor_uses(name) == uses and all(
            inputs_of(recipes[k]) == [name] for k in uses
        )

    def at_level(self, name: str, levels: Factor, level: int) -> Value:
        """One observed value of this level: the middle one, if the level is an interval."""
        members = self.present(name).take(levels.values == level)
        return members.take(members.values.argsort(kind="stable")[[len(members) // 2]])

    def _counts(self, name: str, levels: Factor) -> Ints:
        return levels.counts()

    def typical(self, name: str, fn: Average) -> Value:
        """The mode of categories (the last, in a tie), the median level, or `fn` of numbers."""
        if (levels := self.as_levels(name)) is not None:
            counts = self._counts(name, levels)
            median = counts.cumsum().searchsorted(counts.sum() // 2, "right")
            mode = len(counts) - 1 - counts[::-1].argmax()
            return self.at_level(name, levels, int(median if levels.ordered else mode))
        value = self.present(name)
        if not isinstance(value, Numeric | Times | Columns):
            raise RStyleError(f"'{name}' has no typical value: it is {value.kind}. Give it one.")
        return self._averaged(name, value, fn)

    def _averaged(self, name: str, value: Value, fn: Average) -> Value:
        averages = [_average(fn, name, x) for x in value.values.reshape(len(value), -1).T]
        return replace(value, values=np.reshape(averages, (1, *value.values.shape[1:])))

    def read(self, name: str, value: Value) -> Value:
        """A user's value, or sequence of values, in the type that the variable has."""
        like = self._inputs[name].like
        if not len(value):
            raise RStyleError(f"'{name}' is given no values. Leave it out for a typical one.")
        match like, value:
            case Coded(), Coded() | Numeric() | Logical() | Times():
                return self._known_levels(name, as_coded(value))
            case Numeric(), Coded() if self.as_levels(name) is not None:  # a level, such as "6"
                named = self._known_levels(name, value)
                present = self.present(name)  # its own numbers, which may be long integers
                levels = as_factor(present)
                firsts = np.unique(levels.values, return_index=True)[1]
                return present.take(firsts).pick(codes_among(named, levels.levels, strict=True))
            case Numeric(), Logical():
                return Numeric(value.values)
            case Logical(), Coded():  # a level, "TRUE" or "FALSE"
                known = self._known_levels(name, value).levels
                return Logical(value.lookup([float(level == "TRUE") for level in known], np.nan))
            case Logical(), Numeric() if np.isin(value.values, (0, 1)).all():
                return Logical(value.values)
            case Times(), Text():
                return replace(like, values=times_like(like, value))
            case Columns(), Numeric() if len(value) == len(like.names):
                return replace(like, values=value.values[None])
        return value

    def conformed(self, name: str, value: Value) -> Value:
        """The same, and a factor with its levels in their order."""
        value = self.read(name, value)
        found = replay((self._inputs[name],), Setting({name: value}, len(value)))
        # A variable of integers may be given fractions.
        return value if isinstance(value, Numeric) and isinstance(found, Numeric) else found

    def _known_levels(self, name: str, value: Coded) -> Coded:
        known = as_factor(self.observed(name)).levels
        value = respelt(value, known)
        for code in value.counts().nonzero()[0]:
            if (level := value.levels[code]) not in known:
                raise RStyleError(
                    f"'{name}' has no level '{level}' in the fitted rows."
                    f"{suggestion(level, known)} Its levels are {listing(known, _MOST_LISTED)}."
                )
        return value


def _cells(value: Value, factors: list[Factor]) -> Factor:
    """The groups of values that these factors tell apart, as `I(x > 2) + I(x > 4)` does three."""
    if len(factors) == 1:
        return factors[0]
    finest = max(factors, key=lambda factor: len(factor.levels))
    codes = np.column_stack([factor.values for factor in factors])
    cells = np.unique(codes, axis=0, return_inverse=True)[1].ravel()
    if cells.max() < len(finest.levels) or not isinstance(value, Numeric | Times):
        return finest
    spans = pd.Series(value.values).groupby(cells).agg(["min", "max"]).sort_values("min")

    def spelt(x: float) -> str:
        if isinstance(value, Numeric):
            return format_number(x, 7)
        return as_coded(replace(value, values=np.array([x]))).levels[0]

    lows, highs = (map(spelt, spans[end]) for end in spans)
    names = tuple(a if a == b else f"[{a},{b}]" for a, b in zip(lows, highs, strict=True))
    return Factor(spans.index.argsort()[cells], names)


def _average(fn: Average, name: str, values: Floats) -> float:
    result = fn(values.copy())  # it may sort in place
    if np.size(result) != 1 or not isinstance(number := np.asarray(result).item(), Real):
        raise RStyleError(f"fn= must return one number, but for '{name}' it did not.")
    return float(number)
