"""What a test is given, as vectors or as a formula, read into samples without missing values."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rstyle.classical.hypotheses.refusals import constant, require_finite
from rstyle.core.arrays import Floats
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError, listing
from rstyle.design.dataset import Dataset
from rstyle.design.memory_frame import MemoryFrame
from rstyle.formulas.formula import Formula, as_formula, is_formula
from rstyle.formulas.terms import Terms, terms_of
from rstyle.numerics.descriptive import mean
from rstyle.numerics.rank_laws import dot
from rstyle.printing.names import make_unique
from rstyle.printing.numbers import as_character
from rstyle.rlang.arguments import as_numbers, numbers_in, paired
from rstyle.rlang.conversion import is_scalar
from rstyle.rlang.levels import as_factor
from rstyle.rlang.syntax.deparse import deparse
from rstyle.rlang.syntax.parser import parse
from rstyle.rlang.syntax.tree import Apply
from rstyle.rlang.tables import as_pandas
from rstyle.rlang.values import Factor, Numeric, Times, Value

_MOST_SPELT = 12  # numbers of a list that stand for its name


class FormulaArguments(NamedTuple):
    """The arguments that go with a formula."""

    data: Any
    subset: Any
    na_action: str | None

    def formula_in(self, first: Any, second: Any) -> "tuple[Formula, FormulaArguments] | None":
        """The formula, if the first argument is one. The second may then be the data."""
        if not is_formula(first):
            if any(given is not None for given in self):
                raise RStyleError('data=, subset= and na_action= go with a formula, as "y ~ g".')
            return None
        if second is not None and self.data is not None:
            raise RStyleError("A formula takes its variables from data=, so pass no other vector.")
        return as_formula(first), self if second is None else self._replace(data=second)

    def terms_and_variables(self, formula: Formula) -> tuple[Terms, dict[str, Value]]:
        data, caller = Dataset(self.data), Caller()
        data.capture(caller, formula.names, formula.functions)
        if isinstance(self.subset, str):
            data.capture_for(caller, parse(self.subset))
        terms = terms_of(formula, data.column_names)
        chosen = {"subset": self.subset, "na_action": self.na_action}
        frame = data.model_frame(terms, **chosen, read_outcome=None, has_columns=False)
        return terms, variables_in(terms, frame)

    def read(self, formula: Formula) -> dict[str, Value]:
        """The formula's variables by name, on the chosen rows that are complete."""
        return self.terms_and_variables(formula)[1]


def variables_in(terms: Terms, frame: MemoryFrame) -> dict[str, Value]:
    if terms.offsets:
        raise RStyleError("A test takes no offset. Subtract it from the response.")
    used = [0] * terms.has_response + list(terms.predictors)
    return {terms.column_name(v): frame.variables[v] for v in used}


class Samples(NamedTuple):
    values: list[Floats]
    name: str  # what the printout calls the data
    levels: Sequence[str] = ()  # if they are groups
    are_pairs: bool = False  # and then the one sample holds the differences

    def require(self, test: str, fewest: int) -> None:
        """Refuse a sample that has fewer values."""
        names = [f"the group '{level}'" for level in self.levels] or ["x", "y"]
        for name, x in zip(names, self.values, strict=False):
            if len(x) < fewest:
                what = "complete pairs" if self.are_pairs else "observations"
                holder = "the data" if self.are_pairs else name
                raise RStyleError(
                    f"There are too few {what}: {test}() needs {fewest}, and {holder} has {len(x)}."
                )

    def moments(self, test: str) -> tuple[Floats, Floats, Floats]:
        """Each sample's size, mean and sum of squares. Spread at the last bits counts as none."""
        found = []
        for x in self.values:
            centre = mean(x)
            require_finite(test, centre)
            squares = dot(centred := x - centre, centred)
            require_finite(test, squares)
            found.append((len(x), centre, squares * (squares > len(x) * 1e-30 * centre * centre)))
        sizes, means, sums = np.array(found).T
        return sizes, means, sums


def called(given: Any, otherwise: str) -> str:
    """What R would print for an argument: its variable, its own name, or a few numbers."""
    if isinstance(given, int | float | np.number):
        return as_character(float(given))
    own = Caller().name_of(given) or getattr(given, "name", None)
    if isinstance(own, str) and own:
        return own
    is_short = isinstance(given, list | tuple) and len(given) <= _MOST_SPELT
    if is_short and all(isinstance(x, int | float) and x == x for x in given):
        return f"c({', '.join(as_character(float(x)) for x in given)})"
    return otherwise


def both_called(x: Any, y: Any, second: str = "y") -> str:
    return f"{called(x, 'x')} and {called(y, second)}"


def _samples_of(vectors: Mapping[str, Any]) -> list[Floats]:
    """The numbers of vectors that are to be compared, without the missing."""
    values = {name: _value_of(given, name) for name, given in vectors.items()}
    return [x[~gaps] if (gaps := np.isnan(x)).any() else x for x in _in_one_unit(values)]


def _value_of(given: Any, name: str) -> Value:
    is_plain = (
        isinstance(given, pd.Series | np.ndarray) and given.ndim == 1 and given.dtype == float
    )
    return Numeric(as_numbers(given, name)) if is_plain else paired({name: given})[1][0]


def _in_one_unit(values: Mapping[str, Value]) -> list[Floats]:
    """Whole days count as days and other times as seconds, so a mixture needs converting."""
    times = [value for value in values.values() if isinstance(value, Times)]
    if times and (len(times) < len(values) or len({each.span for each in times}) > 1):
        raise RStyleError(
            f"Dates, durations and plain numbers can't be compared, and {' and '.join(values)} "
            "are not of one kind."
        )
    if len({each.unit for each in times}) > 1:
        return [each.counted_in("seconds") for each in times]
    return [numbers_in(value, name) for name, value in values.items()]


