"""Regression for ordered categories."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from rstyle.core.arguments import count, one_of, public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.design.categories import factor_outcome
from rstyle.design.outcome import Outcome
from rstyle.fit.base import Fit
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter, control_of
from rstyle.fit.maximum_likelihood import MAXIT
from rstyle.fit.starts import starting_values
from rstyle.formulas.terms import Terms
from rstyle.models.ordinal.fit import OrdinalFit
from rstyle.models.ordinal.likelihood import CumulativeLink
from rstyle.numerics.latent import METHODS
from rstyle.rlang.levels import as_factor
from rstyle.rlang.values import Factor, Logical, Numeric, Text, Value

_CONTROLS = ("maxit", "reltol", "abstol", "trace", "REPORT", "parscale", "ndeps")


@public
def polr(
    formula: Any,
    data: Any = None,
    weights: Any = None,
    start: Any = None,
    *,
    offset: Any = None,
    control: Mapping[str, Any] | None = None,
    maxit: int | None = None,
    subset: Any = None,
    na_action: str | None = None,
    contrasts: Mapping[str, Any] | None = None,
    Hess: bool | None = None,
    model: bool | None = None,
    method: str | None = None,
) -> Fit:
    """Fit an ordered logit or probit to a factor whose levels are in order, as MASS's `polr` does.

    The model is P(Y <= k) = F(zeta_k - x'beta). `coef` gives beta, and the fit's `zeta` the rest.

    method: F. "logistic" (proportional odds, the default), "probit", "loglog", "cloglog" or
        "cauchit".
    weights: how many observations each row stands for.
    start: the slopes, then the thresholds, to start from.
    maxit: the most Newton steps (100). It may also come in `control`.
    Hess, model: accepted, and not needed, as is the rest of `control`.
    The other arguments are those of `lm`.

    >>> polr("factor(gear) ~ wt", data("mtcars")).zeta
          3|4       4|5
    -5.907042 -3.299730
    """
    return Call.record(polr, Ordinal, **locals()).run()


class Ordinal(Fitter):
    method: Annotated[str, one_of(*METHODS)] = "logistic"
    start: Any = None
    control: Annotated[Mapping[str, Any] | None, control_of(*_CONTROLS)] = None
    maxit: Annotated[int | None, count] = None

    def designs(self, terms: Terms) -> Terms:
        if terms.intercept:
            return terms
        warn("The thresholds stand in for an intercept, so polr() keeps it.")
        return replace(terms, intercept=True)

    def read_outcome(self, response: Value, label: str, weights: Floats | None) -> Outcome:
        if not isinstance(response, Factor):
            raise RStyleError(
                f"The response {label} must be a factor whose levels are in order, but is "
                f"{response.kind}.{_way_to_a_factor(response, label)}"
            )
        outcome = factor_outcome(response, label, weights)
        if len(outcome.categories) == 2:
            raise RStyleError(
                f"The response {label} has only two categories, {listing(outcome.categories)}, "
                "and polr() needs three or more. Use glm(family=binomial)."
            )
        return outcome

    def __call__(self, call: Call) -> OrdinalFit:
        frame, likelihood = call.model_frame(), CumulativeLink(method=self.method)
        names = likelihood.names(frame.design)
        start = None if self.start is None else starting_values("start", self.start, names)
        if start is not None and (np.diff(start[1 - len(frame.design.categories) :]) <= 0).any():
            raise RStyleError("start= ends with the thresholds, which must increase.")
        maxit = self.maxit or count("maxit", (self.control or {}).get("maxit", MAXIT))
        fit = OrdinalFit.of(call, frame, likelihood, start, maxit)
        if aliased := [name for name, x in zip(names, fit.estimates, strict=True) if x != x]:
            warn(f"The other columns determine {listing(aliased)}, so polr() leaves that out.")
        return fit.warned()


def _way_to_a_factor(response: Value, label: str) -> str:
    if isinstance(response, Numeric) and (response.values % 1).any():
        return " For a measurement, use lm()."
    if not isinstance(response, Text | Numeric | Logical):
        return ""
    if len(levels := as_factor(response).levels) <= 2:
        return " For two categories, use glm(family=binomial)."
    if isinstance(response, Numeric):
        return f" If its values are ranks, write factor({label})."
    return (
        f" Write factor({label}, levels = c(...)), and list its values from the lowest to the "
        f"highest. They are {listing(levels)}."
    )
