"""Cross-validation of a path. Each fold has its own, read off at the whole data's penalties."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import add
from typing import NamedTuple, cast

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.models.penalized.elastic_net.measures import area_under_curve, losses
from rstyle.models.penalized.elastic_net.path import Path, fit_path, trace_path
from rstyle.models.penalized.elastic_net.problem import Observations, Settings, most_work
from rstyle.models.penalized.elastic_net.workers import Monitor, run_jobs
from rstyle.numerics.folds import all_but_each
from rstyle.numerics.moments import Moments, total

# The folds' moments are all kept at once only while they hold no more numbers than this.
MOST_MOMENTS = 2**25


@dataclass(frozen=True)
class Validation:
    """The whole data's path, and the held-out measure at each of its penalties."""

    path: Path
    mean: Floats
    standard_error: Floats
    higher_is_better: bool
    converged: bool  # in every fold
    held_out: Floats | None = None  # each row's linear predictors from the fit without its fold

    def choices(self) -> tuple[int, int]:
        """The positions of the best penalty, and of the largest within a standard error of it."""
        loss = -self.mean if self.higher_is_better else self.mean
        best = int(np.nanargmin(loss))
        return best, int(np.argmax(loss <= loss[best] + self.standard_error[best]))


class Fold(NamedTuple):
    """A fold's scores: a column for each of its rows, or one for them all."""

    scores: Floats
    weights: Floats
    converged: bool
    eta: Floats | None = None


def validate(
    rows: Observations, settings: Settings, folds: Ints, measure: str, grouped: bool, keep: bool
) -> Validation:
    """Cross-validate over `folds`, which numbers each row's fold from 0.

    The standard error is that of the folds' means if `grouped`, and else that of the rows' losses.
    """
    members = np.split(np.argsort(folds, kind="stable"), np.bincount(folds).cumsum()[:-1])
    parts: list[Moments] = []
    few = len(members) * rows.x.shape[1] ** 2 <= max(MOST_MOMENTS, rows.x.size)
    if few and rows.suits_moments(settings.family):
        parts = rows.moments(members)
        path, others = fit_path(total(parts), settings), list(all_but_each(parts, add))
    else:
        by_column = rows.by_column()
        path = fit_path(by_column, settings)
    # A fold's mean squared error follows from its moments, with no second pass over its rows.
    moments_suffice = bool(parts) and grouped and not keep and measure != "mae"

    def score(fold: int, monitor: Monitor) -> Fold:
        training = others[fold] if parts else by_column[np.flatnonzero(folds != fold)]
        trained = _trace_without(fold, training, settings, monitor)
        if moments_suffice:
            errors = parts[fold].mean_square(*trained.interpolate(path.lambdas))
            return Fold(errors[:, None], np.array([parts[fold].weight]), trained.converged)
        test = rows[members[fold]]
        eta = trained.linear_predictors(path.lambdas, test.x) + test.offset
        scores, weights = _scores(test, eta, settings.family, measure, grouped)
        return Fold(scores, weights, trained.converged, eta if keep else None)

    jobs = [partial(score, fold) for fold in range(len(members))]
    work = most_work(parts[0] if moments_suffice else rows, settings)
    scored = run_jobs(jobs, "Cross-validation", work)
    validation = _pooled(path, scored, higher_is_better=measure == "auc")
    if not keep:
        return validation
    held_out = np.empty((len(folds), len(path.lambdas)))
    for fold, result in zip(members, scored, strict=True):
        held_out[fold] = np.transpose(cast(Floats, result.eta))
    return replace(validation, held_out=held_out)


def _trace_without(
    fold: int, data: Observations | Moments, settings: Settings, monitor: Monitor
) -> Path:
    try:
        return trace_path(data, settings, monitor)
    except RStyleError as error:
        raise RStyleError(
            f"The rows outside fold {fold + 1} can't be fitted. {error} "
            "Choose other folds with foldid=."
        ) from None


def _scores(
    test: Observations, eta: Floats, family: int, measure: str, grouped: bool
) -> tuple[Floats, Floats]:
    weight = test.weights.sum(keepdims=True)
    if measure == "auc":
        return np.array([[area_under_curve(test.y, test.weights, row)] for row in eta]), weight
    each = losses(family, measure, test.y, eta)
    if not grouped:
        return each, test.weights
    return np.average(each, 1, test.weights, keepdims=True), weight


def _pooled(path: Path, folds: Sequence[Fold], higher_is_better: bool) -> Validation:
    scores = np.hstack([fold.scores for fold in folds])
    weights = np.concatenate([fold.weights for fold in folds])
    mean = np.average(scores, 1, weights)
    with np.errstate(all="ignore"):  # a Poisson mean can overflow on a held-out row
        variance = np.average((scores - mean[:, None]) ** 2, 1, weights) / (len(weights) - 1)
    converged = all(fold.converged for fold in folds)
    return Validation(path, mean, np.sqrt(variance), higher_is_better, converged)