def complete(vectors: Mapping[str, Any]) -> list[Value]:
    """Vectors of one length, on the rows where none is missing."""
    values = paired(vectors)[1]
    missing = np.logical_or.reduce([value.missing() for value in values])
    return [value.take(~missing) for value in values] if missing.any() else values


def split(y: Floats, groups: Factor, name: str) -> Samples:
    """The values at each level. No group may be missing."""
    codes = groups.values.astype(np.min_scalar_type(len(groups.levels)))  # which sorts in one pass
    order, every = codes.argsort(kind="stable"), np.arange(len(groups.levels), dtype=codes.dtype)
    y, ends = y.take(order), codes.searchsorted(every, "right", order).tolist()
    return Samples([y[a:b] for a, b in zip([0, *ends], ends, strict=False)], name, groups.levels)


def groups_in(variables: Mapping[str, Value], name: str) -> Samples:
    """The first variable, split by each combination of the others that occurs."""
    (label, y), *others = variables.items()
    groups, *more = (as_factor(value) for _, value in others)
    for other in more:
        width = len(other.levels)
        used, codes = np.unique(groups.values * np.int64(width) + other.values, return_inverse=True)
        levels = (f"{groups.levels[k // width]}:{other.levels[k % width]}" for k in used.tolist())
        groups = Factor(codes, tuple(levels))
    return split(numbers_in(y, label), groups, name)


def _by_one_factor(test: str, formula: Formula, variables: Mapping[str, Value]) -> Samples:
    if formula.response is None or len(variables) != 2:
        raise RStyleError(
            f'{test}() needs a response and one grouping, as in "y ~ g", not "{formula.text}".'
        )
    return groups_in(variables, " by ".join(variables))


def several_samples(test: str, x: Any, g: Any, rows: FormulaArguments) -> Samples:
    """From `y ~ g`, from values and their groups, or from a list, dict or frame of samples."""
    if found := rows.formula_in(x, g):
        return at_least_two(test, _by_one_factor(test, found[0], found[1].read(found[0])))
    if g is not None:
        variables = dict(zip("xg", complete({"x": x, "g": g}), strict=True))
        return at_least_two(test, groups_in(variables, both_called(x, g, "g")))
    if isinstance(whole := as_pandas(x), pd.DataFrame | Mapping):
        named = list(whole.items())
    elif isinstance(x, list | tuple) and not any(map(is_scalar, x)):
        named = list(enumerate(x, 1))
    else:
        raise RStyleError(f'{test}() needs the groups too: pass g=, or a formula, as "y ~ g".')
    told = (f"the sample '{name}'" for name in make_unique([str(name) for name, _ in named]))
    values = _samples_of(dict(zip(told, (given for _, given in named), strict=True)))
    return at_least_two(test, Samples(values, called(x, "x"), [str(name) for name, _ in named]))


def at_least_two(test: str, samples: Samples) -> Samples:
    if len(samples.values) < 2:
        raise RStyleError(f"{test}() needs at least 2 groups, but has {len(samples.values)}.")
    samples.require(test, 1)
    return samples


def one_or_two_samples(
    test: str, x: Any, y: Any, rows: FormulaArguments, are_pairs: bool = False
) -> Samples:
    """From vectors, or from `y ~ g`, `y ~ 1` or `Pair(a, b) ~ 1`. Pairs give their differences."""
    if found := rows.formula_in(x, y):
        return _of_formula(test, *found, are_pairs)
    if y is None:
        if are_pairs:
            raise RStyleError(f"A paired {test}() needs y as well as x.")
        return Samples(_samples_of({"x": x}), called(x, "x"))
    if not are_pairs:
        return Samples(_samples_of({"x": x, "y": y}), both_called(x, y))
    pair = dict(zip("xy", complete({"x": x, "y": y}), strict=True))
    return _differences(test, pair, both_called(x, y))


def _differences(test: str, pair: Mapping[str, Value], name: str) -> Samples:
    first, second = _in_one_unit(pair)
    require_finite(test, first[first == second])
    return Samples([first - second], name, are_pairs=True)


def _of_formula(test: str, formula: Formula, rows: FormulaArguments, are_pairs: bool) -> Samples:
    response = formula.response
    if isinstance(response, Apply) and response.function == "Pair":
        if len(response.arguments) != 2 or deparse(formula.predictors) != "1":
            raise RStyleError('Pairs are written "Pair(a, b) ~ 1".')
        # As two variables, since the columns of a matrix would lose their units of time.
        first, second = (
            replace(response, function="I", arguments=(a,)) for a in response.arguments
        )
        pair = rows.read(replace(formula, response=first, predictors=second))
        if len(pair) != 2:
            raise constant(test, "The differences are")
        return _differences(test, pair, deparse(response))
    if are_pairs:
        raise RStyleError(
            "paired=True can't go with a formula, which does not say which rows are pairs. "
            'Pass two vectors or, with a column for each, write "Pair(a, b) ~ 1".'
        )
    variables = rows.read(formula)
    if response is not None and len(variables) == 1:
        ((name, value),) = variables.items()
        return Samples([numbers_in(value, name)], name)
    samples = _by_one_factor(test, formula, variables)
    if len(samples.levels) != 2:
        raise RStyleError(
            f"{test}() compares exactly 2 levels, but {list(variables)[1]} has "
            f"{len(samples.levels)}: {listing(samples.levels)}."
            + " Choose two with subset=."
            * (len(samples.levels) > 2)
        )
    return samples
