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
from rstyle.core.generic import extends
from rstyle.core.progress import progress
from rstyle.design.column_keys import column_keys
from rstyle.graphics.diagnostics import plot
from rstyle.labelled import matrix, numbered, vector
from rstyle.labelled.classes import Printed
from rstyle.model.model import Model
from rstyle.model.separation import separation_of
from rstyle.numerics.random.stream import numpy_generator
from rstyle.results.simulation import EstimatesSummary, described, percentiles
from rstyle.simulation.parameters import draws_wanted, has_levels_of, simulate
from rstyle.verbs.confint import Parm, confint, interval_table
from rstyle.verbs.extract import coef
from rstyle.verbs.summary import summary
from rstyle.verbs.verb import verb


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
        return summary(self).lines()

    coef = coef
    confint = confint
    plot = plot
    summary = summary


@extends(coef, Estimates)
def _coef(estimates: Estimates) -> pd.Series:
    return estimates.estimate.copy()


@extends(confint, Estimates)
def _confint(estimates: Estimates, parm: Parm = None, level: float = 0.95) -> pd.DataFrame:
    names = list(estimates.estimate.index)
    chosen = positions_among("parm", parm, names)
    bounds = percentiles(estimates.draws.to_numpy()[:, chosen], confidence_level(level))
    return interval_table(bounds, [names[j] for j in chosen], level)


@extends(summary, Estimates)
def _summary(estimates: Estimates, level: float = 0.95) -> EstimatesSummary:
    table = described(estimates.draws, confidence_level(level))
    table.insert(0, "estimate", estimates.estimate.to_numpy())
    return EstimatesSummary(estimates.heading, table, estimates.notes)


@verb
def sim_apply(
    fit: Model,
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
        first = fn(coef(fit))
    except KeyError as error:
        raise RStyleError(
            f"fn looks up {error}, which is not there. The coefficients are "
            f"{listing(fit.layout.names, 20)}; by position from 0, write b.iloc[0]."
        ) from error
    estimate = _numbers(first)
    named = isinstance(first, Mapping | pd.Series)
    names = list(map(str, first.keys() if named else numbered(len(estimate))))
    num = draws_wanted(fit, num, len(estimate))
    if not bootstrap and (separation := separation_of(fit)):
        elsewhere = vector(separation.without(fit.beta), fit.layout.names)
        if not np.allclose(_numbers(fn(elsewhere)), estimate, 1e-6, 0, equal_nan=True):
            raise separation.refusal("fn")
    quantity = functools.partial(_as_coefficients_of, fit)
    draws = simulate("sim_apply", fit, quantity, num, vcov, bootstrap, numpy_generator())
    draws.values[:, np.isnan(fit.beta)] = np.nan
    values = np.empty((num, len(estimate)))
    for row, beta in zip(values, progress(draws.values, "sim_apply"), strict=True):
        if len(found := _numbers(fn(vector(beta, fit.layout.names)))) != len(row):
            raise RStyleError(f"fn must always return {len(row)} values, but gave {len(found)}.")
        row[:] = found
    if undefined := np.isnan(values[:, ~np.isnan(estimate)]).any(axis=1).sum():
        warn(f"fn is undefined for {undefined} of the draws, so its summary is NA.")
    return Estimates.of("Functions of the Coefficients", names, estimate, values, draws.notes)


def _numbers(result: Any) -> Floats:
    each = list(result.values()) if isinstance(result, Mapping) else result
    try:
        values = np.asarray(each)
    except ValueError:  # ragged
        values = np.empty(0)
    size = len(each) if isinstance(result, Mapping) else max(values.shape, default=1)
    if values.dtype.kind not in "fiub" or not 0 < values.size == size:
        raise RStyleError("fn must return a number, a sequence of numbers, or a dict of them.")
    return values.astype(float).ravel()


def _as_coefficients_of(fit: Model, model: Model, betas: Floats) -> Floats:
    """In the fit's own columns. One that a refit's search has left out counts as 0."""
    if model is fit:
        return betas
    found, own = (dict(zip(column_keys(m.layout), m.beta, strict=True)) for m in (model, fit))
    is_lost = (math.isnan(b) and not math.isnan(own.get(key, 0)) for key, b in found.items())
    if any(is_lost) or not has_levels_of(model, fit):
        raise RStyleError("A resample lost a level or a column, which changes its coefficients.")
    return np.nan_to_num([[found.get(key, 0.0) for key in column_keys(fit.layout)]])
