"""`sim_apply`, and the result that it shares with `sim_ame`."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import confidence_level, positions_among
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.core.progress import progress
from rstyle.core.verbs import verb, verb_method
from rstyle.fit.base import Fit
from rstyle.inference.coefficients.confint import Parm, interval_table
from rstyle.inference.quantities.quantity import require_finite
from rstyle.inference.simulation.densities import plot_estimates
from rstyle.inference.simulation.parameters import draw_quantity, draws_wanted, has_levels_of
from rstyle.inference.simulation.results import EstimatesSummary, described, percentiles
from rstyle.inference.simulation.tidy import summarised
from rstyle.labelled import matrix, numbered, vector
from rstyle.labelled.classes import Printed
from rstyle.labelled.constructors import vectors
from rstyle.labelled.tidy import plain
from rstyle.numerics.random.stream import numpy_generator


@dataclass(frozen=True, eq=False, repr=False)
class Estimates(Printed):
    """Functions of the coefficients: their `estimate` at the fit, and their `draws`."""

    heading: str
    estimate: pd.Series
    draws: pd.DataFrame
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls,
        heading: str,
        names: Sequence[str],
        estimate: Floats,
        draws: Floats,
        notes: tuple[str, ...],
    ) -> "Estimates":
        return cls(
            heading, vector(estimate, names), matrix(draws, numbered(len(draws)), names), notes
        )

    def lines(self) -> list[str]:
        return self.summary().lines()

    plot = verb_method(plot_estimates)

    @verb_method
    def coef(self) -> pd.Series:
        return self.estimate.copy()

    @verb_method
    def confint(self, parm: Parm = None, level: float = 0.95) -> pd.DataFrame:
        names = list(self.estimate.index)
        chosen = positions_among("parm", parm, names)
        bounds = percentiles(self.draws.to_numpy()[:, chosen], confidence_level(level))
        return interval_table(bounds, [names[j] for j in chosen], level)

    @verb_method
    def summary(self, level: float = 0.95) -> EstimatesSummary:
        table = described(self.draws, confidence_level(level))
        table.insert(0, "estimate", self.estimate.to_numpy())
        return EstimatesSummary(self.heading, table, self.notes)

    @verb_method
    def tidy(self, conf_int: bool = True, conf_level: float = 0.95) -> pd.DataFrame:
        columns = {
            "term": self.estimate.index.tolist(),
            **summarised(self.draws, conf_int, conf_level),
        }
        return plain(columns | {"estimate": self.estimate.to_numpy()})


@verb
def sim_apply(
    fit: Fit,
    fn: Callable[[pd.Series], Any],
    num: int = 1000,
    vcov: Any = None,
    bootstrap: bool = False,
) -> Estimates:
    """Simulate any function of the coefficients. The result has `coef`, `confint` and `summary`.

    `fn` gets them as a named vector (NaN where aliased), and returns a number, several, or a dict
    of named ones. The other arguments are those of `sim`.

    >>> fit = glm("am ~ wt", binomial, data("mtcars"))
    >>> coef(sim_apply(fit, lambda b: {"even odds at": -b["(Intercept)"] / b["wt"]}))
    even odds at
        2.992162
    """
    if not callable(fn):
        raise RStyleError('fn must be a function of the coefficients, such as lambda b: b["x"]**2.')
    try:
        first = fn(vector(fit.estimates.copy(), fit.parameter_names))
    except KeyError as error:
        raise RStyleError(
            f"fn looks up {error}, which is not there. The coefficients are "
            f"{listing(fit.parameter_names, 20)}; by position from 0, write b.iloc[0]."
        ) from error
    estimate = np.array(_numbers(first))
    named = isinstance(first, Mapping | pd.Series)
    names = list(map(str, first.keys() if named else numbered(len(estimate))))
    num = draws_wanted(fit, num, len(estimate))

    def each(_: Fit, betas: Floats) -> Floats:
        aliased = 0 * fit.estimates  # NaN where they are, and otherwise 0
        rows = progress(np.add(betas, aliased, order="C"), "sim_apply")
        found = [_numbers(fn(beta)) for beta in vectors(rows, fit.parameter_names)]
        if odd := next((len(row) for row in found if len(row) != len(estimate)), None):
            raise RStyleError(f"fn must always return {len(estimate)} values, but gave {odd}.")
        return np.array(found)

    if not bootstrap:
        require_finite(fit, each, estimate, "the value", names)
    quantity = functools.partial(_as_coefficients_of, fit)
    draws = draw_quantity("sim_apply", fit, quantity, num, vcov, bootstrap, numpy_generator())
    values = each(fit, draws.values)
    if undefined := np.isnan(values[:, ~np.isnan(estimate)]).any(axis=1).sum():
        warn(f"fn is undefined for {undefined} of the draws, so its summary is NA.")
    return Estimates.of("Functions of the Coefficients", names, estimate, values, draws.notes)


def _numbers(result: Any) -> list[float]:
    if isinstance(result, float):
        return [result]
    each = list(result.values()) if isinstance(result, Mapping) else result
    try:
        values = np.asarray(each)
    except ValueError:  # ragged
        values = np.empty(0)
    size = len(each) if isinstance(result, Mapping) else max(values.shape, default=1)
    if values.dtype.kind not in "fiub" or not 0 < values.size == size:
        raise RStyleError("fn must return a number, a sequence of numbers, or a dict of them.")
    return values.astype(float).ravel().tolist()


def _as_coefficients_of(fit: Fit, model: Fit, betas: Floats) -> Floats:
    """In the fit's own columns. One that a refit's search has left out counts as 0."""
    if model is fit:
        return betas
    found, own = (dict(zip(m.parameter_keys, m.estimates, strict=True)) for m in (model, fit))
    is_lost = (math.isnan(b) and not math.isnan(own.get(key, 0)) for key, b in found.items())
    if any(is_lost) or not has_levels_of(model, fit):
        raise RStyleError("A resample lost a level or a column, which changes its coefficients.")
    return np.nan_to_num([[found.get(key, 0.0) for key in fit.parameter_keys]])
