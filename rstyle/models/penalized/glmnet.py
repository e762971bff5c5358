"""`glmnet` and `cv_glmnet`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np

from rstyle.core.arguments import public
from rstyle.core.errors import warn
from rstyle.design.matrices import has_names
from rstyle.fit.call import Call
from rstyle.fit.matrix_call import record_either
from rstyle.models.penalized.elastic_net.path import fit_path
from rstyle.models.penalized.elastic_net.problem import GAUSSIAN
from rstyle.models.penalized.folds import cross_validated
from rstyle.models.penalized.paths import CvGlmnet, Glmnet
from rstyle.models.penalized.settings import PenaltyArguments, ValidationArguments
from rstyle.models.penalized.training import Training, read_training, require_both_classes

# Up to this many columns, a Gaussian fold is reduced to its moments, so its rows are not copied.
_NARROW = 1000


@public
def glmnet(
    x: Any = None,
    y: Any = None,
    family: Any = None,
    weights: Any = None,
    offset: Any = None,
    alpha: float | None = None,
    nlambda: int | None = None,
    lambda_min_ratio: float | None = None,
    lambda_: Any = None,
    standardize: bool | None = None,
    intercept: bool | None = None,
    thresh: float | None = None,
    *,
    dfmax: int | None = None,
    exclude: Any = None,
    penalty_factor: Any = None,
    lower_limits: Any = None,
    upper_limits: Any = None,
    maxit: int | None = None,
    control: Mapping[str, Any] | None = None,
    formula: Any = None,
    data: Any = None,
    subset: Any = None,
    na_action: str | None = None,
    contrasts: Mapping[str, Any] | None = None,
) -> Glmnet:
    """Fit the lasso, ridge or an elastic net along a path of penalties, as R's `glmnet` does.

    x, y: a numeric matrix or frame and the response; or a formula and its data.
    family: "gaussian" (the default), "binomial" or "poisson".
    alpha: 1 (the default) for the lasso, 0 for ridge, or a mix.
    lambda_: the penalties. By default there are `nlambda` (100), from the one at which every
        slope is zero down to `lambda_min_ratio` of it (1e-4; 0.01 with more columns than rows).
    standardize: whether the penalty acts on columns of unit variance (it does by default).
    penalty_factor: each column's multiple of the penalty, or a dict of some. 0 exempts a column.
    exclude: columns to leave out, by name or by position from 1.
    lower_limits, upper_limits: bounds on the slopes, with 0 between them: one for all, one for
        each column, or a dict of some.
    dfmax: the automatic path ends once more columns than this are in the model.
    thresh, maxit: when the descent stops (1e-7, and 1e5 passes). `control` takes these too, and
        `fdev`, `devmax` and `mnlam`, which end an automatic path early.
    weights, offset, subset, na_action, contrasts: as in `lm`.

    Use the result with `coef(fit, s=)`, `predict(fit, newx, s=, type=)` and `fit.select(s)`.

    >>> fit = glmnet("mpg ~ wt + hp + qsec", data=data("mtcars"))
    >>> coef(fit, s=1)
    4 x 1 sparse Matrix of class "dgCMatrix"
                        s=1
    (Intercept) 33.90372354
    wt          -3.25231445
    hp          -0.02283487
    qsec         .
    """
    return _record(glmnet, PathFitter, **locals()).run()


@public
def cv_glmnet(
    x: Any = None,
    y: Any = None,
    weights: Any = None,
    offset: Any = None,
    lambda_: Any = None,
    type_measure: str | None = None,
    nfolds: int | None = None,
    foldid: Any = None,
    *,
    grouped: bool | None = None,
    keep: bool | None = None,
    control: Mapping[str, Any] | None = None,
    **options: Any,
) -> CvGlmnet:
    """Choose the penalty of `glmnet` by cross-validation, with the folds of R's `cv.glmnet`.

    type_measure: "deviance" (the default), "mse" or "mae"; for two classes, "class" or "auc" too.
    nfolds: 10 by default. `foldid` gives each row's fold instead.
    grouped: False takes the standard error from the rows' losses, not from the folds' means.
    keep: True keeps the held-out predictions, as `fit_preval`.
    The other arguments are those of `glmnet`.

    `coef`, `predict` and `select` take `s="lambda.1se"` (the default), "lambda.min" or a number.

    >>> set_seed(5)
    >>> cv = cv_glmnet("mpg ~ .", data=data("mtcars"), nfolds=5)
    >>> round(cv.lambda_min, 4), round(cv.lambda_1se, 4)
    (0.5519, 1.3993)
    """
    arguments = dict(locals())
    del arguments["options"]
    return _record(cv_glmnet, ValidatedFitter, **arguments, **options).run()


def _record(function: Any, kind: type[PenaltyArguments], x: Any, y: Any, **arguments: Any) -> Call:
    call = record_either(function, kind, True, x, y, **arguments)
    if not call.is_of_matrix:
        return call
    if np.shape(y)[1:] == (2,):
        # glmnet's second column counts the successes, where a formula's first does.
        call.data.bind(call.formula.names[0], getattr(y, "iloc", np.asarray(y))[:, ::-1])
    fitter = replace(cast(PenaltyArguments, call.fitter), _by_name=has_names(x))
    return replace(call, fitter=fitter)


class PathFitter(PenaltyArguments):
    def __call__(self, call: Call) -> Glmnet:
        training = read_training(call, self)
        require_both_classes(training)
        path = fit_path(training.observed, training.settings)
        _warn_unless(path.converged, training)
        return Glmnet(training, path)


class ValidatedFitter(ValidationArguments):
    def __call__(self, call: Call) -> CvGlmnet:
        return validated(read_training(call, self), self)


def validated(training: Training, given: ValidationArguments, quiet: bool = False) -> CvGlmnet:
    if training.settings.family != GAUSSIAN or len(training.names) > _NARROW:
        training.frame.design.layout.require_room(len(training.frame), copies=3)
    validation, measure, folds = cross_validated(training, given, quiet)
    _warn_unless(validation.converged and validation.path.converged, training)
    return CvGlmnet(Glmnet(training, validation.path), validation, measure, folds)


def _warn_unless(converged: bool, training: Training) -> None:
    if not converged:
        warn(
            f"Coordinate descent did not converge in maxit={training.settings.maxit} passes, so a "
            "path ends early, at the last lambda that did. Raise maxit= or thresh=."
        )
