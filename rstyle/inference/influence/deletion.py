"""What leaving out each row would change (Belsley, Kuh and Welsch 1980; Williams 1987)."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.design.block import Block
from rstyle.design.memory_frame import MemoryFrame
from rstyle.fit.working_problem import WorkingProblem
from rstyle.labelled.unlabelled import row_result


class Deletion:
    """The measures for the rows of one block. Most are NaN for a row of leverage 1."""

    def __init__(
        self, fit: WorkingProblem, leverage: Callable[[Block], Floats], block: Block
    ) -> None:
        self.fit, self.block, self.dispersion = fit, block, fit.dispersion
        self.hat = leverage(block)
        self.slack = np.where(self.hat < 1, 1 - self.hat, np.nan)

    @cached_property
    def deviance(self) -> Floats:
        return self.fit.deviance_residuals(self.block)

    @cached_property
    def pearson(self) -> Floats:
        return self.fit.pearson_residuals(self.block)

    @cached_property
    def predictive(self) -> Floats:
        """Each row's residual from the fit without it."""
        return self.deviance / self.slack

    @cached_property
    def _pull(self) -> Floats:
        """The same, but 0 at leverage 1: the other rows' fit does not depend on such a row."""
        return np.where(self.hat < 1, self.predictive, 0.0)

    @cached_property
    def sigma(self) -> Floats:
        """The residual standard deviation without each row."""
        df = self.fit.df_residual - 1
        deviance = self.fit.residual_deviance - self.deviance * self._pull
        return np.sqrt(deviance / (df if df > 0 else math.nan))

    def standardized(self, residuals: Floats) -> Floats:
        return residuals / np.sqrt(self.dispersion * self.slack)

    def rstudent(self) -> Floats:
        squared = self.deviance**2 + self.hat * self.pearson**2 / self.slack
        residuals = np.copysign(np.sqrt(squared), self.deviance)
        if self.fit.family.name in ("binomial", "poisson"):
            return residuals
        return residuals / self.sigma

    def cooks_distance(self) -> Floats:
        return (self.pearson / self.slack) ** 2 * self.hat / (self.dispersion * self.fit.rank)

    def dffits(self) -> Floats:
        return self.predictive * np.sqrt(self.hat) / self.sigma

    def covratio(self) -> Floats:
        variance_ratio = self.sigma**2 * self.fit.df_residual / self.fit.residual_deviance
        return variance_ratio**self.fit.rank / self.slack

    def dfbeta(self) -> Floats:
        return self._changes(self.fit.bread_root, self._pull)

    def dfbetas(self) -> Floats:
        root = self.fit.bread_root
        unit_root = root / np.hypot.reduce(root, axis=1, initial=0.0, keepdims=True)
        return self._changes(unit_root, self._pull / self.sigma)

    def _changes(self, root: Floats, pull: Floats) -> Floats:
        changes = root @ self.fit.q(self.block)
        changes *= pull
        return changes.T


def by_block(
    fit: WorkingProblem, measure: Callable[[Deletion], Floats]
) -> Callable[[Block], Floats]:
    leverage = fit.leverages()

    def of_block(block: Block) -> Floats:
        with np.errstate(all="ignore"):
            return measure(Deletion(fit, leverage, block))

    return of_block


def counted_only(frame: MemoryFrame, values: Floats) -> Floats:
    """NaN for the rows of weight 0, which are the last axis."""
    weights = frame.outcome.weights
    return values if weights is None else np.where(weights > 0, values, np.nan)


def whole_sigma(fit: WorkingProblem) -> float:
    """`Deletion.sigma` of a row that was not fitted."""
    deviance = max(fit.residual_deviance, 0.0)  # a perfect fit's can round to less
    return math.sqrt(deviance / fit.df_residual) if fit.df_residual else math.nan


def each_row(
    fit: WorkingProblem,
    measure: Callable[[Deletion], Floats],
    columns: Sequence[str] | None = None,
    excluded: Any = np.nan,
) -> Any:
    """A labelled measure. Rows of weight 0 are left out; `excluded` fills `na.exclude`'s gaps."""
    of_block = by_block(fit, measure)
    return fit.frame.by_part(lambda part: on_rows(part, part.collect(of_block), columns, excluded))


def on_rows(
    frame: MemoryFrame, values: Floats, columns: Sequence[str] | None = None, excluded: Any = np.nan
) -> Any:
    values, labels = frame.rows.padding(values, excluded)
    if frame.nobs < len(frame):
        counted, _ = frame.rows.padding(frame.counted, True)
        values, labels = values[counted], labels[counted]
    return row_result(values, labels, columns)
