"""`ridge` and `lasso`: from a formula straight to a fit."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rstyle.core.arguments import public
from rstyle.core.errors import ArgumentError
from rstyle.fit.base import Fit
from rstyle.fit.call import Call
from rstyle.models.penalized.elastic_net.optimum import optimum
from rstyle.models.penalized.fit import penalized_fit
from rstyle.models.penalized.glmnet import validated
from rstyle.models.penalized.predict import read_rule
from rstyle.models.penalized.settings import FOLD_ARGUMENTS, PATH_ARGUMENTS, ValidationArguments
from rstyle.models.penalized.training import read_training, require_both_classes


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
    return Call.record(lasso, LassoFitter, formula, data=data, lambda_=lambda_, **options).run()


@public
def ridge(formula: Any, data: Any = None, lambda_: Any = None, **options: Any) -> Fit:
    """Fit ridge regression, which shrinks every coefficient, to full precision.

    The arguments are those of `lasso`. On the standardized columns, a textbook's
    RSS + λ Σ β² has λ = n * lambda_ / sd(y), where the standard deviation divides by n.

    >>> coef(ridge("mpg ~ wt + hp", data("mtcars"), lambda_=2)).round(4)
    (Intercept)          wt          hp
        34.0281     -2.9519     -0.0303
    """
    return Call.record(ridge, RidgeFitter, formula, data=data, lambda_=lambda_, **options).run()


class LassoFitter(ValidationArguments):
    @classmethod
    def read(cls, function: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        if "alpha" in arguments:
            raise ArgumentError(f"{function}() fixes alpha. Use cv_glmnet() and .select().")
        if "keep" in arguments:
            raise ArgumentError(f"{function}() has no argument 'keep'. Use cv_glmnet().")
        return super().read(function, arguments)

    def __call__(self, call: Call) -> Fit:
        is_rule = self.lambda_ is None or isinstance(self.lambda_, str)
        is_tuned = is_rule or np.size(self.lambda_) != 1
        for name in (*PATH_ARGUMENTS, *FOLD_ARGUMENTS):
            if getattr(self, name) is not None and not is_tuned:
                raise ArgumentError(f"{name}= is for choosing the penalty, but lambda_= gives it.")
        rule = read_rule("lambda_", self.lambda_ if is_rule else None)
        training = read_training(call, replace(self, lambda_=None) if is_rule else self)
        if is_tuned:
            tuning = validated(training, self, quiet=True).tuning(rule)
            lam = tuning.lambda_
        else:
            require_both_classes(training)
            assert training.settings.lambdas is not None
            tuning, lam = None, training.settings.lambdas[0]
        beta = optimum(training.observed, training.settings, lam)
        return penalized_fit(training, lam, beta, tuning)


class RidgeFitter(LassoFitter):
    alpha: float = 0.0
