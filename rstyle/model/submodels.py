"""What a glm is compared with: its null model, and models with fewer or more columns."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from rstyle.core.arrays import Ints
from rstyle.design.block import Block
from rstyle.design.frame import ModelFrame
from rstyle.model.family import Family, weighted_sum
from rstyle.model.model import Model
from rstyle.model.reweighting import control_of, linearised, mean_response, reweight
from rstyle.numerics.least_squares import solve

M = TypeVar("M", bound=Model)


def submodel(fit: M, columns: Sequence[int] | Ints) -> M:
    """A glm fitted again, on the same rows, with only these columns of its design."""
    return refitted(fit, fit.frame.with_columns(columns))


def refitted(fit: M, frame: ModelFrame) -> M:
    beta, method, inference = reweight(frame, fit.family, control_of(fit))
    return replace(fit, frame=frame, beta=beta, method=method, inference=inference)


def null_deviance(fit: Model) -> float:
    """The deviance of the intercept alone, or of nothing, beside the offset."""
    family, frame, intercept = fit.family, fit.frame, fit.layout.terms.intercept
    if intercept and frame.design.offset_keys:
        return submodel(fit, [0]).method.deviance
    mean = mean_response(frame) if intercept else None
    with np.errstate(all="ignore"):
        return frame.total(functools.partial(_null_deviance, family, mean))


def _null_deviance(family: Family, mean: float | None, block: Block) -> float:
    if mean is None:
        mu = family.linking.inverse(np.zeros(block.size) if block.offset is None else block.offset)
    else:
        mu = np.full(block.size, mean)
    unit = family.unit_deviance(block.y, np.where(mu < 0, np.nan, mu) if family.edges else mu)
    return weighted_sum(block, np.where(block.y == mu, 0.0, unit))  # even where both are 0


def score_statistic(smaller: Model, larger: ModelFrame) -> float:
    """Rao's statistic, before dividing by the dispersion: what the larger design explains of the
    smaller model's working residuals."""

    def working(block: Block) -> Any:
        residuals = linearised(smaller.family, smaller.beta, block)[0] - smaller.eta(block)
        return np.column_stack([residuals, block.or_ones(smaller.working_weights(block))])

    with np.errstate(all="ignore"):
        residuals, weights = smaller.frame.collect(working).T
    triangle = larger.triangle(
        lambda b: (residuals[b.rows] + (0 if b.offset is None else b.offset), weights[b.rows])
    )
    intercept = larger.design.terms.intercept
    effects = solve(triangle, 1e-11, intercept).effects[int(intercept) :]
    return float(effects @ effects)
