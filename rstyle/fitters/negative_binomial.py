"""Negative binomial regression, with its shape estimated."""

import functools
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rstyle.core.arguments import number, public
from rstyle.core.arrays import Floats
from rstyle.core.errors import warn
from rstyle.design.block import Block
from rstyle.design.frame import ModelFrame
from rstyle.fit import Fit
from rstyle.fitters.glm import checked_fit, read_control, read_start
from rstyle.model.call import Call
from rstyle.model.families import NegativeBinomial, Poisson
from rstyle.model.family_names import COUNT_LINKS, link_among
from rstyle.model.reweighting import reweight
from rstyle.printing.numbers import signif
from rstyle.rlang.syntax.tree import Name, Number

_LARGEST_THETA = 1e6  # beyond it the likelihood is the Poisson's, to rounding
_MOST_ROUNDS = 200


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
    contrasts: Mapping[str, Any] | None = None,
    epsilon: float | None = None,
    maxit: int | None = None,
    init_theta: float | None = None,
    link: str = "log",
) -> Fit:
    """Fit counts whose variance is mu + mu^2/theta, as MASS's `glm.nb` does.

    The fit has `theta`, `SE_theta` and `twologlik`. An offset goes in the formula. The other
    arguments are those of `glm`.

    >>> round(glm_nb("Days ~ Sex + Age", data("quine")).theta, 4)
    1.1474
    """
    return Call.record(
        glm_nb,
        _fit,
        formula,
        data=data,
        weights=weights,
        subset=subset,
        na_action=na_action,
        start=start,
        control=control,
        contrasts=contrasts,
        epsilon=epsilon,
        maxit=maxit,
        init_theta=init_theta,
        link=link,
    ).run()


def _fit(call: Call) -> Fit:
    """Maximise over the coefficients and over theta in turn."""
    link = link_among(call.arguments["link"], COUNT_LINKS, "negative binomial")
    control = read_control(call)
    family, given = NegativeBinomial(link), call.arguments["init_theta"]
    frame = call.model_frame(family.read_outcome)
    if given is not None:
        family = replace(family, theta=number("init_theta", given, 1e-8, _LARGEST_THETA))
    first_family = Poisson(link) if given is None else family
    estimates = reweight(frame, first_family, control, read_start(call, frame))
    change = math.inf
    for _ in range(_MOST_ROUNDS):
        before, family = family.theta, _best_theta(frame, family, estimates.beta)
        estimates = reweight(frame, family, control, estimates.beta, downhill=True)
        change, last = abs(math.log(family.theta / before)), change
        if change < 1e-9 or last <= change < 1e-6:  # the second is as close as the glm's rule gets
            break
    else:
        warn(f"theta did not converge in {_MOST_ROUNDS} rounds. Simplify the model.")
    if family.theta >= _LARGEST_THETA:
        warn(
            "The counts vary no more than Poisson counts, so theta has no finite estimate and "
            f"stopped at its limit of {_LARGEST_THETA:g}. Use glm(family=poisson)."
        )
    shown = {**call.shown, "init_theta": Number(signif(family.theta, 10)), "link": Name(link.name)}
    return checked_fit(replace(call, shown=shown), frame, family, estimates)


def _best_theta(frame: ModelFrame, family: NegativeBinomial, beta: Floats) -> NegativeBinomial:
    """Newton's method on log theta, in steps of at most one."""
    for _ in range(_MOST_ROUNDS):
        theta = family.theta
        with np.errstate(all="ignore"):  # the mean of a row of weight 0 may overflow
            score, information = frame.total(functools.partial(_derivatives, family, beta))
        curvature = theta * information - score
        step = np.clip(score / curvature if curvature > 0 else np.sign(score), -1, 1)
        family = replace(family, theta=float(np.clip(theta * math.exp(step), 1e-8, _LARGEST_THETA)))
        if abs(math.log(family.theta / theta)) < 1e-6:
            break
    return family


def _derivatives(family: NegativeBinomial, beta: Floats, block: Block) -> Floats:
    return family.theta_derivatives(block, family.linking.inverse(block.linear(beta)))
