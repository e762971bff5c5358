"""Generalized linear models."""

from collections.abc import Mapping
from typing import Annotated, Any

from rstyle.core.arguments import number, public, whole_number
from rstyle.core.arrays import Floats
from rstyle.design.frame import ModelFrame
from rstyle.design.outcome import Outcome
from rstyle.families.family import Family
from rstyle.families.names import as_family
from rstyle.families.standard import GAUSSIAN
from rstyle.fit.base import Fit
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter, control_of
from rstyle.fit.starts import starting_values
from rstyle.models.generalized.fit import GeneralizedFit
from rstyle.models.generalized.irls import Control, Irls
from rstyle.rlang.values import Value


@public
def glm(
    formula: Any,
    family: Any = None,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: str | None = None,
    start: Any = None,
    *,
    offset: Any = None,
    control: Mapping[str, float] | None = None,
    model: bool | None = None,
    x: bool | None = None,
    y: bool | None = None,
    contrasts: Mapping[str, Any] | None = None,
    epsilon: float | None = None,
    maxit: int | None = None,
) -> Fit:
    """Fit a generalized linear model, such as a logistic or Poisson regression, as R's `glm` does.

    family: `binomial`, `binomial("probit")` or "binomial", and so on; by default `gaussian`.
        A binomial response is 0/1, logical, two levels, `cbind(successes, failures)`, or
        proportions with the trials as weights.
    start: the coefficients to start from.
    epsilon, maxit: stop when the deviance changes by this share (1e-8), or after this many steps
        (25). They may also come in `control`.
    The other arguments are those of `lm`.

    >>> coef(glm("am ~ wt", binomial, data("mtcars")))
    (Intercept)          wt
       12.04037    -4.02397
    """
    return Call.record(glm, Generalized, **locals()).run()


class IrlsFitter(Fitter):
    start: Any = None
    control: Annotated[Mapping[str, Any] | None, control_of(*Control._fields)] = None
    epsilon: float | None = None
    maxit: int | None = None

    def _control(self) -> Control:
        direct = {
            name: given for name in Control._fields if (given := getattr(self, name)) is not None
        }
        epsilon, maxit = Control(**{**(self.control or {}), **direct})
        return Control(number("epsilon", epsilon, 1e-300, 1), whole_number("maxit", maxit, 1))

    def _start(self, frame: ModelFrame) -> Floats | None:
        names = frame.design.layout.names
        return None if self.start is None else starting_values("start", self.start, names)


class Generalized(IrlsFitter):
    family: Annotated[Family, lambda _, given: as_family(given)] = GAUSSIAN

    def read_outcome(self, response: Value, label: str, weights: Floats | None) -> Outcome:
        return self.family.read_outcome(response, label, weights)

    def __call__(self, call: Call) -> GeneralizedFit:
        irls = Irls(call.model_frame(), self.family, self._control())
        return GeneralizedFit.of(call, irls, irls.maximise(self._start(irls.frame))).warned()
