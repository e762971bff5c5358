"""The state of a penalized fit, of a path of them, and of a cross-validated path."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Ints
from rstyle.design.block import Block
from rstyle.design.frame import ModelFrame
from rstyle.design.partitioned.data import needs_all_rows
from rstyle.labelled import numbered, vector
from rstyle.labelled.unlabelled import row_result
from rstyle.model.call import Call
from rstyle.model.family import Family
from rstyle.model.model import Method, Model
from rstyle.models.penalized.elastic_net.measures import MEASURES
from rstyle.models.penalized.elastic_net.moments import Moments
from rstyle.models.penalized.elastic_net.optimum import optimum
from rstyle.models.penalized.elastic_net.path import Path, fit_path
from rstyle.models.penalized.elastic_net.problem import Rows, Settings
from rstyle.models.penalized.elastic_net.validation import Validation
from rstyle.results.penalized import Tuning, sparse_matrix

CHOICES = ("lambda.min", "lambda.1se")
# A penalty this near the end of a path, in proportion, is on it.
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Penalized(Method):
    """Least squares with an elastic-net penalty."""

    why_no_inference: ClassVar[str] = (
        "A penalized fit has none: the penalty biases its coefficients, so the usual tests and "
        "intervals do not hold. Use the bootstrap, as in sim(fit, x, bootstrap=True) or boot(), "
        "or fit with lm() or glm()."
    )

    null_deviance: float
    lambda_: float
    alpha: float
    tuning: Tuning | None


@dataclass(frozen=True, eq=False)
class PenalizedLikelihood(Penalized):
    """A binomial or Poisson likelihood with the same penalty."""

    residual_type: ClassVar[str] = "deviance"

    def working_weights(self, fit: Model, block: Block) -> Floats:
        return block.or_ones(block.weights) * fit.family.variance(fit.mu(block))


@dataclass(frozen=True, eq=False, repr=False)
class Training:
    """A call, read into what the solver takes."""

    call: Call
    frame: ModelFrame  # where `x` was given as a matrix, it has no predictors
    family: Family
    names: pd.Index  # of the columns of `x`
    observed: Rows | Moments
    settings: Settings
    from_matrix: bool
    by_name: bool  # whether such a matrix had column names

    @property
    def rows(self) -> Rows:
        return self.observed if isinstance(self.observed, Rows) else needs_all_rows()


@dataclass(frozen=True, eq=False, repr=False)
class PathModel:
    """The fits along a sequence of penalties. Its vectors are labelled from 1."""

    training: Training
    solved: Path

    @property
    def call(self) -> Call:
        return self.training.call

    @property
    def lambda_(self) -> pd.Series:
        return _by_step(self.solved.lambdas)

    @property
    def dev_ratio(self) -> pd.Series:
        """The share of the null deviance that each fit explains."""
        return _by_step(self.solved.dev_ratio)

    @property
    def df(self) -> pd.Series:
        """The number of nonzero coefficients."""
        return _by_step(np.count_nonzero(self.solved.slopes, axis=1))

    @property
    def a0(self) -> pd.Series:
        """The intercepts."""
        return vector(self.solved.intercepts.copy(), self.step_names)

    @property
    def beta(self) -> pd.DataFrame:
        """The other coefficients, with a column for each penalty."""
        return sparse_matrix(self.solved.slopes.T.copy(), self.training.names, self.step_names)

    @property
    def dim(self) -> tuple[int, ...]:
        return self.solved.slopes.T.shape

    @property
    def nulldev(self) -> float:
        return self.solved.null_deviance

    @property
    def npasses(self) -> int:
        return self.solved.passes

    @property
    def nobs(self) -> int:
        return len(self.training.frame)

    @property
    def step_names(self) -> list[str]:
        return [f"s{step}" for step in range(len(self.solved.lambdas))]

    def coefficients_at(self, lambdas: Floats, exact: bool = False) -> Floats:
        """The intercept and slopes, with a row for each penalty.

        On the path they are interpolated or, if `exact`, taken from a new path through these
        penalties too. Off it they are solved for.
        """
        path, rows, settings = self.solved, self.training.observed, self.training.settings
        if exact and not np.isin(lambdas, path.lambdas).all():
            merged = np.union1d(path.lambdas, lambdas)[::-1].copy()
            path = fit_path(rows, replace(settings, lambdas=merged))
        table = np.column_stack(path.interpolate(lambdas))
        # The first fit of an automatic path holds for every larger penalty, unless it is ridge.
        is_null = settings.lambdas is None and settings.alpha >= 1e-3
        highest = np.inf if is_null else path.lambdas[0] * (1 + _ROUNDING)
        lowest = path.lambdas[-1] * (1 - _ROUNDING)
        for k in np.flatnonzero((lambdas < lowest) | (lambdas > highest)):
            table[k] = np.append(*optimum(rows, settings, lambdas[k]))
        return table


@dataclass(frozen=True, eq=False, repr=False)
class ValidatedPathModel:
    """A path, and its cross-validated error at each penalty."""

    glmnet_fit: PathModel
    validation: Validation
    measure: str
    folds: Ints

    @property
    def call(self) -> Call:
        return self.glmnet_fit.call

    @property
    def name(self) -> str:
        """The measure, as it heads a printout or an axis."""
        return MEASURES[self.glmnet_fit.training.settings.family][self.measure]

    @property
    def lambda_(self) -> pd.Series:
        return self.glmnet_fit.lambda_

    @property
    def nzero(self) -> pd.Series:
        return self.glmnet_fit.df

    @property
    def cvm(self) -> pd.Series:
        return _by_step(self.validation.mean)

    @property
    def cvsd(self) -> pd.Series:
        return _by_step(self.validation.standard_error)

    @property
    def cvup(self) -> pd.Series:
        return self.cvm + self.cvsd

    @property
    def cvlo(self) -> pd.Series:
        return self.cvm - self.cvsd

    @property
    def lambda_min(self) -> float:
        return self.tuning("lambda.min").lambda_

    @property
    def lambda_1se(self) -> float:
        return self.tuning("lambda.1se").lambda_

    @property
    def index(self) -> pd.Series:
        """The labels of `lambda_min` and `lambda_1se` on the path."""
        return vector(np.add(self.validation.choices(), 1), ("min", "1se"))

    @property
    def foldid(self) -> pd.Series:
        return row_result(self.folds + 1, self.glmnet_fit.training.frame.rows.labels)

    @property
    def fit_preval(self) -> pd.DataFrame | None:
        """With `keep=True`, each row's linear predictors from the fits without its fold."""
        held_out, path = self.validation.held_out, self.glmnet_fit
        if held_out is None:
            return None
        return row_result(held_out.copy(), path.training.frame.rows.labels, path.step_names)

    def tuning(self, rule: str) -> Tuning:
        """The penalty that one of the `CHOICES` picks, and how well it did."""
        found = self.validation
        step = found.choices()[CHOICES.index(rule)]
        return Tuning(
            rule=rule,
            lambda_=float(found.path.lambdas[step]),
            step=step + 1,
            nonzero=int(np.count_nonzero(found.path.slopes[step])),
            nfolds=int(self.folds.max()) + 1,
            measure=self.name,
            cvm=float(found.mean[step]),
            cvsd=float(found.standard_error[step]),
        )


def _by_step(values: Any) -> pd.Series:
    return vector(values.copy(), numbered(len(values)))
