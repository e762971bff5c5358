"""The estimation of theta."""

import functools
import math
from dataclasses import replace

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import warn
from rstyle.design.block import Block, Predictor
from rstyle.design.frame import ModelFrame
from rstyle.models.generalized.irls import Irls, Iteration
from rstyle.models.negative_binomial.family import NegativeBinomial

LEAST_THETA = 1e-8
LARGEST_THETA = 1e6  # beyond it the likelihood is the Poisson's, to rounding
_MOST_ROUNDS = 200


def alternate(
    irls: Irls, found: Iteration, family: NegativeBinomial
) -> tuple[Irls, Iteration, NegativeBinomial]:
    """From a first fit, maximise over theta and over the coefficients in turn."""
    frame, control = irls.frame, irls.control
    change = math.inf
    for _ in range(_MOST_ROUNDS):
        before, family = family.theta, _best_theta(frame, family, found.last.eta)
        irls = Irls(frame, family, control)
        found = irls.maximise(found.last.eta.beta, downhill=True)
        change, last = abs(math.log(family.theta / before)), change
        # IRLS stops short of the optimum, so theta may stall before it settles.
        if change < 1e-9 or last <= change < 1e-6:
            break
    else:
        warn(f"theta did not converge in {_MOST_ROUNDS} rounds. Simplify the model.")
    return irls, found, family


def _best_theta(frame: ModelFrame, family: NegativeBinomial, eta: Predictor) -> NegativeBinomial:
    """Newton's method on log theta, in steps of at most one."""
    for _ in range(_MOST_ROUNDS):
        theta = family.theta
        with np.errstate(all="ignore"):  # the mean of a row of weight 0 may overflow
            score, information = frame.total(functools.partial(_derivatives, family, eta))
        curvature = theta * information - score
        step = score / curvature if curvature > 0 else np.sign(score)
        bounded = min(max(theta * math.exp(min(max(step, -1), 1)), LEAST_THETA), LARGEST_THETA)
        family = replace(family, theta=float(bounded))
        if abs(math.log(family.theta / theta)) < 1e-6:
            break
    return family


def _derivatives(family: NegativeBinomial, eta: Predictor, block: Block) -> Floats:
    return family.theta_derivatives(block, family.linkinv(eta(block)))
