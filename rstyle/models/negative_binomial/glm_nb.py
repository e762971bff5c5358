"""Negative binomial regression, with its shape estimated."""

import functools
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

from rstyle.core.arguments import number, public
from rstyle.core.arrays import Floats
from rstyle.core.errors import warn
from rstyle.design.outcome import Outcome
from rstyle.families.links import LINKS, Link
from rstyle.families.names import COUNT_LINKS, link_among
from rstyle.families.standard import Poisson
from rstyle.fit.base import Fit
from rstyle.fit.call import Call
from rstyle.models.generalized.glm import IrlsFitter
from rstyle.models.generalized.irls import Irls
from rstyle.models.negative_binomial.family import NegativeBinomial
from rstyle.models.negative_binomial.fit import NegativeBinomialFit
from rstyle.models.negative_binomial.theta import LARGEST_THETA, LEAST_THETA, alternate
from rstyle.printing.numbers import signif
from rstyle.rlang.syntax.tree import Name, Number
from rstyle.rlang.values import Value

_read_theta = functools.partial(number, low=LEAST_THETA, high=LARGEST_THETA)


@public
def glm_nb(
    formula: Any,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: str | None = None,
    start: Any = None,
    *,
    control: Mapping[str, float] | None = None,
    model: bool | None = None,
    x: bool | None = None,
    y: bool | None = None,
    contrasts: Mapping[str, Any] | None = None,
    epsilon: float | None = None,
    maxit: int | None = None,
    init_theta: float | None = None,
    link: str = "log",
) -> Fit:
    """Fit a negative binomial regression, of variance mu + mu^2/theta, as MASS's `glm.nb` does.

    init_theta: the theta to start from.
    link: "log", "sqrt" or "identity".
    The other arguments are those of `glm`. An offset goes in the formula.

    The fit has `theta`, `SE_theta` and `twologlik`.

    >>> round(glm_nb("Days ~ Sex + Age", data("quine")).theta, 4)
    1.1474
    """
    return Call.record(glm_nb, NegativeBinomialFitter, **locals()).run()


def _read_link(name: str, given: Any) -> Link:
    return link_among(given, COUNT_LINKS, "negative binomial")


class NegativeBinomialFitter(IrlsFitter):
    init_theta: Annotated[float | None, _read_theta] = None
    link: Annotated[Link, _read_link] = LINKS["log"]

    def read_outcome(self, response: Value, label: str, weights: Floats | None) -> Outcome:
        return NegativeBinomial(self.link).read_outcome(response, label, weights)

    def __call__(self, call: Call) -> NegativeBinomialFit:
        frame, control = call.model_frame(), self._control()
        family = NegativeBinomial(self.link, theta=self.init_theta or 1.0)
        irls = Irls(frame, family if self.init_theta else Poisson(self.link), control)
        found = irls.maximise(self._start(frame))
        irls, found, family = alternate(irls, found, family)
        if family.theta >= LARGEST_THETA:
            warn(
                "The counts vary no more than Poisson counts, so theta has no finite estimate and "
                f"stopped at its limit of {LARGEST_THETA:g}. Use glm(family=poisson)."
            )
        theta, link = Number(signif(family.theta, 10)), Name(family.link)  # MASS prints both
        call = replace(call, shown={**call.shown, "init_theta": theta, "link": link})
        return NegativeBinomialFit.of(call, irls, found).warned()
