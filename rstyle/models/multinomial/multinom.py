"""Regression for categories that have no order."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np

from rstyle.core.arguments import count, number, public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, on_behalf_of
from rstyle.design.categories import counts_outcome, factor_outcome
from rstyle.design.outcome import Outcome
from rstyle.fit.base import Fit
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter
from rstyle.fit.maximum_likelihood import MAXIT
from rstyle.models.multinomial.fit import MultinomialFit
from rstyle.models.multinomial.likelihood import BaselineLogit
from rstyle.rlang.levels import as_factor
from rstyle.rlang.values import Columns, Factor, Value


@public
def multinom(
    formula: Any,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: str | None = None,
    contrasts: Mapping[str, Any] | None = None,
    Hess: bool | None = None,
    *,
    model: bool | None = None,
    **options: Any,
) -> Fit:
    """Fit a multinomial logit, of each category's log odds against the first, as nnet does.

    The response is a factor, or a matrix of counts such as `cbind(bus, car, train)`.

    weights: how many observations each row stands for.
    maxit: the most Newton steps (100).
    Hess, model, trace, MaxNWts, abstol, reltol: accepted, and not needed.
    The other arguments are those of `lm`.

    >>> coef(multinom("factor(gear) ~ wt", data("mtcars")))
      (Intercept)        wt
    4    11.03715 -3.464650
    5    10.06828 -3.429064
    """
    arguments = {name: value for name, value in locals().items() if name != "options"}
    return Call.record(multinom, Multinomial, **arguments, **options).run()


def _unsupported(name: str, given: Any) -> Any:
    if not isinstance(given, int | float | np.number) or given:
        raise RStyleError(f"multinom() does not support {name}=. Leave it out.")
    return given


class Multinomial(Fitter):
    maxit: Annotated[int, count] = MAXIT
    trace: bool = True
    MaxNWts: Annotated[float, number] = 1000
    abstol: Annotated[float, number] = 1e-4
    reltol: Annotated[float, number] = 1e-8
    decay: Annotated[float, _unsupported] = 0
    censored: Annotated[bool, _unsupported] = False
    summ: Annotated[int, _unsupported] = 0

    def read_outcome(self, response: Value, label: str, weights: Floats | None) -> Outcome:
        if isinstance(response, Columns):
            return counts_outcome(response, label, weights)
        if not isinstance(response, Factor):
            response = on_behalf_of(label, as_factor, response)
        return factor_outcome(response, label, weights)

    def __call__(self, call: Call) -> MultinomialFit:
        design = (frame := call.model_frame()).design
        if not design.layout.names:
            raise RStyleError("The formula has no coefficient. Keep the intercept, or add a term.")
        has_two = len(design.categories) == 2
        if design.offset_keys and not has_two:
            raise RStyleError(
                "multinom() takes an offset only for two categories: with more, it is not clear "
                "whose log odds it shifts."
            )
        is_binomial = has_two and not frame.total(lambda block: block.y.ndim - 1)
        likelihood = BaselineLogit(is_binomial=is_binomial)
        return MultinomialFit.of(call, frame, likelihood, maxit=self.maxit).warned()
