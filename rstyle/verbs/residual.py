"""Residuals of every type."""

import functools
from typing import Any

import numpy as np

from rstyle.core.arguments import choice
from rstyle.core.arrays import Floats
from rstyle.design.block import Block
from rstyle.model.model import Model
from rstyle.verbs.terms import term_contributions
from rstyle.verbs.verb import verb


def response_residuals(fit: Model, block: Block) -> Floats:
    difference = block.y - fit.mu(block)
    if fit.is_linear and not fit.df_residual:  # all that is left is rounding
        return np.where(True if block.weights is None else block.weights > 0, 0.0, difference)
    return difference


def working_residuals(fit: Model, block: Block) -> Floats:
    raw = response_residuals(fit, block)
    return raw if fit.is_linear else raw / fit.family.linking.slope(fit.eta(block))


def pearson_residuals(fit: Model, block: Block) -> Floats:
    raw = response_residuals(fit, block)
    scaled = raw if fit.is_linear else raw / np.sqrt(fit.family.variance(fit.mu(block)))
    return scaled if block.weights is None else scaled * np.sqrt(block.weights)


def deviance_residuals(fit: Model, block: Block) -> Floats:
    if fit.is_linear:
        return pearson_residuals(fit, block)
    if fit.inference and not fit.df_residual:
        return np.zeros(block.size)
    mu = fit.mu(block)
    y = block.y if block.weights is None else np.where(block.weights > 0, block.y, mu)
    shares = np.maximum(fit.family.unit_deviance(y, mu), 0)
    if block.weights is not None:
        shares *= block.weights
    return np.copysign(np.sqrt(shares), block.y - mu)


_TYPES = {
    "working": working_residuals,
    "response": response_residuals,
    "deviance": deviance_residuals,
    "pearson": pearson_residuals,
}


@verb
def resid(fit: Model, type: str | None = None) -> Any:
    """Residuals: "working", "response", "deviance", "pearson" or "partial".

    The default is y - fitted for a linear model, and deviance residuals for a glm.

    >>> resid(lm("dist ~ speed", data("cars"))).head(3)
            1         2         3
     3.849460 11.849460 -5.947766
    """
    chosen = choice(
        "type", fit.method.residual_type if type is None else type, (*_TYPES, "partial")
    )
    if chosen != "partial":
        return fit.frame.per_row(functools.partial(_TYPES[chosen], fit))
    contributions = term_contributions(fit)
    return fit.frame.per_row(
        lambda block: contributions.of(block) + working_residuals(fit, block)[:, None],
        contributions.labels,
    )


residuals = resid

__all__ = ["residuals"]
