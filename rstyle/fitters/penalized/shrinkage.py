"""`ridge` and `lasso`: from a formula straight to a fit."""

import functools
from typing import Any

import numpy as np

from rstyle.core.arguments import public
from rstyle.core.errors import ArgumentError
from rstyle.fit import Fit
from rstyle.fitters.penalized.paths import penalized_fit, validated
from rstyle.fitters.penalized.settings import FOLD_ARGUMENTS, PATH_ARGUMENTS, require_known
from rstyle.fitters.penalized.training import read_training, require_both_classes
from rstyle.model.call import Call
from rstyle.models.penalized.elastic_net.optimum import optimum
from rstyle.verbs.penalized_path import read_rule


@public
def lasso(formula: Any, data: Any = None, lambda_: Any = None, **options: Any) -> Fit:
    """Fit the lasso, which sets some coefficients to zero, to full precision.

    lambda_: the penalty, on glmnet's scale. By default it is `cv_glmnet`'s "lambda.1se"; name
        "lambda.min" for that instead, or give several values to choose among.
    The other arguments, such as `family`, `weights` and `nfolds`, are those of `cv_glmnet`.

    >>> coef(lasso("mpg ~ wt + hp + qsec", data("mtcars"), lambda_=1)).round(4)
    (Intercept)          wt          hp        qsec
        33.9028     -3.2518     -0.0228      0.0000
    """
    fitter = functools.partial(_fit, 1.0)
    return Call.record(lasso, fitter, formula, data=data, lambda_=lambda_, **options).run()


@public
def ridge(formula: Any, data: Any = None, lambda_: Any = None, **options: Any) -> Fit:
    """Fit ridge regression, which shrinks every coefficient, to full precision.

    The arguments are those of `lasso`. On the standardized columns, a textbook's
    RSS + λ Σ β² has λ = n * lambda_ / sd(y), where the standard deviation divides by n.

    >>> coef(ridge("mpg ~ wt + hp", data("mtcars"), lambda_=2)).round(4)
    (Intercept)          wt          hp
        34.0281     -2.9519     -0.0303
    """
    fitter = functools.partial(_fit, 0.0)
    return Call.record(ridge, fitter, formula, data=data, lambda_=lambda_, **options).run()


def _fit(alpha: float, call: Call) -> Fit:
    given = call.arguments["lambda_"]
    is_rule = given is None or isinstance(given, str)
    is_tuned = is_rule or np.size(given) != 1
    _check_options(call, is_tuned)
    rule = read_rule("lambda_", given if is_rule else None)
    training = read_training(call, alpha=alpha, lambda_=None if is_rule else given)
    if is_tuned:
        tuning = validated(training, quiet=True).tuning(rule)
        lam = tuning.lambda_
    else:
        require_both_classes(training)
        assert training.settings.lambdas is not None
        tuning, lam = None, training.settings.lambdas[0]
    beta = np.append(*optimum(training.observed, training.settings, lam))
    return penalized_fit(training, lam, beta, tuning)


def _check_options(call: Call, is_tuned: bool) -> None:
    if "alpha" in call.arguments:
        raise ArgumentError(
            f"{call.function.__name__}() fixes alpha. Use cv_glmnet() and .select()."
        )
    require_known(call)
    for name in (*PATH_ARGUMENTS, *FOLD_ARGUMENTS):
        if call.arguments.get(name) is not None and not is_tuned:
            raise ArgumentError(f"{name}= is for choosing the penalty, but lambda_= gives it.")
