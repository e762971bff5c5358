"""What `glmnet` and `cv_glmnet` return: a path of fits, and a cross-validated one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import public
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb_method
from rstyle.design.outcome import Outcome
from rstyle.fit.base import Fit
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter
from rstyle.labelled import numbered, vector
from rstyle.labelled.classes import Printed
from rstyle.labelled.tidy import error_columns, plain
from rstyle.labelled.unlabelled import row_result
from rstyle.models.penalized.elastic_net.measures import MEASURES
from rstyle.models.penalized.elastic_net.optimum import optimum
from rstyle.models.penalized.elastic_net.path import Path, fit_path
from rstyle.models.penalized.elastic_net.validation import Validation
from rstyle.models.penalized.fit import penalized_fit
from rstyle.models.penalized.plots import coefficient_paths, validation_curve
from rstyle.models.penalized.predict import CHOICES, Penalties, coef_along, predict_along, read_rule
from rstyle.models.penalized.printout import Tuning, path_lines, sparse_matrix, validation_lines
from rstyle.models.penalized.settings import PenaltyArguments, read_lambdas
from rstyle.models.penalized.training import Training
from rstyle.printing.numbers import format_numbers
from rstyle.rlang.conversion import is_scalar
from rstyle.rlang.values import Value

# A penalty this near the end of a path, in proportion, is on it.
_ROUNDING = 1e-9


class _SelectionFitter(Fitter):
    """Fits the path again, and selects from it."""

    searches, printed_first = True, PenaltyArguments.printed_first

    path: Fitter
    s: Any

    def read_outcome(self, response: Value, label: str, weights: Floats | None) -> Outcome:
        return self.path.read_outcome(response, label, weights)

    def changed(self, function: str, changes: Mapping[str, Any]) -> Fitter:
        return replace(self, path=self.path.changed(function, changes))

    def __call__(self, call: Call) -> Fit:
        return replace(call, fitter=self.path).run().select(self.s)


class _PathOfFits(Printed):
    """What a path answers, cross-validated or not. Each has its own `_penalties` to read `s=`."""

    @public
    def select(self: Any, s: Any = None) -> Fit:
        """The `Fit` at one penalty, with the coefficients of `coef(s=s)`.

        After cross-validation, `s` may be "lambda.1se" (the default) or "lambda.min", and a refit
        on other rows chooses again.
        """
        wanted = self._penalties(s)
        if len(wanted.lambdas) > 1:
            raise RStyleError("select() needs one penalty, such as s=0.5.")
        call = replace(self.call, fitter=_SelectionFitter(path=self.call.fitter, s=s))
        training = replace(wanted.path.training, call=call)
        (coefficients,) = wanted.path.coefficients_at(wanted.lambdas)
        return penalized_fit(training, wanted.lambdas[0], coefficients, wanted.tuning)

    coef = verb_method(coef_along)
    predict = verb_method(predict_along)

    @verb_method
    def update(self: Any, formula: Any = None, **changes: Any) -> Any:
        return self.call.changed(formula, **changes).run()


@dataclass(frozen=True, eq=False, repr=False)
class Glmnet(_PathOfFits):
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
            table[k] = optimum(rows, settings, lambdas[k])
        return table

    def _penalties(self, s: Any) -> Penalties:
        """By default, the whole path."""
        if s is None:
            return Penalties(self, self.solved.lambdas, self.step_names, len(self.step_names) == 1)
        if isinstance(s, str):
            raise RStyleError(
                f"s= must be a number here. For {s!r}, cross-validate with cv_glmnet()."
            )
        if isinstance(s, Mapping):
            return Penalties(self, read_lambdas("s", s.values()), list(s), is_single=False)
        lambdas = read_lambdas("s", s)
        names = [f"s={text}" for text in format_numbers(lambdas)]
        return Penalties(self, lambdas, names, is_scalar(s))

    def lines(self) -> list[str]:
        return path_lines(self.call, self.df.to_numpy(), self.solved.dev_ratio, self.solved.lambdas)

    plot = verb_method(coefficient_paths)

    @verb_method
    def deviance(self) -> pd.Series:
        return (1 - self.dev_ratio) * self.nulldev

    @verb_method
    def tidy(self, return_zeros: bool = False) -> pd.DataFrame:
        path = self.solved
        estimates = np.vstack([path.intercepts, path.slopes.T])
        terms, steps = np.nonzero((estimates != 0) | bool(return_zeros))
        return plain(
            {
                "term": self.training.names.insert(0, "(Intercept)").take(terms),
                "step": steps + 1,
                "estimate": estimates[terms, steps],
                "lambda": path.lambdas[steps],
                "dev_ratio": path.dev_ratio[steps],
            }
        )

    @verb_method
    def glance(self) -> pd.DataFrame:
        return plain({"nulldev": self.nulldev, "npasses": self.npasses, "nobs": self.nobs})


@dataclass(frozen=True, eq=False, repr=False)
class CvGlmnet(_PathOfFits):
    """A path, and its cross-validated error at each penalty."""

    glmnet_fit: Glmnet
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
        return row_result(self.folds + 1, self._row_labels)

    @property
    def _row_labels(self) -> pd.Index:
        return self.glmnet_fit.training.frame.in_memory("Cross-validation").rows.labels

    @property
    def fit_preval(self) -> pd.DataFrame | None:
        """With `keep=True`, each row's linear predictors from the fits without its fold."""
        held_out, path = self.validation.held_out, self.glmnet_fit
        if held_out is None:
            return None
        return row_result(held_out.copy(), self._row_labels, path.step_names)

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

    def _penalties(self, s: Any) -> Penalties:
        """By default, "lambda.1se"."""
        if s is not None and not isinstance(s, str):
            return self.glmnet_fit._penalties(s)
        tuning = self.tuning(read_rule("s", s))
        return Penalties(self.glmnet_fit, np.array([tuning.lambda_]), [tuning.rule], True, tuning)

    def lines(self) -> list[str]:
        return validation_lines(self.call, [self.tuning(rule) for rule in CHOICES])

    plot = verb_method(validation_curve)

    @verb_method
    def tidy(self) -> pd.DataFrame:
        errors = error_columns(self.validation.mean, self.validation.standard_error)
        return plain({"lambda": self.lambda_.to_numpy(), **errors, "nzero": self.nzero.to_numpy()})

    @verb_method
    def glance(self) -> pd.DataFrame:
        chosen = {"lambda_min": self.lambda_min, "lambda_1se": self.lambda_1se}
        return plain({**chosen, "nobs": self.glmnet_fit.nobs})


def _by_step(values: Any) -> pd.Series:
    return vector(values.copy(), numbered(len(values)))
