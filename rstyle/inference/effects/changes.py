"""`variables=`: which variables change, and between which values."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from rstyle.core.arguments import as_list, choice, number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, warn
from rstyle.design.recipes import inputs_of
from rstyle.fit.base import Fit
from rstyle.inference.effects.averages import Averages, Steps
from rstyle.inference.quantities.variables import Variables, terms_in_mean
from rstyle.printing.numbers import as_character
from rstyle.rlang.conversion import is_scalar, to_value
from rstyle.rlang.levels import as_coded, as_factor
from rstyle.rlang.values import Factor, Numeric, Times, Value

SLOPES = {"dydx": "dY/dX", "eyex": "eY/eX", "eydx": "eY/dX", "dyex": "dY/eX"}


class Comparison(NamedTuple):
    of: Callable[[Floats, Floats], Floats]  # the higher setting's mean, and the lower's
    label: str
    label_of_means: str | None = None


COMPARISONS = {
    "difference": Comparison(np.subtract, "{} - {}"),
    "ratio": Comparison(np.divide, "{} / {}", "mean({}) / mean({})"),
    "lnratio": Comparison(lambda a, b: np.log(a / b), "ln({} / {})", "ln(mean({}) / mean({}))"),
    "lnor": Comparison(lambda a, b: special.logit(a) - special.logit(b), "ln(odds({}) / odds({}))"),
    "lift": Comparison(lambda a, b: a / b - 1, "lift({}, {})"),
}

# Which of n things to compare, as (lower, higher).
_FORWARD: dict[str, Callable[[int], Iterable[tuple[int, int]]]] = {
    "reference": lambda n: ((0, k) for k in range(1, n)),
    "sequential": lambda n: itertools.pairwise(range(n)),
    "pairwise": lambda n: itertools.combinations(range(n), 2),
}
PAIRINGS = (*_FORWARD, *(f"rev{name}" for name in _FORWARD))


def pairs_of(pairing: str, size: int) -> list[tuple[int, int]]:
    pairs = _FORWARD[pairing.removeprefix("rev")](size)
    return [(b, a) for a, b in pairs] if pairing.startswith("rev") else list(pairs)


class Change(NamedTuple):
    """Of one variable: from one value to another, by a gap from each row's own, or a slope."""

    term: str
    label: str
    kind: str  # among COMPARISONS or SLOPES
    ends: tuple[Value, Value] | None = None
    gap: float = 0.0
    steps: Steps | None = None

    def of(self, averages: Averages) -> Floats:
        if self.steps:
            if flaw := averages.why_no_slope(self.term, self.steps):
                return averages.unknown(flaw)
            return averages.slopes(self.term, self.steps, self.kind)
        own = averages.rows.values[self.term]
        ends = self.ends or (own, replace(own, values=own.values + self.gap))
        low, high = ({self.term: end} for end in ends)
        if self.kind == "difference":
            return averages.differences(low, high)
        return COMPARISONS[self.kind].of(averages.means(high), averages.means(low))


def is_binary(value: Value) -> bool:
    return isinstance(value, Numeric) and bool(((value.values == 0) | (value.values == 1)).all())


def predictors(fit: Fit) -> list[str]:
    """The variables that the mean depends on, apart from those that only group the rows."""
    design = fit.frame.design
    keys = [*(v for terms in terms_in_mean(fit) for v in terms.predictors), *design.offset_keys]
    names = {name for key in keys for name in inputs_of(design.recipes[key])}
    return [name for name in design.inputs if name in names and not name.startswith("(")]


def named_variables(fit: Fit, given: Any, argument: str = "variables") -> dict[str, Any]:
    """From a name, a list of them or a dict: each variable, and what is asked of it."""
    if not isinstance(given, Mapping):
        given = dict.fromkeys(as_list(given))
    if not given:
        raise RStyleError(f"{argument}= is empty. Name a variable.")
    variables = Variables(fit)
    named = {variables.named(name): how for name, how in given.items()}
    for name in named.keys() - fit.frame.design.inputs:
        raise RStyleError(f"'{name.strip('()')}' only weights the rows. Name a predictor.")
    return named


def require_parameters(variables: Variables, name: str) -> None:
    if variables.only_groups(name):
        raise RStyleError(
            f"'{name}' only groups the rows, and the covariance does not cover the groups' "
            "effects. To compare its levels, make it a factor among the predictors."
        )


