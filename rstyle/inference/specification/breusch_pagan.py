"""The test of Breusch and Pagan (1979), with Koenker's (1981) studentized form."""

from dataclasses import replace
from typing import Any

import numpy as np

from rstyle.classical.htest import HTest, htest
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb_or_other
from rstyle.design.block import Block, Predictor
from rstyle.design.memory_frame import MemoryFrame
from rstyle.families.family import weighted_sum
from rstyle.fit.working_problem import WorkingProblem
from rstyle.inference.specification.regression import Regression
from rstyle.numerics.least_squares import TOLERANCE, solve
from rstyle.numerics.significance import chisq_p
from rstyle.numerics.triangle import combine, reduce_rows


@verb_or_other
def bptest(
    fit: WorkingProblem,
    varformula: Any = None,
    studentize: bool = True,
    data: Any = None,
    weights: Any = None,
    *,
    pearson: bool = True,
) -> HTest:
    """The Breusch-Pagan test for heteroskedasticity: an error variance that follows the predictors.

    fit: a linear model, or a formula with `data` and any `weights`.
    varformula: what the variance may depend on, such as "~ x + I(x^2)"; by default the predictors.
    studentize: use Koenker's form, which does not need normal errors.
    pearson: test a weighted fit's residuals times the roots of their weights. False reproduces
        lmtest's statistic, which is no valid test: it changes when the weights are rescaled.

    >>> bptest(lm("dist ~ speed", data("cars"))).statistic
         BP
    3.21488
    """
    if isinstance(fit, WorkingProblem) and not fit.family.is_least_squares:
        raise RStyleError(
            "bptest() is for linear models, and a glm's variance changes with its mean by design. "
            "To test the least-squares fit of its formula, write bptest(formula, data=)."
        )
    if isinstance(fit, WorkingProblem) and data is not None and varformula is None:
        raise RStyleError("With a fit, data= goes with varformula=.")
    model = Regression.of("bptest", fit, data, weights=weights)
    frame, eta = model.frame, Predictor(model.solution.coefficients)
    predictors = replace(frame, offset=None) if varformula is None else model.frame_of(varformula)

    def squared(block: Block) -> Floats:
        return (block.y - eta(block)) ** 2

    squares, weights = frame.collect(squared), frame.outcome.weights
    variance = frame.total(lambda block: weighted_sum(block, squared(block))) / frame.nobs
    if pearson and weights is not None:
        squares, weights = squares * weights, np.sign(weights)
    excess = squares - variance
    solution = solve(_with_constant(predictors, excess, weights), TOLERANCE, True)
    if solution.rank < 2:
        raise RStyleError("bptest() needs a predictor for the variance.")
    counted = excess if weights is None else excess[weights > 0]
    spread = counted @ counted / frame.nobs if studentize else 2 * variance**2
    with np.errstate(all="ignore"):
        value, df = float(solution.effects @ solution.effects / spread), solution.rank - 1
    method = "studentized " * bool(studentize) + "Breusch-Pagan test"
    return htest(method, model.name, chisq_p(value, df), {"BP": value}, {"df": df})


def _with_constant(predictors: MemoryFrame, target: Floats, weights: Floats | None) -> Floats:
    """The triangle of the variance's regression. Its null is a constant, so it must have one."""

    def working(block: Block) -> tuple[Floats, Floats | None]:
        return target[block.rows], None if weights is None else weights[block.rows]

    def of_block(block: Block) -> Floats:
        y, w = working(block)
        return reduce_rows(np.vstack([np.ones(block.size), block.x().T, y]), w, True)

    if predictors.design.terms.intercept:
        return predictors.triangle(working)
    layout = predictors.design.layout
    layout.require_room(min(len(predictors), len(layout.names)), copies=4)
    return predictors.reduce(of_block, combine)
