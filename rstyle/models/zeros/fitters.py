"""`zeroinfl` and `hurdle`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, ClassVar

import numpy as np

from rstyle.core.arguments import count, number, one_of, public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.design.block import Block
from rstyle.design.frame import ModelFrame
from rstyle.design.outcome import Outcome, numeric_outcome
from rstyle.fit.base import Fit
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter, control_of
from rstyle.fit.maximum_likelihood import MAXIT
from rstyle.fit.starts import starting_values
from rstyle.formulas.parts import Syntax
from rstyle.formulas.terms import Terms
from rstyle.models.zeros.fit import HurdleFit, InflatedFit, TwoPartFit
from rstyle.models.zeros.likelihood import LINKS, PARTS, Hurdle, TwoParts, ZeroInflated
from rstyle.numerics.curves import is_fractional
from rstyle.rlang.values import Value

_DISTS = ("poisson", "negbin", "geometric")
_CONTROLS = ("maxit", "start", "method", "trace", "reltol")


@public
def zeroinfl(
    formula: Any,
    data: Any = None,
    subset: Any = None,
    na_action: str | None = None,
    weights: Any = None,
    offset: Any = None,
    dist: str | None = None,
    link: str | None = None,
    control: Mapping[str, Any] | None = None,
    model: bool | None = None,
    y: bool | None = None,
    x: bool | None = None,
    *,
    method: str | None = None,
    maxit: int | None = None,
    trace: bool | None = None,
    EM: bool | None = None,
    start: Mapping[str, Any] | None = None,
    reltol: float | None = None,
) -> Fit:
    """Fit a zero-inflated model to counts with excess zeros, as pscl's `zeroinfl` does.

    In "y ~ x | z", z predicts the chance of an excess zero, and x the log mean of the count that
    is seen otherwise. Without a bar, the one set of terms serves both.

    offset: of the count. In the formula, each part may have its own `offset()`.
    dist: of the count. "poisson" (the default), "negbin" or "geometric".
    link: of the zeros. "logit" (the default), "probit", "cloglog", "cauchit" or "log".
    maxit: the most Newton steps (100).
    start: a dict of "count", "zero" and "theta", to start from.
    control: a dict that may hold `maxit` and `start` instead.
    model, y, x, method, trace, EM, reltol: accepted, and not needed.
    The other arguments are those of `lm`.

    >>> coef(zeroinfl("art ~ kid5 | ment", data("bioChemists")), "zero").round(3)
    (Intercept)        ment
         -0.339      -0.167
    """
    return Call.record(zeroinfl, InflatedFitter, **locals()).run()


@public
def hurdle(
    formula: Any,
    data: Any = None,
    subset: Any = None,
    na_action: str | None = None,
    weights: Any = None,
    offset: Any = None,
    dist: str | None = None,
    zero_dist: str | None = None,
    link: str | None = None,
    control: Mapping[str, Any] | None = None,
    model: bool | None = None,
    y: bool | None = None,
    x: bool | None = None,
    *,
    method: str | None = None,
    maxit: int | None = None,
    trace: bool | None = None,
    separate: bool | None = None,
    start: Mapping[str, Any] | None = None,
    reltol: float | None = None,
) -> Fit:
    """Fit a hurdle model, as pscl does: whether a count is positive, and apart from that its size.

    In "y ~ x | z", z predicts the chance of a positive count, and x the log mean of a distribution
    that is truncated at 0.

    zero_dist: "binomial" (the default), with its `link`; or a count's, censored at 1.
    separate: accepted, and not needed.
    The other arguments are those of `zeroinfl`.

    >>> coef(hurdle("art ~ kid5 | ment", data("bioChemists")), "zero").round(3)
    (Intercept)        ment
          0.249       0.081
    """
    return Call.record(hurdle, HurdleFitter, **locals()).run()


class _TwoPartFitter(Fitter):
    syntax = Syntax(parts=2)
    kind: ClassVar[type[TwoPartFit]]

    dist: Annotated[str, one_of(*_DISTS)] = "poisson"
    link: Annotated[str, one_of(*LINKS)] = "logit"
    maxit: Annotated[int | None, count] = None
    start: Any = None
    method: str = "BFGS"
    trace: bool = False
    reltol: float = 0
    control: Annotated[Any, control_of(*_CONTROLS, "EM", "separate")] = None

    def designs(self, terms: Terms) -> Terms:
        return terms.beside(*(terms.later or [terms]))

    def for_another_formula(self) -> Fitter:
        return replace(self, start=None, control={**(self.control or {}), "start": None})

    def read_outcome(self, response: Value, label: str, weights: Floats | None) -> Outcome:
        y = numeric_outcome(response, label, weights).y
        if y.min() < 0:
            raise RStyleError(
                f"The response {label} must be a count, but has {y.min():g}. If that is a code "
                "for a missing value, make it missing."
            )
        if (fractions := y[is_fractional(y)]).size:
            raise RStyleError(
                f"The response {label} must be a count, but has {fractions[0]:.15g}. For a rate, "
                "model the count with offset(log(exposure)); for an amount, see tobit()."
            )
        return Outcome(np.rint(y), weights)

    def likelihood(self, frame: ModelFrame) -> TwoParts:
        raise NotImplementedError

    def __call__(self, call: Call) -> TwoPartFit:
        frame, control = call.model_frame(), self.control or {}
        _require_both_kinds(frame)
        likelihood, given = self.likelihood(frame), self.start
        given = control.get("start") if given is None else given
        start = None if given is None else _start(given, likelihood, frame)
        maxit = self.maxit or count("maxit", control.get("maxit", MAXIT))
        return self.kind.of(call, frame, likelihood, start, maxit).warned()


class InflatedFitter(_TwoPartFitter):
    kind = InflatedFit

    EM: bool = False

    def likelihood(self, frame: ModelFrame) -> TwoParts:
        return ZeroInflated(dist=self.dist, link=self.link)


class HurdleFitter(_TwoPartFitter):
    kind = HurdleFit

    zero_dist: Annotated[str, one_of("binomial", *_DISTS)] = "binomial"
    separate: bool = True

    def likelihood(self, frame: ModelFrame) -> TwoParts:
        if self.zero_dist != "binomial" and self.link not in ("logit", "log"):
            raise RStyleError("link= goes with zero_dist='binomial'. A count has the log link.")
        if frame.reduce(_largest_count, max) == 1:
            raise RStyleError(
                f"The response {frame.design.label(0)} is never above 1, so there is nothing for "
                "the count part to model. Use glm(family=binomial)."
            )
        if self.zero_dist == "negbin" and not frame.design.others[0].terms.members:
            raise RStyleError(
                "With no predictor of the zeros, their theta can't be told from their intercept. "
                "Use zero_dist='binomial', which fits them as well."
            )
        return Hurdle(dist=self.dist, link=self.link, zero_dist=self.zero_dist)


def _zeros_and_others(block: Block) -> Floats:
    return np.bincount(block.y > 0, block.weights, 2).astype(float)


def _largest_count(block: Block) -> float:
    return float(block.y.max(initial=0, where=block.or_ones(block.weights) > 0))


def _require_both_kinds(frame: ModelFrame) -> None:
    zeros, others = frame.total(_zeros_and_others)
    label = frame.design.label(0)
    if not zeros:
        raise RStyleError(
            f"The response {label} has no zeros in the fitted rows, so there is nothing for the "
            "zero part to model. Use glm(family=poisson) or glm_nb()."
        )
    if not others:
        raise RStyleError(f"The response {label} is 0 in every fitted row. Check the subset.")


def _start(given: Any, likelihood: TwoParts, frame: ModelFrame) -> Floats:
    """What is not given is as it would have been."""
    if not isinstance(given, Mapping) or not set(given) <= {*PARTS, "theta"}:
        raise RStyleError("start= is a dict of 'count', 'zero' and 'theta'.")
    start, design, at = likelihood.start(frame), frame.design, 0
    for part, layout in zip(PARTS, (design.layout, *design.others), strict=True):
        span = slice(at, at := at + len(layout.names))
        if part in given:
            start[span] = starting_values(f"start's {part}", given[part], layout.names)
    if "theta" in given:
        if not likelihood.parts_with_theta:
            raise RStyleError("start= has a theta, which goes with dist='negbin'.")
        thetas = starting_values("start's theta", given["theta"], likelihood.parts_with_theta)
        start[at:] = np.log([number("start's theta", each, 1e-300) for each in thetas])
    return start