def read_changes(fit: Fit, given: Any, kind: str, averaged: bool) -> list[Change]:
    variables, changes, problems = Variables(fit), [], []
    wanted = dict.fromkeys(predictors(fit)) if given is None else named_variables(fit, given)
    for name in sorted(wanted):  # by code point, as in R, where `b1` is then the same row
        require_parameters(variables, name)
        value, levels = variables.present(name), variables.as_levels(name)
        if levels is None and wanted[name] is None and is_binary(value):
            levels = as_factor(value)
        if levels is None and not isinstance(value, Numeric | Times):
            problems.append(f"'{name}' is {value.kind}, which has no one effect.")
        elif levels is not None and np.count_nonzero(levels.counts()) < 2:
            problems.append(f"'{name}' has one level in the fitted rows, and so no effect.")
        elif levels is not None:
            own = "difference" if kind in SLOPES else kind
            pairs = _level_pairs(variables, name, levels, wanted[name])
            changes += [_between(name, own, averaged, *pair) for pair in pairs]
        else:
            changes.append(_of_number(variables, name, wanted[name], kind, averaged))
    if problems and (given is not None or not changes):
        raise RStyleError(" ".join(problems))
    if problems:
        warn(f"{' '.join(problems)} The table has the other variables.")
    if not changes:
        raise RStyleError("The model has no variable that can change, so it has no effects.")
    return changes


End = tuple[str, Value]  # a label, and the one value that it stands for


def _between(name: str, kind: str, averaged: bool, low: End, high: End) -> Change:
    comparison = COMPARISONS[kind]
    template = (averaged and comparison.label_of_means) or comparison.label
    labels = high[0], low[0]
    if kind == "difference" and low[0].startswith("x - "):
        labels = f"({high[0]})", f"({low[0]})"
    return Change(name, template.format(*labels), kind, (low[1], high[1]))


def _level_pairs(variables: Variables, name: str, levels: Factor, how: Any) -> list[list[End]]:
    if how is not None and not isinstance(how, str):
        return [_given_ends(variables, name, how)]
    present = levels.counts().nonzero()[0].tolist()
    ends = [(levels.levels[k], variables.at_level(name, levels, k)) for k in present]
    how = choice(f"For '{name}', variables", how or "reference", (*PAIRINGS, "minmax"))
    pairs = [(0, len(ends) - 1)] if how == "minmax" else pairs_of(how, len(ends))
    return [[ends[low], ends[high]] for low, high in pairs]


def _given_ends(variables: Variables, name: str, how: Any) -> list[End]:
    if callable(how) or len(value := variables.read(name, to_value(how))) != 2:
        raise RStyleError(f"For '{name}', variables= needs the two values to compare, not {how!r}.")
    coded = as_coded(value)
    if coded.missing().any():
        raise RStyleError(f"For '{name}', variables= has a missing value.")
    return [(coded.levels[coded.values[k]], value.take(np.array([k]))) for k in range(2)]


def _of_number(variables: Variables, name: str, how: Any, kind: str, averaged: bool) -> Change:
    if kind in SLOPES:
        if how is not None:
            raise RStyleError(f"A slope takes no values of '{name}'. Use comparisons().")
        return Change(name, SLOPES[kind], kind, steps=Steps.within(variables.present(name).values))
    if isinstance(how, str):
        value = variables.present(name)
        x = value.values
        mean, sd = x.mean(), x.std(ddof=1)
        spans = {
            "sd": {"x - sd/2": mean - sd / 2, "x + sd/2": mean + sd / 2},
            "2sd": {"x - sd": mean - sd, "x + sd": mean + sd},
            "iqr": dict(zip(("Q1", "Q3"), np.quantile(x, [0.25, 0.75]), strict=True)),
            "minmax": {"Min": x.min(), "Max": x.max()},
        }
        span = spans[choice(f"For '{name}', variables", how, tuple(spans))]
        ends = [(label, replace(value, values=np.array([at]))) for label, at in span.items()]
        return _between(name, kind, averaged, *ends)
    if how is not None and not is_scalar(how):
        ends = sorted(_given_ends(variables, name, how), key=lambda end: end[1].values[0])
        return _between(name, kind, averaged, *ends)
    gap = 1.0 if how is None else number(f"For '{name}', variables", how)
    label = "+" * (gap >= 0) + as_character(gap)
    is_of_means = averaged and COMPARISONS[kind].label_of_means
    return Change(name, f"mean({label})" if is_of_means else label, kind, gap=gap)
