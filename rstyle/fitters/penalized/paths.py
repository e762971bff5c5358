"""What `glmnet` and `cv_glmnet` return, and the one `Fit` that a penalty gives."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from rstyle.core.arguments import public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, warn
from rstyle.fit import Fit
from rstyle.fitters.penalized.folds import cross_validated
from rstyle.fitters.penalized.settings import require_known
from rstyle.fitters.penalized.training import read_frame, read_training, require_both_classes
from rstyle.graphics.diagnostics import plot
from rstyle.labelled.classes import Printed
from rstyle.model.call import Call
from rstyle.model.penalized import (
    CHOICES,
    PathModel,
    Penalized,
    PenalizedLikelihood,
    Training,
    ValidatedPathModel,
)
from rstyle.models.penalized.elastic_net.path import fit_path
from rstyle.models.penalized.elastic_net.problem import GAUSSIAN, null_intercept
from rstyle.results.penalized import Tuning, path_lines, validation_lines
from rstyle.verbs.extract import coef, deviance, update
from rstyle.verbs.penalized_path import read_penalties
from rstyle.verbs.predict import predict

_NARROW = 1000  # columns, up to which Gaussian folds are reduced to moments and never copied


class _Selectable(Printed):
    @public
    def select(self: Any, s: Any = None) -> Fit:
        """The `Fit` at one penalty, with the coefficients of `coef(s=s)`.

        After cross-validation, `s` may be "lambda.1se" (the default) or "lambda.min", and a refit
        on other rows chooses again.
        """
        wanted = read_penalties(self, s)
        if len(wanted.lambdas) > 1:
            raise RStyleError("select() needs one penalty, such as s=0.5.")
        training = wanted.path.training
        call = replace(training.call, fitter=functools.partial(_selected, training.call.fitter, s))
        (coefficients,) = wanted.path.coefficients_at(wanted.lambdas)
        tuning = self.tuning(wanted.rule) if wanted.rule else None
        return penalized_fit(replace(training, call=call), wanted.lambdas[0], coefficients, tuning)

    coef = coef
    plot = plot
    predict = predict
    update = update


class Glmnet(_Selectable, PathModel):
    """A path of penalized fits. R's `$` components are its attributes."""

    def lines(self) -> list[str]:
        return path_lines(self.call, self.df.to_numpy(), self.solved.dev_ratio, self.solved.lambdas)

    deviance = deviance


class CvGlmnet(_Selectable, ValidatedPathModel):
    """A cross-validated path. R's `$` components are its attributes."""

    def lines(self) -> list[str]:
        return validation_lines(self.call, [self.tuning(rule) for rule in CHOICES])


def fit_glmnet(call: Call) -> Glmnet:
    training = read_training(call)
    require_both_classes(training)
    path = fit_path(training.observed, training.settings)
    _warn_unless(path.converged, training)
    return Glmnet(training, path)


def fit_cv_glmnet(call: Call) -> CvGlmnet:
    require_known(call, "alpha", "keep")
    return validated(read_training(call))


def validated(training: Training, quiet: bool = False) -> CvGlmnet:
    if training.settings.family != GAUSSIAN or len(training.names) > _NARROW:
        training.frame.design.layout.require_room(len(training.frame), copies=3)
    validation, measure, folds = cross_validated(training, quiet)
    _warn_unless(validation.converged and validation.path.converged, training)
    return CvGlmnet(Glmnet(training, validation.path), validation, measure, folds)


def _warn_unless(converged: bool, training: Training) -> None:
    if not converged:
        warn(
            f"Coordinate descent did not converge in maxit={training.settings.maxit} passes, so a "
            "path ends early, at the last lambda that did. Raise maxit= or thresh=."
        )


def _selected(fitter: Callable[[Call], Any], s: Any, call: Call) -> Fit:
    return fitter(replace(call, fitter=fitter)).select(s)


def penalized_fit(training: Training, lam: float, beta: Floats, tuning: Tuning | None) -> Fit:
    """`beta` starts with an intercept, even where the model has none."""
    family, settings = training.family, training.settings
    frame = read_frame(training.call, family) if training.from_matrix else training.frame
    beta = beta[not frame.design.terms.intercept :]
    null = np.zeros_like(beta)
    null[0] = null_intercept(training.observed, settings)

    def deviance_at(values: Floats) -> float:
        mean = family.linking.inverse
        return frame.total(lambda block: family.deviance(block, mean(block.linear(values))))

    kind = Penalized if settings.family == GAUSSIAN else PenalizedLikelihood
    method = kind(deviance_at(beta), deviance_at(null), float(lam), settings.alpha, tuning)
    return Fit(training.call, frame, family, beta, method, None)
