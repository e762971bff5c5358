"""`glmnet` and `cv_glmnet`."""

from collections.abc import Mapping
from typing import Any

from rstyle.core.arguments import public
from rstyle.fitters.penalized.calls import record
from rstyle.fitters.penalized.paths import CvGlmnet, Glmnet, fit_cv_glmnet, fit_glmnet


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
    penalty_factor: Any = None,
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
    return record(glmnet, fit_glmnet, **locals()).run()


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
    """Choose the penalty by cross-validation, as R's `cv.glmnet` does, and with the same folds.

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
    return record(cv_glmnet, fit_cv_glmnet, **arguments, **options).run()
