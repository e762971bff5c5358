"""`ivreg`: two-stage least squares."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from rstyle.core.arguments import choice, public
from rstyle.core.errors import RStyleError
from rstyle.design.reduction import observed, triangle_of
from rstyle.fit.base import Fit
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter
from rstyle.formulas.formula import Formula, as_formula
from rstyle.formulas.parts import Syntax, is_divided
from rstyle.formulas.terms import terms_of
from rstyle.models.instrumental.columns import Columns
from rstyle.models.instrumental.fit import InstrumentalFit
from rstyle.models.linear.scale import require_squarable
from rstyle.numerics.triangle import of_columns
from rstyle.numerics.two_stage import two_stage
from rstyle.rlang.syntax.deparse import deparse
from rstyle.rlang.syntax.parser import parse
from rstyle.rlang.syntax.tree import joined


@public
def ivreg(
    formula: Any,
    instruments: Any = None,
    data: Any = None,
    subset: Any = None,
    na_action: str | None = None,
    weights: Any = None,
    offset: Any = None,
    contrasts: Mapping[str, Any] | None = None,
    model: bool | None = None,
    y: bool | None = None,
    x: bool | None = None,
    method: str = "OLS",
) -> Fit:
    """Instrumental-variables regression, by two-stage least squares, as R's `ivreg` does it.

    formula: "y ~ w + x | z + x" lists the regressors and then every instrument, where x is its
        own. "y ~ x | w | z" says the same: exogenous, endogenous, and excluded instruments.
    instruments: the second part as a formula of its own, such as "~ z + x".

    The other arguments are `lm`'s. `summary` tests for weak instruments, endogeneity and
    overidentification.

    >>> Kmenta = data("Kmenta")
    >>> coef(ivreg("Q ~ P + D | D + F + A", data=Kmenta))
    (Intercept)           P           D
     94.6333039  -0.2435565   0.3139918
    """
    if isinstance(instruments, str | Formula):
        formula, instruments = _with_instruments(as_formula(formula), instruments), None
    elif data is None:  # the second place is the data's in every other fitter
        data, instruments = instruments, None
    return Call.record(ivreg, TwoStageLeastSquares, **locals()).run()


def _with_instruments(formula: Formula, instruments: str | Formula) -> Formula:
    second = as_formula(instruments)
    if is_divided(formula.predictors) or second.response is not None:
        raise RStyleError(
            'Give the instruments once: after a bar, as in "y ~ w | z", or as instruments="~ z".'
        )
    return replace(formula, predictors=joined("|", [formula.predictors, second.predictors]))


def _read_instruments(name: str, value: Any) -> None:
    raise RStyleError(f'{name}= must be a formula such as "~ z", given to ivreg() itself.')


def _read_method(name: str, value: Any) -> str:
    if choice(name, value, ("OLS", "M", "MM")) != "OLS":
        raise RStyleError(f"{name}={value!r} is not supported: both stages are least squares.")
    return "OLS"


class TwoStageLeastSquares(Fitter):
    syntax = Syntax(parts=3, dot_is_previous=True)

    instruments: Annotated[None, _read_instruments] = None
    method: Annotated[str, _read_method] = "OLS"

    def __call__(self, call: Call) -> Fit:
        call = self._in_two_parts(call)
        frame = call.model_frame()
        columns = Columns.of(frame.design)
        triangle = triangle_of(columns.layout, len(frame), frame.reduce, observed)
        require_squarable(frame, triangle[:, -1])
        if (columns.order != np.arange(len(columns.order))).any():
            triangle = of_columns(triangle, columns.order)
        names = frame.design.layout.names
        stages = two_stage(triangle, columns.width, columns.regressors, names, columns.intercept)
        return InstrumentalFit.of(call, frame, columns, stages)

    def _in_two_parts(self, call: Call) -> Call:
        """As in R, three parts print as they were typed, and are two for `formula` and `update`."""
        terms = terms_of(call.formula, call.data.column_names, self.syntax)
        for part in terms.later[-1:]:
            if part.offsets:
                offset = part.variable_labels[part.offsets[0]]
                raise RStyleError(f"{offset} can't be an instrument. Put it among the regressors.")
        if len(terms.later) < 2:
            return call
        exogenous, endogenous, excluded = self.syntax.split(terms.formula.predictors)[0]
        parts = [
            parse(f"{deparse(each)} + {deparse(exogenous)}") for each in (endogenous, excluded)
        ]
        formula = replace(call.formula, predictors=joined("|", parts))
        return replace(call, formula=formula, shown={"formula": call.formula.tree, **call.shown})
