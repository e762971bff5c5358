"""The coefficients along a sequence of penalties, as glmnet finds them."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.models.penalized.elastic_net.problem import (
    Observations,
    Problem,
    Scaling,
    Settings,
    most_work,
    reduced,
    standardized,
)
from rstyle.models.penalized.elastic_net.workers import Monitor, run_jobs
from rstyle.numerics.moments import Moments

if TYPE_CHECKING:
    from rstyle.models.penalized.elastic_net.descent import State

LEAST_LAMBDA_RATIO = 1e-6


@dataclass(frozen=True)
class Path:
    """One fit for each of the decreasing `lambdas`, in the data's units."""

    lambdas: Floats
    intercepts: Floats
    slopes: Floats  # one row for each penalty
    dev_ratio: Floats
    null_deviance: float
    passes: int
    converged: bool  # if not, the path ends at the last penalty that did

    def interpolate(self, lambdas: Floats) -> tuple[Floats, Floats]:
        """The intercepts and slopes at other penalties: linear in between, constant beyond."""
        position = np.interp(-lambdas, -self.lambdas, np.arange(len(self.lambdas)))
        left, right = np.floor(position).astype(int), np.ceil(position).astype(int)
        table = np.column_stack([self.intercepts, self.slopes])
        mixed = table[left] + (position - left)[:, None] * (table[right] - table[left])
        return mixed[:, 0], mixed[:, 1:]

    def linear_predictors(self, lambdas: Floats, x: Floats) -> Floats:
        """A row of interpolated predictions for each penalty."""
        used = np.flatnonzero(self.slopes.any(axis=0))
        intercepts, slopes = replace(self, slopes=self.slopes[:, used]).interpolate(lambdas)
        return intercepts[:, None] + slopes @ x[:, used].T


def fit_path(data: Observations | Moments, settings: Settings) -> Path:
    """The path of these rows or, for a Gaussian response, of their moments."""
    data = reduced(data, settings.family)
    return run_jobs([partial(trace_path, data, settings)], "glmnet", most_work(data, settings))[0]


def trace_path(data: Observations | Moments, settings: Settings, monitor: Monitor) -> Path:
    """`fit_path` as a job for `run_jobs`."""
    from rstyle.models.penalized.elastic_net.descent import PASSES, SOLVED

    problem, scaling = standardized(data, settings)
    lambdas = _planned_lambdas(settings, scaling)
    state, converged, null_deviance = descend_through(problem, lambdas, settings, monitor)
    solved = state.counts[SOLVED]
    if not solved:
        raise RStyleError(
            f"Coordinate descent did not converge in maxit={settings.maxit} passes at the first "
            "lambda. Start from a larger lambda, or raise maxit= or thresh=."
        )
    return Path(
        (lambdas * scaling.y_scale if settings.lambdas is None else settings.lambdas)[:solved],
        *scaling.restore(state.intercepts[:solved], state.slopes[:solved]),
        dev_ratio=state.dev_ratio[:solved],
        null_deviance=null_deviance * scaling.y_scale**2 * scaling.weight,
        passes=int(state.counts[PASSES]),
        converged=converged,
    )


def descend_through(
    problem: Problem, lambdas: Floats, settings: Settings, monitor: Monitor
) -> tuple["State", bool, float]:
    """Run the kernel: its last state, whether it converged, and the mean null deviance."""
    from rstyle.models.penalized.elastic_net.descent import Plan, State, descend

    plan = Plan(
        lambdas=lambdas,
        automatic=settings.lambdas is None,
        thresh=settings.thresh,
        maxit=settings.maxit,
        fdev=settings.fdev,
        devmax=settings.devmax,
        mnlam=settings.mnlam,
        dfmax=settings.dfmax,
        cancelled=monitor.cancelled,
        share_done=monitor.track(),
    )
    state = State.start(problem, len(lambdas))
    outcome = descend(problem, plan, state)
    plan.share_done[0] = 1
    return state, *outcome


def _planned_lambdas(settings: Settings, scaling: Scaling) -> Floats:
    if settings.lambdas is not None:
        return settings.lambdas / scaling.y_scale
    ratio = settings.lambda_min_ratio
    if ratio is None:
        ratio = 0.01 if scaling.rows < len(scaling.x_factor) else 1e-4
    return max(ratio, LEAST_LAMBDA_RATIO) ** np.linspace(0, 1, settings.nlambda)
