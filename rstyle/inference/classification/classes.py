"""Two classes and their scores, from vectors or from a fit."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.core.verbs import require
from rstyle.design.dataset import Dataset
from rstyle.design.design import WEIGHTS
from rstyle.design.recipes import inputs_of
from rstyle.families.standard import Binomial
from rstyle.fit.base import Fit
from rstyle.fit.categorical import Categorical
from rstyle.fit.linear_predictor import LinearPredictor
from rstyle.inference.classification.results import Scored
from rstyle.labelled import numbered
from rstyle.rlang.arguments import numbers_in
from rstyle.rlang.levels import TRUTH_LEVELS, as_factor, codes_among
from rstyle.rlang.values import Coded, Columns, Factor, Logical, Numeric, Value

MAX_TRIALS = 50_000_000
BINARY_LEVELS = ("0", "1")


def _is_binary(value: Value) -> bool:
    x = value.values
    return isinstance(value, Numeric | Logical) and bool(((x == 0) | (x == 1) | (x != x)).all())


def two_levels(value: Value, name: str, other: Value | None = None) -> tuple[str, str]:
    """The two classes in R's order. `other` may supply one that does not occur."""
    # Nothing but ones may as well be a class of 1 and 2, or of -1 and 1.
    if _is_binary(value) and (other is None or _is_binary(other) or not value.values.all()):
        return TRUTH_LEVELS if isinstance(value, Logical) else BINARY_LEVELS
    declared = isinstance(value, Factor) and len(value.levels) == 2
    levels = (value if declared and isinstance(value, Factor) else as_factor(value)).levels
    if len(levels) == 1 and other is not None:
        return two_levels(other, name)
    if len(levels) != 2:
        raise RStyleError(
            f"{name} must have two classes, but it has {len(levels)}: {listing(levels, 5)}. "
            "Correct what is misspelt, make missing what is unknown, or merge levels."
        )
    return levels[0], levels[1]


def is_second(value: Value, levels: Sequence[str], strict: bool = True) -> Floats:
    """1 for the second class, 0 for the first, and NaN where it is missing."""
    if tuple(levels) in (BINARY_LEVELS, TRUTH_LEVELS) and _is_binary(value):
        return value.values
    codes = codes_among(value, levels, strict=False)
    if strict and (others := (codes < 0) & ~value.missing()).any():
        found = as_factor(value.take(np.flatnonzero(others)[:100])).levels
        raise RStyleError(
            f"The classes are {listing(levels)}, but there is also {listing(found, 3)}. "
            "Use the same two labels throughout; turn a score into a class with score > 0.5."
        )
    return np.where(codes < 0, np.nan, codes)


def scored_by(verb: str, fit: Fit, newdata: Any = None) -> Scored:
    """A fit's response and its fitted means. A row of several trials counts as so many rows."""
    if isinstance(fit, Categorical):
        if len(fit.lev) == 2:
            raise RStyleError(f"{verb}() needs the same model from glm(family=binomial).")
        raise RStyleError(
            f"{verb}() is for two classes, and the response has {len(fit.lev)}. To count rows by "
            "predicted and actual class, give predict(fit, data) and the response to table()."
        )
    fit = require(verb, fit, LinearPredictor)
    frame, terms = fit.frame.in_memory(f"{verb}()"), fit.layout.terms
    response, label = frame.variables[0], terms.column_name(0)
    levels = two_levels(response, label) if isinstance(response, Coded | Logical) else BINARY_LEVELS
    if newdata is None:
        y, weights, mu = frame.outcome.y, frame.outcome.weights, frame.collect(fit.mu)
        labels, rows = frame.rows.data_labels, frame.rows.positions
        if np.bincount(rows).max() > 1:  # a resample
            labels, rows = frame.rows.labels, np.arange(len(y))
    else:
        data = Dataset(newdata, "newdata")
        y, weights = _observed(fit, data, levels)
        labels, mu = data.labels, np.asarray(frame.design.on(data).per_row(fit.mu))
        rows = np.flatnonzero(~np.isnan(y + mu + weights))
        y, weights, mu = y[rows], weights[rows], mu[rows]
    counts = _class_counts(fit, y, np.ones(len(y)) if weights is None else weights, label)
    if (trials := counts[:, 0] + counts[:, 1]).max(initial=0) > 1:
        repeats = counts.ravel().astype(np.intp)
        actual, scores = np.tile([0.0, 1.0], len(y)).repeat(repeats), mu.repeat(2).repeat(repeats)
        labels = numbered(len(actual))
    else:
        actual, scores = np.full((2, len(labels)), np.nan)
        actual[rows], scores[rows] = np.where(trials > 0, counts[:, 1], np.nan), mu
    return Scored(labels, actual, scores, levels, label, "fitted", fit.call.formula.text)


def _observed(fit: Fit, data: Dataset, levels: Sequence[str]) -> tuple[Floats, Floats]:
    """Each new row's share of the second class, and its weight: 1 if the data has none."""
    design = fit.frame.design
    weights: Floats = np.ones(len(data))
    if WEIGHTS in design.recipes and all(map(data.is_column, inputs_of(design.recipes[WEIGHTS]))):
        weights = numbers_in(design.value_on(WEIGHTS, data), "weights")
    response = design.value_on(0, data)
    if isinstance(response, Columns) and len(response.names) == 2:
        trials = response.values.sum(axis=1)
        return response.values[:, 0] / np.where(trials, trials, 1), weights * trials
    if isinstance(response, Coded):
        return is_second(response, levels), weights
    return numbers_in(response, design.label(0)), weights


def _class_counts(fit: LinearPredictor, y: Floats, weights: Floats, label: str) -> Floats:
    """How many of each class each row stands for. Only a binomial fit's weights count trials."""
    if not isinstance(fit.family, Binomial):
        weights = np.sign(weights)
    elif (weights % 1).any() and _is_binary(Numeric(y)):
        warn("The weights are not whole numbers of trials, so each row counts once.")
        weights = np.sign(weights)
    counts = np.column_stack([weights * (1 - y), weights * y])
    whole = counts.round()
    if (whole < 0).any() or not np.allclose(counts, whole) or whole.sum() > MAX_TRIALS:
        raise RStyleError(
            f"The response {label} must have two classes, or be shares of whole numbers of trials "
            f"(up to {MAX_TRIALS:,}). Fit glm(family=binomial), or pass the classes and the scores."
        )
    return whole
