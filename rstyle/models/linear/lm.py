"""Linear models."""

import operator
from collections.abc import Mapping
from typing import Any

import numpy as np

from rstyle.core.arguments import public
from rstyle.core.arrays import Floats
from rstyle.design.extended import extended_design
from rstyle.design.frame import ModelFrame
from rstyle.design.rank import solve_design
from rstyle.fit.base import Fit
from rstyle.fit.call import Call
from rstyle.models.linear.fit import LinearFit
from rstyle.models.linear.multivariate import MultivariateFit, SeveralResponses
from rstyle.models.linear.scale import require_squarable
from rstyle.numerics.least_squares import Solution

_MOST_REFINED_CELLS = 20_000  # extended precision is slow, and only NumPy's plain loops have it


@public
def lm(
    formula: Any,
    data: Any = None,
    subset: Any = None,
    weights: Any = None,
    na_action: str | None = None,
    *,
    model: bool | None = None,
    x: bool | None = None,
    y: bool | None = None,
    qr: bool | None = None,
    contrasts: Mapping[str, Any] | None = None,
    offset: Any = None,
    tol: float = 1e-7,
) -> Fit:
    """Fit a linear regression by least squares (OLS), as R's `lm` does.

    formula: R's formula as text, such as "y ~ x * g + log(z)". "cbind(a, b) ~ x" fits a and b.
    data: a frame or a dict. Names that it lacks are looked up among your variables.
    subset: a condition such as "g != 'a'", a mask, or an Index of row labels.
    weights, offset: an expression such as "1/x", an array (by position) or a Series (by label).
    na_action: "na.omit" (the default), "na.exclude" (pads results with NA) or "na.fail".
    contrasts: the coding of some factors, such as {"g": "contr.sum"}.
    model, x, y, qr: they change nothing, since a fit always has these components.
    tol: a column is aliased, and NA, if the earlier ones leave less than this share of it.

    >>> mtcars = data("mtcars")
    >>> lm("mpg ~ wt + factor(cyl)", mtcars)
    <BLANKLINE>
    Call:
    lm(formula = mpg ~ wt + factor(cyl), data = mtcars)
    <BLANKLINE>
    Coefficients:
     (Intercept)            wt  factor(cyl)6  factor(cyl)8
          33.991        -3.206        -4.256        -6.071
    """
    return Call.record(lm, LeastSquares, **locals()).run()


class LeastSquares(SeveralResponses):
    def __call__(self, call: Call) -> Fit:
        frame = call.model_frame()
        if frame.design.categories:
            return MultivariateFit.of(call, frame, self.tol)
        return least_squares_fit(call, frame, self.tol)


def least_squares_fit(
    call: Call, frame: ModelFrame, tol: float, triangle: Floats | None = None
) -> LinearFit:
    """The linear model on a frame, whose triangle may be at hand already."""
    triangle = frame.triangle() if triangle is None else triangle
    require_squarable(frame, triangle[:, -1])
    solution = solve_design(frame, triangle, tol)
    if len(frame) * triangle.shape[1] <= _MOST_REFINED_CELLS and solution.leaves_under(0.02, 0.02):
        solution = _refined(solution, frame, call)
    return LinearFit.of(call, frame, solution, tol)


def _refined(solution: Solution, frame: ModelFrame, call: Call) -> Solution:
    """Win back the digits that rounding cost; in the worst cases, also the rounding of the data."""
    if not solution.leaves_under(1e-5, 1e-12):
        return solution.refined(
            lambda beta: frame.total(
                lambda b: _gradient_and_rss(beta, b.x(), b.y, b.weights, b.offset)
            )
        )
    parts = frame.reduce_parts(
        lambda part, data: [(*extended_design(part, data), part.outcome.weights, part.offset)],
        operator.add,
        call.data,
    )
    weighted = [
        x if weights is None else x * np.sqrt(weights)[:, None] for x, _, weights, _ in parts
    ]
    return solution.sharpened(np.vstack(weighted)).refined(
        lambda beta: np.sum([_gradient_and_rss(beta, *part) for part in parts], axis=0)
    )


def _gradient_and_rss(
    beta: Floats, x: Floats, y: Floats, weights: Floats | None, offset: Floats | None
) -> Floats:
    """In the precision of beta."""
    residuals = y - x @ beta if offset is None else y - (x @ beta + offset)
    weighted = residuals if weights is None else residuals * weights
    return np.append(weighted @ x, weighted @ residuals)
