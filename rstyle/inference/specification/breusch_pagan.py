"""The test of Breusch and Pagan (1979), with Koenker's (1981) studentized form."""

from typing import Any

import numpy as np

from rstyle.classical.htest import HTest, htest
from rstyle.core.arrays import Floats
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import require, verb_or
from rstyle.design.block import Block, Predictor
from rstyle.design.dataset import Dataset
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.rank import solve_design
from rstyle.families.family import weighted_sum
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter
from rstyle.fit.working_problem import WorkingProblem
from rstyle.formulas.formula import Formula
from rstyle.inference.specification.regression import predictors_on_rows
from rstyle.numerics.least_squares import TOLERANCE, solve
from rstyle.numerics.significance import chisq_p
from rstyle.numerics.triangle import combine, reduce_rows


def _of_formula(
    formula: Any,
    varformula: Any = None,
    studentize: bool = True,
    data: Any = None,
    weights: Any = None,
    *,
    pearson: bool = True,
) -> HTest:
    if not isinstance(formula, str | Formula):
        require("bptest", formula, WorkingProblem)
    call = Call.record(_of_formula, Fitter, formula, data=data, weights=weights)
    frame = call.model_frame().in_memory("bptest()")
    beta = solve_design(frame, frame.triangle(), TOLERANCE).coefficients
    predictors = predictors_on_rows(frame, varformula, call.data)
    return _test(call.formula.text, frame, beta, predictors, studentize, pearson)


@verb_or(_of_formula)
def bptest(
    fit: WorkingProblem,
    varformula: Any = None,
    studentize: bool = True,
    data: Any = None,
    *,
    pearson: bool = True,
) -> HTest:
    """The Breusch-Pagan test for heteroskedasticity: an error variance that follows the predictors.

    fit: a linear model, or a formula with `data`.
    varformula: what the variance may depend on, such as "~ x + I(x^2)"; by default the predictors.
    studentize: use Koenker's form, which does not need normal errors.
    pearson: test a weighted fit's residuals times the roots of their weights. False reproduces
        lmtest's statistic, which is no valid test: it changes when the weights are rescaled.

    >>> bptest(lm("dist ~ speed", data("cars"))).statistic
         BP
    3.21488
    """
    if not fit.family.is_least_squares:
        raise RStyleError(
            "bptest() is for linear models, and a glm's variance changes with its mean by design. "
            "To test the least-squares fit of its formula, write bptest(formula, data=)."
        )
    if data is not None and varformula is None:
        raise RStyleError("With a fit, data= goes with varformula=.")
    source = fit.call.data.copy() if data is None else fit.call.data.around(Dataset(data))
    name = Caller().name_of(fit) or " ".join(fit.call.lines())
    frame = fit.frame.in_memory("bptest()")
    predictors = predictors_on_rows(frame, varformula, source)
    return _test(name, frame, fit.estimates, predictors, studentize, pearson)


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


def _test(
    name: str,
    frame: MemoryFrame,
    beta: Floats,
    predictors: MemoryFrame,
    studentize: bool,
    pearson: bool,
) -> HTest:
    eta = Predictor(beta)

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
    if not variance or frame.nobs <= np.isfinite(beta).sum():
        raise RStyleError("The fit is perfect, so bptest() has no residuals to test.")
    counted = excess if weights is None else excess[weights > 0]
    spread = counted @ counted / frame.nobs if studentize else 2 * variance**2
    with np.errstate(all="ignore"):
        value, df = float(solution.effects @ solution.effects / spread), solution.rank - 1
    method = "studentized " * bool(studentize) + "Breusch-Pagan test"
    return htest(method, name, chisq_p(value, df), {"BP": value}, {"df": df})
